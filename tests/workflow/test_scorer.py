"""The stand-in for SigLIP 2 knows colours, and no shapes."""

from types import SimpleNamespace

import numpy as np
import pytest

from dtgui import Recipe, train
from dtgui.encoders.image.catalogue import new_encoder
from dtgui.progress import silent
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import rank
from dtgui.workflow.search.scorer import scorer_of
from tests.made_up import CATEGORIES
from tests.project.looking import active_space


def held_out(index):
    rows = np.flatnonzero(index.held_out)
    return rows, np.array([text.split() for text in index.samples.texts[rows]])


def test_the_names_of_categories_pick_out_their_unseen_images(trained_project):
    index = active_space(trained_project)
    (rows, words), scorer = held_out(index), scorer_of(index)
    scores = scorer.words([*CATEGORIES, "zebras"], rows)
    assert (np.take(CATEGORIES, scores[:, :4].argmax(axis=1)) == words[:, 2]).mean() > 0.9
    assert not scores[:, 4].any() and not scorer.zero_shot(["red"], rows).any()
    assert scorer.text_counts(["Balls", "red balls", "red zebras"]).tolist() == [8, 2, 0]
    assert scorer_of(index) is scorer


def test_the_general_model_scores_phrases_without_training(imported_project, colour_tower):
    train(imported_project, Recipe("siglip2", "ed"))
    index = active_space(imported_project)
    scores = scorer_of(index).zero_shot(["czerwony"], np.arange(64))[:, 0]
    assert [score > 1 for score in scores] == ["red" in one.text for one in index.samples]


def test_an_everyday_word_needs_lower_odds_than_a_particular_thing(imported_project, colour_tower):
    train(imported_project, Recipe("siglip2", "ed"))
    scorer = scorer_of(active_space(imported_project))
    empty = scorer.phrase_vectors(["a photo"])[0]
    cosines = (scorer.sample_features @ empty).mean() + np.array([1, 2, 3]) / scorer.tower.scale

    def plausible(likeness):
        fit = SimpleNamespace(vector=likeness * empty, vouched=False)
        return scorer.plausible(fit, cosines, silent).sum()

    assert [plausible(likeness) for likeness in (0.5, 0.85, 0.92, 1.0)] == [1, 1, 2, 2]


def test_a_plain_inner_product_ranks_by_both_models(imported_project, colour_tower):
    train(imported_project, Recipe("siglip2"))
    index = active_space(imported_project)
    (rows, words), stage, texts = held_out(index), index.first_stage, ["czerwony", "stripes"]
    general = scorer_of(index).tower.phrase_vectors(texts)
    queries = stage.query_vectors(texts, general, index.text_encoder)
    order = np.argsort(-queries @ stage.pictures.apply(index.features(rows)).T)
    assert set(words[order[0, :8], 1]) == {"red"}
    assert set(words[order[1, :6], 2]) == {"stripes"}


@pytest.mark.parametrize("piece", ["A red ball. ", "ball ", "猫"])
def test_a_long_sentence_is_read_to_its_end(tiny_networks, piece):
    tower, start = new_encoder("siglip2").text_tower(), piece * 70
    assert "".join(tower.parts(start)).replace(" ", "") == start.replace(" ", "")
    first, second = tower.phrase_vectors([f"{start} red", f"{start} box"])
    assert not np.allclose(first, second)


def test_a_first_stage_without_its_word_model_still_finds_words(trained_project):
    index = active_space(trained_project)
    assert index.first_stage
    index.word_model = None
    hits = rank(index, Query("stripes", held_out=True), 6).hits(6)
    assert all("stripes" in text for text in index.samples.texts[index.rows_of(dict(hits))])
