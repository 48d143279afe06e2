"""Learning from label groups, and weighing the sources."""

import numpy as np
import pytest

import dtgui
from dtgui import DtguiError, DtguiWarning, Recipe, evaluate, train
from dtgui.project.content import edits
from dtgui.project.content.label_groups import add_group
from dtgui.workflow.index.run_files import load_run
from tests.project.looking import active_space, active_vectors, category, import_rows, nearest, rows

BOTH = Recipe(learn_from={"text": 1, "colour": 1})


@pytest.fixture
def project(trained_project):
    """The texts name the shape alone, and a second group has the colour."""
    group = add_group(trained_project, "colour", multiple=False)
    for row in rows(trained_project).values():
        adjective, colour, shape = row.text.split()
        edits.add_label_by_name(trained_project, [row.id], colour, group)
        edits.set_text(trained_project, row.id, f"{adjective} {shape}")
    return trained_project


def _map(project, group):
    return evaluate(project, run="steered", group=group)["methods"][1]["map"]


def test_weights_steer_the_ranking_without_training_and_exports_follow(project, tmp_path):
    run = train(project, BOTH, name="steered")
    figures = []
    for weights in ({"text": 1, "colour": 0}, {"text": 0, "colour": 1}, {"text": 1, "colour": 3}):
        dtgui.use_run(project, "steered", weights)
        figures.append((_map(project, "labels"), _map(project, "colour")))
    (shape_by_text, colour_by_text), (shape_by_colour, colour_by_colour), _ = figures
    assert shape_by_text > shape_by_colour + 0.3
    assert colour_by_colour > colour_by_text + 0.3
    assert dtgui.list_runs(project)[-1].id == run.id
    dtgui.export(project, tmp_path / "m.npz")
    listed = list(rows(project).values())
    vectors = dtgui.load_metric(tmp_path / "m.npz").embed(project.locate(r.path) for r in listed)
    assert np.allclose(vectors, active_vectors(project), atol=1e-4)
    hits = nearest(active_space(project), (listed[0].id,), 5)
    distances = np.sort(np.linalg.norm(vectors - vectors[0], axis=1))
    assert [hit.value for hit in hits] == pytest.approx(distances[1:6], abs=1e-4)


def test_only_the_taught_group_is_marked(project):
    train(project, BOTH)
    taught, other = evaluate(project, group="colour"), evaluate(project, group="labels")
    assert [one["learned_from_group"] for one in taught["methods"]] == [False, False, True]
    assert any(note.startswith("†") and "“colour”" in note for note in taught["notes"])
    assert not any(one["learned_from_group"] for one in other["methods"])


def test_held_out_and_predicted_labels_teach_nothing(project):
    first, second = list(rows(project, "training").values())[:2]
    edits.remove_label(project, [first.id], red := category(project, "red"))
    before = load_run(project, train(project, BOTH)).embedding.arrays
    edits.add_label(project, [row.id for row in rows(project, "held_out").values()], red)
    with project.editing("Predict") as edit:
        edit.execute("INSERT INTO labels VALUES (?, ?, 'predicted', 0.9)", (first.id, red))
    assert not evaluate(project)["methods"][-1]["out_of_date"]
    np.testing.assert_equal(load_run(project, train(project, BOTH)).embedding.arrays, before)
    edits.add_label(project, [second.id], category(project, "blue"))
    assert evaluate(project)["methods"][-1]["out_of_date"]


def test_a_project_with_no_text_learns_from_its_labels(empty_project):
    import_rows(empty_project, *((f"{n:04}.png", "", "ab"[n % 2]) for n in range(20)))
    with pytest.warns(DtguiWarning, match="split at random"):
        run = train(empty_project, Recipe(learn_from={"labels": 1}))
    training, held_out = (len(rows(empty_project, side)) for side in ("training", "held_out"))
    assert run.pairs == training > 0
    assert evaluate(empty_project)["scored_images"] == held_out > 0


@pytest.mark.parametrize(
    ("sources", "cause"),
    [({"size": 1}, "no label group “size”"), ({"text": 0}, "above 0"), ({"text": -1}, "from 0")],
)
def test_bad_sources_are_named(trained_project, sources, cause):
    with pytest.raises(DtguiError, match=cause):
        train(trained_project, Recipe(learn_from=sources))
