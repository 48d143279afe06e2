"""Dialogs that ask one thing."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QColorDialog, QCompleter, QSpinBox, QWidget

from dtgui.encoders.text.languages import LANGUAGES
from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, choice, field
from dtgui.gui.widgets.count_list import Counted, CountList
from dtgui.gui.widgets.text import label
from dtgui.project.content.split import set_held_out_share
from dtgui.project.project import Project
from dtgui.project.settings import set_language


def ask_name(
    parent: QWidget,
    title: str,
    question: str,
    answered: Callable[[str], object],
    initial: str = "",
    known: Sequence[str] = (),
    below: Sequence[QWidget] = (),
) -> None:
    name = field(question)
    name.setCompleter(completer := QCompleter(known, name))
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    dialog = _prompt(parent, title, question, [name, *below], lambda: answered(name.text()))
    name.textChanged.connect(
        lambda text: allow(dialog.confirm, "" if text.strip() else "Type a name.")
    )
    allow(dialog.confirm, "Type a name.")
    name.setText(initial)
    name.selectAll()


def ask_group(parent: QWidget, answered: Callable[[str, bool], object]) -> None:
    """For a new label group's name, and whether it is multiple-choice."""
    several = QCheckBox("An image may have several of its categories")
    question = "A label group is a set of categories, such as colours. Its name:"
    ask_name(
        parent,
        "New label group",
        question,
        lambda name: answered(name, several.isChecked()),
        below=[several],
    )


def ask_choice(
    parent: QWidget,
    title: str,
    question: str,
    options: Sequence[tuple[str, Any]],
    answered: Callable[[Any], object],
    initial: object = None,
) -> None:
    box = choice(question, options)
    box.setCurrentIndex(max(0, box.findData(initial)))
    _prompt(parent, title, question, [box], lambda: answered(box.currentData()))


def ask_first(parent: QWidget, verb: str, question: str, agreed: Callable[[], object]) -> None:
    """For what undo cannot bring back."""
    _prompt(parent, verb, question, [], agreed, verb)


def ask_colour(parent: QWidget, initial: str, answered: Callable[[str], object]) -> None:
    dialog = QColorDialog(QColor(initial), parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.colorSelected.connect(lambda chosen: answered(chosen.name()))
    dialog.open()


def _prompt(
    parent: QWidget,
    title: str,
    question: str,
    controls: Sequence[QWidget],
    accepted: Callable[[], object],
    verb: str = "OK",
) -> Dialog:
    dialog = Dialog(parent, title, verb)
    dialog.lay_out(label(question, wrap=True), *controls)
    dialog.setMinimumWidth(380)
    dialog.accepted.connect(accepted)
    if controls:
        controls[0].setFocus()
    dialog.open()
    return dialog


# Picking one of very many values, such as a folder or a column's cell.


class ValuePicker(Dialog):
    """`find` runs in a worker, and gives the values that contain what was typed."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        title: str,
        find: Callable[[Project, str], list[Counted]],
        picked: Callable[[Any], object],
    ) -> None:
        super().__init__(parent, title, "Filter")
        self._session, self._find, self._picked = session, find, picked
        self.typed, self.values = (
            field("Part of a value", "Type to find one, or a limit such as >=4"),
            CountList(title),
        )
        self._note = label("Counting…", "small")
        self.typed.textEdited.connect(self._look_up)
        self.values.chosen.connect(self._pick)
        self.lay_out(self.typed, (self.values, 1), beside_buttons=(self._note, 1))
        self.resize(420, 420)
        self.typed.setFocus()
        self.finished.connect(lambda: session.queries.cancel(ValuePicker))
        self._look_up("")

    def proceed(self) -> None:
        if self.values.entries:
            self._pick(self.values.entries[max(self.values.currentIndex().row(), 0)].value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down:
            self.values.setFocus()
        else:
            super().keyPressEvent(event)

    def _look_up(self, part: str) -> None:
        project, find = self._session.project, self._find
        task = Task(lambda _: find(project, part.strip()), self._show, self.complain)
        self._session.queries.submit(task, ValuePicker)

    def _show(self, found: list[Counted]) -> None:
        self.values.show_entries(found, found[0].value if found else None)
        self._note.setText("" if found else "Nothing matches.")

    def _pick(self, value: object) -> None:
        self.accept()
        self._picked(value)


# The project's language and held-out share.


class SettingsDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Project settings", "Apply")
        self._session = session
        titles = {name: name.title() for name in LANGUAGES}
        titles |= {"auto": "Detect from the texts", "none": "Other (no stemming)"}
        self.language = choice("Language", ((title, name) for name, title in titles.items()))
        self.language.setCurrentIndex(self.language.findData(session.overview.language))
        self._share = round(100 * session.overview.held_out_share)
        self.share = QSpinBox(maximum=100, singleStep=5, suffix=" %", value=self._share)
        self.share.setAccessibleName("Held-out share")
        about_language = (
            "Joins the forms of a word, such as “bird” and “birds”. Chinese, Japanese and Thai "
            "are recognised whatever you choose."
        )
        about_share = (
            "Held-out images are never trained on, and make the figures. A split column, and "
            "images that you have moved, keep their side."
        )
        self.lay_out(
            *(label("Language of the texts", "strong"), self.language),
            *(label(about_language, "small", wrap=True), 6),
            *(
                label("Held-out share", "strong"),
                self.share,
                label(about_share, "small", wrap=True),
            ),
        )
        self.setMinimumWidth(440)

    def proceed(self) -> None:
        self._session.edit(set_language, self.language.currentData())
        if self.share.value() != self._share:
            self._session.edit(set_held_out_share, self.share.value() / 100)
        self.accept()
