"""Showing what an import would bring, and then bringing it."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QStackedWidget, QWidget

from dtgui.errors import DtguiError
from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.dialogs.import_changes import ChangesDialog, Tried, save_if_only_adding
from dtgui.gui.dialogs.import_columns import ColumnChooser
from dtgui.gui.dialogs.import_encoding import EncodingChooser
from dtgui.gui.runtime.thumbnails import to_qimage
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow
from dtgui.gui.widgets.layout import card
from dtgui.gui.widgets.placeholder import Placeholder
from dtgui.gui.widgets.tabs import Tabs
from dtgui.gui.widgets.text import Line, label, one_line, tooltip
from dtgui.gui.widgets.text_table import TextTable
from dtgui.progress import Progress, Step
from dtgui.sources.record import Columns, Options
from dtgui.wording import counted
from dtgui.workflow.importing.batch import findings_of
from dtgui.workflow.importing.findings import Scanned
from dtgui.workflow.importing.preview import Preview, preview_import
from dtgui.workflow.importing.report import ImportReport

_ICON = QSize(76, 60)


class ImportDialog(Dialog):
    imported = Signal(object)  # the report
    called_off = Signal()

    def __init__(self, session: Session, paths: list[Path], parent: QWidget) -> None:
        super().__init__(parent, "Import", "Import")
        self._session, self._paths = session, paths
        self.preview: Preview | None = None
        self._options: Options | None = None
        self.summary = label(role="muted", wrap=True)
        self.pairs = QListWidget()
        self.pairs.setIconSize(_ICON)
        self.pairs.setAccessibleName("Examples of what was found")
        self.pairs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.columns = ColumnChooser()
        self.columns.changed.connect(self._set_columns)
        self.encodings = EncodingChooser()
        self.encodings.changed.connect(self._set_encoding)
        self.skipped = TextTable("Skipped files", ("File", "Reason"), (260,))
        self.by_folder = QCheckBox("Subfolders are categories")
        self.by_folder.clicked.connect(self._set_by_folder)
        views = {
            "Pairs": self.pairs,
            "Columns": self.columns,
            "Skipped": self.skipped,
            "Encoding": self.encodings,
        }
        self.tabs = Tabs("What was found", views, self.by_folder)
        self._waiting, self._stack = Placeholder(), QStackedWidget()
        self._stack.addWidget(self._waiting)
        self._stack.addWidget(self.tabs)
        what = paths[0].name if len(paths) == 1 else counted(len(paths), "item")
        place = Line(f"Into {session.project.folder}. Your files are never changed.", "small")
        heading = Line(f"Import {what}", "title")
        self.lay_out(
            heading, self.summary, (card(self._stack, margins=10), 1), beside_buttons=(place, 1)
        )
        self.resize(880, 600)
        session.jobs.progressed.connect(self._waiting.show_step)
        self._read()

    def proceed(self) -> None:
        project, paths, preview = self._session.project, self._paths, self.preview
        if preview is None:
            return

        def work(progress: Progress) -> Tried:
            scanned = Scanned(paths, preview.options, preview.scan)
            return save_if_only_adding(project, findings_of(project, scanned, progress), progress)

        self._wait("Importing")
        self._session.jobs.start(
            "Importing", work, lambda tried: self._tried(tried, preview), self._failed
        )

    def reject(self) -> None:
        self._session.jobs.cancel()
        super().reject()
        self.called_off.emit()

    def _read(self) -> None:
        project, paths, options = self._session.project, self._paths, self._options

        def work(progress: Progress) -> tuple[Preview, list[QImage]]:
            preview = preview_import(project, paths, options, progress)
            return preview, [to_qimage(picture) for _, picture in preview.examples]

        self._wait("Reading files")
        self._session.jobs.start("Reading files", work, self._show, self._failed)

    def _wait(self, stage: str) -> None:
        self.preview = None
        self.complain("")
        self.hold_back("Wait a moment.")
        self._waiting.show_step(Step(stage))
        self._stack.setCurrentWidget(self._waiting)

    def _show(self, found: tuple[Preview, list[QImage]]) -> None:
        self.preview, pictures = found
        scan, self._options = self.preview.scan, self.preview.options
        self.summary.setText(self.preview.summary)
        self.by_folder.setChecked(self._options.folders_as_categories)
        self.by_folder.setVisible(any(path.is_dir() for path in self._paths))
        self.pairs.clear()
        for (record, _), picture in zip(self.preview.examples, pictures, strict=True):
            facts = (
                record.image.name if record.image else "",
                ", ".join(chain(*record.labels_by_group().values())),
                record.page,
            )
            lines = f"{one_line(record.text) or '(no text)'}\n{' · '.join(filter(None, facts))}"
            item = QListWidgetItem(QPixmap.fromImage(picture), lines, self.pairs)
            item.setToolTip(tooltip(record.text))
        self.columns.show_tables(scan.tables)
        self.skipped.show_rows(self.preview.skipped)
        self.tabs.bar.setTabVisible(1, bool(scan.tables))
        self.tabs.bar.setTabVisible(2, bool(self.preview.skipped))
        self.tabs.bar.setTabText(2, f"Skipped ({len(self.preview.skipped):,})")
        self.tabs.bar.setTabVisible(3, bool(scan.encodings))
        if scan.encodings and not self.encodings.samples.rows:  # once, for the user to check
            self.tabs.show_view(self.encodings)
        self.encodings.show_guesses(scan.encodings, self._options.encoding)
        self._stack.setCurrentWidget(self.tabs)
        if any(table.question for table in scan.tables):
            self.tabs.show_view(self.columns)
            allow(self.confirm, "Say which column is which first.")
            self.columns.agree.setFocus()
        elif not scan.records:
            self.tabs.show_view(self.skipped if self.preview.skipped else self.pairs)
            allow(self.confirm, "There is nothing to import.")
        else:
            allow(self.confirm, "")
            self.confirm.setFocus()

    def _set_by_folder(self, checked: bool) -> None:
        self._options = replace(self._options or Options(), folders_as_categories=checked)
        self._read()

    def _set_encoding(self, encoding: str | None) -> None:
        self._options = replace(self._options or Options(), encoding=encoding)
        self._read()

    def _set_columns(self, table: Path, columns: Columns) -> None:
        options = self._options or Options()
        self._options = replace(
            options, columns_by_table={**options.columns_by_table, table: columns}
        )
        self._read()

    def _tried(self, tried: Tried, preview: Preview) -> None:
        if tried[1].saved:
            self._done(tried[1])
            return
        self.preview = preview  # Cancel there leads back to the choices here
        self._stack.setCurrentWidget(self.tabs)
        allow(self.confirm, "")
        asking = ChangesDialog(self._session, tried, self)
        asking.imported.connect(self._done)
        asking.open()

    def _done(self, report: ImportReport) -> None:
        self.imported.emit(report)
        self.accept()

    def _failed(self, error: DtguiError) -> None:
        self._waiting.explain("Nothing was imported", str(error), ("Read again", self._start_over))

    def _start_over(self) -> None:
        self._options = Options()
        self._read()
