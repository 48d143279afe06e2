"""A slider for each source that a run learned from. Moving one re-ranks, and trains nothing."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QSlider, QWidget

from dtgui.errors import DtguiError
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, guard_from_wheel
from dtgui.gui.widgets.layout import empty_out, row
from dtgui.gui.widgets.text import Line, label
from dtgui.project.runs.registry import set_weights
from dtgui.project.runs.run import Run

_STEPS = 20
_SAVE_EVERY_MS = 120  # while a slider is dragged


class SourceWeights(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._run: Run | None = None
        self.sliders: dict[str, QSlider] = {}
        self._shares: dict[str, Line] = {}
        self._unsaved = 0  # moves on their way to the project
        self._same_move = False  # a slider is still held since the last of them
        self._row = row()
        self.setLayout(self._row)
        self.setFixedHeight(self.fontMetrics().height() + 4)
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_EVERY_MS)
        self._timer.timeout.connect(self._save)
        self.hide()

    def show_run(self, run: Run | None) -> None:
        """Only a run with several sources has sliders. `line_up` then shows them."""
        run = run if run and len(run.blocks) > 1 else None
        if (run and run.id) != (self._run and self._run.id):
            self._timer.stop()
            self._lay_out(run)
        self._run = run
        held = any(slider.isSliderDown() for slider in self.sliders.values())
        if run and not (held or self._unsaved or self._timer.isActive()):
            self._follow(run)  # as after Undo

    def _follow(self, run: Run) -> None:
        at_zero = not any(slider.value() for slider in self.sliders.values())
        if at_zero or self._weights() != {block.source: block.weight for block in run.blocks}:
            total = sum(block.weight for block in run.blocks)
            for block in run.blocks:
                with QSignalBlocker(self.sliders[block.source]):
                    self.sliders[block.source].setValue(round(_STEPS * block.weight / total))
        self._show_shares()

    def _lay_out(self, run: Run | None) -> None:
        empty_out(self._row)
        self.sliders, self._shares = {}, {}
        if run is None:
            return
        for block in run.blocks:
            slider = QSlider(Qt.Orientation.Horizontal)
            slider.setMaximum(_STEPS)
            slider.setAccessibleName(f"Weight of {block.source}")
            guard_from_wheel(slider)
            allow(slider, self._session.why_no_edits)
            slider.valueChanged.connect(self._moved)
            slider.sliderReleased.connect(self._released)
            self.sliders[block.source], self._shares[block.source] = slider, Line(role="small")
            self._row.addWidget(label(block.source[:20], "strong"))
            self._row.addWidget(slider, 1)
            self._row.addWidget(self._shares[block.source])
        self._follow(run)

    def _weights(self) -> dict[str, float]:
        """Sliders that are all at zero are all alike."""
        values = {source: slider.value() for source, slider in self.sliders.items()}
        total = sum(values.values())
        return {
            key: round(one / total, 3) if total else 1 / len(values) for key, one in values.items()
        }

    def _show_shares(self) -> None:
        for source, share in self._weights().items():
            self._shares[source].setText(f"{share:.0%}")
            self._shares[source].setFixedWidth(self.fontMetrics().horizontalAdvance("100% "))

    def _moved(self) -> None:
        self._show_shares()
        if not self._timer.isActive():
            self._timer.start()

    def _released(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._save()
        self._same_move = False

    def _save(self) -> None:
        def ended(_: object) -> None:
            self._unsaved -= 1

        def failed(error: DtguiError) -> None:
            ended(error)
            self._session.refused.emit(error)

        self._unsaved += 1
        move = (self._run, self._weights(), self._same_move)
        self._session.edit(set_weights, *move, done=ended, failed=failed)
        self._same_move = any(slider.isSliderDown() for slider in self.sliders.values())


def line_up(sides: Sequence[SourceWeights]) -> None:
    """If any side has sliders, all keep the room for them, so that what is below stays level."""
    for side in sides:
        side.setVisible(any(one.sliders for one in sides))
