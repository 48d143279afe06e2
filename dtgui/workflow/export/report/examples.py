"""The report's example queries, each with its neighbours under ED and the metric."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from dtgui.imaging.decode import ImageError
from dtgui.progress import Progress, Step
from dtgui.project.cache.thumbnails import thumbnail
from dtgui.project.content.labels.categories import list_categories
from dtgui.project.content.listing.images import ImageRow, image_rows
from dtgui.project.project import Project
from dtgui.workflow.export.report.queries import ExampleQueries
from dtgui.workflow.index.vector_index import VectorIndex

_NEIGHBOURS = 5
_SIDE = 200  # twice the size shown, for print and dense screens


@dataclass(frozen=True, slots=True)
class Figure:
    id: int
    source: str  # a data: address, or empty if the file cannot be read
    text: str
    categories: list[str]  # those shared with the query first
    right: bool


@dataclass(frozen=True, slots=True)
class Example:
    why: str
    query: Figure
    neighbours: list[list[Figure]]  # for each side


def examples(
    sides: Sequence[VectorIndex], choice: ExampleQueries, group: int | None, progress: Progress
) -> list[Example]:
    names = {one.id: one.name for one in list_categories(sides[0].project, group)}
    found = []
    for done, (why, image) in enumerate(choice.queries):
        tick = partial(progress, Step("Finding examples", done, len(choice.queries)))
        found.append(_example(sides, choice.pool, names, why, image, tick))
    return found


def _example(
    sides: Sequence[VectorIndex],
    pool: np.ndarray,
    names: dict[int, str],
    why: str,
    image: int,
    tick: Callable[[], None],
) -> Example:
    project = sides[0].project
    (query,) = image_rows(project, [image])

    def tile(shown: int) -> Figure:
        tick()
        (row,) = image_rows(project, [shown])
        shared = names.keys() & row.known & set(query.known)
        keys = sorted(row.known, key=lambda key: key not in shared)
        own = [names[key] for key in keys if key in names]
        return Figure(row.id, _embedded(project, row), row.text, own, bool(shared))

    neighbours = [list(map(tile, _nearest(index, image, pool))) for index in sides]
    return Example(why, tile(image), neighbours)


def _nearest(index: VectorIndex, image: int, pool: np.ndarray) -> list[int]:
    (vector,) = index.vectors(index.rows_of([image]))
    distances = index.squared_distances(vector)
    distances[~np.isin(index.ids, pool) | (index.ids == image)] = np.inf
    return [hit.id for hit in index.nearest(vector, distances, _NEIGHBOURS)]


def _embedded(project: Project, row: ImageRow) -> str:
    try:
        picture = thumbnail(project, row.path, row.hash, _SIDE)
    except ImageError:
        return ""
    stream = io.BytesIO()
    picture.save(stream, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(stream.getvalue()).decode()
