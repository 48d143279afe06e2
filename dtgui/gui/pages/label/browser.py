"""The images that pass the sidebar's filter."""

from dataclasses import replace
from itertools import chain

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QSlider, QWidget

from dtgui.gui.session import Session
from dtgui.gui.sidebar import FILTER_TITLES
from dtgui.gui.widgets.controls import allow, button, button_for, field
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.meter import progress_bar, show_fraction
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label
from dtgui.project.content.images import Filter, ImageRow
from dtgui.workflow.curation.browsing import ImageList, list_images


class Browser(QWidget):
    filter_changed = Signal(object)

    def __init__(self, session: Session, add_pair: QAction) -> None:
        super().__init__()
        self._session = session
        self.heading, self.count = Line(role="title"), label(role="muted")
        self.words = field("Filter by text", "Filter by text…")
        self.words.setClearButtonEnabled(True)
        self.words.setFixedWidth(170)
        self.words.textEdited.connect(
            lambda words: self.show_filter(replace(self.filter, words=words))
        )
        self.suggest = button(
            "Suggest more", lambda: session.suggestions_requested.emit(self.filter.category)
        )
        self.add_pair = button_for(add_pair)
        self.listed = _Listed(session, self)
        self.grid = self.listed.grid
        self.words.returnPressed.connect(self.grid.setFocus)
        self.done, self._bar = label(role="small"), progress_bar("Share of images labelled")
        self._bar.setFixedWidth(110)
        self.size_slider = QSlider(Qt.Orientation.Horizontal)
        self.size_slider.setRange(72, 360)
        self.size_slider.setValue(132)
        self.size_slider.setPageStep(28)
        self.size_slider.setSingleStep(14)
        self.size_slider.setFixedWidth(100)
        self.size_slider.setAccessibleName("Thumbnail size")
        self.size_slider.setToolTip("Thumbnail size")
        hint = Line("Keys label · N: next unlabelled · Space: enlarge", "small")
        top = row(
            self.heading,
            self.count,
            STRETCH,
            self.words,
            self.suggest,
            self.add_pair,
            margins=(6, 0, 8, 0),
        )
        bottom = row(
            self._bar, self.done, STRETCH, hint, 6, self.size_slider, margins=(6, 0, 10, 0)
        )
        self.setLayout(column(top, (self.listed, 1), bottom))
        self.listed.listed.connect(self._follow)
        session.changed.connect(self._follow)
        self._follow()

    @property
    def filter(self) -> Filter:
        return self.listed.filter

    @property
    def place(self) -> int | None:
        return self.listed.wanted or self.grid.current

    def show_filter(self, chosen: Filter, image: int | None = None) -> None:
        if self.words.text() != chosen.words:
            self.words.setText(chosen.words)
        self._session.set_filter(chosen)
        self.listed.start_afresh(chosen, image)
        self.filter_changed.emit(chosen)
        self._follow()

    def go_to_unlabelled(self) -> None:
        """At once, from what is known, so that the next key meets the right image."""
        ids, here, unlabelled = (
            self.grid.ids,
            self.grid.currentIndex().row(),
            self.listed.unlabelled,
        )
        onward = chain(range(here + 1, len(ids)), range(here))
        if (position := next((at for at in onward if ids[at] in unlabelled), None)) is None:
            self._session.informed.emit("No other image in this list is unlabelled.")
        else:
            self.grid.setFocus()
            self.grid.go_to(position)

    def _follow(self) -> None:
        overview, shown = self._session.overview, self.filter
        category = overview.categories.get(shown.category or 0)
        if shown.category is not None and category is None:  # deleted, or merged away
            self.show_filter(replace(shown, category=None))
            return
        side = "" if shown.show == "all" else f", {FILTER_TITLES[shown.show].lower()}"
        self.heading.show_text(category.name + side if category else FILTER_TITLES[shown.show])
        self.count.setText(f"{len(self.grid.ids):,}")
        self.suggest.setVisible(category is not None)
        allow(self.suggest, self._session.why_no_edits)
        total = overview.counts["all"]
        done = total - overview.counts["unlabelled"]
        self.done.setText(f"{done:,} of {total:,} labelled")
        show_fraction(self._bar, done, max(total, 1))


class _Listed(Panel):
    listed = Signal()

    def __init__(self, session: Session, browser: Browser) -> None:
        super().__init__(session)
        self._browser = browser
        self.filter, self._fresh = Filter(), True
        self.wanted: int | None = None
        self.unlabelled: set[int] = set()
        self.grid = ImageGrid(session, "Images")
        self.grid.caption = _caption
        self.lay_out(column(self.grid))

    def start_afresh(self, chosen: Filter, image: int | None) -> None:
        self.filter, self.wanted, self._fresh = chosen, image, True
        self.catch_up()

    def showEvent(self, event: QShowEvent) -> None:
        self._fresh = self._fresh or not event.spontaneous()
        super().showEvent(event)

    def reload(self) -> None:
        project, chosen, before = (
            self.session.project,
            self.session.filter,
            () if self._fresh else self.grid.ids,
        )
        self.ask(lambda _: list_images(project, chosen, before), self._show)

    def _show(self, listing: ImageList) -> None:
        grid, ids = self.grid, listing.ids
        image, position = (
            self.wanted or grid.current,
            0 if self._fresh else grid.currentIndex().row(),
        )
        moved = ids != grid.ids or self.wanted is not None
        self.unlabelled, self.wanted, self._fresh = listing.unlabelled, None, False
        grid.show_images(ids)
        if moved:
            grid.go_to(ids.index(image) if image in ids else position)
        if not self.session.overview.counts["all"] and not ids:
            self.ask_for_images()
        elif not ids:
            everything = ("Show all images", lambda: self._browser.show_filter(Filter()))
            done = self.filter == Filter("unlabelled")
            self.explain("Every image is labelled" if done else "No image matches", "", everything)
        self.listed.emit()


def _caption(position: int, image: ImageRow) -> Caption:
    return Caption("" if image.held_out else "train")
