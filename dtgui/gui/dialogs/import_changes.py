"""Showing what an import would change or remove, before it does."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from dtgui.errors import DtguiError
from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.session import Session
from dtgui.gui.widgets.layout import card
from dtgui.gui.widgets.placeholder import Placeholder
from dtgui.gui.widgets.text import Line, label
from dtgui.gui.widgets.text_table import TextTable
from dtgui.progress import Progress, Step
from dtgui.project.project import Project
from dtgui.workflow.importing.changes import KINDS
from dtgui.workflow.importing.findings import Findings
from dtgui.workflow.importing.report import ImportReport
from dtgui.workflow.importing.saving import save_import

Tried = tuple[Findings, ImportReport]


def save_if_only_adding(project: Project, findings: Findings, progress: Progress) -> Tried:
    """If the report says that it was not saved, a `ChangesDialog` must ask first."""
    return findings, save_import(project, findings, progress, lambda report: not report.changes)


class ChangesDialog(Dialog):
    imported = Signal(object)  # the report

    def __init__(self, session: Session, tried: Tried, parent: QWidget) -> None:
        super().__init__(parent, "Import", "Apply changes")
        self._session, (self._findings, report) = session, tried
        self.summary = label(report.outlook, wrap=True)
        self.caution = label(report.category_warning, "caution", wrap=True)
        self.table = TextTable("Changes", ("Change", "File", "Now", "After"), (100, 170, 280))
        rows = [(KINDS[kind][0], *rest) for kind, *rest in report.changes.examples()]
        if others := report.changes.counts.total() - len(rows):
            rows.append(("", f"and {others:,} more"))
        self.table.show_rows(rows)
        self._waiting, self._stack = Placeholder(), QStackedWidget()
        self._stack.addWidget(self.table)
        self._stack.addWidget(self._waiting)
        edits = "These count as your own edits" if report.from_export else "Your own edits are kept"
        promise = Line(f"{edits}, and Undo takes the import back.", "small")
        self.lay_out(
            Line("Check what will change", "title"),
            self.summary,
            self.caution,
            (card(self._stack, margins=6), 1),
            beside_buttons=(promise, 1),
        )
        self.caution.setVisible(bool(report.category_warning))
        self.resize(880, 500)
        self.confirm.setFocus()
        session.jobs.progressed.connect(self._waiting.show_step)

    def proceed(self) -> None:
        project, findings = self._session.project, self._findings
        self.hold_back("Wait a moment.")
        self._waiting.show_step(Step("Importing"))
        self._stack.setCurrentWidget(self._waiting)
        self._session.jobs.start(
            "Importing", lambda step: save_import(project, findings, step), self._done, self._failed
        )

    def reject(self) -> None:
        self._session.jobs.cancel()
        super().reject()

    def _done(self, report: ImportReport) -> None:
        self.accept()
        self.imported.emit(report)

    def _failed(self, error: DtguiError) -> None:
        self._waiting.explain("Nothing was imported", str(error))
