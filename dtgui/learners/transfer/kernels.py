"""The user's own Mercer kernel between landmark texts, as a root R with K = R Rᵀ."""

from typing import Any

import numpy as np

from dtgui.learners.linalg import chunks, dense, leading_eigenpairs, sample
from dtgui.learners.training import CannotLearn, Training

NAMED = ("cosine", "linear")
MOST_LANDMARKS = 4000  # Unlike the named kernels, these are formed whole.
AXES = 128
_TESTED = 640
_TOLERANCE = 1e-3


def check_kernel(kernel: Any, texts: int) -> None:
    if callable(kernel) or (isinstance(kernel, str) and kernel in NAMED):
        return
    if np.shape(kernel) != (texts, texts):
        raise CannotLearn(
            "The kernel must be 'cosine', 'linear', a function of two sets of texts, or a "
            f"{texts} × {texts} matrix over the pairs' texts and then the extra landmarks."
        )


def kernel_root(kernel: Any, rows: np.ndarray, training: Training) -> np.ndarray:
    """The root for the texts in `rows`, on its leading axes, scaled to a mean k(y, y) of 1."""
    matrix = _kernel_matrix(kernel, rows, training)
    largest = np.abs(matrix).max()
    if not 0 < largest < np.inf:
        raise CannotLearn("The kernel must be finite, and not zero everywhere.")
    matrix /= largest
    if any(np.abs(matrix[p] - matrix[:, p].T).max() > _TOLERANCE for p in chunks(len(rows), 256)):
        raise CannotLearn("The kernel is not a Mercer kernel: it is not symmetric.")
    # Any part of a positive semi-definite matrix is one too, and a part is quick to test.
    tested = sample(len(rows), _TESTED, training.rng)
    spectrum = np.linalg.eigvalsh(matrix[np.ix_(tested, tested)])
    if spectrum[0] < -_TOLERANCE * spectrum[-1] or not matrix.trace() > 0:
        raise CannotLearn("The kernel is not a Mercer kernel: it has a negative eigenvalue.")
    times = matrix.dot
    values, vectors = leading_eigenpairs(times, len(rows), AXES, training.rng, training.tick)
    return vectors * np.sqrt(values * len(rows) / values.sum())


def _kernel_matrix(kernel: Any, rows: np.ndarray, training: Training) -> np.ndarray:
    if not callable(kernel):
        return dense(kernel)[np.ix_(rows, rows)].astype(np.float32)
    texts, matrix = training.all_texts[rows], np.empty((len(rows), len(rows)), np.float32)
    for part in chunks(len(rows), 256):
        training.tick()
        block = dense(kernel(texts[part], texts))
        if block.shape != matrix[part].shape:
            raise CannotLearn(
                "The kernel function must give a row for each text of its first argument and a "
                f"column for each of its second: shape {matrix[part].shape}, not {block.shape}."
            )
        matrix[part] = block
    return matrix
