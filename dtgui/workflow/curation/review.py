"""Lists of things that deserve a second look: captions, labels and near-duplicates."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dtgui.learners.left_out import caption_fits
from dtgui.learners.training import CannotLearn
from dtgui.progress import Progress, Step, repeating, silent
from dtgui.project.content.copies import copy_pairs
from dtgui.project.content.images import known_labels
from dtgui.project.content.split import connected
from dtgui.project.project import Project
from dtgui.scoring.neighbours import smallest
from dtgui.scoring.review import Doubt, doubtful_labels
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.by_image import Query
from dtgui.workflow.search.text_explainer import Gloss, TextExplainer, features_of

MOST_LISTED = 200
MOST_VOTERS = 20_000  # labelled images that each label is checked against
MOST_JUDGES = 4000  # pairs that each caption is checked against


@dataclass(frozen=True, slots=True)
class OddCaption:
    image: int
    gloss: Gloss  # what the metric reads in the image instead


def odd_captions(explainer: TextExplainer, progress: Progress = silent) -> list[OddCaption]:
    """Images whose own text has least in common with what the other pairs predict for them."""
    samples, histograms = explainer.index.samples, explainer.index.metric.extractor.histograms
    features = features_of(explainer.index, samples, progress)
    judged = [row for row, one in enumerate(samples) if one.text and one.hash in features]
    fits, groups = np.full(len(samples), np.inf), _random_groups(np.array(judged, int), MOST_JUDGES)
    for number, group in enumerate(groups):
        tick = repeating(progress, Step("Checking captions", number, len(groups)))
        images = features.take(features.slots([samples[row].hash for row in group]), tick)
        texts = explainer.encoder.encode([samples[row].text for row in group], tick)
        with suppress(CannotLearn):  # all alike, so none is odd
            fits[group] = caption_fits(images, texts, histograms=histograms, progress=tick)
    # A text of unknown words says nothing for or against its image.
    worst = smallest(
        np.where(np.isnan(fits), np.inf, fits), min(MOST_LISTED, -(-len(judged) // 10))
    )
    return [
        OddCaption(image, explainer.gloss(explainer.relevance(Query((image,)), progress), words=3))
        for image in explainer.index.ids[worst].tolist()
    ]


def labels_in_doubt(index: VectorIndex, progress: Progress = silent) -> list[Doubt]:
    """The most doubtful first, with image ids in place of rows."""
    by_image: dict[int, set[int]] = {}
    for image, category, _ in known_labels(index.project):
        by_image.setdefault(image, set()).add(category)
    doubts = []
    for group in _random_groups(index.rows_of(sorted(by_image)), MOST_VOTERS):
        ids = index.ids[group].tolist()
        vectors, labels = index.vectors(group, progress), [by_image[image] for image in ids]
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
