import numpy as np
import pytest

from dtgui import Recipe, train
from dtgui.workflow.search.phrases import PhraseScorer
from tests.made_up import CATEGORIES
from tests.project.looking import active_space


def _held_out(index):
    rows = np.flatnonzero(index.held_out)
    return rows, np.array([index.samples[row].text.split()[-1] for row in rows])


def test_the_names_of_categories_pick_out_their_unseen_images(trained_project):
    scorer = PhraseScorer(active_space(trained_project))
    rows, kinds = _held_out(scorer.index)
    scores = scorer.words([*CATEGORIES, "zebras"], rows)
    assert (np.take(CATEGORIES, scores[:, :4].argmax(axis=1)) == kinds).mean() > 0.9
    assert not scores[:, 4].any()


def test_an_unseen_image_is_expected_to_have_the_words_of_its_caption(trained_project):
    scorer = PhraseScorer(active_space(trained_project))
    rows, kinds = _held_out(scorer.index)
    weights = scorer.term_weights(rows)[:, [scorer.terms.index(kind) for kind in CATEGORIES]]
    assert (np.take(CATEGORIES, weights.argmax(axis=1)) == kinds).mean() > 0.9


def test_the_general_model_scores_phrases_without_training(imported_project, colour_tower):
    train(imported_project, Recipe("siglip2", "ed"))
    scorer = PhraseScorer(active_space(imported_project))
    scores = scorer.zero_shot(["czerwony"], np.arange(64))[:, 0]
    assert [score > 1 for score in scores] == ["red" in one.text for one in scorer.index.samples]
    assert scorer.zero_shot_spread(["czerwony"]) == pytest.approx([20 * 0.43], rel=0.05)
    assert not scorer.has_words
