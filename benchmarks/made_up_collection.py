"""Make a collection of any size from a seed: tiny pictures, with vectors, captions and labels.

Run: python benchmarks/made_up_collection.py FOLDER COUNT
Each image shows a thing, in a colour, at a place. Its vector is the sum of theirs and of noise,
and its caption names them. The pictures are noise. Use it for speed, never for quality.
"""

import argparse
import csv
import io
import zipfile
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

WIDTH, SIDE, BLOCK = 768, 8, 1000
KINDS, THINGS, COLOURS, PLACES = 40, 1000, 12, 200
COPIES = 10  # in each block: the last pictures are the first ones, a little brighter
_WORDS = ["".join(one) + "k" for one in product("bdgmprtz", "aiou", "bdgmprtz", "aiou", "lr")]
THING_WORDS, COLOUR_WORDS, PLACE_WORDS = _WORDS[:THINGS], _WORDS[-COLOURS:], _WORDS[THINGS:]


def make_collection(folder: Path, count: int) -> Path:
    """The table of the first `count` images, beside their vectors. Sizes share their pictures."""
    table = folder / f"pairs-{count}.csv"
    if table.exists():
        return table
    blocks = range(count // BLOCK)
    for block in blocks:
        _write_pictures(folder, block)
    _write_vectors(vectors_beside(table), blocks)
    unfinished = table.with_suffix(".part")
    with unfinished.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["image", "text", "labels"])
        for block in blocks:
            writer.writerows(rows_of(block))
    return unfinished.replace(table)


def more_pictures(folder: Path, count: int, more: int) -> list[Path]:
    """The pictures that follow the first `count`."""
    _write_pictures(folder, count // BLOCK)
    return [folder / name for name in _names(count // BLOCK)[:more]]


def vectors_beside(table: Path) -> Path:
    return table.with_suffix(".npz")


def _names(block: int) -> list[str]:
    return [f"images/{block:04}/{block * BLOCK + row:07}.bmp" for row in range(BLOCK)]


def _subjects(block: int) -> list[np.ndarray]:
    """Each image's thing, colour and place. A few of each are common, and most are rare."""
    rng = np.random.default_rng([1, block])
    shares = (1 / np.arange(10, 10 + count) for count in (THINGS, COLOURS, PLACES))
    return [rng.choice(len(one), BLOCK, p=one / one.sum()) for one in shares]


def rows_of(block: int) -> Iterator[list[str]]:
    """Seven in ten have a caption, and every other one has a label."""
    for row, (name, thing, colour, place) in enumerate(
        zip(_names(block), *_subjects(block), strict=True)
    ):
        text = f"A {COLOUR_WORDS[colour]} {THING_WORDS[thing]} at the {PLACE_WORDS[place]}"
        yield [name, text * (row % 10 < 7), f"kind {thing % KINDS}" * (row % 2)]


def _write_pictures(folder: Path, block: int) -> None:
    paths = [folder / name for name in _names(block)]
    if paths[-1].exists():
        return
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng([0, block]).integers(250, size=(BLOCK, 3 * SIDE**2), dtype="u1")
    pixels[-COPIES:] = pixels[:COPIES] + 3
    Image.new("RGB", (SIDE, SIDE)).save(blank := io.BytesIO(), "BMP")
    header = blank.getvalue()[: -pixels.shape[1]]
    for path, picture in zip(paths, pixels, strict=True):
        path.write_bytes(header + picture.tobytes())


@cache
def _parts() -> tuple[np.ndarray, ...]:
    """The axes of the noise, and the direction of each thing, colour and place."""
    rng = np.random.default_rng(2)
    # As in a network's vectors, the variance of the nth direction falls as 1/n.
    spread = 1 / np.sqrt(np.arange(5, 5 + WIDTH))
    axes = np.linalg.qr(rng.standard_normal((WIDTH, WIDTH)))[0]
    axes = (axes * (spread / np.linalg.norm(spread))[:, None]).astype("f4")

    def directions(count: int) -> np.ndarray:
        return rng.standard_normal((count, WIDTH), "f4") @ axes

    things = 1.5 * directions(1) + directions(KINDS)[np.arange(THINGS) % KINDS]
    things += 0.7 * directions(THINGS)
    return axes, things, 0.4 * directions(COLOURS), 0.5 * directions(PLACES)


@cache
def word_directions() -> dict[str, np.ndarray]:
    _, things, colours, places = _parts()
    words = [*THING_WORDS, *COLOUR_WORDS, *PLACE_WORDS[:PLACES]]
    return dict(zip(words, [*(things - things.mean(axis=0)), *colours, *places], strict=True))


@lru_cache(maxsize=32)
def vectors_of(block: int) -> np.ndarray:
    axes, *parts = _parts()
    rows = sum(part[chosen] for part, chosen in zip(parts, _subjects(block), strict=True))
    rows += np.random.default_rng([3, block]).standard_normal((BLOCK, WIDTH), "f4") @ axes
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype("<f4")


def _write_vectors(target: Path, blocks: range) -> None:
    header = {"descr": "<f4", "fortran_order": False, "shape": (BLOCK * len(blocks), WIDTH)}
    with zipfile.ZipFile(target, "w") as archive:
        with archive.open("paths.npy", "w", force_zip64=True) as member:
            np.save(member, np.array([name for block in blocks for name in _names(block)]))
        with archive.open("vectors.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(member, header)
            for block in blocks:
                member.write(vectors_of(block).data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int, help="a multiple of 1,000")
    arguments = parser.parse_args()
    print(make_collection(arguments.folder, arguments.count))


if __name__ == "__main__":
    main()
