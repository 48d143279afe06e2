import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from dtgui import import_sources
from dtgui.imaging import close_pairs
from dtgui.imaging.fingerprint import fingerprint, near_copy_pairs
from dtgui.progress import silent
from dtgui.project.content import edits
from dtgui.project.content.categories import add_category
from dtgui.project.content.label_groups import add_group
from dtgui.project.content.removals import plan_removals, remove_copies
from dtgui.workflow.curation import copies
from dtgui.workflow.index import copy_search
from dtgui.workflow.index.index_cache import IndexCache
from tests.made_up import picture
from tests.project.looking import ids, rows


def scene(number):
    return picture("boxes", number)[0].resize((288, 216), Image.Resampling.BICUBIC)


def glasses(lenses):
    image = Image.new("RGB", (200, 200), "white")
    for left in (50, 105):
        ImageDraw.Draw(image).ellipse((left, 85, left + 45, 115), lenses, "black", 2)
    return image


@pytest.fixture
def listed(empty_project, tmp_path):
    """Imports the pictures that it is given, and gives the list of copies by their names."""
    (folder := tmp_path / "in").mkdir()

    def find(**pictures):
        for name, image in pictures.items():
            image.save(folder / f"{name}.jpg", quality=85)
        if pictures:
            import_sources(empty_project, folder)
        indexes = IndexCache(empty_project)
        links = copies.plain_copies(indexes) + copies.altered_copies(indexes, None)
        names = {row.id: name for name, row in rows(empty_project).items()}
        found = copies.copies_still_open(empty_project, links)
        return sorted((names[one.original], names[one.copy], one.how) for one in found)

    return find


def test_mirrored_and_cropped_copies_are_found_once(listed, monkeypatch):
    pictures = {f"s{number}": scene(number) for number in range(12)}
    found = listed(
        **pictures,
        small=scene(0).resize((144, 108)),
        flipped=ImageOps.mirror(scene(1)).resize((240, 180)),
        cut=scene(2).crop((30, 10, 260, 190)).resize((690, 540)),  # the larger file
        upright=scene(4).transpose(Image.Transpose.ROTATE_90).resize((180, 240)),
        both=ImageOps.mirror(scene(3)).crop((0, 0, 250, 180)),
    )
    assert found == [
        ("s0", "small", "copy"),
        ("s1", "flipped", "mirrored"),
        ("s2", "cut", "cropped"),
        ("s3", "both", "mirrored and cropped"),
        ("s4", "upright", "turned"),
    ]
    monkeypatch.setattr(copy_search, "place", None)
    assert listed() == found


@pytest.mark.parametrize("lenses", [((125, 112, 100), (105, 116, 128)), ((50,) * 3, (68,) * 3)])
def test_colour_variants_of_a_product_are_no_copies(listed, lenses):
    one, other = map(glasses, lenses)
    assert near_copy_pairs([fingerprint(one), fingerprint(other)])  # so they share a side
    assert listed(one=one, other=other) == []


def test_the_copy_with_most_pixels_stays_though_its_file_is_smaller(listed, tmp_path):
    scene(0).resize((200, 150)).save(tmp_path / "in" / "heavy.bmp")
    assert listed(sharp=scene(0)) == [("sharp", "heavy", "copy")]


def test_bills_that_differ_in_small_print_are_no_copies(listed):
    def bill(name, amount):
        page = Image.new("RGB", (600, 800), "white")
        pen, font = ImageDraw.Draw(page), ImageFont.load_default(12)
        pen.rectangle((0, 0, 600, 90), "navy")
        lines = [name, *["Supply of electricity at the usual rate"] * 12, f"Due: {amount}"]
        pen.multiline_text((50, 150), "\n".join(lines), "black", font, spacing=24)
        return page

    ann = bill("Ann Lee", "138.20")
    bills = {"bob": bill("Bob Ray", "971.55"), "more": bill("Ann Lee", "188.20")}
    assert listed(ann=ann, small=ann.resize((450, 600)), **bills) == [("ann", "small", "copy")]


def test_copies_stay_listed_when_their_original_is_removed(listed, empty_project):
    assert len(listed(a=scene(0), b=scene(0), c=scene(0))) == 2
    edits.remove_images(empty_project, ids(empty_project, "a"))
    assert listed() == [("b", "c", "identical")]
    copies.mark_copies_fine(empty_project, [copies.CopyPair(*ids(empty_project, "b", "c"), "")])
    assert listed() == []


def test_removal_passes_on_what_only_the_copy_had(listed, empty_project, tmp_path):
    project = empty_project
    (tmp_path / "in/b.txt").write_text("A red box\nfrom Bergen")
    listed(a=scene(0), b=scene(0), c=scene(0))
    kept, second, third = ids(project, "a", "b", "c")
    kind = add_group(project, "type", multiple=False)
    box, bag = (add_category(project, name, kind) for name in ("box", "bag"))
    edits.set_text(project, kept, "A red box")
    edits.add_label(project, [second], box)
    edits.add_label(project, [third], bag)
    before, pairs = rows(project), [(kept, second), (kept, third)]
    passing, blocked = plan_removals(project, pairs)
    assert (passing.text, blocked.obstacle) == (
        "from Bergen",
        "It is “bag”, but the other is “box”.",
    )
    assert remove_copies(project, pairs) == 1
    project.history.undo()
    assert rows(project) == before
    project.history.redo()
    shutil.copy(tmp_path / "in/a.jpg", tmp_path / "in/d.jpg")
    import_sources(project, tmp_path / "in")
    after = rows(project)
    assert (after["a"].text, after["a"].known) == ("A red box\nfrom Bergen", {box})
    assert ("b" in after, after["c"].known) == (False, {bag})


def test_close_pairs_are_found_without_comparing_all(monkeypatch):
    monkeypatch.setattr(close_pairs, "MOST_COMPARED", 100)
    rng = np.random.default_rng(0)
    points = rng.standard_normal((1000, 32), np.float32)
    points = np.vstack([points, points + 0.1 * rng.standard_normal(points.shape, np.float32)])
    found = np.vstack(list(close_pairs.close_pairs(points.__getitem__, 2000, 2, silent)))
    found = np.unique(found, axis=0)
    assert (found[:, 1] - found[:, 0] == 1000).sum() >= 990
    assert len(found) <= 4000
