from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_info, threadpool_limits

from dtgui.learners import distance_transfer
from dtgui.learners.base import CannotLearn, Training
from dtgui.learners.distance_transfer import DistanceTransfer
from dtgui.learners.preparation import ImageSpace, caption_fits, predicted_share
from dtgui.learners.transfer import contrastive, profiles, published
from dtgui.learners.transfer.profiles import sifted, weighted_texts
from dtgui.progress import silent
from tests.learners.subjects import (
    SUBJECTS,
    WORDS_EACH,
    squared_distances,
    subject_pairs,
    unseen_precision,
)

IMAGES, TEXTS, SUBJECT = subject_pairs()
UNSEEN, UNSEEN_TEXTS, UNSEEN_SUBJECT = subject_pairs(seed=1)
both_objectives = pytest.mark.parametrize("objective", ["contrastive", "published"])


def fitted(texts=TEXTS, landmarks=None, **settings):
    return DistanceTransfer(random_state=0, **settings).fit(IMAGES, texts, landmarks=landmarks)


@both_objectives
def test_progress_gets_a_falling_objective_after_each_step(objective):
    steps = []
    estimator = fitted(objective=objective, eta=1.0, epsilon=0.1, progress=steps.append)
    curve = [step.objective for step in steps if step.objective is not None]
    assert curve == estimator.objective_curve_
    assert curve[-1] < curve[0]
    assert all(later <= earlier + 1e-7 for earlier, later in pairwise(curve))
    assert steps[-1].done == steps[-1].total == len(curve)


def test_the_published_objective_collapses_and_says_so_unless_centred():
    plain, centred = fitted(objective="published"), fitted(objective="published", centre=True)
    assert "collapsed" in plain.notes_[0]
    assert plain.topic_landmarks_.shape[1] == 1
    assert centred.notes_ == []
    assert unseen_precision(centred) > unseen_precision(plain) + 0.2


def test_the_published_objective_estimates_epsilon():
    assert fitted(objective="published", epsilon=0.3).epsilon_ == 0
    assert fitted(epsilon=0.3).epsilon_ == 0.3


def test_histograms_are_compared_by_chi_squared():
    rows = np.array([[1, 0, 0], [0.5, 0.5, 0], [0, 0, 1]], np.float32)
    chi_squared = np.array([[0, 2 / 3, 2], [2 / 3, 0, 2], [2, 2, 0]])
    found = published.similarity(rows, True, Training(rows, None, None, silent))
    np.testing.assert_allclose(found, np.exp(-chi_squared / chi_squared.mean()), rtol=1e-5)


@both_objectives
def test_the_structure_term_evens_out_relevance(objective):
    def spread(eta):
        estimator = fitted(objective=objective, centre=True, eta=eta)
        return estimator.embedding_.apply(IMAGES, stop="topics").std(axis=0).sum()

    assert spread(1000.0) < 0.8 * spread(0.0)


@both_objectives
@pytest.mark.parametrize("count", [1, 7, 1000])
def test_any_number_of_landmarks(objective, count):
    estimator = fitted(objective=objective, n_landmarks=count)
    expected = min(count, len(IMAGES))
    assert len(set(estimator.landmark_rows_)) == len(estimator.topic_landmarks_) == expected
    assert estimator.embedding_.apply(UNSEEN, stop="relevance").shape == (len(UNSEEN), expected)
    assert np.isfinite(estimator.transform(UNSEEN)).all()


@both_objectives
def test_texts_without_an_image_are_landmarks_relevant_to_their_subject(objective):
    estimator = fitted(objective=objective, centre=True, landmarks=UNSEEN_TEXTS[:SUBJECTS])
    assert estimator.landmark_rows_.tolist() == list(range(len(IMAGES) + SUBJECTS))
    relevance = estimator.embedding_.apply(UNSEEN, stop="relevance")[:, -SUBJECTS:]
    assert (relevance.argmax(axis=1) == UNSEEN_SUBJECT).mean() > 0.75


def test_topics_alone_give_the_relevance_that_finds_images_by_a_word():
    embedding = fitted().embedding_
    relevance = embedding.apply(embedding.apply(UNSEEN, stop="topics"), "topics", "relevance")
    words = relevance @ TEXTS
    for subject in range(SUBJECTS):
        best = np.argsort(-words[:, subject * WORDS_EACH] / np.linalg.norm(words, axis=1))[:10]
        assert (UNSEEN_SUBJECT[best] == subject).all()


def test_the_linear_kernel_weighs_long_texts_and_the_cosine_does_not():
    longer = sparse.diags_array(np.where(SUBJECT == 0, 4.0, 1.0)) @ TEXTS
    for kernel, same in (("cosine", True), ("linear", False)):
        before, after = (
            fitted(texts, kernel=kernel).transform(UNSEEN) for texts in (TEXTS, longer)
        )
        assert np.allclose(before @ before.T, after @ after.T, atol=1e-2) == same


def test_a_kernel_function_and_its_matrix_give_the_same_metric():
    by_function, by_matrix = fitted(kernel=rbf_kernel), fitted(kernel=rbf_kernel(TEXTS))
    first, second = by_function.transform(UNSEEN), by_matrix.transform(UNSEEN)
    np.testing.assert_allclose(first @ first.T, second @ second.T, atol=1e-3)
    assert unseen_precision(by_function) > 0.85


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("rbf", "'cosine', 'linear'"),
        (np.eye(3), "120 × 120"),
        (np.tri(120), "not symmetric"),
        (-rbf_kernel(TEXTS), "negative eigenvalue"),
        (np.full((120, 120), np.nan), "finite"),
        (lambda a, b: np.ones(3), "shape"),
    ],
)
def test_what_is_no_mercer_kernel_is_refused(kernel, message):
    with pytest.raises(CannotLearn, match=message):
        fitted(kernel=kernel)


@pytest.mark.parametrize(
    ("module", "cap", "settings"),
    [
        (published, "MOST_PAIRS", {"objective": "published", "centre": True}),
        (contrastive, "STRUCTURE_PAIRS", {"eta": 1.0}),
        (distance_transfer, "MOST_LANDMARKS", {"kernel": rbf_kernel}),
    ],
)
def test_a_sample_is_disclosed(monkeypatch, module, cap, settings):
    monkeypatch.setattr(module, cap, 50)
    assert "50 of the 120" in fitted(**settings).notes_[0]


def test_pairs_beyond_the_anchors_are_learned_from(monkeypatch):
    monkeypatch.setattr(profiles, "MOST_ANCHORS", 30)
    assert unseen_precision(fitted()) > 0.9


def test_wrong_captions_score_low():
    wrong = np.arange(len(IMAGES)) % 9 == 0
    shifted = np.arange(len(IMAGES)) + wrong
    assert roc_auc_score(~wrong, fitted().pair_scores(UNSEEN, UNSEEN_TEXTS[shifted])) > 0.95
    assert roc_auc_score(~wrong, caption_fits(IMAGES, TEXTS[shifted])) > 0.95


def test_a_caption_with_no_known_word_is_not_judged():
    texts = TEXTS.toarray()
    texts[3] = 0
    assert np.flatnonzero(np.isnan(caption_fits(IMAGES, texts))).tolist() == [3]


def test_sifting_brings_texts_together_by_what_their_pictures_show():
    rng = np.random.default_rng(0)
    shown, unrelated = (np.eye(4, dtype=np.float32)[rng.integers(4, size=400)] for _ in range(2))
    images = shown + 0.3 * rng.standard_normal(shown.shape, np.float32)
    texts = np.hstack([shown, 3 * unrelated])
    texts -= texts.mean(axis=0)
    points = sifted(texts, images, np.arange(400), 0.1, Training(images, texts, rng, silent))
    same_picture = (shown @ shown.T).ravel()
    assert roc_auc_score(same_picture, (texts @ texts.T).ravel()) < 0.85
    assert roc_auc_score(same_picture, (points @ points.T).ravel()) > 0.99


def test_texts_that_the_pictures_do_not_predict_change_little():
    shuffled = TEXTS[np.random.default_rng(0).permutation(len(IMAGES))]

    def likeness_to_pictures_alone(texts):
        distances = (squared_distances(fitted(one).transform(UNSEEN)) for one in (texts, None))
        return np.corrcoef(*(one.ravel() for one in distances))[0, 1]

    assert likeness_to_pictures_alone(shuffled) > 0.98
    assert likeness_to_pictures_alone(TEXTS) < 0.9


def test_few_pairs_of_chance_are_no_evidence():
    """N centred images sum to zero, which gives away the text of one that is left out."""
    rng = np.random.default_rng(0)
    images, texts = (rng.standard_normal((12, 200), np.float32) for _ in range(2))
    training = Training(images, texts, rng, silent)
    points = ImageSpace.fit(training, False).project(training)
    assert predicted_share(points, texts - texts.mean(axis=0), training.pairs, training) < 0.02


def test_after_few_pictures_new_ones_keep_their_obvious_match():
    rng = np.random.default_rng(0)
    taught, new = rng.standard_normal((15, 500)), rng.standard_normal((100, 500))
    learned = DistanceTransfer(random_state=0).fit(taught)
    vectors = learned.transform(np.vstack([new, new + 1.3 * rng.standard_normal(new.shape)]))
    assert (squared_distances(vectors)[:100, 100:].argmin(axis=1) == np.arange(100)).all()


def test_only_landmarks_with_text_are_read_as_words_and_they_get_half_the_places():
    estimator = fitted(TEXTS.toarray() * (np.arange(120) % 6 == 0)[:, None], n_landmarks=30)
    assert estimator.embedding_.widths["relevance"] == len(estimator.topic_landmarks_) == 15
    assert not (estimator.landmark_rows_ % 6).any()
    assert not fitted(None).embedding_.has("relevance")


def test_a_fit_keeps_to_one_blas_thread():
    threads = set()

    def watch(step):
        if step.objective is not None and not threads:
            threads.update(
                one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"
            )

    with threadpool_limits(2):
        fitted(progress=watch)
    assert threads == {1}


def test_what_a_long_text_says_of_its_picture_is_evidence_under_any_amount_of_other_matter():
    rng = np.random.default_rng(0)
    shown = np.eye(4, dtype=np.float32)[rng.integers(4, size=400)] - 0.25
    images = shown + 0.2 * rng.standard_normal(shown.shape, np.float32)
    other = rng.standard_normal((400, 40), np.float32) / 3
    for last, least, most in ((shown, 0.2, 1), (rng.permutation(shown), 0, 0.02)):
        texts = np.hstack([other, last])
        _, evidence = weighted_texts(texts, images, Training(images, texts, rng, silent))
        assert least < evidence < most
