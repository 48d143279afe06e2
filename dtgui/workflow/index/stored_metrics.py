"""Opening the files of a project's trained metrics."""

from collections.abc import Iterator
from contextlib import contextmanager

from dtgui.errors import DtguiError
from dtgui.model.metric import Metric
from dtgui.model.metric_file import load_metric
from dtgui.project.project import Project
from dtgui.project.runs import Run, metric_path


def load_run(project: Project, trained: Run) -> Metric:
    with naming_on_failure(trained):
        return load_metric(metric_path(project, trained.id))


@contextmanager
def naming_on_failure(trained: Run) -> Iterator[None]:
    """A file's name is only an id, which does not tell the user what to train again."""
    try:
        yield
    except DtguiError as error:
        raise DtguiError(f"{trained.full_title} must be trained again. {error}") from error
