"""YOLO's boxes, whose classes are numbers that another file gives names to."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import yaml

from dtgui.sources import limits
from dtgui.sources.annotations.named_images import annotation, with_images
from dtgui.sources.decoding import SourceError, damage_as, decode, read_bytes
from dtgui.sources.finding import NO_IMAGE_REASON, is_image_name
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import distinct_labels

_BOXES = re.compile(r"(?:\d+(?: -?[\d.e-]+){4,}+\s*+)++")
_CORNERS = re.compile(r" (?:-?\d+,){4}(\d+)")
CLASS_FILES = (
    "classes.txt",
    "_classes.txt",
    "_darknet.labels",
    "obj.names",
    "data.yaml",
    "dataset.yaml",
)
CLASS_FILE_REASON = "it lists the names of classes, and describes no image"
_LEVELS = 3  # from `train/labels/a.txt` up to `data.yaml`


def read_yolo(text: str, path: Path, reading: Reading) -> Iterable[Record] | None:
    """The records of a text file that belongs to a YOLO data set, and None for any other."""
    if path.name.lower() in CLASS_FILES and not reading.finder.twins(path):
        raise SourceError(CLASS_FILE_REASON)
    if path.name == "_annotations.txt" and _CORNERS.search(text):
        return _boxes_by_image(text, path, reading)
    if not _BOXES.fullmatch(text) and (text or "labels" not in path.parts[-3:-1]):
        return None
    numbers = (line.split()[0] for line in text.splitlines() if line.strip())
    labels = distinct_labels(_named(numbers, path, reading))
    images = reading.finder.twins(path) or _images_apart(path, reading)
    if not images:
        reading.pass_over(path, NO_IMAGE_REASON)
    return [Record(image, path, labels=labels) for image in images]


def _boxes_by_image(text: str, path: Path, reading: Reading) -> Iterator[Record]:
    """Keras's form: a line for each image, with its name and then its boxes."""
    records = []
    for line in text.splitlines():
        reading.pace.tick()
        if is_image_name(name := _CORNERS.sub("", line).strip()):
            records.append(
                annotation(name, path, (), _named(_CORNERS.findall(line), path, reading))
            )
    return with_images(records, path, reading)


def _images_apart(path: Path, reading: Reading) -> list[Path]:
    """`labels/a.txt` goes with `images/a.jpg`, and `labels/train` with `images/train`."""
    for above in path.parents[:2]:
        if above.name == "labels":
            folder = above.with_name("images") / path.parent.relative_to(above)
            return reading.finder.listing(folder).images_called(path.stem)
    return []


def _named(numbers: Iterable[str], path: Path, reading: Reading) -> list[str]:
    if not (distinct := list(dict.fromkeys(numbers))):
        return []
    listings = map(reading.finder.listing, path.parents[:_LEVELS])
    file = next(filter(None, (one.file(name) for one in listings for name in CLASS_FILES)), None)
    if file is None:
        raise SourceError(
            "it holds coordinates, and no data.yaml or classes.txt names their classes"
        )
    names = _class_names(read_bytes(file, limits.MB), file.suffix == ".yaml")
    if unknown := [number for number in distinct if number not in names]:
        reading.skip(path.name, f"{file.name} has no name for the class {unknown[0]}", path)
    return [names[number] for number in distinct if number in names]


@lru_cache(maxsize=8)
def _class_names(data: bytes, is_yaml: bool) -> dict[str, str]:
    with damage_as("the file that names its classes cannot be read"):
        # The base loader keeps a class called "no" or "007" as it is written.
        names = (
            yaml.load(data, yaml.BaseLoader)["names"]
            if is_yaml
            else decode(data).strip().splitlines()
        )
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {str(number): name for number, name in numbered if isinstance(name, str)}
