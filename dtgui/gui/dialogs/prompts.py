"""Dialogs that ask one thing."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QCompleter, QWidget

from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.widgets.controls import allow, choice, field
from dtgui.gui.widgets.text import label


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
