"""Images that show one picture, and removing all but one of them."""

from collections.abc import Sequence

from PySide6.QtGui import QAction, QHideEvent
from PySide6.QtWidgets import QWidget

from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.pages.review.review_list import ReviewList
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, button
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import card
from dtgui.gui.widgets.text import label
from dtgui.gui.widgets.text_table import TextTable
from dtgui.progress import Step
from dtgui.project.content.listing.images import ImageRow
from dtgui.wording import counted, quoted
from dtgui.workflow.curation.review import copies
from dtgui.workflow.curation.review.copies import CopyPair
from dtgui.workflow.curation.review.merging import Removal, plan_removals, remove_copies

_SEARCHING = "Looking for mirrored and cropped copies"


class NearDuplicates(ReviewList):
    name = "Near-duplicates"
    note = (
        "Each copy is to the right of the best of its kind: the largest file that is not cropped."
    )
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
        indexes = self.session.indexes
        self._stop_search()
        self.ask(lambda p: copies.plain_copies(indexes, p), self._search_on)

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

    def _search_on(self, plain: list[CopyPair]) -> None:
        """The plain copies can be dealt with while the slower search goes on."""
        indexes, run = self.session.indexes, self.session.overview.leading

        def found(altered: list[CopyPair]) -> None:
            self._stop_search()
            self.show_found([*plain, *altered])

        def failed(error: Exception) -> None:
            found([])
            self.session.refused.emit(error)

        search = Task(lambda p: copies.altered_copies(indexes, run, p), found, failed, self._step)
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
        return Caption(lines=(image.name, how if position % 2 else ""))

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
