"""Accepting predictions with one slider."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QSlider

from dtgui.gui.pages.fill.predicted import PredictedBar
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button_for, tab_bar
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption, percent
from dtgui.gui.widgets.layout import STRETCH, Part, column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label
from dtgui.project.content.listing.images import ImageRow
from dtgui.wording import counted
from dtgui.workflow.curation.predicting.predictions import Predictions
from dtgui.workflow.curation.predicting.requests import PredictionRequest, fill_in

_LISTS = ("To accept", "The rest", "None of these")
_HINTS = (
    "The least sure come first.",
    "The surest come first. Move the slider left to take them.",
    "These seem to belong to no category.",
)


class Accepting(Panel):
    """Subclasses lay out `accepting_layout` and call `show_predictions`."""

    keywords = False

    def __init__(self, session: Session, what: str, confidence: int) -> None:
        super().__init__(session)
        self.predictions: Predictions | None = None
        self._shown: Predictions | None = None
        self._strangers: Sequence[int] = ()
        self._had_some = True
        self.heading, self.least = Line(role="title"), label(role="muted")
        self.least.setMinimumWidth(self.fontMetrics().horizontalAdvance("At least 99% sure "))
        self.notes = label(role="caution", wrap=True)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(1, 99)
        self.slider.setPageStep(5)
        self.slider.setAccessibleName(f"Least confidence of the {what} to accept, in percent")
        self.slider.setValue(confidence)
        self.slider.valueChanged.connect(self._follow_slider)
        self.lists, self._hint = tab_bar("Which images to show", _LISTS), Line(role="small")
        self.lists.currentChanged.connect(self._follow_slider)
        self.grid = ImageGrid(session, f"Predicted {what}", lines=3 if self.keywords else 1)
        self.grid.caption = self._caption
        self.accept = action(self, f"Accept the predicted {what}", self._accept)
        self.entries: list[Entry] = [self.accept]
        self.predicted = PredictedBar(session)
        for signal in (session.jobs.started, session.jobs.ended):
            signal.connect(self._allow)
        self._allow()

    def accepting_layout(self, *onward: Part) -> QBoxLayout:
        accept = button_for(self.accept, "primary", "Accept")
        return column(
            row((self.heading, 1), accept, margins=(6, 2, 0, 0)),
            row(self.least, (self.slider, 1), margins=(6, 0, 2, 4)),
            row(self.notes, margins=(6, 0, 0, 0)),
            row(self.lists, (self._hint, 1)),
            (self.grid, 1),
            row(self.predicted, STRETCH, *onward, margins=(6, 0, 0, 0)),
            spacing=6,
        )

    def show_predictions(
        self, predictions: Predictions, notes: Sequence[str] = (), strangers: Sequence[int] = ()
    ) -> None:
        self.predictions, self._strangers = predictions, strangers
        self.notes.setText(" ".join(notes))
        self.notes.setVisible(bool(notes))
        self.lists.setTabVisible(2, bool(strangers))
        self._follow_slider()

    def showEvent(self, event: QShowEvent) -> None:
        self._allow()
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._allow()
        super().hideEvent(event)

    def catch_up(self) -> None:
        if self.isVisible() and self.inputs() != self._loaded_for:
            self.predictions = None  # they may be of another group
            self._allow()
        super().catch_up()

    @property
    def _confidence(self) -> float:
        return self.slider.value() / 100

    def _follow_slider(self) -> None:
        self.least.setText(f"At least {self._confidence:.0%} sure")
        if (every := self.predictions) is None:
            return
        chosen, rest = every.at_least(self._confidence), every.short_of(self._confidence)
        if not len(every):
            self.heading.show_text(self.nothing_left())
        elif len(chosen):
            self.heading.show_text(f"Accepts {chosen.in_words}")
        else:
            self.heading.show_text(
                f"{counted(every.image_count, 'image')} left, none of them that sure"
            )
        if (bool(len(chosen)) or not len(every)) != self._had_some:  # never open on an empty list
            self._had_some = not self._had_some
            self.lists.setCurrentIndex(int(not self._had_some))
        lists = (chosen.surest_first()[::-1], rest.surest_first(), list(self._strangers))
        for position, (title, ids) in enumerate(zip(_LISTS, lists, strict=True)):
            self.lists.setTabText(position, f"{title}  {round(len(ids) * every.weight):,}")
        position = self.lists.currentIndex()
        sample = "A sample. " if every.weight > 1 else ""
        self._hint.show_text(sample + _HINTS[position] if lists[position] else "")
        self._shown = (chosen, rest, None)[position]
        self.grid.show_images(lists[position], _LISTS[position].lower())
        self._allow()

    def nothing_left(self) -> str:
        raise NotImplementedError

    def _caption(self, position: int, image: ImageRow) -> Caption:
        if self._shown is None or not (own := self._shown.of_image(image.id)):
            return Caption()
        others = ", ".join(one.label for one in own[1:])
        sure = percent(own[0].confidence)
        if self.keywords:
            return Caption(sure, title=own[0].label, text=others)
        return Caption(sure, title=", ".join(one.label for one in own))

    def _allow(self) -> None:
        if not self.isVisible() or self.predictions is None:
            why_not = "Open these predictions first, on the Fill in page."
        elif not len(self.predictions.at_least(self._confidence)):
            why_not = "No prediction is that sure."
        else:
            why_not = self.session.jobs.why_busy if self.predictions.weight > 1 else ""
        allow(self.accept, self.session.why_no_edits or why_not)

    def _accept(self) -> None:
        session, run, every = self.session, self.session.overview.leading, self.predictions
        if every is None or run is None:
            return
        chosen, self.predictions = every.at_least(self._confidence), None
        self._allow()

        def tell(labels: int) -> None:
            session.informed.emit(
                f"Added {counted(labels, 'predicted label')} to “{chosen.group}”. "
                "Nothing is learned from them, or scored by them, until you confirm them."
            )

        if chosen.weight == 1:
            session.edit(chosen.store, done=tell, failed=self.failed)
        else:
            group = None if self.keywords else chosen.group
            request = PredictionRequest(group, self.keywords, (), None, self._confidence)
            self.predictions = every  # the job may be cancelled
            session.jobs.start(
                "Filling in",
                lambda progress: len(fill_in(session.indexes, run, request, progress)),
                tell,
            )
