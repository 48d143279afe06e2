"""The state of a project that a front end shows at all times."""

from dataclasses import dataclass

from dtgui.project.content.categories import Category, list_categories
from dtgui.project.content.images import count_images
from dtgui.project.project import Project
from dtgui.project.runs import Run, active_run, list_runs
from dtgui.project.settings import setting


@dataclass(frozen=True, slots=True)
class Overview:
    counts: dict[str, int]
    categories: dict[int, Category]  # in the order of their names
    metrics: list[Run]
    active: Run | None
    language: str
    held_out_share: float
    has_imports: bool
    images_revision: int

    @property
    def leading(self) -> Run | None:
        """The metric to show first: the active one, or else the likeliest choice."""
        newest_first = reversed(self.metrics)
        likeliest = max(newest_first, key=lambda m: (m.method == "dt-cos", m.learned), default=None)
        return self.active or likeliest

    @property
    def transfer(self) -> Run | None:
        """The metric to ask about words, if one links images to texts."""
        return next((m for m in (self.leading, *self.metrics[::-1]) if m and m.landmarks), None)

    @property
    def membership(self) -> tuple[int, ...]:
        """Changes when images come, go or change sides, but not with labels or texts."""
        return tuple(self.counts[name] for name in ("all", "missing", "held_out"))


def read_overview(project: Project) -> Overview:
    revision = project.history.images_revision  # first, so that it is never ahead of the rest
    return Overview(
        count_images(project),
        {category.id: category for category in list_categories(project)},
        list_runs(project),
        active_run(project),
        setting(project, "language"),
        setting(project, "held_out_share"),
        bool(setting(project, "imports")),
        revision,
    )
