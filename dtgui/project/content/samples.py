"""The images that a metric can use now, and what a metric would be trained on."""

import hashlib
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from dtgui.project.project import Project
from dtgui.project.settings import setting


class Sample(NamedTuple):
    id: int
    path: str
    hash: str
    text: str
    family: int
    held_out: bool


def list_samples(project: Project) -> list[Sample]:
    """Every image that is in the project and on disk, by rising id."""
    with project.reading() as connection:
        rows = connection.execute(
            "SELECT id, path, hash, text, family, held_out FROM images"
            " WHERE NOT removed AND NOT missing ORDER BY id"
        )
        return list(map(Sample._make, rows))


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


def training_pairs(samples: Iterable[Sample], everything: bool) -> list[Sample]:
    """Ordered by content, so that the order of import does not change the result."""
    piles: dict[str, list[Sample]] = {}  # one sort of 70,000 would hold the GIL for 0.1 s
    for sample in samples:
        if sample.text and (everything or not sample.held_out):
            piles.setdefault(sample.hash[0], []).append(sample)
    by_content = attrgetter("hash", "text")
    return [one for first in sorted(piles) for one in sorted(piles[first], key=by_content)]


def training_digest(project: Project, pairs: Iterable[Sample]) -> str:
    """Changes exactly when training again would be given something else."""
    digest = hashlib.sha256(setting(project, "language").encode())
    for sample in pairs:
        digest.update(f"\0{sample.hash}{sample.text}".encode())
    for text in landmark_texts(project):
        digest.update(f"\0{text}".encode())
    return digest.hexdigest()[:32]


def families_of(project: Project, hashes: set[str], ids: set[int]) -> set[int]:
    """The families of the images with these contents or ids, removed images included."""
    with project.reading() as connection:
        rows = connection.execute("SELECT id, hash, family FROM images")
        return {family for image, digest, family in rows if digest in hashes or image in ids}
