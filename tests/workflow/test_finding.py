"""Search by words and examples. The stand-in for SigLIP 2 knows colours, and no shapes."""

import shutil

import numpy as np
import pytest

import dtgui
from dtgui import DtguiError, DtguiWarning, Recipe, train
from dtgui.progress import silent
from dtgui.project.content import edits
from dtgui.project.runs.registry import active_run, list_runs
from dtgui.scoring.relevance import MATCH
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.by_image import Query, rank_images
from dtgui.workflow.search.live import search_so_far
from dtgui.workflow.search.readiness import add_general_model, run_for_search
from dtgui.workflow.search.search_query import SearchQuery
from dtgui.workflow.search.typical import typical_query
from tests.made_up import CATEGORIES
from tests.made_up_tower import ColourEncoder
from tests.project.looking import collection, draw, ids, image_file, import_rows, rows


def captions(project, text="", **options):
    return [one["text"] for one in dtgui.search(project, text, **options)]


def all_say(word, texts):
    return bool(texts) and all(word in text.split() for text in texts)


@pytest.fixture
def learned(imported_project, colour_tower):
    train(imported_project, Recipe("siglip2"))
    return imported_project


@pytest.mark.parametrize(
    ("text", "wanted", "excluded"),
    [
        ("beach -people", "beach", ["people"]),
        ('-dogs, red  car -"parking lot" −żółty', "red car", ["dogs", "parking lot", "żółty"]),
        ("close-up at -5 °C - cold", "close-up at -5 °C - cold", []),
        ("sea -“blue sky", "sea", ["blue sky"]),
    ],
)
def test_a_minus_before_a_word_excludes_it(text, wanted, excluded):
    assert (SearchQuery(text).wanted, SearchQuery(text).excluded) == (wanted, excluded)


def test_words_find_images_whose_text_was_never_seen(trained_project):
    for kind, words in zip(CATEGORIES, ("Ball", "a box", "crosses", "STRIPED"), strict=True):
        found = dtgui.search(trained_project, words, k=5, held_out=True)
        assert all_say(kind, [one["text"] for one in found])
        assert 0 < found[-1]["score"] <= found[0]["score"] <= 1


def test_words_find_a_new_image_that_has_no_text(trained_project):
    draw(collection(trained_project) / "new.png", 0, "stripes")
    import_rows(trained_project, ("new.png",))
    assert "" in captions(trained_project, "stripes", k=17)


def test_unknown_words_and_empty_or_endless_queries_are_named(trained_project):
    with pytest.warns(DtguiWarning, match="does not know “zebras”"):
        dtgui.search(trained_project, "round zebras")
    for text, cause in (
        ("zebras", "does not know “zebras”"),
        ("-zebras", "does not know “zebras”"),
        ("the", "Try other words"),
        (" ", "nothing to search for"),
        ("balls " * 400, "at most 2,000"),
    ):
        with pytest.raises(DtguiError, match=cause):
            dtgui.search(trained_project, text)


def test_searching_by_words_outlasts_a_deleted_cache(trained_project):
    before = captions(trained_project, "balls")
    shutil.rmtree(trained_project.cache)
    assert captions(trained_project, "balls") == before


def test_a_part_number_finds_the_one_image_that_has_it_but_not_in_a_fair_test(trained_project):
    project = trained_project
    edits.set_text(project, *ids(project, "boxes_05"), "Part XK-200, boxed")
    edits.set_text(project, *ids(project, "boxes_07"), "Part XK-2000")
    assert captions(project, "xk-200", k=None) == ["Part XK-200, boxed"]
    with pytest.raises(DtguiError, match="does not know"):
        dtgui.search(project, "xk-200", held_out=True)


def test_a_project_without_a_run_searches_with_the_general_model(imported_project, colour_tower):
    found = captions(imported_project, "czerwony", k=None)
    assert len(found) == 16 and all_say("red", found)
    assert captions(imported_project, "a zebra", k=None) == []
    assert len(captions(imported_project, "a zebra", k=3)) == 3
    assert not list_runs(imported_project)
    train(imported_project, Recipe(method="ed"))  # which clears away the caches that it can
    assert len(list((imported_project.cache / "features").iterdir())) == 2


def test_training_adds_the_users_words_to_those_of_the_general_model(learned):
    assert all_say("stripes", captions(learned, "stripes", k=6, held_out=True))
    assert all_say("red", captions(learned, "czerwony", k=8, held_out=True))
    assert captions(learned, "red stripes", k=2, held_out=True) == ["parallel red stripes"] * 2


def test_the_matches_are_those_that_score_over_a_half(learned):
    scores = [one["score"] for one in dtgui.search(learned, "blue", k=99)]
    assert len(set(scores)) == 64 and scores == sorted(scores, reverse=True)
    assert sum(score >= MATCH for score in scores) == len(captions(learned, "blue", k=None)) == 16


def test_excluded_words_and_examples_steer_the_results(learned):
    assert "red" in " ".join(captions(learned, "stripes", k=12))
    found = captions(learned, "stripes -red", k=10)
    assert all_say("stripes", found) and "red" not in " ".join(found)
    example = image_file(learned, "stripes_01")
    liked = dtgui.search(learned, "blue", like=[example], k=99)
    assert all_say("stripes", [one["text"] for one in liked[:3]])
    assert len(liked) == 63 and str(example) not in [one["image"] for one in liked]
    assert "stripes" not in " ".join(captions(learned, "blue", unlike=example, k=8))


def test_a_column_or_a_label_group_narrows_a_search(learned):
    found = captions(learned, "green", where={"Labels": "boxes"}, k=99)
    assert len(found) == 16 and found[:4] == ["square green boxes"] * 4


def test_words_go_to_the_run_that_can_read_them(trained_project, colour_tower):
    project, transfer = trained_project, active_run(trained_project)
    train(project, Recipe(method="cca"))
    assert run_for_search(project, "czerwony") == transfer
    general = train(project, Recipe("siglip2", "ed"))
    assert run_for_search(project, "balls") == general
    dtgui.use_run(project, transfer.name)
    assert [run_for_search(project, text) for text in ("balls", "czerwony")] == [transfer, general]


def test_the_images_that_are_done_can_be_searched_before_the_others(imported_project, colour_tower):
    project, indexes = imported_project, IndexCache(imported_project)

    def search(patience):
        return search_so_far(indexes, SearchQuery("red"), None, 0, patience, silent)

    assert search(0) is None
    add_general_model(project, silent)
    assert search(99) is None
    store = feature_store(project, ColourEncoder())
    extract_missing(project, ColourEncoder(), store, indexes.samples()[:16], silent)
    answers = [search(0), search(48)]
    assert [(one.searched, one.unread, one.matches) for one in answers] == [
        (16, 48, 4),
        (64, 0, 16),
    ]


def test_the_typical_query_has_the_mean_gain_of_the_held_out_images(trained_project):
    indexes, runs = IndexCache(trained_project), list_runs(trained_project)
    kinds = {row.id: row.categories for row in rows(trained_project).values()}

    def gain(image):
        sides = (rank_images(indexes.of(run), Query((image,)), 12).hits for run in runs)
        before, after = (sum(kinds[hit.id] == kinds[image] for hit in hits) for hits in sides)
        return after - before

    gains = {row.id: gain(row.id) for row in rows(trained_project, "held_out").values()}
    (chosen,) = typical_query(indexes, runs, None, silent).ids
    mean = np.mean(list(gains.values()))
    assert abs(gains[chosen] - mean) == min(abs(one - mean) for one in gains.values())
    assert gains[chosen] < max(gains.values())
