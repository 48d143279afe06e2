"""The images in doubt, as a queue of questions for the keyboard."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence

from dtgui.gui.pages.fill.outlook import NEEDS_METRIC, outlook_inputs, outlook_work
from dtgui.gui.pages.fill.question_card import QuestionCard
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow
from dtgui.gui.widgets.layout import row
from dtgui.gui.widgets.panel import Panel
from dtgui.project.content.predictions import answer_no, answer_yes
from dtgui.workflow.curation.predicting.labeller import Labeller
from dtgui.workflow.curation.predicting.outlook import Outlook

_CANDIDATES = 5
_WORTH_ASKING = 0.2  # of an image that has been given a label, and may have more


class Questions(Panel):
    """New predictions reorder what is to come. They never change the question on screen."""

    labels_requested = Signal()

    def __init__(self, session: Session, labeller: Labeller) -> None:
        super().__init__(session)
        self._labeller, self._group = labeller, session.overview.group_id
        self.outlook: Outlook | None = None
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
        self._show_question()

    def inputs(self) -> object:
        return outlook_inputs(self.session)

    def reload(self) -> None:
        session, work = self.session, outlook_work(self.session, self._labeller)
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
        several = self.outlook is not None and self.outlook.predictions.multiple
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

    def _take(self, answers: int, outlook: Outlook) -> None:
        self._task, self.outlook = None, outlook
        self.card.show_outlook(outlook)
        if answers != len(self._answers) or self.session.saving:
            return  # a later one is on its way
        undone = None
        while self._answers and outlook.may_be(*self._answers[-1]):
            undone = self._answers.pop()[0]
            self._passed.discard(undone)
        if undone is not None:
            self._begin(undone)
        elif self.image is None or not (self.image in outlook or self._labelled_here):
            self._go_on()  # a category's own key has labelled it
        elif not self.candidates.keys() <= set(outlook.categories):
            self._begin(self.image)

    def _say_no(self) -> None:
        assert self.outlook is not None
        left = 1 if self.outlook.predictions.multiple else 1 - self.candidates[self._asked]
        self._answer(answer_no, [self._asked], self._asked)
        self.candidates = {one: sure / max(left, 1e-6) for one, sure in self.candidates.items()}
        self._ask_again()

    def _say_none(self) -> None:
        assert self.outlook is not None
        others = list(self.candidates) if self._labelled_here else self.outlook.categories
        self._answer(answer_no, others, self._asked)
        self._go_on()

    def _answer(self, change: object, argument: object, category: int) -> None:
        assert self.image is not None and callable(change)
        self.session.edit(change, self.image, argument)
        self._answers.append((self.image, category))
        self.candidates.pop(category, None)

    def _ask_again(self) -> None:
        self._show_question() if self.candidates else self._go_on()

    def _go_on(self) -> None:
        if self.image is not None:
            self._passed.add(self.image)
        queue = self.outlook.queue if self.outlook else []
        self._begin(next((image for image in queue if image not in self._passed), None))
        if self.image is None:
            go = ("Back to Labels", self.labels_requested.emit)
            self.explain("No more questions", "Every image is labelled, or has had its turn.", go)

    def _begin(self, image: int | None) -> None:
        self.image, self._labelled_here = image, False
        self.candidates = {}
        if self.outlook is not None and image is not None:
            self.candidates = self.outlook.candidates(image, _CANDIDATES)
            self.show_content()
        self._show_question()

    def _forget(self) -> None:
        self.outlook, self._passed = None, set()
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
