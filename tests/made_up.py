"""A small collection of drawn pictures, the same every time."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

CATEGORIES = ("balls", "boxes", "crosses", "stripes")
SIZE = (96, 72)
_COLOURS = {
    "red": (205, 40, 40),
    "green": (30, 150, 60),
    "blue": (40, 70, 205),
    "yellow": (225, 190, 20),
}
_ADJECTIVES = {"balls": "round", "boxes": "square", "crosses": "thin", "stripes": "parallel"}


def picture(category, number, seed=0):
    """An image and its caption. Colours and ground say nothing of the category."""
    rng = np.random.default_rng([seed, CATEGORIES.index(category), number])
    # Each has a ground of its own, so that no two are near-copies.
    ground = rng.integers(130, 256, (4, 5, 3), np.uint8)
    image = Image.fromarray(ground).resize(SIZE, Image.Resampling.BICUBIC)
    colour = list(_COLOURS)[number // 2 % len(_COLOURS)]
    ink, draw = _COLOURS[colour], ImageDraw.Draw(image)
    for cell in rng.permutation(6)[:4].tolist():
        x, y = (
            rng.integers(-3, 4, 2) + np.array([16 + cell % 3 * 32, 18 + cell // 3 * 36])
        ).tolist()
        r = int(rng.integers(9, 14))
        if category == "balls":
            draw.ellipse((x - r, y - r, x + r, y + r), ink, "black")
        elif category == "boxes":
            draw.rectangle((x - r, y - r, x + r, y + r), ink, "black")
        elif category == "crosses":
            draw.line((x - r, y - r, x + r, y + r), ink, 3)
            draw.line((x - r, y + r, x + r, y - r), ink, 3)
        else:
            for row in range(y - r, y + r, 5):
                draw.line((x - r, row, x + r, row), ink, 2)
    return image, f"{_ADJECTIVES[category]} {colour} {category}"


def write_collection(folder, per_category=16, seed=0):
    """Write `images/balls_00.png`… and `pairs.csv`, and return the table's path.

    Even numbers are for training, and odd ones are held out.
    """
    (Path(folder) / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for category in CATEGORIES:
        for number in range(per_category):
            image, text = picture(category, number, seed)
            name = f"images/{category}_{number:02}.png"
            image.save(Path(folder) / name, compress_level=1)
            split = ("train", "test")[number % 2]
            rows.append({"image": name, "text": text, "labels": category, "split": split})
    return write_table(Path(folder) / "pairs.csv", rows)


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))
