"""Reading images from the project: lists of them, and their rows."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from dtgui.errors import Cancelled
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.listing.counts import count_images as count_images
from dtgui.project.content.listing.filters import IN_GROUP, PREDICTED, Filter, filter_queries
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list

_ROWS_AT_ONCE = 2000
_STEPS_BETWEEN_REPORTS = 500_000  # of SQLite's virtual machine


@dataclass(frozen=True, slots=True)
class ImageRow:
    id: int
    path: str
    hash: str
    text: str
    page: str
    held_out: bool
    missing: bool
    removed: bool
    categories: tuple[int, ...]
    suggested: tuple[int, ...]  # those of the categories that were accepted suggestions
    predicted: tuple[int, ...]  # those that were predicted, and that nobody has confirmed
    confidences: tuple[float | None, ...] = ()  # of the predicted ones
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # of its table

    @property
    def known(self) -> set[int]:
        """Its categories without the predicted ones."""
        return set(self.categories).difference(self.predicted)

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


def filtered_ids(
    project: Project, chosen: Filter, most: int | None = None, progress: Progress = silent
) -> list[int]:
    """The images that pass the filter, in its order: all of them, or the first `most`."""
    ids: list[int] = []
    with project.reading() as connection, _cancellable(connection, progress):
        queries, values = filter_queries(connection, chosen)
        for query in queries:
            limit = -1 if most is None else most - len(ids)
            # As one row: each row costs a turn at the GIL, which is slow beside other work.
            whole = f"SELECT json_group_array(id) FROM ({query} LIMIT {limit})"
            ids += json.loads(connection.execute(whole, values).fetchone()[0])
    return ids


@contextmanager
def _cancellable(connection: sqlite3.Connection, progress: Progress) -> Iterator[None]:
    report = partial(progress, Step("Listing the images"))
    connection.set_progress_handler(report, _STEPS_BETWEEN_REPORTS)
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise Cancelled from None
        raise
    finally:
        connection.set_progress_handler(None, 0)


def image_rows(project: Project, ids: Sequence[int]) -> Iterator[ImageRow]:
    """The rows in the order of `ids`, without those that no longer exist."""
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        chunk = ids[start : start + _ROWS_AT_ONCE]
        rows = _rows_by_id(project, id_list(chunk), column_values(project, chunk))
        yield from (rows[image] for image in chunk if image in rows)


def _rows_by_id(
    project: Project, ids: str, cells: dict[int, dict[str, str]]
) -> dict[int, ImageRow]:
    with project.reading() as connection:
        labels: dict[int, dict[int, str]] = {}
        sureness: dict[tuple[int, int], float | None] = {}
        for image, category, origin, confidence in connection.execute(
            f"SELECT image, category, origin, confidence FROM labels WHERE image {IN_IDS}", (ids,)
        ):
            sureness[image, category] = confidence
            labels.setdefault(image, {})[category] = origin
        found = connection.execute(
            "SELECT id, path, hash, text, page, held_out, missing, removed FROM images"
            f" WHERE id {IN_IDS}",
            (ids,),
        ).fetchall()
    rows = {}
    for image, path, digest, text, page, held_out, missing, removed in found:
        origins = labels.get(image, {})
        suggested, predicted = (
            tuple(key for key, origin in origins.items() if origin == kind)
            for kind in ("suggested", "predicted")
        )
        flags = (bool(held_out), bool(missing), bool(removed))
        confidences = tuple(sureness[image, category] for category in predicted)
        rows[image] = ImageRow(
            image,
            path,
            digest,
            text,
            page,
            *flags,
            tuple(origins),
            suggested,
            predicted,
            confidences,
            cells.get(image, {}),
        )
    return rows


def label_counts(project: Project, ids: Sequence[int], predicted: bool = False) -> dict[int, int]:
    """For each category, how many of these images are known, or else predicted, to have it."""
    query = (
        f"SELECT category, count(*) FROM labels WHERE image {IN_IDS}"
        " AND (origin = 'predicted') = ? GROUP BY +category"
    )
    with project.reading() as connection:
        return dict(connection.execute(query, (id_list(ids), predicted)))


def labelled_among(project: Project, ids: Sequence[int], group: int | None) -> set[int]:
    """Those that have a label in the group, be it only predicted."""
    listed = "SELECT value FROM json_each(:ids)"
    query = f"SELECT image FROM labels WHERE image IN ({listed}) AND {IN_GROUP}"
    with project.reading() as connection:
        found = connection.execute(query, {"ids": id_list(ids), "group": group})
        return {image for (image,) in found}


def known_labels(project: Project, group: int | None = None) -> list[tuple[int, int, str]]:
    """The labels of one group or of all, as image, category and origin.

    Predictions that nobody has confirmed are left out: these labels are learned from and scored by.
    """
    query = f"SELECT image, category, origin FROM labels WHERE origin != 'predicted' AND {IN_GROUP}"
    with project.reading() as connection:
        return connection.execute(query, {"group": group}).fetchall()


def predicted_labels(project: Project, group: int | None) -> list[tuple[int, int]]:
    """The group's labels that nobody has confirmed, as image and category."""
    query = f"SELECT image, category FROM labels WHERE {PREDICTED}"
    with project.reading() as connection:
        return connection.execute(query, {"group": group}).fetchall()


def column_values(project: Project, ids: Sequence[int]) -> dict[int, dict[str, str]]:
    """What the other columns of their tables say of these images."""
    cells: dict[int, dict[str, str]] = {}
    query = f"SELECT image, name, value FROM column_values WHERE image {IN_IDS}"
    with project.reading() as connection:
        for image, name, value in connection.execute(query, (id_list(ids),)):
            cells.setdefault(image, {})[name] = value
    return cells


def rejected_ids(project: Project, category: int) -> list[int]:
    with project.reading() as connection:
        rows = connection.execute("SELECT image FROM rejections WHERE category = ?", (category,))
        return [image for (image,) in rows]


def lone_texts(project: Project) -> list[tuple[str, str]]:
    """The texts that have no image, each with its source."""
    with project.reading() as connection:
        return connection.execute(
            "SELECT text, min(source) FROM lone_texts GROUP BY text ORDER BY min(id)"
        ).fetchall()


def page_sharers(project: Project) -> set[int]:
    """The images whose only text is that of a page with other images on it."""
    with project.reading() as connection:
        rows = connection.execute(
            "SELECT image FROM source_records WHERE text != ''"
            " GROUP BY image HAVING min(shares_page_text)"
        )
        return {image for (image,) in rows}
