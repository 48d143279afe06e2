"""On 600 pairs of made-up arrays, at which feedback has most of its weight."""

import numpy as np
import pytest
from scipy import sparse

from dtgui.learners.transform_graph import unit
from dtgui.scoring import phrase_fit
from dtgui.scoring.phrase_fit import PhraseFit
from dtgui.scoring.relevance import MATCH, relevance
from dtgui.scoring.word_model import Phrase, WordModel

KINDS, PAIRS = 10, 600
FOREIGN = Phrase(np.empty(0, int), 0)


@pytest.fixture(scope="module")
def world():
    """The general model's vector for each kind is right, but for much noise."""
    rng = np.random.default_rng(0)
    centres, kinds = rng.standard_normal((KINDS, 32)), np.arange(2 * PAIRS) % KINDS
    features = unit(centres[kinds] + rng.standard_normal((len(kinds), 32))).astype("f4")
    vectors = unit(centres + 1.2 * rng.standard_normal(centres.shape)).astype("f4")
    terms = sparse.csr_array(np.eye(KINDS)[kinds[:PAIRS]])
    return features, terms, vectors, kinds[PAIRS:]


def precision(world, pairs, known=False):
    """Among as many unseen images as each kind has."""
    features, terms, vectors, kinds = world
    model = pairs and WordModel.fit(features[:pairs], terms[:pairs], False, lambda: None)
    unseen, right = features[PAIRS:], []
    codes = model.codes(unseen) if model else unseen[:, :0]
    for kind, vector in enumerate(vectors):
        phrase = Phrase(np.array([kind]), 1) if known else FOREIGN
        scores = PhraseFit(phrase, vector, model, unseen, codes).usual
        right.append(kinds[np.argsort(-scores)[: PAIRS // KINDS]] == kind)
    return np.mean(right)


def test_feedback_brings_the_texts_to_bear_on_a_foreign_phrase(world, monkeypatch):
    zero_shot = precision(world, None)
    assert precision(world, PAIRS) > zero_shot + 0.15
    assert precision(world, 20) == pytest.approx(zero_shot, abs=0.01)
    monkeypatch.setattr(phrase_fit, "_FEEDBACK_WEIGHT", 0)
    assert precision(world, PAIRS) == zero_shot


def test_known_words_help_from_a_few_pairs_on(world):
    few, many = (precision(world, pairs, known=True) for pairs in (30, PAIRS))
    assert precision(world, None) < few < many and many > 0.95


@pytest.mark.parametrize(("plausible", "matches"), [(0, 0), (3, 3), (6, 20)])
def test_a_thing_that_few_images_plausibly_show_has_no_other_matches(plausible, matches):
    scores = np.r_[np.linspace(5, 4.5, 20), np.linspace(1, -1, 200)]
    values = relevance(scores, scores > -9, scores, 1, np.arange(220) < plausible)
    assert (values >= MATCH).sum() == matches and (np.diff(values) < 0).all()
