"""How two runs differ, and the way to see them side by side."""

from functools import partial

from PySide6.QtWidgets import QHeaderView, QWidget

from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button
from dtgui.gui.widgets.layout import STRETCH, row
from dtgui.gui.widgets.text import label
from dtgui.gui.widgets.text_table import TextTable
from dtgui.project.runs.run import Run
from dtgui.workflow.training.run_facts import differences


class RunDifferences(Dialog):
    def __init__(self, parent: QWidget, session: Session, first: Run, second: Run) -> None:
        super().__init__(parent, "How two runs differ")
        self._session, self._runs = session, (first, second)
        self.table = TextTable("Differences", ("", first.name, second.name))
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.show_rows(differences(first, second))
        onward = (
            button("Compare their neighbours", partial(self._show_on, "compare")),
            button("Evaluate both", partial(self._show_on, "evaluate")),
        )
        note = label("In all else they are the same.", "small")
        self.lay_out((self.table, 1), note, beside_buttons=row(*onward, STRETCH))
        self.resize(680, 380)

    def _show_on(self, page: str) -> None:
        self.accept()
        self._session.runs_requested.emit(*self._runs)
        self._session.page_requested.emit(page)
