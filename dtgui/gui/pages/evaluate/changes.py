"""The queries that gained and lost most against another run."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from dtgui.gui.session import Session
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import GAP, column, row
from dtgui.gui.widgets.text import label
from dtgui.workflow.evaluation.scores import Evaluation, Score
from dtgui.workflow.evaluation.scores import changes as changes_of

_SHOWN = 24


class ChangesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.gained = ImageGrid(session, "Queries that gained most", lines=2)
        self.lost = ImageGrid(session, "Queries that lost most", lines=2)
        self._titles = (label(role="strong"), label(role="strong"))
        self._note = label(role="small", wrap=True)
        halves = [
            (column(row(title, margins=(4, 0, 0, 0)), grid, spacing=4), 1)
            for title, grid in zip(self._titles, (self.gained, self.lost), strict=True)
        ]
        self.setLayout(column((row(*halves, spacing=GAP), 1), self._note))

    def show_score(self, evaluation: Evaluation, pair: Sequence[Score]) -> None:
        changes = changes_of(pair)
        gains = [change for change in changes if change[2] > change[1]]
        losses = [change for change in reversed(changes) if change[2] < change[1]]
        self._titles[0].setText(f"Gained most ({len(gains):,} of {len(changes):,} queries gained)")
        self._titles[1].setText(f"Lost most ({len(losses):,} lost)")
        self._note.setText(
            f"Each query’s average precision under {' and under '.join(evaluation.titles(pair))}. "
            "Double-click one, or press Enter, to compare its neighbours."
        )
        _fill(self.gained, gains[:_SHOWN])
        _fill(self.lost, losses[:_SHOWN])


def _fill(grid: ImageGrid, changes: list[tuple[int, float, float]]) -> None:
    grid.caption = lambda at, _: Caption(lines=("{1:.2f} → {2:.2f}".format(*changes[at]),))
    grid.show_images([image for image, _, _ in changes])
