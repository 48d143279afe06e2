"""The images that pass the filter, with the controls that sort and show them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import icon
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for, choice
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.images.tiling import Section
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.meter import progress_bar, show_fraction
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.scope import TAKE_OFF, conditions_of, describe, heading_of
from dtgui.gui.widgets.text import Line, label, one_line
from dtgui.progress import Progress
from dtgui.project.content.conditions import TAKEN, Label
from dtgui.project.content.images import ImageRow
from dtgui.project.content.scope import Order, Scope, scope_ids
from dtgui.wording import date_in_words
from dtgui.workflow.curation.browsing import (
    Arrangement,
    arrange,
    list_again,
    list_the_rest,
    next_unlabelled,
)

_CAPTION_LINES = 2

_LISTED_AT_ONCE = 50_000  # a larger project shows the start of a list before it has the rest
_FIRST_SCREENS = 500

_ORDERS = {
    Order("taken"): "By date taken",
    Order("name"): "By name",
    Order("date"): "By file date",
    Order("confidence"): "By confidence",
    Order("side"): "Held out first",
}


class Browser(QWidget):
    def __init__(self, session: Session, add_pair: QAction) -> None:
        super().__init__()
        self._session = session
        self.heading, self.count = Line(role="title"), label(role="muted")
        self._counted: list[int] | None = None
        self.chips = Chips()
        self.chips.chosen.connect(session.set_scope)
        self.suggest = button(
            "Suggest more", lambda: session.suggestions_requested.emit(session.category)
        )
        self.add_pair = button_for(add_pair)
        self.sorting = Sorting(session)
        self.listed = Listing(session)
        self.grid = self.listed.grid
        self.grid.caption = self._caption
        self.done, self._bar = Line(role="small"), progress_bar("Share of images labelled")
        self._bar.setFixedWidth(70)
        self.captions = QCheckBox("Captions")
        self.captions.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.captions.toggled.connect(lambda on: self.grid.set_lines(1 + _CAPTION_LINES * on))
        self.size_slider = _size_slider()
        hint = Line("Keys label · N: next unlabelled · Enter: similar", "small")
        margins = (6, 0, 8, 0)
        top = row(
            self.heading,
            self.count,
            STRETCH,
            self.suggest,
            self.add_pair,
            self.sorting,
            margins=margins,
        )
        bottom = row(
            self._bar, self.done, STRETCH, hint, 6, self.captions, self.size_slider, margins=margins
        )
        chips = row(self.chips, margins=margins)
        self.setLayout(column(top, chips, (self.listed, 1), bottom, spacing=6))
        for signal in (self.listed.listed, session.changed, session.scope_changed):
            signal.connect(self._follow)
        self._follow()

    @property
    def place(self) -> int | None:
        return self.listed.wanted or self.grid.current

    def show_scope(self, chosen: Scope, image: int | None = None) -> None:
        self.listed.wanted = image
        self._session.set_scope(chosen)

    def _follow(self) -> None:
        overview, shown = self._session.overview, self._session.scope
        self.heading.show_text(heading_of(shown, overview))
        self._count()
        conditions = conditions_of(shown, overview)
        self.chips.show_chips([(rest, title, "", "×", TAKE_OFF) for title, rest in conditions])
        self.chips.setVisible(bool(conditions))
        self.suggest.setVisible(self._session.category is not None)
        allow(self.suggest, self._session.why_no_edits)
        total, predicted = overview.counts["all"], overview.counts["predicted"]
        done = total - overview.counts["unlabelled"]
        unconfirmed = f", {predicted:,} predicted" if predicted else ""
        self.done.setText(f"{done:,} of {total:,} labelled{unconfirmed}")
        show_fraction(self._bar, done, max(total, 1))

    def _count(self) -> None:
        """Images that an edit takes out of the scope keep their tiles, and are counted apart."""
        session, ids = self._session, self.listed.ids
        project, scope = session.project, session.scope

        def show(strays: int) -> None:
            rest = f", and {strays:,} that no longer {'matches' if strays == 1 else 'match'}"
            more = "…" if not self.grid.whole else rest if strays else ""
            self.count.setText(f"{len(ids) - strays:,}{more}")

        def work(progress: Progress) -> int:
            return len(set(ids).difference(scope_ids(project, scope, progress=progress)))

        session.upkeep.cancel(self)
        may_stray = self.grid.whole and self.listed.is_of(scope) and not scope.is_everything
        if ids is not self._counted or not may_stray:
            self._counted = ids
            show(0)
        if may_stray and self.isVisible():
            session.upkeep.submit(Task(work, show), self)

    def _caption(self, position: int, image: ImageRow) -> Caption:
        order = self._session.order
        figure = "training" if order.by == "side" and not image.held_out else ""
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


# The grid of the images that pass the session's filter.


class Listing(Panel):
    """An edit lists the images again only if it may have brought new ones in."""

    listed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.wanted: int | None = None  # the image to go to
        self._shown: tuple[Scope, Order] | None = None
        self._fresh = True  # images that no longer match may go
        self._requests, self._jobs, self._sizes = 0, 0, (0, 0)
        self.grid = ImageGrid(session, "Images")
        self.grid.incidental = False
        self._arranged = Arrangement()
        self.stacking = action(self, "Stac&k bursts", self._ask_again)
        self.stacking.setCheckable(True)
        self.stacking.setChecked(True)
        self.open_stack = action(
            self,
            "Open or close t&he stack",
            lambda: self.grid.toggle_stack(self.grid.currentIndex().row()),
            "Ctrl+B",
        )
        self.lay_out(column(self.grid))
        session.order_changed.connect(self.start_over)
        session.jobs.ended.connect(self._job_ended)

    @property
    def ids(self) -> list[int]:
        return self._arranged.ids

    def is_of(self, scope: Scope) -> bool:
        return self._shown is not None and self._shown[0] == scope

    def catch_up(self) -> None:
        overview, chosen = self.session.overview, self.session.scope
        labels = [one for one in chosen.conditions if isinstance(one, Label)]
        known = overview.all_categories
        labelled = sum(known[c].count for one in labels for c in one.categories if c in known)
        before, self._sizes = self._sizes, (overview.counts[chosen.show], labelled)
        self._requests += any(now > then for now, then in zip(self._sizes, before, strict=True))
        super().catch_up()

    def inputs(self) -> object:
        session = self.session
        return self._requests, session.scope, session.order, session.overview.membership

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.start_over()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # a search must not wait for the rest of a long list
            self.session.queries.cancel(self)
        super().hideEvent(event)

    def reload(self) -> None:
        project, chosen = self.session.project, (self.session.scope, self.session.order)
        self.session.queries.cancel(self)
        if chosen == self._shown and self.grid.whole:
            self._list_quietly(list_again, chosen, () if self._fresh else self.ids)
            return
        most = _FIRST_SCREENS if self.session.overview.counts["all"] > _LISTED_AT_ONCE else None

        def show_start(start: Arrangement) -> None:
            self._show(chosen, start, whole=len(start.ids) != most)
            if len(start.ids) == most:
                self._list_quietly(list_the_rest, chosen, start.ids)

        self.ask(self._arranging(partial(scope_ids, project, *chosen, most)), show_start)

    def go_to_unlabelled(self) -> None:
        """At once if one is in sight, so that the next key meets the right image."""
        session, grid, overview = self.session, self.grid, self.session.overview
        ids, here = grid.ids, grid.currentIndex().row()
        grid.setFocus()
        for position in range(here + 1, len(ids)):
            if not grid.in_sight(position) or (row := session.rows.get(ids[position])) is None:
                break
            if overview.categories.keys().isdisjoint(row.categories):
                grid.go_to(position)
                return

        def arrive(position: int | None) -> None:
            if position is None:
                session.informed.emit("No other image in this list is unlabelled.")
            if grid.ids is ids and grid.currentIndex().row() == here:
                grid.go_to(here if position is None else position)

        grid.clearSelection()  # a key that comes too soon must not label the image left behind
        look = partial(next_unlabelled, session.project, ids, here, overview.group_id)
        session.after_edits(lambda: session.queries.submit(Task(look, arrive), grid))

    def start_over(self) -> None:
        self._fresh = True
        self._ask_again()

    def _job_ended(self) -> None:
        self._jobs += 1
        self._ask_again()

    def _ask_again(self) -> None:
        self._requests += 1
        self.catch_up()

    def _list_quietly(
        self, work: Callable[..., list[int]], chosen: tuple[Scope, Order], shown: Sequence[int]
    ) -> None:
        """What is on screen stays there meanwhile, and can be worked on."""
        self._abandon()
        listing = self._arranging(partial(work, self.session.project, *chosen, shown))
        self.session.queries.submit(Task(listing, partial(self._show, chosen), self.failed), self)

    def _arranging(
        self, listing: Callable[[Progress], list[int]]
    ) -> Callable[[Progress], Arrangement]:
        project, order, stacked = (
            self.session.project,
            self.session.order,
            self.stacking.isChecked(),
        )
        # Reading a million dates takes seconds. Only a job changes them, or undoing one.
        terms = (order, stacked, self._jobs, self.session.overview.images_revision)
        known = self._arranged

        def work(progress: Progress) -> Arrangement:
            ids = listing(progress)
            if (known.terms, known.ids) == (terms, ids):
                return known
            return replace(arrange(project, ids, order, stacked, progress), terms=terms)

        return work

    def _show(self, chosen: tuple[Scope, Order], new: Arrangement, whole: bool = True) -> None:
        grid, before, old, ids = self.grid, self._shown, self._arranged, new.tiles
        resorted = before is not None and before[1] != chosen[1]
        at_top = chosen == before and grid.currentIndex().row() == 0  # where new photos arrive
        image = self.wanted or (None if resorted or at_top else grid.current)
        position = grid.currentIndex().row() if chosen == before and not self._fresh else 0
        self._shown, self._fresh, self._arranged = chosen, False, new
        if grid.spread and (old.ids, old.tiles) == (new.ids, ids):  # open stacks stay open
            ids, sections = list(grid.ids), grid.sections
        else:
            grid.stacks, grid.spread, sections = dict(new.stacks), {}, _sections(new, whole)
        stays = grid.ids and ids[: len(grid.ids)] == grid.ids and self.wanted is None
        self.show_content()
        grid.listed = new.ids
        grid.show_images(ids, describe(chosen[0], self.session.overview), whole, sections)
        if not stays:
            image = next((tile for tile, shots in grid.stacks.items() if image in shots), image)
            grid.go_to(ids.index(image) if image in ids else position)
        if whole or self.wanted in new.ids:
            self.wanted = None
        if not ids:
            self._explain_emptiness(chosen[0])
        self.listed.emit()

    def _explain_emptiness(self, chosen: Scope) -> None:
        if not self.session.overview.counts["all"]:
            self.ask_for_images()
            return
        everything = Scope(group=chosen.group)
        done = chosen == replace(everything, show="unlabelled")
        remedy = ("Show all images", partial(self.session.set_scope, everything))
        self.explain("Every image is labelled" if done else "No image matches", "", remedy)


def _sections(arranged: Arrangement, whole: bool) -> list[Section]:
    sections = []
    for start, month, images in arranged.months:
        title = date_in_words(f"{month // 100:04}-{month % 100:02}".removesuffix("-00"))
        sections.append(Section(start, title if month else "No date", f"{images:,}" * whole))
    return sections


# Choosing the order of the images.


class Sorting(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._orders: dict[Order, str] = {}
        self.box = choice("Sort the images")
        self.box.setToolTip("Sort the images")
        self.box.activated.connect(self._choose)
        self.reverse = action(self, "Re&verse the order", self._reverse)
        self._arrow = button_for(self.reverse, image="up")
        self.entries: list[Entry] = [action(self, "S&ort by…", self._open), self.reverse]
        self.setLayout(row(self.box, self._arrow, spacing=2))
        session.changed.connect(self._follow)
        session.order_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        order = self._session.order
        rising = replace(order, descending=False, group=None)
        columns = [*self._session.overview.columns, *([order.column] if order.column else [])]
        orders = _ORDERS | {
            Order("column", name): f"By “{name}”" for name in columns if name != TAKEN
        }
        if TAKEN not in columns and order.by != "taken":
            del orders[Order("taken")]
        if orders != self._orders:
            self._orders = orders
            self.box.clear()
            self.box.addItems(list(orders.values()))
        self.box.setCurrentIndex(list(orders).index(rising) if rising in orders else 0)
        self._arrow.setIcon(icon("down" if order.descending else "up"))
        allow(self.reverse, "" if order.by != "side" else "This order has no reverse.")

    def _choose(self, position: int) -> None:
        order = list(self._orders)[position]
        self._sort(replace(order, descending=order.by == "taken"))

    def _sort(self, order: Order) -> None:
        self._session.set_order(order)
        self._session.scope_requested.emit(self._session.scope)

    def _reverse(self) -> None:
        order = self._session.order
        self._sort(replace(order, descending=not order.descending))

    def _open(self) -> None:
        self._session.scope_requested.emit(self._session.scope)
        self.box.showPopup()
