"""Showing what an import would bring, and then bringing it."""

from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QStackedWidget,
    QWidget,
)

from dtgui.errors import DtguiError
from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.runtime.on_screen import to_qimage
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Tabs, allow, button, choice
from dtgui.gui.widgets.layout import card, column, row
from dtgui.gui.widgets.panel import Placeholder
from dtgui.gui.widgets.text import Line, label, one_line, section, tooltip
from dtgui.gui.widgets.text_table import TextTable
from dtgui.progress import Progress, Step
from dtgui.project.project import Project
from dtgui.sources.record import Columns, EncodingGuess, Options, Scan, Skipped, Table
from dtgui.wording import counted
from dtgui.workflow.importing.batch import Preview, counts_of, preview_import
from dtgui.workflow.importing.past_imports import skipped_list
from dtgui.workflow.importing.plan import ImportPlan, NothingUsable
from dtgui.workflow.importing.report import KINDS, ImportReport
from dtgui.workflow.importing.saving import save_import

_ICON = QSize(76, 60)
_CHECKING = "Counting what can be used."

_ROLES = ("image", "text", "labels", "split")
_SEVERAL = ("text", "labels")  # the roles that several columns can share

_ENCODINGS = {
    "cp1252": "Western European (Windows)",
    "mac-roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European (Windows)",
    "iso8859-2": "Central European (ISO)",
    "cp1257": "Baltic",
    "cp1254": "Turkish",
    "cp1251": "Cyrillic (Windows)",
    "koi8-r": "Cyrillic (KOI8)",
    "cp866": "Cyrillic (DOS)",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "gb18030": "Chinese, simplified",
    "big5hkscs": "Chinese, traditional",
    "cp932": "Japanese (Shift JIS)",
    "euc_jp": "Japanese (EUC)",
    "cp949": "Korean",
    "utf-8": "Unicode",
}

Tried = tuple[ImportPlan, ImportReport]


class ImportDialog(Dialog):
    imported = Signal(object)  # the report
    called_off = Signal()

    def __init__(self, session: Session, paths: list[Path], parent: QWidget) -> None:
        super().__init__(parent, "Import", "Import")
        self._session, self._paths = session, paths
        self.preview: Preview | None = None
        self._options: Options | None = None
        self._plan: ImportPlan | None = None  # the latest, which may be for earlier options
        self._checked = self._pressed = False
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
        session.jobs.progressed.connect(self._show_step)
        self._read()

    def proceed(self) -> None:
        if self.preview is not None and not self._pressed:
            self._pressed = True
            self._wait("Importing")
            if self._checked and self._plan:
                self._save(self._plan)

    def _save(self, plan: ImportPlan) -> None:
        work = partial(save_if_only_adding, self._session.project, plan)
        self._session.jobs.start("Importing", work, self._tried, self._failed)

    def reject(self) -> None:
        self._session.jobs.cancel()
        super().reject()
        self.called_off.emit()

    def _read(self) -> None:
        project, paths, options = self._session.project, self._paths, self._options

        def work(progress: Progress) -> tuple[Preview, list[QImage]]:
            preview = preview_import(project, paths, options, progress)
            return preview, [to_qimage(picture) for _, picture in preview.examples]

        self.preview, self._checked, self._pressed = None, False, False
        self._wait("Reading files")
        self._session.jobs.start("Reading files", work, self._show, self._failed)

    def _wait(self, stage: str) -> None:
        self.complain("")
        self.hold_back("Wait a moment.")
        self._waiting.show_step(Step(stage))
        self._stack.setCurrentWidget(self._waiting)

    def _show(self, found: tuple[Preview, list[QImage]]) -> None:
        self.preview, pictures = found
        scan, self._options = self.preview.scan, self.preview.scan.options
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
        self._show_skipped(scan.skipped)
        self.tabs.bar.setTabVisible(1, bool(scan.tables))
        self.tabs.bar.setTabVisible(3, bool(scan.encodings))
        if scan.encodings and not self.encodings.samples.rows:  # once, for the user to check
            self.tabs.show_view(self.encodings)
        self.encodings.show_guesses(scan.encodings, self._options.encoding)
        self._stack.setCurrentWidget(self.tabs)
        if any(table.question for table in scan.tables):
            self.summary.setText("A table can be read in more than one way.")
            self.tabs.show_view(self.columns)
            allow(self.confirm, "Say which column is which first.")
            self.columns.agree.setFocus()
        elif not scan.records:
            self._show_nothing(scan.skipped)
        else:
            allow(self.confirm, "")
            self.confirm.setFocus()
            self._check(scan)

    def _check(self, scan: Scan) -> None:
        """Reading every image takes a while, in which the user can look at the rest."""
        project, earlier = self._session.project, self._plan

        def work(progress: Progress) -> tuple[ImportPlan, str]:
            plan = ImportPlan(project, [scan], progress, earlier=earlier)
            return plan, counts_of(plan)

        self.summary.setText(_CHECKING)
        self._session.jobs.start("Checking files", work, self._show_counts, self._failed)

    def _show_step(self, step: Step) -> None:
        self._waiting.show_step(step)
        if self.summary.text().startswith(_CHECKING) and step.total:
            self.summary.setText(f"{_CHECKING} {step.stage}: {step.done:,} of {step.total:,}")

    def _show_counts(self, checked: tuple[ImportPlan, str]) -> None:
        (self._plan, counts), self._checked = checked, True
        self.summary.setText(counts)
        self._show_skipped(self._plan.skipped)
        if self._pressed:
            self._save(self._plan)

    def _show_skipped(self, skipped: list[Skipped]) -> None:
        self.skipped.show_rows([(one.name, one.reason) for one in skipped])
        self.tabs.bar.setTabVisible(2, bool(skipped))
        self.tabs.bar.setTabText(2, f"Skipped ({len(skipped):,})")

    def _show_nothing(self, skipped: list[Skipped]) -> None:
        self.summary.setText("No image or text was found.")
        self._show_skipped(skipped)
        self._stack.setCurrentWidget(self.tabs)
        self.tabs.show_view(self.skipped if skipped else self.pairs)
        allow(self.confirm, "There is nothing to import.")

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

    def _tried(self, tried: Tried) -> None:
        if tried[1].saved:
            self._done(tried[1])
            return
        self._pressed = False  # Cancel there leads back to the choices here
        self._stack.setCurrentWidget(self.tabs)
        allow(self.confirm, "")
        asking = ChangesDialog(self._session, tried, self)
        asking.imported.connect(self._done)
        asking.open()

    def _done(self, report: ImportReport) -> None:
        self.imported.emit(report)
        self.accept()

    def _failed(self, error: DtguiError) -> None:
        if isinstance(error, NothingUsable):
            self._show_nothing(error.skipped)
            return
        self.summary.setText("")
        self.hold_back("Read the files again first.")
        self._waiting.explain("Nothing was imported", str(error), ("Read again", self._start_over))
        self._stack.setCurrentWidget(self._waiting)

    def _start_over(self) -> None:
        self._options = Options()
        self._read()


# The guessed role of a table's columns, which the user may change.


class ColumnChooser(QWidget):
    changed = Signal(object, object)  # a table's path, and its Columns

    def __init__(self) -> None:
        super().__init__()
        self._tables: list[Table] = []
        self.table = choice("Table")
        self.table.activated.connect(self._show_table)
        self.question = label(role="caution", wrap=True)
        self.agree = button("Use these columns", self._announce)
        self.boxes = {role: choice(f"Column of the {role}") for role in _ROLES}
        grid = QGridLayout()
        for position, (role, box) in enumerate(self.boxes.items()):
            box.activated.connect(self._announce)
            box.setMinimumWidth(120)
            grid.addWidget(section(role), 0, position)
            grid.addWidget(box, 1, position)
            grid.setColumnStretch(position, 1)
        self.boxes["labels"].setToolTip("Each column of labels becomes a group of its name.")
        self.rows = TextTable("First rows of the table")
        self.rows.horizontalHeader().setDefaultSectionSize(190)
        asking = row((self.question, 1), self.agree)
        self.setLayout(column(self.table, asking, grid, (self.rows, 1), margins=4))

    def show_tables(self, tables: list[Table]) -> None:
        self._tables, shown = tables, max(0, self.table.currentIndex())
        self.table.clear()
        self.table.addItems([f"{table.path.parent.name}/{table.path.name}" for table in tables])
        self.table.setVisible(len(tables) > 1)
        if tables:
            unclear = (position for position, table in enumerate(tables) if table.question)
            self.table.setCurrentIndex(next(unclear, min(shown, len(tables) - 1)))
            self._show_table()

    def _show_table(self) -> None:
        table = self._tables[self.table.currentIndex()]
        self.question.setText(table.question)
        self.question.setVisible(bool(table.question))
        self.agree.setVisible(bool(table.question))
        self.rows.show_rows(table.first_rows, table.header)
        for role, box in self.boxes.items():
            guess = getattr(table.columns, role) or ()
            names = [guess] if isinstance(guess, str) else list(guess)
            options = [[], *([name] for name in table.header)]
            options += [] if names in options else [names]
            if role == "text" and len(rest := _unused(table)) > 1 and rest not in options:
                options.append(rest)
            box.clear()
            for option in options:
                box.addItem(" + ".join(option) or "None", option)
            if role in _SEVERAL and names:
                box.insertSeparator(box.count())
                for name in _unused(table):
                    box.addItem(f"Add {name}", [*names, name])
                for name in names if len(names) > 1 else ():
                    box.addItem(f"Drop {name}", [other for other in names if other != name])
            box.setCurrentIndex(options.index(names))

    def _announce(self) -> None:
        image, text, labels, split = (box.currentData() or [] for box in self.boxes.values())
        table = self._tables[self.table.currentIndex()]
        groups: tuple[str, ...] | None = tuple(labels)
        if (
            table.labels_guessed
            and groups == table.columns.labels
            and "labels" not in table.undecided
        ):
            groups = None  # they stay in the default group
        texts: tuple[str, ...] | None = tuple(text)
        if texts == table.columns.text and groups and groups != table.columns.labels:
            # A column that has just become labels is no longer the text, unless chosen again.
            rest = tuple(name for name in text if name not in groups)
            texts = None if table.chosen.text is None else rest
        columns = Columns("".join(image), texts, groups, "".join(split))
        self.changed.emit(table.path, columns)


def _unused(table: Table) -> list[str]:
    roles = table.columns
    used = (roles.image, roles.split, *(roles.labels or ()))
    return [name for name in table.header if name not in used]


# The text of the files whose encoding was guessed, and the choice of another encoding.


class EncodingChooser(QWidget):
    changed = Signal(object)  # an encoding, or None to have each file's guessed

    def __init__(self) -> None:
        super().__init__()
        self.explanation = label(wrap=True)
        options = [(f"{title} · {name}", name) for name, title in _ENCODINGS.items()]
        self.encoding = choice("Encoding", [("Guess for each file", None), *options])
        self.encoding.activated.connect(self._announce)
        self.samples = TextTable("Text as it was read", ("File", "Read as", "Text"), (200, 120))
        top = row((self.explanation, 1), self.encoding, spacing=16)
        self.setLayout(column(top, (self.samples, 1), margins=4))

    def show_guesses(self, guesses: list[EncodingGuess], chosen: str | None) -> None:
        self.explanation.setText(
            f"{counted(len(guesses), 'file')} did not say how the letters are encoded."
            " If the text below looks wrong, choose the encoding of its language."
        )
        if chosen and self.encoding.findData(chosen) < 0:  # from the command line
            self.encoding.addItem(chosen, chosen)
        self.encoding.setCurrentIndex(self.encoding.findData(chosen) if chosen else 0)
        self.samples.show_rows(
            [(guess.path.name, guess.encoding or "not text", guess.sample) for guess in guesses]
        )

    def _announce(self) -> None:
        self.changed.emit(self.encoding.currentData())


# Showing what an import would change or remove, before it does.


def save_if_only_adding(project: Project, plan: ImportPlan, progress: Progress) -> Tried:
    """If the report says that it was not saved, a `ChangesDialog` must ask first."""
    return plan, save_import(project, plan, progress, lambda report: not report.changes)


class ChangesDialog(Dialog):
    imported = Signal(object)  # the report

    def __init__(self, session: Session, tried: Tried, parent: QWidget) -> None:
        super().__init__(parent, "Import", "Apply changes")
        self._session, (self._plan, report) = session, tried
        self.summary = label(report.forecast, wrap=True)
        self.caution = label(report.category_warning, "caution", wrap=True)
        self.table = TextTable("Changes", ("Change", "File", "Now", "After"), (100, 170, 280))
        rows = [(KINDS[kind][0], *rest) for kind, *rest in report.changes.examples()]
        if others := report.changes.counts.total() - len(rows):
            rows.append(("", f"and {others:,} more"))
        self.table.show_rows(rows)
        self._waiting, self._stack = Placeholder(), QStackedWidget()
        self._stack.addWidget(self.table)
        self._stack.addWidget(self._waiting)
        edits = "These count as your own edits" if report.from_export else "Your own edits are kept"
        promise = Line(f"{edits}, and Undo takes the import back.", "small")
        self.lay_out(
            Line("Check what will change", "title"),
            self.summary,
            self.caution,
            (card(self._stack, margins=6), 1),
            beside_buttons=(promise, 1),
        )
        self.caution.setVisible(bool(report.category_warning))
        self.resize(880, 500)
        self.confirm.setFocus()
        session.jobs.progressed.connect(self._waiting.show_step)

    def proceed(self) -> None:
        project, plan = self._session.project, self._plan
        self.hold_back("Wait a moment.")
        self._waiting.show_step(Step("Importing"))
        self._stack.setCurrentWidget(self._waiting)
        self._session.jobs.start(
            "Importing", lambda step: save_import(project, plan, step), self._done, self._failed
        )

    def reject(self) -> None:
        self._session.jobs.cancel()
        super().reject()

    def _done(self, report: ImportReport) -> None:
        self.accept()
        self.imported.emit(report)

    def _failed(self, error: DtguiError) -> None:
        self._waiting.explain("Nothing was imported", str(error))


# What imports left out, and why.


class SkippedDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Skipped files")
        self.heading = label(role="title")
        self.table = TextTable("Skipped files", ("File", "Reason", "Named in"), (220, 380))
        hint = label("Mend what you can, then choose File → Import again.", "muted")
        self.lay_out(self.heading, (card(self.table, margins=6), 1), beside_buttons=(hint, 1))
        self.resize(860, 480)
        task = session.reads.submit(Task(lambda _: skipped_list(session.project), self._show))
        self.finished.connect(lambda _: task.cancel())

    def _show(self, rows: list[tuple[str, str, str]]) -> None:
        self.heading.setText(f"{counted(len(rows), 'file')} skipped" if rows else "Nothing skipped")
        self.table.show_rows(rows)
