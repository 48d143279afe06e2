"""Clusters of the collection under a run, each named in the words of its images' texts."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from dtgui.learners.linalg import chunks
from dtgui.learners.transform_graph import unit
from dtgui.progress import Step
from dtgui.scoring.labelling.clusters import cluster_centres, telling_words
from dtgui.scoring.neighbours import squared_norms
from dtgui.workflow.curation.predicting.keywords import keywords_of
from dtgui.workflow.curation.predicting.predictions import ROWS_AT_ONCE
from dtgui.workflow.curation.predicting.views import ImageViews

CLUSTER_GROUP = "clusters"
MOST_CLUSTERS = 100
EXAMPLES = 6  # the most typical images, which a person sees when making a cluster a category
_SAMPLE, _TEXTS, _WORDS = 5000, 5000, 4
_STAGE = "Finding clusters"


@dataclass(frozen=True, slots=True)
class Cluster:
    name: str  # unlike every other cluster's
    words: list[str]  # that set it apart; none if its images have no text
    images: list[int]  # the most typical first


def find_clusters(views: ImageViews, count: int | None = None) -> list[Cluster]:
    """The largest first. Without a `count`, the one that suits the collection best."""
    index, progress = views.index, views.progress
    sample = index.vectors(np.sort(views.order[:_SAMPLE]))
    mean = sample.mean(axis=0)
    centres = cluster_centres(unit(sample - mean), count, lambda: progress(Step(_STAGE)))
    rows = np.arange(len(index.ids))
    cluster_of, costs = np.empty_like(rows), np.empty(len(rows))
    for part in chunks(len(rows), ROWS_AT_ONCE):
        progress(Step(_STAGE, part.start, len(rows)))
        distances = squared_norms(centres) - 2 * unit(index.vectors(rows[part]) - mean) @ centres.T
        cluster_of[part], costs[part] = distances.argmin(axis=1), distances.min(axis=1)
    described = views.first_of(views.has_text, _TEXTS)
    texts = [index.samples[row].text for row in described]
    keywords, has = keywords_of(index.project, texts, [()] * len(texts), fewest=2)
    typical_first, sizes = np.argsort(costs, kind="stable"), np.bincount(cluster_of)
    clusters: list[Cluster] = []
    for one in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        words = [keywords[at] for at in telling_words(has, cluster_of[described], one, _WORDS)]
        members = index.ids[typical_first[cluster_of[typical_first] == one]].tolist()
        own = [text.casefold() for text in compress(texts, cluster_of[described] == one)]
        clusters.append(Cluster(_free_name(_joined(words, own), clusters), words, members))
    return clusters


def _joined(words: list[str], texts: list[str]) -> list[str]:
    """With the first two as one, if the texts mostly write them so, as in “Track Pants”."""
    for pair in (" ".join(words[:2]), " ".join(words[1::-1])):
        if 2 * sum(pair.casefold() in text for text in texts) > len(texts) and len(words) > 1:
            return [pair, *words[2:]]
    return words


def _free_name(words: list[str], others: list[Cluster]) -> str:
    taken = {other.name.casefold() for other in others}
    names = (" ".join(words[:length]) for length in range(1, len(words) + 1))
    numbered = f"{words[0] if words else 'Cluster'} {len(others) + 1}"
    return next((name for name in names if name.casefold() not in taken), numbered)
