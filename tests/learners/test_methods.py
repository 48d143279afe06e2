"""What every method owes its callers."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from dtgui.errors import Cancelled, DtguiError
from dtgui.learners import baselines
from dtgui.learners.base import CannotLearn, MetricLearner
from dtgui.learners.catalogue import METHODS, new_estimator
from dtgui.learners.transform_graph import identity
from tests.learners.subjects import subject_pairs, unseen_precision

IMAGES, TEXTS, _ = subject_pairs()
LEARNERS = {name: (name, {}) for name in METHODS if name != "ed"} | {
    "published": ("dt-cos", {"objective": "published", "centre": True, "eta": 1.0}),
}
every_learner = pytest.mark.parametrize(("name", "settings"), LEARNERS.values(), ids=LEARNERS)


@parametrize_with_checks([new_estimator(name) for name in METHODS if name != "dt-lin"])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@every_learner
def test_learning_beats_ed_on_unseen_images(name, settings):
    learned = new_estimator(name, random_state=0, **settings).fit(IMAGES, TEXTS)
    assert unseen_precision(learned) > unseen_precision(new_estimator("ed").fit(IMAGES)) + 0.15


@every_learner
def test_the_units_of_the_features_do_not_matter(name, settings):
    def products(scale):
        estimator = new_estimator(name, random_state=0, **settings)
        vectors = estimator.fit_transform(scale * IMAGES, TEXTS / scale)
        return vectors @ vectors.T

    np.testing.assert_allclose(products(1024), products(1), atol=1e-3)


WORDS = TEXTS.toarray()
AWKWARD = {
    "two images": (IMAGES[:2], WORDS[:2]),
    "three images": (IMAGES[:3], WORDS[:3]),
    "duplicates": (np.tile(IMAGES[:2], (10, 1)), np.tile(WORDS[:2], (10, 1))),
    "two texts": (IMAGES[:20], WORDS[:20] * (np.arange(20) < 2)[:, None]),
    "no shared word": (IMAGES[:20], np.eye(20)),
    "one feature": (IMAGES[:20, :1], WORDS[:20]),
    "a blank image": (IMAGES[:20] * (np.arange(20) > 0)[:, None], WORDS[:20]),
}


@every_learner
@pytest.mark.parametrize(("images", "texts"), AWKWARD.values(), ids=AWKWARD)
def test_awkward_pairs_give_vectors_that_tell_images_apart(name, settings, images, texts):
    _assert_usable(new_estimator(name, random_state=0, **settings).fit_transform(images, texts))


def _assert_usable(vectors):
    assert np.isfinite(vectors).all()
    assert np.ptp(vectors, axis=0).max() > 1e-3


@every_learner
def test_copies_whose_texts_disagree_teach_nothing(name, settings):
    images, texts = np.tile(IMAGES[:2], (2, 1)), WORDS[[0, 0, 1, 1]]
    estimator = new_estimator(name, random_state=0, **settings)
    if name == "cca" or settings:
        with pytest.raises(CannotLearn, match="nothing can be learned"):
            estimator.fit(images, texts)
    else:
        assert np.isfinite(estimator.fit_transform(images, texts)).all()


USELESS = {
    "no y": (IMAGES, None),
    "no text": (IMAGES, 0 * WORDS),
    "one text": (IMAGES, WORDS * (np.arange(len(WORDS)) == 0)[:, None]),
    "identical texts": (IMAGES, WORDS[[0] * len(IMAGES)]),
}


@pytest.mark.parametrize("name", [name for name in METHODS if name != "ed"])
def test_without_usable_text_a_method_learns_from_the_pictures_alone(name):
    first, *others = (
        new_estimator(name, random_state=0).fit_transform(*inputs) for inputs in USELESS.values()
    )
    _assert_usable(first)
    for vectors in others:
        np.testing.assert_allclose(vectors @ vectors.T, first @ first.T, atol=1e-3)


@pytest.mark.parametrize("name", ["dt-cos", "cca", "kernel-ridge"])
def test_some_texts_among_many_pictures_beat_none(name):
    some = WORDS * (np.arange(len(WORDS)) < 60)[:, None]
    alone, helped = (new_estimator(name, random_state=0).fit(IMAGES, y) for y in (None, some))
    assert unseen_precision(helped) > unseen_precision(alone) + 0.1


def test_the_published_objective_needs_text():
    with pytest.raises(CannotLearn, match="needs images with texts"):
        new_estimator("dt-cos", objective="published").fit(IMAGES)


def test_a_method_of_ones_own_gets_only_the_pairs():
    class Mine(MetricLearner):
        def _learn(self, training):
            self.given = len(training.images), training.texts.shape[0]
            return identity(training.images.shape[1])

    assert Mine().fit(IMAGES, WORDS * (np.arange(120) < 7)[:, None]).given == (7, 7)


HOPELESS = {
    "identical images": (IMAGES[[0] * len(IMAGES)], WORDS, "images"),
    "one pair": (IMAGES[:1], WORDS[:1], "at least 2"),
    "unequal counts": (IMAGES, WORDS[:5], "120 images but 5 texts"),
    "NaN": (IMAGES * np.nan, WORDS, "NaN"),
}


@every_learner
@pytest.mark.parametrize(("images", "texts", "cause"), HOPELESS.values(), ids=HOPELESS)
def test_hopeless_pairs_are_refused_with_the_cause(name, settings, images, texts, cause):
    with pytest.raises(CannotLearn, match=cause):
        new_estimator(name, **settings).fit(images, texts)


@every_learner
def test_progress_can_cancel(name, settings):
    def cancel(step):
        if step.total:
            raise Cancelled

    estimator = new_estimator(name, progress=cancel, **settings)
    with pytest.raises(Cancelled):
        estimator.fit(IMAGES, TEXTS)
    assert not hasattr(estimator, "embedding_")


@pytest.mark.parametrize(("name", "module"), [("kernel-ridge", baselines), ("kml-dml", baselines)])
def test_kernel_methods_disclose_their_sample(monkeypatch, name, module):
    assert new_estimator(name).fit(IMAGES, TEXTS).notes_ == []
    monkeypatch.setattr(module, "MOST_PAIRS", 50)
    assert "50 of the 120 images" in new_estimator(name).fit(IMAGES, TEXTS).notes_[0]


@pytest.mark.parametrize("name", METHODS)
def test_the_catalogue_states_the_estimators_defaults_and_tries_them_first(name):
    actual, method = new_estimator(name).get_params(), METHODS[name]
    assert {s.name: s.default for s in method.settings}.items() <= actual.items()
    assert method.grid[0].items() <= actual.items()
    assert len(method.grid) == (1 if name == "ed" else 9)


@pytest.mark.parametrize("name", [name for name in METHODS if name != "ed"])
def test_the_ends_of_every_range_work_and_values_beyond_are_refused(name):
    for setting in (one for one in METHODS[name].settings if one.minimum is not None):
        for value, beyond in ((setting.minimum, -1), (setting.maximum, 1)):
            estimator = new_estimator(name, random_state=0, **{setting.name: value})
            _assert_usable(estimator.fit_transform(IMAGES, TEXTS))
            with pytest.raises(CannotLearn, match=setting.name):
                estimator.set_params(**{setting.name: value + beyond}).fit(IMAGES, TEXTS)


def test_a_subclass_checks_the_settings_that_it_inherits():
    class Mine(baselines.KernelRidge):
        pass

    with pytest.raises(CannotLearn, match="ridge must be a number from"):
        Mine(ridge=-1).fit(IMAGES, TEXTS)


def test_mistaken_names_and_values_are_named():
    with pytest.raises(DtguiError, match="Unknown method 'nca'"):
        new_estimator("nca")
    with pytest.raises(DtguiError, match="no setting 'gamma'"):
        new_estimator("dt-cos", gamma=1)
    with pytest.raises(CannotLearn, match="epsilon must be a number from"):
        new_estimator("dt-cos", epsilon=0.5).fit(IMAGES, TEXTS)
