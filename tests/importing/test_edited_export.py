"""Exporting the pairs, mending them in a spreadsheet, and importing the table."""

import os
import shutil
from contextlib import nullcontext

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtgui import DtguiError, Project, export, import_sources
from dtgui.project.content import categories, edits, split
from dtgui.project.content.images import column_values
from dtgui.project.content.label_groups import list_groups
from dtgui.sources.record import Columns, Options
from dtgui.sources.tables.pairs import is_pair_column
from dtgui.sources.tables.resaving import is_resaved
from dtgui.workflow.export.listing import project_records
from dtgui.workflow.importing.batch import import_again
from tests.fixtures import freeze
from tests.made_up import read_table, write_table
from tests.made_up_photos import save_photo
from tests.project.looking import category, collection, draw, ids, labels, rows


def mend(path, **changes):
    def name(row):
        return row["image"].rpartition("/")[2].removesuffix(".png")

    return write_table(path, [row | changes.get(name(row), {}) for row in read_table(path)])


def test_the_changes_are_the_users_edits_and_outlast_the_next_import(imported_project):
    project, table = imported_project, collection(imported_project) / "export.csv"
    export(project, table, "pairs")
    assert not import_sources(project, table).changes
    mend(table, balls_00={"text": "mended"}, balls_01={"labels": "new"}, balls_02={"split": "test"})
    assert import_sources(project, table).updated == 3
    mended = rows(project)
    assert (mended["balls_00"].text, mended["balls_02"].held_out) == ("mended", True)
    assert labels(project)["balls_01"] == {"new"}
    assert "export.csv" in import_sources(project, collection(project)).skipped[0].name
    assert rows(project) == mended
    edits.set_text(project, *ids(project, "balls_00"), "typed later")
    assert not import_again(project).changes
    export(project, table, "pairs")  # it has not become one of the user's sources


def test_groups_cells_and_predictions_make_the_round_trip(empty_project, tmp_path):
    project, table = empty_project, tmp_path / "export.csv"
    listed = [
        {"image": draw(tmp_path / f"{name}.png", number).name, "type": kind, "price": "5"}
        for number, (name, kind) in enumerate(zip("abc", ("cap", "bag", ""), strict=True))
    ]
    source = write_table(tmp_path / "shop.csv", listed)
    import_sources(project, source, Options(columns=Columns("image", (), ("type",), "")))
    with project.editing("Predict") as edit:
        edit.execute("INSERT INTO labels VALUES (3, 1, 'predicted', 0.75)")
    export(project, table, "pairs")
    with Project(tmp_path / "second", "create") as second:
        import_sources(second, table)
        assert list(project_records(second)) == list(project_records(project))
        import_sources(second, mend(table, a={"group: type": "bag", "price": "9"}))
        assert labels(second)["a"] == {"bag"}
    import_sources(project, table)
    write_table(source, [row | {"type": row["type"] and "belt", "price": "6"} for row in listed])
    import_again(project)
    assert labels(project) == {"a": {"bag"}, "b": {"belt"}, "c": {"bag"}}
    assert (rows(project)["c"].predicted, list_groups(project)[0].multiple) == ((1,), False)
    assert [one["price"] for one in column_values(project, [1, 2]).values()] == ["9", "6"]


@pytest.fixture
def shop(empty_project, tmp_path):
    """Three pictures, of which “c” has no text, with a single-choice group and a column."""
    said = {"a": ("cap", "A red cap"), "b": ("bag", "A blue bag"), "c": ("bag", "")}
    listed = [
        {"image": draw(tmp_path / f"{name}.png", number).name, "text": text, "type": kind}
        | {"code": "007"}
        for number, (name, (kind, text)) in enumerate(said.items())
    ]
    options = Options(columns=Columns(labels=("type",)))
    split.set_held_out_share(empty_project, 0)
    import_sources(empty_project, write_table(tmp_path / "shop.csv", listed), options)
    return empty_project


def exported(project, table, stamped=True):
    """Without stamps, it is as the last release wrote it."""
    export(project, table, "pairs")
    rows = [
        {name: cell for name, cell in row.items() if stamped or not name.startswith("dtgui_")}
        for row in read_table(table)
    ]
    return write_table(table, rows)


@pytest.mark.parametrize("retype", [lambda name: name.replace("_", " ").title(), str.upper])
def test_retyped_headers_are_still_the_exports_own(shop, tmp_path, retype):
    table = mend(exported(shop, tmp_path / "export.csv"), a={"text": "mended"})
    edits.set_text(shop, *ids(shop, "b"), "typed since")
    cells = column_values(shop, ids(shop, "a", "b"))
    retyped = [
        {retype(name) if is_pair_column(name) else name: cell for name, cell in row.items()}
        for row in read_table(table)
    ]
    assert not conflicts(import_sources(shop, write_table(table, retyped)))
    assert [rows(shop)[name].text for name in "ab"] == ["mended", "typed since"]
    assert column_values(shop, ids(shop, "a", "b")) == cells


def conflicts(report):
    return [(one.name, one.before) for one in report.changes.examples() if one.kind == "conflict"]


@pytest.mark.parametrize("stamped", [True, False])
def test_an_old_table_changes_only_what_was_edited_in_it(shop, tmp_path, stamped):
    table = exported(shop, tmp_path / "old.csv", stamped)
    edits.set_text(shop, *ids(shop, "a"), "Typed since")
    edits.add_label(shop, ids(shop, "a"), category(shop, "bag"))
    categories.rename_category(shop, category(shop, "bag"), "purse")
    import_sources(shop, mend(exported(shop, tmp_path / "new.csv"), a={"code": "9"}))
    mend(table, b={"text": "Mended", "group: type": "belt"}, c={"text": "A first caption"})
    assert not conflicts(import_sources(shop, table))
    now = rows(shop)
    assert [now[name].text for name in "abc"] == ["Typed since", "Mended", "A first caption"]
    assert labels(shop) == {"a": {"purse"}, "b": {"belt"}, "c": {"purse"}}
    assert column_values(shop, [1])[1] == {"code": "9", "width": "96", "height": "72"}
    assert not now["c"].held_out


@pytest.mark.parametrize("stamped", [True, False])
def test_a_cell_that_was_changed_in_both_is_reported_and_kept(shop, tmp_path, stamped):
    table = exported(shop, tmp_path / "old.csv", stamped)
    edits.set_text(shop, *ids(shop, "a"), "Ours")
    edits.add_label(shop, ids(shop, "b"), category(shop, "cap"))
    mend(table, a={"text": "Theirs", "group: type": "hat"}, b={"group: type": "belt"})
    for _ in range(2):
        assert conflicts(import_sources(shop, table)) == [
            ("a.png", "text: Ours"),
            ("b.png", "type: cap"),
        ]
    assert (rows(shop)["a"].text, labels(shop)["a"], labels(shop)["b"]) == (
        "Ours",
        {"hat"},
        {"cap"},
    )


@pytest.mark.parametrize("stamped", [True, False])
def test_an_old_table_reverts_nothing_that_a_source_has_changed(shop, tmp_path, stamped):
    source = write_table(
        tmp_path / "shop.csv",
        [row | {"split": "train"} for row in read_table(tmp_path / "shop.csv")],
    )
    import_again(shop)
    table = exported(shop, tmp_path / "old.csv", stamped)
    for text in ("Second", "Third"):
        newer = {"text": text, "code": "", "split": "test", "type": "hat"}
        mend(source, a=newer, b={"code": "8"}, c={"text": text})
        import_again(shop)
    mend(table, b={"text": "Mended", "code": "9"})
    for _ in range(2):
        assert conflicts(import_sources(shop, table)) == [("b.png", "code: 8")]
        now = rows(shop)
        assert [now[name].text for name in "abc"] == ["Third", "Mended", "Third"]
        assert now["a"].held_out and "code" not in now["a"].columns
        assert labels(shop)["a"] == {"hat"}


def test_a_table_without_stamps_gives_no_cell_to_a_new_picture_of_that_name(shop, tmp_path):
    table = exported(shop, tmp_path / "old.csv", stamped=False)
    save_photo(tmp_path / "a.png", 9)
    mend(tmp_path / "shop.csv", a={"text": "A gull"})
    import_again(shop)
    assert ("a.png", "text: A gull") in conflicts(import_sources(shop, table))


@pytest.mark.parametrize("changed", [False, True])
def test_the_last_releases_table_yields_to_a_source_that_changed_then(tmp_path, changed):
    frozen = shutil.copytree(freeze.HERE / "project2-metric1", tmp_path / "frozen")
    for file in (frozen / "collection").rglob("*"):
        os.utime(file, (2**32 if changed else 2**29,) * 2)
    with Project(frozen / "project") as project:
        table = mend(exported(project, tmp_path / "t.csv", False), balls_03={"text": "Other"})
        assert len(conflicts(import_sources(project, table))) == changed
        assert (rows(project)["balls_03"].text == "Other") != changed


def test_a_table_can_be_edited_and_imported_again_and_again(shop, tmp_path):
    table = mend(exported(shop, tmp_path / "t.csv"), a={"text": "One"}, b={"labels": "new"})
    import_sources(shop, table)
    edits.remove_label(shop, ids(shop, "b"), category(shop, "new"))
    moved = mend(
        table.rename(tmp_path / "u.csv"), a={"text": "Two"}, b={"code": "", "split": "test"}
    )
    assert not conflicts(import_sources(shop, moved))
    assert (rows(shop)["a"].text, labels(shop)["b"]) == ("Two", {"bag"})
    assert rows(shop)["b"].held_out and set(column_values(shop, [2])[2]) == {"width", "height"}


def test_a_moved_table_finds_its_pictures_under_their_new_names(shop, tmp_path):
    table = mend(exported(shop, tmp_path / "t.csv"), a={"text": "Mended"})
    (elsewhere := tmp_path / "far" / "away").mkdir(parents=True)
    shutil.copy(tmp_path / "b.png", elsewhere / "a.png")
    report = import_sources(shop, shutil.move(table, elsewhere))
    assert (report.updated, report.unchanged, report.added, report.skipped) == (1, 2, [], [])
    assert rows(shop)["a"].text == "Mended"


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_moved_table_without_stamps_is_known_by_its_names_and_texts(shop, tmp_path, is_ours):
    edits.set_text(shop, *ids(shop, "c"), "A third")
    changed = {name: {"text": f"Mended {name}"} for name in ("a" if is_ours else "abc")}
    table = mend(exported(shop, tmp_path / "t.csv", stamped=False), **changed)
    (elsewhere := tmp_path / "far" / "away").mkdir(parents=True)
    with nullcontext() if is_ours else pytest.raises(DtguiError, match="missing"):
        import_sources(shop, shutil.move(table, elsewhere))
    assert (rows(shop)["a"].text == "Mended a") == is_ours


def test_a_table_without_stamps_gives_renumbered_files_no_strangers_cells(shop, tmp_path):
    table = exported(shop, tmp_path / "t.csv", stamped=False)
    one, other = read_table(table)[:2]  # as if the two files had each other's names then
    write_table(table, [one | {"image": other["image"]}, other | {"image": one["image"]}])
    before = rows(shop)
    assert conflicts(import_sources(shop, table)) == [("a.png", ""), ("b.png", "")]
    assert rows(shop) == before


def test_another_project_takes_all_that_a_table_says(shop, tmp_path):
    table = mend(exported(shop, tmp_path / "t.csv"), c={"text": "A first caption"})
    for name, pictures in (("empty", []), ("with pictures", list(tmp_path.glob("*.png")))):
        with Project(tmp_path / name, "create") as other:
            split.set_held_out_share(other, 0)
            for source in filter(None, (pictures, table)):
                import_sources(other, source)
            assert labels(other) == labels(shop)
            assert (rows(other)["c"].text, rows(other)["c"].held_out) == ("A first caption", False)


@pytest.mark.parametrize(
    ("typed", "original", "is_same"),
    [
        ("7", "007", True),
        ("1,5", "1.50", True),
        ("4.00638E+12", "4006381333931", True),
        ("1/5/2024 9:30", "2024-01-05 09:30:12", True),
        ("05.01.24", "2024-01-05", True),
        ("TRUE", "true", True),
        ("Za?ó?? ? or ??", "Zażółć 猫 or 🐈", True),
        ("04-Mar", "3-4", True),
        ("09:30:00", "9:30", True),
        ("'=1+1", "=1+1", True),
        ("True", "TRUE", True),
        ("1299", "1,299.00", True),
        ("1299,5", "1.299,50 €", True),
        ("$5.00", "$5", True),
        ("0.05", "5%", True),
        ("5.00%", "5%", True),
        ("-5", "(5)", True),
        ("1.5", "1 1/2", True),
        ("1.23456789012346e+18", "1234567890123456789", True),
        ("01/02/26", "1/2", True),
        ("2024-01-02", "1/2/2024", True),
        ("2026-01-05", "Jan 5", True),
        ("Jun-13", "June 2013", True),
        ("2024-01-05 10:00:00", "2024-01-05T10:00:00", True),
        ("03:00:00 PM", "3 PM", True),
        ("1.299,50", "1299.50", True),
        ("1,299.50", "1299.5", True),
        ("1\u202f299,50 €", "1299.50 €", True),
        ("1'299.50", "1299.50", True),
        ("1299,50", "1299.50", True),
        ("1.000.000", "1000000", True),
        ("1.299,60", "1299.50", False),
        ("1.299", "1299", False),
        ("1500", "1.500", False),
        ("1.2.10", "1.2", False),
        ("01.02.26", "1.2", True),
        ("4006381333931001", "4006381333931002", False),
        ("€5", "$5", False),
        ("5", "5%", False),
        ("3/4", "3-4", False),
        ("2/1/2024", "1/2/2024", False),
        ("1/2/2025", "1/2/2024", False),
        ("2013-06-01", "1913-06-01", False),
        ("2013-06-01", "2013-06", True),
        ("25/12/24", "25-12-2024", True),
        ("5123-100", "5123-200", False),
        ("190-60-75", "90-60-75", False),
        ("38-40-42", "38-40", False),
        ("Mary 5", "May 5", False),
        ("Tea at 15:00", "Tea at 3 PM", False),
        ("9:30 PM", "9:30", False),
        ("", "0:00", False),
        ("Is it a ??", "A 猫", False),
        ("Café?", "Café", False),
        ("猫?", "犬", False),
        ("007", "7", False),
        ("4006381333932", "4006381333931", False),
        ("2024-05-01", "2024-01-05", False),
        ("1/6/2024", "2024-01-05", False),
    ],
)
def test_what_a_spreadsheet_does_to_a_cell_is_no_edit(typed, original, is_same):
    assert is_resaved(typed, original) == is_same


@settings(derandomize=True, deadline=None, database=None)
@given(*[st.text("0129-/.,: %$(Ee+)JanPMT٣", max_size=12)] * 2)
def test_any_two_cells_can_be_compared(typed, original):
    assert is_resaved(typed, original) in (True, False)
    assert not is_resaved(f"{typed} more", original)
