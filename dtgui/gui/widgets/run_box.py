"""Choosing one of the runs."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt

from dtgui.gui.widgets.controls import (
    FRAME_AND_ARROW,
    Choice,
)
from dtgui.gui.widgets.text import tooltip
from dtgui.project.runs.registry import short_title
from dtgui.project.runs.run import Run

_WIDEST = 320


def run_title(run: Run, among: Sequence[Run]) -> str:
    """As short as it can be while telling the run from the others."""
    title = short_title(run, among)
    return "Euclidean (ED)" if title == "ED" else title


class RunBox(Choice):
    """Keeps the user's choice until the run that it would propose is another."""

    def __init__(self, name: str, role: str = "") -> None:
        super().__init__(name)
        self.setProperty("role", role)
        self.currentIndexChanged.connect(self.updateGeometry)
        self._runs: list[Run] = []
        self._proposed = ""

    @property
    def chosen(self) -> Run | None:
        return self._runs[self.currentIndex()] if self._runs else None

    def sizeHint(self) -> QSize:
        """Fits the chosen title, so that the arrow stays beside it."""
        width = self.fontMetrics().horizontalAdvance(self.currentText()) + FRAME_AND_ARROW
        return QSize(min(width, _WIDEST), super().sizeHint().height())

    def choose(self, run: Run) -> None:
        self.setCurrentIndex(self.findData(run.id))

    def offer(self, runs: Sequence[Run], proposed: Run | None) -> None:
        wanted = proposed.id if proposed else ""
        if list(runs) == self._runs and wanted == self._proposed:
            return
        keep = wanted == self._proposed and any(run.id == self.currentData() for run in runs)
        chosen = self.currentData() if keep else wanted
        self._runs, self._proposed = list(runs), wanted
        self.clear()
        for place, run in enumerate(runs):
            self.addItem(run_title(run, runs), run.id)
            self.setItemData(place, tooltip(run.description), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(max(0, self.findData(chosen)))
