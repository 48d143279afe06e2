"""Search by words in a collection that counts as large."""

import numpy as np
import pytest

import dtgui
from dtgui.progress import silent
from dtgui.project.cache import product_index
from dtgui.project.cache.product_index import ProductIndex
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content.edits import remove_images, set_text
from dtgui.project.runs.registry import active_run
from dtgui.workflow.index import vector_index
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search import shortlists
from dtgui.workflow.search.finder import Finder
from dtgui.workflow.search.live import search_so_far
from dtgui.workflow.search.search_query import SearchQuery


@pytest.fixture
def both_ways(monkeypatch):
    """Gives a search's answers in a small collection and in a large one."""
    for name, value in (("_FIRST", 6), ("_GROWTH", 2), ("_MOST_SHARE", 0.8), ("_SPARE", 2)):
        monkeypatch.setattr(shortlists, name, value)

    def find(project, text, count=0, among=None):
        index = IndexCache(project).of(active_run(project))
        for most in (len(index.ids), 10):
            monkeypatch.setattr(vector_index, "EXACT_UP_TO", most)
            yield Finder(index, among).find(SearchQuery(text), count)

    return find


@pytest.mark.parametrize("text", ["balls", "red stripes", "round zebras"])
def test_learned_words_find_every_match_without_scoring_every_image(
    trained_project, both_ways, text
):
    exact, short = both_ways(trained_project, text, 3)
    assert short.matches == exact.matches > 0
    ours, true = (np.array(one.hits(one.matches)) for one in (short, exact))
    assert ours == pytest.approx(true, abs=0.01)  # ids and scores
    assert short.unknown == exact.unknown
    assert len(short.ids) < len(exact.ids)


def test_so_does_the_general_model(imported_project, colour_tower, both_ways, monkeypatch):
    dtgui.train(imported_project, dtgui.Recipe("siglip2", "ed"))
    answers = both_ways(imported_project, "zielony")
    exact = next(answers)
    monkeypatch.setattr(VectorStore, "products", None)  # which would read every row
    short = next(answers)
    assert {one.id for one in short.hits(16)} == {one.id for one in exact.hits(16)}
    assert short.matches == exact.matches == 16


def test_other_searches_score_every_image(imported_project, colour_tower, both_ways):
    for features, text in (("classic", "balls -red"), ("siglip2", "red balls")):
        dtgui.train(imported_project, dtgui.Recipe(features))
        exact, large = both_ways(imported_project, text)
        assert large.hits(99) == exact.hits(99)


def test_a_filter_or_a_long_list_gets_images_from_beyond_the_matches(trained_project, both_ways):
    exact, short = both_ways(trained_project, "balls", 60)
    assert short.hits(60) == exact.hits(60)
    worst = [one.id for one in exact.hits(64)[-8:]]
    _, short = both_ways(trained_project, "balls", 5, worst)
    assert [one.id for one in short.hits(5)] == worst[:5]


def test_a_rare_caption_comes_first_and_a_removed_image_is_gone(trained_project, both_ways):
    exact, _ = both_ways(trained_project, "parallel balls")
    best, *_, worst = (one.id for one in exact.hits(64))
    set_text(trained_project, worst, "Not parallel balls")
    remove_images(trained_project, [best])
    _, short = both_ways(trained_project, "parallel balls")
    assert short.hits(1)[0].id == worst
    assert best not in short.ids


def test_the_window_counts_every_image_as_searched(trained_project, both_ways):
    exact, _ = both_ways(trained_project, "balls")
    answer = search_so_far(IndexCache(trained_project), SearchQuery("balls"), None, 2, 0, silent)
    assert (answer.searched, len(answer.hits)) == (64, exact.matches + 2)


def test_the_index_is_kept_takes_in_new_rows_and_names_the_long_ones(tmp_path, monkeypatch):
    rows, store = (
        np.random.default_rng(0).standard_normal((1000, 61), "f4"),
        VectorStore(tmp_path, 61),
    )
    rows[7] *= 4
    store.add([f"key{row}" for row in range(900)], rows[:900])
    assert ProductIndex(store).candidates(rows[3], 5, silent)[0] == 3
    assert (tmp_path / product_index.FILE_NAME).is_file()
    monkeypatch.setattr(ProductIndex, "_trained", None)
    store.add([f"key{row}" for row in range(900, 1000)], rows[900:])
    assert ProductIndex(store).candidates(rows[950], 5, silent)[0] == 950
    assert ProductIndex(store).long_rows.tolist() == [7]
