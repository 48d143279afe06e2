"""Label groups: named sets of categories, such as a product's type and its colour."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from dtgui.errors import DtguiError
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.record import DEFAULT_GROUP, KEYWORD_GROUP, clean_label, label_key
from dtgui.wording import quoted

_KEYWORDS = f"(SELECT label_group FROM label_group_names WHERE key = '{KEYWORD_GROUP}')"


@dataclass(frozen=True, slots=True)
class LabelGroup:
    id: int
    name: str
    multiple: bool  # whether an image may have several of its categories


def list_groups(project: Project) -> list[LabelGroup]:
    """Oldest first, but the keywords last, so that they are the default only if they are alone."""
    with project.reading() as connection:
        rows = connection.execute(
            f"SELECT id, name, multiple FROM label_groups ORDER BY id IS {_KEYWORDS}, id"
        )
        return [LabelGroup(group, name, bool(multiple)) for group, name, multiple in rows]


def choose_group(project: Project, name: str | None = None) -> LabelGroup | None:
    """The group with this name or, without a name, the first. None if there is no group."""
    groups = list_groups(project)
    if name is None:
        return next(iter(groups), None)
    for group in groups:
        if label_key(group.name) == label_key(name):
            return group
    others = f"It has {quoted([one.name for one in groups])}." if groups else "It has no labels."
    raise DtguiError(f"{project.name} has no label group “{name}”. {others}")


def keyword_group(project: Project) -> LabelGroup | None:
    """The group of the photos' own keywords, whatever it is called now."""
    with project.reading() as connection:
        known = group_known_as(connection, KEYWORD_GROUP)
    return next((group for group in list_groups(project) if group.id == known), None)


def group_known_as(connection: sqlite3.Connection, name: str) -> int | None:
    """The group that has this name, or had it before a rename."""
    row = connection.execute(
        "SELECT label_group FROM label_group_names WHERE key = ?", (label_key(name),)
    ).fetchone()
    return row and row[0]


def group_known_by(project: Project, names: Iterable[str]) -> dict[str, str]:
    """For each name, the key of what its group is called now, after any rename."""
    now = {group.id: group.name for group in list_groups(project)}
    with project.reading() as connection:
        return {one: label_key(now.get(group_known_as(connection, one) or 0, one)) for one in names}


def insert_group(
    connection: sqlite3.Connection, name: str, multiple: bool, chosen: bool = False
) -> int:
    """If its kind is not `chosen` by the user, an import may change it."""
    (group,) = connection.execute(
        "INSERT INTO label_groups (name, multiple, multiple_chosen) VALUES (?, ?, ?) RETURNING id",
        (name, multiple, chosen),
    ).fetchone()
    _claim_name(connection, name, group)
    return group


def first_group(connection: sqlite3.Connection) -> int:
    """Where a new category goes if no group is named. It is made if the project has none."""
    query = f"SELECT min(id) FROM label_groups WHERE id IS NOT {_KEYWORDS}"
    (group,) = connection.execute(query).fetchone()
    return group or insert_group(connection, DEFAULT_GROUP, multiple=True)


def count_with_several(connection: sqlite3.Connection, group: int) -> int:
    """How many images have more than one of a group's categories."""
    return connection.execute(
        "SELECT count(*) FROM (SELECT 1 FROM labels JOIN categories ON category = id"
        " WHERE label_group = ? GROUP BY image HAVING count(*) > 1)",
        (group,),
    ).fetchone()[0]


def add_group(project: Project, name: str, multiple: bool) -> int:
    name = _free_name(project, name)
    with project.editing(f"Add group “{name}”") as edit:
        return insert_group(edit, name, multiple, chosen=True)


def rename_group(project: Project, group: LabelGroup, name: str) -> None:
    name = _free_name(project, name, group)
    with project.editing(f"Rename “{group.name}” to “{name}”") as edit:
        edit.execute("UPDATE label_groups SET name = ? WHERE id = ?", (name, group.id))
        _claim_name(edit, name, group.id)


def set_multiple(project: Project, group: LabelGroup, multiple: bool) -> None:
    """A group becomes single-choice only if that costs no image a label."""
    kind = "multiple-choice" if multiple else "single-choice"
    with project.editing(f"Make “{group.name}” {kind}") as edit:
        if not multiple and (several := count_with_several(edit, group.id)):
            raise DtguiError(
                f"“{group.name}” cannot be single-choice: {several:,} of the images have several "
                "of its categories. Leave each with one first."
            )
        edit.execute(
            "UPDATE label_groups SET multiple = ?, multiple_chosen = 1 WHERE id = ?",
            (multiple, group.id),
        )


def _free_name(project: Project, name: str, own: LabelGroup | None = None) -> str:
    name = clean_label(storable(name))
    if not name:
        raise DtguiError("A group needs a name.")
    others = (one for one in list_groups(project) if own is None or one.id != own.id)
    if any(label_key(one.name) == label_key(name) for one in others):
        raise DtguiError(f"There is already a group “{name}”.")
    return name


def _claim_name(connection: sqlite3.Connection, name: str, group: int) -> None:
    connection.execute(
        "INSERT INTO label_group_names VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET label_group = excluded.label_group",
        (label_key(name), group),
    )
