"""Copying image files to a folder."""

from collections import Counter

import platformdirs
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dtgui.gui import choosers
from dtgui.gui.dialogs.handing_on.job import JobDialog, typed_path
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button, choice, field
from dtgui.gui.widgets.layout import STRETCH, row
from dtgui.gui.widgets.text import label
from dtgui.progress import Progress
from dtgui.workflow.export.copying import copy_images
from dtgui.workflow.export.tally import copy_summary


class CopyDialog(JobDialog):
    copied = Signal(str, object)  # a summary, and the folder

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, parent, "Copy to a folder", "Copy")
        self._groups = [None, *session.overview.groups]
        titles = (
            f"A folder for each category of “{group.name}”" if group else "All in one folder"
            for group in self._groups
        )
        self.subfolders = choice("Subfolders", ((title, None) for title in titles))
        self.path = field("Folder to copy to")
        self.path.setText(
            str(platformdirs.user_documents_path() / f"{session.project.name} images")
        )
        note = "Nothing is overwritten. A file whose name is taken there gets a longer one."
        self.lay_out(
            row(self.scope, self.subfolders, STRETCH),
            row((self.path, 1), button("Browse…", self._browse)),
            label(note, "small", wrap=True),
            self.meter,
        )
        self.setMinimumWidth(620)
        self.path.setFocus()

    def proceed(self) -> None:
        project, images, folder = self.session.project, self.scope.images, typed_path(self.path)
        group = self._groups[self.subfolders.currentIndex()]

        def copy(progress: Progress) -> Counter[str]:
            copies = copy_images(project, images, folder, group, progress)
            return Counter(one.outcome for one in copies)

        def done(outcomes: Counter[str]) -> None:
            self.copied.emit(copy_summary(outcomes), folder)
            self.accept()

        self.start("Copying", copy, done)

    def _browse(self) -> None:
        if folder := choosers.choose_folder(self, "Copy to", typed_path(self.path).parent):
            self.path.setText(str(folder))
