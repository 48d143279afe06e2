"""The guessed role of a table's columns, which the user may change."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from dtgui.gui.widgets.controls import button, choice
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.text import label, section
from dtgui.gui.widgets.text_table import TextTable
from dtgui.sources.record import Columns, Table

_ROLES = ("image", "text", "labels", "split")
_SEVERAL = ("text", "labels")  # the roles that several columns can share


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
        columns = Columns("".join(image), tuple(text), groups, "".join(split))
        self.changed.emit(table.path, columns)


def _unused(table: Table) -> list[str]:
    roles = table.columns
    used = (roles.image, roles.split, *(roles.labels or ()))
    return [name for name in table.header if name not in used]
