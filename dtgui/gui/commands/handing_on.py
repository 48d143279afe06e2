"""Getting results out: exports, sidecars, copies of the files, and the clipboard."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

from dtgui.gui import desktop
from dtgui.gui.dialogs.handing_on import CopyDialog, ExportDialog, SidecarDialog
from dtgui.gui.notices import Notices
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow
from dtgui.project.content.images import image_rows
from dtgui.wording import counted

MOST_CARRIED = 10_000  # files on the clipboard or in a drag
# The export that each page suggests.
_EXPORTS = {"train": "metric", "compare": "metric", "evaluate": "metric", "review": "review"}


class HandOnCommands(QObject):
    def __init__(
        self, session: Session, notices: Notices, parent: QWidget, page: Callable[[], str]
    ) -> None:
        super().__init__(parent)
        self._session, self._notices, self._parent, self._page = session, notices, parent, page
        self._located: Sequence[int] = ()
        self.export = action(self, "&Export…", self._export, "Ctrl+Shift+E")
        self.sidecars = action(self, "&Write sidecars…", self._write_sidecars, "Ctrl+Shift+X")
        self.copy_to = action(self, "Cop&y to a folder…", self._copy_to, "Ctrl+Shift+C")
        self.sidecars.setWhatsThis(
            "Keywords for your photo manager, in small files beside the photos."
        )
        self.copy_to.setWhatsThis(
            "The image files themselves, if you like in a folder for each category."
        )
        self.copy = action(self, "&Copy the files", self._copy, QKeySequence.StandardKey.Copy)
        self.reveal = action(self, "Show in f&older", self._reveal, "Ctrl+Shift+O")
        self.file_entries: list[Entry] = [self.export, self.sidecars, self.copy_to]
        self.image_entries: list[Entry] = [self.reveal, self.copy, self.copy_to]
        selection, jobs = session.selection, session.jobs
        for signal in (session.changed, jobs.started, jobs.ended, selection.listed_changed):
            signal.connect(self._follow)
        selection.changed.connect(self._follow_selection)
        self._follow()

    def _follow(self) -> None:
        session, selection = self._session, self._session.selection
        no_images = "" if session.overview.counts["all"] else "Import images first."
        for command in (self.export, self.sidecars, self.copy_to):
            allow(command, session.jobs.why_busy or no_images)
        allow(self.copy, "" if selection.ids or selection.listed else "Select an image first.")
        allow(self.reveal, "" if selection.ids else "Select an image first.")

    def _follow_selection(self) -> None:
        """A drag cannot wait for the database, so the selected files are looked up ahead."""
        selection = self._session.selection
        self._follow()
        if selection.ids != self._located:
            self._located, selection.files = selection.ids, []
            ids = selection.ids if len(selection.ids) <= MOST_CARRIED else ()
            self._locate(ids, partial(setattr, selection, "files"), "drag")

    def _locate(self, ids: Sequence[int], then: Callable[[list[Path]], object], use: str) -> None:
        project = self._session.project

        def files(_: object) -> list[Path]:
            rows = image_rows(project, list(dict.fromkeys(ids)))
            return [project.locate(row.path) for row in rows if not row.missing]

        self._session.reads.submit(Task(files, then), (self, use))

    def _copy(self) -> None:
        session = self._session
        scope = session.selection.selected or session.selection.listed

        def carry(files: list[Path]) -> None:
            QApplication.clipboard().setMimeData(desktop.carrying(files))
            session.informed.emit(f"{counted(len(files), 'file')} on the clipboard.")

        if scope and len(scope.ids) > MOST_CARRIED:
            self._notices.warn(f"The clipboard takes {MOST_CARRIED:,} files. Use Copy to a folder.")
        elif scope:
            self._locate(scope.ids, carry, "clipboard")

    def _reveal(self) -> None:
        current = self._session.selection.current
        if current is not None and (shown := self._session.rows.get(current)):
            desktop.show_in_folder(self._session.project.locate(shown.path))

    def _export(self) -> None:
        others = (self.sidecars, self.copy_to)
        dialog = ExportDialog(
            self._session, self._parent, others, _EXPORTS.get(self._page(), "labels")
        )
        dialog.exported.connect(self._exported)
        dialog.open()

    def _exported(self, path: Path) -> None:
        show = ("Show in folder", partial(desktop.show_in_folder, path))
        self._notices.post("info", f"Exported {path}", show, topic="export")

    def _write_sidecars(self) -> None:
        dialog = SidecarDialog(self._session, self._parent)
        dialog.written.connect(self._sidecars_written)
        dialog.open()

    def _sidecars_written(self, summary: str) -> None:
        self._notices.post("info", summary, topic="export")

    def _copy_to(self) -> None:
        dialog = CopyDialog(self._session, self._parent)
        dialog.copied.connect(self._copied)
        dialog.open()

    def _copied(self, summary: str, folder: Path) -> None:
        show = ("Open the folder", partial(desktop.open_folder, folder))
        self._notices.post("info", summary, show, topic="export")
