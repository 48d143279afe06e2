"""Captions that may belong to another picture."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dtgui.errors import DtguiError, warn
from dtgui.learners.left_out import caption_fits
from dtgui.learners.training import CannotLearn
from dtgui.progress import Progress, Step, repeating, silent
from dtgui.project.cache.vector_store import open_store
from dtgui.project.content.listing.images import image_rows
from dtgui.project.content.reviewed import found_fine, mark_fine
from dtgui.project.project import Project
from dtgui.scoring.neighbours import smallest
from dtgui.scoring.review import caption_scores
from dtgui.workflow.curation.review.sampling import MOST_LISTED, random_groups
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.by_image import Query
from dtgui.workflow.search.text_explainer import Gloss, TextExplainer, features_of

MOST_JUDGES = 4000  # pairs that each caption is checked against
MOST_READ = 400  # captions that a text tower reads, at about ten a second
_READ_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class OddCaption:
    image: int
    gloss: Gloss  # what the metric reads in the image instead


def odd_captions(explainer: TextExplainer, progress: Progress = silent) -> list[OddCaption]:
    """Images whose text has least in common with what the other pairs predict, worst first.

    A text tower, if the features have one, gives a second opinion on the most doubtful.
    """
    index, samples = explainer.index, explainer.index.samples
    features = features_of(index, samples, progress)

    def features_at(rows: np.ndarray, tick: Progress) -> np.ndarray:
        return features.rows_for(samples.hashes[rows], tick)

    judged = np.flatnonzero(samples.has_text & (features.slots(samples.hashes) >= 0))
    fits = np.full(len(samples), np.nan)
    groups = random_groups(judged, MOST_JUDGES)
    for number, group in enumerate(groups):
        tick = repeating(progress, Step("Checking captions", number, len(groups)))
        images = features_at(group, tick)
        texts = explainer.encoder.encode([samples[row].text for row in group], tick)
        with suppress(CannotLearn):  # all alike, so none is odd
            histograms = index.metric.extractor.histograms
            fits[group] = caption_fits(images, texts, histograms=histograms, progress=tick)
    fine = found_fine(index.project, "caption")
    rows = judged[[(samples[row].id, samples[row].text) not in fine for row in judged]]
    scores = fits[rows]
    if len(rows) and (tower := index.metric.extractor.text_tower()):
        # Unknown words say nothing to the first check, so such a text takes a middle place.
        middle = float(np.nanmedian(scores)) if np.isfinite(scores).any() else 0
        read = rows[smallest(np.nan_to_num(scores, nan=middle), MOST_READ)]
        own, rivals = (features_at(some, progress)[:, tower.columns] for some in (read, groups[0]))
        try:
            said = tower_vectors(index, [samples[row].text for row in read], progress)
            rows, scores = read, caption_scores(fits[read], (said, own, rivals), middle)
        except DtguiError as error:
            warn(f"The captions were checked by your own words alone. {error}")
    worst = rows[
        smallest(np.nan_to_num(scores, nan=np.inf), min(MOST_LISTED, -(-len(judged) // 10)))
    ]
    return [
        OddCaption(image, explainer.gloss(explainer.relevance(Query((image,)), progress), words=3))
        for image in index.ids[worst].tolist()
    ]


def captions_still_open(project: Project, found: Sequence[OddCaption]) -> list[OddCaption]:
    fine, rows = found_fine(project, "caption"), image_rows(project, [one.image for one in found])
    waiting = {row.id for row in rows if not row.removed and (row.id, row.text) not in fine}
    return [one for one in found if one.image in waiting]


def mark_captions_fine(project: Project, found: Sequence[OddCaption]) -> None:
    rows = image_rows(project, [one.image for one in found])
    mark_fine(project, "caption", [(row.id, row.text) for row in rows])


def tower_vectors(index: VectorIndex, texts: list[str], progress: Progress = silent) -> np.ndarray:
    """The texts as the run's text tower reads them. Each is read once, and kept in the cache."""
    encoder = index.metric.extractor
    tower = encoder.text_tower()
    assert tower is not None
    store = open_store(index.project, f"captions/{encoder.key()}", tower.dimensions)
    keys = [hashlib.sha256(text.encode()).hexdigest()[:32] for text in texts]
    due = [pair for pair in dict(zip(keys, texts, strict=True)).items() if pair[0] not in store]
    for start in range(0, len(due), _READ_AT_ONCE):
        part = dict(due[start : start + _READ_AT_ONCE])
        tick = repeating(progress, Step("Reading captions", start, len(due)))
        store.add(list(part), tower.encode(list(part.values()), tick))
    return store.take(store.slots(keys))
