"""The list of a project's fitted image encoders."""

from typing import NamedTuple

from dtgui.project.project import Project


class StoredEncoder(NamedTuple):
    id: str
    features: str  # as a recipe names them
    images: int  # that it was fitted on
    saw_held_out: bool


def list_encoders(project: Project) -> list[StoredEncoder]:
    """Oldest first. One is listed before its extraction starts, and may have no run yet."""
    with project.reading() as connection:
        rows = connection.execute(
            "SELECT id, features, images, saw_held_out FROM encoders ORDER BY position"
        )
        return [StoredEncoder(key, name, images, bool(saw)) for key, name, images, saw in rows]


def record_encoder(project: Project, encoder: StoredEncoder) -> None:
    with project.editing(None) as edit:
        edit.execute(
            "REPLACE INTO encoders (id, features, images, saw_held_out) VALUES (?, ?, ?, ?)",
            encoder,
        )
