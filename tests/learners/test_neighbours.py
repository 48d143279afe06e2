import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dtgui.progress import silent
from dtgui.scoring.neighbours import neighbour_lists, smallest

VECTORS = np.random.default_rng(0).normal(size=(300, 8)).astype(np.float32)


@pytest.mark.parametrize("count", [0, 1, 7, 39, 40, 99])
def test_the_smallest_are_those_of_a_stable_sort_without_infinities(count):
    values = np.random.default_rng(count).choice([0, 1, 2, 3, np.inf], 40)
    expected = [at for at in sorted(range(40), key=values.__getitem__) if values[at] < np.inf]
    assert smallest(values, count).tolist() == expected[:count]


def test_neighbour_lists_are_exact():
    distances = cdist(VECTORS, VECTORS)
    lists = list(neighbour_lists(VECTORS, np.arange(300), 5, silent))
    assert [nearest.tolist() for _, nearest, _ in lists] == distances.argsort()[:, 1:6].tolist()
    assert np.allclose([found for *_, found in lists], np.sort(distances)[:, 1:6])


def test_no_row_is_its_own_neighbour_even_among_duplicates():
    lists = neighbour_lists(np.ones((3, 2), np.float32), np.arange(3), 10, silent)
    assert [nearest.tolist() for _, nearest, _ in lists] == [[1, 2], [0, 2], [0, 1]]
