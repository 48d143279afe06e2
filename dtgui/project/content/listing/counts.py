"""How many images each filter, folder and column value has."""

from collections import Counter

from dtgui.project.content.listing.filters import IN_GROUP, LAST_IMPORT, SHOWN
from dtgui.project.project import Project
from dtgui.project.sql import storable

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
    "last_import": f"SELECT count(*) FROM images WHERE {LAST_IMPORT} AND removed = 0",
    "unusable": _UNUSABLE.format(SHOWN["all"]),
    "unusable_training": _UNUSABLE.format(SHOWN["training"]),
    "skipped": "SELECT count(*) FROM skipped",
    "lone_texts": "SELECT count(DISTINCT text) FROM lone_texts",
}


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
            what, own = "*", "category IN (SELECT id FROM categories WHERE label_group = :group)"
        else:
            what, own = "DISTINCT image", IN_GROUP
        count = f"SELECT count({what}) FROM labels WHERE {condition} AND"
        query = f"SELECT ({count} {own}) - ({count} {IN_GROUP} AND image IN ({_REMOVED}))"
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


def count_folders(project: Project) -> dict[str, int]:
    """Each folder as it is stored, with the images in it and below it, in the order of a tree."""
    query = (
        "SELECT rtrim(path, replace(path, '/', '')), count(*) FROM images"
        " WHERE +removed = 0 GROUP BY 1"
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
    telling = [one for one, total in totals.items() if total < everything or one in direct]
    return {one: totals[one] for one in sorted(telling, key=lambda one: one.casefold().split("/"))}
