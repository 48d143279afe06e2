"""Lists of things that deserve a second look: captions, labels and near-duplicates."""

from dataclasses import dataclass

import numpy as np

from dtgui.metrics.neighbours import smallest
from dtgui.metrics.review import Doubt, doubtful_labels
from dtgui.progress import Progress, Step, silent
from dtgui.project.images import all_labels, copy_pairs
from dtgui.project.project import Project
from dtgui.project.split import connected
from dtgui.workflow.meaning import Gloss, Meaning
from dtgui.workflow.space import Space

MOST_LISTED = 200
MOST_VOTERS = 20_000  # labelled images that each label is checked against
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class OddCaption:
    image: int
    gloss: Gloss  # what the metric reads in the image instead


def odd_captions(meaning: Meaning, progress: Progress = silent) -> list[OddCaption]:
    """Images whose own text has least in common with the landmark texts that fit them."""
    space = meaning.space
    topics, lengths = meaning.topics(progress)
    rows = np.flatnonzero([bool(member.text) for member in space.members])
    fits = np.full(len(topics), np.inf)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        step = Step("Checking captions", start, len(rows))
        part = rows[start : start + _ROWS_AT_ONCE]
        texts = [space.members[row].text for row in part]
        own = meaning.encoder.encode(texts, lambda _, step=step: progress(step))  # type: ignore[misc]
        own_lengths = np.sqrt(own.power(2) @ np.ones(own.shape[1]))
        overlaps = (own @ meaning.landmark_words.T).toarray()
        products = (overlaps * meaning.relevance_of_topics(topics[part])).sum(axis=1)
        # A text of unknown words says nothing for or against its image.
        judged = overlaps.any(axis=1) & (lengths[part] > 0)
        fits[part[judged]] = products[judged] / (own_lengths * lengths[part])[judged]
    worst = smallest(fits, min(MOST_LISTED, -(-len(rows) // 10)))
    return [
        OddCaption(int(space.ids[row]), meaning.gloss(relevance, words=3))
        for row, relevance in zip(worst, meaning.relevance_of_topics(topics[worst]), strict=True)
    ]


def labels_in_doubt(space: Space, progress: Progress = silent) -> list[Doubt]:
    """The most doubtful first, with image ids in place of rows."""
    by_image: dict[int, set[int]] = {}
    for image, category, _ in all_labels(space.project):
        by_image.setdefault(image, set()).add(category)
    rows = np.random.default_rng(0).permutation(space.rows_of(sorted(by_image)))
    doubts = []
    # Random groups keep the work linear; in each, a category's density is the collection's.
    for group in np.array_split(rows, max(1, -(-len(rows) // MOST_VOTERS))):
        ids = space.ids[group].tolist()
        vectors, labels = space.vectors(group, progress), [by_image[image] for image in ids]
        found = doubtful_labels(vectors, labels, np.arange(len(group)), progress)
        doubts += [one._replace(row=ids[one.row], witness=ids[one.witness]) for one in found]
    return sorted(doubts, key=lambda doubt: -doubt.votes)[:MOST_LISTED]


def near_duplicates(project: Project) -> list[list[int]]:
    """Groups of images that show one picture, each with the first that was imported first."""
    return connected(copy_pairs(project))
