"""The first step for a group without categories: typing their names."""

import re

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, button, field
from dtgui.gui.widgets.layout import STRETCH, column, frame, row
from dtgui.gui.widgets.text import label
from dtgui.project.content.labels.label_groups import DEFAULT_GROUP
from dtgui.project.content.predictions import add_categories


def add_typed_categories(session: Session, typed: str) -> None:
    group = session.overview.group
    if names := [name for name in re.split(r"[,;\n\t，、]", typed) if name.strip()]:
        owner = group.name if group else DEFAULT_GROUP
        session.edit(add_categories, owner, names, done=session.choose_group)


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
        form = row((self.names, 1), self._go)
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
        add_typed_categories(self._session, self.names.text())
        self.names.clear()
