"""What `exiftool -json` and `exiftool -csv` list of photos."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from dtgui.sources.json_data import flatten, holds_objects
from dtgui.sources.photos.description import Description, is_typed_comment
from dtgui.sources.record import Columns
from dtgui.sources.tables.cells import listed
from dtgui.sources.tables.grid import Grid

_CAPTIONS = (
    *("Title", "ObjectName", "XPTitle", "Headline", "Description", "Caption-Abstract", "Caption"),
    *("ImageDescription", "XPSubject", "XPComment", "AltTextAccessibility"),
)
_COMMENTS = ("UserComment", "Comment")
_KEYWORDS = ("Subject", "Keywords", "XPKeywords")
_KEYWORD_PATHS = {"HierarchicalSubject": "|", "TagsList": "/", "LastKeywordXMP": "/"}
# Of its hundreds of other fields, those by which people filter.
_KEPT = (
    "DateTimeOriginal",
    "Make",
    "Model",
    "LensModel",
    "Rating",
    "Label",
    "Artist",
    "Creator",
    "City",
    "Country",
)
_WANTED = {"SourceFile", *_CAPTIONS, *_COMMENTS, *_KEYWORDS, *_KEYWORD_PATHS, *_KEPT}
_GROUP = re.compile(r".*[:.]")  # `XMP:Title` with -G, and nested with -g
_ROLES = Columns("SourceFile", ("text",), (), "")


def is_exiftool_json(value: Any) -> bool:
    return holds_objects(value) and "SourceFile" in value[0]


def exiftool_row(fields: Mapping[str, Any]) -> dict[str, str]:
    """One photo's name, its words, and the few other fields that are kept."""
    tags: dict[str, list[str]] = {}
    for name, cell in flatten(dict(fields)).items():
        if (tag := _GROUP.sub("", name)) in _WANTED and cell.strip():
            tags.setdefault(tag, []).append(cell)

    def cells(*names: str) -> list[str]:
        return [cell for name in names for cell in tags.get(name, ())]

    def items(*names: str) -> Iterator[str]:
        return (
            item.strip()
            for cell in cells(*names)
            for item in listed(cell) or re.split(", |;", cell)
        )

    paths = [item.split(sign) for name, sign in _KEYWORD_PATHS.items() for item in items(name)]
    captions = [*cells(*_CAPTIONS), *filter(is_typed_comment, cells(*_COMMENTS))]
    text = Description(captions, list(items(*_KEYWORDS)), paths).text()
    return {"SourceFile": "".join(cells("SourceFile")[:1]), "text": text} | {
        name: tags[name][0] for name in _KEPT if name in tags
    }


def exiftool_layout(grid: Grid) -> Grid | None:
    if grid.header[0] != "SourceFile" or "text" in grid.header:
        return None
    tags = {_GROUP.sub("", name) for name in grid.header}
    rows = ((number, exiftool_row(row)) for number, row in grid.named_rows())
    return with_exiftool_roles(
        grid.with_rows(rows, ["SourceFile", "text", *(name for name in _KEPT if name in tags)])
    )


def with_exiftool_roles(grid: Grid) -> Grid:
    return replace(grid, roles=_ROLES)
