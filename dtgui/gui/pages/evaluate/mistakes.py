"""A category's mistakes, each beside the known example that misled it."""

from PySide6.QtWidgets import QWidget

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import choice
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.text import label
from dtgui.project.content.listing.images import ImageRow
from dtgui.scoring.protocol import DRAWS
from dtgui.workflow.evaluation.scores import Evaluation, Mistake, Score

_NOTE = (
    "Each mistake is beside the known example that misled it. If a label is wrong, fix it here: "
    "the figures follow."
)


class Mistakes(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._score: Score | None = None
        self.mistakes: list[Mistake] = []
        self.category = choice("Category")
        self.category.setMinimumWidth(180)
        self.category.activated.connect(self._show)
        self.note = label(role="muted", wrap=True)
        self.grid = ImageGrid(session, "Mistakes and what misled them", lines=2, paired=True)
        self.grid.caption = self._caption
        self.setLayout(
            column(
                row(self.category, (self.note, 1), spacing=12, margins=(4, 0, 0, 0)), (self.grid, 1)
            )
        )

    def show_score(self, evaluation: Evaluation, score: Score) -> None:
        self._score, chosen = score, self.category.currentData()
        self.category.clear()
        for one in evaluation.categories:
            if one.known:
                self.category.addItem(one.name, one.id)
        self.category.setVisible(self.category.count() > 0)
        place = self.grid.currentIndex().row()
        self.choose(chosen)
        if place >= 0 and self.grid.currentIndex().row() < 0:  # the user is mending labels here
            self.grid.show_place(place)

    def choose(self, category: int | None) -> None:
        self.category.setCurrentIndex(max(0, self.category.findData(category)))
        self._show()

    def _show(self) -> None:
        category = self.category.currentData()
        self.mistakes = self._score.mistakes.get(category, []) if self._score else []
        self.grid.show_images(
            [image for one in self.mistakes for image in (one.image, one.neighbour)]
        )
        none = "No category can be scored yet." if category is None else "No mistakes here."
        self.note.setText(_NOTE if self.mistakes else none)

    def _caption(self, position: int, image: ImageRow) -> Caption:
        mistake = self.mistakes[position // 2]
        if position % 2:
            return Caption(lines=("misled it",))
        what = "Missed" if mistake.missed else "Let in"
        return Caption(right=False, lines=(f"{what} {mistake.draws}× in {DRAWS}",))
