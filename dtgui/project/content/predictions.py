"""Predicted labels: storing, confirming and withdrawing them. Each is one step of undo."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dtgui.project.content.categories import category_for, valid_name
from dtgui.project.content.label_groups import group_known_as, insert_group
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list
from dtgui.wording import counted

KEYWORD_GROUP = "keywords"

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


def accept_predictions(
    project: Project, group: str, predictions: Sequence[Prediction], multiple: bool = False
) -> int:
    """Store predictions, and return how many. A group that is new gets `multiple` as its kind."""
    if not predictions:
        return 0
    images = counted(len({one.image for one in predictions}), "image")
    with project.editing(f"Fill in “{group}” for {images}") as edit:
        owner = _group_for(edit, group, multiple)
        names = dict.fromkeys(one.label for one in predictions)
        categories = {name: category_for(edit, valid_name(name), owner) for name in names}
        return edit.executemany(
            "INSERT OR IGNORE INTO labels (image, category, origin, confidence)"
            f" SELECT :image, :category, 'predicted', :confidence WHERE {_NO_LABEL_YET}",
            (
                {"image": image, "category": categories[label], "confidence": sure, "group": owner}
                for image, label, sure in predictions
            ),
        ).rowcount


def add_categories(project: Project, group: str, names: Iterable[str]) -> None:
    """Give a group the categories that it lacks. A group that is new is single-choice."""
    names = [valid_name(name) for name in names]
    with project.editing(f"Add categories to “{group}”") as edit:
        owner = _group_for(edit, group, multiple=False)
        for name in names:
            category_for(edit, name, owner)


def confirm_predictions(
    project: Project, group: int | None = None, ids: Sequence[int] | None = None
) -> int:
    """Make the predicted labels of a group, or of some images, a person's. Returns how many."""
    with project.editing("Confirm predicted labels") as edit:
        query = f"UPDATE labels SET origin = 'suggested' WHERE {_CHOSEN}"
        return edit.execute(query, _choice(group, ids)).rowcount


def withdraw_predictions(
    project: Project, group: int | None = None, ids: Sequence[int] | None = None
) -> int:
    """Take off the predicted labels of a group, or of some images. Returns how many."""
    with project.editing("Withdraw predicted labels") as edit:
        return edit.execute(f"DELETE FROM labels WHERE {_CHOSEN}", _choice(group, ids)).rowcount


def reject_group(project: Project, ids: Sequence[int], group: int) -> None:
    """“None of these”: it holds for today's categories, so a later one can still be proposed."""
    with project.editing(f"Say that no category fits {counted(len(ids), 'image')}") as edit:
        edit.execute(
            "INSERT OR IGNORE INTO rejections SELECT images.id, categories.id"
            f" FROM images, categories WHERE images.id {IN_IDS} AND label_group = ?",
            (id_list(ids), group),
        )


def count_predicted(project: Project, group: int) -> int:
    with project.reading() as connection:
        query = f"SELECT count(*) FROM labels WHERE {_CHOSEN}"
        return connection.execute(query, _choice(group, None)).fetchone()[0]


def group_labels(project: Project, group: int) -> dict[str, tuple[list[int], list[int]]]:
    """Images and their categories, side by side: "known", "predicted" and "rejected"."""
    sources = {
        "known": "labels WHERE origin != 'predicted' AND",
        "predicted": "labels WHERE origin = 'predicted' AND",
        "rejected": "rejections WHERE",
    }
    found = {}
    with project.reading() as connection:
        for kind, source in sources.items():
            # As one row, since this is read after every answer and may hold a million labels.
            images, categories = connection.execute(
                "SELECT json_group_array(image), json_group_array(category)"
                f" FROM {source} {_OF_GROUP}",
                {"group": group},
            ).fetchone()
            found[kind] = json.loads(images), json.loads(categories)
    return found


def _group_for(connection: sqlite3.Connection, name: str, multiple: bool) -> int:
    return group_known_as(connection, name) or insert_group(connection, name, multiple)


def _choice(group: int | None, ids: Sequence[int] | None) -> Mapping[str, object]:
    return {"group": group, "ids": None if ids is None else id_list(ids)}
