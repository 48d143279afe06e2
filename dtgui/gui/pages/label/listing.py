"""The grid of the images that pass the session's filter."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.sidebar.wording import describe
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.layout import column
from dtgui.gui.widgets.panel import Panel
from dtgui.project.content.listing.filters import Filter
from dtgui.project.content.listing.images import filtered_ids
from dtgui.workflow.curation.browsing import list_again, list_the_rest, next_unlabelled

_LISTED_AT_ONCE = 50_000  # a larger project shows the start of a list before it has the rest
_FIRST_SCREENS = 500


class Listing(Panel):
    """An edit lists the images again only if it may have brought new ones in."""

    listed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.wanted: int | None = None  # the image to go to
        self._shown: Filter | None = None
        self._fresh = True  # images that no longer match may go
        self._requests, self._sizes = 0, (0, 0)
        self.grid = ImageGrid(session, "Images")
        self.lay_out(column(self.grid))
        session.filter_changed.connect(self._start_afresh)
        session.jobs.ended.connect(self._ask_again)

    def catch_up(self) -> None:
        overview, chosen = self.session.overview, self.session.filter
        category = overview.categories.get(chosen.category or 0)
        before, self._sizes = (
            self._sizes,
            (overview.counts[chosen.show], category.count if category else 0),
        )
        self._requests += any(now > then for now, then in zip(self._sizes, before, strict=True))
        super().catch_up()

    def inputs(self) -> object:
        return self._requests, self.session.filter, self.session.overview.membership

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._start_afresh()

    def reload(self) -> None:
        project, chosen = self.session.project, self.session.filter
        self.session.queries.cancel(self)
        if chosen == self._shown and self.grid.whole:
            self._list_quietly(list_again, chosen, () if self._fresh else self.grid.ids)
            return
        most = _FIRST_SCREENS if self.session.overview.counts["all"] > _LISTED_AT_ONCE else None

        def show_start(ids: list[int]) -> None:
            self._show(chosen, ids, whole=len(ids) != most)
            if len(ids) == most:
                self._list_quietly(list_the_rest, chosen, ids)

        self.ask(partial(filtered_ids, project, chosen, most), show_start)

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

    def _start_afresh(self) -> None:
        self._fresh = True
        self._ask_again()

    def _ask_again(self) -> None:
        self._requests += 1
        self.catch_up()

    def _list_quietly(
        self, work: Callable[..., list[int]], chosen: Filter, shown: Sequence[int]
    ) -> None:
        """What is on screen stays there meanwhile, and can be worked on."""
        self._abandon()
        listing = partial(work, self.session.project, chosen, shown)
        self.session.queries.submit(Task(listing, partial(self._show, chosen), self.failed), self)

    def _show(self, chosen: Filter, ids: list[int], whole: bool = True) -> None:
        grid, before = self.grid, self._shown
        resorted = before is not None and before.order != chosen.order
        image = self.wanted or (None if resorted else grid.current)
        position = grid.currentIndex().row() if chosen == before and not self._fresh else 0
        stays = grid.ids and ids[: len(grid.ids)] == grid.ids and self.wanted is None
        self._shown, self._fresh = chosen, False
        self.show_content()
        grid.show_images(ids, describe(chosen, self.session.overview), whole)
        if not stays:
            grid.go_to(ids.index(image) if image in ids else position)
        if whole or self.wanted in ids:
            self.wanted = None
        if not ids:
            self._explain_emptiness(chosen)
        self.listed.emit()

    def _explain_emptiness(self, chosen: Filter) -> None:
        if not self.session.overview.counts["all"]:
            self.ask_for_images()
            return
        everything = Filter(group=chosen.group, order=chosen.order)
        done = chosen == replace(everything, show="unlabelled")
        remedy = ("Show all images", partial(self.session.set_filter, everything))
        self.explain("Every image is labelled" if done else "No image matches", "", remedy)
