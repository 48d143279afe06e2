"""The images in doubt, as a queue of questions for the keyboard."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QAction, QHideEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame

from dtgui.gui.pages.fill.labels import NEEDS_METRIC, preview_inputs, preview_work
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for
from dtgui.gui.widgets.images.tile import Picture, percent
from dtgui.gui.widgets.layout import GAP, STRETCH, column, frame, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label, section
from dtgui.project.content.predictions import answer_no, answer_yes
from dtgui.wording import counted
from dtgui.workflow.curation.predicting.groups import PredictionPreview, Predictor
from dtgui.workflow.curation.predicting.requests import LABEL_CONFIDENCE

_CANDIDATES = 5
_WORTH_ASKING = 0.2  # of an image that has been given a label, and may have more

_HINT = (
    "A category’s own key answers too. Space enlarges the picture, and Undo takes an answer back."
)


class Questions(Panel):
    """New predictions reorder what is to come. They never change the question on screen."""

    labels_requested = Signal()

    def __init__(self, session: Session, predictor: Predictor) -> None:
        super().__init__(session)
        self._predictor, self._group = predictor, session.overview.group_id
        self.preview: PredictionPreview | None = None
        self.image: int | None = None
        self.candidates: dict[int, float] = {}  # the first is being asked about
        self._answers: list[tuple[int, int]] = []  # each image, and a category that was settled
        self._passed: set[int] = set()
        self._labelled_here = False
        # The window has other uses for these keys, so they are no shortcuts.
        commands = {
            action(self, "&Yes\tY", lambda: self.say_yes(self._asked)): ("Y", "Return", "Enter"),
            action(self, "&No\tN", self._say_no): ("N", "Backspace"),
            action(self, "N&one of these\tShift+N", self._say_none): ("Shift+N", "Del"),
            action(self, "&Skip\tRight", self._go_on): ("Right",),
        }
        self._keys = {key: command for command, keys in commands.items() for key in keys}
        self.entries: list[Entry] = list(commands)
        self.card = QuestionCard(session, list(commands), self.say_yes, self.labels_requested.emit)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Questions")
        self.lay_out(row(self.card))
        session.selection.labelled.connect(self._labelled_by_key)
        self._show_question()

    def inputs(self) -> object:
        return preview_inputs(self.session)

    def reload(self) -> None:
        session, work = self.session, preview_work(self.session, self._predictor)
        if self._group != session.overview.group_id or work is None:
            self._group, self._answers = session.overview.group_id, []
            self._forget()
        take = partial(self._take, len(self._answers))
        if session.overview.leading is None:
            self.ask_for_training(NEEDS_METRIC)
        elif work is None:
            go = ("Name them", self.labels_requested.emit)
            self.explain("No categories yet", "The questions are about your categories.", go)
        elif self.image is None:
            self.ask(work, take)
        else:  # behind the question, which stays in sight
            self._abandon()
            self._task = session.queries.submit(Task(work, take, self.failed))

    def say_yes(self, category: int) -> None:
        self._answer(answer_yes, category, category)
        self._after_yes()

    def _labelled_by_key(self, category: int) -> None:
        """The key has stored the label already."""
        if self.image is not None and self.session.selection.view is self:
            self._count(category)
            self._after_yes()

    def _after_yes(self) -> None:
        several = self.preview is not None and self.preview.predictions.target.multiple
        self._labelled_here = True
        rest = self.candidates.items() if several else ()
        self.candidates = {one: sure for one, sure in rest if sure >= _WORTH_ASKING}
        self._ask_again()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            assert isinstance(event, QKeyEvent)
            key = QKeySequence(event.keyCombination()).toString().removeprefix("Num+")
            if command := self._keys.get(key):
                if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
                    command.trigger()
                event.accept()
                return True
        return super().event(event)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._forget()
            self._loaded_for = None
        super().hideEvent(event)

    @property
    def _asked(self) -> int:
        return next(iter(self.candidates))

    def _take(self, answers: int, preview: PredictionPreview) -> None:
        self._task, self.preview = None, preview
        self.card.show_preview(preview)
        if answers != len(self._answers) or self.session.saving:
            return  # a later one is on its way
        undone = None
        while self._answers and preview.may_be(*self._answers[-1]):
            undone = self._answers.pop()[0]
            self._passed.discard(undone)
        if undone is not None:
            self._begin(undone)
        elif self.image is None or not (self.image in preview or self._labelled_here):
            self._go_on()  # it has been labelled by other means
        elif not self.candidates.keys() <= set(preview.categories):
            self._begin(self.image)

    def _say_no(self) -> None:
        assert self.preview is not None
        left = 1 if self.preview.predictions.target.multiple else 1 - self.candidates[self._asked]
        self._answer(answer_no, [self._asked], self._asked)
        self.candidates = {one: sure / max(left, 1e-6) for one, sure in self.candidates.items()}
        self._ask_again()

    def _say_none(self) -> None:
        assert self.preview is not None
        others = list(self.candidates) if self._labelled_here else self.preview.categories
        self._answer(answer_no, others, self._asked)
        self._go_on()

    def _answer(self, change: object, argument: object, category: int) -> None:
        assert self.image is not None and callable(change)
        self.session.edit(change, self.image, argument)
        self._count(category)

    def _count(self, category: int) -> None:
        assert self.image is not None
        self._answers.append((self.image, category))
        self.candidates.pop(category, None)

    def _ask_again(self) -> None:
        self._show_question() if self.candidates else self._go_on()

    def _go_on(self) -> None:
        if self.image is not None:
            self._passed.add(self.image)
        queue = self.preview.queue if self.preview else []
        self._begin(next((image for image in queue if image not in self._passed), None))
        if self.image is None:
            go = ("Back to Labels", self.labels_requested.emit)
            self.explain("No more questions", "Every image is labelled, or has had its turn.", go)

    def _begin(self, image: int | None) -> None:
        self.image, self._labelled_here = image, False
        self.candidates = {}
        if self.preview is not None and image is not None:
            self.candidates = self.preview.candidates(image, _CANDIDATES)
            self.show_content()
        self._show_question()

    def _forget(self) -> None:
        self.preview, self._passed = None, set()
        self._begin(None)

    def _show_question(self) -> None:
        session, asking = self.session, self.image is not None and bool(self.candidates)
        for command in self._keys.values():
            allow(command, session.why_no_edits or ("" if asking else "Open the questions first."))
        self.card.show_question(self.image, self.candidates, len(self._answers))
        if self.image is None:
            session.selection.release(self)
        else:  # so that the categories' keys and the Image menu act on it
            session.selection.choose(self, [self.image])


# How a question looks: the picture, the proposed category, and the answers.


class QuestionCard(QFrame):
    def __init__(
        self,
        session: Session,
        answers: Sequence[QAction],
        choose: Callable[[int], None],
        back: Callable[[], object],
    ) -> None:
        """`answers` are yes, no, none of these and skip."""
        super().__init__()
        self._session = session
        self.picture, self._text = Picture(session, "The image in question"), Line(role="small")
        self.question, self._sure = label(role="figure", wrap=True), label(role="muted")
        self._others_title, self.others = section("Or is it"), Chips()
        self.others.chosen.connect(choose)
        self.others.setEnabled(session.project.writable)
        self._answered, self.standing = Line(role="muted"), label(role="strong", wrap=True)
        yes, no, none, skip = answers
        side = frame(
            column(
                *(self.question, self._sure, 4),
                row(button_for(yes, "primary", "✓ Yes (Y)"), button_for(no, text="✗ No (N)")),
                row(button_for(none, text="None of these"), button_for(skip, text="Skip (→)")),
                *(6, self._others_title, self.others, STRETCH),
                *(self._answered, self.standing),
                row(button("Accept the sure ones…", back, "link"), STRETCH),
                spacing=6,
            )
        )
        side.setFixedWidth(290)
        picture = column((self.picture, 1), self._text, label(_HINT, "small", wrap=True), spacing=4)
        self.setLayout(row((picture, 1), side, spacing=2 * GAP, margins=(4, 4, 4, 0)))
        session.rows.arrived.connect(self._show_text)

    def show_question(self, image: int | None, candidates: Mapping[int, float], done: int) -> None:
        known = self._session.overview.categories
        listed = [(known[one], sure) for one, sure in candidates.items() if one in known]
        self.picture.show_image(image)
        self._show_text()
        self._answered.show_text(f"{counted(done, 'answer')} so far")
        for category, sure in listed[:1]:
            self.question.setText(f"Is this “{category.title}”?")
            self._sure.setText(f"{percent(sure)} likely")
        others = [(one, sure) for one, sure in listed[1:] if sure >= 0.005]
        self._others_title.setVisible(bool(others))
        self.others.show_chips(
            [
                (one.id, f"{one.title}  {percent(sure)}", one.colour, "", f"It is “{one.name}”")
                for one, sure in others
            ]
        )

    def show_preview(self, preview: PredictionPreview) -> None:
        every = preview.predictions
        sure = every.at_least(LABEL_CONFIDENCE).image_count
        left = counted(every.image_count, "image")
        self.standing.setText(f"{left} left\n{sure:,} of them at least {LABEL_CONFIDENCE:.0%} sure")

    def _show_text(self) -> None:
        image = self.picture.subject
        shown = self._session.rows.get(image) if isinstance(image, int) else None
        self._text.show_text(" · ".join(filter(None, (shown.name, shown.text))) if shown else "")
