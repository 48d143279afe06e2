"""Choosing one of the trained metrics."""

from collections.abc import Sequence

from PySide6.QtCore import QSize

from dtgui.gui.widgets.controls import FRAME_AND_ARROW, Choice
from dtgui.project.runs import Run


def metric_title(metric: Run, among: Sequence[Run]) -> str:
    """As short as it can be while telling the metric from the others."""
    if len({one.features for one in among}) > 1:
        title = metric.full_title
    elif metric.learned:
        title = metric.title + (", on everything" if metric.everything else "")
    else:
        title = "Euclidean (ED)"
    newest = [one for one in among if not one.learned and one.features == metric.features][-1:]
    earlier = any(one.features_key != metric.features_key for one in newest)
    return title + (" (earlier codebooks)" if earlier else "")


class MetricBox(Choice):
    """Keeps the user's choice until the metric that it would propose is another."""

    def __init__(self, name: str, role: str = "") -> None:
        super().__init__(name)
        self.setProperty("role", role)
        self.currentIndexChanged.connect(self.updateGeometry)
        self._metrics: list[Run] = []
        self._proposed: Run | None = None

    @property
    def chosen(self) -> Run | None:
        return self._metrics[self.currentIndex()] if self._metrics else None

    def sizeHint(self) -> QSize:
        """Fits the chosen title, so that the arrow stays beside it."""
        width = self.fontMetrics().horizontalAdvance(self.currentText()) + FRAME_AND_ARROW
        return QSize(width, super().sizeHint().height())

    def choose(self, metric: Run) -> None:
        self.setCurrentIndex(self._metrics.index(metric))

    def offer(self, metrics: Sequence[Run], proposed: Run | None) -> None:
        if list(metrics) == self._metrics and proposed == self._proposed:
            return
        keep = proposed == self._proposed and self.chosen in metrics
        chosen = self.chosen if keep else proposed
        self._metrics, self._proposed = list(metrics), proposed
        self.clear()
        self.addItems([metric_title(metric, metrics) for metric in metrics])
        self.setCurrentIndex(metrics.index(chosen) if chosen and chosen in metrics else 0)
