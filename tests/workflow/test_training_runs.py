import json
import shutil

import numpy as np
import pytest

from dtgui import (
    Cancelled,
    DtguiError,
    Recipe,
    compare_methods,
    evaluate,
    landmark_curve,
    train,
)
from dtgui.learners.catalogue import METHODS
from dtgui.project.content import edits
from dtgui.project.runs.choice import choose_run, with_controls
from dtgui.project.runs.encoders import encoder_path
from dtgui.project.runs.registry import active_run, delete_run, list_runs, transform_path
from dtgui.workflow.training.train import last_curve
from tests.project.looking import (
    active_space,
    active_vectors,
    collection,
    draw,
    ids,
    import_rows,
    nearest,
    rows,
)


def _cancel_when(condition):
    def progress(step):
        if condition(step):
            raise Cancelled

    return progress


def test_cancelling_at_any_stage_keeps_the_earlier_metric(trained_project):
    project = trained_project
    earlier, vectors, stages = active_run(project), active_vectors(project), []

    def is_new(step):
        return step.stage not in stages and not stages.append(step.stage)

    import_rows(project, ("new.png", "round words", "", "train"))
    while True:
        try:
            # Once the new codebooks exist, later runs pick them up.
            refit = "Extracting features" not in stages
            later = train(project, Recipe(refit_codebooks=refit), _cancel_when(is_new))
            break
        except Cancelled:
            assert active_run(project) == earlier
            assert np.array_equal(active_vectors(project)[:-1], vectors)
    assert {"Learning codebooks", "Extracting features", "Learning the metric"} < set(stages)
    assert stages[-1] == "Scoring"
    assert active_run(project) == later != earlier
    kept = {path.name.split(".")[0] for path in (project.folder / "metrics").iterdir()}
    runs = with_controls(list_runs(project))
    assert kept == {key for one in runs for key in (one.id, one.features_key, one.text_encoder)} - {
        "",
        *(one.id for one in runs if not one.learned),
    }


def test_a_cancelled_refit_keeps_an_active_ed_and_then_resumes_its_extraction(trained_project):
    project = trained_project
    earlier = train(project, Recipe(method="ed"))
    delete_run(project, choose_run(project, "dt-cos"))
    stop = _cancel_when(lambda step: step.stage == "Extracting features" and step.done == 50)
    with pytest.raises(Cancelled):
        train(project, Recipe(method="ed", refit_codebooks=True, seed=1), stop)
    assert active_run(project) == earlier
    steps = []
    later = train(project, Recipe(method="ed"), steps.append)
    assert {step.total for step in steps if step.stage == "Extracting features"} == {14}
    assert list_runs(project) == [later] != [earlier]


def test_comparing_trains_every_method_and_leaves_the_choice_alone(trained_project):
    project = trained_project
    earlier = list_runs(project)
    with pytest.raises(Cancelled):
        compare_methods(project, progress=_cancel_when(lambda step: step.subject == "CCA"))
    assert list_runs(project) == earlier
    compare_methods(project)
    assert active_run(project).method == "dt-cos"
    figures = evaluate(project)["methods"]
    assert sorted(one["method"] for one in figures) == sorted(METHODS)
    assert all(one["map"] > 0.5 for one in figures)


def test_the_landmark_curve_is_kept_and_changes_no_metric(trained_project):
    earlier = list_runs(trained_project)
    curve = landmark_curve(trained_project)
    assert curve.landmarks == [5, 10, 25, 32]
    ed = evaluate(trained_project)["methods"][0]["nn_error"]
    assert curve.errors["ED"] == pytest.approx([ed] * 4)
    assert (last_curve(trained_project), list_runs(trained_project)) == (curve, earlier)


def test_a_landmark_curve_leaves_no_run_behind_whether_it_fails_or_not(imported_project):
    with pytest.raises(Cancelled):
        landmark_curve(imported_project, progress=_cancel_when(lambda step: "landm" in step.stage))
    landmark_curve(imported_project)
    assert list_runs(imported_project) == []


def test_a_project_with_no_training_side_says_so_and_browses_under_ed(empty_project):
    project = empty_project
    with pytest.raises(DtguiError, match="no images"):
        train(project)
    import_rows(project, *((name, "", "", "test") for name in ("a.png", "b.png", "c.png")))
    with pytest.raises(DtguiError, match="others are held out"):
        train(project)
    train(project, Recipe(method="ed"))
    hits = nearest(active_space(project), ids(project, "a"), 10)
    assert sorted(hit.id for hit in hits) == ids(project, "b", "c")


@pytest.mark.parametrize("text", ["one caption", "the, of!"])
def test_texts_that_teach_nothing_leave_the_pictures_to_teach(trained_project, text):
    for row in rows(trained_project, "training").values():
        edits.set_text(trained_project, row.id, text)
    run = train(trained_project)
    assert run.pictures_alone
    assert "all say the same, or hold only words such as" in run.notes[0]


def test_three_images_give_a_metric_with_a_caveat_and_no_nan(empty_project):
    project = empty_project
    import_rows(
        project,
        ("a.png", "red ball", "x", "train"),
        ("b.png", "blue box", "y", "train"),
        ("c.png", "red box", "x", "test"),
    )
    assert "only 2 images" in train(project).notes[-1]
    assert np.isfinite(active_vectors(project)).all()
    figures = evaluate(project)
    assert figures["methods"][1]["nn_error"] is None
    json.dumps(figures, allow_nan=False)


def test_one_training_pair_names_the_way_out(empty_project):
    import_rows(empty_project, ("a.png", "red", "", "train"), ("b.png", "blue", "", "test"))
    with pytest.raises(DtguiError, match="train on everything"):
        train(empty_project)


def test_one_picture_under_many_names_gives_a_plain_message(empty_project):
    first = draw(collection(empty_project) / "a.png", 0)
    for name in "bc":
        shutil.copy(first, first.with_stem(name))
    import_rows(empty_project, *((f"{name}.png", f"word{name}", "", "train") for name in "abc"))
    with pytest.raises(DtguiError, match="all look the same"):
        train(empty_project)


def test_metric_files_that_are_damaged_or_lost_are_named_and_trained_again(trained_project):
    project = trained_project
    ed, learned = list_runs(project)
    transform_path(project, learned.id).write_bytes(b"")
    with pytest.raises(DtguiError, match="DT-Cos on Classic features must be trained again"):
        evaluate(project)
    encoder_path(project.encoder_folder, ed.features_key).unlink()
    train(project)
    assert [one["method"] for one in evaluate(project)["methods"]] == ["ed", "dt-cos"]


def test_ed_cannot_be_deleted(trained_project):
    with pytest.raises(DtguiError, match="ED cannot"):
        delete_run(trained_project, list_runs(trained_project)[0])


@pytest.mark.parametrize(
    "fields",
    [
        {"method": "x"},
        {"features": "x"},
        {"seed": -1},
        {"settings": {"x": 1}},
        {"settings": {"n_landmarks": 0}},
    ],
)
def test_a_bad_recipe_is_refused_before_any_work(fields):
    with pytest.raises(DtguiError):
        Recipe(**fields)
