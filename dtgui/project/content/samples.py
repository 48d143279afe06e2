"""The images that a metric can use now, and what a metric would be trained on."""

import hashlib
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from dtgui.project.content.copies import with_copies_of_former
from dtgui.project.content.images import known_labels
from dtgui.project.project import Project
from dtgui.project.schema import REMOVED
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
            f" WHERE text NOT IN (SELECT text FROM images WHERE held_out AND removed != {REMOVED})"
            " ORDER BY text"
        )
        return [text for (text,) in rows]


def training_pairs(samples: Iterable[Sample], everything: bool) -> list[Sample]:
    """Ordered by content, so that the order of import does not change the result."""
    pairs = (one for one in samples if one.text and (everything or not one.held_out))
    return sorted(pairs, key=attrgetter("hash", "text"))


def training_digest(project: Project, pairs: Iterable[Sample]) -> str:
    """Changes exactly when training again would be given something else."""
    digest = hashlib.sha256(setting(project, "language").encode())
    for sample in pairs:
        digest.update(f"\0{sample.hash}{sample.text}".encode())
    for text in landmark_texts(project):
        digest.update(f"\0{text}".encode())
    return digest.hexdigest()[:32]


def training_labels(
    project: Project, group: int, samples: Iterable[Sample], everything: bool
) -> dict[Sample, tuple[int, ...]]:
    """The training images that a person has labelled in this group, ordered by content."""
    categories: dict[int, list[int]] = {}
    for image, category, _ in known_labels(project, group):
        categories.setdefault(image, []).append(category)
    usable = (one for one in samples if one.id in categories and (everything or not one.held_out))
    return {
        one: tuple(sorted(categories[one.id])) for one in sorted(usable, key=attrgetter("hash"))
    }


def labels_digest(project: Project, group: int, samples: Iterable[Sample], everything: bool) -> str:
    labels = training_labels(project, group, samples, everything)
    described = "".join(f"{sample.hash}{categories}" for sample, categories in labels.items())
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def families_of(project: Project, hashes: set[str], ids: set[int]) -> set[int]:
    """The families of the images with these contents or ids, removed images included."""
    with project.reading() as connection:
        hashes = with_copies_of_former(connection, hashes)
        rows = connection.execute("SELECT id, hash, family FROM images")
        return {family for image, digest, family in rows if digest in hashes or image in ids}
