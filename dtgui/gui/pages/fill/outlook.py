"""What the Labels and the Questions views both ask of the worker."""

from collections.abc import Callable

from dtgui.gui.session import Session
from dtgui.progress import Progress
from dtgui.workflow.curation.predicting.labeller import Labeller
from dtgui.workflow.curation.predicting.outlook import Outlook

NEEDS_METRIC = (
    "Then dtgui labels the rest of the images from a few examples, or from the categories’ names "
    "alone. ED will do if the images have no text."
)


def outlook_inputs(session: Session) -> object:
    overview = session.overview
    return (
        overview.leading,
        overview.group,
        [(one.id, one.name) for one in overview.categories.values()],
        overview.images_revision,
        overview.labels_revision,
        session.project.history.revisions["rejections"],
    )


def outlook_work(session: Session, labeller: Labeller) -> Callable[[Progress], Outlook] | None:
    """None without a run, or without a category in the chosen group."""
    run, group = session.overview.leading, session.overview.group
    if run is None or group is None or not session.overview.categories:
        return None
    return lambda progress: Outlook.of(labeller.model(run, group, progress=progress))
