"""The user's edits of images: labels, text and membership. Each is one step of undo."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Literal

from dtgui.project.content.categories import category_for, group_of, name_of, valid_name
from dtgui.project.content.split import settle_sides
from dtgui.project.project import Project
from dtgui.project.schema import REMOVED
from dtgui.project.sql import IN_IDS, id_list, storable
from dtgui.wording import counted

_NOTE_CHOICES = """
INSERT OR IGNORE INTO chosen_groups SELECT image, label_group FROM labels
CROSS JOIN categories ON categories.id = category
CROSS JOIN label_groups ON label_groups.id = label_group
WHERE +origin IN ('user', 'suggested') AND NOT multiple
"""

Replaced = dict[int, int]  # categories that a new label took off, and from how many images

# A judgement is about an image and its subject: a caption's text, a label's category, or the
# image that it seems a copy of. So it lapses when the caption or the label changes.
Kind = Literal["caption", "label", "copy"]
_NOUNS = {"caption": "caption", "label": "label", "copy": "pair"}


def toggle_label(project: Project, ids: Sequence[int], category: int) -> Replaced:
    """Take the label off if all the images have it; otherwise give it to all, or confirm it."""
    with project.reading() as connection:
        (having,) = connection.execute(
            f"SELECT count(*) FROM labels WHERE category = ? AND image {IN_IDS}"
            " AND origin != 'predicted'",
            (category, id_list(ids)),
        ).fetchone()
    if having < len(set(ids)):
        return add_label(project, ids, category)
    remove_label(project, ids, category)
    return {}


def add_label(project: Project, ids: Sequence[int], category: int) -> Replaced:
    with project.editing(f"Label {_images(ids)} “{name_of(project, category)}”") as edit:
        return give_label(edit, ids, category, "user")


def add_label_by_name(
    project: Project, ids: Sequence[int], name: str, group: int | None = None
) -> Replaced:
    name = valid_name(name)
    with project.editing(f"Label {_images(ids)} “{name}”") as edit:
        return give_label(edit, ids, category_for(edit, name, group), "user")


def remove_label(project: Project, ids: Sequence[int], category: int) -> None:
    with project.editing(f"Take “{name_of(project, category)}” off {_images(ids)}") as edit:
        take_label(edit, ids, category)


def accept_suggestions(project: Project, ids: Sequence[int], category: int) -> Replaced:
    with project.editing(f"Accept {_images(ids)} as “{name_of(project, category)}”") as edit:
        return give_label(edit, ids, category, "suggested")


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
        query = f"UPDATE images SET removed = removed | {REMOVED} WHERE id {IN_IDS}"
        edit.execute(query, (id_list(ids),))


def restore_images(project: Project, ids: Sequence[int]) -> None:
    with project.editing(f"Restore {_images(ids)}") as edit:
        query = f"UPDATE images SET removed = removed & ~{REMOVED} WHERE id {IN_IDS}"
        edit.execute(query, (id_list(ids),))


def give_label(
    connection: sqlite3.Connection, ids: Sequence[int], category: int, origin: str
) -> Replaced:
    """A person's label. In a single-choice group it replaces the one that an image had."""
    group, images = group_of(connection, category), id_list(ids)
    others = connection.execute(
        "SELECT category, sum(origin != 'predicted') FROM labels"
        " CROSS JOIN categories ON categories.id = category"
        " CROSS JOIN label_groups ON label_groups.id = label_group"
        f" WHERE image {IN_IDS} AND label_group = ? AND category != ? AND NOT multiple"
        " GROUP BY +category",
        (images, group, category),
    ).fetchall()
    for other, _ in others:
        take_label(connection, ids, other)
    connection.execute(
        f"DELETE FROM removed_labels WHERE category = ? AND image {IN_IDS}", (category, images)
    )
    connection.execute(
        "INSERT INTO labels (image, category, origin) SELECT id, ?, ? FROM images"
        f" WHERE id {IN_IDS} ON CONFLICT"
        " DO UPDATE SET origin = 'suggested' WHERE origin = 'predicted'",
        (category, origin, images),
    )
    connection.execute(f"{_NOTE_CHOICES} AND image {IN_IDS}", (images,))
    return {other: count for other, count in others if count}


def take_label(connection: sqlite3.Connection, ids: Sequence[int], category: int) -> None:
    """A person's removal of a label, which no import undoes."""
    having, values = f"FROM labels WHERE +category = ? AND image {IN_IDS}", (category, id_list(ids))
    connection.execute(
        f"INSERT OR IGNORE INTO removed_labels SELECT image, category {having}"
        " AND origin != 'predicted'",
        values,
    )
    connection.execute(f"DELETE {having}", values)


def restore_predictions(
    connection: sqlite3.Connection, predictions: Iterable[tuple[int, int, float | None]]
) -> None:
    """Each is an image, a category and a confidence. A label that is there already stays."""
    connection.executemany(
        "INSERT OR IGNORE INTO labels (image, category, origin, confidence)"
        " VALUES (?, ?, 'predicted', ?)",
        predictions,
    )


def note_chosen_groups(connection: sqlite3.Connection) -> None:
    """Have all the labels that people gave in single-choice groups hold against the sources."""
    connection.execute(_NOTE_CHOICES)


def _images(ids: Sequence[int]) -> str:
    return counted(len(ids), "image")


# What a person has looked at on the Review page and found to be fine.


def mark_fine(project: Project, kind: Kind, subjects: Sequence[tuple[int, object]]) -> None:
    with project.editing(f"Mark {counted(len(subjects), _NOUNS[kind])} as fine") as edit:
        edit.executemany(
            "INSERT OR IGNORE INTO reviewed VALUES (?, ?, ?)",
            ((image, kind, str(subject)) for image, subject in subjects),
        )


def found_fine(project: Project, kind: Kind) -> set[tuple[int, str]]:
    with project.reading() as connection:
        return set(
            connection.execute("SELECT image, subject FROM reviewed WHERE kind = ?", (kind,))
        )
