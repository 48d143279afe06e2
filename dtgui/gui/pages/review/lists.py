"""Captions that seem misplaced, labels that their neighbours dispute, and near-duplicates."""

from PySide6.QtGui import QShowEvent

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, button
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import label, one_line
from dtgui.project.content.edits import remove_images
from dtgui.project.content.images import ImageRow
from dtgui.scoring.review import VOTERS, Doubt
from dtgui.wording import counted
from dtgui.workflow.curation.review import (
    OddCaption,
    labels_in_doubt,
    near_duplicates,
    odd_captions,
)
from dtgui.workflow.search.text_explainer import TextExplainer


class _ReviewList(Panel):
    """It holds still while its items are mended, and is made anew on the next visit."""

    def __init__(self, session: Session, name: str, note: str, lines: int, paired: bool) -> None:
        super().__init__(session)
        self._visits = 0
        self.grid = ImageGrid(session, name, lines, paired)
        self.top = row((label(note, "small", wrap=True), 1), margins=(4, 0, 10, 0))
        self.lay_out(column(self.top, (self.grid, 1)))

    def inputs(self) -> object:
        overview = self.session.overview
        return (self._visits, overview.leading, overview.counts["all"])

    def showEvent(self, event: QShowEvent) -> None:
        self._visits += not event.spontaneous()
        super().showEvent(event)


class OddCaptions(_ReviewList):
    def __init__(self, session: Session) -> None:
        note = (
            "Texts that have least in common with those of images that look like theirs, worst "
            "first. Some are wrong; others are only unusual."
        )
        super().__init__(session, "Images with odd captions", note, 3, False)
        self.grid.set_tile_width(176)

    def reload(self) -> None:
        indexes = self.session.indexes
        if metric := self.session.overview.transfer:
            self.ask(lambda p: odd_captions(TextExplainer(indexes.of(metric, p)), p), self._show)
        else:
            self.ask_for_training("DT-Cos or DT-Lin can tell how well a text fits its image.")

    def _show(self, found: list[OddCaption]) -> None:
        def caption(position: int, image: ImageRow) -> Caption:
            words = ", ".join(found[position].gloss.words)
            return Caption(lines=(f"“{one_line(image.text)}”", words and f"Looks like: {words}"))

        self.grid.caption = caption
        self.grid.show_images([one.image for one in found])
        if not found:
            self.explain("No caption to check", "None uses words that the metric knows.")


class DoubtfulLabels(_ReviewList):
    def __init__(self, session: Session) -> None:
        note = (
            f"Images whose {VOTERS} nearest labelled neighbours share none of their categories "
            "and mostly agree on another. Each is beside the nearest of those."
        )
        super().__init__(session, "Images with doubtful labels", note, 2, True)

    def reload(self) -> None:
        indexes = self.session.indexes
        if metric := self.session.overview.leading:
            self.ask(lambda p: labels_in_doubt(indexes.of(metric, p), p), self._show)
        else:
            self.ask_for_training("A label is in doubt when the image’s neighbours have another.")

    def _show(self, doubts: list[Doubt]) -> None:
        def caption(position: int, _: ImageRow) -> Caption:
            votes = f"{doubts[position // 2].votes} of {VOTERS} votes"
            return Caption(lines=(votes if position % 2 else "in doubt",))

        self.grid.caption = caption
        self.grid.show_images([image for one in doubts for image in (one.row, one.witness)])
        if not doubts:
            self.explain("No label is in doubt", "No image is outvoted by its neighbours.")


class NearDuplicates(_ReviewList):
    def __init__(self, session: Session) -> None:
        note = "Each copy is beside the first of its kind. Copies always share a side of the split."
        super().__init__(session, "Near-duplicates", note, 2, True)
        self.remove_copies = button("Remove the copies", self._remove_copies)
        allow(self.remove_copies, session.why_no_edits)
        self.top.addWidget(self.remove_copies)
        self.grid.caption = lambda _, image: Caption(lines=(image.name,))

    def reload(self) -> None:
        self.ask(lambda _: near_duplicates(self.session.project), self._show)

    def _show(self, groups: list[list[int]]) -> None:
        pairs = ((first, copy) for first, *copies in groups for copy in copies)
        self.grid.show_images([image for pair in pairs for image in pair])
        if not groups:
            self.explain(
                "No near-duplicates", "No two images of the project show the same picture."
            )

    def _remove_copies(self) -> None:
        session, copies = self.session, self.grid.ids[1::2]
        message = f"Removed {counted(len(copies), 'copy', 'copies')}. Undo brings them back."
        session.edit(remove_images, copies, done=lambda _: session.informed.emit(message))
