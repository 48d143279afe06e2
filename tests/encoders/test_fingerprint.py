import itertools

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance
from scipy.cluster.hierarchy import DisjointSet

from dtgui.errors import Cancelled
from dtgui.imaging.decode import load_image
from dtgui.imaging.fingerprint import fingerprint, near_copy_pairs


def mark(source):
    return fingerprint(load_image(source, 128))


@pytest.fixture(scope="module")
def collection(photo):
    return [mark(photo(seed)) for seed in range(300)]


@pytest.mark.parametrize("first_new", [0, 300], ids=["all at once", "added later"])
def test_resized_recompressed_and_brightened_copies_are_found(
    collection, photo, encoded, first_new
):
    copies = [
        photo(0),
        photo(1).resize((80, 60)),
        photo(2).resize((500, 375)),
        encoded(photo(3), "JPEG", quality=30),
        encoded(photo(4), "WEBP", quality=50),
        ImageEnhance.Brightness(photo(5)).enhance(1.1),
    ]
    marks = collection + [mark(copy) for copy in copies]
    assert near_copy_pairs(marks, first_new=first_new) == [(i, 300 + i) for i in range(6)]


@pytest.mark.parametrize("added", [1, 300])
def test_pairs_among_old_images_are_not_listed_again(collection, photo, encoded, added):
    old = [mark(photo(999))] * 2 + [mark(encoded(photo(999), "JPEG"))]
    assert near_copy_pairs(old + collection[:added], first_new=3) == []


def test_flags_smileys_and_flat_colours_are_not_copies_of_each_other():
    pictures = [Image.new("RGB", (90, 60), colour) for colour in ("white", "black", "red", "grey")]
    for colours in itertools.permutations(["red", "white", "green", "blue", "gold"], 3):
        if colours[0] > colours[2]:  # it would be another's mirror image
            continue
        pictures.append(Image.new("RGB", (90, 60)))
        for place, colour in enumerate(colours):
            pictures[-1].paste(colour, (30 * place, 0, 30 * place + 30, 60))
    for mouth in [(0, 180), (180, 360), (0, 360)]:
        pictures.append(Image.new("RGB", (100, 100), "white"))
        pen = ImageDraw.Draw(pictures[-1])
        pen.ellipse((5, 5, 95, 95), "gold", "black", 3)
        pen.arc((30, 55, 70, 80), *mouth, "black", 4)
    assert near_copy_pairs([mark(picture) for picture in pictures]) == []


@pytest.mark.parametrize("first_new", [0, 300], ids=["all at once", "added later"])
def test_mirrored_and_turned_copies_are_found_but_no_stretched_one(collection, photo, first_new):
    copies = [photo(turn).resize((120, 90)).transpose(turn) for turn in Image.Transpose]
    marks = collection + [mark(copy) for copy in (*copies, photo(9).resize((160, 60)))]
    turns = enumerate(Image.Transpose, 300)
    assert near_copy_pairs(marks, first_new=first_new) == sorted((turn, at) for at, turn in turns)


def test_a_thousand_copies_are_connected_by_few_pairs(collection):
    original = np.frombuffer(collection[0], np.uint8).clip(0, 250)
    noise = np.random.default_rng(0).integers(0, 3, (1000, len(original)), np.uint8)
    pairs = near_copy_pairs([row.tobytes() for row in original + noise])
    families = DisjointSet(range(1000))
    for pair in pairs:
        families.merge(*pair)
    assert families.n_subsets == 1
    assert len(pairs) < 20_000


def test_none_or_one_gives_no_pairs(collection):
    assert near_copy_pairs([]) == near_copy_pairs(collection[:1]) == []


def test_progress_runs_to_its_end_and_can_cancel(collection):
    def cancel(step):
        raise Cancelled

    steps = []
    near_copy_pairs(collection, steps.append)
    assert [step.done for step in steps] == sorted(step.done for step in steps)
    assert steps[-1].done == steps[-1].total
    with pytest.raises(Cancelled):
        near_copy_pairs(collection, cancel)
