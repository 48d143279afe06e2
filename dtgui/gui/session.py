"""An open project as the pages see it: its last known state, and the workers that reach it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from dtgui.errors import DtguiError
from dtgui.gui.runtime.on_screen import Rows, Thumbnails
from dtgui.gui.runtime.worker import Jobs, Task, Worker
from dtgui.progress import Progress, Step
from dtgui.project.content.conditions import TAKEN, Label
from dtgui.project.content.scope import Order, Scope
from dtgui.project.project import Project
from dtgui.wording import counted
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.overview import Overview, read_overview


class Session(QObject):
    """The GUI thread touches neither the database nor an image: it asks a worker."""

    changed = Signal()  # `overview` is new
    scope_changed = Signal()
    order_changed = Signal()
    staleness_changed = Signal()
    saving_changed = Signal()
    edits_due = Signal()  # editors hand in what they still hold
    informed = Signal(str)
    refused = Signal(object)
    crashed = Signal(object)
    # A page asks for another through these.
    page_requested = Signal(str)
    query_requested = Signal(object)
    words_requested = Signal(str)
    examples_given = Signal(object, bool)  # images to find more like, or fewer
    suggestions_requested = Signal(int)
    scope_requested = Signal(object)
    runs_requested = Signal(object, object)  # two to set side by side
    import_requested = Signal()
    labelling_requested = Signal(object)  # a scope of new images, to be labelled as before
    offered = Signal(str, object)  # news, and a list of the next steps: (title, function)
    image_added = Signal(int)

    def __init__(self, project: Project, overview: Overview, parent: QObject) -> None:
        super().__init__(parent)
        self.project, self.overview = project, overview
        self.indexes = IndexCache(project)
        self.view: dict[str, Any] = {}  # where the user was, as last stored
        self.out_of_date: set[str] = set()  # ids of metrics
        self.last_edit_failed = False
        self._scope, self._group = Scope(), overview.group_id
        self.chosen_order: Order | None = None
        self._holding: set[QObject] = set()
        # Apart, so that a label is saved and a thumbnail shown while training runs.
        names = ("edits", "counts", "reads", "queries", "upkeep", "documents", "jobs", "thumbnails")
        self._workers = [Worker(name, self) for name in names]
        self._edits, self._counts, self.reads, self.queries, *others = self._workers
        self.upkeep, self.documents, jobs, thumbnails = others
        for worker in self._workers:
            worker.refused.connect(self.refused)
            worker.crashed.connect(self.crashed)
        self.jobs = Jobs(jobs, self)
        self.jobs.ended.connect(self.refresh)
        self.rows = Rows(project, self.reads, self)
        self.thumbnails = Thumbnails(project, thumbnails, self)
        self.selection = Selection(self)
        self._check_staleness()

    @property
    def scope(self) -> Scope:
        """The images that the sidebar lets through. Every page keeps to them."""
        by_group = self._scope.show in ("unlabelled", "predicted")
        return replace(self._scope, group=self.overview.group_id if by_group else None)

    @property
    def category(self) -> int | None:
        """The category of the chosen group that the scope asks for."""
        known = self.overview.categories
        for label in self._scope.labels_in(self.overview.group_id):
            first = known.get(next(iter(label.categories), 0))
            if first and label.branch in ((), first.path):
                return first.id
        return None

    @property
    def order(self) -> Order:
        """In which the Label page lists the scope: unless the user chose, the newest first."""
        dated = TAKEN in self.overview.columns
        order = self.chosen_order or (Order("taken", descending=True) if dated else Order("name"))
        by_group = order.by == "confidence"
        return replace(order, group=self.overview.group_id if by_group else None)

    @property
    def saving(self) -> bool:
        return self._edits.busy

    @property
    def unsaved(self) -> bool:
        return self.saving or bool(self._holding)

    @property
    def idle(self) -> bool:
        return not any(worker.busy for worker in self._workers) and not self.rows.waiting

    @property
    def why_no_edits(self) -> str:
        return "" if self.project.writable else "The project is open for reading only."

    @property
    def why_no_jobs(self) -> str:
        return self.why_no_edits or self.jobs.why_busy

    def set_scope(self, scope: Scope) -> None:
        """A category that is gone is dropped from it."""
        self._scope = self._existing(scope)
        self.scope_changed.emit()

    def set_order(self, order: Order) -> None:
        self.chosen_order = order
        self.order_changed.emit()

    def choose_group(self, group: int) -> None:
        """`overview` follows, and `changed` tells when."""
        self._group = group
        self.refresh()

    def edit(
        self,
        change: Callable[..., Any],
        *arguments: Any,
        done: Callable[[Any], object] | None = None,
        failed: Callable[[DtguiError], object] | None = None,
    ) -> None:
        """Run `change(project, *arguments)` after all earlier edits."""

        def saved(result: Any) -> None:
            self.last_edit_failed = False
            if done:
                done(result)

        work = partial(change, self.project, *arguments)
        self._edits.submit(
            Task(lambda _: work(), saved, failed or self._not_saved, ended=self._edit_ended)
        )
        self.saving_changed.emit()

    def note(self, change: Callable[..., Any], *arguments: Any) -> None:
        """Store something that is no edit of the user's, and whose loss would not matter."""
        self._edits.submit(
            Task(
                lambda _: change(self.project, *arguments),
                failed=lambda _: None,
                ended=self.saving_changed.emit,
            )
        )

    def after_edits(self, then: Callable[[], object]) -> None:
        self._edits.submit(Task(lambda _: None, lambda _: then(), ended=self.saving_changed.emit))

    def wait_for_edits(self, progress: Progress) -> None:
        """For a worker that must see what the user has just typed."""
        while self.saving:
            progress(Step("Saving"))
            time.sleep(0.01)

    def hold_unsaved(self, editor: QObject, holding: bool) -> None:
        """An editor says whether it has input that it has yet to hand in."""
        if holding != (editor in self._holding):
            self._holding ^= {editor}
            self.saving_changed.emit()

    def refresh(self) -> None:
        self.rows.expire()
        read = partial(read_overview, self.project, self._group)
        self._counts.submit(Task(lambda _: read(), self._take), "overview")

    def finish_edits(self) -> bool:
        """Stop the long work and wait for the edits. False if one of them could not be saved."""
        self.edits_due.emit()
        self.jobs.cancel()
        self.upkeep.cancel_all()
        if self.saving:
            self.last_edit_failed = False
            self._edits.drain()
            return not self.last_edit_failed
        return True

    def stop(self) -> None:
        self.rows.stop()
        for worker in self._workers:
            worker.cancel_all()
        for worker in self._workers:
            worker.stop()

    def _not_saved(self, error: DtguiError) -> None:
        self.last_edit_failed = True
        self.refused.emit(error)

    def _edit_ended(self) -> None:
        self.saving_changed.emit()
        self.refresh()

    def _take(self, overview: Overview) -> None:
        before, self.overview = self.overview, overview
        if before.training_inputs != overview.training_inputs:
            self._check_staleness()
        if self._existing(self._scope) != self._scope:
            self.set_scope(self._scope)
        self.changed.emit()

    def _existing(self, scope: Scope) -> Scope:
        known = self.overview.all_categories
        labels = (one for one in scope.conditions if isinstance(one, Label) and one.categories)
        return scope.without(*(one for one in labels if known.keys().isdisjoint(one.categories)))

    def _check_staleness(self) -> None:
        metrics = self.overview.runs
        stale = Task(lambda _: {m.id for m in metrics if self.indexes.out_of_date(m)}, self._mark)
        self.upkeep.submit(stale, "staleness")

    def _mark(self, out_of_date: set[str]) -> None:
        self.out_of_date = out_of_date
        self.staleness_changed.emit()


# The images that keys and menus act on: those chosen in the view that was used last.


@dataclass(frozen=True, slots=True)
class Target:
    """The images that an action takes."""

    ids: Sequence[int]
    words: str  # such as “3 selected images”, or “120 images (Caps, held out)”
    incidental: bool = False  # what a page shows by the way, such as neighbours or proposals


class Selection(QObject):
    changed = Signal()
    listed_changed = Signal()
    labelled = Signal(int)  # with this category, by its key or its chip
    menu_requested = Signal(object)  # a point on the screen
    enlarge_requested = Signal()
    origin_requested = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.view: QWidget | None = None
        self.ids: Sequence[int] = ()
        self.current: int | None = None
        self.suggested_for: int | None = None  # the category, if the view lists suggestions
        self.files: list[Path] = []  # those of `ids`, a moment after they were chosen
        self._by_user = False  # a new list selects its first image by itself
        self._lists: dict[QWidget, Target] = {}

    @property
    def selected(self) -> Target | None:
        return Target(self.ids, counted(len(self.ids), "selected image")) if self.ids else None

    @property
    def listed(self) -> Target | None:
        """The list on screen: a filter's images, search results or a review list."""
        if self.view in self._lists:
            return self._lists[self.view]
        return next(iter(self._lists.values()), None)

    def meant(self, fewest: int = 1) -> Target | None:
        """What the user selected, if so many, or else the list that they asked for."""
        if self._by_user and len(self.ids) >= fewest:
            return self.selected
        return None if self.listed is None or self.listed.incidental else self.listed

    def choose(
        self,
        view: QWidget,
        ids: Sequence[int],
        current: int | None = None,
        suggested_for: int | None = None,
        by_user: bool = True,
    ) -> None:
        self.view, self.ids, self.suggested_for, self._by_user = view, ids, suggested_for, by_user
        self.current = current if current is not None else next(iter(ids), None)
        self.changed.emit()

    def offer(
        self, view: QWidget, ids: Sequence[int], title: str, incidental: bool = False
    ) -> None:
        """A view in sight says what it lists."""
        if ids:
            self._lists[view] = Target(ids, f"{counted(len(ids), 'image')} ({title})", incidental)
        else:
            self._lists.pop(view, None)
        self.listed_changed.emit()

    def release(self, view: QWidget) -> None:
        """A view that goes out of sight must not be edited by a stray key."""
        self.offer(view, (), "")
        if view is self.view:
            self.view, self.ids, self.current, self.suggested_for = None, (), None, None
            self.changed.emit()
