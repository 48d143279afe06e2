"""What a person has looked at on the Review page and found to be fine."""

from collections.abc import Sequence
from typing import Literal

from dtgui.project.project import Project
from dtgui.wording import counted

# A judgement is about an image and its subject: a caption's text, a label's category, or the
# image that it seems a copy of. So it lapses when the caption or the label changes.
Kind = Literal["caption", "label", "copy"]
_NOUNS = {"caption": "caption", "label": "label", "copy": "pair"}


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
