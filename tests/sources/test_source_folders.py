import json
import os
import re
import shutil

import pytest
from PIL import Image

from dtgui.errors import Cancelled, DtguiError
from dtgui.sources import limits, reading
from dtgui.sources.record import Options
from dtgui.sources.scan import scan
from tests.made_up_photos import save_photo


def test_captions_beside_images_images_alone_and_texts_alone(folder):
    folder.images("a.jpg", "b.JPG", "é 猫/c d#1.jpg", "alone.jpg")
    folder.write("a.txt", "A bird\r\nin a tree\r\n")
    folder.write("B.jpg.TXT", "A boat, as in boat.jpg")
    folder.write("é 猫/c d#1.caption", "猫")
    folder.write("essay.txt", "On birds")
    folder.write("README.txt", "How these were collected")
    assert folder.texts() == {
        "a.jpg": "A bird\nin a tree",
        "b.JPG": "A boat, as in boat.jpg",
        "c d#1.jpg": "猫",
        "alone.jpg": "",
    }
    assert [record.text for record in folder.scan().records if not record.image] == ["On birds"]


def test_an_image_named_alone_brings_its_caption_and_no_other_image(folder):
    folder.images("a.jpg", "b.jpg", "c.jpg")
    folder.write("a.txt", "A bird")
    folder.write("b.md", "A boat ![A cat](c.jpg)")
    assert folder.texts("a.jpg", "b.jpg") == {"a.jpg": "A bird", "b.jpg": "A boat"}


def test_json_beside_an_image_gives_its_words_and_not_its_numbers(folder):
    folder.images("a.jpg")
    notes = {"title": "a.jpg", "description": "A bird", "url": "https://example.invalid/", "w": 3}
    notes["notes"] = "a.txt"
    folder.write("a.jpg.json", json.dumps({**notes, "label": "bird"}))
    [record] = folder.scan().records
    assert (record.text, record.labels) == ("A bird", ("bird",))


def test_bounding_boxes_are_no_caption(folder):
    folder.images("a.jpg")
    folder.write("a.txt", "0 0.5 0.5 0.2 0.1\n3 0.1 0.2 0.3 0.4\n")
    assert folder.texts() == {"a.jpg": ""}
    assert "coordinates" in folder.reasons()["a.txt"]


def test_system_files_are_ignored(folder):
    folder.images("a.jpg", ".thumbnails/b.jpg", "__MACOSX/c.jpg")
    for name in ("._a.jpg", "._a.txt", ".DS_Store", "Thumbs.db", "~$book.xlsx"):
        folder.write(name, b"\0\5\x16\7")
    assert folder.texts() == {"a.jpg": ""}
    assert not folder.reasons()
    assert not folder.scan("._a.jpg").records


def small(folder, *names):
    for file in folder.images(*names):
        Image.new("L", (8, 8)).save(file, "PNG")


def _found(folder, *names):
    return {one.image.relative_to(folder.path).as_posix() for one in folder.scan(*names).records}


@pytest.mark.parametrize(
    ("users", "programs"),
    [
        (
            "#1 best/a.jpg Recycled/b.jpg",
            "#recycle/c.jpg @Recently-Snapshot/1/a.jpg RECYCLER/d.jpg",
        ),
        ("P.photoslibrary/originals/a.jpg", "P.photoslibrary/resources/derivatives/a_1.jpg"),
        ("a.jpg cache/b.jpg", "Previews.lrdata/a.jpg CaptureOne/Cache/a.jpg"),
        ("VOC/JPEGImages/1.jpg", "VOC/SegmentationClass/1.png VOC/ImageSets/Main/val.txt"),
        ("library/a.jpg", "thumbs/ab/x-preview.jpg encoded-video/y.jpg"),
        ("a.jpg poster.jpg poster-24x36.jpg b-120x90.jpg", "a-8x8.jpg a_thumb.jpg a-scaled.jpg"),
        ("x/a.jpg x/thumbs/b.jpg y/thumbs/a.jpg", "x/thumbs/a.jpg x/previews/tn_a.png"),
        ("s/images/v/1.jpg hats/1.jpg masks/1.jpg", "s/masks/v/1.png s/thumbnails/v/1.jpg"),
        ("a.jpg", "thumbs/thumbs_a.jpg thumbnails/a.jpg.jpg 64x64/a.jpg a-640w.jpg"),
        ("DCIM/1.jpg", "MISC/THM/1.jpg PRIVATE/M4ROOT/THMBNL/C1.jpg lib/site-packages/x/a.jpg"),
        ("left.jpg left_thumb.jpg thumbs/left.jpg photos/1.jpg masks/1.jpg", ""),
        ("x/trash/files/a.jpg", "Trash/files/b.jpg timeshift/snapshots/1/c.jpg"),
        ("Takeout/Google Photos/Rome/a.jpg", "L.lrlibrary/7f/previews/b.jpg"),
        ("w/a/ab/Owl.jpg", "w/thumb/a/ab/Owl.jpg/120px-Owl.jpg"),
    ],
)
def test_what_programs_keep_for_themselves_is_left_out(folder, users, programs):
    users = set(re.findall(r"\S.*?\.jpg", users))
    for name in users:
        save_photo(folder.path / name)
    small(folder, *programs.split())
    assert _found(folder) == users
    shutil.make_archive(folder.unpacked.parent / "all", "zip", folder.path)
    assert len(folder.scan(folder.unpacked.parent / "all.zip").records) == len(users)


def test_a_name_that_may_mean_a_size_counts_if_the_pixels_agree(folder):
    original, other = (save_photo(folder.path / f"{name}.png", at) for at, name in enumerate("ab"))
    (folder.path / "small").mkdir()
    with Image.open(original) as image:
        for name in ("a_small", "a (Small)", "a.md", "small/a", "b_s", "small/b"):
            image.resize((48, 36)).save(folder.path / f"{name}.png")
    assert _found(folder) == {original.name, other.name, "a_small.png", "b_s.png", "small/b.png"}


def test_a_resized_copy_that_the_user_names_is_imported(folder):
    folder.images("a.jpg")
    small(folder, "a_thumb.jpg", "thumbs/a.jpg", "#recycle/b.jpg")
    assert "resized copy" in folder.reasons()["a_thumb.jpg"]
    assert _found(folder, "a.jpg", "a_thumb.jpg") == {"a.jpg", "a_thumb.jpg"}
    assert _found(folder, "#recycle") == {"#recycle/b.jpg"}
    folder.write("t.csv", "image,text\nthumbs/a.jpg,Small\n")
    assert _found(folder) == {"a.jpg", "thumbs/a.jpg"}


@pytest.mark.skipif(os.name == "nt", reason="making links needs a privilege")
def test_a_symlink_loop_is_ignored(folder):
    folder.images("inner/a.jpg")
    (folder.path / "inner" / "up").symlink_to(folder.path)
    (folder.path / "self").symlink_to(folder.path / "self")
    assert [record.image.name for record in folder.scan().records] == ["a.jpg"]
    assert not folder.reasons()


def test_a_projects_own_folders_are_not_walked(folder):
    folder.write("project.sqlite", b"")
    folder.images("cache/t.jpg", "media/m.jpg", "metrics/x.jpg", "mine/media/a.jpg")
    assert folder.texts() == {"a.jpg": ""}


@pytest.mark.parametrize(
    "labels",
    [
        {"birds/a.jpg": ("birds",), "boats/b.jpg": ("boats",), "c.jpg": ()},
        {"set/birds/a.jpg": ("birds",), "set/boats/images/b.jpg": ("boats",)},
        {"train/birds/a.jpg": ("birds",), "test/birds/b.jpg": ("birds",)},
        {"cats/2020/a.jpg": ("cats/2020",), "dogs/2020/b.jpg": ("dogs/2020",)},
        {"birds/a.jpg": ("birds",)},
        {"a.jpg": ()},
    ],
)
def test_folders_become_categories_on_request(folder, labels):
    folder.images(*labels)
    records = folder.scan(folders_as_categories=True).records
    assert {r.image.relative_to(folder.path).as_posix(): r.labels for r in records} == labels
    assert not any(record.labels for record in folder.scan().records)


def test_files_that_cannot_be_used_say_why(folder):
    for name in ("a.mp4", "b.xls", "c.csv", "d.zip", "e.tar", "f.xlsx", "g.mhtml"):
        folder.write(name, b"" if name == "c.csv" else b"\0\1junk")
    assert "not a kind of file" in folder.reasons("a.mp4")["a.mp4"]
    reasons = folder.reasons()
    assert sorted(reasons) == ["a.mp4", "b.xls", "c.csv", "d.zip", "e.tar", "f.xlsx", "g.mhtml"]
    assert "save the table as .xlsx" in reasons["b.xls"]
    with pytest.raises(DtguiError, match="does not exist"):
        folder.scan("nowhere")


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.html", "a.mhtml", "a.md", "a.txt"])
def test_a_file_past_the_size_limit_is_refused(folder, monkeypatch, name):
    for limit in ("TABLE_BYTES", "PAGE_BYTES", "TEXT_BYTES"):
        monkeypatch.setattr(limits, limit, limits.MB)
    folder.write(name, b"x" * (limits.MB + 1))
    assert folder.reasons() == {name: "larger than the limit of 1 MB"}


def test_progress_counts_up_to_the_total_and_can_cancel(folder, monkeypatch):
    monkeypatch.setattr(reading, "_SECONDS_BETWEEN_STEPS", 0)
    folder.images("a.jpg", "b.jpg")
    folder.write("a.txt", "A bird")
    steps = []
    scan([folder.path], Options(), folder.unpacked, steps.append)
    done = [step.done for step in steps]
    assert done == sorted(done)
    assert (steps[-1].done, steps[-1].total) == (3, 3)

    def cancel(step):
        if step.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        scan([folder.path], Options(), folder.unpacked, cancel)
