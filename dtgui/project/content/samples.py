"""The images that a metric can use now, and what a metric would be trained on."""

import hashlib
import json

import numpy as np

from dtgui.project.content.copies import with_copies_of_former
from dtgui.project.content.listing.images import known_labels
from dtgui.project.content.sample_table import Sample, Samples
from dtgui.project.project import Project
from dtgui.project.schema import REMOVED
from dtgui.project.settings import setting
from dtgui.project.sql import IN_IDS, id_list

MOST_PAIRS = 100_000  # that a run learns from, for each source. More would only cost memory

_USABLE = (
    "SELECT id, path, hash, text, family, held_out FROM images WHERE NOT removed AND NOT missing"
)


def list_samples(project: Project) -> Samples:
    """Every image that is in the project and on disk, by rising id."""
    with project.reading() as connection:
        return Samples.of(connection.execute(f"{_USABLE} ORDER BY id"))


def refreshed_samples(project: Project, earlier: Samples, revision: int) -> Samples:
    """As `list_samples`, from its answer at a revision of `images`. An edit reads only its rows."""
    ids = project.history.images_changed_since(revision)
    if ids is None:
        return list_samples(project)
    with project.reading() as connection:
        query = f"{_USABLE} AND id {IN_IDS} ORDER BY id"
        changed = Samples.of(connection.execute(query, (id_list(ids),)))
    same_images = np.array_equal(earlier.ids[earlier.rows_of(sorted(ids))], changed.ids)
    return earlier.updated(changed) if same_images else list_samples(project)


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


def usable_pairs(samples: Samples, everything: bool) -> np.ndarray:
    """Which images have a text that may be learned from."""
    return samples.has_text & (everything | ~samples.held_out)


def training_pairs(samples: Samples, everything: bool) -> Samples:
    """Ordered by content, so that the order of import does not change the result."""
    pairs = samples[samples.first_by_content(usable_pairs(samples, everything), MOST_PAIRS)]
    if (pairs.hashes[1:] != pairs.hashes[:-1]).all():
        return pairs
    return pairs[np.lexsort((pairs.texts, pairs.hashes))]


def training_digest(project: Project, pairs: Samples) -> str:
    """Changes exactly when training again would be given something else."""
    digest = hashlib.sha256(setting(project, "language").encode())
    for content, text in zip(pairs.hashes.tolist(), pairs.texts.tolist(), strict=True):
        digest.update(b"\0" + content + text.encode())
    for text in landmark_texts(project):
        digest.update(f"\0{text}".encode())
    return digest.hexdigest()[:32]


def training_labels(
    project: Project, group: int, samples: Samples, everything: bool
) -> dict[Sample, tuple[int, ...]]:
    """The training images that a person has labelled in this group, ordered by content."""
    categories: dict[int, list[int]] = {}
    for image, category, _ in known_labels(project, group):
        categories.setdefault(image, []).append(category)
    usable = np.isin(samples.ids, list(categories)) & (everything | ~samples.held_out)
    examples = samples[samples.first_by_content(usable, MOST_PAIRS)]
    return {one: tuple(sorted(categories[one.id])) for one in examples}


def labels_digest(project: Project, group: int, samples: Samples, everything: bool) -> str:
    labels = training_labels(project, group, samples, everything)
    described = "".join(f"{sample.hash}{categories}" for sample, categories in labels.items())
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def families_of(project: Project, hashes: set[str], ids: set[int]) -> set[int]:
    """The families of the images with these contents or ids, removed images included."""
    with project.reading() as connection:
        hashes = with_copies_of_former(connection, hashes)
        rows = connection.execute(
            f"SELECT family FROM images WHERE hash {IN_IDS} OR id {IN_IDS}",
            (json.dumps(sorted(hashes)), id_list(ids)),
        )
        return {family for (family,) in rows}
