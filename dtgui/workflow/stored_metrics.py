"""Opening the files of a project's trained metrics."""

from collections.abc import Iterator
from contextlib import contextmanager

from dtgui.errors import DtguiError
from dtgui.project.project import Project
from dtgui.project.trained import TrainedMetric, metric_path
from dtgui.workflow.metric import Metric
from dtgui.workflow.metric_file import load_metric


def load_trained(project: Project, trained: TrainedMetric) -> Metric:
    with naming_on_failure(trained):
        return load_metric(metric_path(project, trained.id))


@contextmanager
def naming_on_failure(trained: TrainedMetric) -> Iterator[None]:
    """A file's name is only an id, which does not tell the user what to train again."""
    try:
        yield
    except DtguiError as error:
        raise DtguiError(f"{trained.full_title} must be trained again. {error}") from error
