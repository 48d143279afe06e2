"""The Review page: lists of things that deserve a second look."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, Tabs, action, allow, button, button_for
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.inspector import Inspector
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import beside, card, column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label, literal, one_line
from dtgui.gui.widgets.text_table import TextTable
from dtgui.progress import Step
from dtgui.project.content.images import ImageRow
from dtgui.project.content.removals import Removal, plan_removals, remove_copies
from dtgui.project.project import Project
from dtgui.scoring.review import VOTERS
from dtgui.wording import counted, quoted
from dtgui.workflow.curation import copies, review
from dtgui.workflow.curation.copies import CopyPair
from dtgui.workflow.search.text_explainer import TextExplainer

_SEARCHING = "Looking for mirrored and cropped copies"


class ReviewList(Panel):
    """It is worked out once a visit. Edits only take items off it, and undo puts them back."""

    chosen_changed = Signal()

    name = note = ""
    lines, paired = 2, True
    empty = ("", "")  # the title and the detail of a list with nothing on it
    still_open: Callable[[Project, Any], Sequence[Any]]  # those that no edit has settled
    mark_fine: Callable[[Project, Any], None]

    def __init__(self, session: Session, fix: QAction, fine: QAction) -> None:
        super().__init__(session)
        self._visits = 0
        self._found: Sequence[Any] | None = None
        self.items: Sequence[Any] = []
        self.grid = ImageGrid(session, self.name, self.lines, self.paired)
        self.grid.incidental = False
        self.fix_button, self.status = button_for(fix, "primary"), Line(role="small")
        self.bar = row(self.fix_button, button_for(fine), (self.status, 1), margins=(4, 0, 10, 2))
        note = row((label(self.note, "small", wrap=True), 1), margins=(4, 0, 10, 0))
        self.lay_out(column(note, (self.grid, 1), self.bar))
        self.grid.selectionModel().selectionChanged.connect(lambda: self.chosen_changed.emit())
        session.changed.connect(self._refresh)

    @property
    def chosen(self) -> list[Any]:
        """The items of which a tile is selected."""
        ranges = self.grid.selectionModel().selection().toList()
        tiles = (tile for one in ranges for tile in range(one.top(), one.bottom() + 1))
        positions = sorted({tile // (1 + self.paired) for tile in tiles})
        return [self.items[at] for at in positions if at < len(self.items)]

    def tiles_of(self, item: Any) -> tuple[int, ...]:
        raise NotImplementedError

    def fix_title(self) -> str:
        raise NotImplementedError

    def why_no_fix(self) -> str:
        return ""

    def fix(self) -> None:
        raise NotImplementedError

    def approve(self) -> None:
        self.session.edits_due.emit()
        self.session.edit(self.mark_fine, self.chosen)
        self.grid.setFocus()

    def inputs(self) -> object:
        overview = self.session.overview
        imported = overview.counts["all"] + overview.counts["removed"]
        return (self._visits, overview.leading, imported, self.session.scope)

    def catch_up(self) -> None:
        if self.isVisible() and self.inputs() != self._loaded_for:
            self._found = None
        super().catch_up()

    def show_found(self, found: Sequence[Any]) -> None:
        self._found = found
        self._refresh()

    def show_nothing(self) -> None:
        if self._found:
            self.explain("All done", "Nothing on this list is left. Undo brings an item back.")
        else:
            self.explain(*self.empty)

    def showEvent(self, event: QShowEvent) -> None:
        self._visits += not event.spontaneous()
        super().showEvent(event)

    def _refresh(self) -> None:
        project, found, still_open = self.session.project, self._found, self.still_open

        def show(items: Sequence[Any]) -> None:
            if found is self._found:
                self._show_items(items)

        if found is not None and self.isVisible():
            self.session.reads.submit(Task(lambda _: still_open(project, found), show), self)

    def _show_items(self, items: Sequence[Any]) -> None:
        """The selection moves on to the next item, so that a list is worked off by keys."""
        grid, width = self.grid, 1 + self.paired
        tiles, place = [image for one in items for image in self.tiles_of(one)], -1
        if tiles != grid.ids and (chosen := self.chosen):
            stays = chosen[0] in items
            place = width * (items if stays else self.items).index(chosen[0])
            place += grid.currentIndex().row() % width if stays else 0
        self.items = items
        grid.show_images(tiles)
        if items:
            self.show_content()
            if place >= 0:
                grid.go_to(place if place < len(tiles) else len(tiles) - width)
        else:
            self.show_nothing()
        self.chosen_changed.emit()


class ReviewPage(QWidget):
    obeys_scope = True

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fix = action(self, "Fi&x the review item", self._fix, "Ctrl+Shift+Return")
        self.fine = action(self, "This is fine", self._approve, "Ctrl+Shift+Backspace")
        self.fine.setWhatsThis("Takes it off this list for good")
        self.entries: list[Entry] = [None, self.fix, self.fine]
        actions = (self.fix, self.fine)
        self.captions = OddCaptions(session, *actions)
        self.labels, self.duplicates = (
            DoubtfulLabels(session, *actions),
            NearDuplicates(session, *actions),
        )
        views = {
            "Odd captions": self.captions,
            "Doubtful labels": self.labels,
            "Near-duplicates": self.duplicates,
        }
        self.tabs = Tabs("What to review", views)
        self.inspector = Inspector(session)
        self.setLayout(beside(card(self.tabs, margins=(10, 10, 4, 8)), self.inspector))
        self._lists = (self.captions, self.labels, self.duplicates)
        for one in self._lists:
            one.chosen_changed.connect(self._follow)
        session.selection.changed.connect(self._follow)
        self.captions.editing_requested.connect(self._edit_caption)
        self._follow()

    def take_focus(self) -> None:
        self.tabs.bar.setFocus()

    @property
    def _current(self) -> ReviewList | None:
        """The list in sight, if one of its items is selected."""
        view = self._session.selection.view
        return next((one for one in self._lists if one.grid is view and one.chosen), None)

    def _follow(self) -> None:
        current = self._current
        nothing = "" if current else "Select an item of a list on the Review page."
        why_not = self._session.why_no_edits or nothing
        allow(self.fine, why_not)
        allow(self.fix, why_not or (current.why_no_fix() if current else ""))
        for one in self._lists:
            one.fix_button.setText(literal(one.fix_title()))

    def _fix(self) -> None:
        if current := self._current:
            current.fix()

    def _approve(self) -> None:
        if current := self._current:
            current.approve()

    def _edit_caption(self) -> None:
        self.inspector.editor.setFocus()
        self.inspector.editor.selectAll()


# Captions that seem misplaced, and labels that their neighbours dispute.


class OddCaptions(ReviewList):
    editing_requested = Signal()

    name = "Odd captions"
    note = (
        "Texts that have least in common with those of images that look like theirs, worst "
        "first. Some are wrong; others are only unusual."
    )
    lines, paired = 6, False
    empty = ("No caption to check", "None is left that uses words which the metric knows.")
    still_open = staticmethod(review.captions_still_open)
    mark_fine = staticmethod(review.mark_captions_fine)

    def __init__(self, session: Session, fix: QAction, fine: QAction) -> None:
        super().__init__(session, fix, fine)
        self.grid.set_tile_width(200)
        self.grid.crops = False
        self.grid.caption = self._caption

    def reload(self) -> None:
        indexes, scope = self.session.indexes, self.session.scope
        if run := self.session.overview.transfer:
            self.ask(
                lambda p: review.odd_captions(TextExplainer(indexes.of(run, p)), p, scope),
                self.show_found,
            )
        else:
            detail = "DT-Cos or DT-Lin can tell how well a text fits its image."
            self.ask_for_training(detail, on_texts=True)

    def tiles_of(self, item: review.OddCaption) -> tuple[int, ...]:
        return (item.image,)

    def fix_title(self) -> str:
        return "Edit the caption"

    def why_no_fix(self) -> str:
        return "Select one image to edit its caption." if len(self.chosen) > 1 else ""

    def fix(self) -> None:
        self.editing_requested.emit()

    def _caption(self, position: int, image: ImageRow) -> Caption:
        words = ", ".join(self.items[position].gloss.words)
        return Caption(
            lines=(f"Looks like: {words}",) if words else (), text=f"“{one_line(image.text)}”"
        )


class DoubtfulLabels(ReviewList):
    name = "Doubtful labels"
    note = (
        f"On the left, an image whose {VOTERS} nearest labelled neighbours share none of its "
        "categories in this group, and mostly agree on another. On the right, the nearest of those."
    )
    empty = ("No label is in doubt", "No image is outvoted by its neighbours in this group.")
    still_open = staticmethod(review.doubts_still_open)
    mark_fine = staticmethod(review.mark_labels_fine)

    def __init__(self, session: Session, fix: QAction, fine: QAction) -> None:
        super().__init__(session, fix, fine)
        self.grid.caption = self._caption

    def inputs(self) -> object:
        return (super().inputs(), self.session.overview.group)

    def reload(self) -> None:
        indexes, group = self.session.indexes, self.session.overview.group_id
        scope = self.session.scope
        if run := self.session.overview.leading:
            self.ask(
                lambda p: review.labels_in_doubt(indexes.of(run, p), group, p, scope),
                self.show_found,
            )
        else:
            self.ask_for_training("A label is in doubt when the image’s neighbours have another.")

    def tiles_of(self, item: review.DoubtfulLabel) -> tuple[int, ...]:
        return item.image, item.witness

    def fix_title(self) -> str:
        known, rivals = self.session.overview.categories, {one.rival for one in self.chosen}
        if len(rivals) == 1 and (rival := known.get(rivals.pop())):
            return f"Replace with “{rival.name[:30]}”"
        return "Replace the labels" if len(self.chosen) > 1 else "Replace the label"

    def show_content(self) -> None:
        """An action on the whole list leaves the neighbours out."""
        super().show_content()
        self.session.selection.offer(self.grid, self.grid.ids[::2], self.name)

    def fix(self) -> None:
        self.session.edit(review.replace_labels, self.chosen)

    def _caption(self, position: int, _: ImageRow) -> Caption:
        votes = f"{self.items[position // 2].votes} of {VOTERS} votes"
        return Caption(lines=(votes if position % 2 else "In doubt",))


# Images that show one picture, and removing all but one of them.


class NearDuplicates(ReviewList):
    name = "Near-duplicates"
    note = "Each copy is to the right of the best of its kind: uncropped, with the most pixels."
    lines = 3
    empty = ("No near-duplicates", "No two images of the project show the same picture.")
    still_open = staticmethod(copies.copies_still_open)
    mark_fine = staticmethod(copies.mark_copies_fine)

    def __init__(self, session: Session, fix: QAction, fine: QAction) -> None:
        super().__init__(session, fix, fine)
        self._search: Task | None = None
        self.remove_all = button("Remove all…", self._remove_all)
        allow(self.remove_all, session.why_no_edits)
        self.bar.addWidget(self.remove_all)
        self.grid.caption = self._caption

    def reload(self) -> None:
        indexes, kept = self.session.indexes, self._in_scope()
        self._stop_search()
        self.ask(lambda p: kept(copies.plain_copies(indexes, p)), self._search_on)

    def tiles_of(self, item: CopyPair) -> tuple[int, ...]:
        return item.original, item.copy

    def fix_title(self) -> str:
        return "Keep this copy…" if len(self.grid.selected_ids()) < 2 else "Keep these copies…"

    def fix(self) -> None:
        """Of each group, the selected image stays. If several are selected, the best does."""
        selected, kept = set(self.grid.selected_ids()), dict[int, int]()
        for pair in self.chosen:
            kept.setdefault(
                pair.original, pair.original if pair.original in selected else pair.copy
            )
        pairs = ((kept[one.original], one) for one in self.items if one.original in kept)
        self._ask_first([(stays, i) for stays, one in pairs for i in one[:2] if i != stays])

    def show_nothing(self) -> None:
        if self._search is None:
            super().show_nothing()
        else:
            self.placeholder.show_step(Step(_SEARCHING))
            self._stack.setCurrentWidget(self.placeholder)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._stop_search()
        super().hideEvent(event)

    def _in_scope(self) -> Callable[[list[CopyPair]], list[CopyPair]]:
        return partial(review.pairs_in, self.session.project, self.session.scope)

    def _search_on(self, plain: list[CopyPair]) -> None:
        """The plain copies can be dealt with while the slower search goes on."""
        indexes, run = self.session.indexes, self.session.overview.leading

        def found(altered: list[CopyPair]) -> None:
            self._stop_search()
            self.show_found([*plain, *altered])

        def failed(error: Exception) -> None:
            found([])
            self.session.refused.emit(error)

        kept = self._in_scope()
        search = Task(
            lambda p: kept(copies.altered_copies(indexes, run, p)), found, failed, self._step
        )
        self._search = self.session.queries.submit(search)
        self.show_found(plain)

    def _step(self, step: Step) -> None:
        self.status.show_text(f"{_SEARCHING}: {step.done / max(step.total, 1):.0%}")
        if not self.items:
            self.placeholder.show_step(Step(_SEARCHING, step.done, step.total))

    def _stop_search(self) -> None:
        if self._search is not None:
            self._search.cancel()
        self._search = None
        self.status.show_text("")

    def _caption(self, position: int, image: ImageRow) -> Caption:
        how = self.items[position // 2].how.capitalize()
        size = " × ".join(filter(None, map(image.columns.get, ("width", "height"))))
        return Caption(
            lines=(
                f"{size} {image.name.rpartition('.')[2].upper()}".strip(),
                how if position % 2 else "",
            )
        )

    def _remove_all(self) -> None:
        self._ask_first([(one.original, one.copy) for one in self.items])

    def _ask_first(self, pairs: Sequence[tuple[int, int]]) -> None:
        session, distinct = self.session, list(dict.fromkeys(pairs))

        def ask(removals: list[Removal]) -> None:
            RemovalDialog(session, removals, self).open()

        session.edits_due.emit()
        session.edit(plan_removals, distinct, done=ask)  # in turn, so that it sees every edit


class RemovalDialog(Dialog):
    def __init__(self, session: Session, removals: list[Removal], parent: QWidget) -> None:
        self._session = session
        self._pairs = [(one.kept, one.copy) for one in removals if not one.obstacle]
        verb = f"Remove {counted(len(self._pairs), 'copy', 'copies')}"
        super().__init__(parent, "Remove copies", verb)
        about = (
            "Labels and text that only a removed copy has pass to the image that stays. "
            "No file is deleted, and Undo brings everything back."
        )
        self.table = TextTable("Copies to remove", ("Goes", "Stays", "Passes on"), (170, 170))
        in_order = sorted(removals, key=lambda one: not one.obstacle)
        self.table.show_rows([(one.copy_name, one.kept_name, _outcome(one)) for one in in_order])
        self.lay_out(label(about, wrap=True), (card(self.table, margins=6), 1))
        self.resize(820, min(240 + 28 * len(removals), 480))
        if blocked := len(removals) - len(self._pairs):
            stay = counted(blocked, "copy stays", "copies stay")
            self.complain(f"{stay}, as a label would be lost. Give both the same label first.")
        allow(self.confirm, "" if self._pairs else "Nothing can be removed.")

    def proceed(self) -> None:
        session = self._session

        def removed(count: int) -> None:
            session.informed.emit(
                f"Removed {counted(count, 'copy', 'copies')}. No file was deleted."
            )

        session.edit(remove_copies, self._pairs, done=removed)
        self.accept()


def _outcome(removal: Removal) -> str:
    if removal.obstacle:
        return f"Not removed. {removal.obstacle}"
    labels = quoted([one.name for one in removal.labels])
    parts = (labels and f"Labels: {labels}", removal.text and f"Text: “{removal.text}”")
    return ". ".join(filter(None, parts)) or "–"
