"""Nothing that is scored may have been learned from."""

import shutil

import numpy as np
import pytest

from dtgui import DtguiWarning, Recipe, evaluate, import_sources, train
from dtgui.project.content import edits
from dtgui.project.content.categories import delete_category
from dtgui.project.content.split import move_to_side
from dtgui.project.runs.registry import active_run, list_runs
from dtgui.workflow.importing.batch import add_pair, import_again
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import TrainingRecord, load_run, load_text_encoder
from tests.project.looking import (
    category,
    collection,
    draw,
    ids,
    image_file,
    import_rows,
    retouch,
    rows,
)


def _arrays(project, trained):
    metric = load_run(project, trained)
    return metric.extractor.arrays() | metric.embedding.arrays


def _out_of_date(project):
    return evaluate(project)["methods"][-1]["out_of_date"]


def test_held_out_images_and_all_labels_play_no_part_in_the_metric(trained_project):
    """With other held-out pictures and texts, and other labels, every array comes out the same."""
    project = trained_project
    before = _arrays(project, active_run(project))
    for number, row in enumerate(rows(project, "held_out").values()):
        draw(project.locate(row.path), number)
    assert len(import_again(project).added) == 32
    for number, row in enumerate(rows(project, "held_out").values()):
        edits.set_text(project, row.id, f"secret word{number % 3}")
    import_rows(project, ("extra.png", "secret", "new", "test"))
    delete_category(project, category(project, "balls"))
    edits.add_label_by_name(project, ids(project, "boxes_00", "crosses_02"), "mixed")
    trained = train(project, Recipe(refit_codebooks=True))
    np.testing.assert_equal(_arrays(project, trained), before)
    assert "secret" not in load_text_encoder(project, trained).words


def test_tuning_does_not_look_at_held_out_texts(trained_project):
    project, recipe = trained_project, Recipe(method="kernel-ridge", tune=True)
    before = _arrays(project, train(project, recipe))
    for row in rows(project, "held_out").values():
        edits.set_text(project, row.id, f"round {row.id % 5}")
    np.testing.assert_equal(_arrays(project, train(project, recipe)), before)


def test_texts_without_an_image_are_landmarks_unless_a_held_out_image_has_them(trained_project):
    project, folder = trained_project, collection(trained_project)
    for name in ("zebra", "giraffe"):
        (folder / f"{name}.txt").write_text(f"a round {name}")
        import_sources(project, folder / f"{name}.txt")
    assert _out_of_date(project)
    move_to_side(project, [add_pair(project, draw(folder / "z.png", 0), "a round zebra")], True)
    landmarks = TrainingRecord.load(project, train(project)).arrays["landmark_texts"]
    assert "a round giraffe" in landmarks
    assert "a round zebra" not in landmarks


def test_an_image_that_was_trained_on_is_not_scored_nor_is_its_copy(trained_project):
    project = trained_project
    shutil.copy(image_file(project, "balls_00"), collection(project) / "copy.png")
    import_rows(project, ("copy.png", "", "balls"))
    move_to_side(project, ids(project, "balls_00"), held_out=True)
    figures = evaluate(project)
    assert (figures["held_out_images"], figures["scored_images"]) == (34, 32)
    assert any("Not scored: 2 held-out images" in note for note in figures["notes"])


def test_a_trained_image_stays_unscored_when_it_is_removed_and_imported_anew(trained_project):
    project = trained_project
    shutil.copy(image_file(project, "balls_00"), collection(project) / "copy.png")
    edits.remove_images(project, ids(project, "balls_00"))
    import_rows(project, ("copy.png", "", "balls", "test"))
    assert rows(project)["copy"].held_out
    assert evaluate(project)["scored_images"] == 32


def test_training_on_everything_has_no_figures_and_leaves_those_of_the_held_out_run(
    trained_project,
):
    before = evaluate(trained_project)
    everything = train(trained_project, Recipe(everything=True))
    after = evaluate(trained_project)
    assert (everything.pairs, active_run(trained_project)) == (64, everything)
    assert after["methods"] == before["methods"]
    assert any("trained on everything has no figures" in note for note in after["notes"])


def test_codebooks_that_saw_held_out_images_serve_no_scored_metric(empty_project):
    project = empty_project
    pairs = [(f"p{n}.png", f"word{n % 2}", "", "train" if n < 2 else "test") for n in range(7)]
    import_rows(project, *pairs)
    everything = train(project, Recipe(everything=True))
    assert evaluate(project)["methods"] == []
    assert train(project).features_key != everything.features_key
    assert [one["method"] for one in evaluate(project)["methods"]] == ["ed", "dt-cos"]


@pytest.mark.parametrize(
    ("edit", "stale"),
    [
        (lambda p: edits.set_text(p, *ids(p, "balls_00"), "other words"), True),
        (lambda p: edits.remove_images(p, ids(p, "balls_00")), True),
        (lambda p: move_to_side(p, ids(p, "balls_01"), held_out=False), True),
        (lambda p: import_rows(p, ("new.png", "words", "", "train")), True),
        (lambda p: edits.set_text(p, *ids(p, "balls_01"), "other words"), False),
        (lambda p: edits.add_label_by_name(p, ids(p, "balls_00"), "new"), False),
        (lambda p: import_rows(p, ("new.png", "words", "", "test")), False),
    ],
)
def test_a_metric_is_out_of_date_exactly_while_its_pairs_differ(trained_project, edit, stale):
    indexes, metric = IndexCache(trained_project), active_run(trained_project)
    assert not indexes.out_of_date(metric)
    edit(trained_project)
    assert indexes.out_of_date(metric) == stale
    trained_project.history.undo()
    assert not indexes.out_of_date(metric)


def test_codebooks_stay_frozen_while_their_images_stay_in_training(trained_project):
    project, key = trained_project, active_run(trained_project).features_key
    import_rows(project, ("new.png", "words", "", "train"))
    retouch(image_file(project, "balls_00"))
    image_file(project, "balls_02").unlink()
    stages = []
    with pytest.warns(DtguiWarning, match="1 image missing"):
        assert train(project, Recipe(seed=5), stages.append).features_key == key
    assert {step.total for step in stages if step.stage == "Extracting features"} == {2}


def test_codebooks_are_learned_again_once_one_of_their_images_is_held_out(trained_project):
    project, key = trained_project, active_run(trained_project).features_key
    move_to_side(project, ids(project, "balls_00"), held_out=True)
    assert train(project).features_key != key
    assert [one.method for one in list_runs(project)] == ["ed", "dt-cos"]
    assert evaluate(project)["scored_images"] == 33
