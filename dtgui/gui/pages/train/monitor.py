"""Watching a training run: its stages, its progress and its objective."""

import time
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button
from dtgui.gui.widgets.layout import STRETCH, column, empty_out, frame, row
from dtgui.gui.widgets.line_chart import LineChart, Series
from dtgui.gui.widgets.meter import Meter
from dtgui.gui.widgets.placeholder import Remedy
from dtgui.gui.widgets.text import label, section, set_role
from dtgui.gui.widgets.text_table import TextTable
from dtgui.progress import Step
from dtgui.wording import duration

_INTRODUCTION = (
    "Train extracts features from every image, then learns which of them go with which words. "
    "You can keep labelling while it runs."
)


class Monitor(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._watching = False
        self._seconds: dict[str, float] = {}  # by stage
        self._stage, self._since = "", 0.0
        self._objective: list[tuple[float, float]] = []
        self._subject = ""
        self.heading, self.detail = (
            label("Ready", "title"),
            label(_INTRODUCTION, "muted", wrap=True),
        )
        self.cancel = button("Cancel", session.jobs.cancel)
        self._onward = row()
        self.meter = Meter()
        self.stages = TextTable("Stages", ("", "Stage", "Time"), (28, 160, 56))
        self.stages.horizontalHeader().hide()
        self.stages.horizontalHeader().setMinimumSectionSize(20)
        self.stages.setColumnWidth(0, 28)
        self.stages.setFixedWidth(256)
        self.stages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._stage_column = frame(column(section("Stages"), self.stages))
        self._stage_column.hide()
        self.chart = LineChart("Objective", "Step", "The objective is drawn here as it falls.")
        self._chart_title = section("Objective")
        lower = row(
            self._stage_column,
            (column(self._chart_title, self.chart), 1),
            spacing=16,
        )
        top = row(self.heading, STRETCH, self._onward, self.cancel)
        self.setLayout(
            column(top, self.detail, self.meter, 4, (lower, 1), margins=(16, 14, 16, 14))
        )
        self._show_running(False)
        session.jobs.progressed.connect(self._show_step)
        session.jobs.ended.connect(self._ended)

    def begin(self, title: str) -> None:
        self._seconds, self._stage, self._objective = {}, "", []
        self.heading.setText(f"{title}…")
        self.chart.plot([])
        self._chart_title.setText("OBJECTIVE")
        self._stage_column.show()
        self._show_running(True)
        self._show_step(Step("Checking files"))

    def conclude(
        self, heading: str, detail: str, onward: Sequence[Remedy], failed: bool = False
    ) -> None:
        self._clock(self._stage)
        self._list_stages("✗" if failed else "✓")
        self._show_running(False)
        self.heading.setText(heading)
        took = f"Finished in {duration(sum(self._seconds.values()))}."
        self.detail.setText(detail or took)
        set_role(self.detail, "caution" if detail else "muted")
        for position, (title, run) in enumerate(onward):
            self._onward.addWidget(button(title, run, "" if position else "primary"))

    def _show_running(self, running: bool) -> None:
        self._watching = running
        empty_out(self._onward)
        self.cancel.setVisible(running)
        self.meter.setVisible(running)
        self.detail.setVisible(not running)

    def _show_step(self, step: Step) -> None:
        if not self._watching:
            return
        self.meter.show_step(step)
        self._clock(f"Training {step.subject}" if step.subject else step.stage)
        self._list_stages("•")
        if step.objective is not None:
            if step.subject != self._subject or (
                self._objective and step.done <= self._objective[-1][0]
            ):
                self._objective = []
            self._subject = step.subject
            self._objective.append((step.done, step.objective))
            self._chart_title.setText(f"OBJECTIVE OF {step.subject.upper()}")
            self.chart.plot([Series("Objective", self._objective)])

    def _clock(self, stage: str) -> None:
        now = time.monotonic()
        if self._stage:
            self._seconds[self._stage] += now - self._since
        self._seconds.setdefault(stage, 0.0)
        self._stage, self._since = stage, now

    def _list_stages(self, current_mark: str) -> None:
        grown = len(self._seconds) != len(self.stages.rows)
        self.stages.show_rows(
            [
                (
                    current_mark if stage == self._stage else "✓",
                    stage,
                    f"{seconds:.1f} s" if seconds < 100 else duration(seconds),
                )
                for stage, seconds in self._seconds.items()
            ]
        )
        if grown:
            self.stages.scrollToBottom()

    def _ended(self) -> None:
        if self._watching:
            kept = "Earlier runs are unchanged, and the features extracted so far are kept."
            self.conclude("Cancelled", kept, (), failed=True)
