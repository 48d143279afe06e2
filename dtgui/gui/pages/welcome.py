"""The first page: open the sample, start from your own files, or go back to a project."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QStackedWidget, QWidget

from dtgui.gui.preferences import recent_projects
from dtgui.gui.projects import Projects
from dtgui.gui.theme import icon
from dtgui.gui.widgets.controls import button
from dtgui.gui.widgets.layout import STRETCH, card, column, empty_out, frame, row
from dtgui.gui.widgets.meter import Meter
from dtgui.gui.widgets.text import Line, label, literal, section
from dtgui.progress import Step

_OWN = (
    "Drop a folder or files anywhere on this window: saved web pages, captioned photos, a table, "
    "COCO captions or an archive. You see a preview first, and your files are never changed."
)
_SAMPLE = (
    "Hundreds of pieces of clip art with their own titles and keywords. Press Train, then search "
    "in your own words, or let dtgui fill in the labels."
)


class WelcomePage(QWidget):
    def __init__(self, projects: Projects) -> None:
        super().__init__()
        self._projects = projects
        self.open_sample = button("Open the sample", projects.open_sample, "primary")
        self._recent = column(spacing=0)
        self._meter = Meter()
        cancel = row(STRETCH, button("Cancel", projects.cancel_opening), STRETCH)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._choices())
        self._stack.addWidget(frame(column(card(self._meter, 6, cancel, margins=24), STRETCH)))
        logo = QLabel(pixmap=icon("dtgui").pixmap(68, 68))
        slogan = label(
            "Find and label your pictures, by learning from the words that come with them.", "muted"
        )
        heading = row(
            logo, column(label("dtgui", "display"), slogan, spacing=0), STRETCH, spacing=16
        )
        middle = frame(column(STRETCH, heading, 18, self._stack, STRETCH))
        middle.setFixedWidth(860)
        self.setLayout(row(STRETCH, middle, STRETCH, margins=16))
        projects.progressed.connect(self._show_step)

    def showEvent(self, event: QShowEvent) -> None:
        empty_out(self._recent)
        for folder in recent_projects():
            reopen = button(
                literal(folder.name[:50]), partial(self._projects.open_project, folder), "link"
            )
            self._recent.addWidget(frame(row(reopen, (Line(str(folder.parent), "small"), 1))))
        if not self._recent.count():
            self._recent.addWidget(label("Projects that you open will be listed here.", "muted"))
        self.open_sample.setFocus(Qt.FocusReason.OtherFocusReason)

    def _choices(self) -> QFrame:
        projects = self._projects
        sample = card(
            label("New here?", "title"),
            label(_SAMPLE, "muted", wrap=True),
            STRETCH,
            row(self.open_sample, STRETCH),
            margins=22,
        )
        choose = row(
            button("Choose a folder…", projects.choose_folder_to_import),
            button("Choose files…", projects.choose_files_to_import),
            STRETCH,
        )
        invitation = (
            label("Start from your own pictures", "title"),
            label(_OWN, "muted", wrap=True),
        )
        own = frame(column(*invitation, STRETCH, 8, choose, margins=21), "drop")
        other = button("Open another…", projects.choose_project, "link")
        recent = card(
            row(section("Recent projects"), STRETCH, other), self._recent, margins=(22, 12, 16, 16)
        )
        return frame(column(row((sample, 4), (own, 5), spacing=16), recent, spacing=16))

    def _show_step(self, step: Step | None) -> None:
        self._stack.setCurrentIndex(step is not None)
        if step is not None:
            self._meter.show_step(step)
