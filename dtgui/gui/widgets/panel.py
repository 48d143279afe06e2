"""A view whose content comes from a worker, and is fetched only while it is in sight."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from dtgui.encoders.image.catalogue import GENERAL_FEATURES
from dtgui.encoders.networks.published import MODELS
from dtgui.errors import DtguiError
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button
from dtgui.gui.widgets.layout import STRETCH, column, frame, row
from dtgui.gui.widgets.meter import Meter
from dtgui.gui.widgets.text import label, literal
from dtgui.progress import Progress, Step
from dtgui.wording import file_size
from dtgui.workflow.search.answers import read_remaining_images
from dtgui.workflow.search.query import Query

_PATIENCE_SECONDS = 0.6  # old content stays this long, so that quick answers do not flicker

Remedy = tuple[str, Callable[[], object]]


class Panel(QWidget):
    """Subclasses lay out `content` and write `reload`, which runs when `inputs` have changed."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.content, self.placeholder = QWidget(), Placeholder()
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.placeholder)
        self._stack.addWidget(self.content)
        self._loaded_for: object = None
        self._task: Task | None = None
        self._waiting: Callable[[], None] | None = None  # says again that it waits for a metric
        session.changed.connect(self.catch_up)
        session.scope_changed.connect(self.start_over)
        session.jobs.started.connect(self._follow_jobs)
        session.jobs.ended.connect(self._follow_jobs)

    def inputs(self) -> object:
        """By default, every edit calls for a reload."""
        return object()

    def reload(self) -> None:
        raise NotImplementedError

    def allow_commands(self) -> None:
        """Is called on showing and hiding, as a view's keys must work only while it is in sight."""

    def start_over(self) -> None:
        """For another scope."""
        self.catch_up()

    def catch_up(self) -> None:
        if self.isVisible() and (inputs := self.inputs()) != self._loaded_for:
            self._loaded_for = inputs
            self.reload()

    def lay_out(self, layout: QLayout) -> None:
        self.content.setLayout(layout)

    def show_content(self) -> None:
        self._stack.setCurrentWidget(self.content)

    def explain(self, title: str, detail: str = "", remedy: Remedy | None = None) -> None:
        self._abandon()
        self.placeholder.explain(title, detail, remedy)
        self._stack.setCurrentWidget(self.placeholder)

    def ask_for_training(self, detail: str, on_texts: bool = False) -> None:
        """Without any run, the general model is offered, unless the view is about the texts."""
        session, jobs = self.session, self.session.jobs
        go = ("Go to Train", lambda: session.page_requested.emit("train"))
        if not session.overview.counts["all"]:
            self.ask_for_images()
            return
        if on_texts and not session.overview.counts["pairs"]:
            self.explain("No image has text", f"{detail} Give some images a text, and train.")
        elif on_texts or jobs.running or session.overview.runs:
            title = f"{jobs.title} is under way" if jobs.running else "Train a metric first"
            self.explain(title, detail, go)
        else:
            self.offer_general_model(detail)
            self.placeholder.offer_also(go)
        self._waiting = partial(self.ask_for_training, detail, on_texts)

    def offer_general_model(self, detail: str) -> None:
        model = MODELS[GENERAL_FEATURES]
        about = (
            f"{model.title} needs no captions and no training. It is downloaded once "
            f"({file_size(model.size)}), and looks at each image."
        )
        remedy = ("Read the images", self.read_images)
        self.explain("The images must be read first", f"{about} {detail}", remedy)

    def read_images(self) -> None:
        self.start_reading(Query())

    def start_reading(self, query: Query) -> None:
        """Extract the features that a query lacks, in the background."""
        session = self.session
        if session.why_no_jobs:
            session.informed.emit(session.why_no_jobs)
        else:
            work = partial(read_remaining_images, session.indexes, query)
            session.jobs.start("Reading the images", work)

    def ask_for_images(self) -> None:
        detail = "Drop a folder, a table, saved web pages or an archive on this window."
        self.explain("No images yet", detail, ("Import…", self.session.import_requested.emit))

    def ask(
        self, work: Callable[[Progress], Any], done: Callable[[Any], object], quick: bool = False
    ) -> None:
        """Replaces any earlier question. A quick one does not queue behind numerical work."""
        self._abandon()
        asked_at = time.monotonic()

        def progressed(step: Step) -> None:
            if self.content.isHidden() or time.monotonic() - asked_at > _PATIENCE_SECONDS:
                self.placeholder.show_step(step)
                self._stack.setCurrentWidget(self.placeholder)

        def answered(result: Any) -> None:
            self._task = None
            self.show_content()
            done(result)

        worker = self.session.reads if quick else self.session.queries
        self._task = worker.submit(Task(work, answered, self.failed, progressed))

    def failed(self, error: DtguiError) -> None:
        self.explain("Nothing to show", str(error), ("Try again", self.reload))

    def showEvent(self, event: QShowEvent) -> None:
        self.allow_commands()
        self.catch_up()

    def hideEvent(self, event: QHideEvent) -> None:
        self.allow_commands()
        if self._task is not None and not event.spontaneous():  # not when merely minimised
            self._abandon()
            self._loaded_for = None

    def _follow_jobs(self) -> None:
        if self._waiting:
            self._waiting()

    def _abandon(self) -> None:
        self._waiting = None
        if self._task is not None:
            self._task.cancel()
            self._task = None


# What a view shows in place of its content: what is missing, or what it waits for.


class Placeholder(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.detail = label(role="title", wrap=True), label(role="muted", wrap=True)
        self._remedy: Remedy | None = None
        self.button = button("Continue", lambda: self._remedy and self._remedy[1](), "primary")
        self._other: Remedy | None = None
        self._other_button = button("", lambda: self._other and self._other[1]())
        self._meter = Meter()
        for text in (self.title, self.detail):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        remedy = row(STRETCH, self.button, self._other_button, STRETCH)
        middle = frame(column(STRETCH, self.title, self.detail, 6, remedy, self._meter, STRETCH))
        middle.setMaximumWidth(480)
        self.setLayout(row(STRETCH, (middle, 20), STRETCH, margins=16))
        self.explain("")

    def explain(self, title: str, detail: str = "", remedy: Remedy | None = None) -> None:
        self.title.setText(title)
        self.detail.setText(detail)
        self._remedy = remedy
        if remedy:
            self.button.setText(literal(remedy[0]))
        self.button.setVisible(remedy is not None)
        self.offer_also(None)
        self._meter.hide()

    def offer_also(self, remedy: Remedy | None) -> None:
        """A second way forward, after `explain`."""
        self._other = remedy
        if remedy:
            self._other_button.setText(literal(remedy[0]))
        self._other_button.setVisible(remedy is not None)

    def show_step(self, step: Step) -> None:
        if self._meter.isHidden():
            self.explain("")
            self._meter.show()
        self._meter.show_step(step)
