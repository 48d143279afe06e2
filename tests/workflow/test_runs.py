"""Training adds runs, and loses none that the user did not ask to replace."""

import numpy as np
import pytest

import dtgui
from dtgui import DtguiError, Project, Recipe, compare_methods, evaluate, list_runs, train
from dtgui.learners.catalogue import METHODS
from dtgui.project.content import edits
from dtgui.project.runs.choice import choose_run
from dtgui.workflow.evaluation.evaluate import evaluate as score
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.training.run_facts import differences
from tests.project.looking import ids, image_file

RIDGE = Recipe(method="kernel-ridge")


def _names(project):
    return [run.name for run in list_runs(project)]


def test_the_same_recipe_replaces_its_run_and_any_other_adds_one(trained_project):
    project = trained_project
    first = choose_run(project)
    again = train(project)
    other = train(project, Recipe(seed=1, settings={"sharpness": 3}))
    assert _names(project) == ["ed-classic", "dt-cos-classic", "dt-cos-classic-sharpness=3.0-seed1"]
    assert first.id != again.id
    assert list_runs(project)[1:] == [again, other]
    assert choose_run(project, "dt-cos") == other
    assert other.figures["map"] == evaluate(project, run=other.name)["methods"][1]["map"]
    assert {("Seed", "0", "1"), ("sharpness", "2.0", "3.0")} <= set(differences(again, other))


def test_runs_share_their_encoders_files(trained_project):
    train(trained_project, RIDGE)
    assert len(list(trained_project.runs_folder.glob("*.encoder.npz"))) == 2  # images, and texts


def test_a_named_run_is_replaced_only_under_its_name(trained_project):
    project = trained_project
    dtgui.rename_run(project, "dt-cos-classic", "Mine")
    train(project)
    assert _names(project) == ["ed-classic", "Mine", "dt-cos-classic"]
    train(project, RIDGE, name="mine")
    assert (_names(project)[-1], len(_names(project))) == ("mine", 3)
    with pytest.raises(DtguiError, match="already a run"):
        dtgui.rename_run(project, "mine", "DT-COS-classic")
    with pytest.raises(DtguiError, match="another name"):
        train(project, RIDGE, name="ed-classic")


def test_comparing_and_refitting_destroy_no_run(trained_project):
    project = trained_project
    train(project, Recipe(method="kernel-ridge", settings={"ridge": 2}))
    edits.set_text(project, *ids(project, "balls_00"), "something else")
    before = list_runs(project)
    compare_methods(project, settings={"ridge": 3})
    compared = _names(project)
    compare_methods(project, settings={"ridge": 3})
    assert _names(project) == compared
    refitted = train(project, Recipe(refit_codebooks=True, seed=1))
    after = list_runs(project)
    assert after[:3] == before
    assert [run.settings["ridge"] for run in after if "ridge" in run.settings] == [2, 3, 3]
    assert choose_run(project, "ed").features_key == refitted.features_key != before[0].features_key


def test_a_reader_keeps_its_run_while_another_program_replaces_it(trained_project):
    with Project(trained_project.folder, "read") as reader:
        chosen = choose_run(reader)
        train(trained_project, RIDGE, name=chosen.name)
        assert score(IndexCache(reader), only=[chosen]).scores[-1].map == chosen.figures["map"]
    train(trained_project, RIDGE, name=chosen.name)
    assert not list(trained_project.folder.rglob(f"{chosen.id}*"))


def test_a_reader_sees_that_a_file_is_gone_without_writing_to_the_project(trained_project):
    image_file(trained_project, "balls_01").unlink()
    before = (trained_project.folder / "project.sqlite").read_bytes()
    with Project(trained_project.folder, "read") as reader:
        assert evaluate(reader)["scored_images"] == 31
    assert (trained_project.folder / "project.sqlite").read_bytes() == before


class Standardised(dtgui.MetricLearner):
    def _learn(self, training):
        builder = dtgui.GraphBuilder()
        builder.step("multiply", "features", 1 / (training.images.std(axis=0) + 1), name="vector")
        return builder.finished()


def test_a_method_from_outside_trains_and_its_run_works_where_it_is_unknown(
    trained_project, tmp_path
):
    project = trained_project
    dtgui.register_method("standardised", Standardised, "Standardised")
    try:
        assert train(project, Recipe(method="standardised")).title == "Standardised"
    finally:
        del METHODS["standardised"]
    assert evaluate(project)["methods"][-1]["run"] == "standardised-classic"
    for what, name in (("metric", "m.npz"), ("report", "r.html")):
        dtgui.export(project, tmp_path / name, what)
    metric, image = dtgui.load_metric(tmp_path / "m.npz"), image_file(project, "balls_01")
    shrunk = np.linalg.norm(metric.embed(image)) / np.linalg.norm(metric.extractor.extract(image))
    assert 0.5 < shrunk < 1
