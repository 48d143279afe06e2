"""The Evaluate page: figures on held-out images, and the images behind them."""

from PySide6.QtGui import QAction

from dtgui.gui.pages.evaluate.changes import ChangesPanel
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
from dtgui.project.runs.choice import baseline_of, likeliest_run
from dtgui.project.runs.run import Run
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.scores import Evaluation
from dtgui.workflow.evaluation.summary import PROTOCOL, caveats
from dtgui.workflow.evaluation.tables import summary_rows

_STAR = "* marks the best of a row."


class EvaluatePage(Panel):
    def __init__(self, session: Session, draw_curve: QAction) -> None:
        super().__init__(session)
        self.evaluation: Evaluation | None = None
        self._requested: tuple[Run, ...] = ()  # two runs to choose once they are scored
        self.run_box, self.rival_box = RunBox("Run to look at"), RunBox("Run to set it against")
        self.headline = Headline(session, self.run_box, label("against", "muted"), self.rival_box)
        self.table, self.chart = ScoreTable("NN error by category"), ErrorChart()
        self.all_methods = ScoreTable("All methods")
        self.mistakes, self.changes = Mistakes(session), ChangesPanel(session)
        self.curve = CurveView(session, draw_curve)
        protocol = label(
            f"{PROTOCOL} {_STAR} Click a category to see its mistakes.", "small", wrap=True
        )
        beside = row((self.table, 6), (scrolled(column(self.chart)), 5), spacing=GAP)
        views = {
            "By category": frame(column((beside, 1), protocol)),
            "All methods": frame(column((self.all_methods, 1), label(_STAR, "small"))),
            "Mistakes": self.mistakes,
            "Gained and lost": self.changes,
            "Landmark curve": self.curve,
        }
        self.tabs = Tabs("Views of the figures", views)
        self.lay_out(column(self.headline, (card(self.tabs, margins=10), 1), spacing=GAP))
        for box in (self.run_box, self.rival_box):
            box.activated.connect(self._show_chosen)
        session.runs_requested.connect(self._set_side_by_side)
        for view in (self.table, self.all_methods, self.chart):
            view.category_chosen.connect(self._show_mistakes)

    def take_focus(self) -> None:
        self.tabs.bar.setFocus()

    def show_all_methods(self) -> None:
        self.tabs.bar.setCurrentIndex(1)
        self.session.page_requested.emit("evaluate")

    def show_curve(self) -> None:
        self.tabs.show_view(self.curve)
        self.session.page_requested.emit("evaluate")

    def reload(self) -> None:
        indexes, overview = self.session.indexes, self.session.overview
        if overview.runs:
            self.ask(lambda progress: evaluate(indexes, progress, group=overview.group), self._show)
        else:
            self.ask_for_training("Then read its errors, category by category, beside ED’s.")

    def _set_side_by_side(self, first: Run, second: Run) -> None:
        self._requested = (first, second)
        self.tabs.bar.setCurrentIndex(0)

    def _show(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        if not evaluation.scores:
            go = ("Go to Train", lambda: self.session.page_requested.emit("train"))
            self.explain("There are no figures", " ".join(caveats(evaluation)), go)
            return
        scored = [score.run for score in evaluation.scores]
        self.run_box.offer(scored, likeliest_run(scored, self.session.overview.leading))
        requested, self._requested = self._requested, ()
        if requested and all(map(evaluation.score_of, requested)):
            self.run_box.choose(requested[1])
            self._offer_rivals()
            self.rival_box.choose(requested[0])
        self._show_chosen()

    def _offer_rivals(self) -> None:
        """The rival is the chosen run's ED until the user picks another."""
        if self.evaluation and (chosen := self.run_box.chosen):
            scored = [score.run for score in self.evaluation.scores]
            self.rival_box.offer(scored, baseline_of(scored, chosen))

    def _show_chosen(self) -> None:
        self._offer_rivals()
        evaluation = self.evaluation
        if evaluation is None or (score := evaluation.score_of(self.run_box.chosen)) is None:
            return
        rival = evaluation.score_of(self.rival_box.chosen) or score
        pair = [score] if rival is score else [rival, score.against(rival)]
        alike = evaluation.on_same_features(score)
        self.headline.show_score(evaluation, pair)
        self.table.show_rows(evaluation, pair, [])
        self.all_methods.show_rows(evaluation, alike, summary_rows(evaluation, alike))
        self.chart.show_scores(evaluation, pair, alike)
        self.mistakes.show_score(evaluation, score)
        self.changes.show_score(evaluation, pair)

    def _show_mistakes(self, category: int, run: Run | None) -> None:
        if run is not None:
            self.run_box.choose(run)
            self._show_chosen()
        self.mistakes.choose(category)
        self.tabs.show_view(self.mistakes)
        self.mistakes.grid.setFocus()
