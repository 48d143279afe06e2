"""Opening, creating and closing projects, off the GUI thread."""

import gc
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from dtgui.errors import DtguiError
from dtgui.gui import desktop
from dtgui.gui.faults import Faults
from dtgui.gui.notices import Notices
from dtgui.gui.preferences import (
    note_opened,
    preference,
    projects_folder,
    set_preference,
    unused_project_folder,
)
from dtgui.gui.runtime.worker import Task, Worker
from dtgui.progress import Progress, Step
from dtgui.project.project import is_project

if TYPE_CHECKING:
    from dtgui.gui.session import Session
    from dtgui.workflow.overview import Opened

SAMPLE_NAME = "Clip art sample"
# Loaded by a worker, as importing them with the pages would hold up the window for a second.
_LIBRARIES = (
    "workflow.overview",
    "workflow.evaluation.evaluate",
    "workflow.training.train",
    "workflow.curation.predicting.clusters",
)


class Projects(QObject):
    opened = Signal(object)  # a Session
    releasing = Signal()
    closed = Signal()
    progressed = Signal(object)  # a Step while opening, and then None
    sources_offered = Signal(object)  # paths to import into the open project

    def __init__(self, window: QWidget, notices: Notices, faults: Faults) -> None:
        super().__init__(window)
        self._window, self._notices, self._faults = window, notices, faults
        self.session: Session | None = None
        self.worker = Worker("opening", self)
        self.worker.crashed.connect(faults.show)
        self._unclaimed: list[Opened] = []
        self._noted = False

    def resume(self, path: Path | None) -> None:
        """Take up what the command line names, or else the last project."""
        if path is not None:
            self.take([path])
        elif last := preference("last"):
            self.open_project(Path(last))
        self.worker.submit(Task(_load_libraries))

    def take(self, paths: list[Path]) -> None:
        """Open a project. Import anything else, into a new project if none is open."""
        if len(paths) == 1 and is_project(paths[0]):
            self.open_project(paths[0])
        elif paths and self.session is not None:
            self.sources_offered.emit(paths)
        elif paths:
            first = paths[0].absolute()
            name = first.name if len(paths) == 1 and first.is_dir() else first.parent.name
            name = first.stem if first.suffix.lower() == ".npz" else name  # a model, from anywhere
            folder = unused_project_folder(name or "Project")
            self._open(folder, "create", lambda: self.sources_offered.emit(paths))

    def open_project(self, folder: Path) -> None:
        if self.session is not None and not is_project(folder):  # a slip must not end its work
            self._notices.complain(DtguiError(f"There is no dtgui project at {folder}."))
        else:
            self._open(folder, "existing")

    def open_sample(self) -> None:
        self._open(projects_folder() / SAMPLE_NAME, "sample")

    def choose_project(self) -> None:
        if folder := desktop.choose_folder(self._window, "Open a project", projects_folder()):
            self.open_project(folder)

    def choose_new_project(self) -> None:
        proposed = unused_project_folder("My project")
        if folder := desktop.choose_target(self._window, "Name the new project", proposed):
            self._open(folder, "create")

    def choose_folder_to_import(self) -> None:
        if folder := desktop.choose_folder(self._window, "Import a folder"):
            self.take([folder])

    def choose_files_to_import(self) -> None:
        self.take(desktop.choose_files(self._window, "Import files"))

    def cancel_opening(self) -> None:
        self.worker.cancel("open")

    def close_project(self) -> None:
        if self.release():
            set_preference("last", "")

    def release(self) -> bool:
        """Close the open project, unless an edit has just failed, which the user should see."""
        if self.session is None:
            return True
        if not self.session.finish_edits():
            return False
        self.releasing.emit()
        self.session.finish_edits()
        session, self.session = self.session, None
        session.stop()
        self._notices.clear()
        self.closed.emit()
        session.project.discard_if_unused() if session.project.is_new else session.project.close()
        session.deleteLater()
        gc.collect()
        return True

    def shut_down(self) -> None:
        self.worker.stop()
        self.release()
        self._close_unclaimed()

    def _open(self, folder: Path, how: str, then: Callable[[], None] | None = None) -> None:
        if not self.release():
            return

        def work(progress: Progress) -> "Opened":
            self._close_unclaimed()
            progress(Step(f"Opening {folder.name}"))
            _load_libraries(progress)
            from dtgui.workflow.overview import open_for_editing

            self._unclaimed.append(open_for_editing(folder, how, progress))
            return self._unclaimed[-1]

        def done(opened: "Opened") -> None:
            self._begin(opened)
            if then:
                then()

        self._notices.clear()
        self.progressed.emit(Step(f"Opening {folder.name}"))
        self.worker.submit(
            Task(work, done, self._not_opened, self.progressed.emit, self._ended), "open"
        )

    def _begin(self, opened: "Opened") -> None:
        from dtgui.gui.session import Session

        self._unclaimed.remove(opened)
        self.session = Session(opened.project, opened.overview, self)
        self.session.view = opened.view
        self.session.crashed.connect(self._faults.show)
        self.session.changed.connect(self._note_if_used)
        self._noted = False
        self._note_if_used()
        self.opened.emit(self.session)
        if opened.why_read_only:
            self._notices.warn(f"{opened.why_read_only} You can look, but not edit or train.")

    def _note_if_used(self) -> None:
        """A new project that stays empty is discarded, and so is no recent one."""
        session = self.session
        if (
            session
            and not self._noted
            and (session.overview.counts["all"] or not session.project.is_new)
        ):
            self._noted = True
            note_opened(session.project.folder)

    def _not_opened(self, error: DtguiError) -> None:
        set_preference("last", "")
        self._notices.complain(error)

    def _ended(self) -> None:
        if not self.worker.busy:
            self._close_unclaimed()
        self.progressed.emit(None)

    def _close_unclaimed(self) -> None:
        """A project whose opening was cancelled at the last moment still holds its lock."""
        while self._unclaimed:
            self._unclaimed.pop().project.close()


def _load_libraries(progress: Progress) -> None:
    for name in _LIBRARIES:
        progress(Step("Starting"))
        import_module(f"dtgui.{name}")
