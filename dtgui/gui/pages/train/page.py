"""The Train page."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from dtgui.encoders.networks.weights import WeightsUnavailable
from dtgui.errors import DtguiError
from dtgui.gui.pages.train.form import RecipeForm
from dtgui.gui.pages.train.monitor import Monitor
from dtgui.gui.pages.train.run_list import RunList
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button_for
from dtgui.gui.widgets.layout import GAP, between, card, column, frame, row, scrolled
from dtgui.gui.widgets.text import label, set_role
from dtgui.progress import Progress
from dtgui.project.runs.naming import run_named
from dtgui.project.runs.run import TEXT, Run
from dtgui.wording import counted, quoted
from dtgui.workflow.training.landmark_curve import landmark_curve
from dtgui.workflow.training.train import compare_methods, train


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
        no_images = "" if counts["all"] else "Import some images first."
        sources = self.form.sources.sources
        no_pairs = no_images or _why_no_learning(pairs, counts["pairs"])
        no_sources = no_pairs if TEXT in sources else "" if sources else "Tick what to learn from."
        why_not = session.why_no_jobs or no_images
        why_not = why_not or ("" if self.form.method == "ed" else no_sources)
        allow(self.start, why_not)
        no_figures = (
            "Untick “Train on everything”: it has no figures."
            if self.form.everything.isChecked()
            else ""
        )
        no_text = "" if TEXT in sources else "This is about learning from the text. Tick it."
        for command in (self.compare_all, self.draw_curve):
            allow(command, session.why_no_jobs or no_pairs or no_text or no_figures)
        allow(self.cancel, "" if session.jobs.running else "Nothing is under way.")
        self.readiness.setText(why_not or self._plan(pairs))
        set_role(self.readiness, "caution" if why_not and not session.jobs.running else "small")

    def _plan(self, pairs: int) -> str:
        overview, form = self._session.overview, self.form
        groups = [source for source in form.sources.sources if source != TEXT]
        sources = [counted(pairs, "pair")] * (TEXT in form.sources.sources)
        sources += [f"the training images’ labels in {quoted(groups)}"] * bool(groups)
        held_out = f", with {counted(overview.counts['held_out'], 'image')} held out"
        plan = (
            f"Learns from {' and '.join(sources)}{'' if form.everything.isChecked() else held_out}."
        )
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
        self._run("Drawing the landmark curve", landmark_curve, self._drawn)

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
        onward = [("Compare", lambda: self._session.page_requested.emit("compare"))]
        if not metric.everything:
            onward.append(("Evaluate", lambda: self._session.page_requested.emit("evaluate")))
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


def _why_no_learning(pairs: int, all_pairs: int) -> str:
    if pairs >= 2:
        return ""
    if all_pairs < 2:
        return "Learning needs images with text. Add some, learn from labels, or choose ED."
    return "The images with text are held out. Move some to training, or train on everything."
