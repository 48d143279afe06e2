"""dtgui's own table of pairs: a record as a row, and a row as a record again."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

from dtgui.sources.decoding import SourceError
from dtgui.sources.record import DEFAULT_GROUP, Columns, LabelOrigin, OriginKind, Record, label_key
from dtgui.sources.stamps import Stamp, digests_of, pack_digests, unpack_digests, value_digests
from dtgui.sources.tables.cells import names_image, parse_split, split_labels

PAIR_COLUMNS = ("image", "text", "labels", "split", "suggested", "page", "shares_page_text")
PAIR_ROLES = Columns("image", ("text",), ("labels",), "")

_IMAGE_CELL = "image_in_source"
_FILE = "dtgui_file"  # the image's path from the table's folder
STAMP_COLUMN = "dtgui_stamp"
_FOR_LACK_OF_TEXT = "held out for lack of text"
_GROUP, _ORIGIN = "group: ", "origin: "  # before a group's name
_COLUMN = "column: "  # before the name of a user's column that could be taken for one of ours
_LABEL_ORIGIN = re.compile(
    r"(.*): (imported|user|suggested|predicted)(?: (\d(?:\.\d+)?(?:e-\d+)?))?"
)

LABEL_TABLE_MARK = "dtgui_split"  # no table of the user's has a column of this name

# What each table of results is called, and a test of its set of column names. A spreadsheet may
# have added or moved columns since. A new export adds its line here.
RESULT_TABLES: dict[str, Callable[[set[str]], bool]] = {
    "results": {LABEL_TABLE_MARK}.issubset,
    "neighbours": {"image", "rank", "neighbour", "distance"}.issubset,
    "findings": {"finding", "proposed_label", "copy_of"}.issubset,
    "errors": {"category", "held_out_images", "known_each_side"}.issubset,
    "vectors": lambda names: names >= {"image", "v0", "v1"} or names == {"image", "v0"},
}


def holds_pairs(header: Sequence[str]) -> bool:
    """In whatever order, and whatever columns a spreadsheet has added."""
    marks = {"shares_page_text", STAMP_COLUMN, _ORIGIN + DEFAULT_GROUP}
    return not marks.isdisjoint(map(_as_exported, header))


def pair_header(header: Sequence[str]) -> tuple[str, ...]:
    """The header of a table of pairs, with dtgui's own names as it writes them."""

    def respelt(name: str) -> str:
        plain = _as_exported(name)
        return plain if is_pair_column(plain) and plain not in header else name

    names = tuple(map(respelt, header))
    for needed in PAIR_COLUMNS[:3]:
        if needed not in names:
            raise SourceError(f"these exported pairs have lost their column “{needed}”")
    return names


def _as_exported(name: str) -> str:
    """`dtgui_stamp` for `Dtgui Stamp`, and `group: Kind` for `Group:Kind`."""
    own, colon, group = name.partition(":")
    own = "_".join(re.split(r"[\s_-]+", own.strip().lower()))
    group = DEFAULT_GROUP if label_key(group) == DEFAULT_GROUP else group.strip()
    return f"{own}: {group}" if colon else own


def pair_row(record: Record, image: str, file: str) -> dict[str, object]:
    suggested = [
        label
        for label in record.labels
        if record.origin_of(DEFAULT_GROUP, label).kind == "suggested"
    ]
    cells = (image, record.text, record.labels, record.split or "", suggested, record.page)
    row: dict[str, object] = dict(zip(PAIR_COLUMNS, (*cells, record.shares_page_text), strict=True))
    row.update((_GROUP + group, labels) for group, labels in record.groups.items())
    for group, labels in record.labels_by_group().items():
        row[_ORIGIN + group] = [
            _with_origin(name, record.origin_of(group, name)) for name in labels
        ]
    if record.image_cell:
        row[_IMAGE_CELL] = record.image_cell
    for name, cell in record.columns.items():
        row[_COLUMN + name if is_pair_column(name) or name.startswith(_COLUMN) else name] = cell
    row[_FILE] = file
    if record.stamp:
        fields = _fields(record) | {"image": [image], _FILE: [file]}
        said = unpack_digests(record.stamp.said) | digests_of(fields)
        row[STAMP_COLUMN] = str(record.stamp._replace(said=pack_digests(said)))
    return row


def held_out_for_lack_of_text(stamp: Stamp) -> Stamp:
    """Its row's split is then nobody's choice, and a caption that is typed there is trained on."""
    return stamp._replace(said=pack_digests(digests_of({_FOR_LACK_OF_TEXT: ["yes"]})))


def with_files(row: dict[str, str]) -> dict[str, str]:
    """The row with its file's path for an image. If the user has named another, it has no stamp."""
    image, file = row["image"], row.get(_FILE, "")
    if stamp := Stamp.parse(row.get(STAMP_COLUMN, "")):
        if value_digests([image]) != stamp.had("image") and (names_image(image) or not file):
            return row | {STAMP_COLUMN: ""}
        if file and value_digests([file]) != stamp.had(_FILE):
            return row | {"image": file, STAMP_COLUMN: ""}
    return row | {"image": file or image}


# The fields of a row that a stamp has digests of.


def label_field(group: str) -> str:
    return f"labels {label_key(group)}"


def predicted_field(group: str) -> str:
    return f"predicted {label_key(group)}"


def cell_field(column: str) -> str:
    return f"cell {column}"


def label_fields_of(record: Record, group: str) -> dict[str, list[str]]:
    labels = record.labels_by_group()[group]
    return _label_fields(group, {label: record.origin_of(group, label).kind for label in labels})


def _label_fields(group: str, kinds: Mapping[str, str]) -> dict[str, list[str]]:
    return {
        label_field(group): list(map(label_key, kinds)),
        predicted_field(group): [label_key(one) for one in kinds if kinds[one] == "predicted"],
    }


def _fields(record: Record) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {"text": [record.text], "split": [record.split or ""]}
    fields.update((cell_field(name), [cell]) for name, cell in record.columns.items())
    for group in record.labels_by_group():
        fields |= label_fields_of(record, group)
    return fields


def _stamp_of(row: Mapping[str, str]) -> Stamp | None:
    """A row without one still lists its labels as they were exported, in its columns of origins."""
    if stamp := Stamp.parse(row.get(STAMP_COLUMN, "")):
        return stamp
    fields: dict[str, list[str]] = {}
    for name in (name for name in row if name.startswith(_ORIGIN)):
        matches = filter(None, map(_LABEL_ORIGIN.fullmatch, split_labels(row[name])))
        fields |= _label_fields(name.removeprefix(_ORIGIN), {one[1]: one[2] for one in matches})
    # In a table with stamps, such a row may be a copy of another picture's.
    return (
        Stamp(said=pack_digests(digests_of(fields))) if fields and STAMP_COLUMN not in row else None
    )


# Reading a row.


def pair_record(row: Mapping[str, str], source: Path) -> Record:
    """The row's record, still without its image. Its text is kept to the letter."""
    labels = split_labels(row["labels"])
    groups = {
        name.removeprefix(_GROUP): split_labels(cell)
        for name, cell in row.items()
        if name.startswith(_GROUP)
    }
    origins = {
        (group, label): origin
        for group, names in {DEFAULT_GROUP: labels, **groups}.items()
        for label, origin in _origins(row, group, names)
        if origin.kind != "imported"
    }
    stamp, split = _stamp_of(row), parse_split(row.get("split", ""))
    if stamp and split == "test" and stamp.had(_FOR_LACK_OF_TEXT):
        split = None
    cells = {
        name.removeprefix(_COLUMN): cell for name, cell in row.items() if not is_pair_column(name)
    }
    return Record(
        image=None,
        source=source,
        text=row["text"],
        labels=labels,
        split=split,
        page=row.get("page", ""),
        shares_page_text=row.get("shares_page_text", "").lower() in ("yes", "true"),
        groups=groups,
        columns={
            name: cell
            for name, cell in cells.items()
            if cell.strip() or (stamp and stamp.had(cell_field(name)))  # it was emptied
        },
        image_cell=row.get(_IMAGE_CELL, ""),
        origins=origins,
        exported=True,
        stamp=stamp,
    )


def is_pair_column(name: str) -> bool:
    return name in (*PAIR_COLUMNS, _IMAGE_CELL, _FILE, STAMP_COLUMN) or name.startswith(
        (_GROUP, _ORIGIN)
    )


def _with_origin(label: str, origin: LabelOrigin) -> str:
    confidence = "" if origin.confidence is None else f" {float(origin.confidence)}"
    return f"{label}: {origin.kind}{confidence}"


def _origins(
    row: Mapping[str, str], group: str, labels: Sequence[str]
) -> Iterator[tuple[str, LabelOrigin]]:
    if _ORIGIN + group in row:
        matches = map(_LABEL_ORIGIN.fullmatch, split_labels(row[_ORIGIN + group]))
        known = {
            label_key(match[1]): LabelOrigin(
                cast(OriginKind, match[2]), float(match[3]) if match[3] else None
            )
            for match in filter(None, matches)
        }
        otherwise = LabelOrigin("user")  # it was typed into the table after the export
    else:  # earlier versions wrote only which labels were suggested
        suggested = split_labels(row.get("suggested", "")) if group == DEFAULT_GROUP else ()
        known = dict.fromkeys(map(label_key, suggested), LabelOrigin("suggested"))
        otherwise = LabelOrigin("imported")
    return ((label, known.get(label_key(label), otherwise)) for label in labels)


# Telling the tables that dtgui wrote from the user's own.


def is_own_table(header: Sequence[str]) -> bool:
    return holds_pairs(header) or any(fits(set(header)) for fits in RESULT_TABLES.values())


def refuse_own_table(header: Sequence[str], in_folder: bool) -> None:
    """Results are never a source. Pairs are, when the user names their file."""
    if holds_pairs(header):
        if in_folder:
            raise SourceError(
                "dtgui exported these pairs, so they were left out;"
                " import the file by itself to apply your changes to it"
            )
        return
    for kind, fits in RESULT_TABLES.items():
        if fits(set(header)):
            raise SourceError(f"dtgui exported these {kind}, so they were left out")
