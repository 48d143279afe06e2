import base64
import shutil
import zipfile
from pathlib import Path

import pytest

from dtgui import Cancelled, DtguiError, DtguiWarning, import_sources
from dtgui.project.content import categories, edits
from dtgui.project.content.files import skipped_files
from dtgui.project.content.images import count_images
from dtgui.sources.record import Columns, Options
from dtgui.workflow.importing import batch
from dtgui.workflow.importing.batch import import_again
from dtgui.workflow.importing.file_status import FileCheck, check_files
from dtgui.workflow.importing.past_imports import skipped_list
from dtgui.workflow.importing.plan import NothingUsable
from tests.made_up import read_table, write_collection, write_table
from tests.project.looking import (
    category,
    collection,
    draw,
    files,
    ids,
    image_file,
    import_rows,
    labels,
    retouch,
    rows,
    tables,
)


def _change_table(project, **changes):
    path = collection(project) / "pairs.csv"
    write_table(path, [row | changes.get(row["image"][7:-4], {}) for row in read_table(path)])


def _archive(path, number, text, change=lambda image: image):
    image = change(draw(path.with_name("packed.png"), number))
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(image, "one.png")
        archive.writestr("one.txt", text)
    return path


def test_importing_again_adds_nothing_twice_and_is_no_step_of_undo(imported_project):
    project, before = imported_project, tables(imported_project)
    report = import_sources(project, str(collection(project) / "pairs.csv"))
    assert str(report) == "Added 0 images; 64 already in the project."
    assert (tables(project), project.history.undo_name) == (before, "")
    shown = rows(project)
    import_sources(project, collection(project))
    assert rows(project) == shown


def test_new_and_changed_rows_and_files_are_picked_up(imported_project):
    project, table = imported_project, collection(imported_project) / "pairs.csv"
    _change_table(project, balls_00={"text": "corrected"}, balls_01={"labels": "boxes;odd"})
    retouch(image_file(project, "balls_02"))
    draw(image_file(project, "new"), 2)
    write_table(table, [*read_table(table), {"image": "images/new.png", "text": "fresh"}])
    report = import_again(project)
    assert (report.added, report.updated, report.unchanged) == (ids(project, "new"), 3, 61)
    assert rows(project)["balls_00"].text == "corrected"
    assert labels(project)["balls_01"] == {"boxes", "odd"}


def test_the_users_edits_outlast_an_import(imported_project):
    project = imported_project
    edits.set_text(project, *ids(project, "balls_00"), "typed")
    edits.remove_label(project, ids(project, "balls_01"), category(project, "balls"))
    edits.add_label_by_name(project, ids(project, "balls_02"), "mine")
    edits.remove_images(project, ids(project, "balls_03"))
    categories.rename_category(project, category(project, "boxes"), "crates")
    categories.delete_category(project, category(project, "crosses"))
    before = rows(project)
    _change_table(project, balls_00={"text": "from the table"})
    assert import_again(project).removed_earlier == 1
    assert rows(project) == before
    import_rows(project, ("new.png", "", "Boxes"))
    assert labels(project)["new"] == {"crates"}


def test_two_sources_give_one_image_all_their_text_once(imported_project):
    import_rows(
        imported_project,
        ("images/balls_00.png", "seen from above"),
        ("images/balls_01.png", "round  red\nballs"),
    )
    found = rows(imported_project)
    assert set(found["balls_00"].text.split("\n")) == {"round red balls", "seen from above"}
    assert found["balls_01"].text.split() == ["round", "red", "balls"]


def test_a_source_that_has_moved_is_recognised_with_its_edits(imported_project, tmp_path):
    project = imported_project
    edits.remove_label(project, ids(project, "balls_01"), category(project, "balls"))
    edits.remove_images(project, ids(project, "balls_03"))
    before = labels(project)
    _change_table(project, balls_00={"text": "corrected"})
    moved = shutil.move(collection(project), tmp_path / "moved")
    with pytest.warns(DtguiWarning, match="was not read again"):
        import_again(project)
    assert import_sources(project, moved / "pairs.csv").added == []
    assert (labels(project), rows(project)["balls_00"].text) == (before, "corrected")
    assert check_files(project) == FileCheck(missing=0, changed=0)


def test_the_choices_of_an_import_are_used_again(empty_project, tmp_path):
    draw(tmp_path / "photos" / "owls" / "a.png", 0)
    import_sources(empty_project, tmp_path / "photos", Options(folders_as_categories=True))
    draw(tmp_path / "photos" / "cats" / "b.png", 1)
    import_sources(empty_project, tmp_path / "photos")
    assert labels(empty_project) == {"a": {"owls"}, "b": {"cats"}}


def test_a_bad_file_is_listed_with_its_reason_until_it_is_mended(empty_project, tmp_path):
    draw(tmp_path / "photos" / "good.png", 0)
    bad = draw(tmp_path / "photos" / "bad.png", 1)
    bad.write_bytes(bad.read_bytes()[:500])
    with pytest.raises(NothingUsable, match=r"bad\.png"):
        import_sources(empty_project, bad)
    import_sources(empty_project, bad.parent)
    assert [name for name, reason, _ in skipped_files(empty_project) if reason] == ["bad.png"]
    draw(bad, 1)
    assert (len(import_again(empty_project).added), skipped_files(empty_project)) == (1, [])


def test_images_from_inside_other_files_are_kept_once_and_outlast_them(empty_project, tmp_path):
    project, page = empty_project, tmp_path / "page.html"
    data = base64.b64encode(draw(tmp_path / "inline.png", 1).read_bytes()).decode()
    page.write_text(f'<img alt="an inline picture" src="data:image/png;base64,{data}">')
    sources = [page, _archive(tmp_path / "photos.zip", 0, "packed")]
    assert len(import_sources(project, sources).added) == 2
    before = tables(project)
    assert import_sources(project, sources).unchanged == 2
    assert tables(project) == before
    for source in sources:
        source.unlink()
    shutil.rmtree(project.cache)
    assert check_files(project) == FileCheck(missing=0, changed=0)


def test_an_archive_replaces_its_own_images_but_not_a_namesakes(empty_project, tmp_path):
    project = empty_project
    first, second = tmp_path / "a" / "photos.zip", tmp_path / "b" / "photos.zip"
    import_sources(project, _archive(first, 0, "first"))
    stored = files(project.folder / "media")
    assert len(import_sources(project, _archive(second, 1, "second")).added) == 1
    assert import_sources(project, second).unchanged == 1
    assert import_sources(project, _archive(second, 1, "revised", retouch)).updated == 1
    assert stored.items() < files(project.folder / "media").items()
    assert count_images(project)["all"] == 2


def test_an_import_cancelled_at_any_moment_leaves_no_trace(imported_project, tmp_path):
    project, before = imported_project, tables(imported_project)
    sources = [write_collection(tmp_path, 1, seed=2), _archive(tmp_path / "a.zip", 0, "packed")]
    stages = set()

    def cancel_each_once(step):
        if (step.stage, step.done) not in stages:
            stages.add((step.stage, step.done))
            raise Cancelled

    while True:
        try:
            assert len(import_sources(project, sources, progress=cancel_each_once).added) == 5
            break
        except Cancelled:
            assert (tables(project), files(project.folder / "media")) == (before, {})
    assert {"Reading images", "Saving"} < {stage for stage, _ in stages}


def test_a_pair_added_by_hand_is_checked_and_never_doubled(imported_project, tmp_path):
    project = imported_project
    (tmp_path / "empty.png").touch()
    with pytest.raises(DtguiError, match=r"Cannot use empty\.png"):
        batch.add_pair(project, tmp_path / "empty.png", "words")
    again = batch.add_pair(project, image_file(project, "balls_00"), "typed")
    assert (again, "typed") == (rows(project)["balls_00"].id, rows(project)["balls_00"].text)


def test_the_sample_can_be_added_after_a_copy_was_stopped(empty_project, tmp_path, monkeypatch):
    write_collection(tmp_path / "bundled", per_category=1)
    monkeypatch.setattr(batch, "SAMPLE", tmp_path / "bundled")

    def cancel(step):
        raise Cancelled

    with pytest.raises(Cancelled):
        batch.add_sample(empty_project, cancel)
    assert len(batch.add_sample(empty_project).added) == 4
    assert all(row.path.startswith("sample/") for row in rows(empty_project).values())


def test_labels_from_folders_outlast_an_import_of_a_part_and_follow_a_move(empty_project, tmp_path):
    photos = tmp_path / "photos"
    owl = draw(photos / "owls" / "a.png", 0)
    draw(photos / "cats" / "b.png", 1)
    import_sources(empty_project, photos, Options(folders_as_categories=True))
    for part in (owl, owl.parent):
        assert import_sources(empty_project, part).unchanged == 1
    assert labels(empty_project) == {"a": {"owls"}, "b": {"cats"}}
    owl.rename(photos / "cats" / "a.png")
    import_sources(empty_project, photos)
    assert labels(empty_project) == {"a": {"cats"}, "b": {"cats"}}


def test_a_table_keeps_its_newest_columns_by_whichever_path(empty_project, tmp_path):
    project, folder = empty_project, draw(tmp_path / "photos" / "a.png", 0).parent
    table = write_table(folder / "t.csv", [{"image": "a.png", "species": "owl", "rank": "1"}])
    import_sources(project, table, Options(columns=Columns(labels="species")))
    for options in (None, Options(folders_as_categories=True)):
        import_sources(project, folder, options)
        assert (labels(project), rows(project)["a"].text) == ({"a": {"owl"}}, "")
    with pytest.warns(DtguiWarning, match="are gone: “owl”"):
        import_sources(project, table, Options(columns=Columns(labels="rank")))
    before = tables(project)
    import_again(project)
    assert (labels(project), tables(project)) == ({"a": {"1"}}, before)


def test_skipped_files_name_their_source_from_the_imported_folder(empty_project, tmp_path):
    draw(tmp_path / "far" / "photos" / "good.png", 0)
    draw(tmp_path / "far" / "photos" / "2012" / "bad.png", 1).write_bytes(b"no picture")
    import_sources(empty_project, tmp_path / "far" / "photos")
    assert [Path(row[2]) for row in skipped_list(empty_project)] == [Path("photos/2012/bad.png")]
