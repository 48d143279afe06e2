"""Categories from the folders that images are in."""

import re
from dataclasses import replace
from pathlib import Path

from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import distinct_labels, parse_split

_SAYS_NOTHING = re.compile(r"(?i)images?|imgs?|photos|pictures|pics|media|data|.*[_.]files")
_ARCHIVE_ENDING = re.compile(r"(?i)\.(zip|tgz|tar(\.\w+)?)$")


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
    return (record.source if image.is_relative_to(reading.unpack_folder) else image).parent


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
