"""Images found by words, through the metric rather than through their own text."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox

from dtgui.errors import DtguiError
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import icon_button
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label, set_role
from dtgui.progress import Progress
from dtgui.project.content.images import Filter
from dtgui.wording import quoted
from dtgui.workflow.search.by_words import WordSearch, search_words
from dtgui.workflow.search.text_explainer import TextExplainer

_SHOWN = 120


class WordResults(Panel):
    def __init__(self, session: Session, back: Callable[[], None]) -> None:
        super().__init__(session)
        self._words = ""
        self.grid = ImageGrid(session, "Images that fit the words")
        self.heading, self.note = Line(role="title"), label(role="small", wrap=True)
        self.held_out_only = QCheckBox("Held out only")
        self.held_out_only.toggled.connect(self.catch_up)
        leave = icon_button("back", "Back to the images", back)
        top = row(leave, self.heading, STRETCH, self.held_out_only, margins=(0, 2, 8, 0))
        self.lay_out(column(top, row(self.note, margins=(6, 0, 6, 0)), (self.grid, 1)))

    def search(self, words: str) -> None:
        self._words = words
        self.catch_up()

    def inputs(self) -> object:
        overview = self.session.overview
        return (self._words, self.held_out_only.isChecked(), overview.transfer, overview.membership)

    def reload(self) -> None:
        session, words, held_out_only = self.session, self._words, self.held_out_only.isChecked()
        if (metric := session.overview.transfer) is None:
            self.ask_for_training(
                "DT-Cos or DT-Lin can find images by words, even those that have no text."
            )
            return

        def work(progress: Progress) -> WordSearch:
            explainer = TextExplainer(session.indexes.of(metric, progress))
            return search_words(explainer, words, _SHOWN, held_out_only, progress)

        self.ask(work, self._show)

    def failed(self, error: DtguiError) -> None:
        in_texts = Filter(words=self._words)
        remedy = ("Look in the texts instead", lambda: self.session.filter_requested.emit(in_texts))
        self.explain("Nothing found", str(error), remedy)

    def _show(self, found: WordSearch) -> None:
        self.heading.show_text(f"Images that look like “{self._words}”")
        note = "Ranked by appearance alone, so images without text are found too."
        unknown = f"The metric does not know {quoted(found.unknown)}, and went by the other words."
        self.note.setText(unknown if found.unknown else note)
        set_role(self.note, "caution" if found.unknown else "small")
        self.grid.caption = lambda position, _: Caption(f"{found.hits[position].value:.2f}")
        self.grid.show_images([hit.id for hit in found.hits])
        self.grid.go_to(0)
