"""What the dialogs that write files share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs
from PySide6.QtWidgets import QLineEdit, QWidget

from dtgui.errors import DtguiError
from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow
from dtgui.gui.widgets.meter import Meter
from dtgui.gui.widgets.scope_box import ScopeBox
from dtgui.progress import Progress


class JobDialog(Dialog):
    """It stays open while its job runs, and closing it cancels the job."""

    def __init__(self, session: Session, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent, title, verb)
        self.session, self.working = session, False
        self.scope, self.meter = ScopeBox(session), Meter()
        self.meter.hide()
        session.edits_due.emit()
        session.jobs.progressed.connect(self.meter.show_step)

    def start(
        self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], object]
    ) -> None:
        session = self.session

        def after_edits(progress: Progress) -> Any:
            session.wait_for_edits(progress)
            return work(progress)

        def finished(result: Any) -> None:
            self._set_working(False)
            done(result)

        self._set_working(True)
        session.jobs.start(title, after_edits, finished, self.failed)

    def failed(self, error: DtguiError) -> None:
        self._set_working(False)
        self.complain(error)

    def reject(self) -> None:
        if self.working:
            self.session.jobs.cancel()
        super().reject()

    def _set_working(self, working: bool) -> None:
        self.working = working
        self.complain("")
        self.meter.setVisible(working)
        if working:
            self.hold_back("The work is under way.")
        else:
            allow(self.confirm, "")


def typed_path(field: QLineEdit) -> Path:
    """A relative one starts from the user's documents."""
    typed = Path(field.text().strip().strip('"'))
    at_home = typed.parts[:1] == ("~",)  # "~draft" is a file's name, not another user's home
    return typed.expanduser() if at_home else platformdirs.user_documents_path() / typed
