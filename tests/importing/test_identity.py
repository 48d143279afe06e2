"""Edits and families belong to pictures, whatever their files are called."""

import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from dtgui import Project, evaluate, import_sources, train
from dtgui.imaging.fingerprint import as_rows, fingerprint, turned
from dtgui.imaging.placement import is_retouched
from dtgui.project.content import edits
from dtgui.project.content.samples import list_samples
from dtgui.project.content.split import move_to_side
from dtgui.workflow.importing import matching
from dtgui.workflow.importing.batch import import_again
from dtgui.workflow.importing.file_status import FileCheck, check_files, relink
from tests.fixtures import freeze
from tests.importing.world import rate
from tests.made_up import CATEGORIES, picture
from tests.project.looking import active_space, collection, draw, ids, import_rows, labels, rows
from tests.project.looking import sides as sides_of


def family_of(project):
    return {one.path.split("/")[-1].split(".")[0]: one.family for one in list_samples(project)}


@pytest.mark.parametrize("opened_between", [False, True])
def test_labels_follow_pictures_that_are_renumbered(empty_project, tmp_path, opened_between):
    project, folder = empty_project, tmp_path / "photos"
    paths = [draw(folder / f"{number}.png", number) for number in range(3)]
    import_sources(project, folder)
    for name in "012":
        edits.add_label_by_name(project, ids(project, name), f"was {name}")
    paths[2].rename(folder / "9.png")
    paths[0].rename(paths[2])
    draw(paths[0], 7)
    paths[1].rename(folder / "8.png")
    draw(paths[1], 8)
    if opened_between:
        check_files(project)
    import_again(project)
    assert labels(project) == {
        "0": set(),
        "1": set(),
        "2": {"was 0"},
        "8": {"was 1"},
        "9": {"was 2"},
    }


@pytest.fixture
def album(empty_project, tmp_path):
    """Eight photos with captions, each labelled with its number."""
    for number in range(8):
        draw(tmp_path / "album" / f"{number}.png", number).with_suffix(".txt").write_text("words")
    import_sources(empty_project, tmp_path / "album")
    for name in rows(empty_project):
        edits.add_label_by_name(empty_project, ids(empty_project, name), f"was {name}")
    return tmp_path / "album"


def alter(path, change, target=None, **options):
    with Image.open(path) as image:
        changed = change(image.convert("RGB"))
    changed.save(target or path, **options)


@pytest.mark.parametrize("opened_between", [False, True])
@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_labels_follow_pictures_that_are_exported_again_with_shifted_numbers(
    empty_project, album, opened_between, suffix
):
    for number in reversed(range(8)):
        old, new = album / f"{number}.png", album / f"{number + 1}{suffix}"
        alter(old, lambda image: image.resize((192, 144)), new, quality=80)
        old.unlink()
    draw(album / f"0{suffix}", 20)
    if opened_between:
        check_files(empty_project)
    import_again(empty_project)
    assert labels(empty_project) == {"0": set()} | {str(n + 1): {f"was {n}"} for n in range(8)}


@pytest.mark.parametrize("found_by", [import_sources, relink])
def test_a_rating_and_a_renamed_folder_change_nothing_else(empty_project, album, found_by):
    def state():
        return {name: (one.hash, one.held_out, one.known) for name, one in rows(project).items()}

    project = empty_project
    before = state()
    for stars, path in enumerate(album.glob("*.png")):
        rate(path, stars % 5)
    found_by(project, album.rename(album.with_name("renamed")))
    assert (state(), check_files(project)) == (before, FileCheck(missing=0, changed=0))


@pytest.mark.parametrize("opened_between", [False, True])
def test_a_retouched_picture_keeps_the_edits_and_another_does_not_get_them(
    empty_project, album, opened_between
):
    retouches = [
        lambda image: ImageEnhance.Contrast(image).enhance(1.5),
        ImageOps.grayscale,
        lambda image: image.crop((12, 4, 90, 66)),
        lambda image: image.transpose(Image.Transpose.ROTATE_90),
        lambda image: image.paste("red", (4, 4, 16, 14)) or image,
    ]
    for number, retouch in enumerate(retouches):
        alter(album / f"{number}.png", retouch)
    edits.set_text(empty_project, *ids(empty_project, "5"), "typed")
    for number in (5, 6):
        draw(album / f"{number}.png", 20 + number)
    if opened_between:
        assert check_files(empty_project) == FileCheck(missing=2, changed=5)
    import_again(empty_project)
    kept = {name: {f"was {name}"} for name in "012347"}
    assert labels(empty_project) == kept | {"5": set(), "6": set()}
    assert rows(empty_project)["5"].text == "words"


def test_a_copy_does_not_take_the_edits_of_a_photo_that_was_only_rated(
    empty_project, album, tmp_path
):
    rate(album / "0.png", 5)
    import_sources(empty_project, shutil.copy(album / "0.png", tmp_path / "copy.png"))
    assert (labels(empty_project)["0"], labels(empty_project)["copy"]) == ({"was 0"}, set())


@pytest.mark.parametrize("frozen", ["project1-metric1", "project2-metric1"])
def test_an_earlier_formats_pictures_outlast_ratings_and_moves(tmp_path, frozen):
    root = shutil.copytree(freeze.HERE / frozen, tmp_path / "frozen")
    with Project(root / "project") as project:
        before, figures = rows(project), evaluate(project)
        for path in (root / "collection" / "images").iterdir():
            rate(path, 4)
        assert (check_files(project), rows(project)) == (FileCheck(missing=0, changed=0), before)
        for path in (root / "collection" / "images").iterdir():
            rate(path, 2)
        relink(project, (root / "collection").rename(root / "moved"))
        assert evaluate(project) == figures


def test_mirrored_and_turned_copies_are_one_family(empty_project, album):
    for turn in Image.Transpose:
        alter(album / "0.png", lambda image, how=turn: image.transpose(how), album / f"t{turn}.jpg")
    import_again(empty_project)
    family = family_of(empty_project)
    assert {name for name in family if family[name] == family["0"]} == {
        "0",
        *(f"t{turn}" for turn in Image.Transpose),
    }


def test_an_upgrade_moves_no_mirrored_copy_but_knows_it_for_one(tmp_path):
    folder = shutil.copytree(freeze.HERE / "project2-metric1", tmp_path / "frozen") / "project"
    with closing(sqlite3.connect(folder / "project.sqlite")) as connection, connection:
        query = "SELECT hash, fingerprint FROM images JOIN fingerprints USING (hash) WHERE held_out"
        twin, _ = connection.execute(f"{query} AND NOT removed").fetchone()
        _, mark = connection.execute(f"{query} = 0 AND NOT removed").fetchone()
        mirrored = turned(as_rows([mark]), 1).tobytes()
        connection.execute(
            "UPDATE fingerprints SET fingerprint = ? WHERE hash = ?", (mirrored, twin)
        )
    with Project(folder) as project:
        index = active_space(project)
        assert index.samples.hashes[index.seen & index.held_out].tolist() == [twin.encode()]


def test_a_crop_of_a_training_image_is_not_scored(trained_project):
    folder, before = collection(trained_project), evaluate(trained_project)["scored_images"]
    for number in (0, 1):  # the first was trained on
        source = folder / "images" / f"boxes_0{number}.png"
        alter(source, lambda image: image.crop((9, 6, 93, 69)), folder / f"cut{number}.png")
    import_rows(trained_project, *((f"cut{n}.png", "", "boxes", "test") for n in (0, 1)))
    assert evaluate(trained_project)["scored_images"] == before + 1


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.rotate(6, Image.Resampling.BICUBIC).crop((6, 5, 90, 67)),
        lambda image: image.crop((10, 7, 91, 68)).transpose(Image.Transpose.ROTATE_270),
        lambda image: ImageOps.expand(image, 5, "white"),
        lambda image: ImageOps.colorize(image.convert("L"), "#200800", "#ffe8c0"),
    ],
    ids=["straightened", "turned and cropped", "framed", "sepia"],
)
def test_what_a_photo_editor_does_leaves_the_same_picture(change):
    images = [picture(kind, number)[0] for kind in CATEGORIES for number in range(2)]
    before, after = (
        [fingerprint(way(one)) for one in images] for way in (Image.Image.copy, change)
    )
    assert all(map(is_retouched, before, after))
    assert not any(map(is_retouched, before, after[1:]))


def save_bill(number, path, size):
    page = Image.new("RGB", (600, 800), "white")
    page.paste("navy", (0, 0, 600, 90))
    ImageDraw.Draw(page).text((50, 150), f"Due: {137 * number}", "black")
    path.parent.mkdir(parents=True, exist_ok=True)
    page.resize(size).save(path, compress_level=1)


@pytest.mark.parametrize(("first", "count"), [(0, 14), (0, 12), (1, 14), (3, 12)])
def test_bills_that_are_exported_again_get_no_other_bills_label(
    empty_project, tmp_path, first, count
):
    def export(start, number, suffix, size):
        shutil.rmtree(folder, ignore_errors=True)
        for at in range(number):
            save_bill(at, folder / f"{start + at}{suffix}", size)
        import_sources(empty_project, folder)

    folder = tmp_path / "bills"
    export(0, 14, ".png", (300, 400))
    for name, row in rows(empty_project).items():
        edits.add_label_by_name(empty_project, [row.id], f"was {name}")
    export(first, count, ".jpg", (240, 320))
    can_tell = first == 0 or count == 14
    expected = {str(first + at): {f"was {at}"} if can_tell else set() for at in range(count)}
    assert labels(empty_project) == expected


def test_bills_of_one_name_in_several_folders_stay_the_same_images(empty_project, tmp_path):
    def export(count, suffix, size):
        shutil.rmtree(folder, ignore_errors=True)
        for at in range(count):
            save_bill(at, folder / f"year{at}" / f"bill{suffix}", size)
        import_sources(empty_project, folder)
        return {one.path.split("/")[-2]: one.id for one in list_samples(empty_project)}

    folder = tmp_path / "bills"
    before = export(3, ".png", (300, 400))
    after = export(4, ".jpg", (240, 320))
    assert before.items() < after.items()


def test_a_swap_of_files_of_one_size_and_time_is_seen(empty_project, tmp_path):
    one, other = (draw(tmp_path / "photos" / f"{n}.bmp", n) for n in range(2))
    for path in (one, other):
        os.utime(path, (1e9, 1e9))
    import_sources(empty_project, one.parent)
    edits.add_label_by_name(empty_project, ids(empty_project, "0"), "mine")
    one.rename(tmp_path / "parked")
    other.rename(one)
    (tmp_path / "parked").rename(other)
    import_again(empty_project)
    assert labels(empty_project) == {"0": set(), "1": {"mine"}}


def test_placeholders_part_when_photos_replace_them(empty_project):
    project, folder = empty_project, collection(empty_project)
    placeholder = draw(folder / "p00.png", 0)
    for number in range(1, 12):
        shutil.copy(placeholder, folder / f"p{number:02}.png")
    listed = [(f"p{number:02}.png", "a product") for number in range(13)]
    import_rows(project, *listed[:12])
    move_to_side(project, ids(project, "p00"), held_out=False)
    edits.add_label_by_name(project, ids(project, "p01"), "mine")
    assert set(sides_of(project).values()) == {False}
    shutil.copy(placeholder, folder / "p12.png")
    for number in range(1, 12):
        draw(folder / f"p{number:02}.png", number)
    import_rows(project, *listed)
    assert (len(set(family_of(project).values())), labels(project)["p01"]) == (12, {"mine"})
    assert set(sides_of(project).values()) == {False, True}


def test_similar_shots_do_not_chain_and_true_copies_stay_together(empty_project, tmp_path):
    first, last = (np.asarray(picture("balls", number)[0], float) for number in (0, 1))
    for step in range(60):
        shot = Image.fromarray((first + (last - first) * step / 59).astype(np.uint8))
        shot.save(tmp_path / f"shot{step}.png")
        if step % 10 == 0:
            shot.resize((192, 144), Image.Resampling.LANCZOS).save(tmp_path / f"copy{step}.png")
    for number in range(20):
        picture("boxes", 0)[0].save(tmp_path / f"same{number}.jpg", quality=70 + number)
    import_sources(empty_project, tmp_path)
    family = family_of(empty_project)
    shots = [family[f"shot{step}"] for step in range(60)]
    assert max(map(shots.count, shots)) <= 20
    assert all(family[f"copy{step}"] == shots[step] for step in range(0, 60, 10))
    assert len({family[f"same{number}"] for number in range(20)}) == 1


def test_a_run_has_seen_the_copies_of_images_whose_import_was_undone(imported_project):
    project, folder = imported_project, collection(imported_project)
    import_rows(project, ("original.png", "round red balls", "balls", "train"))
    train(project)
    project.history.undo()
    with Image.open(folder / "original.png") as image:
        image.resize((192, 144)).save(folder / "resized.jpg", quality=90)
    import_rows(project, ("resized.jpg", "", "balls", "test"), ("other.png", "", "balls", "test"))
    index = active_space(project)
    assert index.seen[index.rows_of(ids(project, "resized", "other"))].tolist() == [True, False]


def test_identical_files_are_each_looked_at_once(empty_project, tmp_path, monkeypatch):
    content = draw(tmp_path / "a" / "0.png", 0).read_bytes()
    for folder in "ab":
        (tmp_path / folder).mkdir(exist_ok=True)
        for number in range(40):
            (tmp_path / folder / f"{number}.png").write_bytes(content)
    import_sources(empty_project, tmp_path / "a")
    before, looks, look = rows(empty_project), [], matching.is_untouched
    monkeypatch.setattr(matching, "is_untouched", lambda *a: looks.append(1) or look(*a))
    shutil.rmtree(tmp_path / "a")
    assert import_sources(empty_project, tmp_path / "b").added == []
    assert len(looks) == 40
    assert all(row.id == before[name].id for name, row in rows(empty_project).items())
