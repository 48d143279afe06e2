"""The user's edits of images: labels, text and membership. Each is one step of undo."""

import sqlite3
from collections.abc import Sequence

from dtgui.project.content.categories import category_for, group_of, name_of, valid_name
from dtgui.project.content.split import settle_sides
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list, storable
from dtgui.wording import counted


def toggle_label(project: Project, ids: Sequence[int], category: int) -> None:
    """Take the label off if all the images have it; otherwise give it to all, or confirm it."""
    with project.reading() as connection:
        (having,) = connection.execute(
            f"SELECT count(*) FROM labels WHERE category = ? AND image {IN_IDS}"
            " AND origin != 'predicted'",
            (category, id_list(ids)),
        ).fetchone()
    (remove_label if having == len(set(ids)) else add_label)(project, ids, category)


def add_label(project: Project, ids: Sequence[int], category: int) -> None:
    with project.editing(f"Label {_images(ids)} “{name_of(project, category)}”") as edit:
        give_label(edit, ids, category, "user")


def add_label_by_name(
    project: Project, ids: Sequence[int], name: str, group: int | None = None
) -> None:
    name = valid_name(name)
    with project.editing(f"Label {_images(ids)} “{name}”") as edit:
        give_label(edit, ids, category_for(edit, name, group), "user")


def remove_label(project: Project, ids: Sequence[int], category: int) -> None:
    with project.editing(f"Take “{name_of(project, category)}” off {_images(ids)}") as edit:
        edit.execute(
            f"DELETE FROM labels WHERE category = ? AND image {IN_IDS}", (category, id_list(ids))
        )


def accept_suggestions(project: Project, ids: Sequence[int], category: int) -> None:
    with project.editing(f"Accept {_images(ids)} as “{name_of(project, category)}”") as edit:
        give_label(edit, ids, category, "suggested")


def reject_suggestions(project: Project, ids: Sequence[int], category: int) -> None:
    with project.editing(f"Reject {_images(ids)} as “{name_of(project, category)}”") as edit:
        edit.execute(
            f"INSERT OR IGNORE INTO rejections SELECT id, ? FROM images WHERE id {IN_IDS}",
            (category, id_list(ids)),
        )


def set_text(project: Project, image: int, text: str) -> None:
    with project.editing("Edit text") as edit:
        write_text(edit, image, text)
        settle_sides(edit, [image])


def write_text(connection: sqlite3.Connection, image: int, text: str) -> None:
    connection.execute(
        "UPDATE images SET text = :text, text_edited = 1 WHERE id = :image AND text != :text",
        {"text": storable(text).strip(), "image": image},
    )


def remove_images(project: Project, ids: Sequence[int]) -> None:
    """Take images out of the project. Their files stay where they are."""
    with project.editing(f"Remove {_images(ids)}") as edit:
        edit.execute(f"UPDATE images SET removed = 1 WHERE id {IN_IDS}", (id_list(ids),))


def restore_images(project: Project, ids: Sequence[int]) -> None:
    with project.editing(f"Restore {_images(ids)}") as edit:
        edit.execute(f"UPDATE images SET removed = 0 WHERE id {IN_IDS}", (id_list(ids),))


def give_label(
    connection: sqlite3.Connection, ids: Sequence[int], category: int, origin: str
) -> None:
    """A person's label. In a single-choice group it replaces the one that an image had."""
    connection.execute(
        f"DELETE FROM labels WHERE image {IN_IDS} AND category IN (SELECT categories.id"
        " FROM categories JOIN label_groups ON label_group = label_groups.id"
        " WHERE label_group = ? AND categories.id != ? AND NOT multiple)",
        (id_list(ids), group_of(connection, category), category),
    )
    connection.execute(
        "INSERT INTO labels (image, category, origin) SELECT id, ?, ? FROM images"
        f" WHERE id {IN_IDS} ON CONFLICT"
        " DO UPDATE SET origin = 'suggested' WHERE origin = 'predicted'",
        (category, origin, id_list(ids)),
    )


def _images(ids: Sequence[int]) -> str:
    return counted(len(ids), "image")
