"""Predicted labels: storing, confirming and withdrawing them. Each is one step of undo."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dtgui.project.content.categories import category_for, group_of, name_of, valid_name
from dtgui.project.content.edits import give_label
from dtgui.project.content.label_groups import group_known_as, insert_group
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list
from dtgui.wording import counted

KEYWORD_GROUP = "keywords"

NamedImages = tuple[str, Sequence[int], Sequence[int]]  # a name, examples, and all the members

_OF_GROUP = "category IN (SELECT id FROM categories WHERE label_group = :group)"
_CHOSEN = (
    f"origin = 'predicted' AND (:group IS NULL OR {_OF_GROUP})"
    " AND (:ids IS NULL OR image IN (SELECT value FROM json_each(:ids)))"
)
# A person may have labelled the image while the predictions were worked out.
_NO_LABEL_YET = (
    f"NOT EXISTS (SELECT 1 FROM labels WHERE image = :image AND {_OF_GROUP}"
    " AND (origin != 'predicted' OR NOT (SELECT multiple FROM label_groups WHERE id = :group)))"
)


class Prediction(NamedTuple):
    image: int
    label: str  # by name, as its category may be made only when the prediction is accepted
    confidence: float


class GroupLabels(NamedTuple):
    """Each has images and their categories, side by side."""

    known: tuple[list[int], list[int]]
    predicted: tuple[list[int], list[int]]
    rejected: tuple[list[int], list[int]]


def accept_predictions(
    project: Project,
    group: str,
    predictions: Sequence[Prediction],
    multiple: bool = False,
    more_categories: Iterable[str] = (),
) -> int:
    """Store predictions, and return how many. A group that is new gets `multiple` as its kind."""
    ids = list({one.image for one in predictions})
    names = dict.fromkeys([*more_categories, *(one.label for one in predictions)])
    if not names:
        return 0
    with project.editing(f"Fill in “{group}” for {counted(len(ids), 'image')}") as edit:
        owner = _group_for(edit, group, multiple)
        categories = {name: category_for(edit, valid_name(name), owner) for name in names}
        _drop_guesses(edit, owner, ids)
        return edit.executemany(
            "INSERT OR IGNORE INTO labels (image, category, origin, confidence)"
            f" SELECT :image, :category, 'predicted', :confidence WHERE {_NO_LABEL_YET}",
            (
                {"image": image, "category": categories[label], "confidence": sure, "group": owner}
                for image, label, sure in predictions
            ),
        ).rowcount


def add_categories(project: Project, group: str, names: Iterable[str]) -> int:
    """Give a group the categories that it lacks, and return it. A new group is single-choice."""
    names = [valid_name(name) for name in names]
    with project.editing(f"Add categories to “{group}”") as edit:
        owner = _group_for(edit, group, multiple=False)
        for name in names:
            category_for(edit, name, owner)
        return owner


def adopt_clusters(project: Project, group: str, clusters: Sequence[NamedImages]) -> int:
    """Make a category of each cluster, for images without a label in the group. Returns the group.

    The examples were seen by a person. The rest are guesses: predicted, but with no confidence.
    """
    made = counted(len(clusters), "category", "categories")
    with project.editing(f"Make {made} from clusters") as edit:
        owner = _group_for(edit, group, multiple=False)
        for name, examples, members in clusters:
            category = category_for(edit, valid_name(name), owner)
            _drop_guesses(edit, owner, members)
            edit.executemany(
                "INSERT OR IGNORE INTO labels (image, category, origin) SELECT :image, :category,"
                " 'predicted' WHERE NOT EXISTS"
                f" (SELECT 1 FROM labels WHERE image = :image AND {_OF_GROUP})",
                ({"image": image, "category": category, "group": owner} for image in members),
            )
            _confirm(edit, f"category = {category} AND {_CHOSEN}", _choice(owner, examples))
        return owner


def answer_yes(project: Project, image: int, category: int) -> None:
    with project.editing(f"Accept 1 image as “{name_of(project, category)}”") as edit:
        _drop_guesses(edit, group_of(edit, category), [image])
        give_label(edit, [image], category, "suggested")


def answer_no(project: Project, image: int, categories: Sequence[int]) -> None:
    """“None of these” is a no to each of today's categories, so a later one can be proposed."""
    what = f"“{name_of(project, categories[0])}”" if len(categories) == 1 else "any category"
    with project.editing(f"Reject 1 image as {what}") as edit:
        _drop_guesses(edit, group_of(edit, categories[0]), [image])
        edit.execute(
            f"INSERT OR IGNORE INTO rejections SELECT ?, id FROM categories WHERE id {IN_IDS}",
            (image, id_list(categories)),
        )


def confirm_predictions(
    project: Project, group: int | None = None, ids: Sequence[int] | None = None
) -> int:
    """Make the predicted labels of a group, or of some images, a person's. Returns how many."""
    with project.editing("Confirm predicted labels") as edit:
        return _confirm(edit, _CHOSEN, _choice(group, ids))


def withdraw_predictions(
    project: Project, group: int | None = None, ids: Sequence[int] | None = None
) -> int:
    """Take off the predicted labels of a group, or of some images. Returns how many."""
    with project.editing("Withdraw predicted labels") as edit:
        return edit.execute(f"DELETE FROM labels WHERE {_CHOSEN}", _choice(group, ids)).rowcount


def count_predicted(project: Project, group: int) -> int:
    with project.reading() as connection:
        query = f"SELECT count(*) FROM labels WHERE {_CHOSEN}"
        return connection.execute(query, _choice(group, None)).fetchone()[0]


def group_labels(project: Project, group: int | None) -> GroupLabels:
    """Guesses are left out: a prediction may still take their place."""
    sources = (
        "labels WHERE origin != 'predicted' AND",
        "labels WHERE origin = 'predicted' AND confidence IS NOT NULL AND",
        "rejections WHERE",
    )
    found = []
    with project.reading() as connection:
        for source in sources:
            # As one row, since this is read after every answer and may hold a million labels.
            images, categories = connection.execute(
                "SELECT json_group_array(image), json_group_array(category)"
                f" FROM {source} {_OF_GROUP}",
                {"group": group},
            ).fetchone()
            found.append((json.loads(images), json.loads(categories)))
    return GroupLabels(*found)


def _confirm(connection: sqlite3.Connection, condition: str, values: Mapping[str, object]) -> int:
    query = f"SELECT category, json_group_array(image) FROM labels WHERE {condition} GROUP BY 1"
    chosen = {category: json.loads(ids) for category, ids in connection.execute(query, values)}
    for category, ids in chosen.items():
        give_label(connection, ids, category, "suggested")
    return sum(map(len, chosen.values()))


def _drop_guesses(connection: sqlite3.Connection, group: int, ids: Sequence[int]) -> None:
    connection.execute(
        "DELETE FROM labels WHERE origin = 'predicted' AND confidence IS NULL"
        f" AND image IN (SELECT value FROM json_each(:ids)) AND {_OF_GROUP}",
        _choice(group, ids),
    )


def _group_for(connection: sqlite3.Connection, name: str, multiple: bool) -> int:
    return group_known_as(connection, name) or insert_group(connection, name, multiple)


def _choice(group: int | None, ids: Sequence[int] | None) -> Mapping[str, object]:
    return {"group": group, "ids": None if ids is None else id_list(ids)}
