"""The dialogs that write files: exports, sidecars and copies."""

# pathlib raises for a name that is too long.
# ruff: noqa: PTH110, PTH112

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QGridLayout,
    QLineEdit,
    QRadioButton,
    QSpinBox,
    QWidget,
)

from dtgui.errors import DtguiError
from dtgui.gui import desktop
from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.session import Session
from dtgui.gui.theme import icon
from dtgui.gui.widgets.controls import allow, button, choice, field
from dtgui.gui.widgets.layout import STRETCH, card, column, row
from dtgui.gui.widgets.meter import Meter
from dtgui.gui.widgets.run_box import RunBox
from dtgui.gui.widgets.scope import ScopeBox, describe, same_box
from dtgui.gui.widgets.text import label, literal, section
from dtgui.gui.widgets.text_table import TextTable
from dtgui.long_paths import expand_home
from dtgui.progress import Progress
from dtgui.project.content.choosing import ids_or_all
from dtgui.wording import counted
from dtgui.workflow.export.catalogue import EXPORTS, NEIGHBOURS, export
from dtgui.workflow.export.copying import copy_images
from dtgui.workflow.export.sidecars import (
    LabelChoice,
    SidecarChange,
    SidecarOptions,
    write_sidecars,
)
from dtgui.workflow.export.tally import Tally

_MOST_ROWS = 2000  # of each kind
_GROUPS_IN_A_ROW = 4
_OUTCOMES = {"created": "New", "updated": "Updated", "deleted": "Deleted", "skipped": "Skipped"}


class JobDialog(Dialog):
    """It stays open while its job runs, and closing it cancels the job."""

    fewest_selected = 2  # one selected image is only where the user last clicked

    def __init__(self, session: Session, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent, title, verb)
        self.session, self.working = session, False
        self.scope, self.meter = ScopeBox(session, self.fewest_selected), Meter()
        self.meter.hide()
        session.edits_due.emit()
        session.jobs.progressed.connect(self.meter.show_step)

    def start(
        self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], object]
    ) -> None:
        session = self.session

        def after_edits(progress: Progress) -> Any:
            session.wait_for_edits(progress)
            return work(progress)

        def finished(result: Any) -> None:
            self._set_working(False)
            done(result)

        self._set_working(True)
        session.jobs.start(title, after_edits, finished, self.failed)

    def failed(self, error: DtguiError) -> None:
        self._set_working(False)
        self.complain(error)

    def reject(self) -> None:
        if self.working:
            self.session.jobs.cancel()
        super().reject()

    def _set_working(self, working: bool) -> None:
        self.working = working
        self.complain("")
        self.meter.setVisible(working)
        if working:
            self.hold_back("The work is under way.")
        else:
            allow(self.confirm, "")


class ExportDialog(JobDialog):
    exported = Signal(object)  # the path

    def __init__(
        self, session: Session, parent: QWidget, others: Sequence[QAction], likeliest: str
    ) -> None:
        """`others` are the other ways to hand results on, to which it links.

        `likeliest` is the export that it starts with, if that can be had.
        """
        super().__init__(session, parent, "Export", "Export")
        overview = session.overview
        self._replacing: Path | None = None
        self.kinds = {name: QRadioButton(kind.title) for name, kind in EXPORTS.items()}
        group = QButtonGroup(self)
        for name, kind in EXPORTS.items():
            group.addButton(self.kinds[name])
            untrained = kind.needs_metric and not overview.runs
            allow(self.kinds[name], "Train a metric first." if untrained else "")
        self.run_box = RunBox("Metric to export")
        self.run_box.offer(overview.runs, overview.leading)
        self.count = QSpinBox(minimum=1, maximum=1000, value=NEIGHBOURS, suffix=" each")
        self.count.setAccessibleName("Number of neighbours")
        self.names = QCheckBox("With my own columns")
        self.names.setToolTip("Adds the names and columns that your tables gave each image.")
        self.same = same_box(overview)
        self._controls = {
            "images": self.scope,
            "k": self.count,
            "names": self.names,
            "same": self.same,
        }
        self.format, self.path = choice("File type"), field("File to write")
        self.note = label(role="small", wrap=True)
        options = row(self.scope, self.run_box, STRETCH)
        neighbours = row(self.count, self.same, self.names, STRETCH)
        target = row((self.path, 1), self.format, button("Browse…", self._browse))
        self.lay_out(
            card(self._list_kinds(others), margins=(14, 10, 14, 10)),
            options,
            neighbours,
            target,
            self.note,
            self.meter,
        )
        group.buttonToggled.connect(self._kind_changed)
        self.format.activated.connect(self._format_changed)
        self.run_box.activated.connect(self._describe)
        self.path.textChanged.connect(self._path_changed)
        first = self.kinds[likeliest if self.kinds[likeliest].isEnabled() else "labels"]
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
            "group": self.session.overview.group,
            "k": self.count.value(),
            "names": self.names.isChecked(),
            "same": self.same.currentData(),
        }
        session, what, run, takes = (
            self.session,
            self.kind,
            self.run_box.chosen,
            EXPORTS[self.kind].options,
        )
        # Figures follow the sidebar, as on Evaluate, and not whichever images are in sight.
        scope = session.scope if "group" in takes else self.scope.chosen

        def work(progress: Progress) -> None:
            chosen["images"] = ids_or_all(session.project, scope) if "images" in takes else None
            export(
                session.indexes, what, path, run, progress, **{one: chosen[one] for one in takes}
            )

        self.start("Exporting", work, lambda _: self._done(path))

    def failed(self, error: DtguiError) -> None:
        super().failed(error)
        self.path.setFocus()

    def _list_kinds(self, others: Sequence[QAction]) -> QGridLayout:
        """What most people hand on comes first."""
        own: list[tuple[QWidget, str]] = [(section("Your images and labels"), "")]
        learned: list[tuple[QWidget, str]] = [(section("What was learned"), "")]
        for name, kind in EXPORTS.items():
            (learned if kind.needs_metric else own).append((self.kinds[name], kind.summary))
        for other in others:
            title = other.iconText().rstrip("…") + "…"
            link = button(title, partial(self._turn_to, other), "onward")
            link.setIcon(icon("forward"))
            own.append((link, other.whatsThis()))
        grid = QGridLayout()
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(3)
        grid.setRowMinimumHeight(len(own), 24)
        for position, (control, summary) in enumerate(own + learned):
            grid.addWidget(control, position, 0, Qt.AlignmentFlag.AlignBottom)
            grid.addWidget(label(summary, "muted"), position, 1)
        return grid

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
                control.setVisible(name in kind.options and "group" not in kind.options)
            self._describe()

    def _describe(self) -> None:
        kind, group = EXPORTS[self.kind], self.session.overview.group
        metric, note = self.run_box.chosen if kind.needs_metric else None, ""
        if metric and metric.id in self.session.out_of_date:
            note = "Out of date: its training images or texts have changed."
        elif "group" in kind.options and group:
            scope = self.session.scope
            only = "" if scope.is_everything else f" on {describe(scope, self.session.overview)}"
            note = f"By the group “{group.name}”{only}, as the sidebar has it."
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
        if path := desktop.choose_target(self, "Export to", self._target()):
            self.path.setText(str(path))


# Which labels go into sidecars and copies.


class LabelOptions(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        overview = session.overview
        self.groups = {one.id: QCheckBox(literal(one.name)) for one in overview.groups}
        self.confirmed_only = QCheckBox("Leave out predictions that nobody has confirmed")
        grid = QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.setColumnStretch(_GROUPS_IN_A_ROW + 1, 1)
        if self.groups:
            grid.addWidget(label("Label groups", "muted"), 0, 0)
        for number, box in enumerate(self.groups.values()):
            box.setChecked(True)
            grid.addWidget(box, number // _GROUPS_IN_A_ROW, 1 + number % _GROUPS_IN_A_ROW)
        for box in (*self.groups.values(), self.confirmed_only):
            box.toggled.connect(self.changed)
        self.setLayout(column(grid, self.confirmed_only))

    @property
    def chosen(self) -> LabelChoice:
        groups = [group for group, box in self.groups.items() if box.isChecked()]
        return LabelChoice(groups, self.confirmed_only.isChecked())


# Previewing what writing the labels into sidecars would change, and doing it.


class _Changes(NamedTuple):
    tally: Tally
    rows: list[tuple[str, ...]]


class SidecarDialog(JobDialog):
    written = Signal(str)  # a summary

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, parent, "Write sidecars", "Write")
        about = (
            "A sidecar is a small XMP file beside a photo. darktable, digiKam and Immich then show "
            "all that the photo says, and your labels too. The photos are never changed. "
            "For JPEG files in Lightroom, make copies with labels."
        )
        names = (("Named a.jpg.xmp", False), ("Named a.xmp, as Lightroom does", True))
        self.naming = choice("Name of a new sidecar", names)
        self.labels = LabelOptions(session)
        self.summary = label(role="strong", wrap=True)
        header = ("Sidecar", "Change", "What changes")
        self.table = TextTable("Changes to sidecars", header, (210, 90))
        self.lay_out(
            label(about, "muted", wrap=True),
            row(self.scope, self.naming, STRETCH),
            self.labels,
            self.summary,
            (card(self.table, margins=6), 1),
            self.meter,
        )
        self.resize(800, 520)
        for changed in (self.scope.activated, self.naming.activated, self.labels.changed):
            changed.connect(self._preview)
        self._preview()

    def proceed(self) -> None:
        self._allow_options(False)
        self.summary.setText("Writing…")
        self._run("Writing sidecars", self._written, dry_run=False)

    def failed(self, error: DtguiError) -> None:
        super().failed(error)
        self.summary.clear()
        self._allow_options(True)

    def _preview(self) -> None:
        self.summary.setText("Looking at the sidecars…")
        self._run("Reading sidecars", self._show_preview, dry_run=True)

    def _run(self, title: str, done: Callable[[_Changes], object], dry_run: bool) -> None:
        project, scope = self.session.project, self.scope.chosen
        options = SidecarOptions(self.labels.chosen, self.naming.currentData(), dry_run)
        self.start(title, lambda p: _gathered(write_sidecars(project, scope, options, p)), done)

    def _show_preview(self, changes: _Changes) -> None:
        self.summary.setText(changes.tally.of_sidecars(dry_run=True))
        self.table.show_rows(changes.rows)
        due = sum(changes.tally.outcomes[one] for one in ("created", "updated", "deleted"))
        self.confirm.setText(f"Write {counted(due, 'sidecar')}" if due else "Write")
        allow(self.confirm, "" if due else "There is nothing to write.")

    def _written(self, changes: _Changes) -> None:
        summary = changes.tally.of_sidecars()
        self.written.emit(summary)
        if not changes.tally.outcomes["skipped"]:
            self.accept()
            return
        self.summary.setText(summary)
        self.table.show_rows([one for one in changes.rows if one[1] == _OUTCOMES["skipped"]])
        self.dismiss.setText("Close")
        self.hold_back("The others are written.")
        self._allow_options(True)

    def _allow_options(self, allowed: bool) -> None:
        for control in (self.scope, self.naming, self.labels):
            control.setEnabled(allowed)


def _gathered(changes: Iterable[SidecarChange]) -> _Changes:
    """What needs a look comes first: problems, then keywords that go and new captions."""
    tally = Tally()
    rows: tuple[list[tuple[str, ...]], ...] = ([], [], [])
    for one in changes:
        tally.add(one)
        kind = rows[0 if one.note else 1 if one.withdrawn or one.caption else 2]
        if one.outcome in _OUTCOMES and len(kind) < _MOST_ROWS:
            words = f"{one.note} {', '.join(one.edits('+ ', '− ')).replace('|', ': ')}".strip()
            kind.append((one.sidecar.name, _OUTCOMES[one.outcome], words))
    return _Changes(tally, [line for kind in rows for line in kind])


# Copying image files to a folder.


class CopyDialog(JobDialog):
    copied = Signal(str, object)  # a summary, and the folder
    fewest_selected = 1  # it is in an image's own menu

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
        self.with_labels = QCheckBox(
            "Put labels and captions inside the copies, as Lightroom needs"
        )
        self.labels = LabelOptions(session)
        self.labels.hide()
        self.with_labels.toggled.connect(self._show_labels)
        note = (
            "The pixels stay as they are, and no file of yours is overwritten. Copy again after a "
            "correction, and the earlier copies move to their new folders."
        )
        self.lay_out(
            row(self.scope, self.subfolders, STRETCH),
            row((self.path, 1), button("Browse…", self._browse)),
            self.with_labels,
            row(16, (self.labels, 1)),
            label(note, "small", wrap=True),
            self.meter,
        )
        self.setMinimumWidth(620)
        self.path.setFocus()

    def proceed(self) -> None:
        project, scope, folder = self.session.project, self.scope.chosen, typed_path(self.path)
        shown = self.session.scope
        if self.scope.currentText().endswith(f"({describe(shown, self.session.overview)})"):
            # By its conditions, a category's folder later loses the copies that were corrected.
            scope = scope.narrowed(*shown.conditions)
        group = self._groups[self.subfolders.currentIndex()]
        labels = self.labels.chosen if self.with_labels.isChecked() else None

        def copy(progress: Progress) -> Tally:
            tally = Tally()
            for one in copy_images(project, scope, folder, group, labels, progress):
                tally.add(one)
            return tally

        def done(tally: Tally) -> None:
            self.copied.emit(tally.of_copies(), folder)
            self.accept()

        self.start("Copying", copy, done)

    def _show_labels(self, shown: bool) -> None:
        self.labels.setVisible(shown)
        self.resize(self.width(), self.heightForWidth(self.width()))

    def _browse(self) -> None:
        if folder := desktop.choose_folder(self, "Copy to", typed_path(self.path).parent):
            self.path.setText(str(folder))


# What the dialogs that write files share.


def typed_path(field: QLineEdit) -> Path:
    """A relative one starts from the user's documents."""
    return platformdirs.user_documents_path() / expand_home(field.text().strip().strip('"'))
