"""Handing each file to its reader, and taking the images that no reader spoke of."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dtgui.errors import Cancelled, DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.sources.decoding import SourceError, system_reason
from dtgui.sources.finding import is_image_name
from dtgui.sources.formats import SIDECAR_SUFFIXES, reader_for, why_unread
from dtgui.sources.joining import join_by_image
from dtgui.sources.pages.pictures.assets import PageAssets
from dtgui.sources.photos.embedded import embedded_description
from dtgui.sources.plain_text import is_about_folder
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.claims import settle_claims

UNEXPECTED = "dtgui failed to read it"
_LISTED_ONE_BY_ONE = 3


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
    records = settle_claims(records, reading)
    records += list(_images_alone(images, records, reading))
    _report_passed_over(reading)
    return records


def _read(path: Path, reading: Reading) -> list[Record]:
    reader = reader_for(path.name)
    if reader is None:
        if not is_about_folder(path, reading):
            reading.pass_over(path, why_unread(path.name))
        return []
    try:
        return join_by_image(reader(path, reading), reading.pace.tick)
    except (SourceError, ImageError) as error:
        reason = str(error)
    except (DtguiError, Cancelled):  # such as a full disk, which is no fault of this file
        raise
    except MemoryError:
        reason = "there is not enough memory to read it"
    except OSError as error:
        reason = system_reason(error)
    except Exception as error:
        reason = f"{UNEXPECTED} ({type(error).__name__}: {error!s:.200})"
    reading.skip(path.name, reason, path)
    return []


def _report_passed_over(reading: Reading) -> None:
    """A thousand videos among the photos get one line."""
    for (suffix, reason), paths in reading.passed_over.items():
        if len(paths) > _LISTED_ONE_BY_ONE:
            kind = f"{suffix} files" if suffix else "files without a suffix"
            reading.skip(f"{paths[0].name} and {len(paths) - 1:,} more {kind}", reason, paths[0])
        else:
            for path in paths:
                reading.skip(path.name, reason, path)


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
        text = embedded_description(image, reading).text()
        if text or not spoken:
            yield Record(image, image, text)
