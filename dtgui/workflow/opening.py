"""Opening a project for a person to work in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dtgui.progress import Progress
from dtgui.project.content.listing.images import count_images
from dtgui.project.database import ReadOnlyProject
from dtgui.project.project import Project, is_project
from dtgui.project.settings import setting
from dtgui.workflow.importing.adding import add_sample
from dtgui.workflow.overview import Overview, read_overview


@dataclass(frozen=True, eq=False)
class Opened:
    project: Project
    overview: Overview
    view: dict[str, Any]  # where the user was
    why_read_only: str


def open_for_editing(folder: Path, how: str, progress: Progress) -> Opened:
    """`how` is "existing", "create" or "sample". A read-only project still opens."""
    why_read_only = ""
    try:
        project = Project(folder, "write" if how == "existing" else "create")
    except ReadOnlyProject as error:
        if not is_project(folder):
            raise
        project, why_read_only = Project(folder, "read"), str(error)
    try:
        if how == "sample" and project.writable and _is_empty(project):
            add_sample(project, progress)
            project.history.clear()  # a newcomer's Undo should not empty the sample
        view = setting(project, "view")
        return Opened(project, read_overview(project, view.get("group")), view, why_read_only)
    except BaseException:
        project.close()
        raise


def _is_empty(project: Project) -> bool:
    counts = count_images(project)
    return not counts["all"] and not counts["removed"]
