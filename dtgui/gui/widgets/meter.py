"""Showing how far a stage has come, and how long it still needs."""

import time

from PySide6.QtWidgets import QProgressBar, QWidget

from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.text import Line, label
from dtgui.progress import Step
from dtgui.wording import duration

_TICKS = 1000
_SECONDS_TO_JUDGE = 1.5


def progress_bar(name: str) -> QProgressBar:
    bar = QProgressBar(textVisible=False, maximum=_TICKS)
    bar.setAccessibleName(name)
    return bar


def show_fraction(bar: QProgressBar, done: int, total: int) -> None:
    """With no total, the bar only shows that work goes on."""
    bar.setMaximum(_TICKS if total else 0)
    bar.setValue(_TICKS * min(done, total) // total if total else 0)


class Meter(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.stage, self.amount = Line(), label(role="muted")
        self.bar = progress_bar("Progress")
        self._first, self._latest, self._began = Step(""), Step(""), 0.0
        self.setLayout(column(row((self.stage, 1), self.amount), self.bar, spacing=6))

    def show_step(self, step: Step) -> None:
        if step.title != self._first.title or step.done < self._latest.done:
            self._first, self._began = step, time.monotonic()
        self._latest = step
        self.stage.setText(f"{step.title}…")
        show_fraction(self.bar, step.done, step.total)
        self.amount.setText(self._amount(step) if step.total else "")

    def _amount(self, step: Step) -> str:
        large = step.total >= 10**6  # bytes
        amount = f"{step.done / step.total:.0%}" if large else f"{step.done:,} of {step.total:,}"
        spent, advanced = time.monotonic() - self._began, step.done - self._first.done
        if spent < _SECONDS_TO_JUDGE or not advanced:
            return amount
        left = max(1, round(spent / advanced * (step.total - step.done)))
        return f"{amount} · about {duration(left)} left in this stage"
