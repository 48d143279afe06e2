"""Search by words and examples. The stand-in for SigLIP 2 knows colours, and no shapes."""

import shutil

import numpy as np
import pytest
from PIL import Image

import dtgui
from dtgui import DtguiError, DtguiWarning, Recipe, train
from dtgui.progress import silent
from dtgui.project.content import edits
from dtgui.project.runs.registry import active_run, list_runs
from dtgui.scoring.relevance import MATCH
from dtgui.workflow.index.embedding_files import embed_files
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.answers import run_for_search, search_so_far
from dtgui.workflow.search.comparison import typical_query
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import Searcher
from dtgui.workflow.training.general_model import add_general_model
from tests.made_up import CATEGORIES, picture, read_table, write_table
from tests.made_up_tower import ColourEncoder
from tests.project.looking import (
    active_space,
    collection,
    draw,
    ids,
    image_file,
    import_rows,
    nearest,
    rows,
)


def captions(project, text="", **options):
    return [one["text"] for one in dtgui.search(project, text, **options)]


def all_say(word, texts):
    return bool(texts) and all(word in text.split() for text in texts)


@pytest.fixture
def learned(imported_project, colour_tower):
    train(imported_project, Recipe("siglip2"))
    return imported_project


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
    with pytest.warns(DtguiWarning, match="does not know “zebras”"):
        assert len(dtgui.search(trained_project, "-zebras", k=None)) == 64
    for text, cause in (
        ("zebras", "does not know “zebras”"),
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
    assert [run.name for run in list_runs(imported_project)] == ["ed-siglip2"]
    assert active_run(imported_project).name == "ed-siglip2"
    train(imported_project, Recipe("classic", "ed"))  # which clears away the caches that it can
    assert len(list((imported_project.cache / "features").iterdir())) == 2


def test_training_adds_the_users_words_to_those_of_the_general_model(learned):
    assert all_say("stripes", captions(learned, "stripes", k=6, held_out=True))
    assert all_say("red", captions(learned, "czerwony", k=8, held_out=True))
    assert captions(learned, "red stripes", k=2, held_out=True) == ["parallel red stripes"] * 2


def test_the_matches_are_those_that_score_over_a_half(learned):
    scores = [one["score"] for one in dtgui.search(learned, "niebieski", k=99)]
    assert len(set(scores)) == 64 and scores == sorted(scores, reverse=True)
    assert (
        sum(score >= MATCH for score in scores) == len(captions(learned, "niebieski", k=None)) == 16
    )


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
    train(project, Recipe(method="ed"))
    assert run_for_search(project, "czerwony") == transfer
    general = add_general_model(project, silent)
    dtgui.use_run(project, general.name)
    captions(project, "red")
    assert run_for_search(project, "balls") == general
    dtgui.use_run(project, transfer.name)
    assert [run_for_search(project, text) for text in ("balls", "czerwony")] == [transfer, general]


def test_the_images_that_are_done_can_be_searched_before_the_others(imported_project, colour_tower):
    project, indexes = imported_project, IndexCache(imported_project)

    def search(patience):
        return search_so_far(indexes, Query("czerwony"), 0, patience, silent)

    assert (search(0).run, search(0).unread) == (None, 64)
    assert search_so_far(indexes, Query("red"), 0, 0, silent).matches == 16
    add_general_model(project, silent)
    assert search(99).run is None
    store = feature_store(project, ColourEncoder())
    extract_missing(project, ColourEncoder(), store, indexes.samples()[:16], silent)
    answers = [search(0), search(48)]
    assert [(one.ranking.searched, one.unread, one.matches) for one in answers] == [
        (16, 48, 4),
        (64, 0, 16),
    ]


def test_all_that_say_it_come_first_and_then_those_that_look_like_it(learned):
    for image in ids(learned, "balls_00", "balls_01"):
        edits.set_text(learned, image, "")
    edits.set_text(learned, *ids(learned, "boxes_02"), "Not réd at all")
    found = captions(learned, "red", k=None)
    assert found[14:] == ["Not réd at all", "", ""]
    assert captions(learned, "red", k=None, held_out=True).count("") == 1


def test_without_is_a_minus_and_what_says_or_shows_it_is_no_match(learned):
    edits.set_text(learned, *ids(learned, "balls_00"), "round balls")  # which are red
    found = captions(learned, "round without red", k=None)
    assert all_say("balls", found[:12])
    assert "round balls" not in found and "red" not in " ".join(found)
    assert found == captions(learned, "round -red", k=None)


@pytest.fixture
def dated(learned):
    """Red and green ones were taken in Lisbon, and the first half of each kind in June 2013."""
    listed = read_table(table := collection(learned) / "pairs.csv")
    for number, row in enumerate(listed):
        row["taken"] = f"2013-0{6 + number // 8 % 2}-01T10:{59 - number % 60:02}:00"
        row["place"] = ("Lisbon, Portugal", "Évora, Portugal")[number // 4 % 2]
    dtgui.import_sources(learned, [write_table(table, listed)])
    return learned


def test_dates_places_and_categories_in_a_sentence_filter(dated):
    assert len(captions(dated, "June 2013", k=None)) == 32
    assert captions(dated, "June 2013 evora", k=1) == ["parallel yellow stripes"]  # the earliest
    assert len(captions(dated, "Evora or Lisbon", k=None)) == 64
    assert len(captions(dated, "june 2013 without red", k=None)) == 24
    assert len(captions(dated, "June 2013", k=None, held_out=True)) == 16
    found = captions(dated, "czerwony in Lisbon, July 2013", k=None)
    assert len(found) == 8 and all_say("red", found)
    assert captions(dated, "czerwony Évora", k=None) == []
    assert len(captions(dated, "czerwony boxes", k=99)) == 16
    assert len(captions(dated, "czerwony boxes", k=99, held_out=True)) == 32


def test_any_typed_text_gets_an_answer(dated):
    pieces = [
        *'"“”-*(), \0\udc80猫ß',
        " no ",
        " without ",
        " or ",
        "2013",
        "June ",
        " in ",
        "Lisbon",
    ]
    pieces += [" balls ", " NEAR ", "red", "last "]
    rng, searcher, index = np.random.default_rng(0), Searcher(dated), active_space(dated)
    for _ in range(200):
        text = "x" * rng.integers(2) + "".join(
            pieces[at] for at in rng.integers(len(pieces), size=6)
        )
        if text.strip():
            ranking = searcher.rank(index, Query(text))
            assert len(set(ranking.ids)) == len(ranking.ids) >= ranking.matches >= ranking.sure
            assert ((ranking.values >= 0) & (ranking.values <= 1)).all(), text


def test_a_fair_test_is_blind_to_the_held_out_images_words_and_labels(learned):
    def results():
        texts = ("red boxes", "stripes without blue", "boxes_01")
        found = (dtgui.search(learned, text, k=99, held_out=True) for text in texts)
        return [[(one["image"], one["score"]) for one in some] for some in found]

    before = results()
    for image in ids(learned, "balls_01", "stripes_03"):
        edits.set_text(learned, image, "red boxes, blue")
        edits.add_label_by_name(learned, [image], "boxes")
    assert results() == before


def test_a_box_searches_by_that_part_of_an_image(learned, tmp_path):
    halves = np.hstack([picture("balls", 0)[0], picture("boxes", 4)[0]])
    Image.fromarray(halves).save(path := tmp_path / "both.png")
    for box, text in (((0, 0, 0.5, 1), "round red balls"), ((0.5, 0, 1, 1), "square blue boxes")):
        assert captions(learned, like=path, box=box, k=1) == [text]
    with pytest.raises(DtguiError, match="from 0 to 1"):
        captions(learned, like=path, box=(0, 0, 96, 72))


def test_vectors_that_embed_made_keep_search_by_any_sentence(learned, tmp_path):
    dtgui.export(learned, tmp_path / "plain.npz", method="ed")
    metric, vectors = dtgui.load_metric(tmp_path / "plain.npz"), tmp_path / "vectors.npz"
    embed_files(metric, [collection(learned)], vectors)
    run = train(learned, Recipe(str(vectors)))
    assert run_for_search(learned, "czerwony") == run
    assert all_say("red", captions(learned, "czerwony", k=8, held_out=True))
    draw(outside := tmp_path / "outside.png", 0, "stripes")
    assert all_say("stripes", captions(learned, like=outside, k=1))


def test_the_typical_query_has_the_mean_gain_of_the_held_out_images(trained_project):
    indexes, runs = IndexCache(trained_project), list_runs(trained_project)
    kinds = {row.id: row.categories for row in rows(trained_project).values()}

    def gain(image):
        sides = (nearest(indexes.of(run), (image,), 12) for run in runs)
        before, after = (sum(kinds[hit.id] == kinds[image] for hit in hits) for hits in sides)
        return after - before

    gains = {row.id: gain(row.id) for row in rows(trained_project, "held_out").values()}
    (chosen,) = typical_query(indexes, runs, None, silent).ids
    mean = np.mean(list(gains.values()))
    assert abs(gains[chosen] - mean) == min(abs(one - mean) for one in gains.values())
    assert gains[chosen] < max(gains.values())
