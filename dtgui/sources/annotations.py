"""The exports of annotation tools: COCO, CVAT, Pascal VOC, YOLO and Roboflow."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import yaml
from defusedxml import ElementTree

from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, damage_as, decode, file_size, read_bytes, tidy
from dtgui.sources.finding import NO_IMAGE_REASON, is_image_name
from dtgui.sources.json_data import LISTS, cell_of, holds_objects, load_json, objects_in
from dtgui.sources.reading import Reading
from dtgui.sources.record import EMPTY, Columns, Record
from dtgui.sources.tables.cells import distinct_labels, list_cell, mostly, names_image, parse_split
from dtgui.sources.tables.grid import SAMPLE_ROWS, Grid
from dtgui.sources.tables.guessing import is_prose
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.names import plain_role, role_of

_BOXES = re.compile(r"(?:\d+(?: -?[\d.e-]+){4,}+\s*+)++")
_CORNERS = re.compile(r" (?:-?\d+,){4}(\d+)")
_CLASS_LISTS = ("classes.txt", "_classes.txt", "_darknet.labels")
CLASS_SUFFIXES = (".yaml", ".yml", ".names", ".labels")
CLASS_FILE_REASON = "it describes no image, and is read only for YOLO's names of classes"
_SETTINGS = ("cfg", "config", "configs", "data")
_LEVELS = 3  # from `set/train/labels` up to `set.yaml`

_NUMBER = re.compile(r"-?[\d.]+")
_FLAG = re.compile(r"[01](\.0)?")
_SET = re.compile(r"\s*1(\.0)?\s*")
_LOCATION = re.compile(r"<(loc|seg)_?\d+>")
_CORNER_COLUMNS = ("xmin", "ymin", "xmax", "ymax")


def _is_coco(value: Any) -> bool:
    if not isinstance(value, dict) or not holds_objects(value.get("images")):
        return False
    return "id" in value["images"][0] and isinstance(value.get("annotations"), LISTS)


def read_with_captions(path: Path, reading: Reading) -> bool:
    """Whether this is an instances file that the reader of its captions file takes along."""
    return _counterpart(path, "instances", "captions", reading) in reading.files


def read_coco(data: Any, path: Path, reading: Reading) -> Iterator[Record] | None:
    if not _is_coco(data):
        return None
    texts: dict[str, list[str]] = {}
    labels: dict[str, list[str]] = {}
    _add_coco(data, texts, labels, reading)
    if instances := _counterpart(path, "captions", "instances", reading):
        try:
            more = load_json(instances, reading)
            if not _is_coco(more):
                raise SourceError("it holds no COCO annotations")
            _add_coco(more, texts, labels, reading)
        except SourceError as error:
            reading.fail(instances.name, str(error), path)
    records = [annotation(name, path, captions, labels[name]) for name, captions in texts.items()]
    return with_images(records, path, reading)


def _add_coco(
    data: dict[str, Any],
    texts: dict[str, list[str]],
    labels: dict[str, list[str]],
    reading: Reading,
) -> None:
    """Add to the captions and the category names of each file name."""
    categories = {
        str(item.get("id")): item.get("name") for item in objects_in(data.get("categories"))
    }
    names = {}
    for item in objects_in(data.get("images")):
        reading.pace.tick()
        key = str(item.get("id"))
        names[key] = name = str(item.get("file_name") or item.get("filename") or key)
        texts.setdefault(name, [])
        labels.setdefault(name, [])
    for item in objects_in(data.get("annotations")):
        reading.pace.tick()
        if (owner := names.get(str(item.get("image_id")))) is None:
            continue
        if isinstance(caption := item.get("caption"), str):
            texts[owner].append(caption)
        if category := categories.get(str(item.get("category_id"))):
            labels[owner].append(str(category))


def _counterpart(path: Path, own: str, other: str, reading: Reading) -> Path | None:
    name, found = re.subn(own, other, path.name, flags=re.IGNORECASE)
    return reading.finder.listing(path.parent).file(name) if found else None


# FiftyOne's `labels.json`: by each image's name, a class, its number, or a list of objects.


def read_fiftyone(data: Any, path: Path, reading: Reading) -> Iterator[Record] | None:
    if not isinstance(data, dict) or data.keys() != {"classes", "labels"}:
        return None
    if not isinstance(data["labels"], dict) or not isinstance(data["classes"] or [], LISTS):
        return None
    classes = dict(enumerate(data["classes"] or ()))

    def labels(said: Any) -> Iterator[str]:
        for one in said if isinstance(said, LISTS) else [said]:
            label = one.get("label") if isinstance(one, dict) else one
            yield cell_of(classes.get(label, label) if isinstance(label, int) else label)

    records = [annotation(name, path, (), labels(said)) for name, said in data["labels"].items()]
    return with_images(records, path, reading)


# Annotations in XML: CVAT's for many images, and Pascal VOC's for one.


def read_xml(path: Path, reading: Reading) -> Iterator[Record]:
    file_size(path, limits.XML_BYTES)
    with damage_as("not valid XML"), reachable(path).open("rb") as stream:
        events = ElementTree.iterparse(stream, ("start", "end"))
        _, root = next(events)
        if root.tag not in ("annotations", "annotation"):
            raise SourceError("of XML files, only CVAT's and Pascal VOC's annotations are read")
        parts = _children(root, events, reading)
        if root.tag == "annotation":
            return _voc(parts, path, reading)
        records = list(_cvat(parts, path))
    if not records:
        raise SourceError("it annotates no images; from CVAT, export “CVAT for images”")
    return with_images(records, path, reading)


def _children(
    root: Element, events: Iterator[tuple[str, Element]], reading: Reading
) -> Iterator[Element]:
    """Each child of the root when it is whole. None is kept."""
    depth = held = 0
    for event, element in events:
        reading.pace.tick()
        depth, held = depth + (1 if event == "start" else -1), held + (event == "start")
        if held > limits.XML_ELEMENTS:
            raise SourceError(f"a part has more than the limit of {limits.XML_ELEMENTS:,} elements")
        if event == "end" and depth == 0:
            yield element
            root.clear()
            held = 0


def _cvat(parts: Iterator[Element], path: Path) -> Iterator[Record]:
    """Tags and shapes are labels. An attribute is text if it is called so, or is a sentence."""
    for image in parts:
        if image.tag != "image" or not image.get("name"):
            continue
        texts, labels, columns = [], [], {}
        for shape in image:
            label = shape.get("label", "")
            said = [(one.get("name", ""), one.text or "") for one in shape.findall("attribute")]
            worded = [text for name, text in said if role_of(name) == "text" or is_prose(text)]
            texts += worded
            columns.update(
                {name: text for name, text in said if name and text and text not in worded}
            )
            if not (worded and role_of(label) == "text"):  # a tag that only carries the caption
                labels.append(label)
        record = annotation(image.attrib["name"], path, texts, labels)
        yield replace(record, split=parse_split(image.get("subset", "")), columns=columns or EMPTY)


def _voc(parts: Iterator[Element], path: Path, reading: Reading) -> Iterator[Record]:
    name, labels = "", []
    for part in parts:
        if part.tag == "filename":
            name = (part.text or "").strip()
        elif part.tag == "object":
            labels.append(part.findtext("name") or "")
    record = annotation(name or path.stem, path, (), labels)
    # Files are renamed in pairs, and the name inside is then out of date.
    if twins := reading.finder.twins(path):
        return (replace(record, image=image, image_cell="") for image in twins)
    if TableImages(path, reading).candidates(path.stem):
        record = replace(record, image_cell=path.stem)
    return with_images([record], path, reading)


# YOLO's boxes, whose classes are numbers that another file gives names to.


def read_yolo(text: str, path: Path, reading: Reading) -> Iterable[Record] | None:
    """The records of a text file that belongs to a YOLO data set, and None for any other."""
    if path.name.lower() in _CLASS_LISTS and not reading.finder.twins(path):
        raise SourceError(CLASS_FILE_REASON)
    if path.name == "_annotations.txt" and _CORNERS.search(text):
        return _boxes_by_image(text, path, reading)
    if not _BOXES.fullmatch(text) and (text or not _labels_folder(path)):
        return None
    numbers = (line.split()[0] for line in text.splitlines() if line.strip())
    labels = distinct_labels(_named(numbers, path, reading))
    images = reading.finder.twins(path) or _images_for_labels(path, reading)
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


def _labels_folder(path: Path) -> Path | None:
    return next((above for above in path.parents if above.name.lower() == "labels"), None)


def _images_for_labels(path: Path, reading: Reading) -> list[Path]:
    """`labels/a.txt` goes with `images/a.jpg`, and `labels/train/day` with `images/train/day`."""
    finder, labels = reading.finder, _labels_folder(path)
    if not labels or not (images := finder.listing(labels.parent).subfolder("images")):
        return []
    inner = path.parent.relative_to(labels)
    if twins := finder.listing(images / inner).images_called(path.stem):
        return twins
    # One of the two may have no subfolders. Where both do, a namesake is another picture.
    found = [
        one for one in finder.anywhere(images, path.stem) if not inner.parts or one.parent == images
    ]
    return found if len({one.parent for one in found}) == 1 else []


def _named(numbers: Iterable[str], path: Path, reading: Reading) -> list[str]:
    if not (distinct := list(dict.fromkeys(numbers))):
        return []
    file, names = _classes_for(path, reading)
    if unknown := [number for number in distinct if number not in names]:
        reading.skip(path.name, f"{file.name} has no name for the class {unknown[0]}", path)
    return [names[number] for number in distinct if number in names]


class _Classes(NamedTuple):
    names: dict[str, str]  # by number
    folders: frozenset[str] = frozenset()  # those that a YAML file names as its data set's


def _classes_for(path: Path, reading: Reading) -> tuple[Path, dict[str, str]]:
    """The nearest file that names classes. Of several, the one that names this data set."""
    for folder, files in _class_files(path, reading):
        read = {
            file: _classes_in(file, file.stat().st_mtime_ns)
            for file in files
            if file_size(file) < limits.MB
        }
        if not (read := {file: classes for file, classes in read.items() if classes.names}):
            continue
        below = set(path.parent.relative_to(folder).parts)
        fit = {
            file: (
                len(below & {file.stem, *classes.folders}),
                file.stem in ("data", "dataset", "classes"),
            )
            for file, classes in read.items()
        }
        best, *rivals = [file for file in read if fit[file] == max(fit.values())]
        if other := next((one for one in rivals if read[one].names != read[best].names), None):
            raise SourceError(f"{best.name} and {other.name} name its classes differently")
        return best, read[best].names
    raise SourceError("it holds coordinates, and no data.yaml or classes.txt names their classes")


def _class_files(path: Path, reading: Reading) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder above the labels, with its own such files, and then with those in its `cfg`."""
    top = _labels_folder(path) or path.parent
    for folder in path.parents[: len(path.parent.parts) - len(top.parts) + 1 + _LEVELS]:
        listing = reading.finder.listing(folder)
        lists = filter(None, map(listing.file, _CLASS_LISTS))
        yield folder, [*lists, *listing.files_ending(*CLASS_SUFFIXES)]
        for settings in filter(None, map(listing.subfolder, _SETTINGS)):
            files = reading.finder.listing(settings).files_ending(*CLASS_SUFFIXES)
            yield folder, [file for file in files if file in reading.files]


@lru_cache(maxsize=64)
def _classes_in(file: Path, _modified: int) -> _Classes:
    """Without names if the file is about something else, as most YAML is."""
    try:
        text = decode(read_bytes(file, limits.MB))
        if file.suffix.lower() not in (".yaml", ".yml"):
            return _Classes({str(n): name for n, name in enumerate(text.strip().splitlines())})
        # The base loader keeps a class called "no" or "007" as it is written.
        settings = yaml.load(text, yaml.BaseLoader)
    except (SourceError, yaml.YAMLError, RecursionError):
        return _Classes({})
    if not isinstance(settings, dict) or not isinstance(
        names := settings.get("names"), dict | list
    ):
        return _Classes({})
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    places = [
        place for key in ("path", "train", "val") if isinstance(place := settings.get(key), str)
    ]
    return _Classes(
        {str(number): name for number, name in numbered if isinstance(name, str)},
        frozenset(part for place in places for part in re.split(r"[/\\]", place)),
    )


# The tables among Roboflow's exports that do not say what their columns are.


def one_hot_layout(grid: Grid) -> Grid | None:
    """`_classes.csv`: the image, and a column of 0 and 1 for each class."""
    images = [name for name in grid.header if mostly(grid.sampled(name), names_image)]
    flags = [name for name in grid.header if _holds_flags(grid.sampled(name))]
    if len(images) != 1 or not flags or not grid.has_header:
        return None
    others = [name for name in grid.header if name not in flags]
    # Beside captions or labels, such columns say other things, as "in stock" does.
    has_roles = any(
        role_of(name) in ("text", "labels") or mostly(grid.sampled(name), is_prose)
        for name in others
        if name not in images
    )
    by_roboflow = ".rf." in grid.sampled(images[0])[0]
    if has_roles or not (by_roboflow or (len(flags) > 1 and not any(map(plain_role, flags)))):
        return None
    classes = [name for name in flags if name != "Unlabeled"]
    rows = (
        (number, row | {"labels": list_cell(name for name in classes if _SET.fullmatch(row[name]))})
        for number, row in grid.named_rows()
    )
    grid = grid.with_rows(rows, (*others, "labels"))
    return replace(grid, roles=Columns(images[0], labels=("labels",)))


def _holds_flags(cells: list[str]) -> bool:
    return bool(cells) and all(map(_FLAG.fullmatch, cells))


def box_layout(grid: Grid) -> Grid | None:
    """A row for each box: TensorFlow's with a header, and RetinaNet's without one."""
    if len(corners := grid.called(*_CORNER_COLUMNS)) == 4:
        return grid.with_rows(
            grid.named_rows(), [name for name in grid.header if name not in corners]
        )
    if grid.has_header or len(grid.header) != 6:
        return None
    image, *numbers, label = grid.header
    if not all(mostly(grid.sampled(name), _NUMBER.fullmatch) for name in numbers) or mostly(
        grid.sampled(label), is_prose
    ):
        return None
    return replace(
        grid.with_rows(grid.named_rows(), (image, label)), roles=Columns(image, (), (label,))
    )


def prompt_layout(grid: Grid) -> Grid | None:
    """For PaliGemma and Florence: a prompt, and an answer that is words or labelled boxes."""
    if grid.header != ("image", "prefix", "suffix"):
        return None
    if not any(map(_LOCATION.search, grid.sampled("suffix"))):
        return replace(grid, roles=Columns("image", ("suffix",)))
    rows = (
        (number, row | {"suffix": _LOCATION.sub(";", row["suffix"])})
        for number, row in grid.named_rows()
    )
    return replace(grid.with_rows(rows), roles=Columns("image", (), ("suffix",)))


# Records for a file that says things of images by their names, and has no columns to choose.


def annotation(name: str, source: Path, texts: Iterable[str], labels: Iterable[str]) -> Record:
    """A record that has its image's name, and not yet its file."""
    text = "\n".join(dict.fromkeys(filter(None, map(tidy, texts))))
    return Record(None, source, text, distinct_labels(dict.fromkeys(labels)), image_cell=name)


def with_images(records: Sequence[Record], path: Path, reading: Reading) -> Iterator[Record]:
    images = TableImages(path, reading)
    images.learn_folders(record.image_cell for record in records[:SAMPLE_ROWS])
    for record in records:
        images.expect(record.image_cell)
    for record in records:
        reading.pace.tick()
        image = images.find(record.image_cell, [record.split or ""])
        if isinstance(image, Path):
            yield replace(record, image=image)
        else:
            reading.skip(record.image_cell, image, path)
