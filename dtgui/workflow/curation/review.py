"""Captions and labels that deserve a second look."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

import numpy as np

from dtgui.errors import DtguiError, warn
from dtgui.learners.base import CannotLearn
from dtgui.learners.preparation import caption_fits
from dtgui.progress import Progress, Step, repeating, silent
from dtgui.project.content.edits import found_fine, give_label, mark_fine, take_label
from dtgui.project.content.images import image_rows, known_categories
from dtgui.project.content.scope import EVERYTHING, Scope, scope_mask
from dtgui.project.project import Project
from dtgui.scoring.neighbours import smallest
from dtgui.scoring.review import caption_scores, doubtful_labels
from dtgui.wording import counted
from dtgui.workflow.curation.copies import CopyPair
from dtgui.workflow.index.extraction import tower_vectors
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.text_explainer import Gloss, TextExplainer

MOST_JUDGES = 4000  # pairs that each caption is checked against
MOST_READ = 400  # captions that a text tower reads, at about ten a second

MOST_VOTERS = 20_000  # labelled images that each label is checked against

MOST_LISTED = 200


@dataclass(frozen=True, slots=True)
class OddCaption:
    image: int
    gloss: Gloss  # what the metric reads in the image instead


def odd_captions(
    explainer: TextExplainer, progress: Progress = silent, scope: Scope = EVERYTHING
) -> list[OddCaption]:
    """Images whose text has least in common with what the other pairs predict, worst first.

    A text tower, if the features have one, gives a second opinion on the most doubtful.
    """
    index, samples = explainer.index, explainer.index.samples
    features = index.feature_rows(progress)

    judged = np.flatnonzero(samples.has_text & (features.slots >= 0))
    fits = np.full(len(samples), np.nan)
    groups = random_groups(judged, MOST_JUDGES)
    for number, group in enumerate(groups):
        tick = repeating(progress, Step("Checking captions", number, len(groups)))
        images = features.take(group, tick)
        texts = explainer.encoder.encode([samples[row].text for row in group], tick)
        with suppress(CannotLearn):  # all alike, so none is odd
            histograms = index.metric.extractor.histograms
            fits[group] = caption_fits(images, texts, histograms=histograms, progress=tick)
    fine = found_fine(index.project, "caption")
    judged = judged[scope_mask(index.project, scope, index.ids[judged], progress)]
    rows = judged[[(samples[row].id, samples[row].text) not in fine for row in judged]]
    scores = fits[rows]
    if len(rows) and (tower := index.metric.extractor.text_tower()):
        # Unknown words say nothing to the first check, so such a text takes a middle place.
        middle = float(np.nanmedian(scores)) if np.isfinite(scores).any() else 0
        read = rows[smallest(np.nan_to_num(scores, nan=middle), MOST_READ)]
        own, rivals = (
            features.take(some, progress)[:, tower.columns] for some in (read, groups[0])
        )
        try:
            said = tower_vectors(
                index.project, index.metric.extractor, samples.texts[read], progress
            )
            rows, scores = read, caption_scores(fits[read], (said, own, rivals), middle)
        except DtguiError as error:
            warn(f"The captions were checked by your own words alone. {error}")
    worst = rows[
        smallest(np.nan_to_num(scores, nan=np.inf), min(MOST_LISTED, -(-len(judged) // 10)))
    ]
    return [
        OddCaption(image, explainer.gloss(explainer.relevance([image], progress), words=3))
        for image in index.ids[worst].tolist()
    ]


def captions_still_open(project: Project, found: Sequence[OddCaption]) -> list[OddCaption]:
    fine, rows = found_fine(project, "caption"), image_rows(project, [one.image for one in found])
    waiting = {row.id for row in rows if not row.removed and (row.id, row.text) not in fine}
    return [one for one in found if one.image in waiting]


def mark_captions_fine(project: Project, found: Sequence[OddCaption]) -> None:
    rows = image_rows(project, [one.image for one in found])
    mark_fine(project, "caption", [(row.id, row.text) for row in rows])


# Labels that an image's neighbours dispute.


@dataclass(frozen=True, slots=True)
class DoubtfulLabel:
    image: int
    categories: frozenset[int]  # those that it has in the group
    rival: int  # the category that its neighbours have instead
    votes: int
    witness: int  # the nearest image with that category


def labels_in_doubt(
    index: VectorIndex, group: int | None, progress: Progress = silent, scope: Scope = EVERYTHING
) -> list[DoubtfulLabel]:
    """Those of one label group, the most doubtful first. Images outside the scope vote too."""
    by_image = known_categories(index.project, group)
    doubts, asked = [], scope_mask(index.project, scope, index.ids, progress)
    for rows in random_groups(index.rows_of(sorted(by_image)), MOST_VOTERS):
        ids = index.ids[rows].tolist()
        vectors, labels = index.vectors(rows, progress), [by_image[image] for image in ids]
        doubts += [
            DoubtfulLabel(ids[row], frozenset(labels[row]), rival, votes, ids[witness])
            for row, rival, votes, witness in doubtful_labels(
                vectors, labels, np.flatnonzero(asked[rows]), progress
            )
        ]
    doubts.sort(key=lambda doubt: -doubt.votes)
    return doubts_still_open(index.project, doubts)[:MOST_LISTED]


def doubts_still_open(project: Project, doubts: Sequence[DoubtfulLabel]) -> list[DoubtfulLabel]:
    fine = found_fine(project, "label")
    rows = image_rows(project, [one.image for one in doubts])
    has = {row.id: row.known for row in rows if not row.removed}
    return [
        one
        for one in doubts
        if one.categories <= has.get(one.image, set())
        and one.rival not in has[one.image]
        and not all((one.image, str(category)) in fine for category in one.categories)
    ]


def replace_labels(project: Project, doubts: Sequence[DoubtfulLabel]) -> None:
    """The new labels count as suggestions that a person accepted, as the metric proposed them."""
    with project.editing(f"Replace the label of {counted(len(doubts), 'image')}") as edit:
        for one in doubts:
            for category in one.categories:
                take_label(edit, [one.image], category)
            give_label(edit, [one.image], one.rival, "suggested")


def mark_labels_fine(project: Project, doubts: Sequence[DoubtfulLabel]) -> None:
    mark_fine(project, "label", [(one.image, held) for one in doubts for held in one.categories])


def pairs_in(project: Project, scope: Scope, pairs: Sequence[CopyPair]) -> list[CopyPair]:
    """Those of which either image is in the scope, as its twin often lies elsewhere."""
    ids = np.array([pair[:2] for pair in pairs], int).ravel()
    inside = scope_mask(project, scope, ids)
    return list(compress(pairs, inside[::2] | inside[1::2]))


# How the checks stay linear in the size of the collection.


def random_groups(rows: np.ndarray, most: int) -> list[np.ndarray]:
    """In each group, a subject's density is the collection's."""
    shuffled = np.random.default_rng(0).permutation(rows)
    return np.array_split(shuffled, -(-len(rows) // most)) if len(rows) else []
