"""Dialogs that ask one thing."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QCompleter, QWidget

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
) -> None:
    name = field(question)
    name.setCompleter(completer := QCompleter(known, name))
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    dialog = _prompt(parent, title, question, name, lambda: answered(name.text()))
    name.textChanged.connect(
        lambda text: allow(dialog.confirm, "" if text.strip() else "Type a name.")
    )
    allow(dialog.confirm, "Type a name.")
    name.setText(initial)
    name.selectAll()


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
    _prompt(parent, title, question, box, lambda: answered(box.currentData()))


def ask_first(parent: QWidget, verb: str, question: str, agreed: Callable[[], object]) -> None:
    """For what undo cannot bring back."""
    _prompt(parent, verb, question, None, agreed, verb)


def ask_colour(parent: QWidget, initial: str, answered: Callable[[str], object]) -> None:
    dialog = QColorDialog(QColor(initial), parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.colorSelected.connect(lambda chosen: answered(chosen.name()))
    dialog.open()


def _prompt(
    parent: QWidget,
    title: str,
    question: str,
    control: QWidget | None,
    accepted: Callable[[], object],
    verb: str = "OK",
) -> Dialog:
    dialog = Dialog(parent, title, verb)
    dialog.lay_out(label(question, wrap=True), *([] if control is None else [control]))
    dialog.setMinimumWidth(380)
    dialog.accepted.connect(accepted)
    if control is not None:
        control.setFocus()
    dialog.open()
    return dialog
