import numpy as np
import pytest

from dtgui.learners.base import CannotLearn
from dtgui.learners.tuning import text_agreement, tune, two_folds
from tests.learners.subjects import subject_pairs

IMAGES, TEXTS, _ = subject_pairs()


def test_agreement_runs_from_chance_to_the_texts_own_ranking():
    words = TEXTS.toarray()
    perfect = words / np.linalg.norm(words, axis=1, keepdims=True)
    noise = np.random.default_rng(0).normal(size=(len(words), 8))
    assert text_agreement(perfect, TEXTS) == pytest.approx(1)
    assert text_agreement(noise, TEXTS) == pytest.approx(0, abs=0.05)
    assert text_agreement(noise, np.ones_like(words)) == 0


def test_tuning_picks_the_best_score_and_leaves_fixed_settings_alone():
    steps = []
    tuning = tune("dt-cos", IMAGES, TEXTS, progress=steps.append, sharpness=1.0, random_state=0)
    assert [list(settings) for settings, _ in tuning.scores] == [["regularisation"]] * 3
    assert tuning.best == max(tuning.scores, key=lambda scored: scored[1])[0]
    assert steps[-1].done == steps[-1].total == 6


def test_folds_keep_a_group_together():
    groups = np.arange(40) // 3
    first, second = two_folds(groups)
    assert sorted([*first, *second]) == list(range(40))
    assert not set(groups[first]) & set(groups[second])
    with pytest.raises(CannotLearn, match="at least 6 pairs"):
        two_folds(np.zeros(40))
