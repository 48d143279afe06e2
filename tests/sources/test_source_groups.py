"""Label groups, a table's other columns, and the tables that dtgui wrote."""

import csv
import json
from dataclasses import replace

import pytest

from dtgui.sources.record import Columns, LabelOrigin, Record
from dtgui.sources.writing import write_csv, write_pairs
from dtgui.workflow.evaluation.tables import ERROR_COLUMNS

SHOP = "id,photo,title,category,type,colour\n007,A.JPG,A red cap,Hats,Caps,Red;White\n"


@pytest.fixture
def image(folder):
    return folder.images("a.jpg")[0]


def test_a_guessed_column_gives_the_default_group_and_other_cells_stay_as_typed(folder, image):
    folder.write("t.csv", SHOP)
    [record] = folder.scan("t.csv").records
    assert (record.labels, record.groups, record.image_cell) == (("Hats",), {}, "A.JPG")
    assert record.columns == {"id": "007", "type": "Caps", "colour": "Red;White"}


@pytest.mark.parametrize(
    ("named", "groups"),
    [
        (("type", "Colour"), {"type": ("Caps",), "colour": ("Red", "White")}),
        ("type", {"type": ("Caps",)}),
        ("", {}),
        ([""], {}),
    ],
)
def test_each_named_column_is_a_group(folder, image, named, groups):
    folder.write("t.csv", SHOP)
    [record] = folder.scan("t.csv", columns=Columns(labels=named)).records
    assert (record.labels, record.groups, record.columns["category"]) == ((), groups, "Hats")


def test_whole_numbers_in_json_stay_whole(folder, image):
    folder.write("t.json", json.dumps([{"image": "a.jpg", "stock": 7.0, "price": 7.5}]))
    assert folder.scan("t.json").records[0].columns == {"stock": "7", "price": "7.5"}


def _full(image, source):
    return Record(
        image,
        source,
        "A red cap",
        ("Hats", "New: sale"),
        "train",
        groups={"type": ("Caps",), "text": ("a;b", "c"), "empty": ()},
        columns={"id": "007", "page": "12", "group: x": "=1", "column: y": '["z"]'},
        image_cell="C:\\pics\\A.JPG",
        origins={
            ("labels", "Hats"): LabelOrigin("suggested"),
            ("type", "Caps"): LabelOrigin("predicted", 0.9731),
            ("text", "a;b"): LabelOrigin("user"),
        },
        exported=True,
    )


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_groups_columns_and_origins_survive_an_export(folder, image, name):
    record = _full(image, folder.path / name)
    write_pairs([record], record.source)
    assert folder.scan(name).records == [record]


def test_an_export_is_still_known_after_a_spreadsheet_changed_it(folder, image):
    record = _full(image, folder.path / "out.csv")
    write_pairs([record], record.source)
    with record.source.open(encoding="utf-8-sig", newline="") as stream:
        [row] = csv.DictReader(stream)
    row |= {"text": "A blue cap", "group: type": "Hoods", "description": "Ask Ann"}
    with record.source.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=";").writerows(zip(*reversed(row.items()), strict=True))
    [read] = folder.scan("out.csv").records
    assert (read.exported, read.text, read.groups["type"]) == (True, "A blue cap", ("Hoods",))
    assert read.origin_of("type", "Hoods") == LabelOrigin("user")
    assert read.columns["description"] == "Ask Ann"


def test_an_export_of_the_first_release_is_read(folder, image):
    header = "image,text,labels,split,suggested,page,shares_page_text"
    folder.write("old.csv", f"{header}\na.jpg,A cap,Hats;Red,test,Red,Shop,yes\n")
    [record] = folder.scan("old.csv").records
    assert (record.exported, record.split, record.page) == (True, "test", "Shop")
    kinds = [record.origin_of("labels", label).kind for label in record.labels]
    assert kinds == ["imported", "suggested"]


def test_exports_in_an_imported_folder_are_left_out_and_said_to_be(folder, image):
    folder.images("b.jpg")
    for name in ("pairs.csv", "pairs.jsonl"):
        write_pairs([replace(_full(image, image), text="Old")], folder.path / name)
    tables = {
        "n.csv": {"image": "a.jpg", "rank": 1, "neighbour": "b.jpg", "distance": 0.5},
        "e.csv": dict.fromkeys(ERROR_COLUMNS, "Some words"),
        "v.csv": {"image": "a.jpg", "v0": 0.1, "v1": 0.2},
    }
    for name, row in tables.items():
        write_csv(folder.path / name, list(row), [row.values()])
    found = folder.scan()
    assert {record.source.suffix for record in found.records} == {".jpg"}
    assert not found.tables
    assert len([skip for skip in found.skipped if "left out" in skip.reason]) == 5
    assert folder.texts(".", "pairs.csv")["a.jpg"] == "Old"


def test_an_unclear_table_blocks_only_when_it_is_named(folder, image):
    folder.write("t.csv", "image,text,class,label\na.jpg,A cap,hats,red\n")
    assert folder.scan("t.csv").tables[0].blocks
    assert not folder.scan().tables[0].blocks
    assert "--labels-column" in folder.reasons()["t.csv"]


def test_an_export_with_its_headings_retyped_or_one_lost(folder, image):
    folder.write("t.csv", "Image,TEXT,Labels,Origin: labels,Group: Type\na.jpg,A cap,,,Caps\n")
    [record] = folder.scan("t.csv").records
    assert (record.exported, record.text, record.groups) == (True, "A cap", {"Type": ("Caps",)})
    folder.write("t.csv", "image,labels,origin: labels\na.jpg,Hats,Hats: user\n")
    assert "lost their column “text”" in folder.reasons("t.csv")["t.csv"]


@pytest.mark.parametrize("named", [("type",), ("type", "colour")])
def test_a_field_beside_the_named_groups_is_a_column_and_no_text(folder, image, named):
    folder.write("t.csv", "image,type,colour,gender\na.jpg,Caps,Navy Blue,Women\n")
    [record] = folder.scan("t.csv", columns=Columns(labels=named)).records
    assert (record.text, record.columns["gender"]) == ("", "Women")
