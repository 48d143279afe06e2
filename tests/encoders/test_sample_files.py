import csv
from collections import Counter

import pytest

from dtgui.bundled import SAMPLE
from dtgui.imaging.decode import load_image
from dtgui.imaging.fingerprint import fingerprint, near_copy_pairs


@pytest.fixture(scope="module")
def rows():
    with (SAMPLE / "pairs.csv").open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def test_every_picture_has_text_and_a_credit(rows):
    lines = (SAMPLE / "CREDITS").read_text("utf-8").splitlines()
    credited = {line.split("\t")[0] for line in lines if "\t" in line}
    files = {f"images/{path.name}" for path in (SAMPLE / "images").iterdir()}
    assert {row["image"] for row in rows if row["text"]} == credited == files
    assert sum(path.stat().st_size for path in SAMPLE.rglob("*")) < 8_000_000


def test_half_of_each_category_is_held_out_and_a_few_dozen_await_labels(rows):
    counts = Counter((row["labels"], row["split"]) for row in rows)
    assert 24 <= counts["", "test"] <= 60
    for label in {row["labels"] for row in rows} - {""}:
        assert abs(counts[label, "train"] - counts[label, "test"]) <= 2


def test_pictures_are_large_enough_and_none_is_a_near_copy(rows):
    pictures = [load_image(SAMPLE / row["image"], 192) for row in rows]
    assert {max(picture.size) for picture in pictures} == {192}
    assert near_copy_pairs([fingerprint(picture) for picture in pictures]) == []
