"""A start for a collection without categories: its clusters, named in words."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSpinBox

from dtgui.gui.pages.fill.cluster_map import ClusterMap, Place, cluster_scene
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for, field
from dtgui.gui.widgets.count_list import Counted, CountList
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.layout import GAP, column, frame, row
from dtgui.gui.widgets.map.scene import Scene
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label
from dtgui.progress import Progress
from dtgui.project.content.labels.colours import distinct_colour
from dtgui.project.content.predictions import NamedImages, adopt_clusters
from dtgui.wording import counted
from dtgui.workflow.curation.map import lay_out
from dtgui.workflow.curation.predicting.clusters import (
    CLUSTER_GROUP,
    EXAMPLES,
    MOST_CLUSTERS,
    Cluster,
    find_clusters,
)
from dtgui.workflow.curation.predicting.labeller import Labeller


class Clusters(Panel):
    labels_requested = Signal()

    def __init__(self, session: Session, labeller: Labeller) -> None:
        super().__init__(session)
        self._labeller = labeller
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
        self._allow()

    def inputs(self) -> object:
        return self.session.overview.leading, self.session.overview.membership, self._wanted

    def reload(self) -> None:
        run, count = self.session.overview.leading, self._wanted
        if run is None:
            self.ask_for_training("Then dtgui finds the kinds of picture that you have.")
            return

        def work(progress: Progress) -> tuple[list[Cluster], list[str]]:
            clusters = find_clusters(self._labeller.views(run, progress), count)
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

    def showEvent(self, event: QShowEvent) -> None:
        self._allow()
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._allow()
        super().hideEvent(event)

    def _show(self, clusters: list[Cluster], colours: list[str]) -> None:
        self.clusters, self._colours, self._adopted = clusters, colours, {}
        self.count.blockSignals(True)
        self.count.setValue(len(clusters))
        self.count.blockSignals(False)
        self.map.names, self.map.places = [one.name for one in clusters], []
        self.choose(0)
        self._allow()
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

    def _allow(self) -> None:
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
