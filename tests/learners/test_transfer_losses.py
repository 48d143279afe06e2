from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.special import expit

from dtgui.learners.linalg import laplacian
from dtgui.learners.transfer.objective import (
    MOST_NOISE,
    Matches,
    Mismatches,
    ProximalGradient,
    RidgePenalty,
    Structure,
    shrunk,
)

rng = np.random.default_rng(0)
X, Y, S = rng.normal(size=(300, 5)), rng.normal(size=(300, 4)), rng.normal(size=(5, 4)) / 3
LANDMARKS, ROOT, Q = Y[:7], rng.normal(size=(7, 3)), rng.random((300, 300))
Q = Q + Q.T


def tick():
    pass


TERMS = {
    "matches": Matches(X, Y, -1.0, 0.0, tick),
    "noisy matches": Matches(X, Y, 0.0, 0.2, tick),
    "mismatches": Mismatches(X, Y, [np.arange(20), np.arange(10, 40)], -2.0, 9.0, tick),
    "structure": Structure(X, LANDMARKS, ROOT, laplacian(Q), -0.5, 30.0, tick),
    "ridge": RidgePenalty(0.3),
}


@pytest.mark.parametrize("term", TERMS.values(), ids=TERMS)
def test_gradient_matches_finite_differences(term):
    expected = approx_fprime(S.ravel(), lambda flat: term(flat.reshape(S.shape))[0], 1e-7)
    np.testing.assert_allclose(term(S)[1].ravel(), expected, atol=1e-5)
    assert np.abs(expected).max() > 1e-2


def test_structure_is_half_the_similarity_weighted_sum_of_squared_distances():
    v, kernel = expit(X @ S @ LANDMARKS.T - 0.5), ROOT @ ROOT.T / len(ROOT) ** 2
    gaps = v[:, None] - v
    expected = (Q * ((gaps @ kernel) * gaps).sum(axis=2)).sum() / 2 / Q.sum()
    assert TERMS["structure"](S)[0] == pytest.approx(30 * expected)


@pytest.mark.parametrize("bias", [6.0, 1.0, -3.0])
def test_epsilon_step_finds_the_minimum(bias):
    matches = Matches(X, Y, bias, 0.3, tick)
    matches.estimate_epsilon(S)
    best = minimize_scalar(
        lambda e: Matches(X, Y, bias, e, tick)(S)[0], bounds=(0, MOST_NOISE), method="bounded"
    )
    assert matches.epsilon == pytest.approx(best.x, abs=1e-4)
    assert (matches.epsilon == 0) == (np.exp(-((X @ S) * Y).sum(axis=1) - bias).mean() <= 1)


def test_shrinking_thresholds_the_singular_values():
    left, values, right = np.linalg.svd(S, full_matrices=False)
    expected = np.maximum(values - values[2], 0)
    result, trace_norm = shrunk(S, values[2])
    np.testing.assert_allclose(result, left * expected @ right, atol=1e-9)
    assert trace_norm == pytest.approx(expected.sum())


@pytest.mark.parametrize("accelerated", [False, True])
def test_solver_falls_steadily_to_a_point_that_meets_the_optimality_condition(accelerated):
    terms = [TERMS["matches"], TERMS["mismatches"]]
    solver = ProximalGradient(terms, np.zeros_like(S), 0.5, 100, accelerated)
    curve = [solver.objective]
    for _ in range(60):
        solver.step()
        curve.append(solver.objective)
    assert all(later <= earlier for earlier, later in pairwise(curve))
    assert 0 < np.linalg.matrix_rank(solver.S, 1e-8) < min(S.shape)
    slope = sum(term(solver.S)[1] for term in terms)
    assert np.linalg.norm(slope, 2) == pytest.approx(solver.penalty, rel=1e-3)
    expected = solver.penalty * np.linalg.norm(solver.S, "nuc")
    assert -np.vdot(slope, solver.S) == pytest.approx(expected, rel=1e-3)


def test_a_regularisation_of_one_is_the_least_that_learns_nothing():
    for regularisation, learns in ((1.001, False), (0.99, True)):
        solver = ProximalGradient([TERMS["matches"]], np.zeros_like(S), regularisation, 1)
        solver.step()
        assert solver.S.any() == learns
