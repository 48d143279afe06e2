"""Proposing a few likely copies for each picture, without comparing all pairs."""

from collections.abc import Callable, Iterator

import numpy as np

from dtgui.imaging.miniatures import OUTLINE_LENGTH

_MIN_PRODUCT = 0.93 * OUTLINE_LENGTH**2
_BLOCK = 20_000  # outlines that are turned into floats at a time
_ORDERINGS, _NEIGHBOURS = 24, 3
_FEW, _NEAREST = 200, 24


def candidates(outlines: np.ndarray, first_new: int, report: Callable[[float], None]) -> np.ndarray:
    """Sorted rows (i, j), with i < j and j ≥ `first_new`. Reports the share that is done."""
    count = len(outlines)
    few = count - first_new <= _FEW
    rounds = _by_scanning(outlines, first_new) if few else _by_hashing(outlines)
    found = [np.empty(0, np.int64)]
    for done, (one, other) in enumerate(rounds, 1):
        earlier, later = np.minimum(one, other), np.maximum(one, other)
        found.append((earlier * count + later)[later >= first_new])
        report(done / (count - first_new if few else _ORDERINGS))
    codes = np.sort(np.concatenate(found))
    return np.column_stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], count))


def _by_scanning(outlines: np.ndarray, first_new: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each new picture with the earlier ones that are most like it."""
    for new in range(first_new, len(outlines)):
        products = np.einsum("ij,j->i", outlines[:new], outlines[new], dtype=np.int32)
        alike = np.flatnonzero(products > _MIN_PRODUCT)
        nearest = alike[products[alike].argsort()[-_NEAREST:]]
        yield nearest, np.full_like(nearest, new)


def _by_hashing(outlines: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs that come close together when sorted by one of several random hashes."""
    rng = np.random.default_rng(0)
    for _ in range(_ORDERINGS):
        planes = rng.standard_normal((outlines.shape[1], 64), np.float32)
        parts = np.split(outlines, range(_BLOCK, len(outlines), _BLOCK))
        codes = np.concatenate([np.packbits(part @ planes > 0, axis=1) for part in parts])
        order = codes.view(">u8").ravel().argsort(kind="stable")
        lined_up = outlines[order]
        ones, others = [], []
        for gap in range(1, _NEIGHBOURS + 1):
            products = np.einsum("ij,ij->i", lined_up[:-gap], lined_up[gap:], dtype=np.int32)
            alike = products > _MIN_PRODUCT
            ones.append(order[:-gap][alike])
            others.append(order[gap:][alike])
        yield np.concatenate(ones), np.concatenate(others)
