"""Finding images by words through the transfer function, whether or not they have any text."""

from dataclasses import dataclass

import numpy as np

from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent
from dtgui.scoring.neighbours import smallest
from dtgui.wording import quoted
from dtgui.workflow.index.vector_index import Hit
from dtgui.workflow.search.text_explainer import TextExplainer

_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, slots=True)
class WordSearch:
    hits: list[Hit]  # with cosines
    unknown: list[str]  # words that played no part


def search_words(
    explainer: TextExplainer,
    words: str,
    count: int,
    held_out_only: bool = False,
    progress: Progress = silent,
) -> WordSearch:
    """Rank by the cosine of the query with the words that the metric expects of each image."""
    unknown = explainer.encoder.unknown_words(words)
    query = explainer.encoder.encode([words]).toarray()[0]
    fits = explainer.landmark_words @ query
    if not fits.any():
        if unknown:
            raise DtguiError(
                f"The metric does not know {quoted(unknown)}. It knows the words that occur in "
                "several training texts."
            )
        raise DtguiError(f"No landmark text has a word of “{words.strip()}”. Try other words.")
    topics, lengths = explainer.topics(progress)
    scores = np.empty(len(topics), np.float32)
    for start in range(0, len(topics), _ROWS_AT_ONCE):
        progress(Step("Searching", start, len(topics)))
        part = slice(start, start + _ROWS_AT_ONCE)
        scores[part] = explainer.weighted_relevance(topics[part], fits)
    scores /= np.maximum(lengths * np.linalg.norm(query), 1e-30)
    index = explainer.index
    scores[(lengths == 0) | (held_out_only & ~index.held_out)] = -np.inf
    hits = [Hit(int(index.ids[row]), float(scores[row])) for row in smallest(-scores, count)]
    return WordSearch(hits, unknown)
