"""The images that pass the filter, with the controls that sort and show them."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from dtgui.gui.pages.label.listing import Listing
from dtgui.gui.pages.label.sorting import Sorting
from dtgui.gui.session import Session
from dtgui.gui.sidebar.wording import heading_of
from dtgui.gui.widgets.controls import allow, button, button_for, field
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.meter import progress_bar, show_fraction
from dtgui.gui.widgets.text import Line, label, one_line
from dtgui.project.content.listing.filters import Filter
from dtgui.project.content.listing.images import ImageRow

_CAPTION_LINES = 2


class Browser(QWidget):
    def __init__(self, session: Session, add_pair: QAction) -> None:
        super().__init__()
        self._session = session
        self.heading, self.count = Line(role="title"), label(role="muted")
        self.words = field("Filter by text", "Filter by text or file name…")
        self.words.setClearButtonEnabled(True)
        self.words.setMaximumWidth(320)
        self.words.textEdited.connect(
            lambda words: session.set_filter(replace(session.filter, words=words))
        )
        self.suggest = button(
            "Suggest more", lambda: session.suggestions_requested.emit(session.filter.category)
        )
        self.add_pair = button_for(add_pair)
        self.sorting = Sorting(session)
        self.listed = Listing(session)
        self.grid = self.listed.grid
        self.grid.caption = self._caption
        self.words.returnPressed.connect(self.grid.setFocus)
        self.done, self._bar = Line(role="small"), progress_bar("Share of images labelled")
        self._bar.setFixedWidth(70)
        self.captions = QCheckBox("Captions")
        self.captions.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.captions.toggled.connect(lambda on: self.grid.set_lines(1 + _CAPTION_LINES * on))
        self.size_slider = _size_slider()
        hint = Line("Keys label · N: next unlabelled · Space: enlarge", "small")
        margins = (6, 0, 8, 0)
        top = row(self.heading, self.count, STRETCH, self.suggest, self.add_pair, margins=margins)
        tools = row((self.words, 9), STRETCH, self.captions, 4, self.sorting, margins=margins)
        bottom = row(self._bar, self.done, STRETCH, hint, 6, self.size_slider, margins=margins)
        self.setLayout(column(top, tools, (self.listed, 1), bottom, spacing=6))
        for signal in (self.listed.listed, session.changed, session.filter_changed):
            signal.connect(self._follow)
        self._follow()

    @property
    def place(self) -> int | None:
        return self.listed.wanted or self.grid.current

    def show_filter(self, chosen: Filter, image: int | None = None) -> None:
        self.listed.wanted = image
        self._session.set_filter(chosen)

    def _follow(self) -> None:
        overview, shown = self._session.overview, self._session.filter
        if self.words.text() != shown.words:
            self.words.setText(shown.words)
        self.heading.show_text(heading_of(shown, overview))
        self.count.setText(f"{len(self.grid.ids):,}" + ("" if self.grid.whole else "…"))
        self.suggest.setVisible(shown.category is not None)
        allow(self.suggest, self._session.why_no_edits)
        total, predicted = overview.counts["all"], overview.counts["predicted"]
        done = total - overview.counts["unlabelled"]
        unconfirmed = f", {predicted:,} by prediction" if predicted else ""
        self.done.setText(f"{done:,} of {total:,} labelled{unconfirmed}")
        show_fraction(self._bar, done, max(total, 1))

    def _caption(self, position: int, image: ImageRow) -> Caption:
        order = self._session.filter.order
        figure = "" if image.held_out else "train"
        if order.by == "column":
            figure = one_line(image.columns.get(order.column, ""))
        text = one_line(image.text) or image.name
        return Caption(figure, text=text if self.captions.isChecked() else "")


def _size_slider() -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setRange(72, 360)
    slider.setValue(132)
    slider.setPageStep(28)
    slider.setSingleStep(14)
    slider.setFixedWidth(100)
    slider.setAccessibleName("Thumbnail size")
    slider.setToolTip("Thumbnail size")
    return slider
