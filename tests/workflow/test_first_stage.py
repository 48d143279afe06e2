"""Search by words in a collection that counts as large, where the first stage's best are scored."""

from dataclasses import replace

import numpy as np
import pytest

import dtgui
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content.edits import remove_images, set_text
from dtgui.project.content.scope import Scope
from dtgui.workflow.index import vector_index
from dtgui.workflow.search import looks
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import Searcher
from tests.project.looking import active_space, ids


@pytest.fixture
def both_ways(monkeypatch):
    """Gives a search's answers in a small collection and in a large one."""
    for name, value in (("_CANDIDATES", 20), ("_GROWTH", 2), ("_SPARE", 2)):
        monkeypatch.setattr(looks, name, value)

    def find(project, query, count=0):
        index = active_space(project)
        exact = Searcher(project).rank(index, query, count, every_match=True)
        with monkeypatch.context() as patch:
            patch.setattr(vector_index, "EXACT_UP_TO", 10)
            patch.setattr(VectorStore, "products", None)  # which would read every row
            return exact, Searcher(project).rank(index, query, count, every_match=True)

    return find


@pytest.mark.parametrize(
    ("recipe", "texts"),
    [
        (None, ["balls", "red stripes", "round zebras", "balls -red"]),
        (dtgui.Recipe("siglip2", "ed"), ["zielony"]),
        (dtgui.Recipe("siglip2"), ["red balls", "czerwony"]),
    ],
)
def test_every_run_finds_its_matches_without_scoring_every_image(
    trained_project, colour_tower, both_ways, recipe, texts
):
    if recipe:
        dtgui.train(trained_project, recipe)
    queries = [Query(text, by_looks=True) for text in texts]
    like = tuple(ids(trained_project, "balls_01"))
    for query in (*queries, replace(queries[0], like=like), Query(like=like)):
        exact, large = both_ways(trained_project, query, 2)
        assert large.matches == exact.matches > 0
        ours, true = (np.array(sorted(one.hits(one.matches))) for one in (large, exact))
        assert ours == pytest.approx(true, abs=0.01)  # ids and scores
        assert len(large.ids) < len(exact.ids) == large.searched
    assert len(list(active_space(trained_project).store.folder.glob("*.npz"))) == 1


def test_a_scope_or_a_long_list_gets_images_from_beyond_the_matches(trained_project, both_ways):
    def best(ranking, count):
        return [hit.id for hit in ranking.hits(count)]

    exact, large = both_ways(trained_project, Query("balls"), 30)
    assert best(large, 30) == best(exact, 30)
    worst = best(exact, 64)[-8:]
    exact, large = both_ways(trained_project, Query("balls", scope=Scope.of(worst)), 5)
    assert best(large, 5) == best(exact, 5) and large.matches == 0


def test_an_image_that_says_it_is_found_and_a_removed_one_is_gone(trained_project, both_ways):
    exact, _ = both_ways(trained_project, Query("parallel balls", by_looks=True))
    best, *_, worst = (one.id for one in exact.hits(64))
    set_text(trained_project, worst, "Parallel balls")
    remove_images(trained_project, [best])
    _, large = both_ways(trained_project, Query("parallel balls"))
    assert large.hits(1)[0].id == worst
    assert best not in large.ids
