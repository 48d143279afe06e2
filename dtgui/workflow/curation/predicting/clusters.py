"""Clusters of the collection under a run, each named in the words of its images' texts."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from dtgui.batches import chunks, evenly_spaced_rows
from dtgui.errors import DtguiError
from dtgui.learners.transform_graph import unit
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.scope import EVERYTHING, Scope, scope_mask
from dtgui.scoring.labelling.clusters import cluster_centres, telling_words
from dtgui.scoring.neighbours import squared_norms
from dtgui.workflow.curation.predicting.keywords import keywords_of
from dtgui.workflow.curation.predicting.proposals import ROWS_AT_ONCE
from dtgui.workflow.index.vector_index import VectorIndex

CLUSTER_GROUP = "clusters"
MOST_CLUSTERS = 100
EXAMPLES = 6  # typical images, which a person sees when making a cluster a category
_SAMPLE, _TEXTS, _WORDS = 5000, 5000, 4
_STAGE = "Finding clusters"


@dataclass(frozen=True, slots=True)
class Cluster:
    name: str  # unlike every other cluster's
    words: list[str]  # that set it apart; none if its images have no text
    images: list[int]  # its examples, and then the others from the most typical


def find_clusters(
    index: VectorIndex,
    count: int | None = None,
    scope: Scope = EVERYTHING,
    progress: Progress = silent,
) -> list[Cluster]:
    """The largest first. Without a `count`, the one that suits the images best."""
    wanted, samples = scope_mask(index.project, scope, index.ids, progress), index.samples
    if len(rows := np.flatnonzero(wanted)) < 2:
        raise DtguiError("Clusters need at least two images.")
    sample = index.vectors(np.sort(samples.first_by_content(wanted, _SAMPLE)))
    mean = sample.mean(axis=0)
    centres = cluster_centres(unit(sample - mean), count, lambda: progress(Step(_STAGE)))
    cluster_of, costs = np.empty_like(rows), np.empty(len(rows))
    for part in chunks(len(rows), ROWS_AT_ONCE, _STAGE, progress):
        distances = squared_norms(centres) - 2 * unit(index.vectors(rows[part]) - mean) @ centres.T
        cluster_of[part], costs[part] = distances.argmin(axis=1), distances.min(axis=1)
    described = samples.first_by_content(wanted & samples.has_text, _TEXTS)
    texts, of_texts = samples.texts[described].tolist(), cluster_of[rows.searchsorted(described)]
    keywords, has = keywords_of(index.project, texts, [()] * len(texts))
    typical_first, sizes = np.argsort(costs, kind="stable"), np.bincount(cluster_of)
    clusters: list[Cluster] = []
    for one in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        words = [keywords[at] for at in telling_words(has, of_texts, one, _WORDS)]
        ids = index.ids[rows[typical_first[cluster_of[typical_first] == one]]]
        # The very centre is often one burst of shots, so the examples span the typical half.
        examples = ids[evenly_spaced_rows(max(len(ids) // 2, min(len(ids), EXAMPLES)), EXAMPLES)]
        members = list(dict.fromkeys([*examples.tolist(), *ids.tolist()]))
        own = [text.casefold() for text in compress(texts, of_texts == one)]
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
