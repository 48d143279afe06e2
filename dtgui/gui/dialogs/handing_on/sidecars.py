"""Previewing what writing the labels into sidecars would change, and doing it."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from dtgui.gui.dialogs.handing_on.job import JobDialog
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, choice
from dtgui.gui.widgets.layout import STRETCH, card, row
from dtgui.gui.widgets.text import label
from dtgui.gui.widgets.text_table import TextTable
from dtgui.wording import counted
from dtgui.workflow.export.sidecars import SidecarChange, SidecarOptions, write_sidecars
from dtgui.workflow.export.tally import sidecar_summary

_MOST_ROWS = 2000  # of each kind
_OUTCOMES = {"created": "New", "updated": "Updated", "skipped": "Skipped"}


class _Changes(NamedTuple):
    outcomes: Counter[str]
    rows: list[tuple[str, ...]]


class SidecarDialog(JobDialog):
    written = Signal(str)  # a summary

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, parent, "Write sidecars", "Write")
        about = (
            "A sidecar is a small XMP file beside a photo, from which darktable, digiKam, Immich "
            "and other photo managers read its keywords. The photos themselves are never changed."
        )
        names = (("Named a.jpg.xmp", False), ("Named a.xmp, as Lightroom does", True))
        self.naming = choice("Name of a new sidecar", names)
        self.confirmed_only = QCheckBox("Confirmed labels only")
        self.confirmed_only.setToolTip("Leaves out predictions that nobody has confirmed.")
        self.summary = label(role="strong", wrap=True)
        header = ("Sidecar", "Change", "Keywords")
        self.table = TextTable("Changes to sidecars", header, (210, 90))
        options = row(self.scope, self.naming, self.confirmed_only, STRETCH)
        table = (card(self.table, margins=6), 1)
        self.lay_out(label(about, "muted", wrap=True), options, self.summary, table, self.meter)
        self.resize(800, 500)
        for changed in (self.scope.activated, self.naming.activated, self.confirmed_only.toggled):
            changed.connect(self._preview)
        self._preview()

    def proceed(self) -> None:
        self._allow_options("The sidecars are being written.")
        self.summary.setText("Writing…")
        self._run("Writing sidecars", self._written, dry_run=False)

    def _preview(self) -> None:
        self.summary.setText("Looking at the sidecars…")
        self._run("Reading sidecars", self._show_preview, dry_run=True)

    def _run(self, title: str, done: Callable[[_Changes], object], dry_run: bool) -> None:
        project, images = self.session.project, self.scope.images
        options = SidecarOptions(
            self.naming.currentData(), self.confirmed_only.isChecked(), dry_run
        )
        self.start(title, lambda p: _gathered(write_sidecars(project, images, options, p)), done)

    def _show_preview(self, changes: _Changes) -> None:
        self.summary.setText(sidecar_summary(changes.outcomes, dry_run=True))
        self.table.show_rows(changes.rows)
        due = changes.outcomes["created"] + changes.outcomes["updated"]
        self.confirm.setText(f"Write {counted(due, 'sidecar')}" if due else "Write")
        allow(self.confirm, "" if due else "There is nothing to write.")

    def _written(self, changes: _Changes) -> None:
        summary = sidecar_summary(changes.outcomes)
        self.written.emit(summary)
        if not changes.outcomes["skipped"]:
            self.accept()
            return
        self.summary.setText(summary)
        self.table.show_rows([one for one in changes.rows if one[1] == _OUTCOMES["skipped"]])
        self.dismiss.setText("Close")
        self.hold_back("The others are written.")
        self._allow_options("")

    def _allow_options(self, why_not: str) -> None:
        for control in (self.scope, self.naming, self.confirmed_only):
            control.setEnabled(not why_not)


def _gathered(changes: Iterable[SidecarChange]) -> _Changes:
    """What needs a look comes first: problems, and then keywords that go."""
    outcomes = Counter[str]()
    rows: tuple[list[tuple[str, ...]], ...] = ([], [], [])
    for one in changes:
        outcomes[one.outcome] += 1
        kind = rows[0 if one.note else 1 if one.withdrawn else 2]
        if one.outcome in _OUTCOMES and len(kind) < _MOST_ROWS:
            edits = [*(f"− {old}" for old in one.withdrawn), *(f"+ {new}" for new in one.added)]
            words = f"{one.note} {', '.join(edits).replace('|', ': ')}".strip()
            kind.append((one.sidecar.name, _OUTCOMES[one.outcome], words))
    return _Changes(outcomes, [line for kind in rows for line in kind])
