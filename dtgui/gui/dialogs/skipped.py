"""What imports left out, and why."""

from PySide6.QtWidgets import QWidget

from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.layout import card
from dtgui.gui.widgets.text import label
from dtgui.gui.widgets.text_table import TextTable
from dtgui.project.content.skipped import skipped_files
from dtgui.wording import counted


class SkippedDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Skipped files")
        self.heading = label(role="title")
        self.table = TextTable("Skipped files", ("File", "Reason", "Named in"), (220, 380))
        hint = label("Mend what you can, then choose File → Import again.", "muted")
        self.lay_out(self.heading, (card(self.table, margins=6), 1), beside_buttons=(hint, 1))
        self.resize(860, 480)
        task = session.reads.submit(Task(lambda _: skipped_files(session.project), self._show))
        self.finished.connect(lambda _: task.cancel())

    def _show(self, rows: list[tuple[str, str, str]]) -> None:
        self.heading.setText(f"{counted(len(rows), 'file')} skipped" if rows else "Nothing skipped")
        self.table.show_rows(rows)
