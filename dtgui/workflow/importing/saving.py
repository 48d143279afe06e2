"""Saving an import as one step, after showing what it would do."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from posixpath import basename

from dtgui.errors import warn
from dtgui.progress import Progress
from dtgui.project import imported
from dtgui.project.content.copies import store_pictures
from dtgui.project.content.edits import note_chosen_groups
from dtgui.project.content.families import derive_families
from dtgui.project.content.files import (
    add_files,
    files_by_id,
    is_untouched,
    mark_missing,
    store_skipped,
    update_files,
)
from dtgui.project.content.photos import store_photos, without_own_words
from dtgui.project.content.split import count_overruled, settle_sides
from dtgui.project.project import Project
from dtgui.project.source_labels import fit_group_kinds, imported_categories, prune_categories
from dtgui.project.sql import storable
from dtgui.sources.record import Record
from dtgui.wording import counted, quoted
from dtgui.workflow.importing.edited_export import TableMerge, noting_former_values
from dtgui.workflow.importing.media import discard_unpacked, move_in, moving_in
from dtgui.workflow.importing.noticing import note_met, note_quoted
from dtgui.workflow.importing.past_imports import (
    forget_gone_imports,
    note_import,
    read_with_folder_labels,
    speaks_for_folder_labels,
    superseded,
)
from dtgui.workflow.importing.plan import ORPHANED, ImportPlan
from dtgui.workflow.importing.report import Change, ImportReport, Watch

# Sees the outcome before it is saved, and says whether to save it.
Approve = Callable[[ImportReport], bool]


class _Declined(Exception):
    pass


def save_import(
    project: Project, plan: ImportPlan, progress: Progress, approve: Approve | None = None
) -> ImportReport:
    """If `approve` declines, nothing is changed, and the same plan can be saved later."""
    paths = [path for scan in plan.scans for path in scan.paths]
    name = storable(paths[0].name) if len(paths) == 1 else counted(len(paths), "source")
    with suppress(_Declined), moving_in(project) as moved:
        with project.trying(f"Import {name}") as connection:
            plan.refresh(progress)
            saving = _Saving(project, connection, plan, progress)
            report = saving.write()
            if approve and not approve(report):
                raise _Declined
            project.require_writable()
            move_in(plan.unpacked, moved, progress)
        report.saved = True
        discard_unpacked(project)
        note_met(project, (file for scan in plan.scans for file in scan.files))
        note_quoted(project, [file for scan in plan.scans for file in scan.quoted])
        for warning in saving.warnings:
            warn(warning)
    return report


class _Saving:
    def __init__(
        self, project: Project, connection: sqlite3.Connection, plan: ImportPlan, progress: Progress
    ) -> None:
        self._project, self._connection, self._progress = project, connection, progress
        self._plan = plan
        self._stored = lru_cache(1024)(lambda source: storable(project.stored_path(source)))
        self._said: dict[int, list[Record]] = {}
        self._edits: dict[int, Record] = {} if plan.again else dict(plan.edits)
        self._kept: set[str] = set()  # the unread files on whose account something stays
        self._report = ImportReport(saved=False)
        self.warnings: list[str] = []

    def write(self) -> ImportReport:
        connection, plan, progress = self._connection, self._plan, self._progress
        settle_sides(connection)  # what the user's labels have moved is not this import's doing
        watch, overruled = Watch(connection, progress), count_overruled(connection)
        given = imported_categories(connection)
        watch.remember([file.id for file in plan.matched.values()])
        store_pictures(connection, plan.pictures)
        update_files(connection, plan.matched, plan.probes, by_import=True)
        mark_missing(connection, plan.displaced)
        new = add_files(connection, plan.new, progress)
        self._sort_out(new)
        without_own_words(self._project, self._said)

        note_chosen_groups(connection)
        sources = self._replaced_sources()
        spared = [*self._relinked(sources), *self._of_unread_images(sources)]
        unread = set(filter(plan.unread.cause, sources))
        affected, self._report.deleted_earlier, kept = imported.replace_records(
            connection, self._said, self._stored, sources, spared, unread, progress
        )
        said_anew = affected - set(new.values())
        affected |= imported.retract_folder_labels(connection, self._without_folder_label(affected))
        affected |= store_photos(connection, self._said)
        lone_sources = self._replace_lone_texts(sources, unread)
        self._report.skipped = plan.unread.skipped(self._kept | kept)
        watch.remember((affected | self._edits.keys()) - set(new.values()))
        with noting_former_values(connection, said_anew):
            imported.derive(connection, affected, progress)
        self._merge_edits(set(new.values()))
        derive_families(connection, progress)
        settle_sides(connection)

        self._count(set(new.values()), *watch.tell(self._report.changes))
        lost = given.keys() - imported_categories(connection).keys()
        self._report.lost_categories = sorted(given[category] for category in lost)
        prune_categories(connection)
        self._warn(count_overruled(connection) - overruled, fit_group_kinds(connection))
        self._remember(lone_sources)
        return self._report

    def _sort_out(self, new: dict[str, int]) -> None:
        """The rows of an exported table are edits. It is a source only of images that it brings."""
        plan = self._plan
        own = lru_cache(lambda table: set(plan.images_of.get(self._stored(table), ())))
        for path, records in plan.records.items():
            image = new.get(path) or (plan.in_place.get(path) or plan.matched[path]).id
            sources = [record for record in records if not record.exported]
            for row in (record for record in records if record.exported):
                if image in own(row.source) or not (sources or image in plan.held):
                    sources.append(row)
                if path in new or not plan.again:
                    self._edits.setdefault(image, row)
            if sources:
                self._said.setdefault(image, []).extend(sources)

    def _merge_edits(self, new: set[int]) -> None:
        brought = {image for image, said in self._said.items() if any(one.exported for one in said)}
        merge = TableMerge(self._project, self._connection, brought, new)
        merge.apply(self._edits, self._plan.edits, self._progress)
        for conflict in merge.conflicts:
            self._report.changes.add(conflict)

    def _replaced_sources(self) -> set[str]:
        plan = self._plan
        others = {one: ids for one, ids in plan.images_of.items() if one not in plan.coverage}
        new_sources = {
            image: [
                source
                for record in self._said[image]
                if (source := self._stored(record.source)) not in plan.images_of
            ]
            for image in plan.held & self._said.keys()
        }
        covered = plan.images_of.keys() - others.keys()
        notes = {self._stored(record.source) for record in plan.lone} - plan.images_of.keys()
        return covered | superseded(self._project, others, new_sources, notes)

    def _relinked(self, sources: set[str]) -> list[tuple[int, str]]:
        """The images that their source still names, at a place that they left, and that source."""
        plan, project = self._plan, self._project
        names = {
            (self._stored(one.source), "" if one.reason == ORPHANED else _file_name(one.name))
            for one in plan.skipped
        }
        unspoken = {image for one in sources for image in plan.images_of[one]} - self._said.keys()
        if not names or not unspoken:
            return []
        files = files_by_id(project, unspoken)
        paths = {file.id: file.path for file in files if is_untouched(project, file)}
        said = imported.said_by(self._connection, {source for source, _ in names})
        return [
            (image, source)
            for image, source, _, cell in said
            if image in paths and names & {(source, ""), (source, _file_name(cell or paths[image]))}
        ]

    def _of_unread_images(self, sources: set[str]) -> list[tuple[int, str]]:
        """An image whose own file or sidecar cannot be read keeps what each source said of it."""
        plan = self._plan
        if not plan.unread:
            return []
        said = [(image, source) for source in sources for image in plan.images_of[source]]
        images = {image for image, _ in said}
        paths = {file.id: path for path, file in (plan.in_place | plan.matched).items()}
        unseen = {one.id: one.path for one in files_by_id(self._project, images - paths.keys())}
        paths |= unseen
        causes = plan.unread.among_images({image: paths[image] for image in images})
        mark_missing(self._connection, causes.keys() & unseen.keys())
        self._kept.update(causes.values())
        for image in causes:
            self._said.pop(image, None)
        return [(image, source) for image, source in said if image in causes]

    def _without_folder_label(self, affected: set[int]) -> set[int]:
        """The images whose folder gives no label now, or that have left such folders."""
        project, scans = self._project, self._plan.scans
        judged = {
            record.source
            for scan in scans
            if speaks_for_folder_labels(project, scan)
            for record in scan.records
        }
        said = self._said.items()
        labelled = {image for image, records in said if any(one.folder_label for one in records)}
        doubtful = imported.sources_of_folder_labelled(self._connection, affected - labelled)
        inside = read_with_folder_labels(project)
        left = {image for image, sources in doubtful.items() if not any(map(inside, sources))}
        seen = {image for image, records in said if any(one.source in judged for one in records)}
        return left | (seen - labelled)

    def _replace_lone_texts(self, sources: set[str], unread: set[str]) -> set[str]:
        """Returns the files that have such texts."""
        before = imported.lone_texts_by_source(self._connection)
        elsewhere = {text for source, text in before if source not in sources}
        texts = [
            (self._stored(record.source), text)
            for record in self._plan.lone
            if (text := storable(record.text).strip())
            and not (record.exported and text in elsewhere)
        ]
        self._kept |= unread.intersection(source for source, _ in before.difference(texts))
        self._report.lone_texts, gone = imported.replace_lone_texts(
            self._connection, texts, sources - unread
        )
        for source, text in gone:
            self._report.changes.add(Change("lone text", basename(source), text, ""))
        return {source for source, _ in texts}

    def _count(self, new: set[int], changed: set[int], back: set[int]) -> None:
        report = self._report
        report.added, report.returned = sorted(new | back), len(back)
        known = (*self._plan.in_place.values(), *self._plan.matched.values())
        report.removed_earlier = sum(file.removed for file in known)
        report.from_export = bool(self._edits)
        report.updated = len(changed) - report.changes.counts["dropped"]
        report.unchanged = len(
            {*(one.id for one in known if not one.removed), *self._plan.edits} - changed - back
        )

    def _warn(self, overruled: int, widened: list[str]) -> None:
        if overruled > 0:
            self.warnings.append(
                f"Held out {counted(overruled, 'image')} that the split column put in training: "
                "each is a copy of a held-out image, or shares its page's text with one."
            )
        if widened:
            self.warnings.append(
                f"Made {quoted(widened)} multiple-choice: a source gives an image several labels."
            )

    def _remember(self, lone_sources: set[str]) -> None:
        project, connection, plan = self._project, self._connection, self._plan
        store_skipped(project, connection, self._report.skipped, plan.coverage)
        said = (record for records in self._said.values() for record in records)
        sources = lone_sources | {self._stored(one.source) for one in said if one.exported}
        for scan in () if plan.again else plan.scans:
            # Edits are applied once. Reading their table again would undo later ones.
            exports = {self._stored(one.source) for one in scan.records if one.exported} - sources
            if paths := [path for path in scan.paths if self._stored(path) not in exports]:
                note_import(project, connection, paths, scan.options, scan.tables)
        forget_gone_imports(project, connection)


def _file_name(cell: str) -> str:
    return basename(cell.strip().replace("\\", "/"))
