"""Judging images by their appearance alone: a query's phrases and examples as one relevance."""

from collections.abc import Sequence

import numpy as np

from dtgui.progress import Progress
from dtgui.scoring.phrase_fit import Standardiser
from dtgui.scoring.relevance import MATCH, PART_WEIGHT, joined_scores, relevance
from dtgui.workflow.index.vector_index import VectorIndex, is_large
from dtgui.workflow.search.scorer import scorer_of

# In a large collection, the scorer re-ranks the best of the first stage.
_CANDIDATES, _GROWTH = 3000, 4
_SPARE = 10  # candidates for each result that is asked for
_LATE_SHARE = 0.02  # of the matches, which the worse half of the candidates may hold
_MOST_ADDED = 200  # images that say the words, and are scored even if they are no candidates


class Looks:
    """`like` and `unlike` are the mean vectors of the query's examples, if it has any."""

    def __init__(
        self,
        index: VectorIndex,
        wanted: str,
        excluded: Sequence[str],
        like: np.ndarray | None,
        unlike: np.ndarray | None,
        progress: Progress,
    ) -> None:
        self._index, self._scorer, self._progress = index, scorer_of(index), progress
        self._text, self._words = wanted, len(wanted.split()) * (1 if like is None else 2)
        self._wanted, *others = self._scorer.fits([wanted, *excluded], progress)
        self._excluded = [one for one in others if one is not None]
        self._like, self._unlike = (
            None if one is None else _Likeness(index, one) for one in (like, unlike)
        )
        self._seeks = bool(self._wanted or self._like)
        # Whether the run makes anything of what is asked.
        self.understood = self._seeks or bool(not wanted and (self._excluded or self._unlike))
        self._usual = joined_scores(
            len(self._scorer.sample),
            self._wanted.usual if self._wanted else None,
            [one.usual for one in self._excluded],
            *(one.usual if one else None for one in (self._like, self._unlike)),
        )

    def relevance(
        self, allowed: np.ndarray, sure: np.ndarray, count: int, every_match: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The allowed rows, the relevance of each, and whether it shows something excluded.

        Of a large collection it gives only enough for the best `count`, or for `every_match` and
        that many more. `sure` are the rows of the images that say the words.
        """
        if is_large(self._index):
            rows, scores = self._reranked(allowed, sure, count, every_match)
        else:
            rows, scores = np.arange(len(allowed)), self._scores(None)
        reference, unwanted = self._scorer.reference[rows], np.zeros(len(rows), bool)
        for fit, (own, cosines) in zip(self._excluded, scores[1:], strict=True):
            plausible = self._scorer.plausible(fit, cosines, self._progress)
            unwanted |= relevance(own, reference, fit.usual, 1, plausible) >= MATCH
        kept = allowed[rows]
        return rows[kept], self._relevance(rows, scores)[kept], unwanted[kept]

    def _scores(self, rows: np.ndarray | None) -> np.ndarray:
        """For the whole query and then each excluded phrase: the rows' scores and cosines."""
        fits = [self._wanted, *self._excluded] if self._wanted else self._excluded
        scores = self._scorer.scores(fits, rows, self._progress)
        if not self._wanted:
            scores = np.pad(scores, ((1, 0), (0, 0), (0, 0)))
        scores[0, 0] = joined_scores(
            scores.shape[2],
            scores[0, 0] if self._wanted else None,
            list(scores[1:, 0]),
            *(one.scores(rows) if one else None for one in (self._like, self._unlike)),
        )
        return scores

    def _relevance(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        (joined, cosines), plausible = scores[0], None
        if self._wanted and not self._like:
            plausible = self._scorer.plausible(self._wanted, cosines, self._progress)
        elif not (self._like or self._unlike):
            plausible = np.zeros(len(rows), bool)
        return relevance(joined, self._scorer.reference[rows], self._usual, self._words, plausible)

    def _reranked(
        self, allowed: np.ndarray, sure: np.ndarray, count: int, every_match: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ever more candidates are scored, until there are enough and the matches have died out."""
        size, total = _CANDIDATES, np.count_nonzero(allowed)
        # The collection's best say where the matches end, whether or not they are allowed.
        candidates = self._candidates(size) if self._seeks else self._scorer.sample
        rows = np.union1d(candidates, sure[:_MOST_ADDED])
        scores = self._scores(rows)
        while self.understood and (scored := np.count_nonzero(allowed[rows])) < total:
            wanted, died_out = _SPARE * count, True
            if every_match:
                matches = rows[(self._relevance(rows, scores) >= MATCH) & allowed[rows]]
                late = np.count_nonzero(np.isin(candidates[len(candidates) // 2 :], matches))
                wanted, died_out = wanted + len(matches), bool(late <= _LATE_SHARE * len(matches))
            if self._seeks and total > size and scored >= wanted and died_out:
                break
            size *= _GROWTH
            whole = total <= size or not self._seeks
            candidates = np.flatnonzero(allowed) if whole else self._candidates(size)
            more = np.setdiff1d(candidates[allowed[candidates]], rows)
            rows, scores = np.r_[rows, more], np.dstack([scores, self._scores(more)])
        return rows, scores

    def _candidates(self, count: int) -> np.ndarray:
        """The first stage's best rows, the likeliest first."""
        index, like = self._index, self._like
        if like and not self._wanted:
            return index.nearest_candidates(like.vector, count, self._progress)
        stage = index.approximate(self._progress).first_stage
        assert stage is not None
        words = self._scorer.query_vector(stage, self._text, self._progress)
        towards = np.zeros(index.store.dimensions, np.float32)
        if like:  # the slope of its score, in deviations of the words' products
            usual = stage.pictures.apply(self._scorer.sample_features[::8]) @ words
            towards = 2 * like.vector * PART_WEIGHT * usual.std() / like.standardised.deviation
        return index.highest_candidates(towards, words, count, self._progress)


class _Likeness:
    """Nearness to a vector under the run's metric, standardised over the collection."""

    def __init__(self, index: VectorIndex, vector: np.ndarray) -> None:
        self._index, self.vector = index, vector
        usual = -index.squared_distances(vector, scorer_of(index).sample)
        self.standardised = Standardiser.of(usual)
        self.usual = self.standardised(usual)

    def scores(self, rows: np.ndarray | None) -> np.ndarray:
        return self.standardised(-self._index.squared_distances(self.vector, rows))
