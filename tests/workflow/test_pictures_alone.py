"""Learning from images without text, and each run's control."""

import shutil

import numpy as np
import pytest

import dtgui
from dtgui import DtguiError, DtguiWarning, Recipe
from dtgui.project.content import edits
from dtgui.project.runs.registry import transform_path
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.training.texts import text_source
from tests.fixtures import freeze
from tests.made_up import CATEGORIES, read_table, write_table
from tests.project.looking import active_space, category, collection, ids, import_rows, sides

pytestmark = [
    pytest.mark.filterwarnings("ignore::dtgui.DtguiWarning"),
    pytest.mark.usefixtures("colour_tower"),
]
QUICK = Recipe("siglip2")


@pytest.fixture
def imported_as(imported_once, empty_project):
    """Imports the made-up pictures. Of each kind's 16, those with these numbers keep a cell."""
    shutil.copytree(imported_once.parent / "collection", collection(empty_project))

    def run(text=(), labels=()):
        table = collection(empty_project) / "pairs.csv"
        rows = [
            {
                "image": row["image"],
                "text": row["text"] * (int(row["image"][-6:-4]) in text),
                "labels": row["labels"] * (int(row["image"][-6:-4]) in labels),
            }
            for row in read_table(table)
        ]
        dtgui.import_sources(empty_project, write_table(table.with_name("some.csv"), rows))
        return empty_project

    return run


def _training(project):
    return {name for name, held_out in sides(project).items() if not held_out}


def test_with_no_text_it_learns_from_the_unlabelled_and_is_tested_on_the_labelled(imported_as):
    project = imported_as(labels=range(8, 16))
    run = dtgui.train(project, QUICK)
    assert all(int(name[-2:]) < 8 for name in _training(project))
    assert 14 < run.pictures == len(_training(project)) < 32
    assert (run.title, run.pairs, run.control, run.uses_text) == ("Pictures alone", 0, None, False)
    assert run.figures["scored_images"] == 32
    assert run.figures["pictures_alone"] is None
    assert dtgui.search(project, text="red")
    assert len(dtgui.compare_methods(project, QUICK)) == 6

    edits.set_text(project, *ids(project, min(_training(project))), "a first caption")
    assert IndexCache(project).out_of_date(run)
    assert "fewer than 2 training images have text" in dtgui.train(project, QUICK).notes[0]


def test_where_all_are_labelled_they_are_drawn_until_there_is_more_to_learn_from(imported_as):
    project = imported_as(labels=range(16))
    assert not _training(project)
    with pytest.warns(DtguiWarning, match="split at random"):
        assert 32 < dtgui.train(project, QUICK).pictures < 60
    import_rows(project, *((f"new{n}.png", f"{CATEGORIES[n % 4]} {n}") for n in range(12)))
    dtgui.train(project, QUICK)
    assert {name[:3] for name in _training(project)} == {"new"}


def test_a_label_makes_a_test_at_the_next_training_but_a_confirmed_guess_does_not(imported_as):
    project = imported_as(labels=[15])
    typed, guessed, *_ = sorted(before := _training(project))
    edits.add_label(project, ids(project, typed), category(project, "balls"))
    edits.accept_suggestions(project, ids(project, guessed), category(project, "balls"))
    assert _training(project) == before
    dtgui.train(project, QUICK)
    assert _training(project) == before - {typed}


def test_labels_to_learn_from_are_drawn_and_stay_so_while_their_run_does(imported_as):
    project = imported_as(labels=range(8, 16))
    run = dtgui.train(project, Recipe("siglip2", learn_from={"text": 1, "labels": 1}))
    assert [block.source for block in run.blocks] == ["pictures", "labels"]
    assert run.control.pictures == run.pictures > run.pairs > 14
    dtgui.train(project, QUICK)
    assert not IndexCache(project).out_of_date(run)


def test_a_migrated_project_keeps_its_sides_until_it_is_trained(tmp_path):
    folder = shutil.copytree(freeze.HERE / "project1-metric1", tmp_path / "frozen") / "project"
    with dtgui.Project(folder) as project:
        before = _training(project)
        import_rows(project, *((f"new{n}.png",) for n in range(12)))
        assert _training(project) == before
        dtgui.train(project, QUICK)
        assert _training(project) > before


def test_a_few_captions_teach_beside_all_the_pictures_and_none_held_out_does(imported_as):
    project = imported_as(text=range(4), labels=range(10, 16))
    run, training = dtgui.train(project, QUICK), _training(project)
    assert run.pictures == len(training)
    assert run.pairs == run.landmarks == sum(int(name[-2:]) < 4 for name in training)
    for index in (active_space(project), IndexCache(project).of(run.control)):
        assert index.seen.tolist() == (~index.held_out).tolist()


def test_the_control_is_the_run_that_leaves_the_texts_aside(imported_project):
    project = imported_project
    run = dtgui.train(project, QUICK)
    alone = dtgui.train(project, Recipe("siglip2", learn_from={"pictures": 1}))
    ed, *scored = dtgui.evaluate(project)["methods"]
    by_name = {one["run"]: one for one in scored}
    assert by_name.keys() == {run.name, alone.name}
    own = by_name[run.name]
    assert own["pictures_alone"]["map"] == pytest.approx(by_name[alone.name]["map"])
    assert own["map_gain_over_pictures_alone"] == pytest.approx(
        own["map"] - by_name[alone.name]["map"]
    )
    assert own["pictures_alone"]["map"] != ed["map"]

    edits.set_text(project, *ids(project, "balls_00"), "other words")
    assert not IndexCache(project).out_of_date(alone)
    assert dtgui.train(project, QUICK).control == run.control
    with pytest.raises(DtguiError, match="only one"):
        Recipe(learn_from={"text": 1, "pictures": 1})


def test_a_lost_control_hides_no_figures_is_renewed_and_goes_with_its_run(imported_project):
    project = imported_project
    transform_path(project, dtgui.train(project, QUICK).control.id).unlink()
    with pytest.warns(DtguiWarning, match="control"):
        assert dtgui.evaluate(project)["methods"][-1]["pictures_alone"] is None
    run = dtgui.train(project, QUICK)
    assert transform_path(project, run.control.id).exists()
    dtgui.delete_run(project, run.name)
    assert not transform_path(project, run.control.id).exists()


def test_a_text_tower_reads_only_texts_whose_words_seldom_recur():
    def tower(texts):
        return np.eye(3, dtype=np.float32)[np.arange(len(texts)) % 3]

    common = text_source([f"kind{n % 9} thing" for n in range(300)], [], "none", tower)
    assert common.features is common.terms
    rare = text_source(["", *(f"name{n} thing" for n in range(300))], [], "none", tower)
    read = rare.features.toarray()[:, rare.terms.shape[1] :]
    assert not read[0].any()
    assert read[1:].argmax(axis=1).tolist() == [0, 1, 2] * 100


def test_texts_that_are_tags_leave_more_to_the_pictures_unless_told_otherwise(imported_as):
    project = imported_as(text=range(16), labels=range(16))
    assert dtgui.train(project, QUICK).settings["picture_weight"] == 0.8
    table = collection(project) / "some.csv"
    rows = [row | {"text": row["text"].split()[1]} for row in read_table(table)]
    dtgui.import_sources(project, write_table(table, rows))
    guarded = dtgui.train(project, QUICK)
    told = dtgui.train(project, Recipe("siglip2", settings={"picture_weight": 0.7}))
    assert (guarded.settings["picture_weight"], told.settings["picture_weight"]) == (2, 0.7)
    assert guarded.control.settings["picture_weight"] == 0.8
    assert ["like tags" in " ".join(run.notes) for run in (guarded, told)] == [True, False]
    assert guarded.figures["map"] > told.figures["map"]
