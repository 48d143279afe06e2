"""The report's example queries, each with its neighbours under ED and the metric."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from dtgui.features.decode import ImageError
from dtgui.progress import Progress, Step
from dtgui.project.categories import list_categories
from dtgui.project.images import ImageRow, image_rows
from dtgui.project.project import Project
from dtgui.project.thumbnails import thumbnail
from dtgui.workflow.report_choice import Choice
from dtgui.workflow.space import Space

_NEIGHBOURS = 5
_SIDE = 200  # twice the size shown, for print and dense screens


@dataclass(frozen=True, slots=True)
class Tile:
    id: int
    source: str  # a data: address, or empty if the file cannot be read
    text: str
    categories: list[str]  # those shared with the query first
    right: bool


@dataclass(frozen=True, slots=True)
class Example:
    why: str
    query: Tile
    neighbours: list[list[Tile]]  # for each side


def examples(sides: Sequence[Space], choice: Choice, progress: Progress) -> list[Example]:
    found = []
    for done, (why, image) in enumerate(choice.queries):
        tick = partial(progress, Step("Finding examples", done, len(choice.queries)))
        found.append(_example(sides, choice.pool, why, image, tick))
    return found


def _example(
    sides: Sequence[Space], pool: np.ndarray, why: str, image: int, tick: Callable[[], None]
) -> Example:
    project = sides[0].project
    names = {category.id: category.name for category in list_categories(project)}
    (query,) = image_rows(project, [image])

    def tile(shown: int) -> Tile:
        tick()
        (row,) = image_rows(project, [shown])
        shared = set(row.categories) & set(query.categories)
        keys = sorted(row.categories, key=lambda key: key not in shared)
        own = [names[key] for key in keys if key in names]
        return Tile(row.id, _embedded(project, row), row.text, own, bool(shared))

    neighbours = [list(map(tile, _nearest(space, image, pool))) for space in sides]
    return Example(why, tile(image), neighbours)


def _nearest(space: Space, image: int, pool: np.ndarray) -> list[int]:
    (vector,) = space.vectors(space.rows_of([image]))
    distances = space.squared_distances(vector)
    distances[~np.isin(space.ids, pool) | (space.ids == image)] = np.inf
    return [hit.id for hit in space.nearest(vector, distances, _NEIGHBOURS)]


def _embedded(project: Project, row: ImageRow) -> str:
    try:
        picture = thumbnail(project, row.path, row.hash, _SIDE)
    except ImageError:
        return ""
    stream = io.BytesIO()
    picture.save(stream, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(stream.getvalue()).decode()
