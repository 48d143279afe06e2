"""Handing each file to its reader, and taking the images that no reader spoke of."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dtgui.sources.decoding import SourceError
from dtgui.sources.finding import is_image_name, suffix_of
from dtgui.sources.formats import ADVICE, SIDECAR_SUFFIXES, reader_for
from dtgui.sources.joining import join_by_image
from dtgui.sources.pages.pictures.assets import PageAssets
from dtgui.sources.photos.embedded import embedded_text
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record


def read_all(reading: Reading) -> list[Record]:
    pace = reading.pace
    pace.total += len(reading.files)
    assets = PageAssets(reading)
    records: list[Record] = []
    images: list[Path] = []
    for path in reading.files:
        pace.tick()
        if assets.holds(path):
            pace.done += 1
        elif is_image_name(path.name):
            images.append(path)
        else:
            records += _read(path, reading)
            pace.done += 1
    records += _from_unnamed_sidecars(images, reading)
    return records + list(_images_alone(images, records, reading))


def _read(path: Path, reading: Reading) -> list[Record]:
    if reader := reader_for(path.name):
        try:
            return join_by_image(reader(path, reading), reading.pace.tick)
        except SourceError as error:
            reading.skip(path.name, str(error), path)
        except MemoryError:
            reading.skip(path.name, "there is not enough memory to read it", path)
    elif advice := ADVICE.get(suffix_of(path.name)):
        reading.skip(path.name, f"dtgui does not read this format; {advice}", path)
    return []


def _from_unnamed_sidecars(images: list[Path], reading: Reading) -> Iterator[Record]:
    """An image that was named without its folder still gets the caption beside it."""
    read: set[Path] = set()
    walked = cache(lambda folder: folder in reading.roots or reading.root_of(folder))
    for image in images:
        reading.pace.tick()
        if walked(image.parent):
            continue
        listing = reading.finder.listing(image.parent)
        for stem in (image.stem, image.name):
            for sidecar in filter(None, (listing.file(stem + end) for end in SIDECAR_SUFFIXES)):
                if sidecar not in reading.files and sidecar not in read:
                    read.add(sidecar)
                    said = _read(sidecar, reading)
                    yield from (record for record in said if record.image in reading.files)


def _images_alone(images: list[Path], records: list[Record], reading: Reading) -> Iterator[Record]:
    has_text: dict[Path | None, bool] = {}
    for record in records:
        reading.pace.tick()
        has_text[record.image] = has_text.get(record.image) or bool(record.text)
    for image in images:
        reading.pace.tick()
        reading.pace.done += 1
        spoken = image in has_text
        if has_text.get(image) or (image in reading.left_out and not spoken):
            continue
        text = embedded_text(image)
        if text or not spoken:
            yield Record(image, image, text)
