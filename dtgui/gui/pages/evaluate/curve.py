"""NN error against the number of landmarks."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from dtgui.encoders.image.catalogue import features_title
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button_for
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.line_chart import LineChart, Series
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import label
from dtgui.project.content.samples import list_samples, training_digest, training_pairs
from dtgui.project.project import Project
from dtgui.workflow.training.landmark_curve import LandmarkCurve, last_curve

_LOOKS = {
    "ED": ("faint", Qt.PenStyle.DashLine),
    "DT-Cos": ("link", Qt.PenStyle.SolidLine),
    "DT-Lin": ("caution", Qt.PenStyle.DotLine),
}


class CurveView(Panel):
    def __init__(self, session: Session, draw: QAction) -> None:
        super().__init__(session)
        self._draw = draw
        self.chart = LineChart("Landmark curve", "Landmarks", log_x=True)
        self._note = label(role="small", wrap=True)
        self.lay_out(
            column((self.chart, 1), row((self._note, 1), button_for(draw, text="Draw again")))
        )

    def reload(self) -> None:
        self.ask(lambda _: _curve_and_staleness(self.session.project), self._show)

    def _show(self, found: tuple[LandmarkCurve | None, bool]) -> None:
        curve, stale = found
        if curve is None:
            detail = (
                "It trains DT-Cos and DT-Lin with ever more landmark texts, and plots the error."
            )
            self.explain("No curve yet", detail, ("Draw the curve", self._draw.trigger))
            return
        self.chart.plot(
            [
                Series(title, list(zip(curve.landmarks, errors, strict=True)), *_LOOKS[title])
                for title, errors in curve.errors.items()
            ]
        )
        self._note.setText(
            f"Mean NN error on {curve.scored_images:,} held-out images, as labelled when it was "
            f"drawn, with {features_title(curve.features)} features."
            + " Out of date: the training images or texts have changed."
            * stale
        )


def _curve_and_staleness(project: Project) -> tuple[LandmarkCurve | None, bool]:
    if (curve := last_curve(project)) is None:
        return None, False
    return curve, curve.digest != training_digest(
        project, training_pairs(list_samples(project), False)
    )
