import csv
import io
import json
import random
import tarfile
import zipfile
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from dtgui.sources.formats import READERS
from dtgui.sources.record import LabelOrigin, Record
from dtgui.sources.tables.cells import distinct_labels
from dtgui.sources.writing import write_pairs

quick = settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def soup(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=30).map("".join)


NAMES = ("a.jpg", "../a.jpg", "/", "\\", "\0", "%00", "%ff", "http://[", "data:", "file://", "#0")
TABLES = soup(*NAMES, *",;\t|\"'\r\n[]", "image", "text", "labels", "split", "test", "=1")
PAGES = soup(
    *NAMES,
    *("<img src=a.jpg>", "<img src='", "<img srcset='", "' alt='", "'>", " 2x,", ";base64,"),
    *(f"<{end}{tag}>" for tag in ("p", "h1", "figure", "table", "tr", "td") for end in ("", "/")),
    *("<figcaption>", "<thead>", "<noscript>", "<nav>", "<frameset>", "<i id=x hidden>", "<!--"),
    *("<img src=a.jpg aria-labelledby=x>", "<base href='", "<meta charset=", "idna", "hex"),
    *("---\n", "+++\n", "title: ", "image: ", "&a ", "*a", "![", "](", ")", "![[", "]]", "\n"),
)
KEYS = st.sampled_from(
    ("image", "text", "images", "annotations", "categories", "id", "image_id", "caption", "a.jpg")
) | st.sampled_from(("file_name", "columns", "data", "train", "test", "labels", ""))
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from((*NAMES, 1, "\ud800/a.jpg", "A b c")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


DOCUMENTS = {".pdf", ".docx", ".docm", ".odt", ".pptx", ".epub", ".warc", ".warc.gz", ".wacz"}


def assert_sound(folder, name, content):
    """Scanning raises nothing, and every image that it names is there."""
    folder.images("a.jpg")
    folder.write(name, content)
    found = folder.scan(name)
    assert all(record.image.is_file() if record.image else record.text for record in found.records)
    assert all(skip.reason for skip in found.skipped)


@quick
@given(content=st.binary(max_size=200))
def test_any_bytes_under_any_suffix(folder, content):
    for suffix in READERS.keys() - DOCUMENTS:
        assert_sound(folder, f"a{suffix}", content)


def test_any_bytes_as_a_document(folder):
    """In one scan, since each starts a helper process."""
    pick = random.Random(0)
    names = [f"{size}{suffix}" for size in range(0, 200, 8) for suffix in sorted(DOCUMENTS)]
    for name in names:
        folder.write(name, pick.randbytes(int(name.split(".")[0])))
    found = folder.scan(*names)
    assert not found.records and all(skip.reason for skip in found.skipped)


@settings(quick, max_examples=120)
@given(text=TABLES)
def test_any_table(folder, text):
    for name in ("t.csv", "t.txt"):
        assert_sound(folder, name, text)


@settings(quick, max_examples=120)
@given(value=VALUES)
def test_any_json(folder, value):
    for name in ("t.json", "t.jsonl", "a.json"):
        assert_sound(folder, name, json.dumps(value))


@settings(quick, max_examples=120)
@given(text=PAGES)
def test_any_page(folder, text):
    for name in ("p.html", "p.md"):
        assert_sound(folder, name, text)
    assert_sound(folder, "p.mht", f"Content-Type: text/html\nContent-Location: {text}\n\n{text}")


def _sound_file(kind, folder):
    stream, image = io.BytesIO(), folder.picture("b", size=(8, 8), xmp=b"<x>A bird</x>")
    if kind == "zip":
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(zipfile.ZipInfo("é/b.jpg"), image)
            archive.writestr(zipfile.ZipInfo("é/b.txt"), "A bird")
    elif kind == "tar":
        with tarfile.open(fileobj=stream, mode="w") as archive:
            entry = tarfile.TarInfo("é/b.jpg")
            entry.size = len(image)
            archive.addfile(entry, io.BytesIO(image))
    elif kind == "xlsx":
        book = openpyxl.Workbook()
        book.active.append(["a.jpg", "A bird"])
        book.save(stream)
    return stream.getvalue().rstrip(b"\0" if kind == "tar" else b"") or image


@pytest.mark.parametrize("kind", ["zip", "tar", "xlsx", "jpg"])
@quick
@given(damage=st.lists(st.tuples(st.integers(0, 9_999), st.integers(0, 255)), max_size=6))
def test_any_damage_to_a_binary_file(folder, kind, damage):
    data = bytearray(_sound_file(kind, folder))
    for place, value in damage:
        data[place % len(data)] = value
    assert_sound(folder, f"x.{kind}", bytes(data))


WORDS = soup(*"=+-@'\";,\t\n[]\\", "<b>x</b>", "a.jpg", "猫", "text", "\r\n").filter(
    lambda text: not any(ord(letter) < 32 and letter not in "\t\r\n" for letter in text)
)


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
@quick
@given(
    rows=st.lists(
        st.tuples(WORDS, st.lists(WORDS, max_size=3), st.sampled_from((None, "train", "test"))),
        min_size=1,
        max_size=3,
    )
)
@example(
    rows=[("=1+1\n<b>x</b>", ["=1+1", "a;b", "[c]"], "test"), ("", [], None), ("'=", [], None)]
)
def test_written_pairs_import_again_without_loss(folder, name, rows):
    images = folder.images("-a.jpg", "é 猫/b, c#1.jpg", "[d].jpg")
    path = folder.path / name
    records = [
        Record(image, path, text, distinct_labels(labels), split, page=text[:5])
        for image, (text, labels, split) in zip(images, rows, strict=False)
    ]
    first = records[0].labels[:1]
    origins = {("labels", label): LabelOrigin("suggested") for label in first}
    records[0] = replace(records[0], origins=origins, shares_page_text=True)
    records.append(Record(None, path, "A text alone"))
    write_pairs(records, path)
    assert folder.scan(name).records == [replace(record, exported=True) for record in records]


def test_no_cell_of_a_written_csv_can_run_as_a_formula(folder):
    [image] = folder.images("a.jpg")
    write_pairs([Record(image, image, "@SUM(A1)", ("=1+1",))], folder.path / "out.csv")
    with (folder.path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        [row] = csv.DictReader(stream)
    assert (row["text"], row["labels"]) == ("'@SUM(A1)", "'=1+1")
