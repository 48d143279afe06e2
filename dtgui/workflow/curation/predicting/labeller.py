"""The way into predicting, which keeps what is slow to work out from one question to the next."""

from collections.abc import Sequence

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent
from dtgui.project.content.categories import list_categories, valid_name
from dtgui.project.content.label_groups import LabelGroup
from dtgui.project.runs.run import Run
from dtgui.sources.record import label_key
from dtgui.workflow.curation.predicting.clue_reader import ClueReader
from dtgui.workflow.curation.predicting.group_model import GroupModel
from dtgui.workflow.curation.predicting.views import ImageViews
from dtgui.workflow.index.index_cache import IndexCache

MOST_CATEGORIES = 1000


class Labeller:
    """For one thread at a time."""

    def __init__(self, indexes: IndexCache) -> None:
        self.indexes = indexes
        self._views: ImageViews | None = None
        self._reader: ClueReader | None = None

    def views(self, run: Run, progress: Progress = silent) -> ImageViews:
        index = self.indexes.of(run, progress)
        if len(index.ids) < 2:
            raise DtguiError("Predicting needs at least two images. Import some first.")
        if self._views is None or self._views.index is not index:
            self._views, self._reader = ImageViews(index, progress), None
        self._views.progress = progress
        return self._views

    def model(
        self,
        run: Run,
        group: LabelGroup,
        more_categories: Sequence[str] = (),
        progress: Progress = silent,
        only: int | None = None,
    ) -> GroupModel:
        """`more_categories` are the names of categories that the group may not have yet.

        With `only`, the model knows that one category alone.
        """
        stored = list_categories(self.indexes.project, group.id)
        categories = {
            label_key(one.name): (one.name, one.id) for one in stored if only in (None, one.id)
        }
        for name in map(valid_name, more_categories):
            categories.setdefault(label_key(name), (name, 0))
        if not categories:
            raise DtguiError(f"“{group.name}” has no categories yet. Name some first.")
        if len(categories) > MOST_CATEGORIES:
            raise DtguiError(
                f"“{group.name}” has {len(categories):,} categories, and dtgui predicts at most "
                f"{MOST_CATEGORIES:,}. For more, use keywords."
            )
        names, ids = zip(*categories.values(), strict=True)
        views = self.views(run, progress)
        if self._reader is None or self._reader.names.names != list(names):
            self._reader = ClueReader(views, names)
        return GroupModel(self._reader, group, ids)
