"""Lists of things that deserve a second look: captions, labels and near-duplicates."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dtgui.metrics.left_out import caption_fits
from dtgui.metrics.neighbours import smallest
from dtgui.metrics.review import Doubt, doubtful_labels
from dtgui.metrics.training import CannotLearn
from dtgui.progress import Progress, Step, repeating, silent
from dtgui.project.images import all_labels, copy_pairs
from dtgui.project.project import Project
from dtgui.project.split import connected
from dtgui.workflow.meaning import Gloss, Meaning
from dtgui.workflow.search import Query
from dtgui.workflow.space import Space

MOST_LISTED = 200
MOST_VOTERS = 20_000  # labelled images that each label is checked against
MOST_JUDGES = 4000  # pairs that each caption is checked against


@dataclass(frozen=True, slots=True)
class OddCaption:
    image: int
    gloss: Gloss  # what the metric reads in the image instead


def odd_captions(meaning: Meaning, progress: Progress = silent) -> list[OddCaption]:
    """Images whose own text has least in common with what the other pairs predict for them."""
    members, histograms = meaning.space.members, meaning.space.metric.extractor.histograms
    features = meaning.features_of(members, progress)
    judged = [row for row, one in enumerate(members) if one.text and one.hash in features]
    fits, groups = np.full(len(members), np.inf), _random_groups(np.array(judged, int), MOST_JUDGES)
    for number, group in enumerate(groups):
        tick = repeating(progress, Step("Checking captions", number, len(groups)))
        images = features.take(features.slots([members[row].hash for row in group]), tick)
        texts = meaning.encoder.encode([members[row].text for row in group], tick)
        with suppress(CannotLearn):  # all alike, so none is odd
            fits[group] = caption_fits(images, texts, histograms=histograms, progress=tick)
    # A text of unknown words says nothing for or against its image.
    worst = smallest(
        np.where(np.isnan(fits), np.inf, fits), min(MOST_LISTED, -(-len(judged) // 10))
    )
    return [
        OddCaption(image, meaning.gloss(meaning.relevance(Query((image,)), progress), words=3))
        for image in meaning.space.ids[worst].tolist()
    ]


def labels_in_doubt(space: Space, progress: Progress = silent) -> list[Doubt]:
    """The most doubtful first, with image ids in place of rows."""
    by_image: dict[int, set[int]] = {}
    for image, category, _ in all_labels(space.project):
        by_image.setdefault(image, set()).add(category)
    doubts = []
    for group in _random_groups(space.rows_of(sorted(by_image)), MOST_VOTERS):
        ids = space.ids[group].tolist()
        vectors, labels = space.vectors(group, progress), [by_image[image] for image in ids]
        found = doubtful_labels(vectors, labels, np.arange(len(group)), progress)
        doubts += [one._replace(row=ids[one.row], witness=ids[one.witness]) for one in found]
    return sorted(doubts, key=lambda doubt: -doubt.votes)[:MOST_LISTED]


def near_duplicates(project: Project) -> list[list[int]]:
    """Groups of images that show one picture, each with the first that was imported first."""
    return connected(copy_pairs(project))


def _random_groups(rows: np.ndarray, most: int) -> list[np.ndarray]:
    """They keep the work linear; in each, a subject's density is the collection's."""
    shuffled = np.random.default_rng(0).permutation(rows)
    return np.array_split(shuffled, -(-len(rows) // most)) if len(rows) else []
