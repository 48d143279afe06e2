"""Reading images from the project: their rows, labels and counts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from dtgui.batches import in_batches
from dtgui.project.content.conditions import LAST_IMPORT
from dtgui.project.content.scope import IN_GROUP, PREDICTED, SHOWN
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list, storable

_ROWS_AT_ONCE = 2000

_REMOVED = "SELECT id FROM images WHERE removed > 0"
_PRESENT = f"image NOT IN ({_REMOVED})"
_PREDICTED = "origin = 'predicted'"
_UNUSABLE = (
    "SELECT (SELECT count(*) FROM images WHERE {0} AND missing)"
    " + (SELECT count(*) FROM images WHERE {0} AND text = '' AND NOT missing)"
)
# Each reads an index, and none the table of images with its long texts.
_QUERIES = {
    "predicted": f"SELECT EXISTS (SELECT 1 FROM labels WHERE {_PREDICTED})",
    **{
        name: f"SELECT count(*) FROM images WHERE {SHOWN[name]}"
        for name in ("held_out", "training", "no_text", "missing", "removed")
    },
    "last_import": f"SELECT count(*) FROM images WHERE added_in = {LAST_IMPORT} AND removed = 0",
    "unusable": _UNUSABLE.format(SHOWN["all"]),
    "unusable_training": _UNUSABLE.format(SHOWN["training"]),
    "skipped": "SELECT count(*) FROM skipped",
    "lone_texts": "SELECT count(DISTINCT text) FROM lone_texts",
}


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


def image_rows(project: Project, ids: Sequence[int]) -> Iterator[ImageRow]:
    """The rows in the order of `ids`, without those that no longer exist."""
    for chunk in in_batches(ids, size=_ROWS_AT_ONCE):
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


def known_categories(project: Project, group: int | None) -> dict[int, set[int]]:
    """The same labels, by image."""
    categories: dict[int, set[int]] = {}
    for image, category, _ in known_labels(project, group):
        categories.setdefault(image, set()).add(category)
    return categories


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


# How many images each filter, folder and column value has.


def count_images(project: Project, group: int | None = None) -> dict[str, int]:
    """The size of each filter of SHOWN, and of what else the project holds."""
    with project.reading() as connection:
        counts = {name: connection.execute(query).fetchone()[0] for name, query in _QUERIES.items()}
    counts["all"] = counts["held_out"] + counts["training"]
    counts["unlabelled"] = counts["all"] - _count_labelled(project, group, "1")
    if counts["predicted"]:
        counts["predicted"] = _count_labelled(project, group, _PREDICTED)
    counts["pairs"] = counts["all"] - counts.pop("unusable")
    counts["training_pairs"] = counts["training"] - counts.pop("unusable_training")
    return counts


def _count_labelled(project: Project, group: int | None, condition: str) -> int:
    """In a transaction of its own, as an edit cannot be saved while one is open."""
    with project.reading() as connection:
        query = "SELECT 1 FROM label_groups WHERE id = ? AND NOT multiple"
        if connection.execute(query, (group,)).fetchone():  # an image has one label at most
            what, own = (
                "image",
                "category IN (SELECT id FROM categories WHERE label_group = :group)",
            )
        else:
            what, own = "DISTINCT image", IN_GROUP
        # Not count(DISTINCT image), which would sort what the index gives in order.
        count = f"SELECT count(*) FROM (SELECT {what} FROM labels WHERE {condition} AND"
        query = f"SELECT ({count} {own})) - ({count} {IN_GROUP} AND image IN ({_REMOVED})))"
        return connection.execute(query, {"group": group}).fetchone()[0]


def column_names(project: Project) -> list[str]:
    """The other columns of the imported tables."""
    names: list[str] = []
    with project.reading() as connection:
        # From one name to the next in the index, where DISTINCT would read every cell.
        (name,) = connection.execute("SELECT min(name) FROM column_values").fetchone()
        while name is not None:
            names.append(name)
            query = "SELECT min(name) FROM column_values WHERE name > ?"
            (name,) = connection.execute(query, (name,)).fetchone()
    return names


def count_values(project: Project, column: str, part: str, most: int) -> list[tuple[str, int]]:
    """A column's commonest values that contain `part`, each with its number of images."""
    query = (
        f"SELECT value, count(*) FROM column_values WHERE name = :column AND {_PRESENT}"
        " GROUP BY value COLLATE NOCASE HAVING :part = '' OR instr(casefold(value), :part)"
        " ORDER BY value = :part COLLATE NOCASE DESC, count(*) DESC, value COLLATE NOCASE"
        " LIMIT :most"
    )
    values = {"column": column, "part": storable(part).casefold(), "most": most}
    with project.reading() as connection:
        return connection.execute(query, values).fetchall()


def count_imports(project: Project) -> dict[int, int]:
    """The number of each import that added images, the latest first, and how many are left."""
    query = "SELECT added_in, count(*) FROM images WHERE +removed = 0 GROUP BY 1 ORDER BY 1 DESC"
    with project.reading() as connection:
        return dict(connection.execute(query))


def count_folders(project: Project, every: bool = False) -> dict[str, int]:
    """Each folder as it is stored, with the images in it and below it, in the order of a tree.

    Without `every`, those are left out that only lead to the one that holds all images.
    So are the folders of pictures from pages and documents, which are named for their content.
    """
    query = (
        "SELECT rtrim(path, replace(path, '/', '')), count(*) FROM images"
        " WHERE +removed = 0 AND path NOT GLOB 'media/embedded/*' GROUP BY 1"
    )
    with project.reading() as connection:
        direct = dict(connection.execute(query))
    totals = Counter[str]()
    for folder, count in direct.items():
        parts = folder.split("/")[:-1]
        for depth, name in enumerate(parts, 1):
            if name not in ("", ".."):  # a stored path may first lead out of the project
                totals["/".join(parts[:depth]) + "/"] += count
    everything = sum(direct.values())
    telling = [one for one, total in totals.items() if every or total < everything or one in direct]
    return {one: totals[one] for one in sorted(telling, key=lambda one: one.casefold().split("/"))}
