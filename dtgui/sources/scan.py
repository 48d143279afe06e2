"""Reading whatever files and folders the user names."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

from dtgui.errors import Cancelled, DtguiError
from dtgui.imaging.decode import RAW_SUFFIXES, ImageError
from dtgui.isolation import HelperProcess
from dtgui.progress import Progress, silent
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, known_encoding, system_reason
from dtgui.sources.finding import FileFinder, is_image_name, suffix_of, walk
from dtgui.sources.formats import SIDECAR_SUFFIXES, reader_for, why_unread
from dtgui.sources.pages.pictures import PageAssets
from dtgui.sources.photos.sidecars import photo_record, shown_by, with_photo_metadata
from dtgui.sources.plain_text import is_about_folder
from dtgui.sources.program_files import DerivedImages, is_hidden
from dtgui.sources.reading import Pace, Reading
from dtgui.sources.record import Options, Record, Remembered, Scan
from dtgui.sources.stamps import Stamp
from dtgui.sources.tables.cells import distinct_labels, parse_split
from dtgui.sources.tables.images import without_mistaken_records
from dtgui.sources.tables.table import require_chosen_columns

UNEXPECTED = "dtgui failed to read it"
_LISTED_ONE_BY_ONE = 3

_SAYS_NOTHING = re.compile(r"(?i)images?|imgs?|photos|pictures|pics|media|data|.*[_.]files")
_ARCHIVE_ENDING = re.compile(r"(?i)\.(zip|tgz|tar(\.\w+)?)$")


def scan(
    paths: Sequence[Path],
    options: Options,
    unpack_folder: Path,
    progress: Progress = silent,
    remembered: Remembered | None = None,
) -> Scan:
    """Find the pairs. Images that are inside another file are written under `unpack_folder`."""
    if options.encoding is not None:
        options = replace(options, encoding=known_encoding(options.encoding))
    pace = Pace(progress)
    helper = HelperProcess(pace.tick, limits.STALL_SECONDS)
    finder = FileFinder(pace.tick)
    reading = Reading(options, unpack_folder.resolve(), pace, finder, read_all, helper, remembered)
    for path in paths:
        pace.tick()
        try:
            _add(path, reading)
        except OSError as error:
            raise DtguiError(f"Cannot read {path}: {system_reason(error)}.") from error
    with closing(helper):
        records = read_all(reading)
    require_chosen_columns(reading)
    if options.folders_as_categories:
        records = with_folder_labels(records, reading)
    pace.report()
    skipped = list(dict.fromkeys(reading.skipped))
    encodings = list(reading.encodings.values())
    return Scan(
        paths, options, records, skipped, reading.tables, encodings, reading.files, reading.quoted
    )


def _add(path: Path, reading: Reading) -> None:
    if not path.exists():
        raise DtguiError(f"{path} does not exist.")
    if path.is_dir():
        _add_folder(path.resolve(), reading)
    elif not is_hidden(path.name):
        # A link keeps its own name and place, by which its caption is found.
        # Where letter case does not matter, `A.JPG` and `a.jpg` must not become two images.
        folder = path.parent.resolve()
        path = reading.finder.listing(folder).file(path.name) or folder / path.name
        reading.files[path] = None
        reading.named.add(path)


def _add_folder(root: Path, reading: Reading) -> None:
    def failed(folder: Path, error: OSError) -> None:
        reading.fail(folder.name, system_reason(error), folder)

    reading.roots.add(root)
    for folder, names in walk(root, reading.pace.tick, failed):
        if not folder.is_relative_to(reading.unpack_folder):
            for name in names:
                reading.pace.tick()
                reading.files[folder / name] = None


# Handing each file to its reader, and taking the images that no reader spoke of.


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
            images.append(_shot(path, reading))
        else:
            records += _read(path, reading)
            pace.done += 1
    images = list(dict.fromkeys(images))
    records += _from_unnamed_sidecars(images, reading)
    records = without_mistaken_records(records, reading)
    records += list(_images_alone(images, records, reading))
    _report_passed_over(reading)
    return list(with_photo_metadata(records, reading))


def _read(path: Path, reading: Reading) -> list[Record]:
    reader = reader_for(path.name)
    if reader is None:
        if not is_about_folder(path, reading):
            reading.pass_over(path, why_unread(path.name))
        return []
    try:
        said = (_about_shot(record, reading) for record in reader(path, reading))
        return join_by_image(said, reading.pace.tick)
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
    reading.fail(path.name, reason, path)
    return []


def _shot(image: Path, reading: Reading) -> Path:
    """A raw file and its JPEG are one picture."""
    is_raw = suffix_of(image.name) in RAW_SUFFIXES
    return shown_by(image, reading.finder.listing(image.parent)) if is_raw else image


def _about_shot(record: Record, reading: Reading) -> Record:
    image = record.image and _shot(record.image, reading)
    return record if image is record.image else replace(record, image=image)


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
    read, wanted = set[Path](), set(images)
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
                    yield from (record for record in said if record.image in wanted)


def _images_alone(images: list[Path], records: list[Record], reading: Reading) -> Iterator[Record]:
    has_text: dict[Path | None, bool] = {}
    for record in records:
        reading.pace.tick()
        has_text[record.image] = has_text.get(record.image) or bool(record.text)
    with_sidecar = {record.image: record.photo for record in records if record.photo}
    derived = DerivedImages(images)
    for image in images:
        reading.pace.tick()
        reading.pace.done += 1
        spoken = image in has_text
        if has_text.get(image) or (image in reading.left_out and not spoken):
            continue
        if not spoken and reading.was_met_in_folder(image) and (kind := derived.kind_of(image)):
            reading.pass_over(image, f"it is {kind} of another picture")
            continue
        photo = with_sidecar.get(image)
        own = (
            Record(image, image, photo.text, photo=photo) if photo else photo_record(image, reading)
        )
        if own.text or not spoken:
            yield own


# Making one record of all that a source says about an image.


def join_by_image(records: Iterable[Record], tick: Callable[[], None]) -> list[Record]:
    firsts: dict[Stamp | Path | str, Record] = {}
    repeated: dict[Stamp | Path | str, list[Record]] = {}
    for record in records:
        tick()
        # An exported row is about its stamp's picture, whatever file lies at its path by now.
        key = record.stamp if record.stamp and record.stamp.image else record.image or record.text
        first = firsts.setdefault(key, record)
        if first is not record:
            repeated.setdefault(key, [first]).append(record)
    while repeated:
        tick()
        key, group = repeated.popitem()
        firsts[key] = _join(group)
    return list(firsts.values())


def _join(group: list[Record]) -> Record:
    texts = [record for record in group if record.text]
    sides = {record.split for record in group}
    return replace(
        group[0],
        text="\n".join(dict.fromkeys(record.text for record in texts)),
        labels=distinct_labels(label for record in group for label in record.labels),
        # An image that any row holds out must not be trained on.
        split="test" if "test" in sides else "train" if "train" in sides else None,
        page=next((record.page for record in group if record.page), ""),
        shares_page_text=bool(texts) and all(record.shares_page_text for record in texts),
        shared_words=next((one.shared_words for one in group if one.shared_words), ""),
        groups=_joined_groups(group),
        # Where rows differ, the first counts.
        columns={name: cell for row in reversed(group) for name, cell in row.columns.items()},
        origins={key: origin for row in reversed(group) for key, origin in row.origins.items()},
    )


def _joined_groups(records: list[Record]) -> dict[str, tuple[str, ...]]:
    groups: dict[str, list[str]] = {}
    for record in records:
        for name, labels in record.groups.items():
            groups.setdefault(name, []).extend(labels)
    return {name: distinct_labels(labels) for name, labels in groups.items()}


# Categories from the folders that images are in.


def with_folder_labels(records: list[Record], reading: Reading) -> list[Record]:
    """Add `birds` for `birds/a.jpg`, and `animals/birds` where there is also `plants/trees`."""
    folders: list[Path | None] = []
    for record in records:
        reading.pace.tick()
        folders.append(_folder_of(record, reading))
    labels = _labels(set(filter(None, folders)), reading)
    labelled = []
    for record, folder in zip(records, folders, strict=True):
        reading.pace.tick()
        names = distinct_labels((*record.labels, labels[folder])) if folder else ()
        if len(names) > len(distinct_labels(record.labels)):
            record = replace(record, labels=names, folder_label=names[-1])
        labelled.append(record)
    return labelled


def _folder_of(record: Record, reading: Reading) -> Path | None:
    if record.image is None:
        return None
    image = reading.origins.get(record.image, record.image)
    is_cut_out = image.is_relative_to(reading.unpack_folder) or (
        reading.remembered and image.is_relative_to(reading.remembered.pictures)
    )
    return (record.source if is_cut_out else image).parent


def _labels(folders: set[Path], reading: Reading) -> dict[Path, str]:
    """Each folder's path from where the folders part ways."""
    if len(folders) == 1:
        [folder] = folders
        root = reading.root_of(folder)
        return {folder: _label(folder.parts[len(root.parts) :]) if root else ""}
    columns = zip(*(folder.parts for folder in folders), strict=False)
    alike = [len(set(names)) == 1 for names in columns]
    shared = [*alike, False].index(False)
    return {folder: _label(folder.parts[shared:]) for folder in folders}


def _label(parts: tuple[str, ...]) -> str:
    names = (_ARCHIVE_ENDING.sub("", part) for part in parts)
    return "/".join(n for n in names if not _SAYS_NOTHING.fullmatch(n) and not parse_split(n))
