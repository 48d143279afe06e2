"""The Evaluate page: figures on held-out images, and the images behind them."""

from PySide6.QtGui import QAction

from dtgui.gui.pages.evaluate.changes import Changes
from dtgui.gui.pages.evaluate.chart import ErrorChart
from dtgui.gui.pages.evaluate.curve import CurveView
from dtgui.gui.pages.evaluate.headline import Headline
from dtgui.gui.pages.evaluate.mistakes import Mistakes
from dtgui.gui.pages.evaluate.table import ScoreTable
from dtgui.gui.session import Session
from dtgui.gui.widgets.layout import GAP, card, column, frame, row, scrolled
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.run_box import RunBox
from dtgui.gui.widgets.tabs import Tabs
from dtgui.gui.widgets.text import label
from dtgui.project.runs.choice import likeliest_run
from dtgui.project.runs.run import Run
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.scores import Evaluation
from dtgui.workflow.evaluation.summary import PROTOCOL, caveats
from dtgui.workflow.evaluation.tables import category_rows, summary_rows


class EvaluatePage(Panel):
    def __init__(self, session: Session, draw_curve: QAction) -> None:
        super().__init__(session)
        self.evaluation: Evaluation | None = None
        self.headline, self.run_box = Headline(session), RunBox("Metric to look at")
        self.table, self.chart = ScoreTable("NN error by category"), ErrorChart()
        self.all_methods = ScoreTable("All methods")
        self.mistakes, self.changes = Mistakes(session), Changes(session)
        self.curve = CurveView(session, draw_curve)
        protocol = label(f"{PROTOCOL} Click a category to see its mistakes.", "small", wrap=True)
        beside = row((self.table, 6), (scrolled(column(self.chart)), 5), spacing=GAP)
        views = {
            "By category": frame(column((beside, 1), protocol)),
            "All methods": self.all_methods,
            "Mistakes": self.mistakes,
            "Gained and lost": self.changes,
            "Landmark curve": self.curve,
        }
        self.tabs = Tabs("Views of the figures", views, self.run_box)
        self.lay_out(column(self.headline, (card(self.tabs, margins=10), 1), spacing=GAP))
        self.run_box.activated.connect(self._show_chosen)
        for view in (self.table, self.all_methods, self.chart):
            view.category_chosen.connect(self._show_mistakes)

    def take_focus(self) -> None:
        self.tabs.bar.setFocus()

    def show_all_methods(self) -> None:
        self.tabs.show_view(self.all_methods)
        self.session.page_requested.emit("evaluate")

    def show_curve(self) -> None:
        self.tabs.show_view(self.curve)
        self.session.page_requested.emit("evaluate")

    def reload(self) -> None:
        indexes = self.session.indexes
        if self.session.overview.runs:
            self.ask(lambda progress: evaluate(indexes, progress), self._show)
        else:
            self.ask_for_training("Then read its errors, category by category, beside ED’s.")

    def _show(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        if not evaluation.scores:
            go = ("Go to Train", lambda: self.session.page_requested.emit("train"))
            self.explain("There are no figures", " ".join(caveats(evaluation)), go)
            return
        scored = [score.run for score in evaluation.scores]
        self.run_box.offer(scored, likeliest_run(scored, self.session.overview.leading))
        self._show_chosen()

    def _show_chosen(self) -> None:
        evaluation = self.evaluation
        if evaluation is None or (score := evaluation.score_of(self.run_box.chosen)) is None:
            return
        group, pair = evaluation.on_same_features(score), evaluation.with_baseline(score)
        self.headline.show_score(evaluation, pair)
        self.table.show_rows(pair, [], category_rows(evaluation, pair))
        self.all_methods.show_rows(
            group, summary_rows(evaluation, group), category_rows(evaluation, group)
        )
        self.chart.show_scores(evaluation, group, score)
        self.mistakes.show_score(evaluation, score)
        self.changes.show_score(evaluation, score)

    def _show_mistakes(self, category: int, metric: Run | None) -> None:
        if metric is not None:
            self.run_box.choose(metric)
            self._show_chosen()
        self.mistakes.choose(category)
        self.tabs.show_view(self.mistakes)
        self.mistakes.grid.setFocus()
