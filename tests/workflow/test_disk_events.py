"""Things that happen to a project's files behind its back."""

import errno
import os
import shutil

import numpy as np
import pytest

from dtgui import DtguiError, Project, evaluate, export, import_sources, train
from dtgui.project.content import edits
from dtgui.project.runs.registry import active_run
from dtgui.workflow.importing.file_status import FileCheck, check_files, relink
from dtgui.workflow.index.index_cache import IndexCache
from tests.made_up import write_collection
from tests.project.looking import (
    active_space,
    active_vectors,
    collection,
    disk_full_after,
    draw,
    files,
    ids,
    image_file,
    import_rows,
    labels,
    nearest,
    retouch,
    rows,
    sides,
    tables,
)


def test_a_project_moved_with_its_images_needs_nothing(trained_folder, tmp_path):
    with Project(trained_folder) as project:
        before = evaluate(project)
    moved = shutil.move(trained_folder.parent, tmp_path / "é 猫")
    with Project(moved / "project") as project:
        assert check_files(project) == FileCheck(missing=0, changed=0)
        assert evaluate(project) == before


def test_a_project_moved_alone_finds_its_images_where_it_last_had_them(trained_folder, tmp_path):
    folder = shutil.move(trained_folder.parent, tmp_path / "together") / "project"
    for place in ("alone", "alone/but/deeper"):
        with Project(folder) as project:
            before = evaluate(project)
        (tmp_path / place).mkdir(parents=True)
        folder = shutil.move(folder, tmp_path / place / "project")
        with Project(folder) as project:
            assert check_files(project).missing == 64
            with pytest.raises(DtguiError, match="Relink"):
                train(project)
            assert relink(project) == (64, 0)
            assert evaluate(project) == before


def test_an_import_after_a_move_does_not_forget_where_the_images_were(trained_folder, tmp_path):
    (tmp_path / "far/away").mkdir(parents=True)
    draw(tmp_path / "far/new.png", 0)
    with Project(shutil.move(trained_folder, tmp_path / "far/away/project")) as project:
        import_sources(project, tmp_path / "far/new.png")
        assert relink(project) == (64, 0)


def test_relinking_goes_by_content_and_keeps_labels(imported_project, tmp_path):
    project = imported_project
    before = rows(project)
    moved = shutil.move(collection(project) / "images", tmp_path / "moved")
    (moved / "balls_00.png").rename(moved / "renamed.png")
    draw(moved / "balls_01.png", 0)
    assert relink(project, tmp_path) == (63, 1)
    after = rows(project)
    assert (after["renamed"].id, labels(project)["renamed"]) == (before["balls_00"].id, {"balls"})
    assert [name for name, row in after.items() if row.missing] == ["balls_01"]


def test_a_failed_relink_changes_nothing(imported_project, tmp_path):
    image_file(imported_project, "balls_00").unlink()
    check_files(imported_project)
    before = tables(imported_project)
    draw(tmp_path / "balls_00.png", 0)
    for folder in (tmp_path, tmp_path / "absent", None):
        with pytest.raises(DtguiError):
            relink(imported_project, folder)
    assert tables(imported_project) == before


def test_deleting_the_cache_loses_nothing_even_while_it_is_in_use(trained_project):
    project, indexes = trained_project, IndexCache(trained_project)
    before, vectors = tables(project), active_vectors(project)
    indexes.of(active_run(project))
    shutil.rmtree(project.cache)
    assert np.allclose(indexes.of(active_run(project)).vectors(np.arange(64)), vectors, atol=1e-5)
    assert tables(project) == before


def test_an_image_added_after_training_is_searchable(trained_project):
    project, indexes = trained_project, IndexCache(trained_project)
    earlier = indexes.of(active_run(project))
    draw(collection(project) / "new.png", 0, "stripes")
    import_rows(project, ("new.png",))
    query = ids(project, "stripes_00")
    hits = nearest(indexes.of(active_run(project)), query, 16)
    assert rows(project)["new"].id in [hit.id for hit in hits]
    assert len(nearest(earlier, query, 99)) == 63, "a space in use stays whole"


def test_a_changed_file_is_read_again_and_keeps_its_labels_and_side(trained_project):
    project = trained_project
    before, vectors = (labels(project), sides(project)), active_vectors(project)
    retouch(image_file(project, "balls_00"))
    assert check_files(project) == FileCheck(missing=0, changed=1)
    assert (labels(project), sides(project)) == before
    assert np.flatnonzero((active_vectors(project) != vectors).any(axis=1)).tolist() == [0]
    assert evaluate(project)["methods"][1]["out_of_date"]


@pytest.mark.parametrize("ruin", [os.remove, lambda path: os.truncate(path, 100)])
def test_a_file_that_is_gone_or_broken_is_left_out_until_it_is_back(trained_project, ruin):
    project, path = trained_project, image_file(trained_project, "balls_00")
    before, content = evaluate(project), path.read_bytes()
    ruin(path)
    assert evaluate(project)["methods"][1]["out_of_date"]
    with pytest.raises(DtguiError, match="missing from disk"):
        nearest(active_space(project), ids(project, "balls_00"), 1)
    path.write_bytes(content)
    assert evaluate(project) == before


def test_the_users_files_are_never_written(trained_project, tmp_path):
    project = trained_project
    before = files(collection(project))
    edits.set_text(project, *ids(project, "balls_00"), "typed")
    edits.remove_images(project, ids(project, "balls_01"))
    import_sources(project, collection(project) / "pairs.csv")
    train(project)
    with pytest.raises(DtguiError, match="never writes to your own files"):
        export(project, collection(project) / "pairs.csv", "pairs")
    assert files(collection(project)) == before


@pytest.mark.parametrize("room", [0, 6_000, 60_000])
def test_a_full_disk_leaves_the_old_state_and_work_can_go_on(trained_project, tmp_path, room):
    project, target = trained_project, tmp_path / "out" / "metric.npz"
    table = write_collection(tmp_path / "more", per_category=1, seed=3)
    target.parent.mkdir()
    target.write_bytes(b"an earlier export")
    before, one = tables(project), ids(project, "balls_00")
    for action in (
        lambda: edits.set_text(project, *one, "long " * 20_000),
        lambda: import_sources(project, table),
        lambda: train(project),
        lambda: export(project, target),
    ):
        with pytest.raises(DtguiError, match=r"disk is full|Cannot write"), disk_full_after(room):
            action()
        assert tables(project) == before
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"an earlier export"]
    assert not project.history.undo_name
    edits.add_label_by_name(project, one, "saved")
    assert labels(project)["balls_00"] == {"balls", "saved"}
    assert evaluate(project)["scored_images"] == 32


def test_a_disk_that_reports_being_full_only_on_sync_leaves_no_file(trained_project, monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files(trained_project.folder)
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(DtguiError, match="No space left"):
        export(trained_project, trained_project.folder / "pairs.csv", "pairs")
    assert files(trained_project.folder) == before
