"""One dialog for every file that can be taken away."""

# pathlib raises for a name that is too long.
# ruff: noqa: PTH110, PTH112

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QGridLayout, QRadioButton, QSpinBox, QWidget

from dtgui.errors import DtguiError
from dtgui.gui import choosers
from dtgui.gui.dialogs.handing_on.job import JobDialog, typed_path
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, button, choice, field
from dtgui.gui.widgets.layout import STRETCH, card, row
from dtgui.gui.widgets.run_box import RunBox
from dtgui.gui.widgets.text import label
from dtgui.workflow.export.catalogue import EXPORTS, NEIGHBOURS, export


class ExportDialog(JobDialog):
    exported = Signal(object)  # the path

    def __init__(
        self, session: Session, parent: QWidget, others: Sequence[QAction], about_runs: bool
    ) -> None:
        """`others` are the other ways to hand results on, to which it links.

        `about_runs` says that any images in sight only serve to judge a run.
        """
        super().__init__(session, parent, "Export", "Export")
        overview = session.overview
        self._replacing: Path | None = None
        self.kinds = {name: QRadioButton(kind.title) for name, kind in EXPORTS.items()}
        group, grid = QButtonGroup(self), QGridLayout()
        grid.setSpacing(10)
        for position, (name, kind) in enumerate(EXPORTS.items()):
            group.addButton(self.kinds[name])
            grid.addWidget(self.kinds[name], position, 0)
            grid.addWidget(label(kind.summary, "muted"), position, 1)
            untrained = kind.needs_metric and not overview.runs
            allow(self.kinds[name], "Train a metric first." if untrained else "")
        self.run_box = RunBox("Metric to export")
        self.run_box.offer(overview.runs, overview.leading)
        self.count = QSpinBox(minimum=1, maximum=1000, value=NEIGHBOURS, suffix=" each")
        self.count.setAccessibleName("Number of neighbours")
        self.names = QCheckBox("With my own columns")
        self.names.setToolTip("Adds the names and columns that your tables gave each image.")
        self._controls = {"images": self.scope, "k": self.count, "names": self.names}
        self.format, self.path = choice("File type"), field("File to write")
        self.note = label(role="small", wrap=True)
        options = row(self.scope, self.run_box, self.count, self.names, STRETCH)
        target = row((self.path, 1), self.format, button("Browse…", self._browse))
        links = [
            button(one.iconText().rstrip("…") + "…", partial(self._turn_to, one), "link")
            for one in others
        ]
        self.lay_out(
            card(grid), options, target, self.note, self.meter, beside_buttons=row(*links, STRETCH)
        )
        group.buttonToggled.connect(self._kind_changed)
        self.format.activated.connect(self._format_changed)
        self.run_box.activated.connect(self._describe)
        self.path.textChanged.connect(self._path_changed)
        labelling = self.scope.images is not None or overview.counts["predicted"]
        first = self.kinds[
            "metric" if overview.runs and (about_runs or not labelling) else "labels"
        ]
        first.setChecked(True)
        first.setFocus()

    @property
    def kind(self) -> str:
        return next(name for name, radio in self.kinds.items() if radio.isChecked())

    def proceed(self) -> None:
        path = self._target()
        if not path.suffix:
            path = path.with_name(path.name + self.format.currentText())
        if os.path.exists(path) and path != self._replacing:
            self._replacing = path
            self.confirm.setText("Replace")
            self.complain(f"{path.name} exists already. Replace it, or choose another name.")
            return
        chosen: dict[str, Any] = {
            "images": self.scope.images,
            "group": self.session.overview.group,
            "k": self.count.value(),
            "names": self.names.isChecked(),
        }
        options = {name: chosen[name] for name in EXPORTS[self.kind].options}
        work = partial(
            export, self.session.indexes, self.kind, path, self.run_box.chosen, **options
        )
        self.start("Exporting", work, lambda _: self._done(path))

    def failed(self, error: DtguiError) -> None:
        super().failed(error)
        self.path.setFocus()

    def _turn_to(self, other: QAction) -> None:
        self.reject()
        other.trigger()

    def _target(self) -> Path:
        path = typed_path(self.path)
        return path / self._proposed_name() if os.path.isdir(path) else path

    def _proposed_name(self) -> str:
        return f"{self.session.project.name} {self.kind}{self.format.currentText()}"

    def _done(self, path: Path) -> None:
        self.exported.emit(path)
        self.accept()

    def _kind_changed(self, _: QRadioButton, checked: bool) -> None:
        if checked:
            kind = EXPORTS[self.kind]
            self.format.clear()
            self.format.addItems(kind.suffixes)
            self.format.setVisible(len(kind.suffixes) > 1)
            folder = self._target().parent
            folder = folder if os.path.isdir(folder) else Path.home()
            self.path.setText(str(folder / self._proposed_name()))
            self.run_box.setVisible(kind.needs_metric)
            for name, control in self._controls.items():
                control.setVisible(name in kind.options)
            self._describe()

    def _describe(self) -> None:
        kind, group = EXPORTS[self.kind], self.session.overview.group
        metric, note = self.run_box.chosen if kind.needs_metric else None, ""
        if metric and metric.id in self.session.out_of_date:
            note = "Out of date: its training images or texts have changed."
        elif "group" in kind.options and group:
            note = f"Scored by the group “{group.name}”, as the sidebar has it."
        elif metric and metric.learned and not metric.everything and not kind.options:
            note = "For a final metric, “Train on everything” also uses the held-out pairs."
        self.note.setText(note)
        self.note.setVisible(bool(note))

    def _format_changed(self) -> None:
        self.path.setText(str(self._target().with_suffix(self.format.currentText())))

    def _path_changed(self) -> None:
        self.format.setCurrentText(Path(self.path.text().strip()).suffix.lower())
        self._replacing = None
        self.confirm.setText("Export")
        self.complain("")

    def _browse(self) -> None:
        if path := choosers.choose_target(self, "Export to", self._target()):
            self.path.setText(str(path))
