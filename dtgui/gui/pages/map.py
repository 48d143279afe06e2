"""The Map page: the collection in two dimensions."""

from PySide6.QtWidgets import QWidget

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button, tab_bar
from dtgui.gui.widgets.images.inspector import Inspector
from dtgui.gui.widgets.layout import STRETCH, beside, card, column, row
from dtgui.gui.widgets.map import MapCanvas, Scene, build_scene
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.run_box import RunBox
from dtgui.gui.widgets.scope import describe
from dtgui.gui.widgets.text import label
from dtgui.progress import Progress
from dtgui.workflow.curation.map import Layout, lay_out

_HINT = (
    "Scroll to zoom, right-drag to move, hold Shift to add to a selection. Rings are predictions. "
    "Training images cluster more tightly than new ones will; the sidebar picks out the held-out."
)


class MapPage(QWidget):
    obeys_scope = True

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.chart = _Chart(session)
        self.canvas, self.run_box = self.chart.canvas, self.chart.run_box
        self.inspector = Inspector(session, "Draw around some images to label them together.")
        self.setLayout(beside(card(self.chart, margins=(10, 8, 10, 8)), self.inspector))

    def take_focus(self) -> None:
        self.canvas.setFocus()


class _Chart(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._laid_out: tuple[object, Layout] | None = None
        self._shown_metric: object = None
        self.run_box, self.canvas = RunBox("Metric of the map", "title"), MapCanvas(session)
        self.run_box.activated.connect(self.catch_up)
        self.tool = tab_bar("What dragging does", ("Lasso", "Move"))
        self.tool.currentChanged.connect(self.canvas.set_moving)
        zooms = (("−", "Zoom out", 1 / 1.6), ("+", "Zoom in", 1.6))
        buttons = [button(sign, lambda by=by: self.canvas.zoom(by)) for sign, _, by in zooms]  # type: ignore[misc]
        for made, (_, name, _) in zip(buttons, zooms, strict=True):
            made.setAccessibleName(name)
        top = row(
            self.run_box,
            STRETCH,
            self.tool,
            8,
            *buttons,
            button("Show all", self.canvas.show_all),
            spacing=6,
        )
        self.lay_out(column(top, (self.canvas, 1), label(_HINT, "small", wrap=True)))

    def reload(self) -> None:
        session, overview, chosen = self.session, self.session.overview, self.session.scope
        self.run_box.offer(overview.runs, overview.leading)
        if (metric := self.run_box.chosen) is None:
            self.ask_for_training("Then see the collection laid out, and label it by the cluster.")
            return
        key = (metric, overview.images_revision)
        known = self._laid_out[1] if self._laid_out and self._laid_out[0] == key else None

        def work(progress: Progress) -> Scene:
            layout = known or lay_out(session.indexes.of(metric, progress), progress)
            return build_scene(session.project, layout, overview.categories, chosen)

        def show(scene: Scene) -> None:
            another_metric = self._shown_metric != metric
            self._laid_out, self._shown_metric = (key, scene.layout), metric
            self.canvas.show_scene(scene, afresh=another_metric)
            session.selection.offer(self.canvas, scene.listed, describe(chosen, overview))

        self.ask(work, show)
