"""The methods' linear algebra. Long loops call `tick`, so that they can be cancelled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from dtgui.batches import chunks

Tick = Callable[[], None]  # Called between pieces of work; raises to cancel.
Operator = Callable[[np.ndarray], np.ndarray]

_EXACT_UP_TO = 640
_NEGLIGIBLE = 1e-6  # An eigenvalue this far under the largest is float32 rounding.


def sample(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `most` of `count` row numbers, in order."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def row_lengths(matrix: Any) -> np.ndarray:
    squares = matrix.multiply(matrix) if sparse.issparse(matrix) else np.square(matrix)
    return np.sqrt(np.asarray(squares.sum(axis=1)).ravel())


def unit_rows(matrix: Any) -> Any:
    """Dense or sparse rows scaled to unit length. Empty rows stay empty."""
    lengths = row_lengths(matrix)
    scales = 1 / np.where(lengths > 0, lengths, 1)
    if sparse.issparse(matrix):
        return sparse.csr_array(sparse.diags_array(scales) @ matrix)
    return matrix * scales[:, None]


def eigenpairs(symmetric: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` clearly positive eigenvalues, largest first, and their vectors."""
    values, vectors = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(values > _NEGLIGIBLE * values.max(initial=0))[::-1][:count]
    return values[kept], vectors[:, kept]


def leading_eigenpairs(
    times: Operator, size: int, count: int, rng: np.random.Generator, tick: Tick, rounds: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    """`eigenpairs` of the positive semi-definite matrix that `times` multiplies by."""
    if size <= _EXACT_UP_TO:
        return eigenpairs(times(np.eye(size, dtype=np.float32)), count)
    basis = rng.standard_normal((size, min(size, count + 32)), np.float32)
    for _ in range(rounds):
        tick()
        basis = _orthonormal(times(basis))
    values, vectors = eigenpairs(basis.T @ times(basis), count)
    return values, basis @ vectors


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    precise = columns.astype(np.float64)
    values, vectors = np.linalg.eigh(precise.T @ precise)
    kept = values > _NEGLIGIBLE**2 * values.max(initial=0)
    return (precise @ (vectors[:, kept] / np.sqrt(values[kept]))).astype(np.float32)


def principal_axes(
    rows: Any, mean: np.ndarray, count: int, rng: np.random.Generator, tick: Tick
) -> tuple[np.ndarray, np.ndarray]:
    """The variances and axes of `rows` about `mean`. Sparse rows stay sparse."""
    if not sparse.issparse(rows):
        rows, mean = rows - mean, np.zeros_like(mean)

    def covariance_times(basis: np.ndarray) -> np.ndarray:
        projected = rows @ basis - mean @ basis
        tick()
        return (rows.T @ projected - np.outer(mean, projected.sum(axis=0))) / rows.shape[0]

    return leading_eigenpairs(covariance_times, rows.shape[1], count, rng, tick)


def conjugate_gradients(
    times: Operator, right: np.ndarray, tick: Tick, rounds: int = 200
) -> np.ndarray:
    """Solve A Z = right for a positive definite A, to four digits."""
    solution, residual, direction = np.zeros_like(right), right.copy(), right.copy()
    squares = np.square(residual).sum(axis=0)
    enough, tiny = 1e-8 * squares.sum(), np.float32(1e-30)
    for _ in range(rounds):
        if squares.sum() <= enough:
            break
        tick()
        image = times(direction)
        length = squares / np.maximum((direction * image).sum(axis=0), tiny)
        solution += length * direction
        residual -= length * image
        previous, squares = squares, np.square(residual).sum(axis=0)
        direction = residual + squares / np.maximum(previous, tiny) * direction
    return solution


def gaussian(points: np.ndarray, sharpness: float) -> np.ndarray:
    """exp(sharpness · (cos − 1)) between unit-length rows."""
    kernel = points @ (np.float32(sharpness) * points.T)
    kernel -= sharpness
    return np.exp(kernel, out=kernel)


def neighbour_graph(points: np.ndarray, count: int, tick: Tick) -> sparse.csr_array:
    """Ones that link each row to the `count` others with which its product is largest."""
    size = len(points)
    count = min(count, size - 1)
    nearest = np.empty((size, count), np.intp)
    for part in chunks(size, 512):
        tick()
        away = -points[part] @ points.T
        np.fill_diagonal(away[:, part], np.inf)
        nearest[part] = np.argpartition(away, count - 1, axis=1)[:, :count]
    links = (np.ones(nearest.size, np.float32), nearest.ravel(), np.arange(size + 1) * count)
    return sparse.csr_array(links, shape=(size, size))


def laplacian(weights: Any) -> Any:
    """(D − Q) / ΣQ for the symmetric part Q of a dense or sparse graph."""
    weights = (weights + weights.T) / 2
    degrees = np.asarray(weights.sum(axis=1)).ravel()
    diagonal = sparse.diags_array(degrees) if sparse.issparse(weights) else np.diag(degrees)
    return (diagonal - weights) / max(float(degrees.sum()), 1e-30)
