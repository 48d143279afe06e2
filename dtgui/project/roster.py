"""The images that a metric can use now, and what a metric would be trained on."""

import hashlib
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from dtgui.project.project import Project
from dtgui.project.settings import setting


class Member(NamedTuple):
    id: int
    path: str
    hash: str
    text: str
    family: int
    held_out: bool


def roster(project: Project) -> list[Member]:
    """Every image that is in the project and on disk, by rising id."""
    with project.reading() as connection:
        rows = connection.execute(
            "SELECT id, path, hash, text, family, held_out FROM images"
            " WHERE NOT removed AND NOT missing ORDER BY id"
        )
        return list(map(Member._make, rows))


def sides(project: Project) -> list[tuple[int, str, bool]]:
    """The id and hash of every image, on disk or not, and whether it is held out."""
    with project.reading() as connection:
        query = "SELECT id, hash, held_out FROM images WHERE NOT removed"
        return connection.execute(query).fetchall()


def landmark_texts(project: Project) -> list[str]:
    """The texts that have no image, less any that is also the caption of a held-out one."""
    with project.reading() as connection:
        rows = connection.execute(
            "SELECT DISTINCT text FROM lone_texts"
            " WHERE text NOT IN (SELECT text FROM images WHERE held_out AND NOT removed)"
            " ORDER BY text"
        )
        return [text for (text,) in rows]


def training_pairs(members: Iterable[Member], everything: bool) -> list[Member]:
    """Ordered by content, so that the order of import does not change the result."""
    piles: dict[str, list[Member]] = {}  # one sort of 70,000 would hold the GIL for 0.1 s
    for member in members:
        if member.text and (everything or not member.held_out):
            piles.setdefault(member.hash[0], []).append(member)
    by_content = attrgetter("hash", "text")
    return [one for first in sorted(piles) for one in sorted(piles[first], key=by_content)]


def training_digest(project: Project, pairs: Iterable[Member]) -> str:
    """Changes exactly when training again would be given something else."""
    digest = hashlib.sha256(setting(project, "language").encode())
    for member in pairs:
        digest.update(f"\0{member.hash}{member.text}".encode())
    for text in landmark_texts(project):
        digest.update(f"\0{text}".encode())
    return digest.hexdigest()[:32]


def families_of(project: Project, hashes: set[str], ids: set[int]) -> set[int]:
    """The families of the images with these contents or ids, removed images included."""
    with project.reading() as connection:
        rows = connection.execute("SELECT id, hash, family FROM images")
        return {family for image, digest, family in rows if digest in hashes or image in ids}
