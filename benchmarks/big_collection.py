"""Make a collection of any size from crops and flips of the shared photos, with their texts.

Run: python benchmarks/big_collection.py FOLDER COUNT [--shared FOLDER]
Crops of one photo fall on both sides of the split, so use it for speed, never for quality.
"""

import argparse
import csv
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from dtgui.parallel import ordered_map

SHARED = Path(__file__).resolve().parents[2] / "shared"
SETS = ("corel5k", "ucm")
KEPT_SHARE = (0.55, 0.9)  # of each side; wider crops of one photo would be near-copies


def make_collection(folder: Path, count: int, shared: Path = SHARED, first: int = 0) -> Path:
    """The table of images number `first` onwards. It is written last, and reused if it is there."""
    table = folder / "pairs.csv"
    if table.exists():
        return table
    photos = _photos(shared)
    numbers = range(first, first + count)
    crops_of_each = (numbers[start :: len(photos)] for start in range(min(count, len(photos))))
    deque(ordered_map(partial(_write_crops, folder, photos), crops_of_each), maxlen=0)
    unfinished = table.with_suffix(".part")
    with unfinished.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["image", "text", "labels"])
        for number in numbers:
            photo = photos[number % len(photos)]
            writer.writerow([_name(number), photo["text"], photo["labels"]])
    return unfinished.replace(table)


@contextmanager
def collection_options(description: str | None) -> Iterator[argparse.Namespace]:
    """The command line of a benchmark that works on these collections."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--work", type=Path, help="keep the collections here, and reuse them")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--shared", type=Path, default=SHARED)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.work = options.work or Path(scratch)
        yield options


def _photos(shared: Path) -> list[dict[str, str]]:
    """Shuffled, so that collections of every size have the same mix."""
    photos = []
    for name in SETS:
        home = shared / "data" / name
        with (home / "pairs.csv").open(encoding="utf-8", newline="") as stream:
            photos += [row | {"image": str(home / row["image"])} for row in csv.DictReader(stream)]
    return [photos[row] for row in np.random.default_rng(0).permutation(len(photos))]


def _name(number: int) -> str:
    return f"images/{number // 1000:03}/{number:06}.jpg"


def _write_crops(folder: Path, photos: list[dict[str, str]], numbers: range) -> None:
    with Image.open(photos[numbers[0] % len(photos)]["image"]) as opened:
        photo = opened.convert("RGB")
    for number in numbers:
        rng = np.random.default_rng(number)
        size = (photo.size * rng.uniform(*KEPT_SHARE, 2)).astype(int)
        corner = rng.integers(photo.size - size + 1)
        crop = photo.crop((*corner, *(corner + size)))
        if rng.random() < 0.5:
            crop = crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        path = folder / _name(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        crop.save(path, quality=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("--shared", type=Path, default=SHARED)
    arguments = parser.parse_args()
    print(make_collection(arguments.folder, arguments.count, arguments.shared))


if __name__ == "__main__":
    main()
