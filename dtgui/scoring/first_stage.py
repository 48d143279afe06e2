"""The first stage of a search by words: a plain inner product, which any vector index can serve."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from dtgui.arrays import prefixed, under
from dtgui.encoders.text.base import TextTower
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.learners.linalg import Tick, leading_eigenpairs
from dtgui.learners.transform_graph import GraphBuilder, TransformGraph
from dtgui.scoring.word_model import Phrase, WordModel

_AXES = 256  # that are kept of the word model's codes
_PREFIX = "first_stage_"


@dataclass(frozen=True)
class FirstStage:
    """The product of a picture's vector and a query's is the zero-shot cosine plus the words' say.

    Parameters
    ----------
    pictures : TransformGraph
        From features to a picture's vector: the general model's part, then the word model's.
    term_rows : ndarray of shape (terms, axes)
        What each term of the vocabulary adds to the second part of a query's vector. It is empty
        without a word model, and a row is zero for a term that no training pair has.
    """

    pictures: TransformGraph
    term_rows: np.ndarray

    @classmethod
    def fit(
        cls, width: int, tower: TextTower | None, model: WordModel | None, tick: Tick
    ) -> Self | None:
        """For features of this width. None if nothing links them to words."""
        if model is not None and not model.pair_codes.any():  # its pictures were all alike
            model = None
        if tower is None and model is None:
            return None
        builder, parts, rows = GraphBuilder(), [], np.zeros((0, 0), np.float32)
        if tower is not None and tower.dimensions == width:
            parts.append(builder.step("multiply", "features", np.ones(width)))
        elif tower is not None:
            columns = np.eye(width, tower.dimensions, -tower.columns.start)
            parts.append(builder.step("matmul", "features", columns))
        if model is not None:
            axes, rows = _term_axes(model, tick)
            if tower is not None:
                general = model.pair_features[:, tower.columns].var(axis=0)
                # Both parts vary as much, so that compression treats them alike.
                stretch = np.sqrt(general.sum() / (model.pair_codes @ axes).var(axis=0).sum()) or 1
                # A term's score varies as much as the cosine with a typical sentence.
                axes, rows = axes * stretch, rows * (np.sqrt(general.mean()) / stretch)
            parts.append(builder.step("matmul", model.kernel_in(builder), model.projection @ axes))
        whole = builder.step("concat", *parts) if len(parts) > 1 else parts[0]
        builder.step("multiply", whole, 1.0, name="vector")
        return cls(builder.finished(), rows.astype(np.float32))

    def query_vectors(
        self, texts: Sequence[str], general: np.ndarray | None, encoder: TextEncoder | None
    ) -> np.ndarray:
        """A row for each text.

        `general` is the text tower's `phrase_vectors` of the texts, and `encoder` has the
        vocabulary. Either is None if the run lacks it.
        """
        parts = [] if general is None else [general]
        if encoder is not None and self.term_rows.size:
            phrases = (Phrase.read(text, encoder, self.used) for text in texts)
            parts.append(np.array([self._words_vector(phrase) for phrase in phrases]))
        return np.hstack(parts, dtype=np.float32)

    @cached_property
    def used(self) -> np.ndarray:
        """Whether a training pair has each term."""
        return np.count_nonzero(self.term_rows, axis=1) > 0

    # With these three, it can stand in for a word model that is not at hand.

    @property
    def width(self) -> int:
        return self.pictures.dimensions

    def codes(self, features: np.ndarray) -> np.ndarray:
        return self.pictures.apply(features)

    def products(self, features: np.ndarray, query_vectors: np.ndarray) -> np.ndarray:
        return query_vectors @ self.codes(features).T

    def arrays(self) -> dict[str, np.ndarray]:
        own = {"steps": np.array(json.dumps(self.pictures.steps)), "term_rows": self.term_rows}
        return prefixed(_PREFIX, self.pictures.arrays | own)

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        """None if `arrays` holds no first stage."""
        if not (own := under(_PREFIX, arrays)):
            return None
        return cls(TransformGraph(json.loads(str(own["steps"])), own), own["term_rows"])

    def _words_vector(self, phrase: Phrase) -> np.ndarray:
        """The mean of its terms' rows."""
        return phrase.weight * self.term_rows[phrase.terms].sum(axis=0) / max(len(phrase.terms), 1)


def _term_axes(model: WordModel, tick: Tick) -> tuple[np.ndarray, np.ndarray]:
    """The axes of the codes that the terms use most, and each term's standardised row on them."""
    uses, codes = model.pair_terms.sign(), model.pair_codes

    def gram_times(basis: np.ndarray) -> np.ndarray:
        return codes.T @ (uses @ (uses.T @ (codes @ basis)))

    _, axes = leading_eigenpairs(gram_times, model.width, _AXES, np.random.default_rng(0), tick)
    if not axes.size:  # every text has the same terms
        axes = np.eye(model.width, 1, dtype=np.float32)
    pairs = codes @ axes
    rows = uses.T @ pairs
    variances = np.vecdot(rows @ (pairs.T @ pairs), rows) / len(pairs)
    return axes, rows / np.sqrt(np.maximum(variances, 1e-8))[:, None]
