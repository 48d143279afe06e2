"""One metric's nearest images."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame

from dtgui.encoders.image.catalogue import has_text_tower
from dtgui.gui.session import Session
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.run_box import RunBox
from dtgui.gui.widgets.source_weights import SourceWeights
from dtgui.gui.widgets.text import Line, label, set_role
from dtgui.project.content.listing.images import ImageRow
from dtgui.sources.labels import label_key
from dtgui.workflow.search.by_image import Query
from dtgui.workflow.search.comparison import Side

_MOST_QUERY_ROWS = 200  # whose categories say what is right
_ROOM_FOR_THREE_ROWS = 300


class SidePanel(QFrame):
    def __init__(self, session: Session, where: str) -> None:
        super().__init__()
        self._session = session
        self._query, self._side = Query(), Side([], {})
        self._categories: set[int] = set()
        self._marked: int | None = None
        self.setProperty("role", "card")
        self.run_box = RunBox(f"Metric on the {where}", "title")
        self.tally = Line(role="muted")
        self.grid = ImageGrid(session, f"Nearest images on the {where}")
        self.grid.set_shape(4, 3, least_height=84)
        self.grid.caption = self._caption
        self.grid.opens_on_double_click = False  # its first click has changed the images
        self.grid.clicked.connect(self._clicked)
        top = row(self.run_box, STRETCH, self.tally, margins=(0, 0, 14, 0))
        self.weights, self.problem = SourceWeights(session), label(role="muted", wrap=True)
        self.problem.setAlignment(Qt.AlignmentFlag.AlignCenter)
        weights = row(self.weights, margins=(6, 0, 14, 0))
        parts = (top, weights, (self.problem, 1), (self.grid, 1))
        self.setLayout(column(*parts, spacing=2, margins=(10, 8, 1, 6)))
        session.rows.arrived.connect(self._count)

    def show_side(self, query: Query, side: Side) -> None:
        self._query, self._side = query, side
        self.grid.show_images([hit.id for hit in side.hits])
        self.weights.show_run(self.run_box.chosen)
        self.problem.setText(side.problem)
        self.problem.setVisible(bool(side.problem))
        self.grid.setVisible(not side.problem)
        self.mark(None)

    def mark(self, image: int | None) -> None:
        """Show where an image of either side ranks here."""
        rank = None if image is None else self._side.ranks.get(image)
        self._marked = rank
        self.grid.badges = {image: f"#{rank}"} if image is not None and rank else {}
        self.grid.repaint_soon()
        self._count()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.grid.set_shape(4, 3 if self.height() > _ROOM_FOR_THREE_ROWS else 2)

    def _count(self) -> None:
        if not self.isVisible():
            return
        rows = self._session.rows
        self._categories = self._right_categories()
        judged = [self._judge(one) for one in map(rows.get, self.grid.ids) if one]
        labelled = len(judged) - judged.count(None)
        whose = "share a category" if len(self._query.ids) > 1 else "share its category"
        among = f"{labelled} labelled" if labelled < len(judged) else f"{labelled}"
        tally = f"{judged.count(True)} of {among}" if labelled else ""
        if self._query.words:
            tally = " · ".join(filter(None, [self._reader(), tally and f"{tally} right"]))
        elif tally:
            tally += f" {whose}"
        self.tally.setText(f"That image ranks #{self._marked:,} here" if self._marked else tally)
        set_role(self.tally, "link" if self._marked else "muted")

    def _right_categories(self) -> set[int]:
        """In the chosen label group: the query's own, or the one that its words name."""
        group, query = self._session.overview.categories, self._query
        if query.words:
            return {
                one.id for one in group.values() if label_key(one.name) == label_key(query.words)
            }
        asking = filter(None, map(self._session.rows.get, query.ids[:_MOST_QUERY_ROWS]))
        return {category for one in asking for category in one.known & group.keys()}

    def _reader(self) -> str:
        run = self.run_box.chosen
        if run is None or self._side.problem:
            return ""
        if not run.uses_text:
            return "General model alone"
        return "With your texts" if has_text_tower(run.features) else "Your texts alone"

    def _judge(self, image: ImageRow) -> bool | None:
        known = image.known & self._session.overview.categories.keys()
        return not self._categories.isdisjoint(known) if self._categories and known else None

    def _caption(self, position: int, image: ImageRow) -> Caption:
        distance = self._side.hits[position].value
        return Caption(
            f"{distance:.2f}" if distance >= 0.1 else f"{distance:.3f}", self._judge(image)
        )

    def _clicked(self, index: QModelIndex) -> None:
        if QApplication.keyboardModifiers() == Qt.KeyboardModifier.NoModifier:
            self._session.query_requested.emit(Query((self.grid.ids[index.row()],)))
