"""The Train page."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from dtgui.encoders.networks.weights import WeightsUnavailable
from dtgui.errors import DtguiError
from dtgui.gui.pages.train.form import RecipeForm
from dtgui.gui.pages.train.runs import RunList
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for
from dtgui.gui.widgets.layout import (
    GAP,
    STRETCH,
    between,
    card,
    column,
    empty_out,
    frame,
    row,
    scrolled,
)
from dtgui.gui.widgets.line_chart import LineChart, Series
from dtgui.gui.widgets.meter import Meter
from dtgui.gui.widgets.panel import Remedy
from dtgui.gui.widgets.text import label, section, set_role
from dtgui.gui.widgets.text_table import TextTable
from dtgui.progress import Progress, Step
from dtgui.project.runs.registry import run_named
from dtgui.project.runs.run import PICTURES, PICTURES_ALONE, TEXT, Run
from dtgui.wording import counted, duration, quoted
from dtgui.workflow.training.train import compare_methods, landmark_curve, train

_INTRODUCTION = (
    "Train extracts features from every image, then learns from the pictures and from such text "
    "as they have. You can keep labelling while it runs."
)


class TrainPage(QWidget):
    compared = Signal()
    curve_drawn = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.form, self.monitor, self.runs = (
            RecipeForm(session),
            Monitor(session),
            RunList(session),
        )
        self.start = action(self, "&Train", self._train, "Ctrl+T")
        self.compare_all = action(self, "Compare &all methods", self._compare_all, "Ctrl+Shift+B")
        self.compare_all.setWhatsThis("Train every method on the same inputs, and score them all.")
        self.draw_curve = action(self, "&Landmark curve", self._draw_curve)
        self.draw_curve.setWhatsThis("Train with ever more landmarks, and plot the error.")
        self.cancel = action(self, "&Cancel the work under way", session.jobs.cancel, "Ctrl+.")
        self.entries: list[Entry] = [
            *(self.start, self.compare_all, self.draw_curve, self.cancel, None),
            *self.runs.entries,
        ]
        self.readiness = label(role="small", wrap=True)
        self.train_button = button_for(self.start, "primary")
        self.train_button.setMinimumHeight(36)
        self.compare_button, self.curve_button = (
            button_for(self.compare_all),
            button_for(self.draw_curve, "link"),
        )
        buttons = column(
            self.readiness,
            self.train_button,
            row(self.compare_button, self.curve_button),
            margins=(0, 8, 0, 0),
        )
        self._scroller = scrolled(column(self.form, margins=(0, 0, 10, 0)))
        # Queued, as the form has yet to be laid out.
        self.form.unfolded.connect(self._scroll_to, Qt.ConnectionType.QueuedConnection)
        recipe = card(
            (self._scroller, 1),
            row(frame(buttons, "bottom"), margins=(0, 0, 10, 0)),
            spacing=0,
            margins=(16, 14, 6, 14),
        )
        between(recipe, 336, 376)
        self.setLayout(
            row((recipe, 3), (column((self.monitor, 1), self.runs, spacing=GAP), 5), spacing=GAP)
        )
        for signal in (
            session.changed,
            session.jobs.started,
            session.jobs.ended,
            self.form.changed,
        ):
            signal.connect(self._follow)
        self._follow()

    def take_focus(self) -> None:
        self.train_button.setFocus()

    def state(self) -> dict[str, Any]:
        return {"features": self.form.features, "method": self.form.method}

    def restore(self, state: dict[str, Any]) -> None:
        self.form.choose(state.get("features"), state.get("method"))

    def _scroll_to(self, part: QWidget) -> None:
        self._scroller.ensureWidgetVisible(part)

    def _follow(self) -> None:
        session, counts = self._session, self._session.overview.counts
        pairs = counts["pairs" if self.form.everything.isChecked() else "training_pairs"]
        why_not = session.why_no_jobs or self._why_no_images()
        allow(self.start, why_not)
        no_figures = (
            "Untick “Train on everything”: it has no figures."
            if self.form.everything.isChecked()
            else ""
        )
        no_text = "" if TEXT in self.form.sources.sources else "This is about the text. Tick it."
        for command in (self.compare_all, self.draw_curve):
            allow(command, why_not or no_text or no_figures)
        allow(self.cancel, "" if session.jobs.running else "Nothing is under way.")
        self.readiness.setText(why_not or self._plan(pairs))
        set_role(self.readiness, "caution" if why_not and not session.jobs.running else "small")

    def _why_no_images(self) -> str:
        counts, form = self._session.overview.counts, self.form
        if not counts["all"]:
            return "Import some images first."
        # Where images without text are all that is left, training draws some of them.
        enough = counts["training"] > 1 or counts["no_text"] or form.everything.isChecked()
        if enough or form.method == "ed":
            return ""
        return "Too few images are not held out. Move some to training, or train on everything."

    def _plan(self, pairs: int) -> str:
        overview, form = self._session.overview, self.form
        sources, everything = form.sources.sources, form.everything.isChecked()
        groups = [source for source in sources if source not in (TEXT, PICTURES)]
        images = overview.counts["all" if everything else "training"]
        # With no training side yet, training draws one.
        pictures = counted(images, "image") if images > 1 else "the images"
        if TEXT not in sources or not pairs:
            pictures += ", without text"
        elif pairs < images:
            pictures += f", {pairs:,} with text"
        else:
            pictures = counted(pairs, "pair")
        parts = [pictures] * (len(groups) < len(sources))
        parts += [f"the training images’ labels in {quoted(groups)}"] * bool(groups)
        plan = f"Learns from {', and from '.join(parts)}."
        if images > 1 and not everything:
            plan += f" Holds out {overview.counts['held_out']:,}."
        if form.method == "ed":
            plan = "ED learns nothing."
        elif not groups:
            plan += " Labels are not used."
        namesake = run_named(overview.runs, form.name.text())
        return f"{plan} It replaces the run “{namesake.name}”." if namesake else plan

    def _train(self) -> None:
        name = self.form.name.text().strip() or None
        self._run("Training", partial(train, name=name), self._trained)

    def _compare_all(self) -> None:
        self._run("Comparing methods", compare_methods, self._compared)

    def _draw_curve(self) -> None:
        group, scope = self._session.overview.group, self._session.scope
        draw = partial(landmark_curve, group=group.name if group else None, scope=scope)
        self._run("Drawing the landmark curve", draw, self._drawn)

    def _run(self, title: str, work: Callable[..., Any], done: Callable[[Any], None]) -> None:
        session = self._session
        recipe = self.form.feature_choice.with_fallback(self.form.recipe())
        session.edits_due.emit()
        session.page_requested.emit("train")
        self.monitor.begin(title)
        # Left on a button that is about to be disabled, the focus would fall on Cancel.
        self.monitor.stages.setFocus()

        def run(progress: Progress) -> Any:
            session.wait_for_edits(progress)
            return work(session.project, recipe(progress), progress)

        session.jobs.start(title, run, done, self._failed)

    def _trained(self, metric: Run) -> None:
        self.form.refit.setChecked(False)
        self.form.name.clear()  # or the next training would replace this run
        pages = {"Compare": "compare", "Fill in": "fill"}
        pages |= {} if metric.everything else {"Evaluate": "evaluate"}
        go = self._session.page_requested.emit
        onward: list[Remedy] = [(title, partial(go, page)) for title, page in pages.items()]
        self.monitor.conclude(f"{metric.title} is ready", " ".join(metric.notes), onward)
        self._session.informed.emit(f"{metric.full_title} is ready.")

    def _compared(self, metrics: list[Run]) -> None:
        self.form.refit.setChecked(False)
        self.monitor.conclude(
            f"{len(metrics)} methods are ready", "", [("See the table", self.compared.emit)]
        )
        if self.isVisible():
            self.compared.emit()

    def _drawn(self, _: object) -> None:
        self.monitor.conclude("The curve is ready", "", [("See the curve", self.curve_drawn.emit)])
        if self.isVisible():
            self.curve_drawn.emit()

    def _failed(self, error: DtguiError) -> None:
        remedies: list[tuple[str, Callable[[], object]]] = []
        if isinstance(error, WeightsUnavailable):
            remedies = [
                ("Train with Classic features", self._train_classic),
                ("Choose a folder…", self.form.feature_choice.choose_weights),
            ]
        self.monitor.conclude("Nothing was trained", str(error), remedies, failed=True)
        if not self.isVisible():
            self._session.refused.emit(error)

    def _train_classic(self) -> None:
        self.form.choose("classic", None)
        self.start.trigger()


# Watching a training run: its stages, its progress and its objective.


class Monitor(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._watching = False
        self._seconds: dict[str, float] = {}  # by stage
        self._stage, self._since = "", 0.0
        self._objective: list[tuple[float, float]] = []
        self._subject = ""
        self.heading, self.detail = (
            label("Ready", "title"),
            label(_INTRODUCTION, "muted", wrap=True),
        )
        self.cancel = button("Cancel", session.jobs.cancel)
        self._onward = row()
        self.meter = Meter()
        self.stages = TextTable("Stages", ("", "Stage", "Time"), (28, 160, 56))
        self.stages.horizontalHeader().hide()
        self.stages.horizontalHeader().setMinimumSectionSize(20)
        self.stages.setColumnWidth(0, 28)
        self.stages.setFixedWidth(256)
        self.stages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._stage_column = frame(column(section("Stages"), self.stages))
        self._stage_column.hide()
        self.chart = LineChart("Objective", "Step", "The objective is drawn here as it falls.")
        self.chart_title = section("Objective")
        lower = row(
            self._stage_column,
            (column(self.chart_title, self.chart), 1),
            spacing=16,
        )
        top = row(self.heading, STRETCH, self._onward, self.cancel)
        self.setLayout(
            column(top, self.detail, self.meter, 4, (lower, 1), margins=(16, 14, 16, 14))
        )
        self._show_running(False)
        session.jobs.progressed.connect(self._show_step)
        session.jobs.ended.connect(self._ended)

    def begin(self, title: str) -> None:
        self._seconds, self._stage, self._objective = {}, "", []
        self.heading.setText(f"{title}…")
        self.chart.plot([])
        self.chart_title.setText("OBJECTIVE")
        self._stage_column.show()
        self._show_running(True)
        self._show_step(Step("Checking files"))

    def conclude(
        self, heading: str, detail: str, onward: Sequence[Remedy], failed: bool = False
    ) -> None:
        self._clock(self._stage)
        self._list_stages("✗" if failed else "✓")
        self._show_running(False)
        self.heading.setText(heading)
        took = f"Finished in {duration(sum(self._seconds.values()))}."
        self.detail.setText(detail or took)
        set_role(self.detail, "caution" if detail else "muted")
        for position, (title, run) in enumerate(onward):
            self._onward.addWidget(button(title, run, "" if position else "primary"))

    def _show_running(self, running: bool) -> None:
        self._watching = running
        empty_out(self._onward)
        self.cancel.setVisible(running)
        self.meter.setVisible(running)
        self.detail.setVisible(not running)

    def _show_step(self, step: Step) -> None:
        if not self._watching:
            return
        self.meter.show_step(step)
        self._clock(f"Training {step.subject}" if step.subject else step.stage)
        self._list_stages("•")
        # The control comes after its run, whose chart is the one to end with.
        is_control = self._objective and self._subject != step.subject == PICTURES_ALONE
        if step.objective is not None and not is_control:
            if step.subject != self._subject or (
                self._objective and step.done <= self._objective[-1][0]
            ):
                self._objective = []
            self._subject = step.subject
            self._objective.append((step.done, step.objective))
            self.chart_title.setText(f"OBJECTIVE OF {step.subject.upper()}")
            self.chart.plot([Series("Objective", self._objective)])

    def _clock(self, stage: str) -> None:
        now = time.monotonic()
        if self._stage:
            self._seconds[self._stage] += now - self._since
        self._seconds.setdefault(stage, 0.0)
        self._stage, self._since = stage, now

    def _list_stages(self, current_mark: str) -> None:
        grown = len(self._seconds) != len(self.stages.rows)
        self.stages.show_rows(
            [
                (
                    current_mark if stage == self._stage else "✓",
                    stage,
                    f"{seconds:.1f} s" if seconds < 100 else duration(seconds),
                )
                for stage, seconds in self._seconds.items()
            ]
        )
        if grown:
            self.stages.scrollToBottom()

    def _ended(self) -> None:
        if self._watching:
            kept = "Earlier runs are unchanged, and the features extracted so far are kept."
            self.conclude("Cancelled", kept, (), failed=True)
