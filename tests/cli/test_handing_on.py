import io
import json
import shutil

import openpyxl
import pytest

import dtgui
from dtgui.project.content import edits
from dtgui.project.content.categories import add_category
from dtgui.project.content.label_groups import choose_group
from dtgui.sources import writing
from dtgui.workflow.export.catalogue import EXPORTS
from tests.made_up import read_table, write_table
from tests.project.looking import category, draw, ids

# An image as its table names it, an id, a note, a type and tags.
STOCK = (
    ("x\\1.png", "007", "=1+1", "Caps", "new;sale"),
    ("y/1.png", "1e5", "-3.50", "Caps", "new"),
    ("2.png", "12", "<r>a</r>", "", ""),
)


@pytest.fixture
def shop(tmp_path, command):
    for number, name in enumerate(("x/1.png", "y/1.png", "y/2.png")):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        draw(tmp_path / "in" / name, number)
    header = ("file", "sku", "path", "type", "tags")
    table = write_table(tmp_path / "in/t.csv", [dict(zip(header, r, strict=True)) for r in STOCK])
    roles = ("--image-column=file", "--text-column=", "--labels-column=type")
    assert command("import", tmp_path / "p", table, *roles, "--labels-column=tags").status == 0
    with dtgui.Project(tmp_path / "p") as project, project.editing(None) as edit:
        values = (category(project, "Caps"),)
        edit.execute("INSERT INTO labels VALUES (3, ?, 'predicted', 0.87654)", values)
    return tmp_path / "p"


def read_any(path):
    if path.suffix == ".csv":
        return read_table(path)
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    sheets = [list(sheet.iter_rows()) for sheet in openpyxl.load_workbook(path)]
    assert all(cell.data_type != "f" for sheet in sheets for row in sheet for cell in row)
    return [
        {name.value: cell.value for name, cell in zip(header, row, strict=True)}
        for header, *rows in sheets
        for row in rows
    ]


def files_in(folder):
    return sorted(one.relative_to(folder).as_posix() for one in folder.rglob("*") if one.is_file())


@pytest.mark.parametrize(
    ("suffix", "formula", "confidence", "tags"),
    [
        (".csv", "'=1+1", "0.8765", "new;sale"),
        (".xlsx", "=1+1", 0.8765, "new;sale"),
        (".jsonl", "=1+1", 0.8765, ["new", "sale"]),
    ],
)
def test_the_table_of_labels_joins_on_the_users_own(
    shop, command, suffix, formula, confidence, tags
):
    target = shop.parent / "in" / f"out{suffix}"
    assert command("export", shop, target).status == 0
    rows = read_any(target)
    assert [(row["image"], row["sku"]) for row in rows] == [row[:2] for row in STOCK]
    assert [row["path_in_source"] for row in rows] == [formula, "-3.50", "<r>a</r>"]
    assert [row["type_origin"] for row in rows] == ["imported", "imported", "predicted"]
    assert (rows[2]["type"], rows[2]["type_confidence"]) == ("Caps", confidence)
    assert rows[0]["tags"] == tags
    assert "dtgui exported these results" in command("import", shop, target).err


def test_without_a_table_images_are_named_from_their_common_folder(shop, command, tmp_path):
    command("import", tmp_path / "q", tmp_path / "in/x", tmp_path / "in/y")
    command("export", tmp_path / "q", tmp_path / "out.csv")
    names = [row["image"] for row in read_table(tmp_path / "out.csv")]
    assert names == ["x/1.png", "y/1.png", "y/2.png"]


def test_a_full_sheet_goes_on_in_the_next(shop, command, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SHEET_ROWS", 3)
    command("export", shop, tmp_path / "out.xlsx", "--what", "labels")
    assert [row["sku"] for row in read_any(tmp_path / "out.xlsx")] == ["007", "1e5", "12"]


@pytest.mark.parametrize(
    ("flags", "listed", "expected"),
    [
        (("--where", "SKU=007"), None, ["007"]),
        (("--where", "tags=new", "--where", "sku=1e5"), None, ["1e5"]),
        (("--where", "tags="), None, ["12"]),
        (("--where", "path<0", "--where", "folder=y"), None, ["1e5"]),
        (("--where", "tags!=new"), None, ["12"]),
        (("--category", "sale"), None, ["007"]),
        ((), "\ufeff2.png\r\n\r\nx/1.png\r\n", ["12", "007"]),
        (("--category", "new"), '[{"image": "y/2.png"}, {"image": "y/1.png"}]', ["1e5"]),
    ],
)
def test_images_are_chosen_by_column_category_or_list(shop, command, flags, listed, expected):
    if listed:
        (shop.parent / "list.txt").write_bytes(listed.encode())
        flags = (*flags, "--images", shop.parent / "list.txt")
    assert command("export", shop, shop.parent / "out.csv", *flags).status == 0
    assert [row["sku"] for row in read_table(shop.parent / "out.csv")] == expected
    assert [
        one["columns"]["sku"] for one in command("list", shop, "--json", *flags).json()
    ] == expected
    assert len(command("write-xmp", shop, "--json", "--dry-run", *flags).json()) == len(expected)
    assert len(command("copy", shop, shop.parent / "to", "--json", *flags).json()) == len(expected)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--where", "size=3"), "no column or label group “size”"),
        (("--where", "sku"), "COLUMN=VALUE"),
        (("--where", "sku=0"), "No image fits"),
        (("--category", "Hats"), "no category “Hats”"),
        (("-k", "3"), "That is for neighbours"),
    ],
)
def test_a_choice_that_cannot_be_met_writes_nothing(shop, command, flags, cause):
    assert cause in command("export", shop, shop.parent / "out.csv", *flags).error
    assert not (shop.parent / "out.csv").exists()


def test_only_the_chosen_images_are_scored(trained_folder, command, tmp_path):
    listed = command("list", trained_folder, "--json").json()
    held_out = [one["image"] for one in listed if one["split"] == "test"]
    (tmp_path / "list.txt").write_text("\n".join(held_out[5:]))
    scores = command("evaluate", trained_folder, "--json", "--images", tmp_path / "list.txt").json()
    assert scores["scored_images"] == len(held_out) - 5
    assert f"Only the chosen {len(held_out) - 5} of {len(held_out)}" in " ".join(scores["notes"])
    with dtgui.Project(trained_folder, "read") as project:
        assert dtgui.evaluate(project, images=held_out[5:])["scored_images"] == len(held_out) - 5


def test_neighbours_are_kept_to_those_with_the_same_label(trained_folder, command, tmp_path):
    command("export", trained_folder, tmp_path / "l.csv")
    labels = {row["image"]: row["labels"] for row in read_table(tmp_path / "l.csv")}
    export = ("export", trained_folder, tmp_path / "n.csv", "--what", "neighbours", "-k", 99)
    command(*export)
    every = [(row["image"], row["neighbour"]) for row in read_table(tmp_path / "n.csv")]
    command(*export, "--same", "Labels")
    kept = [(row["image"], row["neighbour"]) for row in read_table(tmp_path / "n.csv")]
    assert kept == [(one, other) for one, other in every if labels[one] == labels[other]] != every
    assert "no column or label group “size”" in command(*export, "--same", "size").error


@pytest.mark.parametrize("as_json", [("--json",), ()])
def test_a_search_is_handed_on_in_its_order(
    trained_folder, command, tmp_path, monkeypatch, as_json
):
    search = ("search", trained_folder, "--text", "balls", "-k", 4)
    found = [hit["image"] for hit in command(*search, "--json").json()]
    piped = io.BytesIO(command(*search, *as_json).out.encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    flags = ("--what", "neighbours", "--images", "-", "-k", 2, "--names")
    assert command("export", trained_folder, tmp_path / "n.csv", *flags).status == 0
    rows = read_table(tmp_path / "n.csv")
    folder = trained_folder.parent / "collection"
    assert [str(folder / row["image"]) for row in rows] == [one for one in found for _ in range(2)]
    assert all(row["neighbour_in_source"] == row["neighbour"] for row in rows)


def test_errors_are_those_of_the_named_group(trained_folder, command, tmp_path):
    table = trained_folder.parent / "collection/pairs.csv"
    rows = [{"image": r["image"], "colour": r["text"].split()[1]} for r in read_table(table)]
    colours = write_table(table.with_name("colours.csv"), rows)
    command("import", trained_folder, colours, "--labels-column=colour")
    target = tmp_path / "e.csv"
    command("export", trained_folder, target, "--what=errors", "--group=colour")
    assert {row["category"] for row in read_table(target)} == {"red", "green", "blue", "yellow"}


def test_an_export_is_added_from_outside(shop, command, tmp_path):
    def write_count(indexes, run, path, progress, images=None):
        path.write_text(f"{indexes.project.name}: {len(images)}")

    kind = dtgui.Export("Count", "How many.", (".txt",), write_count, False, ("images",))
    dtgui.register_export("count", kind)
    try:
        command("export", shop, tmp_path / "n.txt", "--what", "count", "--category", "new")
    finally:
        del EXPORTS["count"]
    assert (tmp_path / "n.txt").read_text() == "p: 2"


def test_sidecars_are_written_while_the_project_is_open_elsewhere(shop, command):
    with dtgui.Project(shop):
        preview = command("write-xmp", shop, "--dry-run", "--lightroom").out.splitlines()
        assert preview[0].split("\t")[1:] == ["+tags|new", "+tags|sale", "+type|Caps"]
        told = " 1 label is an unconfirmed prediction."
        assert preview[-1] == f"Would write 3 sidecars (3 new).{told}"
        assert command("write-xmp", shop, "--confirmed-only").out == "Wrote 2 sidecars (2 new).\n"
    assert (
        command("write-xmp", shop).out == f"Wrote 1 sidecar (1 new); 2 already up to date.{told}\n"
    )


def test_writing_nothing_at_all_is_a_failure(shop, command, tmp_path):
    shutil.rmtree(tmp_path / "in")
    assert command("write-xmp", shop).status == command("copy", shop, tmp_path / "to").status == 1


def test_copying_never_overwrites_and_copying_again_adds_nothing(shop, command, tmp_path):
    (target := tmp_path / "to").mkdir()
    (target / "2.png").write_text("mine")
    copies = command("copy", shop, target, "--json").json()
    assert [bool(one["note"]) for one in copies] == [False, True, True]
    for one in copies:
        assert (tmp_path / one["image"]).read_bytes() == (tmp_path / one["target"]).read_bytes()
    assert command("copy", shop, target).out == "Copied 0 files; 3 already there.\n"
    assert (len(files_in(target)), (target / "2.png").read_text()) == (4, "mine")
    shutil.rmtree(tmp_path / "in/x")
    assert "Copied 2 files; 1 could not be read" in command("copy", shop, tmp_path / "new").out
    assert "project's own" in command("copy", shop, shop / "cache").error


def test_each_category_gets_a_safe_folder_of_its_own(shop, command, tmp_path):
    with dtgui.Project(shop) as project:
        tags = choose_group(project, "tags").id
        for name in ("../up", "a/b", "a:b", "CON", "..", "unlabelled", "猫" * 200):
            edits.add_label(project, ids(project, "1"), add_category(project, name, tags))
    assert command("copy", shop, tmp_path / "to", "--by-category", "--group", "tags").status == 0
    folders = {name.rpartition("/")[0] for name in files_in(tmp_path / "to")}
    safe = {"_._up", "a_b", "a_b (2)", "_CON", "__", "unlabelled (2)", "猫" * 66}
    assert folders == {"new", "sale", "Unlabelled", *safe}
