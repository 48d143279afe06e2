"""The selected image beside its text and its categories."""

from PySide6.QtCore import QStringListModel, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QCompleter,
    QFrame,
    QGridLayout,
    QPlainTextEdit,
    QScrollArea,
    QStackedLayout,
)

from dtgui.gui.labelling import add_by_name, toggle
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.chips import PREDICTED, Chips
from dtgui.gui.widgets.controls import allow, field
from dtgui.gui.widgets.images.origin import LEGEND, STALE, OriginLine, PageView, Sheet, draw_sheet
from dtgui.gui.widgets.images.tile import Picture, category_names, percent
from dtgui.gui.widgets.layout import STRETCH, between, column, empty_out, frame, row, scrolled
from dtgui.gui.widgets.panel import Placeholder
from dtgui.gui.widgets.text import Line, label, tooltip
from dtgui.progress import Progress
from dtgui.project.content.edits import set_text
from dtgui.project.content.images import ImageRow, label_counts
from dtgui.wording import counted, date_in_words
from dtgui.workflow.curation.origins import Origin, origin_of

_MOST_CHIPS = 80

_ROWS_IN_SIGHT = 6
_NAME_WIDTH = 96

_PAGE_SIDE = 400

_PAUSE_MS = 900


class Inspector(QFrame):
    def __init__(self, session: Session, hint: str = "") -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "card")
        between(self, 228, 300)
        self.picture = Picture(session, "Selected image")
        self.picture.setMinimumHeight(72)
        self.name, self.side = Line(role="strong"), label(role="small")
        self.page, self.page_view = OriginLine(), PageView()
        self._origin: Origin | None = None
        self.page_view.setCursor(Qt.CursorShape.PointingHandCursor)
        self.page_view.hide()
        for link in (self.page, self.page_view):
            link.clicked.connect(session.selection.origin_requested)
        self.editor = TextEditor(session)
        self.facts, self.group = Facts(), Line(role="section")
        self._counts: tuple[dict[int, int], dict[int, int]] = ({}, {})  # known and predicted
        self.chips = Chips()
        self.chips.chosen.connect(lambda category: toggle(session, category))
        self.new_label = field("Add a category by name", "Add a category…")
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.new_label.setCompleter(completer)
        # Queued, as the completer writes its choice into the field after this signal.
        self.new_label.returnPressed.connect(self._add_label, Qt.ConnectionType.QueuedConnection)
        allow(self.new_label, session.why_no_edits)
        categories = scrolled(column(self.chips, STRETCH))
        categories.setMinimumHeight(56)
        details = column(
            (row((self.picture, 1), (self.page_view, 1), spacing=6), 6),
            row((self.name, 1), self.side),
            self.page,
            (self.editor, 3),
            (self.facts, 5),
            2,
            self.group,
            (categories, 5),
            self.new_label,
            spacing=6,
            margins=12,
        )
        nothing = Placeholder()
        nothing.explain("No image selected", hint or "Click one to see its text and label it.")
        self._stack = QStackedLayout(self)
        self._stack.addWidget(nothing)
        self._stack.addWidget(frame(details))
        for signal in (session.selection.changed, session.changed):
            signal.connect(self._follow)
        session.rows.arrived.connect(self._show_row)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        session, ids = self._session, self._session.selection.ids
        if not self.isVisible():
            return
        self._stack.setCurrentIndex(bool(ids))
        self.picture.show_image(session.selection.current)
        self._show_row()

        def count(_: object) -> tuple[dict[int, int], dict[int, int]]:
            project = session.project
            return label_counts(project, ids), label_counts(project, ids, predicted=True)

        session.reads.submit(Task(count, self._take_counts), self)

        def find_origin(_: object) -> Origin | None:
            return origin_of(session.project, ids[0]) if len(ids) == 1 else None

        session.reads.submit(Task(find_origin, self._take_origin), self.page)

    def _take_origin(self, origin: Origin | None) -> None:
        if origin == self._origin:
            return
        self._origin, documents = origin, self._session.documents
        documents.cancel(self)
        self.page_view.show_sheets(())
        self.picture.show()
        self.page_view.setVisible(bool(origin and origin.pages))
        self._show_row()
        if origin and origin.pages:
            side = round(_PAGE_SIDE * self.devicePixelRatioF())

            def draw(progress: Progress) -> list[Sheet]:
                return [draw_sheet(origin, number, side, progress) for number in origin.pages[:2]]

            documents.submit(Task(draw, self._take_sheets, lambda _: self.page_view.hide()), self)

    def _take_sheets(self, sheets: list[Sheet]) -> None:
        self.page_view.show_sheets(sheets)
        self.picture.setVisible(len(sheets) == 1)  # two pages need its room
        self.page_view.setToolTip(tooltip(STALE if sheets[0][0].is_stale else LEGEND))

    def _take_counts(self, counts: tuple[dict[int, int], dict[int, int]]) -> None:
        self._counts = counts
        self._show_row()

    def _show_row(self) -> None:
        if not self.isVisible():
            return
        selection = self._session.selection
        shown = None if selection.current is None else self._session.rows.get(selection.current)
        single = shown if len(selection.ids) == 1 else None
        self._show_categories(single)
        self._show_facts(single)
        self.editor.show_row(single)
        self.editor.setVisible(len(selection.ids) == 1)
        origin, title = self._origin, single.page if single else ""
        if origin:  # a saved page goes by its title too
            has_title = not (origin.place.page or origin.title.endswith(title))
            title = f"{title}, {origin.title}" if has_title else origin.title
        self.page.show_origin(title, is_link=origin is not None)
        if single is None:
            self.name.show_text(f"{counted(len(selection.ids), 'image')} selected")
            self.side.clear()
            return
        self.name.setText(single.name)
        self.name.setToolTip(tooltip(str(self._session.project.locate(single.path))))
        side = "Held out" if single.held_out else "Training"
        self.side.setText("Removed" if single.removed else "Missing" if single.missing else side)

    def _show_categories(self, single: ImageRow | None) -> None:
        overview, (known, predicted) = self._session.overview, self._counts
        self.group.show_text((overview.group.name if overview.group else "Categories").upper())
        categories = list(overview.categories.values())
        if (names := [one.name for one in categories]) != self._names.stringList():
            self._names.setStringList(names)
        if len(categories) > _MOST_CHIPS:  # the field below finds the rest
            own = known | predicted
            categories.sort(key=lambda one: (one.id not in own, -one.count))
        sureness = dict(zip(single.predicted, single.confidences, strict=True)) if single else {}
        selected, chips = len(self._session.selection.ids), []
        for one in categories[:_MOST_CHIPS]:
            mark, state = _state(known.get(one.id, 0), predicted.get(one.id, 0), selected)
            title = f"{one.title} {percent(sureness.get(one.id))}".strip()
            hint = f"{state}. Key: {one.shortcut}" if one.shortcut else state
            chips.append((one.id, title, one.colour, mark, hint))
        self.chips.show_chips(chips)

    def _show_facts(self, single: ImageRow | None) -> None:
        overview, facts = self._session.overview, []
        if single is not None:
            others = (group for group in overview.groups if group != overview.group)
            facts = [(one.name, category_names(single, overview, one.id) or "–") for one in others]
            said = self._origin.place.cells().items() if self._origin else ()
            cells = single.columns.items()
            facts += (cell for cell in cells if cell not in said and cell[0] not in overview.facts)
            facts += _in_words(
                {overview.facts[n]: cell for n, cell in cells if n in overview.facts}
            )
        self.facts.show_facts(facts)

    def _add_label(self) -> None:
        if name := self.new_label.text().strip():
            add_by_name(self._session, name)
            self.new_label.clear()
            if view := self._session.selection.view:
                view.setFocus()


def _in_words(facts: dict[str, str]) -> list[tuple[str, str]]:
    rating = facts.get("rating", "")
    stars = {"-1": "Rejected", **{str(n): "★" * n + "☆" * (5 - n) for n in range(1, 6)}}
    worded = {
        "taken": date_in_words(facts.get("taken", "")),
        "place": facts.get("place", ""),
        "rating": stars.get(rating, rating),
        "camera": facts.get("camera", ""),
        "size": " × ".join(facts[side] for side in ("width", "height") if side in facts),
    }
    return [(name, words) for name, words in worded.items() if words]


def _state(known: int, predicted: int, selected: int) -> tuple[str, str]:
    """A chip's mark, and what it means."""
    if known:
        return ("✓", "On") if known >= selected else ("–", f"On for {known:,} of {selected:,}")
    if predicted:
        return PREDICTED, f"Predicted for {counted(predicted, 'image')}. A click confirms it"
    return "", "Off"


# Names beside values: an image's labels in the other groups, its table's columns, its facts.


class Facts(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.facts: list[tuple[str, str]] = []
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(2)
        self._grid.setHorizontalSpacing(10)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setColumnStretch(1, 1)
        self.setAccessibleName("Other labels and columns")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(frame(self._grid, "scrolled"))
        self.hide()

    def show_facts(self, facts: list[tuple[str, str]]) -> None:
        if facts == self.facts:
            return
        self.facts = facts
        empty_out(self._grid)
        for number, fact in enumerate(facts):
            lines = Line(role="muted"), Line()
            lines[0].setMaximumWidth(_NAME_WIDTH)
            for place, (line, text) in enumerate(zip(lines, fact, strict=True)):
                line.show_text(text)
                self._grid.addWidget(line, number, place)
        row_height = self.fontMetrics().height() + 2
        self.setMinimumHeight(min(len(facts), 2) * row_height)
        self.setMaximumHeight(min(len(facts), _ROWS_IN_SIGHT) * row_height)
        self.setVisible(bool(facts))


# An image's text, saved as it is typed.


class TextEditor(QPlainTextEdit):
    def __init__(self, session: Session) -> None:
        super().__init__(placeholderText="No text. Describe the image to learn from it.")
        self._session = session
        self._image: int | None = None
        self._stored = ""  # the text as the project last gave it
        self.setAccessibleName("Text of the image")
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)
        self.setMinimumHeight(48)
        self.setMaximumHeight(92)
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self.save)
        self.textChanged.connect(self._typed)
        session.edits_due.connect(self.save)

    def show_row(self, row: ImageRow | None) -> None:
        image, text = (row.id, row.text) if row else (None, "")
        if image != self._image:
            self.save()
        elif text == self._stored:
            return
        elif self.document().isModified() or (self.hasFocus() and self._session.saving):
            return  # what comes back is older than what is being typed
        replace = image != self._image or text != self.toPlainText().strip()
        self._image, self._stored = image, text
        self.setReadOnly(row is None or not self._session.project.writable)
        if replace:
            self.setPlainText(text)
            self.document().setModified(False)
            self._timer.stop()
            self._session.hold_unsaved(self, False)

    def save(self) -> None:
        self._timer.stop()
        if self.document().isModified() and self._image is not None:
            self.document().setModified(False)
            self._session.edit(set_text, self._image, self.toPlainText())
        self._session.hold_unsaved(self, False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and (view := self._session.selection.view):
            view.setFocus()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.save()
        super().focusOutEvent(event)

    def _typed(self) -> None:
        self._timer.start()
        self._session.hold_unsaved(self, True)
