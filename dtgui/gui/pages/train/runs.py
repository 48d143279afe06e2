"""The project's runs: which is active, and how two of them differ."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QWidget

from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.dialogs.prompts import ask_first, ask_name
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.text import label, section
from dtgui.gui.widgets.text_table import TextTable
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.registry import activate, delete_run, rename_run, why_not_delete
from dtgui.project.runs.run import Run
from dtgui.sources.sheets import Sheet
from dtgui.workflow.evaluation.evaluate import due_for_scoring, scored_by
from dtgui.workflow.training.run_facts import differences, figure, state, when

_MOST_ROWS = 6


class RunList(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "card")
        self._runs: list[Run] = []
        self._scored: dict[str, Run] = {}  # by id: those that had to be scored again
        self._scored_for: object = None
        self._scoring: Task | None = None
        self.table = TextTable("Runs", ("Name", "Trained", "NN error", "mAP", "State"))
        self.table.setSelectionMode(TextTable.SelectionMode.ExtendedSelection)
        header = self.table.horizontalHeader()
        header.setToolTip("Figures from the day of training may differ from Evaluate’s.")
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.use = action(
            self, "Make the chosen run act&ive", lambda: session.edit(activate, self._chosen()[0])
        )
        self.use.setWhatsThis("The active run is the one that is searched and exported.")
        self.differ = action(self, "Show how two runs di&ffer…", self._show_differences)
        self.differ.setWhatsThis("Choose two runs, or one to set against its ED.")
        self.rename = action(self, "&Rename the chosen run…", self._rename)
        self.delete = action(self, "&Delete the chosen run…", self._delete)
        self.entries: list[Entry] = [self.use, self.differ, self.rename, self.delete]
        self.table.activated.connect(self.use.trigger)
        self.table.selectionModel().selectionChanged.connect(self._allow)
        buttons = (
            button_for(self.use, "link", "Make active"),
            button_for(self.differ, "link", "Differences…"),
            button_for(self.rename, "link", "Rename…"),
            button_for(self.delete, "link", "Delete…"),
        )
        top = row(section("Runs"), STRETCH, *buttons, spacing=0, margins=(8, 0, 0, 0))
        self.setLayout(column(top, self.table, spacing=0, margins=(8, 8, 10, 8)))
        for signal in (session.changed, session.staleness_changed, session.jobs.started):
            signal.connect(self._follow)
        self._follow()

    def _chosen(self) -> list[Run]:
        """Oldest first."""
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        return [self._runs[at] for at in reversed(rows)]

    def _pair(self) -> list[Run]:
        chosen = self._chosen()
        if len(chosen) == 1 and chosen[0].learned:
            return [baseline_of(self._runs, chosen[0]), *chosen]
        return chosen

    def _show_differences(self) -> None:
        RunDifferences(self, self._session, *self._pair()).open()

    def _rename(self) -> None:
        (run,) = self._chosen()
        ask_name(
            self,
            "Rename",
            "A run with a name of your own is replaced only if you train under that name again.",
            lambda name: self._session.edit(rename_run, run, name),
            run.name,
        )

    def _delete(self) -> None:
        (run,) = self._chosen()
        question = f"Delete the run “{run.name}”? Only training again can bring it back."
        ask_first(self, "Delete", question, lambda: self._session.edit(delete_run, run))

    def _follow(self) -> None:
        overview = self._session.overview
        self._runs = overview.runs[::-1]
        self._score_by_group()
        by = f" by {overview.group.name[:24]}" if overview.group else ""
        header = ("Name", "Trained", f"NN error{by}", "mAP", "State")
        rows = [self._cells(run) for run in self._runs]
        if Sheet(header, rows) != self.table.sheet():
            self.table.show_rows(rows, header)
        shown = min(len(rows), _MOST_ROWS) * self.table.verticalHeader().defaultSectionSize()
        self.table.setMaximumHeight(shown + self.table.horizontalHeader().sizeHint().height() + 2)
        if self.isHidden() == bool(rows) and (self.parent() or not rows):
            self.setVisible(bool(rows))
        self._allow()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._scoring is not None:
            self._scoring.cancel()
            self._scoring = self._scored_for = None

    def _score_by_group(self) -> None:
        session, overview = self._session, self._session.overview
        due = due_for_scoring(overview.runs, overview.group)
        wanted = (due, overview.group, overview.labels_revision, overview.images_revision)
        if wanted == self._scored_for or not self.isVisible():
            return
        self._scored_for, self._scored = wanted, {}

        def show(runs: list[Run]) -> None:
            if wanted == self._scored_for:
                self._scoring, self._scored = None, {run.id: run for run in runs}
                self._follow()

        if due:
            work = partial(scored_by, session.indexes, due, overview.group)
            # Evaluate says why a run cannot be scored.
            self._scoring = session.queries.submit(Task(work, show, lambda _: None), self)

    def _cells(self, run: Run) -> tuple[str, ...]:
        session = self._session
        if run in due_for_scoring(self._runs, session.overview.group):
            run = self._scored.get(run.id) or replace(run, figures=None)
        words = state(run, session.overview.active, run.id in session.out_of_date).capitalize()
        return (run.name, when(run), figure(run, "nn_error"), figure(run, "map"), words)

    def _allow(self) -> None:
        chosen = self._chosen()
        why_not = self._session.why_no_jobs or ("" if len(chosen) == 1 else "Choose one run first.")
        allow(self.use, why_not)
        allow(self.rename, why_not)
        allow(self.delete, why_not or why_not_delete(self._runs, chosen[0]))
        allow(self.differ, "" if len(self._pair()) == 2 else "Choose two runs first.")


# How two runs differ, and the way to see them side by side.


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
