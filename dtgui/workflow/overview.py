"""The state of a project that a front end shows at all times."""

from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from dtgui.progress import Progress
from dtgui.project.content.categories import Category, count_branches, list_categories
from dtgui.project.content.images import column_names, count_images
from dtgui.project.content.label_groups import LabelGroup, keyword_group, list_groups
from dtgui.project.content.photos import facts_by_column
from dtgui.project.database import ReadOnlyProject
from dtgui.project.project import Project, is_project
from dtgui.project.runs.choice import likeliest_run
from dtgui.project.runs.registry import runs_and_active
from dtgui.project.runs.run import Run
from dtgui.project.settings import setting
from dtgui.workflow.importing.batch import add_sample


@dataclass(frozen=True, slots=True)
class Overview:
    group: LabelGroup | None  # the chosen one; None if the project has no group
    counts: dict[str, int]  # “unlabelled” and “predicted” go by the chosen group
    categories: dict[int, Category]  # those of the chosen group, in the order of their names
    all_categories: dict[int, Category]
    branches: dict[tuple[str, ...], int]  # the images under each parent among `categories`
    groups: list[LabelGroup]
    keywords: LabelGroup | None  # the group of the keywords
    columns: list[str]  # the other columns of the imported tables, and those of the facts
    facts: dict[str, str]  # by the column that holds each
    runs: list[Run]
    active: Run | None
    language: str
    held_out_share: float
    has_imports: bool
    images_revision: int
    labels_revision: int

    @property
    def group_id(self) -> int | None:
        return self.group.id if self.group else None

    @property
    def leading(self) -> Run | None:
        """The run to show first: the active one, or else the likeliest choice."""
        return likeliest_run(self.runs, self.active)

    @property
    def transfer(self) -> Run | None:
        """The run to ask about words, if one links images to texts."""
        return likeliest_run(self.runs, self.active, attrgetter("landmarks"))

    @property
    def training_inputs(self) -> object:
        """Changes whenever a run may have gone out of date, or come up to date."""
        labels = self.labels_revision if any(run.groups for run in self.runs) else 0
        return self.images_revision, labels, self.language, self.runs

    @property
    def membership(self) -> tuple[int, ...]:
        """Changes when images come, go or change sides, but not with labels or texts."""
        return tuple(self.counts[name] for name in ("all", "missing", "held_out"))


def read_overview(project: Project, group: int | None = None) -> Overview:
    """`group` is the id of the chosen label group. If there is no such group, the first is."""
    # First, so that they are never ahead of the rest.
    revisions = project.history.images_revision, project.history.revisions["labels"]
    groups, categories = list_groups(project), list_categories(project)
    chosen = next((one for one in groups if one.id == group), next(iter(groups), None))
    own = {one.id: one for one in categories if chosen and one.group == chosen.id}
    return Overview(
        chosen,
        count_images(project, chosen.id if chosen else None),
        own,
        {one.id: one for one in categories},
        count_branches(project, own.values()),
        groups,
        keyword_group(project),
        column_names(project),
        facts_by_column(project),
        *runs_and_active(project),
        setting(project, "language"),
        setting(project, "held_out_share"),
        bool(setting(project, "imports")),
        *revisions,
    )


# Opening a project for a person to work in.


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
