"""Filling in a label group or keywords, and accepting what is proposed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QFrame, QSlider, QWidget

from dtgui.errors import DtguiError
from dtgui.gui.dialogs.prompts import ask_name
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for, field, tab_bar
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption, percent
from dtgui.gui.widgets.layout import STRETCH, Part, column, frame, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label
from dtgui.progress import Progress
from dtgui.project.content.images import ImageRow
from dtgui.project.content.label_groups import LabelGroup, set_multiple
from dtgui.project.content.predictions import (
    add_categories,
    confirm_predictions,
    count_predicted,
    withdraw_predictions,
)
from dtgui.project.content.scope import Order, Scope
from dtgui.sources.record import DEFAULT_GROUP, LEVELS
from dtgui.wording import counted
from dtgui.workflow.curation.predicting.groups import NothingKnown, PredictionPreview, Predictor
from dtgui.workflow.curation.predicting.keywords import KeywordProposer, NoKeywords
from dtgui.workflow.curation.predicting.proposals import USUAL_SHARE, Predictions
from dtgui.workflow.curation.predicting.requests import (
    KEYWORD_CONFIDENCE,
    LABEL_CONFIDENCE,
    PredictionRequest,
)

_LISTS = ("To accept", "The rest", "None of these")
_HINTS = (
    "The least sure come first.",
    "The surest come first. Move the slider left to take them.",
    "These seem to belong to no category.",
)

_DONE = {confirm_predictions: "Confirmed", withdraw_predictions: "Withdrew"}

_UNCHECKED = "How many of these are right is not known yet. Check some, and dtgui will tell you."
_SEVERAL = "An image may have several"

NEEDS_METRIC = (
    "Then dtgui labels the rest of the images from a few examples, or from the categories’ names "
    "alone."
)


class Accepting(Panel):
    """Subclasses lay out `accepting_layout` and call `show_predictions`."""

    keywords = False

    check_requested = Signal()

    def __init__(
        self, session: Session, predictor: Predictor, what: str, confidence: float
    ) -> None:
        super().__init__(session)
        self._predictor, self._usual = predictor, confidence
        self._slider_set_for: object = None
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
        self.slider.valueChanged.connect(self._follow_slider)
        self.lists, self._hint = tab_bar("Which images to show", _LISTS), Line(role="small")
        self.lists.currentChanged.connect(self._follow_slider)
        self.grid = ImageGrid(session, f"Predicted {what}", lines=3 if self.keywords else 1)
        self.grid.caption = self._caption
        self.accept = action(self, f"Accept the predicted {what}", self._accept)
        self.entries: list[Entry] = [self.accept]
        self.predicted = PredictedBar(session)
        self._check = button("Check", self.check_requested.emit, "primary")
        self._check_more = button("Check more", self.check_requested.emit)
        self._accept_unchecked = button_for(self.accept, text="Accept")
        self._accept_checked = button_for(self.accept, "primary", "Accept")
        for signal in (session.jobs.started, session.jobs.ended):
            signal.connect(self.allow_commands)
        self.allow_commands()

    def accepting_layout(self, *onward: Part) -> QBoxLayout:
        buttons = self._accept_unchecked, self._check, self._check_more, self._accept_checked
        return column(
            row((self.heading, 1), *buttons, margins=(6, 2, 0, 0)),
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
        checks = predictions.checks
        for one in (self._check_more, self._accept_checked, self._check, self._accept_unchecked):
            one.setVisible(bool(checks) == (one in (self._check_more, self._accept_checked)))
        if (state := (predictions.target.group, checks and checks.count)) != self._slider_set_for:
            self._slider_set_for = state
            start = predictions.confidence_for(USUAL_SHARE) if checks else 1
            self.slider.setValue(round(100 * (start if start < 1 else self._usual)))
        notes = [*notes, _UNCHECKED] if len(predictions) and not checks else notes
        self.notes.setText(" ".join(notes))
        self.notes.setVisible(bool(notes))
        self.lists.setTabVisible(2, bool(strangers))
        self._follow_slider()

    def failed(self, error: DtguiError) -> None:
        if isinstance(error, NothingKnown | NoKeywords):
            go = partial(self.session.page_requested.emit, "label")
            self.explain("Some examples are needed", str(error), ("Go to Label", go))
        else:
            super().failed(error)

    def catch_up(self) -> None:
        if self.isVisible() and self.inputs() != self._loaded_for:
            self.predictions = None  # they may be of another group
            self.allow_commands()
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
        self.allow_commands()

    def nothing_left(self) -> str:
        raise NotImplementedError

    def _caption(self, position: int, image: ImageRow) -> Caption:
        if self._shown is None or not (own := self._shown.of_image(image.id)):
            return Caption()
        if (own[0].confidence or 0) < self.slider.minimum() / 100:
            return Caption(title="Nothing fits")
        names = [one.label.rpartition(LEVELS)[2] for one in own]
        sure = percent(own[0].confidence)
        if self.keywords:
            return Caption(sure, title=names[0], text=", ".join(names[1:]))
        return Caption(sure, title=", ".join(names))

    def allow_commands(self) -> None:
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
        self.allow_commands()

        group, accuracy = chosen.target.group, chosen.accuracy

        def tell(labels: int) -> None:
            session.informed.emit(
                f"Added {counted(labels, 'predicted label')} to “{group}”"
                + (f": {accuracy}." if accuracy else ", unchecked.")
                + " Nothing is scored by them until you confirm them."
            )

        if chosen.weight == 1:
            session.edit(chosen.store, done=tell, failed=self.failed)
        else:
            request = PredictionRequest(None if self.keywords else group, self.keywords)
            scope, least = session.scope, self._confidence

            def work(progress: Progress) -> int:
                proposer = request.proposer(Predictor(session.indexes), run, progress)
                return proposer.predict(scope).at_least(least).store(session.project)

            self.predictions = every  # the job may be cancelled
            session.jobs.start("Filling in", work, tell)


class Labels(Accepting):
    questions_requested = Signal()

    def __init__(self, session: Session, predictor: Predictor) -> None:
        super().__init__(session, predictor, "labels", LABEL_CONFIDENCE)
        self.naming = Naming(session)
        self._stack.addWidget(self.naming)
        more = button("Add categories…", self._ask_for_names)
        allow(more, session.why_no_edits)
        self._ask = button("Answer questions", self.questions_requested.emit)
        self.several = QCheckBox(_SEVERAL)
        self.several.clicked.connect(self._set_kind)
        allow(self.several, session.why_no_edits)
        self.lay_out(self.accepting_layout(self.several, more, self._ask))

    def inputs(self) -> object:
        return preview_inputs(self.session)

    def reload(self) -> None:
        if self.session.overview.leading is None:
            self.ask_for_training(NEEDS_METRIC)
        elif work := preview_work(self.session, self._predictor):
            self.ask(work, self._show)
        else:
            self._abandon()
            group = _label_group(self.session)
            self.naming.several.setChecked(group is not None and group.multiple)
            self._stack.setCurrentWidget(self.naming)

    def nothing_left(self) -> str:
        return "No image is left to label in this group"

    def _show(self, preview: PredictionPreview) -> None:
        self.predicted.show_count(self.session.overview.group_id or 0, preview.predicted)
        allow(self._ask, "" if preview.queue else "No image is left to ask about.")
        self.several.setChecked(preview.predictions.target.multiple)
        self.show_predictions(preview.predictions, preview.notes, preview.strangers)

    def _set_kind(self, several: bool) -> None:
        self._loaded_for = None  # so that the box follows the group, even if that refuses
        self.session.edit(set_multiple, self.session.overview.group, several)

    def _ask_for_names(self) -> None:
        add = partial(add_typed_categories, self.session)
        ask_name(self, "Add categories", "Their names, with commas between them:", add)


# The first step for a group without categories: typing their names.


def add_typed_categories(session: Session, typed: str, multiple: bool = False) -> None:
    group = _label_group(session)
    if names := [name for name in re.split(r"[,;\n\t，、]", typed) if name.strip()]:
        owner = group.name if group else DEFAULT_GROUP
        session.edit(add_categories, owner, names, multiple, done=session.choose_group)


class Naming(QWidget):
    clusters_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        title = label("What kinds of picture do you have?", "title", wrap=True)
        detail = label(
            "Name your categories, with commas between them.",
            "muted",
            wrap=True,
        )
        for text in (title, detail):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.names = field("Categories, with commas between them", "beach, forest, city at night")
        self.names.returnPressed.connect(self._add)
        self._go = button("Predict", self._add, "primary")
        self.names.textChanged.connect(self._allow)
        unsure = button("Not sure? Start from clusters", self.clusters_requested.emit, "link")
        self.several = QCheckBox(f"{_SEVERAL}, such as both “people” and “beaches”")
        form = column(row((self.names, 1), self._go), self.several)
        middle = frame(
            column(STRETCH, title, detail, 6, form, row(STRETCH, unsure, STRETCH), STRETCH)
        )
        middle.setMaximumWidth(520)
        self.setFocusProxy(self.names)
        self.setLayout(row(STRETCH, (middle, 20), STRETCH, margins=16))
        self._allow()

    def _allow(self) -> None:
        empty = "" if self.names.text().strip() else "Type some names first."
        allow(self._go, self._session.why_no_edits or empty)

    def _add(self) -> None:
        add_typed_categories(self._session, self.names.text(), self.several.isChecked())
        self.names.clear()


# Keywords for the images that have no words.


class Keywords(Accepting):
    keywords = True

    def __init__(self, session: Session, predictor: Predictor) -> None:
        super().__init__(session, predictor, "keywords", KEYWORD_CONFIDENCE)
        self.lay_out(self.accepting_layout())

    def inputs(self) -> object:
        return _answers_and_scope(self.session)

    def reload(self) -> None:
        scope, run = self.session.scope, self.session.overview.leading
        if run is None:
            self.ask_for_training("Then dtgui gives your own words to the images that have none.")
            return

        def work(progress: Progress) -> tuple[Predictions, list[str], int, int]:
            proposer = KeywordProposer(index := self._predictor.index(run, progress), progress)
            predicted = count_predicted(index.project, proposer.group, scope)
            return proposer.predict(scope, sample=True), proposer.notes, proposer.group, predicted

        self.ask(work, lambda answer: self._show(*answer))

    def nothing_left(self) -> str:
        return "Every image has a text or keywords"

    def _show(self, found: Predictions, notes: list[str], group: int, predicted: int) -> None:
        self.predicted.show_count(group, predicted)
        self.show_predictions(found, notes)
        if not (len(found) or predicted):
            detail = " ".join(notes) or "dtgui proposes your words for images without any."
            self.explain("No keyword to propose" if notes else self.nothing_left(), detail)


# Confirming and withdrawing predicted labels: a whole group's, or the selected images'.


def settle(
    session: Session, change: Callable, group: int | None, scope: Scope | None = None
) -> None:
    """By default, in the window's scope."""

    def tell(count: int) -> None:
        session.informed.emit(f"{_DONE[change]} {counted(count, 'predicted label')}.")

    session.edit(change, group, scope or session.scope, done=tell)


class PredictedCommands(QObject):
    """Menu entries, which act on the chosen group."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        confirm, withdraw = (partial(self._settle, change) for change in _DONE)
        self._of_selection = [
            action(self, "Con&firm the selected predictions", partial(confirm, True), "F4"),
            action(self, "&Withdraw the selected predictions", partial(withdraw, True), "Shift+F4"),
        ]
        self._of_group = [
            action(self, "Confirm all &predictions", partial(confirm, False)),
            action(self, "With&draw all predictions", partial(withdraw, False)),
        ]
        self.entries: list[Entry] = [*self._of_selection, *self._of_group]
        session.changed.connect(self._follow)
        session.selection.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        session = self._session
        none = "" if session.overview.counts["predicted"] else "This group has no predicted label."
        unselected = "" if session.selection.ids else "Select an image first."
        for command in self._of_group:
            allow(command, session.why_no_edits or none)
        for command in self._of_selection:
            allow(command, session.why_no_edits or none or unselected)

    def _settle(self, change: Callable, selected: bool) -> None:
        session = self._session
        scope = Scope.of(session.selection.ids) if selected else None
        settle(session, change, session.overview.group_id, scope)


class PredictedBar(QFrame):
    """Shows while a group has predicted labels."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._group = session, 0
        self.count = Line(role="muted")
        changes = [
            button(
                "Confirm all", lambda: settle(session, confirm_predictions, self._group), "link"
            ),
            button("Withdraw", lambda: settle(session, withdraw_predictions, self._group), "link"),
        ]
        for one in changes:
            allow(one, session.why_no_edits)
        self.setLayout(row(self.count, button("Show", self._show, "link"), *changes, spacing=2))
        self.hide()

    def show_count(self, group: int, count: int) -> None:
        self._group = group
        self.count.show_text(counted(count, "predicted label"))
        self.setVisible(count > 0)

    def _show(self) -> None:
        self._session.choose_group(self._group)
        self._session.set_order(Order("confidence"))
        self._session.scope_requested.emit(replace(self._session.scope, show="predicted"))


# What the Labels and the Questions views both ask of the worker.


def preview_inputs(session: Session) -> object:
    overview = session.overview
    categories = [(one.id, one.name) for one in overview.categories.values()]
    return overview.group, categories, _answers_and_scope(session)


def preview_work(
    session: Session, predictor: Predictor
) -> Callable[[Progress], PredictionPreview] | None:
    """None without a run, or without a category in the chosen group."""
    run, group, scope = session.overview.leading, _label_group(session), session.scope
    if run is None or group is None or not session.overview.categories:
        return None
    return lambda p: PredictionPreview.of(predictor.model(run, group, progress=p), scope)


def _label_group(session: Session) -> LabelGroup | None:
    """The chosen group, unless it is that of the keywords, which have a view of their own."""
    group = session.overview.group
    return None if group == session.overview.keywords else group


def _answers_and_scope(session: Session) -> object:
    overview, revisions = session.overview, session.project.history.revisions
    answers = overview.labels_revision, revisions["rejections"], revisions["checks"]
    models = [run.id for run in overview.runs if run.opened]  # whose labellers serve other runs too
    return overview.leading, models, overview.images_revision, answers, session.scope
