"""How the checks stay linear in the size of the collection."""

import numpy as np

MOST_LISTED = 200


def random_groups(rows: np.ndarray, most: int) -> list[np.ndarray]:
    """In each group, a subject's density is the collection's."""
    shuffled = np.random.default_rng(0).permutation(rows)
    return np.array_split(shuffled, -(-len(rows) // most)) if len(rows) else []
