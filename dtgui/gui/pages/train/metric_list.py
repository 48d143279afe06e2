"""The project's trained metrics, and which one is active."""

from PySide6.QtWidgets import QFrame

from dtgui.gui.dialogs.prompts import ask_first
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button_for
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.text import section
from dtgui.gui.widgets.text_table import TextTable
from dtgui.project.runs.registry import activate, delete_run
from dtgui.project.runs.run import Run
from dtgui.wording import duration

_MOST_ROWS = 5


class MetricList(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "card")
        self._metrics: list[Run] = []
        self.table = TextTable(
            "Trained metrics", ("Metric", "Pairs", "Fit", "State"), (290, 70, 70)
        )
        self.use = action(
            self, "Make the chosen metric ac&tive", lambda: session.edit(activate, self._chosen())
        )
        self.use.setWhatsThis("The active metric is the one that is searched and exported.")
        self.delete = action(self, "&Delete the chosen metric…", self._delete)
        self.entries: list[Entry] = [self.use, self.delete]
        self.table.activated.connect(self.use.trigger)
        self.table.selectionModel().selectionChanged.connect(self._allow)
        buttons = (
            button_for(self.use, "link", "Make active"),
            button_for(self.delete, "link", "Delete…"),
        )
        top = row(section("Trained metrics"), STRETCH, *buttons, margins=(8, 0, 0, 0))
        self.setLayout(column(top, self.table, spacing=0, margins=(8, 8, 10, 8)))
        for signal in (session.changed, session.staleness_changed, session.jobs.started):
            signal.connect(self._follow)
        self._follow()

    def _chosen(self) -> Run | None:
        rows = self.table.selectionModel().selectedRows()
        return self._metrics[rows[0].row()] if rows else None

    def _delete(self) -> None:
        if metric := self._chosen():
            question = f"Delete {metric.full_title}? Only training again can bring it back."
            ask_first(self, "Delete", question, lambda: self._session.edit(delete_run, metric))

    def _follow(self) -> None:
        self._metrics = self._session.overview.runs[::-1]
        rows = [self._cells(metric) for metric in self._metrics]
        if rows != self.table.rows:
            self.table.show_rows(rows)
        shown = min(len(rows), _MOST_ROWS) * self.table.verticalHeader().defaultSectionSize()
        self.table.setFixedHeight(shown + self.table.horizontalHeader().sizeHint().height() + 2)
        if self.isHidden() == bool(rows) and (self.parent() or not rows):
            self.setVisible(bool(rows))
        self._allow()

    def _cells(self, metric: Run) -> tuple[str, ...]:
        states = (
            (metric == self._session.overview.active, "active"),
            (metric.id in self._session.out_of_date, "out of date"),
            (metric.tuned, "tuned"),
        )
        state = ", ".join(word for holds, word in states if holds).capitalize()
        sizes = (f"{metric.pairs:,}", duration(metric.fit_seconds)) if metric.learned else ("", "")
        return (metric.full_title, *sizes, state)

    def _allow(self) -> None:
        chosen = self._chosen()
        why_not = self._session.why_no_jobs or (
            "" if chosen else "Choose one of the metrics first."
        )
        allow(self.use, why_not)
        needed = "ED is the baseline of the others." if chosen and not chosen.learned else ""
        allow(self.delete, why_not or needed)
