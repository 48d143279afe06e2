"""Merging a table of pairs that dtgui exported and the user edited.

Each cell has three versions: the export's, the table's and the project's. Only a cell that was
changed in the table is applied. If the project's has changed too, that is a conflict, and it stays.
"""

import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from posixpath import basename
from typing import Any

from dtgui.batches import in_batches
from dtgui.progress import Progress
from dtgui.project import exported as stored
from dtgui.project.content.categories import category_known_as, insert_category
from dtgui.project.content.edits import give_label, restore_predictions, take_label, write_text
from dtgui.project.content.files import known_files
from dtgui.project.content.label_groups import group_known_as
from dtgui.project.content.split import choose_side
from dtgui.project.exported import FORMER, NO_STAMP, UNCERTAIN, GroupNames, ImageState, MergedRow
from dtgui.project.imported import derive
from dtgui.project.project import Project
from dtgui.project.source_labels import group_called
from dtgui.project.sql import storable
from dtgui.sources.record import Record, clean_label, label_key
from dtgui.sources.stamps import (
    Stamp,
    digests_of,
    field_digest,
    pack_digests,
    unpack_digests,
    value_digests,
)
from dtgui.sources.tables.addresses import common_start
from dtgui.sources.tables.pairs import cell_field, label_field, label_fields_of, predicted_field
from dtgui.sources.tables.resaving import is_resaved
from dtgui.workflow.importing.report import Change

_NOTHING: frozenset[bytes] = frozenset()
# In place of a value's digest, where an empty set would be left out.
_EMPTY, _UNKNOWN = value_digests(["\0empty"]), value_digests(["\0unknown"])


def sort_out_edits(
    project: Project, records: Sequence[Record], sources: Collection[str], progress: Progress
) -> tuple[dict[int, Record], list[Record]]:
    """The rows whose stamps name images of the project, by image, and all other records.

    So it does not matter where the table or the pictures lie now. `sources` are the project's.
    """
    edits: dict[int, Record] = {}
    others: list[Record] = []
    adrift: list[Record] = []
    is_source = cache(lambda table: storable(project.stored_path(table)) in sources)
    with project.reading() as connection:
        for batch in in_batches(records, "Listing files", progress):
            for record in batch:
                stamp = record.stamp
                ours = stamp is not None and _is_from(project, stamp)
                if not stamp or (not ours and is_source(record.source)):
                    others.append(record)
                elif not stamp.project:
                    (adrift if record.image and not record.image.exists() else others).append(
                        record
                    )
                elif record.image is None:
                    others += [record] * (not ours or stamp.had("text") != _digests(record.text))
                elif image := _image_of(connection, stamp, ours, record.image.name):
                    edits[image] = record
                else:
                    others.append(record)
    found = _by_ending(project, adrift) if adrift else {}
    placed = set(map(id, found.values()))
    return found | edits, others + [row for row in adrift if id(row) not in placed]


def _by_ending(project: Project, rows: list[Record]) -> dict[int, Record]:
    """The images of a table without stamps that has moved: those whose paths end as its own do.

    Another collection may have the same names, so most of the texts must agree as well.
    """
    by_name = defaultdict(list)
    for path, file in known_files(project).items():
        by_name[basename(path)].append((path.split("/")[::-1], file.id))
    found = {}
    for row in rows:
        parts = row.image.parts[::-1] if row.image else ("",)
        fits = {image: common_start(parts, tuple(own)) for own, image in by_name[parts[0]]}
        if image := _best(fits):
            found[image] = row
    with project.reading() as connection:
        texts = stored.texts_of(connection, found)
    agree = [_digests(found[image].text) == _digests(text) for image, text in texts.items()]
    return found if 2 * sum(agree) > len(agree) else {}


def _best(fits: Mapping[int, Any]) -> int | None:
    """None if two fit equally well."""
    top = max(fits.values(), default=None)
    best = [image for image, fit in fits.items() if fit == top]
    return best[0] if len(best) == 1 else None


def _is_from(project: Project, stamp: Stamp) -> bool:
    return bool(stamp.project) and project.id.startswith(stamp.project)


def _image_of(connection: sqlite3.Connection, stamp: Stamp, ours: bool, name: str) -> int | None:
    """An id alone is not enough, as a copy of the project gives the same ids to other pictures."""
    own_id = stamp.image if ours else 0
    fits = {
        image: (image == own_id and is_same, basename(path) == name, is_same)
        for image, path, is_same in stored.images_like(connection, own_id, stamp.picture)
    }
    return _best(fits)


def _digests(cell: str) -> frozenset[bytes]:
    return value_digests([storable(cell)])


@contextmanager
def noting_former_values(connection: sqlite3.Connection, ids: Collection[int]) -> Iterator[None]:
    """Around the sources' changes to these images, which a table from before must not revert."""
    before = {row[0]: row for row in stored.said_values(connection, ids)}
    yield
    changed = {row[0]: row for row in stored.said_values(connection, ids) if row != before[row[0]]}
    noted = {
        one.image: one.said
        for one in stored.merged_rows(connection, changed)
        if one.source == FORMER
    }
    for image, row in changed.items():
        was, now = (_fields(*one[1:]) for one in (before[image], row))
        former = unpack_digests(noted.get(image, b""))
        for field in (one for one in was.keys() | now.keys() if was.get(one) != now.get(one)):
            key = field_digest(field)
            former[key] = former.get(key, _NOTHING) | (_digests(was.get(field, "")) or _EMPTY)
        stored.note_merged(
            connection, [MergedRow(image, FORMER, NO_STAMP, pack_digests(former), 0)]
        )


def _fields(text: str, held_out: int | None, cells: str) -> dict[str, str]:
    side = "" if held_out is None else "test" if held_out else "train"
    named = {cell_field(name): cell for name, cell in json.loads(cells).items()}
    return {"text": text, "split": side, **named}


class TableMerge:
    """Applies rows to their images. Sides are chosen, and left for the caller to settle.

    `brought` are the images of which the table is a source, and `new` those that it has just added.
    """

    def __init__(
        self,
        project: Project,
        connection: sqlite3.Connection,
        brought: Collection[int],
        new: Collection[int],
    ) -> None:
        self._project, self._connection = project, connection
        self._brought, self._new = brought, new
        self._stored = cache(lambda table: storable(project.stored_path(table)))
        self._is_gone = cache(lambda source: not project.locate(source).exists())
        self._number = stored.merges_so_far(connection) + 1
        self._had_categories = stored.has_categories(connection)
        self._labels = _LabelEdits(connection)
        self._sides: dict[bool, list[int]] = {False: [], True: []}
        self._with_new_cells: list[int] = []
        self.conflicts: list[Change] = []

    def apply(
        self, rows: Mapping[int, Record], by_stamp: Collection[int], progress: Progress
    ) -> None:
        """The rows that are not `by_stamp` have found their images by their files."""
        connection = self._connection
        columns: dict[Path, set[str]] = defaultdict(set)
        for row in rows.values():
            columns[row.source].update(row.columns)
        misplaced = _misplaced(connection, rows)
        for batch in in_batches(rows, "Applying your changes", progress):
            earlier = defaultdict(list)
            for merged in stored.merged_rows(connection, batch):
                earlier[merged.image].append(merged)
            for image, state in stored.image_states(connection, batch).items():
                row = rows[image]
                fits = image not in misplaced and (image in by_stamp or _may_be_about(row, state))
                if fits or image in self._brought:
                    self._merge(state, row, sorted(columns[row.source]), earlier[image])
                else:
                    reason = "not changed, as its row may be about another picture"
                    self.conflicts.append(Change("conflict", basename(state.path), "", reason))
        self._labels.apply()
        derive(connection, self._with_new_cells, progress)
        for held_out, images in self._sides.items():
            if images:
                choose_side(connection, images, held_out)

    def _merge(
        self, state: ImageState, row: Record, columns: list[str], earlier: list[MergedRow]
    ) -> None:
        stamp, source = row.stamp or Stamp(), self._stored(row.source)
        mark = zlib.crc32(str(stamp).encode()) if stamp.project else 0
        # The table may have been imported before, here or where it lay then, and edited further.
        alike = [one for one in earlier if one.stamp == mark]
        last = [one for one in alike if one.source == source] or [
            one for one in alike if self._is_gone(one.source)
        ]
        exported = None
        if _is_from(self._project, stamp) and state.id not in self._new:
            exported = unpack_digests(stamp.said)
        if last:
            base = dict(unpack_digests(last[-1].said))
        elif exported is None:
            base = self._likely_base(state, row) | self._outdated(state, row, columns, earlier)
        else:
            base = dict(exported)
        versions = _Versions(state, base, exported, self.conflicts)
        before = dict(base) if last or exported is not None else None

        if versions.is_edit("text", "text", row.text, state.text):
            write_text(self._connection, state.id, row.text)
        side = "test" if state.held_out else "train"
        chosen = None if state.id in self._brought else row.split  # a source lists it anyway
        if chosen and versions.is_edit("split", "split", chosen, side, even_if_same=True):
            self._sides[chosen == "test"].append(state.id)
        cells = {
            storable(name): storable(row.columns.get(name, ""))
            for name in columns
            if versions.is_edit(
                cell_field(name), name, row.columns.get(name, ""), state.cells.get(name, "")
            )
        }
        if cells:
            stored.edit_cells(self._connection, state.id, cells)
            self._with_new_cells.append(state.id)
        for title in row.labels_by_group():
            self._labels.merge(versions, row, title, state.id in self._brought)
        if (base := {field: values for field, values in base.items() if values}) != before:
            merged = MergedRow(state.id, source, mark, pack_digests(base), self._number)
            stored.note_merged(self._connection, [merged])

    def _likely_base(self, state: ImageState, row: Record) -> dict[bytes, frozenset[bytes]]:
        """For another project's table, or an old one: the image as it is without the user's edits.

        The table then gives way wherever the user has made an edit of their own.
        """
        said = stored.unedited(self._connection, state.id)
        text = "\n".join(dict.fromkeys(said.texts)) if state.text_edited else state.text
        fields: dict[str, Iterable[str]] = {"text": [text]}
        fields.update((cell_field(name), [cell]) for name, cell in said.cells.items())
        if row.split == "test" and not row.text.strip():
            fields["split"] = ["test"]  # as is every image without text
        elif not state.side_chosen:
            fields["split"] = ["test" if state.held_out else "train"]
        elif row.split and state.held_out == (row.split == "test"):
            fields["split"] = [row.split]
        old = row.stamp if row.stamp and not row.stamp.project else None
        lists_labels = old and self._had_categories and state.id not in self._new
        for title in () if lists_labels else row.labels_by_group():
            names = self._labels.names_in(title).names
            kinds = {one: origin.kind for one, origin in state.labels.items() if one in names}
            theirs = [one for one, kind in kinds.items() if kind in ("imported", "predicted")]
            theirs += said.removed_labels & names.keys()
            guessed = [one for one, kind in kinds.items() if kind == "predicted"]
            fields[label_field(title)] = [label_key(names[one]) for one in theirs]
            fields[predicted_field(title)] = [label_key(names[one]) for one in guessed]
        base = digests_of(fields)
        if old and lists_labels:  # its columns of origins list the labels as they were exported
            base |= unpack_digests(old.said)
        return base

    def _outdated(
        self, state: ImageState, row: Record, columns: list[str], earlier: list[MergedRow]
    ) -> dict[bytes, frozenset[bytes]]:
        """The base of the cells that may differ only because a source has changed since.

        A value that a source once gave is no edit. Any other is a conflict.
        """
        noted = {one.source: one.said for one in earlier}
        former = unpack_digests(noted.get(FORMER, b""))
        uncertain = not (row.stamp and row.stamp.project) and (
            UNCERTAIN in noted or stored.took_a_name(self._connection, state.id)
        )
        cells = {"text": (row.text, state.text)}
        for name in columns:
            cells[cell_field(name)] = row.columns.get(name, ""), state.cells.get(name, "")
        if row.split and state.side_listed:
            cells["split"] = row.split, "test" if state.held_out else "train"
        base = {}
        for field, (typed, now) in cells.items():
            key, theirs = field_digest(field), _digests(typed)
            if theirs != _digests(now) and (uncertain or key in former):
                base[key] = theirs if (theirs or _EMPTY) <= former.get(key, _NOTHING) else _UNKNOWN
        return base


def _misplaced(connection: sqlite3.Connection, rows: Mapping[int, Record]) -> set[int]:
    """The images of a table without stamps, if their files have since taken one another's names.

    That shows where an image's text has left its own row for another. Rows are then trusted only
    if they have their image's text.
    """
    old = {i: _digests(row.text) for i, row in rows.items() if row.stamp and not row.stamp.project}
    own = {image: _digests(text) for image, text in stored.texts_of(connection, old).items()}
    differing = [image for image in old if old[image] != own.get(image, _NOTHING)]
    elsewhere = {old[image] for image in differing}
    if not any(own.get(image) in elsewhere for image in differing):
        return set()
    return {image for image in old if old[image] != own.get(image)}


def _may_be_about(row: Record, state: ImageState) -> bool:
    return row.stamp is None or state.hash.startswith(row.stamp.picture)


class _Versions:
    """Compares one row, field by field. `base` is brought up to date with what is merged."""

    def __init__(
        self,
        state: ImageState,
        base: dict[bytes, frozenset[bytes]],
        exported: Mapping[bytes, frozenset[bytes]] | None,
        conflicts: list[Change],
    ) -> None:
        self.state, self._base, self._exported = state, base, exported
        self._conflicts = conflicts

    def had(self, field: str) -> frozenset[bytes]:
        return self._base.get(field_digest(field), _NOTHING)

    def is_as_exported(self, field: str, values: frozenset[bytes]) -> bool:
        exported = self._exported
        return exported is not None and exported.get(field_digest(field), _NOTHING) == values

    def merged(self, field: str, values: frozenset[bytes]) -> None:
        self._base[field_digest(field)] = values

    def conflict(self, title: str, ours: str, theirs: str) -> None:
        said = (
            f"kept, though the table says “{theirs}”"
            if theirs
            else "kept, though the table has none"
        )
        name = basename(self.state.path)
        self._conflicts.append(Change("conflict", name, f"{title}: {ours or 'none'}", said))

    def is_edit(
        self, field: str, title: str, typed: str, now: str, even_if_same: bool = False
    ) -> bool:
        theirs, ours, base = _digests(typed), _digests(now), self.had(field)
        if theirs == base or (theirs != ours and is_resaved(typed, now)):
            return False
        if self.is_as_exported(field, theirs):
            # Changed back, or another copy of the export in the same place: that cannot be told.
            if ours == base:
                self.conflict(title, now, typed)
            self.merged(field, theirs)
            return False
        if ours not in (base, theirs) and not self.is_as_exported(field, ours):
            self.conflict(title, now, typed)
            return False
        self.merged(field, theirs)
        return even_if_same or theirs != ours


class _LabelEdits:
    """Gathers them by category, so that each costs one statement."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._groups: dict[str, GroupNames] = {}
        self._by_digest: dict[str, dict[bytes, int]] = {}
        self._made: dict[tuple[str, str], tuple[int, int]] = {}
        self._taken: dict[int, list[int]] = defaultdict(list)
        self._given: dict[tuple[int, str], list[int]] = defaultdict(list)
        self._predicted: list[tuple[int, int, float | None]] = []
        self._with_several: set[int] = set()

    def names_in(self, title: str) -> GroupNames:
        """Of the group as it was before this import, under whatever name it has by now."""
        if title not in self._groups:
            group = group_known_as(self._connection, storable(title))
            known = self._groups[title] = stored.group_names(self._connection, group)
            self._by_digest[title] = {
                digest: category
                for key, category in known.by_key.items()
                for digest in _digests(key)
            }
        return self._groups[title]

    def merge(self, versions: _Versions, row: Record, title: str, is_source: bool) -> None:
        """If the table `is_source` of the image, the labels that it dropped are gone already."""
        field, guesses, state = label_field(title), predicted_field(title), versions.state
        said = label_fields_of(row, title)
        theirs, predicted = value_digests(said[field]), value_digests(said[guesses])
        base, was_predicted = versions.had(field), versions.had(guesses)
        if theirs == base and predicted == was_predicted:
            return
        group = self.names_in(title)
        names = {
            digest: name
            for name in row.labels_by_group()[title]
            for digest in _digests(label_key(name))
        }

        def categories(digests: Iterable[bytes]) -> set[int]:
            return set(filter(None, map(self._by_digest[title].get, digests)))

        own = {one: origin.kind for one, origin in state.labels.items() if one in group.names}
        known = {one for one, kind in own.items() if kind != "predicted"}
        added, removed = theirs - base, categories(base) - categories(theirs)
        if any(is_resaved(names[new], group.names[old]) for new in added for old in removed):
            return
        others = known - categories(base - was_predicted) - categories(theirs)  # given here since
        if group.multiple:
            clashes = bool(others and added and removed and removed.isdisjoint(own))
        elif is_source:
            clashes = bool(others)
        else:
            clashes = known not in (categories(base - was_predicted), categories(theirs))
        changed_back = theirs != base and versions.is_as_exported(field, theirs)
        if (known == categories(base)) if changed_back else clashes:
            ours = "; ".join(sorted(group.names[one] for one in own))
            versions.conflict(title, ours, "; ".join(names.values()))
            if not changed_back:
                return
        versions.merged(field, theirs)
        versions.merged(guesses, predicted)
        if changed_back:
            return
        for category in removed & own.keys():
            self._taken[category].append(state.id)
        for digest in sorted(added | ((was_predicted - predicted) & theirs), key=list(names).index):
            group_id, category = self._category(title, names[digest])
            kind, confidence = row.origin_of(title, names[digest])
            if len(theirs) > 1:
                self._with_several.add(group_id)
            if kind == "predicted":
                if group.multiple or not known - removed:
                    self._predicted.append((state.id, category, confidence))
            elif category not in known and (digest in added or kind != "imported"):
                self._given[category, "user" if kind == "imported" else kind].append(state.id)

    def apply(self) -> None:
        stored.allow_several(self._connection, self._with_several)
        for category, images in self._taken.items():
            take_label(self._connection, images, category)
        for (category, origin), images in self._given.items():
            give_label(self._connection, images, category, origin)
        restore_predictions(self._connection, self._predicted)

    def _category(self, title: str, name: str) -> tuple[int, int]:
        """The ids of its group and of itself. Either is made if it is new."""
        if (title, name) not in self._made:
            connection, cleaned = self._connection, clean_label(storable(name))
            group = group_called(connection, clean_label(storable(title)))
            known = category_known_as(connection, cleaned, group)
            self._made[title, name] = group, known or insert_category(connection, cleaned, group)
        return self._made[title, name]
