"""The latent topics, each as its words and images."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget

from dtgui.gui.session import Session
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.layout import GAP, Part, column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import label, section
from dtgui.workflow.search.text_explainer import TextExplainer
from dtgui.workflow.search.topics import Topic, find_topics

_NOTE = (
    "The latent topics of Distance Transfer: the axes along which it links images to words. "
    "For categories, see Clusters."
)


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
            self.ask_for_training("DT-Cos or DT-Lin finds the topics that link images to words.")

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
