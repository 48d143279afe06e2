"""One dialog for everything that can be taken away."""

# pathlib raises for a typed "~draft", and for a name that is too long.
# ruff: noqa: PTH110, PTH111, PTH112

import os
from pathlib import Path

import platformdirs
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QRadioButton, QWidget

from dtgui.errors import DtguiError
from dtgui.gui import choosers
from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, button, choice, field
from dtgui.gui.widgets.layout import card, row
from dtgui.gui.widgets.meter import Meter
from dtgui.gui.widgets.run_box import RunBox
from dtgui.gui.widgets.text import label
from dtgui.workflow.export.catalogue import EXPORTS, export


class ExportDialog(Dialog):
    exported = Signal(object)  # the path

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Export", "Export")
        self._session, overview = session, session.overview
        self._replacing: Path | None = None
        self._working = False
        self.kinds = {name: QRadioButton(kind.title) for name, kind in EXPORTS.items()}
        group, grid = QButtonGroup(self), QGridLayout()
        grid.setSpacing(12)
        for position, (name, kind) in enumerate(EXPORTS.items()):
            group.addButton(self.kinds[name])
            grid.addWidget(self.kinds[name], position, 0)
            grid.addWidget(label(kind.summary, "muted"), position, 1)
            untrained = kind.needs_metric and not overview.runs
            allow(self.kinds[name], "Train a metric first." if untrained else "")
        self.run_box = RunBox("Metric to export")
        self.run_box.offer(overview.runs, overview.leading)
        self.format = choice("File type")
        self.path = field("File to write")
        self.note, self.meter = label(role="small", wrap=True), Meter()
        self.meter.hide()
        target = row((self.path, 1), self.format, button("Browse…", self._browse))
        self.lay_out(card(grid), row(self.run_box, (self.note, 1)), target, self.meter)
        group.buttonToggled.connect(self._kind_changed)
        self.format.activated.connect(self._format_changed)
        self.run_box.activated.connect(self._describe_metric)
        self.path.textChanged.connect(self._path_changed)
        first = self.kinds["metric" if overview.runs else "pairs"]
        first.setChecked(True)
        first.setFocus()

    @property
    def kind(self) -> str:
        return next(name for name, radio in self.kinds.items() if radio.isChecked())

    def proceed(self) -> None:
        session, kind, metric = self._session, self.kind, self.run_box.chosen
        path = self._target()
        if not path.suffix:
            path = path.with_name(path.name + self.format.currentText())
        if os.path.exists(path) and path != self._replacing:
            self._replacing = path
            self.confirm.setText("Replace")
            self.complain(f"{path.name} exists already. Replace it, or choose another name.")
            return
        self._set_working(True)
        session.jobs.progressed.connect(self.meter.show_step)
        work = lambda progress: export(session.indexes, kind, path, metric, progress)  # noqa: E731
        session.jobs.start("Exporting", work, lambda _: self._done(path), self._failed)

    def reject(self) -> None:
        if self._working:
            self._session.jobs.cancel()
        super().reject()

    def _target(self) -> Path:
        typed = os.path.expanduser(self.path.text().strip().strip('"'))
        path = platformdirs.user_documents_path() / typed  # which an absolute path overrides
        return path / self._proposed_name() if os.path.isdir(path) else path

    def _proposed_name(self) -> str:
        return f"{self._session.project.name} {self.kind}{self.format.currentText()}"

    def _set_working(self, working: bool) -> None:
        self._working = working
        self.complain("")
        self.meter.setVisible(working)
        if working:
            self.hold_back("The export is under way.")
        else:
            allow(self.confirm, "")
            self.path.setFocus()

    def _done(self, path: Path) -> None:
        self.exported.emit(path)
        self.accept()

    def _failed(self, error: DtguiError) -> None:
        self._set_working(False)
        self.complain(error)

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
            self._describe_metric()

    def _describe_metric(self) -> None:
        metric = self.run_box.chosen if EXPORTS[self.kind].needs_metric else None
        note = ""
        if metric and metric.id in self._session.out_of_date:
            note = "Out of date: its training images or texts have changed."
        elif (
            metric and metric.learned and not metric.everything and self.kind in ("metric", "onnx")
        ):
            note = "For a final metric, “Train on everything” also uses the held-out pairs."
        self.note.setText(note)

    def _format_changed(self) -> None:
        self.path.setText(str(self._target().with_suffix(self.format.currentText())))

    def _path_changed(self) -> None:
        self._replacing = None
        self.confirm.setText("Export")
        self.complain("")

    def _browse(self) -> None:
        if path := choosers.choose_target(self, "Export to", self._target()):
            self.path.setText(str(path))
