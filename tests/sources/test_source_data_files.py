"""Parquet, long JSON, and the limits of the files that hold tables."""

import json
import tracemalloc

import openpyxl
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from dtgui.sources import json_data, limits
from dtgui.sources.data_files import table_files
from dtgui.sources.decoding import SourceError


def _write_parquet(folder, rows, features):
    notes = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pyarrow.Table.from_pylist(rows).replace_schema_metadata(notes)
    parquet.write_table(table, folder.path / "train.parquet")


def test_parquet_names_images_or_holds_them(folder):
    folder.images("a.jpg")
    rows = [
        {"image": {"bytes": None, "path": "a.jpg"}, "text": "A bird"},
        {"image": {"bytes": folder.picture("c"), "path": "c.jpg"}, "text": "A cat"},
        {"image": {"bytes": b"broken", "path": "a.jpg"}, "text": "A stranger"},
    ]
    _write_parquet(folder, rows, {})
    assert folder.texts() == {"a.jpg": "A bird", "c.jpg": "A cat"}
    assert [record.image_cell for record in folder.scan().records] == ["a.jpg", "c.jpg"]
    assert list(folder.reasons()) == ["row 3"]


CLASSES = {"_type": "ClassLabel", "names": ["cat", "dog"]}


@pytest.mark.parametrize(
    ("feature", "value", "labels"),
    [
        (CLASSES, 1, ("dog",)),
        (CLASSES, -1, ()),
        ({"_type": "Sequence", "feature": CLASSES}, [0, 1], ("cat", "dog")),
        ([CLASSES], [1], ("dog",)),
        ({"_type": "Sequence", "feature": {"kind": CLASSES}}, {"kind": [0, 0]}, ("cat",)),
        ([{"kind": CLASSES}], [{"kind": 1}], ("dog",)),
    ],
)
def test_hugging_face_classes_have_names_and_each_listed_image_counts(
    folder, feature, value, labels
):
    images = [{"bytes": folder.picture(name), "path": None} for name in "ab"]
    features = {"images": {"_type": "List", "feature": {"_type": "Image"}}, "animal": feature}
    _write_parquet(folder, [{"images": images, "text": "Two pets", "animal": value}], features)
    found = [(one.text, one.labels, one.shares_page_text) for one in folder.scan().records]
    assert found == [("Two pets", labels, True)] * 2


def test_a_panic_while_rows_are_read_skips_the_workbook(folder, monkeypatch):
    class PanicException(BaseException):
        pass

    def panic(value):
        raise PanicException

    book = openpyxl.Workbook()
    book.active.append(["image", "text"])
    book.save(folder.path / "t.xlsx")
    monkeypatch.setattr(table_files, "cell_of", panic)
    assert "damaged" in folder.reasons()["t.xlsx"]


VALUES = st.recursive(
    st.none() | st.integers(-(10**18), 10**18) | st.text('a",]}\n', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("a:", max_size=2), inner),
    max_leaves=8,
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(VALUES, st.sampled_from((None, 1)))
def test_long_json_is_parsed_as_short_json_is(value, indent):
    text = json.dumps([value, {"a": value}], indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_data, "_SHORT", 0)
        for whole in (text, f'{{"x": {text}, "y": {{}}}}'):
            parsed = json_data.parse_json(whole, lambda: None)
            assert json.loads(json.dumps(parsed, default=list)) == json.loads(whole)
            with pytest.raises(SourceError, match="not valid JSON"):
                json_data.parse_json(whole[:-1], lambda: None)


def test_long_json_may_hold_what_python_writes(monkeypatch):
    monkeypatch.setattr(json_data, "_SHORT", 0)
    text = r'{"a": NaN, "b": 18446744073709551615, "c": "NaN, \"é\" \udc00' + '\t"} {"a": [1.5]}'
    assert list(json_data.parse_json(text, lambda: None)) == [
        {"a": None, "b": "18446744073709551615", "c": 'NaN, "é" ?\t'},
        {"a": [1.5]},
    ]


@pytest.mark.parametrize("huge", [[0] * 100_000, "x" * 300_000], ids=["list", "text"])
def test_one_huge_item_of_json_is_refused(monkeypatch, huge):
    monkeypatch.setattr(limits, "JSON_ITEM_BYTES", 100_000)
    rows = [{"a": "x" * 5000}] * 60
    assert list(json_data.parse_json(json.dumps(rows), lambda: None)) == rows
    with pytest.raises(SourceError, match="an item is larger"):
        json_data.parse_json(json.dumps([*rows, {"a": huge}, *rows]), lambda: None)


def test_long_json_takes_little_more_memory_than_its_text():
    text = json.dumps({"rows": [{"image": "a.jpg", "boxes": [[1.5], [2.5]]}] * 30_000})
    tracemalloc.start()
    rows = json_data.parse_json(text, lambda: None)["rows"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(rows), rows[-1]["image"]) == (30_000, "a.jpg")
    assert peak < 4 * len(text)  # as objects, it takes 11 times as much


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("TABLE_ROWS", "t.csv", "text\nA\nB\nC\n"),
        ("TABLE_ROWS", "t.json", '[{"text": "A"}, {"text": "B"}, {"text": "C"}]'),
        ("XML_ELEMENTS", "t.xml", "<annotations><image><a/><a/><a/></image></annotations>"),
    ],
)
def test_a_file_past_a_limit_is_refused_by_it(folder, monkeypatch, limit, name, content):
    monkeypatch.setattr(limits, limit, 2)
    folder.write(name, content)
    assert "limit of 2 " in folder.reasons(name)[name]
