"""Noticing new and changed files, and raw files among them."""

import shutil

import pytest

from dtgui import import_sources
from dtgui.project.content import edits
from dtgui.project.content.scope import EVERYTHING
from dtgui.workflow.export.sidecars import LabelChoice, SidecarOptions, write_sidecars
from dtgui.workflow.importing.batch import import_again
from dtgui.workflow.importing.noticing import notice_changes
from tests.encoders.camera_files import dng
from tests.importing.world import rate
from tests.made_up import picture, write_table
from tests.project.looking import draw, ids, labels, rows


def shoot(folder, name, number, *suffixes):
    image = picture("balls", number)[0]
    for path in (folder / f"{name}{suffix}" for suffix in suffixes):
        path.write_bytes(dng(image)) if path.suffix == ".DNG" else image.save(path, quality=95)


def hand_on(project):
    return list(write_sidecars(project, EVERYTHING, SidecarOptions(LabelChoice(None, False))))


@pytest.fixture
def photos(empty_project, tmp_path):
    for number, name in enumerate(("a.png", "b.png", "thumbs/a.png")):
        draw(tmp_path / "photos" / name, number)
    (tmp_path / "photos" / "a.txt").write_text("a caption")
    (tmp_path / "photos" / "broken.jpg").write_text("no picture")
    import_sources(empty_project, tmp_path / "photos")
    return tmp_path / "photos"


def test_new_and_changed_files_are_noticed_until_they_are_imported(empty_project, photos):
    assert notice_changes(empty_project) == (0, 0)
    draw(photos / "june" / "c.png", 5)
    shoot(photos / "june", "d", 0, ".DNG", ".JPG")
    rate(photos / "b.png", 3)
    (photos / "b.txt").write_text("a new caption")
    (photos / "film.mp4").write_text("never read")
    assert notice_changes(empty_project) == (2, 2)
    import_again(empty_project, approve=lambda _: False)
    assert notice_changes(empty_project) == (2, 2)
    assert len(import_again(empty_project).added) == 2
    assert notice_changes(empty_project) == (0, 0)


def test_our_own_sidecars_and_a_deleted_cache_are_no_news(empty_project, photos):
    edits.add_label_by_name(empty_project, ids(empty_project, "a"), "mine")
    (written,) = hand_on(empty_project)
    assert notice_changes(empty_project) == (0, 0)
    written.sidecar.write_bytes(written.sidecar.read_bytes() + b"\n")
    assert notice_changes(empty_project) == (0, 1)
    shutil.rmtree(empty_project.cache)
    draw(photos / "c.png", 5)
    assert notice_changes(empty_project) == (1, 0)


def test_a_raw_file_and_its_jpeg_are_one_picture(empty_project, tmp_path):
    project, folder = empty_project, tmp_path / "card"
    folder.mkdir()
    shoot(folder, "a", 0, ".DNG", ".JPG")
    shoot(folder, "b", 1, ".DNG")
    write_table(folder / "t.csv", [{"image": "a.DNG", "text": "named by its raw file"}])
    assert not import_sources(project, folder).skipped
    found = {row.name: row.text for row in rows(project).values()}
    assert found == {"a.JPG": "named by its raw file", "b.DNG": ""}
    edits.add_label_by_name(project, ids(project, "a", "b"), "mine")
    assert sorted(change.sidecar.name for change in hand_on(project)) == ["a.xmp", "b.xmp"]
    shoot(folder, "b", 1, ".jpg")
    (folder / "a.JPG").unlink()
    assert not import_again(project).added
    assert {row.name for row in rows(project).values()} == {"a.DNG", "b.jpg"}
    assert labels(project) == {"a": {"mine"}, "b": {"mine"}}
