"""What an import takes back, and what it never takes."""

import shutil
import zipfile

import pytest

from dtgui import Cancelled, DtguiError, DtguiWarning, Project, import_sources
from dtgui.project.content import categories, edits
from dtgui.project.content.images import column_values, lone_texts
from dtgui.project.content.label_groups import list_groups, rename_group, set_multiple
from dtgui.project.content.samples import landmark_texts
from dtgui.sources.record import Columns, Options
from dtgui.workflow.importing.batch import add_pair, import_again
from dtgui.workflow.importing.file_status import FileCheck, check_files, relink
from tests.made_up import read_table, write_table
from tests.project.looking import (
    category,
    collection,
    draw,
    files,
    ids,
    image_file,
    labels,
    retouch,
    rows,
)

SHOP = Options(columns=Columns("image", ("text",), ("type",), ""))


def texts(project):
    return {name: row.text for name, row in rows(project).items()}


def captioned(folder, *names):
    for name in names:
        draw(folder / f"{name}.png", int.from_bytes(name.encode()))
        (folder / f"{name}.txt").write_text(f"caption of {name}")
    return folder


def shop(folder, **types):
    for name in types:
        draw(folder / f"{name}.png", int.from_bytes(name.encode()))
    listed = [{"image": f"{one}.png", "text": one, "type": types[one], "price": 5} for one in types]
    return write_table(folder / "shop.csv", listed)


def test_deleted_rows_caption_files_and_notes_are_retracted(empty_project, tmp_path):
    project, folder = empty_project, captioned(tmp_path / "photos", "a", "b")
    (folder / "note.txt").write_text("A note on birds")
    import_sources(project, folder)
    import_sources(project, shop(tmp_path / "shop", c="cap", d="bag"), SHOP)
    for name in ("a.txt", "note.txt"):
        (folder / name).unlink()
    shop(tmp_path / "shop", c="cap")
    report = import_again(project)
    assert (texts(project), lone_texts(project)) == ({"a": "", "b": "caption of b", "c": "c"}, [])
    assert [one.name for one in categories.list_categories(project)] == ["cap"]
    assert {("dropped", "d.png"), ("lone text", "note.txt"), ("text", "a.png")} <= {
        change[:2] for change in report.changes.examples()
    }


def test_files_that_were_named_one_by_one_are_retracted_too(empty_project, tmp_path):
    folder = captioned(tmp_path / "photos", "a", "b", "c")
    (folder / "note.txt").write_text("A note on birds")
    import_sources(empty_project, [*folder.glob("*.png"), folder / "note.txt"])
    for name in ("a.txt", "b.png", "b.txt", "note.txt"):
        (folder / name).unlink()
    import_again(empty_project)
    assert texts(empty_project) == {"a": "", "c": "caption of c"}
    assert not lone_texts(empty_project)


def test_an_import_retracts_nothing_outside_what_it_reads(empty_project, tmp_path):
    hidden = captioned(tmp_path / "photos" / ".private", "a")
    import_sources(empty_project, [hidden, captioned(tmp_path / "photos2", "b")])
    add_pair(empty_project, draw(tmp_path / "c.png", 0), "typed")
    assert not import_sources(empty_project, captioned(tmp_path / "photos", "d")).changes
    assert sorted(rows(empty_project)) == list("abcd")


def test_a_renamed_table_is_not_heard_twice(empty_project, tmp_path):
    table = shop(tmp_path, a="cap", b="bag", c="bag")
    import_sources(empty_project, table, SHOP)
    renamed = shop(tmp_path, a="hat", b="bag").rename(tmp_path / "final.csv")
    import_sources(empty_project, renamed, SHOP)
    assert labels(empty_project) == {"a": {"hat"}, "b": {"bag"}}
    assert not import_again(empty_project).changes  # and the old name brings no warning


@pytest.mark.parametrize("away", ["", "images", "emptied"])
def test_a_drive_that_is_away_changes_nothing(imported_project, tmp_path, away):
    project, before = imported_project, rows(imported_project)
    if away == "emptied":
        import_sources(project, collection(project))
    shutil.move(collection(project) / away.replace("emptied", ""), tmp_path / "away")
    if away == "emptied":
        collection(project).mkdir()
    with pytest.warns(DtguiWarning, match="was not read again"):
        import_again(project)
    assert (rows(project), lone_texts(project)) == (before, [])


def test_pictures_that_come_back_have_their_edits_again(empty_project, tmp_path):
    project, photos = empty_project, captioned(tmp_path / "photos", "a")
    import_sources(project, captioned(photos / "trip", "b", "c", "d").parent)
    edits.add_label_by_name(project, ids(project, "b", "c", "d"), "mine")
    edits.set_text(project, *ids(project, "b"), "typed")
    away = (photos / "trip").rename(tmp_path / "away")
    import_again(project)
    assert (list(rows(project)), rows(project, "removed")) == (["a"], {})
    assert categories.list_categories(project)[0].count == 0
    (away / "b.png").rename(away / "renamed.png")
    (away / "b.txt").unlink()
    (away / "c.png").write_bytes((away / "c.png").read_bytes() + b"new metadata")
    draw(away / "d.png", 1)
    away.rename(photos / "trip")
    assert "2 of them back with your edits" in str(import_again(project))
    assert labels(project) == {"a": set(), "renamed": {"mine"}, "c": {"mine"}, "d": set()}
    assert texts(project)["renamed"] == "typed"


def test_relinked_images_keep_what_their_sources_say(imported_project, tmp_path):
    project = imported_project
    import_sources(project, captioned(tmp_path / "photos", "a", "b"))
    before = labels(project), texts(project)
    for image in (image_file(project, "balls_00"), tmp_path / "photos" / "a.png"):
        shutil.move(image, tmp_path)
    relink(project, tmp_path)
    assert not import_again(project).changes
    assert (labels(project), texts(project)) == before


def test_a_folder_that_has_moved_leaves_nothing_behind(empty_project, tmp_path):
    folder = captioned(tmp_path / "photos", "a", "b")
    (folder / "note.txt").write_text("A note on birds")
    import_sources(empty_project, folder)
    import_sources(empty_project, moved := folder.rename(tmp_path / "moved"))
    for name in ("a.txt", "note.txt"):
        (moved / name).unlink()
    import_again(empty_project)
    assert (texts(empty_project), lone_texts(empty_project)) == ({"a": "", "b": "caption of b"}, [])


def test_a_picture_that_leaves_its_folder_loses_that_label(empty_project, tmp_path):
    for name in ("owls", "cats"):
        draw(tmp_path / "photos" / name / f"{name}.png", len(name) + ord(name[0]))
    import_sources(empty_project, tmp_path / "photos", Options(folders_as_categories=True))
    import_sources(empty_project, captioned(tmp_path / "other", "a"))
    shutil.move(tmp_path / "photos" / "owls" / "owls.png", tmp_path / "other")
    import_again(empty_project)
    assert labels(empty_project) == {"owls": set(), "cats": {"cats"}, "a": set()}


def test_labels_from_folders_go_with_the_choice(empty_project, tmp_path):
    for name in ("owls", "cats"):
        captioned(tmp_path / "photos" / name, name)
    for choice in (True, False):
        import_sources(empty_project, tmp_path / "photos", Options(folders_as_categories=choice))
        assert labels(empty_project)["owls"] == ({"owls"} if choice else set())


def test_a_table_whose_images_are_away_describes_no_namesakes(empty_project, tmp_path):
    project, root = empty_project, tmp_path / "all"
    for number, year in enumerate(("2023", "2024")):
        names = [draw(root / year / "images" / f"{n}.png", 2 * number + n).name for n in (0, 1)]
        listed = [{"image": f"images/{one}", "text": year, "labels": year} for one in names]
        write_table(root / year / "pairs.csv", listed)
    import_sources(project, root)
    shutil.rmtree(root / "2023" / "images")
    import_again(project)
    assert (texts(project), lone_texts(project)) == ({"0": "2024", "1": "2024"}, [])
    assert labels(project) == {"0": {"2024"}, "1": {"2024"}}


@pytest.mark.parametrize("moving", ["png", "txt"])
def test_a_caption_that_has_lost_its_image_is_never_a_landmark(empty_project, tmp_path, moving):
    project, photos = empty_project, captioned(tmp_path / "photos", "a", "b", "c")
    import_sources(project, photos)
    (photos / "sorted" / "deep").mkdir(parents=True)
    for name in "ab":
        (photos / f"{name}.{moving}").rename(photos / "sorted" / "deep" / f"x{name}.{moving}")
    for _ in range(2):
        assert len(import_again(project).skipped) == 2
        assert landmark_texts(project) == []


def test_a_changed_archive_overwrites_nothing_that_cancel_or_undo_needs(empty_project, tmp_path):
    project, archive = empty_project, tmp_path / "photos.zip"

    def pack(retouched):
        image = draw(tmp_path / "one.png", 0)
        with zipfile.ZipFile(archive, "w") as packed:
            packed.write(retouch(image) if retouched else image, "one.png")

    def cancel(step):
        if step.stage == "Storing unpacked images":
            raise Cancelled

    pack(False)
    import_sources(project, archive)
    edits.add_label_by_name(project, ids(project, "one"), "mine")
    before, stored = rows(project), files(project.folder / "media")
    pack(True)
    with pytest.raises(Cancelled):
        import_again(project, cancel)
    assert files(project.folder / "media") == stored
    assert (import_again(project).updated, labels(project)) == (1, {"one": {"mine"}})
    project.history.undo()
    assert (check_files(project), rows(project)) == (FileCheck(0, 0), before)
    stored = files(project.folder / "media")
    pack(False)
    assert import_sources(project, archive.rename(tmp_path / "renamed.zip")).unchanged == 1
    assert files(project.folder / "media") == stored


def test_another_label_column_is_announced_and_can_be_declined(empty_project, tmp_path):
    project, table = empty_project, shop(tmp_path, a="cap", b="bag")
    import_sources(project, table, SHOP)
    edits.add_label(project, ids(project, "b"), category(project, "cap"))
    by_price = Options(columns=Columns("image", ("text",), ("price",), ""))
    report = import_sources(project, table, by_price, approve=lambda _: False)
    assert "“cap”" in report.category_warning and not report.saved
    assert ("labels", "a.png", "type: cap", "price: 5") in report.changes.examples()
    assert labels(project) == {"a": {"cap"}, "b": {"cap"}}
    with pytest.warns(DtguiWarning, match="are gone"):
        import_sources(project, table, by_price)
    assert labels(project) == {"a": {"5"}, "b": {"5", "cap"}}
    assert column_values(project, ids(project, "a")) == {
        1: {"type": "cap", "width": "96", "height": "72"}
    }


def test_a_groups_kind_follows_the_data_and_no_label_is_dropped_to_fit(empty_project, tmp_path):
    project = empty_project
    for types, multiple in (("cap", False), ("cap;hat", True), ("hat", False)):
        import_sources(project, shop(tmp_path, a=types, b="bag"), SHOP)
        assert [group.multiple for group in list_groups(project)] == [multiple]
    set_multiple(project, list_groups(project)[0], False)
    with pytest.warns(DtguiWarning, match="multiple-choice"):
        import_sources(project, shop(tmp_path, a="cap;hat"), SHOP)
    assert labels(project) == {"a": {"cap", "hat"}}


def test_a_sources_label_replaces_a_prediction_but_not_a_persons(empty_project, tmp_path):
    project = empty_project
    import_sources(project, shop(tmp_path, a="cap", b="", c="", d=""), SHOP)
    with project.editing("Predict") as edit:
        edit.executemany(
            "INSERT INTO labels VALUES (?, 1, ?, NULL)",
            [(2, "predicted"), (3, "predicted"), (4, "suggested")],
        )
    import_sources(project, shop(tmp_path, a="cap", b="bag", c="", d="bag"), SHOP)
    assert labels(project) == {"a": {"cap"}, "b": {"bag"}, "c": {"cap"}, "d": {"cap"}}


def test_a_sources_names_follow_renames_and_deletions_of_any_kind(empty_project, tmp_path):
    project = empty_project
    import_sources(project, shop(tmp_path, a="cap", b="bag", c="belt"), SHOP)
    (group,) = list_groups(project)
    rename_group(project, group, "kind")
    categories.rename_category(project, category(project, "cap"), "hat")
    categories.add_category(project, "cap")
    categories.delete_category(project, category(project, "bag"))
    table = shop(tmp_path, a="cap", b="bag", c="Belt", d="cap", e="bag")
    assert "“bag” deleted by you, and left out" in str(import_sources(project, table))
    expected = {"a": {"hat"}, "b": set(), "c": {"Belt"}, "d": {"hat"}, "e": set()}
    assert labels(project) == expected
    categories.add_category(project, "bag")
    write_table(table, [row | {"text": "changed"} for row in read_table(table)])
    import_again(project)
    assert labels(project) == expected
    categories.delete_group(project, group)
    import_again(project)
    assert (list_groups(project), categories.list_categories(project)) == ([], [])


def test_a_reader_can_try_an_import_and_not_save_it(imported_project, tmp_path):
    with Project(imported_project.folder, "read") as reader:
        new = captioned(tmp_path, "a")
        assert len(import_sources(reader, new, approve=lambda _: False).added) == 1
        with pytest.raises(DtguiError, match="reading only"):
            import_sources(reader, new, approve=lambda _: True)
        assert len(rows(reader)) == len(rows(imported_project)) == 64
