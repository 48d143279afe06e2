"""The paper's two theorems, and that the vectors give its distance."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity, linear_kernel, rbf_kernel

from dtgui.learners.base import CannotLearn
from dtgui.learners.distance_transfer import DistanceTransfer
from tests.learners.subjects import squared_distances, subject_pairs

IMAGES, TEXTS, _ = subject_pairs(60)
UNSEEN = subject_pairs(25, seed=1)[0]


def published(**settings):
    return DistanceTransfer(objective="published", random_state=0, **settings)


@pytest.mark.parametrize(
    ("kernel", "function"),
    [("cosine", cosine_similarity), ("linear", linear_kernel), (rbf_kernel, rbf_kernel)],
)
def test_theorem_1_the_similarity_is_the_mercer_kernel_of_equation_2_8(kernel, function):
    fitted = published(kernel=kernel).fit(IMAGES, TEXTS)
    v = fitted.embedding_.apply(UNSEEN, stop="relevance").astype(float)
    K = function(TEXTS.toarray().astype(float))
    similarity = v @ (K / K.diagonal().mean()) @ v.T / len(K) ** 2
    vectors = fitted.transform(UNSEEN)
    np.testing.assert_allclose(vectors @ vectors.T, similarity, rtol=1e-3)


def test_theorem_1_holds_only_for_a_mercer_kernel_so_any_other_is_refused():
    K = cosine_similarity(TEXTS) - 0.5 * np.eye(len(IMAGES))
    assert np.linalg.eigvalsh(K).min() < -0.1
    with pytest.raises(CannotLearn, match="negative eigenvalue"):
        published(kernel=K).fit(IMAGES, TEXTS)


@pytest.mark.parametrize("objective", ["contrastive", "published"])
def test_theorem_1_the_root_of_the_distance_obeys_the_triangle_inequality(objective):
    fitted = DistanceTransfer(objective=objective, centre=True, random_state=0).fit(IMAGES, TEXTS)
    squares = squared_distances(fitted.transform(UNSEEN))

    def worst_shortcut(d):
        return (d[:, None, :] - d[:, :, None] - d[None]).max()

    assert worst_shortcut(np.sqrt(squares)) <= 1e-9
    assert worst_shortcut(squares) > 1e-6  # Eq. 2.9 itself is no metric.


def test_theorem_2_the_similarity_converges_as_one_over_the_root_of_the_landmarks():
    images, texts, _ = subject_pairs(400)
    fitted = published(centre=True).fit(images, texts)
    first, second = fitted.embedding_.apply(UNSEEN[[0, 4]], stop="relevance").astype(float)
    K = cosine_similarity(texts)
    # The 400 texts are the whole distribution, from which landmarks are drawn independently.
    true = first @ K @ second / len(K) ** 2
    rho, risk = (first * second).mean() - true, 0.05
    rng, sizes, typical = np.random.default_rng(0), (16, 64, 256, 1024), []
    for n in sizes:
        shares = rng.multinomial(n, np.full(len(K), 1 / len(K)), size=300) / n
        errors = np.abs(((shares * first) @ K * (shares * second)).sum(axis=1) - true)
        assert (errors > abs(rho) / n + np.sqrt(2 / n * np.log(2 / risk))).mean() <= risk
        typical.append(np.sqrt(np.square(errors).mean()))
    assert np.polyfit(np.log(sizes), np.log(typical), 1)[0] == pytest.approx(-0.5, abs=0.1)
