"""Finding the images nearest to one or more others."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent
from dtgui.project.probe import content_hash
from dtgui.workflow.extraction import make_ready
from dtgui.workflow.space import Hit, Space


@dataclass(frozen=True, slots=True)
class Query:
    """Images of the project, or one from outside it: a file, or the bytes of one."""

    ids: tuple[int, ...] = ()
    outside: Path | bytes | None = None


@dataclass(frozen=True)
class Ranking:
    space: Space
    hits: list[Hit]
    _distances: np.ndarray

    def rank_of(self, image: int) -> int | None:
        """An image's place in the whole ranking, from 1."""
        for rank, hit in enumerate(self.hits, 1):
            if hit.id == image:
                return rank
        found = self._distances[self.space.rows_of([image])]
        if not np.isfinite(found).any():
            return None
        return max(int((self._distances < found[0]).sum()), len(self.hits)) + 1


def rank_images(
    space: Space,
    query: Query,
    count: int,
    held_out_only: bool = False,
    progress: Progress = silent,
) -> Ranking:
    """Several images query as their mean. No image is its own neighbour."""
    if query.outside is None:
        own = space.rows_of(query.ids)
        if not len(own):
            raise DtguiError("That image is missing from disk, or no longer in the project.")
        vector = space.vectors(own).mean(axis=0)
    else:
        make_ready(space.metric.extractor, progress)
        vector, own = space.metric.embed(query.outside)[0], _rows_of_file(space, query.outside)
    distances = space.squared_distances(vector)
    distances[own] = np.inf
    if held_out_only:
        distances[~space.held_out] = np.inf
    return Ranking(space, space.nearest(vector, distances, count), distances)


def _rows_of_file(space: Space, source: Path | bytes) -> np.ndarray:
    """The row of the project image that is this very file, if there is one."""
    ids = []
    if isinstance(source, Path):
        with suppress(OSError):
            digest = content_hash(source)
            twins = (member for member in space.members if member.hash == digest)
            ids = [one.id for one in twins if source.samefile(space.project.locate(one.path))]
    return space.rows_of(ids)
