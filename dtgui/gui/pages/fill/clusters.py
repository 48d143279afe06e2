"""A start for a collection without categories: its clusters, named in words."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QListWidget, QSpinBox

from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for, field
from dtgui.gui.widgets.count_list import Counted, CountList
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.layout import GAP, Part, column, frame, row
from dtgui.gui.widgets.map import MapCanvas, Scene
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label, section
from dtgui.progress import Progress
from dtgui.project.content.colours import distinct_colour
from dtgui.project.content.predictions import NamedImages, adopt_clusters
from dtgui.wording import counted
from dtgui.workflow.curation.map import Layout, lay_out
from dtgui.workflow.curation.predicting.clusters import (
    CLUSTER_GROUP,
    EXAMPLES,
    MOST_CLUSTERS,
    Cluster,
    find_clusters,
)
from dtgui.workflow.curation.predicting.groups import Predictor
from dtgui.workflow.search.text_explainer import TextExplainer, Topic, find_topics

_HEIGHT, _WIDEST = 20, 130

Place = tuple[float, float]

_NOTE = (
    "The latent topics of Distance Transfer: the axes along which it links images to words. "
    "For categories, see Clusters."
)


class Clusters(Panel):
    labels_requested = Signal()

    def __init__(self, session: Session, predictor: Predictor) -> None:
        super().__init__(session)
        self._predictor = predictor
        self.clusters: list[Cluster] = []
        self._colours: list[str] = []
        self._adopted: dict[int, str] = {}  # clusters that were made categories, with those names
        self._wanted: int | None = None
        self.count = QSpinBox(minimum=2, maximum=MOST_CLUSTERS)
        self.count.setKeyboardTracking(False)
        self.count.setAccessibleName("Number of clusters")
        self.count.valueChanged.connect(self._change_count)
        self.list, self.map = CountList("Clusters, the largest first"), ClusterMap(session)
        self.list.chosen.connect(self.choose)
        self.map.cluster_chosen.connect(self.choose)
        self.name, self.words = field("Name of the cluster’s category"), Line(role="muted")
        self.name.setMaximumWidth(190)
        self.name.textEdited.connect(self._rename)
        self.grid = ImageGrid(session, "The cluster’s most typical images", lines=0)
        self.grid.set_shape(EXAMPLES, 1)
        self.make = action(self, "&Make the cluster a category", self._adopt_chosen)
        self.make_all = action(self, "Make &all clusters categories", self._adopt_all)
        self.entries: list[Entry] = [self.make, self.make_all]
        self.name.returnPressed.connect(self.make.trigger)
        side = frame(
            column(
                row((label("Clusters", "muted"), 1), self.count, margins=(8, 0, 0, 0)),
                (self.list, 1),
                button_for(self.make_all, text="Make all categories"),
                button("Go on to Labels", self.labels_requested.emit),
                spacing=6,
            )
        )
        side.setFixedWidth(196)
        make = button_for(self.make, "primary", "Make a category")
        chosen = row(self.name, (self.words, 1), make)
        self.lay_out(row(side, (column((self.map, 7), chosen, (self.grid, 2)), 1), spacing=GAP))
        session.changed.connect(self._list)
        self.allow_commands()

    def inputs(self) -> object:
        overview = self.session.overview
        return overview.leading, overview.membership, self.session.scope, self._wanted

    def reload(self) -> None:
        run, count, scope = self.session.overview.leading, self._wanted, self.session.scope
        if run is None:
            self.ask_for_training("Then dtgui finds the kinds of picture that you have.")
            return

        def work(progress: Progress) -> tuple[list[Cluster], list[str]]:
            clusters = find_clusters(self._predictor.index(run, progress), count, scope, progress)
            colours: list[str] = []
            for _ in clusters:
                colours.append(distinct_colour(colours, colours[-1:]))
            return clusters, colours

        self.ask(work, lambda found: self._show(*found))

    def choose(self, position: int) -> None:
        cluster, self.map.chosen = self.clusters[position], position
        self.name.setText(self.map.names[position])
        words = ", ".join(cluster.words)
        self.words.show_text(f"Typical words: {words}" if words else "Its images have no text")
        self.grid.show_images(cluster.images, self.name.text())
        self._list()

    def _show(self, clusters: list[Cluster], colours: list[str]) -> None:
        self.clusters, self._colours, self._adopted = clusters, colours, {}
        self.count.blockSignals(True)
        self.count.setValue(len(clusters))
        self.count.blockSignals(False)
        self.map.names, self.map.places = [one.name for one in clusters], []
        self.choose(0)
        self.allow_commands()
        session, run = self.session, self.session.overview.leading

        def work(progress: Progress) -> tuple[Scene, list[Place]]:
            assert run is not None
            layout = lay_out(session.indexes.of(run, progress), progress)
            return cluster_scene(layout, clusters, colours)

        self._task = session.queries.submit(Task(work, lambda found: self._show_map(*found)))

    def _show_map(self, scene: Scene, places: list[Place]) -> None:
        self._task, self.map.places = None, places
        self.map.show_scene(scene, afresh=True)

    def _list(self) -> None:
        existing = {one.name for one in self.session.overview.all_categories.values()}
        entries = [
            Counted(at, "✓ " * (self._adopted.get(at) in existing) + name, len(one.images), ink)
            for at, (one, name, ink) in enumerate(
                zip(self.clusters, self.map.names, self._colours, strict=True)
            )
        ]
        self.list.show_entries(entries, self.map.chosen)
        self.map.update()

    def allow_commands(self) -> None:
        ready = self.isVisible() and self.clusters
        for command in (self.make, self.make_all):
            allow(command, self.session.why_no_edits or ("" if ready else "Find clusters first."))

    def _change_count(self, count: int) -> None:
        self._wanted = count
        self.catch_up()

    def _rename(self, name: str) -> None:
        self.map.names[self.map.chosen] = name.strip() or self.clusters[self.map.chosen].name
        self._list()

    def _adopt_chosen(self) -> None:
        position = self.map.chosen
        self._adopt([position], EXAMPLES)
        self.choose(min(position + 1, len(self.clusters) - 1))

    def _adopt_all(self) -> None:
        """Nobody has seen their images, so none becomes an example."""
        self._adopt(range(len(self.clusters)), 0)

    def _adopt(self, positions: Sequence[int], examples: int) -> None:
        session, names = self.session, {at: self.map.names[at] for at in positions}
        named: list[NamedImages] = [
            (name, self.clusters[at].images[:examples], self.clusters[at].images)
            for at, name in names.items()
        ]
        self._adopted |= names
        made = f"“{named[0][0]}”" if examples else counted(len(named), "category", "categories")
        seen = "The images in the row are its examples, and the rest" if examples else "The images"

        def done(group: int) -> None:
            session.choose_group(group)
            session.informed.emit(
                f"Made {made}. {seen} are marked as predicted. Labels tells which are sure."
            )

        session.edit(adopt_clusters, CLUSTER_GROUP, named, done=done)


# The map, coloured by cluster, with each cluster's name on it.


def cluster_scene(
    layout: Layout, clusters: Sequence[Cluster], colours: Sequence[str]
) -> tuple[Scene, list[Place]]:
    """For a worker. A name's place is amid its cluster's images."""
    colour_of = np.zeros(len(layout.ids), int)
    places = []
    for number, cluster in enumerate(clusters, 1):
        members = np.isin(layout.ids, cluster.images)
        colour_of[members], points = number, layout.points[members]
        x, y = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()].tolist()
        places.append((x, y))
    return Scene(layout, ["", *colours], colour_of, colour_of > 0), places


class ClusterMap(MapCanvas):
    cluster_chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.names: list[str] = []
        self.places: list[Place] = []
        self.chosen = 0
        self.tags: dict[int, QRectF] = {}  # where the names were last drawn
        self.set_moving(True)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = [one for one, area in self.tags.items() if area.contains(event.position())]
        if clicked and not self._dragged and event.button() == Qt.MouseButton.LeftButton:
            self.cluster_chosen.emit(clicked[0])
        else:
            super().mouseReleaseEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self.tags = {}
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            painter.setFont(small_font())
            if self.scene is None or not self.places:
                waiting = "Laying out the map…"
                painting.write(
                    painter, QRectF(self.rect()), waiting, colour("muted"), painting.CENTRE
                )
                return
            # The chosen one first, then the largest; a name that would cover another is left out.
            for one in dict.fromkeys([self.chosen, *range(len(self.places))]):
                width = min(painter.fontMetrics().horizontalAdvance(self.names[one]) + 16, _WIDEST)
                area = QRectF(0, 0, width, _HEIGHT)
                area.moveCenter(QPointF(*self.viewpoint.to_screen(*self.places[one])))
                if not any(area.intersects(other) for other in self.tags.values()):
                    self.tags[one] = area
                    self._paint_tag(painter, area, one, QColor(self.scene.colours[one + 1]))

    def _paint_tag(self, painter: QPainter, area: QRectF, one: int, edge: QColor) -> None:
        chosen = one == self.chosen
        painting.fill(painter, area, colour("text" if chosen else "card"), _HEIGHT / 2)
        painting.outline(painter, area, edge, 1.5, _HEIGHT / 2)
        ink = colour("card" if chosen else "text")
        painting.write(painter, area.adjusted(6, 0, -6, 0), self.names[one], ink, painting.CENTRE)


# The latent topics, each as its words and images.


class Topics(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.topics: list[Topic] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Topics, the strongest first")
        self.list.setFixedWidth(196)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show_topic)
        self.poles: list[tuple[Chips, ImageGrid]] = []
        parts: list[Part] = []
        for title in ("The topic", "Its opposite"):
            words, grid = Chips(single_line=True), ImageGrid(session, f"{title}: images")
            words.chosen.connect(session.words_requested.emit)
            grid.set_shape(4, 2)
            self.poles.append((words, grid))
            parts += [column(section(title), words, spacing=4, margins=(4, 4, 0, 0)), (grid, 1)]
        topics = row(self.list, (column(*parts, spacing=4), 1), spacing=GAP)
        self.lay_out(
            column(row(label(_NOTE, "small", wrap=True), margins=(6, 0, 0, 0)), (topics, 1))
        )

    def inputs(self) -> object:
        return (self.session.overview.transfer, self.session.overview.membership)

    def reload(self) -> None:
        indexes = self.session.indexes
        if metric := self.session.overview.transfer:
            self.ask(lambda p: find_topics(TextExplainer(indexes.of(metric, p)), 24, p), self._show)
        else:
            detail = "DT-Cos or DT-Lin finds the topics that link images to words."
            self.ask_for_training(detail, on_texts=True)

    def _show(self, topics: list[Topic]) -> None:
        self.topics, chosen = topics, max(0, self.list.currentRow())
        self.list.clear()
        for number, topic in enumerate(topics, 1):
            self.list.addItem(f"{number}.  {', '.join(topic.poles[0].words[:3])}")
        self.list.setCurrentRow(min(chosen, len(topics) - 1))
        if not topics:
            self.explain("No topics", "The metric found nothing that sets the images apart.")

    def _show_topic(self, position: int) -> None:
        if position >= 0:
            for (words, grid), pole in zip(self.poles, self.topics[position].poles, strict=True):
                words.show_words(pole.words)
                grid.show_images(pole.images)
