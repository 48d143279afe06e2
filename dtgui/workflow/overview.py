"""The state of a project that a front end shows at all times."""

from dataclasses import dataclass
from operator import attrgetter

from dtgui.project.content.categories import Category, list_categories
from dtgui.project.content.images import count_images
from dtgui.project.content.label_groups import LabelGroup, list_groups
from dtgui.project.project import Project
from dtgui.project.runs.choice import likeliest_run
from dtgui.project.runs.registry import runs_and_active
from dtgui.project.runs.run import Run
from dtgui.project.settings import setting


@dataclass(frozen=True, slots=True)
class Overview:
    counts: dict[str, int]
    categories: dict[int, Category]  # in the order of their names
    groups: list[LabelGroup]
    runs: list[Run]
    active: Run | None
    language: str
    held_out_share: float
    has_imports: bool
    images_revision: int
    labels_revision: int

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


def read_overview(project: Project) -> Overview:
    # First, so that they are never ahead of the rest.
    revisions = project.history.images_revision, project.history.revisions["labels"]
    return Overview(
        count_images(project),
        {category.id: category for category in list_categories(project)},
        list_groups(project),
        *runs_and_active(project),
        setting(project, "language"),
        setting(project, "held_out_share"),
        bool(setting(project, "imports")),
        *revisions,
    )
