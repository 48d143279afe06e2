"""The summary, the main figures, and what the reader should know about them."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QWidget

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.text import label, section, tooltip
from dtgui.project.content.listing.images import Filter
from dtgui.wording import counted
from dtgui.workflow.evaluation.scores import Evaluation, Score
from dtgui.workflow.evaluation.summary import caveats, summary
from dtgui.workflow.evaluation.tables import Row, summary_rows

_FIGURES = ("Mean NN error", "mAP", "Precision at 10", "Text agreement")


class Headline(QFrame):
    def __init__(self, session: Session, *choosers: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.summary, self.basis = label(role="title", wrap=True), label(role="small", wrap=True)
        self.caveats = label(role="caution", wrap=True)
        self.remedy = button(
            "Label held-out images", lambda: session.filter_requested.emit(Filter("held_out"))
        )
        self._figures = {title: _Figure(title) for title in _FIGURES}
        words = column(
            row(*choosers, STRETCH),
            self.summary,
            self.basis,
            row(self.remedy, STRETCH),
            STRETCH,
            spacing=4,
        )
        top = row((words, 1), *self._figures.values(), spacing=22)
        self.setLayout(column(top, self.caveats, margins=(16, 12, 18, 12)))

    def show_score(self, evaluation: Evaluation, pair: Sequence[Score]) -> None:
        """`pair` is a rival and the chosen run, or that run alone."""
        score = pair[-1]
        alone = "ED is the baseline. Train a method to see what the text adds."
        alone = "Choose another run to set it against." if score.run.learned else alone
        self.summary.setText(summary(evaluation, score, pair[0]) if len(pair) > 1 else alone)
        rival = evaluation.titles(pair)[0]
        scored = evaluation.labelled if score.nn_error else evaluation.with_text
        by_group = f" by “{evaluation.group.name}”" if evaluation.group and score.nn_error else ""
        basis = f"{score.run.full_title}, scored{by_group} on {counted(scored, 'held-out image')}."
        self.basis.setText(f"{basis} Gain: {score.gain}" if len(pair) > 1 and score.gain else basis)
        rows = {one.title: one for one in summary_rows(evaluation, pair)}
        for title, figure in self._figures.items():
            figure.show_row(rows.get(title), rival if len(rival) < 9 else "against")
        notes = caveats(evaluation)
        more = [f"{len(notes) - 3} more; point here to read them."] if len(notes) > 3 else []
        self.caveats.setText("\n".join(notes[:3] + more))
        self.caveats.setToolTip(tooltip("\n".join(notes[3:])))
        self.caveats.setVisible(bool(notes))
        self.remedy.setVisible(score.nn_error is None and evaluation.held_out > 0)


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
