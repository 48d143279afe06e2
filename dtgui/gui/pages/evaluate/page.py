"""The Evaluate page: figures on held-out images, and the images behind them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget

from dtgui.gui.pages.evaluate.figures import CurveView, ErrorChart, ScoreTable
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Tabs, allow, button, choice
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import GAP, STRETCH, card, column, frame, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.run_box import RunBox
from dtgui.gui.widgets.saving import pop_up, saving_actions
from dtgui.gui.widgets.text import label, section, tooltip
from dtgui.project.content.images import ImageRow
from dtgui.project.content.scope import Scope
from dtgui.project.runs.choice import baseline_of, likeliest_run
from dtgui.project.runs.run import Run
from dtgui.project.settings import set_draws
from dtgui.wording import counted
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.scores import Evaluation, Mistake, Score
from dtgui.workflow.evaluation.scores import changes as changes_of
from dtgui.workflow.evaluation.tables import (
    Row,
    caveats,
    credit,
    protocol_note,
    summary,
    summary_rows,
)

_BOLD = "The best of a row is in bold."
_NARROW, _SHORT = 880, 520  # pixels
_DRAWS = (5, 10, 20, 50, 100)

_FIGURES = ("Mean NN error", "mAP", "Precision at 10", "Text agreement")

_NOTE = (
    "Each mistake is beside the known example that misled it. If a label is wrong, fix it here: "
    "the figures follow."
)

_SHOWN = 24


class EvaluatePage(Panel):
    obeys_scope = True

    def __init__(self, session: Session, draw_curve: QAction) -> None:
        super().__init__(session)
        self.evaluation: Evaluation | None = None
        self._requested: tuple[Run, ...] = ()  # two runs to choose once they are scored
        self.run_box, self.rival_box = RunBox("Run to look at"), RunBox("Run to set it against")
        self._against = frame(row(label("against", "muted"), self.rival_box))
        self._train = button("Go to Train", lambda: session.page_requested.emit("train"), "link")
        self.headline = Headline(session, self.run_box, self._against, self._train)
        self.table = ScoreTable("NN error by category")
        self.chart = ErrorChart(self.table)
        self.chart.setMinimumWidth(130)
        self.all_methods = ScoreTable("All methods")
        self.mistakes, self.changes = Mistakes(session), ChangesPanel(session)
        self.curve = CurveView(session, draw_curve)
        self._protocol = label(role="small", wrap=True)
        self.draws = choice("Draws of known examples")
        allow(self.draws, session.why_no_edits)
        self.draws.activated.connect(lambda: session.edit(set_draws, self.draws.currentData()))
        self._saving = saving_actions(self, lambda: self.tabs)
        self.save = button("Save…", self._offer_saving, "link")
        beside = row(self.table, (self.chart, 1), spacing=GAP)
        views = {
            "By category": frame(column(self.chart.legend, (beside, 1), self._protocol, spacing=2)),
            "All methods": frame(column((self.all_methods, 1), label(_BOLD, "small"))),
            "Mistakes": self.mistakes,
            "Gained and lost": self.changes,
            "Landmark curve": self.curve,
        }
        self.tabs = Tabs("Views of the figures", views, self.draws, self.save)
        self.lay_out(column(self.headline, (card(self.tabs, margins=10), 1), spacing=GAP))
        for box in (self.run_box, self.rival_box):
            box.activated.connect(self._show_chosen)
        session.runs_requested.connect(self._set_side_by_side)
        for view in (self.table, self.all_methods, self.chart):
            view.category_chosen.connect(self._show_mistakes)

    def take_focus(self) -> None:
        self.tabs.bar.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._protocol.setVisible(self.height() >= _SHORT)
        if self.table.narrow != (self.width() < _NARROW):
            self.table.narrow = self.headline.narrow = not self.table.narrow
            self._show_chosen()

    def show_all_methods(self) -> None:
        self.tabs.bar.setCurrentIndex(1)
        self.session.page_requested.emit("evaluate")

    def show_curve(self) -> None:
        self.tabs.show_view(self.curve)
        self.session.page_requested.emit("evaluate")

    def reload(self) -> None:
        indexes, overview = self.session.indexes, self.session.overview
        if overview.runs:
            score = partial(evaluate, indexes, group=overview.group, scope=self.session.scope)
            self.ask(score, self._show)
        else:
            self.ask_for_training("Then read its errors, category by category, beside ED’s.")

    def _offer_saving(self) -> None:
        pop_up(self, self._saving, self.save.mapToGlobal(self.save.rect().bottomLeft()))

    def _set_side_by_side(self, first: Run, second: Run) -> None:
        self._requested = (first, second)
        self.tabs.bar.setCurrentIndex(0)

    def _show(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        if not evaluation.scores:
            go = ("Go to Train", lambda: self.session.page_requested.emit("train"))
            self.explain("There are no figures", " ".join(caveats(evaluation)), go)
            return
        self._protocol.setText(
            f"{protocol_note(evaluation)} {_BOLD} Click a category to see its mistakes."
        )
        self.table.horizontalHeader().setToolTip(tooltip(protocol_note(evaluation)))
        self.draws.clear()
        for count in sorted({*_DRAWS, evaluation.draws}):
            self.draws.addItem(f"{count} draws", count)
        self.draws.setCurrentIndex(self.draws.findData(evaluation.draws))
        scored = [score.run for score in evaluation.scores]
        self._against.setVisible(len(scored) > 1)
        self._train.setVisible(not any(run.learned for run in scored))
        own = [score.run for score in evaluation.without_controls]
        self.run_box.offer(scored, likeliest_run(own, self.session.overview.leading))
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
        self.table.show_pair(evaluation, pair)
        self.all_methods.show_all(evaluation, alike)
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


# The summary, the main figures, and what the reader should know about them.


class Headline(QFrame):
    def __init__(self, session: Session, *choosers: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.summary, self.basis = label(role="title", wrap=True), label(role="small", wrap=True)
        self.narrow = False  # then only the first two figures show
        self.credit = label(wrap=True)
        self.caveats = label(role="caution", wrap=True)
        self.remedy = button(
            "Label held-out images", lambda: session.scope_requested.emit(Scope("held_out"))
        )
        self._figures = {title: _Figure(title) for title in _FIGURES}
        words = column(row(*choosers, STRETCH), self.summary, STRETCH, spacing=4)
        top = row((words, 1), *self._figures.values(), spacing=22)
        below = self.credit, self.basis, self.caveats, row(self.remedy, STRETCH)
        self.setLayout(column(top, *below, spacing=4, margins=(16, 12, 18, 12)))

    def show_score(self, evaluation: Evaluation, pair: Sequence[Score]) -> None:
        """`pair` is a rival and the chosen run, or that run alone."""
        score = pair[-1]
        alone = "ED is the baseline. Train a method to see what learning adds."
        alone = "Choose another run to set it against." if score.run.learned else alone
        self.summary.setText(summary(evaluation, score, pair[0]) if len(pair) > 1 else alone)
        self.credit.setText(credit(evaluation, score))
        self.credit.setVisible(bool(self.credit.text()))
        rival = evaluation.titles(pair)[0]
        scored = evaluation.labelled if score.nn_error else evaluation.with_text
        by_group = f" by “{evaluation.group.name}”" if evaluation.group and score.nn_error else ""
        basis = f", scored{by_group} on {counted(scored, 'held-out image')}" * bool(scored)
        basis = f"{score.run.full_title}{basis}."
        if len(pair) > 1 and score.gain:
            p_value = score.gain.cells()[2]
            basis += f" Gain in NN error: {score.gain}, p {'= ' * ('<' not in p_value)}{p_value}."
        self.basis.setText(basis)
        rows = {one.title: one for one in summary_rows(evaluation, pair)}
        for title, figure in self._figures.items():
            shown = (
                None
                if self.narrow and score.nn_error and title in _FIGURES[2:]
                else rows.get(title)
            )
            figure.show_row(shown, rival if len(rival) < 9 else "against")
        notes = caveats(evaluation)
        more = [f"{len(notes) - 3} more; point here to read them."] if len(notes) > 3 else []
        self.caveats.setText("\n".join(notes[:3] + more))
        self.caveats.setToolTip(tooltip("\n".join(notes[3:])))
        self.caveats.setVisible(bool(notes))
        self.remedy.setVisible(
            score.nn_error is None and evaluation.held_out > 0 and not evaluation.outside_scope
        )


class _Figure(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self._value, self._baseline = label(role="figure"), label(role="small")
        heading = section(title)
        heading.setText(heading.text().replace("MAP", "mAP").removeprefix("MEAN "))
        self.setLayout(
            column(heading, self._value, self._baseline, STRETCH, spacing=0, margins=(0, 3, 0, 0))
        )

    def show_row(self, shown: Row | None, rival: str) -> None:
        self.setVisible(shown is not None)
        if shown is not None:
            values = [cell.split(" ")[0] for cell in shown.cells]
            self._value.setText(values[-1])
            self._baseline.setText(f"{rival} {values[0]}" if len(values) > 1 else "")
            self.setToolTip(tooltip(shown.hint))


# A category's mistakes, each beside the known example that misled it.


class Mistakes(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._score: Score | None = None
        self._draws = 0
        self.mistakes: list[Mistake] = []
        self.category = choice("Category")
        self.category.setMinimumWidth(180)
        self.category.activated.connect(self._show)
        self.note = label(role="muted", wrap=True)
        self.grid = ImageGrid(session, "Mistakes and what misled them", lines=2, paired=True)
        self.grid.caption = self._caption
        self.setLayout(
            column(
                row(self.category, (self.note, 1), spacing=12, margins=(4, 0, 0, 0)), (self.grid, 1)
            )
        )

    def show_score(self, evaluation: Evaluation, score: Score) -> None:
        self._score, self._draws, chosen = score, evaluation.draws, self.category.currentData()
        self.category.clear()
        for one in evaluation.categories:
            if one.known:
                self.category.addItem(one.name, one.id)
        self.category.setVisible(self.category.count() > 0)
        place = self.grid.currentIndex().row()
        self.choose(chosen)
        if place >= 0 and self.grid.currentIndex().row() < 0:  # the user is mending labels here
            self.grid.show_place(place)

    def choose(self, category: int | None) -> None:
        self.category.setCurrentIndex(max(0, self.category.findData(category)))
        self._show()

    def _show(self) -> None:
        category = self.category.currentData()
        self.mistakes = self._score.mistakes.get(category, []) if self._score else []
        self.grid.show_images(
            [image for one in self.mistakes for image in (one.image, one.neighbour)]
        )
        none = "No category can be scored yet." if category is None else "No mistakes here."
        self.note.setText(_NOTE if self.mistakes else none)

    def _caption(self, position: int, image: ImageRow) -> Caption:
        mistake = self.mistakes[position // 2]
        if position % 2:
            return Caption(lines=("misled it",))
        what = "Missed" if mistake.missed else "Let in"
        return Caption(right=False, lines=(f"{what} {mistake.draws}× in {self._draws}",))


# The queries that gained and lost most against another run.


class ChangesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.gained = ImageGrid(session, "Queries that gained most", lines=2)
        self.lost = ImageGrid(session, "Queries that lost most", lines=2)
        self._titles = (label(role="strong"), label(role="strong"))
        self._note = label(role="small", wrap=True)
        halves = [
            (column(row(title, margins=(4, 0, 0, 0)), grid, spacing=4), 1)
            for title, grid in zip(self._titles, (self.gained, self.lost), strict=True)
        ]
        self.setLayout(column((row(*halves, spacing=GAP), 1), self._note))

    def show_score(self, evaluation: Evaluation, pair: Sequence[Score]) -> None:
        changes = changes_of(pair)
        gains = [change for change in changes if change[2] > change[1]]
        losses = [change for change in reversed(changes) if change[2] < change[1]]
        self._titles[0].setText(f"Gained most ({len(gains):,} of {len(changes):,} queries gained)")
        self._titles[1].setText(f"Lost most ({len(losses):,} lost)")
        self._note.setText(
            f"Each query’s average precision under {' and under '.join(evaluation.titles(pair))}. "
            "Select one and press Enter to compare its neighbours."
        )
        _fill(self.gained, gains[:_SHOWN])
        _fill(self.lost, losses[:_SHOWN])


def _fill(grid: ImageGrid, changes: list[tuple[int, float, float]]) -> None:
    grid.caption = lambda at, _: Caption(lines=("{1:.2f} → {2:.2f}".format(*changes[at]),))
    grid.show_images([image for image, _, _ in changes])
