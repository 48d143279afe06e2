"""Getting images into the project, and keeping track of their files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from dtgui.errors import DtguiError
from dtgui.gui import desktop
from dtgui.gui.dialogs.add_pair import AddPairDialog
from dtgui.gui.dialogs.importing import (
    ChangesDialog,
    ImportDialog,
    SkippedDialog,
    Tried,
    save_if_only_adding,
)
from dtgui.gui.dialogs.prompts import SettingsDialog
from dtgui.gui.notices import Notices
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow
from dtgui.progress import Progress
from dtgui.project.content.images import count_images
from dtgui.project.content.scope import Scope
from dtgui.wording import counted
from dtgui.workflow.importing.batch import import_sources, plan_again
from dtgui.workflow.importing.file_status import FileCheck, check_files, relink
from dtgui.workflow.importing.metric_files import is_metric_file
from dtgui.workflow.importing.noticing import SourceChanges, notice_changes
from dtgui.workflow.importing.report import ImportReport, side_warning, text_note

_Key = QKeySequence.StandardKey


class FileCommands(QObject):
    abandoned = Signal()  # the import that a project was made for was called off

    def __init__(self, session: Session, notices: Notices, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._notices, self._parent = session, notices, parent
        self._missing = 0
        self._looking: Task | None = None
        self.again = action(self, "Import a&gain", self._import_again, _Key.Refresh)
        self.add_pair = action(
            self, "&Add pair…", lambda: AddPairDialog(session, parent).open(), "Ctrl+Shift+D"
        )
        self.relink = action(self, "Re&link missing images…", self._choose_and_relink)
        self.show_skipped = action(
            self, "S&kipped files…", lambda: SkippedDialog(session, parent).open()
        )
        self.settings = action(
            self, "Project se&ttings…", lambda: SettingsDialog(session, parent).open(), "Ctrl+,"
        )
        self.open_metric = action(self, "&Open…", self._choose_metric, "Ctrl+Shift+F")
        self.entries: list[Entry] = [
            *(self.again, self.add_pair, None),
            *(self.show_skipped, self.relink, self.settings),
        ]
        for signal in (session.changed, session.jobs.started, session.jobs.ended):
            signal.connect(self._follow)
        session.import_requested.connect(self._choose_and_import)
        self._follow()

    def preview_import(self, paths: list[Path]) -> None:
        if why_not := self._session.why_no_jobs:
            self._notices.complain(DtguiError(f"Nothing was imported. {why_not}"))
            return
        metrics = [path for path in paths if is_metric_file(path)]
        if not (paths := [path for path in paths if path not in metrics]):
            self._open_metrics(metrics)
            return
        dialog = ImportDialog(self._session, paths, self._parent)
        if metrics:
            opening = Qt.ConnectionType.QueuedConnection  # once the import's job has ended
            dialog.imported.connect(lambda _: self._open_metrics(metrics), opening)
        dialog.imported.connect(self._report)
        if self._session.project.is_new and not self._session.overview.counts["all"]:
            dialog.called_off.connect(self.abandoned)
        dialog.open()

    def check_quietly(self, sources_too: bool = True) -> None:
        """Look for files that are new, changed or gone, while the user works."""
        session = self._session
        if sources_too and session.project.writable:
            look = Task(partial(notice_changes, session.project), self._offer_importing)
            self._looking = session.upkeep.submit(look, "sources")
        session.upkeep.submit(Task(partial(check_files, session.project), self._checked), "files")

    def _offer_importing(self, found: SourceChanges) -> None:
        kinds = {"new picture": found.new_images, "changed file": found.changed_files}
        if news := [counted(count, kind) for kind, count in kinds.items() if count]:
            message = f"Found {' and '.join(news)} since the last import."
            remedies = [("Import", self._import_again)]
            if self._can_label():  # a changed table can bring pictures too
                both = ("Import and label", partial(self._import_again, and_label=True))
                remedies = [both, ("Import only", self._import_again)]
            self._notices.post("offer", message, *remedies, topic="sources")

    def _can_label(self) -> bool:
        return bool(self._session.overview.leading and self._session.overview.all_categories)

    def _label_last_import(self) -> None:
        self._session.labelling_requested.emit(Scope("last_import"))

    def _checked(self, found: FileCheck) -> None:
        # One that is missing may have been shown by another picture that took its name.
        self._session.thumbnails.forget(failures_only=not found.missing)
        self._session.refresh()
        if found.changed:
            self._session.informed.emit(f"{counted(found.changed, 'image')} changed on disk.")

    def _follow(self) -> None:
        session, counts = self._session, self._session.overview.counts
        nothing_read = "" if session.overview.has_imports else "Nothing has been imported yet."
        allow(self.again, session.why_no_jobs or nothing_read)
        allow(
            self.relink,
            session.why_no_jobs or ("" if counts["missing"] else "No image is missing."),
        )
        allow(self.open_metric, session.why_no_jobs)
        allow(self.add_pair, session.why_no_edits)
        allow(self.settings, session.why_no_edits)
        if counts["missing"] != self._missing:
            self._missing = counts["missing"]
            self._offer_relinking()

    def _offer_relinking(self) -> None:
        self._notices.withdraw("missing")
        if self._missing:
            message = f"{counted(self._missing, 'image')} missing from disk. Their labels are kept."
            remedies = (
                ("Look where they were", lambda: self._relink(None)),
                ("Choose a folder…", self.relink.trigger),
                ("Import again", self.again.trigger),
            )
            self._notices.post("warning", message, *remedies, topic="missing")

    def _choose_metric(self) -> None:
        if file := desktop.choose_file(self._parent, "Open a metric", "Metrics and models (*.npz)"):
            self.preview_import([file])

    def _open_metrics(self, files: list[Path]) -> None:
        session = self._session

        def opened(report: ImportReport) -> None:
            onward: list[tuple[str, Callable[[], None]]]
            if session.overview.counts["all"]:
                pages = {"Compare": "compare", "Evaluate": "evaluate", "Fill in": "fill"}
                onward = [
                    (title, partial(session.page_requested.emit, pages[title])) for title in pages
                ]
            else:
                onward = [("Import a folder…", self._choose_and_import)]
            self._notices.post("info", str(report), *onward, topic="metric")

        work = partial(import_sources, session.project, files, None)
        session.jobs.start("Opening the metric", work, opened)

    def _choose_and_import(self) -> None:
        if folder := desktop.choose_folder(self._parent, "Import a folder"):
            self.preview_import([folder])

    def _import_again(self, *, and_label: bool = False) -> None:
        project = self._session.project

        def work(progress: Progress) -> Tried:
            return save_if_only_adding(project, plan_again(project, progress), progress)

        def tried(outcome: Tried) -> None:
            if outcome[1].saved:
                self._report(outcome[1], and_label)
                return
            dialog = ChangesDialog(self._session, outcome, self._parent)
            dialog.imported.connect(lambda report: self._report(report, and_label))
            dialog.open()

        if why_not := self._session.why_no_jobs:
            self._notices.complain(DtguiError(why_not))
        else:
            self._session.jobs.start("Importing", work, tried)

    def _report(self, report: ImportReport, and_label: bool = False) -> None:
        session = self._session
        remedies = [("Show skipped files", self.show_skipped.trigger)] if report.skipped else []
        labellable = len(report.added) > report.returned and self._can_label()
        if labellable and not and_label:
            remedies.insert(0, ("Label them as before", self._label_last_import))

        def announce(counts: dict[str, int]) -> None:
            warning = side_warning(counts)
            role = "warning" if warning or report.skipped else "info"
            message = f"{report} {warning or text_note(counts)}".strip()
            self._notices.post(role, message, *remedies, topic="import")
            if labellable and and_label:
                self._label_last_import()

        session.reads.submit(Task(lambda _: count_images(session.project), announce))
        if self._looking is not None:
            self._looking.cancel()
        for topic in ("sources", "metric"):  # what they offered is done
            self._notices.withdraw(topic)
        self.check_quietly(sources_too=False)

    def _choose_and_relink(self) -> None:
        if folder := desktop.choose_folder(self._parent, "The folder that holds the images now"):
            self._relink(folder)

    def _relink(self, folder: Path | None) -> None:
        session = self._session

        def relinked(result: tuple[int, int]) -> None:
            session.thumbnails.forget()
            session.informed.emit(f"Relinked {counted(result[0], 'image')}.")

        if session.why_no_jobs:
            self._notices.complain(DtguiError(session.why_no_jobs))
        else:
            session.jobs.start("Relinking", lambda p: relink(session.project, folder, p), relinked)
