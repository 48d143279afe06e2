"""What Windows does differently with files. Most tests make other systems do the same."""

import errno
import os
import sys
from pathlib import Path

import pytest

import dtgui
from dtgui import atomic, long_paths, permissions
from dtgui.errors import system_message
from tests.made_up import write_collection

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="is about Windows itself")


def _write(path, content):
    with atomic.replacing(path) as stream:
        stream.write(content)


@windows_only
def test_a_file_that_another_program_holds_is_kept_and_the_cause_is_named(tmp_path):
    _write(table := tmp_path / "labels.csv", b"old")
    with table.open("rb"), pytest.raises(dtgui.DtguiError, match="open in another program"):
        _write(table, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("refusals", [2, 3])
def test_a_refused_replacement_is_tried_again_for_a_while(tmp_path, monkeypatch, refusals):
    _write(table := tmp_path / "labels.csv", b"old")
    left, replace = list(range(refusals)), Path.replace

    def refusing(source, target):
        if not left:
            return replace(source, target)
        left.pop()
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(atomic, "_SECONDS_BETWEEN_TRIES", (0, 0))
    if refusals == 2:
        _write(table, b"new")
    else:
        with pytest.raises(dtgui.DtguiError, match=r"labels\.csv: it is open in another program"):
            _write(table, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [
        b"old" if refusals > 2 else b"new"
    ]


def test_a_project_that_only_a_trial_shows_to_be_read_only_is_still_read(
    trained_folder, monkeypatch
):
    monkeypatch.setattr(permissions, "NEEDS_TRIAL", True)
    before = sorted(trained_folder.iterdir())
    assert permissions.can_write(trained_folder)
    assert sorted(trained_folder.iterdir()) == before

    def refuse(path):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "touch", refuse)
    with pytest.raises(dtgui.DtguiError, match="read-only"):
        dtgui.Project(trained_folder)
    with dtgui.Project(trained_folder, "read") as project:
        assert not project.cache.is_relative_to(trained_folder)
        assert dtgui.evaluate(project)["scored_images"] == 32


@pytest.mark.parametrize(
    ("start", "expected"),
    [("C:\\", "\\\\?\\C:\\"), ("\\\\nas\\photos\\", "\\\\?\\UNC\\nas\\photos\\")],
)
def test_only_a_long_path_is_extended_and_only_once(monkeypatch, start, expected):
    monkeypatch.setattr(long_paths, "SAFE_LENGTH", 30)
    assert long_paths.reachable(Path(start + "a.jpg")) == Path(start + "a.jpg")
    extended = long_paths.reachable(Path(start + "a\\..\\" + "b" * 30))
    assert str(extended) == expected + "b" * 30
    assert long_paths.reachable(extended) == extended


def test_a_path_that_is_too_long_is_not_called_missing(monkeypatch):
    monkeypatch.setattr(long_paths, "SAFE_LENGTH", 30)
    short, long = (FileNotFoundError(errno.ENOENT, "No such file", "a" * n) for n in (30, 31))
    assert system_message(short).startswith("No such file")
    assert system_message(long).startswith("The path is too long for Windows")


@windows_only
def test_pictures_in_deep_folders_are_imported_and_get_sidecars(tmp_path, monkeypatch):
    """Wine, and Windows with long paths switched on, have no limit. So one is imposed here."""
    deep = long_paths.reachable(tmp_path / "photos" / ("a" * 120) / ("b" * 120))
    deep.mkdir(parents=True)
    write_collection(tmp_path / "made")
    (tmp_path / "made").rename(deep / "collection")

    def limited(function):
        def call(path, *arguments, **options):
            if len(str(path)) > 259 and not str(path).startswith(long_paths.EXTENDED):
                raise FileNotFoundError(errno.ENOENT, "No such file", str(path))
            return function(path, *arguments, **options)

        return call

    for owner, name in ((os, "stat"), (os, "lstat"), (os, "scandir"), (Path, "open")):
        monkeypatch.setattr(owner, name, limited(getattr(owner, name)))
    with dtgui.Project(tmp_path / "project", "create") as project:
        assert not dtgui.import_sources(project, [tmp_path / "photos"]).skipped
        dtgui.write_xmp(project)
    assert len(list(deep.rglob("*.xmp"))) == 64
