"""Predicted labels: storing, checking, confirming and withdrawing. Each is one step of undo."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dtgui.project.content.categories import (
    category_for,
    category_named,
    forget_single_label_checks,
    group_of,
    name_of,
    valid_name,
)
from dtgui.project.content.edits import give_label, take_label
from dtgui.project.content.label_groups import (
    DEFAULT_GROUP,
    LabelGroup,
    count_with_several,
    group_known_as,
    insert_group,
)
from dtgui.project.content.scope import EVERYTHING, Scope, scope_ids
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list
from dtgui.wording import counted, quoted

NamedImages = tuple[str, Sequence[int], Sequence[int]]  # a name, examples, and all the members
Pairs = tuple[list[int], list[int]]  # images and their categories, side by side

_OF_GROUP = "category IN (SELECT id FROM categories WHERE label_group = :group)"
_CHOSEN = (
    f"origin = 'predicted' AND (:group IS NULL OR {_OF_GROUP})"
    " AND (:ids IS NULL OR image IN (SELECT value FROM json_each(:ids)))"
)
# A person may have labelled the image while the predictions were worked out. Where it may have
# several labels, one that dtgui proposed leaves room for more.
_NO_LABEL_YET = (
    f"NOT EXISTS (SELECT 1 FROM labels WHERE image = :image AND {_OF_GROUP}"
    " AND NOT ((SELECT multiple FROM label_groups WHERE id = :group) AND (origin = 'predicted'"
    " OR confidence IS NOT NULL"
    " OR EXISTS (SELECT 1 FROM checks WHERE image = :image AND category = labels.category))))"
)


class Prediction(NamedTuple):
    image: int
    label: str  # by name, as its category may be made only when the prediction is accepted
    confidence: float


class Target(NamedTuple):
    """The group that labels go into. It is made if it is new, and given `categories`."""

    group: str
    multiple: bool = False  # makes it allow several labels an image
    categories: Sequence[str] = ()
    accepted_at: float | None = None  # the least confidence, to remember for new images


class Verdict(NamedTuple):
    image: int
    label: str
    right: bool


class Sample(NamedTuple):
    """Random labels to check, and what they were drawn from."""

    target: Target
    labels: list[Prediction]
    chance: float  # that each label had to be among them
    categories: Sequence[str]
    images: bytes  # as `packed` gives them


class CheckedScope(NamedTuple):
    """What a stored sample was drawn from."""

    chance: float
    categories: list[int] | None  # None if an image had one label
    images: np.ndarray


class GroupLabels(NamedTuple):
    given: Pairs  # by a person or a source
    confirmed: Pairs  # predicted, and then confirmed
    predicted: Pairs  # without the guesses from clusters, whose place a prediction may still take
    rejected: Pairs
    checked: Pairs


def accept_predictions(project: Project, *groups: tuple[Target, Sequence[Prediction]]) -> int:
    """Store the predictions of one or more groups, and return how many."""
    groups, stored = tuple(one for one in groups if one[1] or one[0].categories), 0
    if not groups:
        return 0
    images = counted(len({one.image for _, labels in groups for one in labels}), "image")
    with project.editing(
        f"Fill in {quoted([one.group for one, _ in groups])} for {images}"
    ) as edit:
        for target, labels in groups:
            group, categories = _made(edit, target, (one.label for one in labels))
            edit.execute(
                "UPDATE label_groups SET accepted_at = ? WHERE id = ?", (target.accepted_at, group)
            )
            _drop_guesses(edit, group, list({one.image for one in labels}))
            stored += edit.executemany(
                "INSERT OR IGNORE INTO labels (image, category, origin, confidence)"
                f" SELECT :image, :category, 'predicted', :sure WHERE {_NO_LABEL_YET}",
                (
                    {"image": image, "category": categories[label], "sure": sure, "group": group}
                    for image, label, sure in labels
                ),
            ).rowcount
    return stored


def store_checks(
    project: Project, target: Target, verdicts: Sequence[Verdict], samples: Iterable[Sample]
) -> int:
    """A right proposal becomes a label, and a wrong one a rejection. Returns the group.

    Only the labels of `samples` become checks. Each must have a verdict, now or from before.
    A label that a person or a source gave is never taken off.
    """
    with project.editing(f"Check {counted(len(verdicts), 'label')}") as edit:
        group, categories = _made(edit, target, (one.label for one in verdicts))
        (multiple,) = edit.execute(
            "SELECT multiple FROM label_groups WHERE id = ?", (group,)
        ).fetchone()
        for image, label, right in verdicts:
            pair = (image, category := categories[label])
            given = edit.execute(
                "SELECT 1 FROM labels WHERE image = :image AND origin IN ('user', 'imported')"
                f" AND {'category = :category' if multiple else _OF_GROUP}",
                {"image": image, "category": category, "group": group},
            ).fetchone()
            if right and not given:
                edit.execute("DELETE FROM rejections WHERE image = ? AND category = ?", pair)
                give_label(edit, [image], category, "suggested")
            elif not given:
                take_label(edit, [image], category)
                edit.execute("INSERT OR IGNORE INTO rejections VALUES (?, ?)", pair)
        for sample in samples:
            _store_sample(edit, group, sample)
        return group


def checked_scopes(project: Project, group: int) -> Iterator[CheckedScope]:
    query = "SELECT chance, categories, images FROM checked_scopes WHERE label_group = ?"
    with project.reading() as connection:
        rows = connection.execute(query, (group,)).fetchall()
    for chance, categories, images in rows:
        bits = np.unpackbits(np.frombuffer(zlib.decompress(images), np.uint8))
        yield CheckedScope(chance, categories and json.loads(categories), np.flatnonzero(bits))


def packed(ids: Sequence[int] | np.ndarray) -> bytes:
    return zlib.compress(np.packbits(np.bincount(ids) > 0).tobytes())


def add_categories(
    project: Project, group: str, names: Iterable[str], multiple: bool = False
) -> int:
    """Give a group the categories that it lacks, and return it. Its first ones fix its kind."""
    target = Target(group, categories=[valid_name(name) for name in names])
    with project.editing(f"Add categories to “{group}”") as edit:
        edit.execute(
            "UPDATE label_groups SET multiple = ?, multiple_chosen = 1 WHERE id = ?"
            " AND id NOT IN (SELECT label_group FROM categories)",
            (multiple, _made(edit, Target(group))[0]),
        )
        return _made(edit, target)[0]


def takes_several(project: Project, group: LabelGroup) -> bool:
    """Whether to propose several labels for an image.

    The default group allows several before anyone was asked. Until someone is, or an image has
    several, it gets one.
    """
    with project.reading() as connection:
        query = "SELECT 1 FROM label_groups WHERE id = ? AND multiple AND NOT multiple_chosen"
        default = group.id == group_known_as(connection, DEFAULT_GROUP)
        if default and connection.execute(query, (group.id,)).fetchone():
            return count_with_several(connection, group.id) > 0
    return group.multiple


def accepted_at(project: Project, group: int) -> float | None:
    """The least confidence of the group's last Accept."""
    with project.reading() as connection:
        query = "SELECT max(accepted_at) FROM label_groups WHERE id = ?"
        return connection.execute(query, (group,)).fetchone()[0]


def adopt_clusters(project: Project, group: str, clusters: Sequence[NamedImages]) -> int:
    """Make a category of each cluster, for images without a label in the group. Returns the group.

    The examples were seen by a person. The rest are guesses: predicted, but with no confidence.
    """
    made = counted(len(clusters), "category", "categories")
    with project.editing(f"Make {made} from clusters") as edit:
        owner, _ = _made(edit, Target(group))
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
    project: Project, group: int | None = None, scope: Scope = EVERYTHING
) -> int:
    """Make the predicted labels of a scope, in one group or all, a person's. Returns how many."""
    ids = _ids_in(project, scope)
    with project.editing("Confirm predicted labels") as edit:
        return _confirm(edit, _CHOSEN, _choice(group, ids))


def withdraw_predictions(
    project: Project, group: int | None = None, scope: Scope = EVERYTHING
) -> int:
    """Take off the predicted labels of a scope, in one group or all. Returns how many."""
    ids = _ids_in(project, scope)
    with project.editing("Withdraw predicted labels") as edit:
        return edit.execute(f"DELETE FROM labels WHERE {_CHOSEN}", _choice(group, ids)).rowcount


def count_predicted(project: Project, group: int, scope: Scope = EVERYTHING) -> int:
    ids = _ids_in(project, scope)
    with project.reading() as connection:
        query = f"SELECT count(*) FROM labels WHERE {_CHOSEN}"
        return connection.execute(query, _choice(group, ids)).fetchone()[0]


def group_labels(project: Project, group: int) -> GroupLabels:
    sources = (
        "labels WHERE origin != 'predicted' AND confidence IS NULL AND",
        "labels WHERE origin != 'predicted' AND confidence IS NOT NULL AND",
        "labels WHERE origin = 'predicted' AND confidence IS NOT NULL AND",
        "rejections WHERE",
        "checks WHERE",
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


def _made(
    connection: sqlite3.Connection, target: Target, labels: Iterable[str] = ()
) -> tuple[int, dict[str, int]]:
    """The target's group, and the categories that it and these labels name."""
    name = target.group
    group = group_known_as(connection, name) or insert_group(connection, name, multiple=False)
    if target.multiple:
        connection.execute(
            "UPDATE label_groups SET multiple = 1, multiple_chosen = 1 WHERE id = ?", (group,)
        )
    names = dict.fromkeys([*target.categories, *labels])
    return group, {one: category_for(connection, valid_name(one), group) for one in names}


def _store_sample(connection: sqlite3.Connection, group: int, sample: Sample) -> None:
    """One that is stored already adds nothing."""
    ids = {name: category_named(connection, name, group) for name in sample.categories}
    if multiple := sample.target.multiple:
        forget_single_label_checks(connection, group)
    pairs = [(one.image, ids[one.label]) for one in sample.labels if ids[one.label]]
    if new := connection.executemany("INSERT OR IGNORE INTO checks VALUES (?, ?)", pairs).rowcount:
        categories = id_list(list(filter(None, ids.values()))) if multiple else None
        connection.execute(
            "INSERT INTO checked_scopes VALUES (NULL, ?, ?, ?, ?)",
            (group, sample.chance * new / len(pairs), categories, sample.images),
        )


def _ids_in(project: Project, scope: Scope) -> list[int] | None:
    return None if scope.is_everything else scope_ids(project, scope)


def _choice(group: int | None, ids: Sequence[int] | None) -> Mapping[str, object]:
    return {"group": group, "ids": None if ids is None else id_list(ids)}
