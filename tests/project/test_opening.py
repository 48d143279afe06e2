import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from dtgui import DtguiError, Project, evaluate, train
from dtgui.project import database as soundness
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content import edits
from dtgui.project.content.files import identify
from dtgui.project.content.images import rejected_ids
from dtgui.project.database import Database, ReadOnlyProject
from dtgui.project.settings import remember
from tests.project.looking import category, files, ids, image_file, labels, retouch, rows


def _run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(statement)


def _zero_last_page(path):
    before = path.stat()
    with path.open("r+b") as stream:
        stream.seek(-4096, os.SEEK_END)
        stream.write(bytes(4096))
    # Some clocks tick slowly, and Windows keeps no single nanoseconds.
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + 1000))


@pytest.mark.parametrize("access", ["read", "write", "create"])
def test_a_newer_format_is_refused_untouched(trained_folder, access):
    _run_sql(trained_folder / "project.sqlite", "PRAGMA user_version = 99")
    (trained_folder / "project.lock").unlink(missing_ok=True)
    before = files(trained_folder)
    with pytest.raises(DtguiError, match="newer dtgui"):
        Project(trained_folder, access)
    assert files(trained_folder) == before


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"", id="emptied"),
        pytest.param(lambda data: data[: len(data) // 2], id="cut short"),
        pytest.param(lambda data: b"not a database " * 100, id="overwritten"),
        pytest.param(lambda data: data[:8192] + bytes(len(data) - 8192), id="zeroed"),
    ],
)
def test_a_damaged_project_says_so_and_is_not_written(imported_folder, damage):
    database = imported_folder / "project.sqlite"
    database.write_bytes(damaged := damage(database.read_bytes()))
    with pytest.raises(DtguiError, match="damaged"), Project(imported_folder, "create") as project:
        rows(project)
    assert database.read_bytes() == damaged


def test_no_flipped_bit_is_read_as_sound(imported_folder):
    database, rng = imported_folder / "project.sqlite", random.Random(0)
    whole = database.read_bytes()
    for place in (whole.index(b"round red balls"), *rng.sample(range(100, len(whole)), 40)):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.randrange(8)
        database.write_bytes(damaged)
        with pytest.raises(DtguiError, match="damaged"):
            Project(imported_folder, rng.choice(("read", "write")))
    database.write_bytes(whole)
    Project(imported_folder).close()


def test_without_its_seal_a_database_is_checked_in_full(imported_folder):
    shutil.rmtree(imported_folder / "cache")
    _zero_last_page(imported_folder / "project.sqlite")
    with pytest.raises(DtguiError, match="damaged"):
        Project(imported_folder, "read")


def test_an_edit_by_another_sqlite_client_is_no_damage(imported_folder):
    _run_sql(imported_folder / "project.sqlite", "UPDATE images SET text = 'by hand'")
    with Project(imported_folder) as project:
        assert rows(project)["balls_00"].text == "by hand"


def test_a_large_database_is_checked_only_when_another_has_written_it(imported_folder, monkeypatch):
    monkeypatch.setattr(soundness, "CHECKSUMMED_BYTES", 0)
    checks, check = [], Database.check_integrity
    monkeypatch.setattr(Database, "check_integrity", lambda self: checks.append(check(self)))
    with Project(imported_folder) as project:
        edits.add_label_by_name(project, ids(project, "balls_00"), "new")
        Project(imported_folder, "read").close()
    Project(imported_folder).close()
    assert len(checks) == 1
    _zero_last_page(imported_folder / "project.sqlite")
    with pytest.raises(DtguiError, match="damaged"):
        Project(imported_folder, "read")


def test_damage_while_the_project_is_open_is_not_sealed_in(imported_folder):
    with Project(imported_folder) as project:
        remember(project, "view", {"page": "map"})
        _zero_last_page(imported_folder / "project.sqlite")
    with pytest.raises(DtguiError, match="damaged"):
        Project(imported_folder, "read")


def test_the_integrity_check_passes_a_project_with_rejected_suggestions(imported_project):
    project = imported_project
    edits.reject_suggestions(project, ids(project, "boxes_00"), category(project, "balls"))
    project.database.check_integrity()
    assert rejected_ids(project, category(project, "balls")) == ids(project, "boxes_00")


def test_another_programs_database_is_no_project(tmp_path):
    _run_sql(tmp_path / "project.sqlite", "PRAGMA user_version = 7; CREATE TABLE images (a)")
    with pytest.raises(DtguiError, match="not a dtgui project"):
        Project(tmp_path, "create")


def test_opening_creates_nothing(tmp_path):
    with pytest.raises(DtguiError, match="no dtgui project"):
        Project(tmp_path / "absent")
    assert not any(tmp_path.iterdir())


def test_a_file_is_not_taken_for_a_new_project(tmp_path):
    (tmp_path / "pairs.csv").touch()
    with pytest.raises(DtguiError, match="Name a folder"):
        Project(tmp_path / "pairs.csv", "create")


def test_a_folder_with_the_users_own_cache_is_refused(tmp_path):
    (tmp_path / "cache").mkdir()
    with pytest.raises(DtguiError, match="already holds “cache”"):
        Project(tmp_path, "create")


def test_a_project_that_is_open_elsewhere_can_be_read_but_not_edited(imported_folder):
    with Project(imported_folder) as writer:
        with pytest.raises(ReadOnlyProject, match="open elsewhere"):
            Project(imported_folder)
        with Project(imported_folder, "read") as reader:
            edits.add_label_by_name(writer, ids(writer, "balls_00"), "new")
            with pytest.raises(ReadOnlyProject, match="nothing was changed"):
                edits.add_label_by_name(reader, ids(reader, "balls_00"), "lost")
            assert labels(reader)["balls_00"] == {"balls", "new"}
    with Project(imported_folder / "project.sqlite") as next_writer:
        assert next_writer.writable


def test_a_read_only_project_says_so_and_still_gives_figures(trained_folder, monkeypatch):
    # Permissions do not bind an administrator, so the system's answer is what is faked.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    before = files(trained_folder)
    with pytest.raises(ReadOnlyProject, match="read-only"):
        Project(trained_folder)
    with Project(trained_folder, "read") as project:
        assert evaluate(project)["scored_images"] == 32
        with pytest.raises(ReadOnlyProject):
            train(project)
    assert files(trained_folder) == before


def test_a_read_only_project_uses_its_cache_and_reads_changed_files(trained_folder, monkeypatch):
    with Project(trained_folder) as project:
        evaluate(project)
        changed = retouch(image_file(project, "balls_01"))
    before, computed, add = files(trained_folder), set(), VectorStore.add

    def watched(store, keys, vectors):
        computed.update(map(os.fsdecode, keys))
        add(store, keys, vectors)

    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
        patch.setattr(VectorStore, "add", watched)
        with Project(trained_folder, "read") as project:
            figures = evaluate(project)
    assert (computed, files(trained_folder)) == ({identify(changed)[0]}, before)
    with Project(trained_folder) as project:
        assert evaluate(project) == figures
