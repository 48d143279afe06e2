import random

import pytest

from dtgui import Project, train
from dtgui.project.content import edits
from dtgui.project.history import NEVER_UNDONE
from dtgui.project.runs.registry import active_run
from dtgui.project.settings import remember, setting
from dtgui.workflow.importing.batch import add_pair
from dtgui.workflow.importing.file_status import check_files
from tests.project.looking import (
    category,
    collection,
    draw,
    ids,
    image_file,
    import_rows,
    labels,
    rows,
    tables,
)
from tests.project.random_edits import random_edit


def _any_edit(project, rng):
    chance, number = rng.random(), rng.randrange(4)
    if chance < 0.08:
        text, label = rng.choice(("", "a new one", "other words")), rng.choice(("balls", "Owl"))
        import_rows(project, (f"new{number}.png", text, label), ("images/balls_00.png", text))
    elif chance < 0.12:
        add_pair(project, draw(collection(project) / f"typed{number}.png", 0), f"text {number}")
    else:
        random_edit(project, rng)


@pytest.mark.parametrize("seed", range(4))
def test_undo_and_redo_walk_through_exactly_the_states_of_any_run(imported_project, seed):
    project, rng = imported_project, random.Random(seed)
    states, at = [tables(project, NEVER_UNDONE)], 0
    for _ in range(50):
        if (chance := rng.random()) < 0.15:
            project.history.undo()
            at = max(at - 1, 0)
        elif chance < 0.25:
            project.history.redo()
            at = min(at + 1, len(states) - 1)
        else:
            _any_edit(project, rng)
            if (state := tables(project, NEVER_UNDONE)) != states[at]:
                states, at = [*states[: at + 1], state], at + 1
        assert tables(project, NEVER_UNDONE) == states[at]
    assert at > 5
    project.database.check_integrity()
    for state in reversed(states[:at]):
        project.history.undo()
        assert tables(project, NEVER_UNDONE) == state
    assert not project.history.undo_name
    for state in states[1:]:
        project.history.redo()
        assert tables(project, NEVER_UNDONE) == state


def test_what_was_undone_is_still_undone_after_reopening(imported_folder):
    with Project(imported_folder) as project:
        edits.add_label_by_name(project, ids(project, "balls_00"), "kept")
        edits.add_label_by_name(project, ids(project, "balls_00"), "undone")
        project.history.undo()
    with Project(imported_folder) as project:
        assert labels(project)["balls_00"] == {"balls", "kept"}


def test_steps_are_named_and_an_edit_that_changes_nothing_is_none(imported_project):
    project, history = imported_project, imported_project.history
    two = ids(project, "balls_00", "balls_01")
    edits.add_label(project, two, category(project, "boxes"))
    edits.add_label(project, two, category(project, "balls"))
    assert (history.undo_name, history.redo_name) == ("Label 2 images “boxes”", "")
    history.undo()
    assert (history.undo_name, history.redo_name) == ("", "Label 2 images “boxes”")


def test_undo_leaves_training_and_facts_about_the_disk_alone(trained_project):
    project = trained_project
    edits.set_text(project, *ids(project, "balls_01"), "typed")
    trained = train(project)
    image_file(project, "balls_01").unlink()
    check_files(project)
    remember(project, "view", {"page": "map"})
    project.history.undo()
    row = rows(project)["balls_01"]
    assert (row.text, row.missing) == ("round red balls", True)
    assert (active_run(project), setting(project, "view")) == (trained, {"page": "map"})
