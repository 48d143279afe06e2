"""Captions that seem misplaced, and labels that their neighbours dispute."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction

from dtgui.gui.pages.review.review_list import ReviewList
from dtgui.gui.session import Session
from dtgui.gui.widgets.images.tile import Caption
from dtgui.project.content.listing.images import ImageRow
from dtgui.scoring.review import VOTERS
from dtgui.workflow.curation.review import captions, labels
from dtgui.workflow.search.text_explainer import TextExplainer


class OddCaptions(ReviewList):
    editing_requested = Signal()

    name = "Odd captions"
    note = (
        "Texts that have least in common with those of images that look like theirs, worst "
        "first. Some are wrong; others are only unusual."
    )
    lines, paired = 6, False
    empty = ("No caption to check", "None is left that uses words which the metric knows.")
    still_open = staticmethod(captions.captions_still_open)
    mark_fine = staticmethod(captions.mark_captions_fine)

    def __init__(self, session: Session, fix: QAction, fine: QAction) -> None:
        super().__init__(session, fix, fine)
        self.grid.set_tile_width(200)
        self.grid.caption = self._caption

    def reload(self) -> None:
        indexes = self.session.indexes
        if run := self.session.overview.transfer:
            self.ask(
                lambda p: captions.odd_captions(TextExplainer(indexes.of(run, p)), p),
                self.show_found,
            )
        else:
            self.ask_for_training("DT-Cos or DT-Lin can tell how well a text fits its image.")

    def tiles_of(self, item: captions.OddCaption) -> tuple[int, ...]:
        return (item.image,)

    def fix_title(self) -> str:
        return "Edit the caption"

    def why_no_fix(self) -> str:
        return "Select one image to edit its caption." if len(self.chosen) > 1 else ""

    def fix(self) -> None:
        self.editing_requested.emit()

    def _caption(self, position: int, image: ImageRow) -> Caption:
        words = ", ".join(self.items[position].gloss.words)
        return Caption(lines=(f"Looks like: {words}",) if words else (), text=f"“{image.text}”")


class DoubtfulLabels(ReviewList):
    name = "Doubtful labels"
    note = (
        f"On the left, an image whose {VOTERS} nearest labelled neighbours share none of its "
        "categories in this group, and mostly agree on another. On the right, the nearest of those."
    )
    empty = ("No label is in doubt", "No image is outvoted by its neighbours in this group.")
    still_open = staticmethod(labels.doubts_still_open)
    mark_fine = staticmethod(labels.mark_labels_fine)

    def __init__(self, session: Session, fix: QAction, fine: QAction) -> None:
        super().__init__(session, fix, fine)
        self.grid.caption = self._caption

    def inputs(self) -> object:
        return (super().inputs(), self.session.overview.group)

    def reload(self) -> None:
        indexes, group = self.session.indexes, self.session.overview.group_id
        if run := self.session.overview.leading:
            self.ask(
                lambda p: labels.labels_in_doubt(indexes.of(run, p), group, p), self.show_found
            )
        else:
            self.ask_for_training("A label is in doubt when the image’s neighbours have another.")

    def tiles_of(self, item: labels.DoubtfulLabel) -> tuple[int, ...]:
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
        self.session.edit(labels.replace_labels, self.chosen)

    def _caption(self, position: int, _: ImageRow) -> Caption:
        votes = f"{self.items[position // 2].votes} of {VOTERS} votes"
        return Caption(lines=(votes if position % 2 else "In doubt",))
