"""Answering a search: words, words to exclude, and images to be like or unlike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent
from dtgui.scoring.neighbours import smallest
from dtgui.scoring.relevance import MATCH, joined_scores, judges, relevance
from dtgui.wording import quoted
from dtgui.workflow.index.vector_index import Hit, VectorIndex
from dtgui.workflow.search.by_image import Query, query_vector
from dtgui.workflow.search.by_words import WordRanker
from dtgui.workflow.search.literal import rows_that_say
from dtgui.workflow.search.search_query import Example, SearchQuery


class UnknownWords(DtguiError):
    """The run has no general model, and its training texts lack the words."""


@dataclass(frozen=True)
class Found:
    """The images that were searched, or the best of a large collection, with a score for each."""

    ids: np.ndarray
    scores: np.ndarray
    matches: int  # how many of the best are relevant
    unknown: list[str] = field(default_factory=list)  # words that played no part

    def hits(self, count: int) -> list[Hit]:
        best = smallest(-self.scores, count)
        return list(map(Hit, self.ids[best].tolist(), self.scores[best].tolist()))

    def rank_of(self, image: int) -> int | None:
        """An image's place in the whole ranking, from 1."""
        for at in np.flatnonzero(self.ids == image):
            score = self.scores[at]
            return int((self.scores > score).sum() + (self.scores[:at] == score).sum()) + 1
        return None


class Finder:
    """Searches an index, or only the images `among` it, any number of times.

    With `held_out_only` the search is a fair test, so no image is found by its own text.
    """

    def __init__(
        self,
        index: VectorIndex,
        among: Collection[int] | None = None,
        held_out_only: bool = False,
        progress: Progress = silent,
    ) -> None:
        self.index, self._progress = index, progress
        self.reads_texts = not held_out_only
        self._allowed = index.held_out.copy() if held_out_only else np.ones(len(index.ids), bool)
        if among is not None:
            self._allowed &= np.isin(index.ids, np.fromiter(among, int))
        self.searched = int(np.count_nonzero(self._allowed))

    @cached_property
    def words(self) -> WordRanker:
        return WordRanker(self.index, self._progress)

    def find(self, query: SearchQuery, count: int = 0) -> Found:
        """The answer has all the matches, and at least `count` more images if there are any."""
        query.check()
        if not self.searched:
            return Found(self.index.ids[:0], np.zeros(0), 0)
        literal = self._literal(query.wanted)
        plain = query.wanted and not (query.excluded or query.like or query.unlike)
        found = self._by_shortlist(query.wanted, literal, count) if plain else None
        return found or self._by_all(query, literal)

    def _by_shortlist(self, phrase: str, literal: list[int], count: int) -> Found | None:
        for shortlist in self.words.shortlists(phrase, literal):
            rows = shortlist.rows
            both = self.words.scores_at(phrase, np.r_[rows, shortlist.sample])
            scores, sample = np.split(both.astype(float), [len(rows)])
            judging, allowed = judges(self.index.seen)[rows], self._allowed[rows]
            any_match, words = self.words.shows(phrase), len(phrase.split())
            values = relevance(scores, judging, sample, any_match, words)
            _put_first(values, rows.searchsorted(literal).tolist())
            if shortlist.suffices(matching := values >= MATCH, allowed, count):
                ids, matches = self.index.ids[rows[allowed]], int(matching[allowed].sum())
                return Found(
                    ids, values[allowed], matches, self.words.unknown(phrase * (not literal))
                )
        return None

    def _by_all(self, query: SearchQuery, literal: list[int]) -> Found:
        index, allowed = self.index, self._allowed.copy()
        wanted = self.words.scores(query.wanted) if query.wanted else None
        excluded = [one for one in map(self.words.scores, query.excluded) if one is not None]
        like, unlike = (self._likeness(side, allowed) for side in (query.like, query.unlike))
        liked = index.rows_of(one for one in query.like if isinstance(one, int))
        allowed[liked] = self._allowed[liked]  # a result that was marked as right stays one
        unknown = self.words.unknown(" ".join([query.wanted * (not literal), *query.excluded]))
        understood = wanted is not None or like is not None or bool(literal)
        if not understood and (query.wanted or not (excluded or query.unlike)):
            raise _nothing_to_go_by(query, unknown)
        scores = joined_scores(len(allowed), wanted, excluded, like, unlike)
        any_match = like is not None or not query.wanted or self.words.shows(query.wanted)
        words = len(query.wanted.split()) * (1 if like is None else 2)
        values = relevance(scores, judges(index.seen), scores, any_match, words)
        _put_first(values, [*liked, *(() if excluded else literal)])
        matches = int((values[allowed] >= MATCH).sum())
        if self.words.by_landmarks and wanted is not None and query == SearchQuery(query.text):
            values = values if excluded else wanted  # the cosines that such a run always gave
        return Found(index.ids[allowed], values[allowed], matches, unknown)

    def _literal(self, phrase: str) -> list[int]:
        if not (phrase and self.reads_texts) or self.words.by_landmarks:
            return []
        return rows_that_say(self.index.samples, phrase)

    def _likeness(self, examples: Sequence[Example], allowed: np.ndarray) -> np.ndarray | None:
        """To the examples' mean. They themselves are struck from `allowed`."""
        rows = self.index.rows_of(one for one in examples if isinstance(one, int))
        vectors, allowed[rows] = list(self.index.vectors(rows)), False
        for file in (one for one in examples if isinstance(one, Path)):
            vector, own = query_vector(self.index, Query(outside=file), self._progress)
            vectors.append(vector)
            allowed[own] = False
        return -self.index.squared_distances(np.mean(vectors, axis=0)) if vectors else None


def _put_first(values: np.ndarray, sure: list[int]) -> None:
    """What is known to be right comes first, in its own order."""
    top = max(values.max(), MATCH)
    values[sure] = top + (1 - top) * values[sure] / 2


def _nothing_to_go_by(query: SearchQuery, unknown: list[str]) -> DtguiError:
    if unknown:
        return UnknownWords(
            f"The metric does not know {quoted(unknown)}. It knows the words that occur in "
            "several training texts. The features SigLIP 2 understand any sentence."
        )
    if query.text.strip():
        return UnknownWords(f"No training text has a word of “{query.wanted}”. Try other words.")
    return DtguiError("That image is missing from disk, or no longer in the project.")
