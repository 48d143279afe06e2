"""The user's words: kernel ridge regression from an image to the terms of the training texts."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from dtgui.arrays import prefixed, under
from dtgui.batches import chunks, evenly_spaced_rows
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.learners.linalg import Tick, unit_rows
from dtgui.learners.transform_graph import OPS, GraphBuilder, TransformGraph, unit

MOST_PAIRS = 8192
CENTRES, MANY_CENTRES = 1024, 2048  # more predict better, and make each image's code as much longer
SHARPNESS = 2.0
RIDGE = 0.3
_JITTER = 1e-4  # copies of one image would make the centres' kernel singular
_PREFIX = "words_"
KNOWN_POWER = 3


@dataclass(frozen=True)
class WordModel:
    """Gives each image a *code*, whose product with a query vector is the prediction.

    The query vector for any target is the sum of the pairs' codes, each times its value. So one
    fit serves every term and every combination of terms.
    """

    rooted: np.ndarray  # whether the features are histograms, and so square-rooted
    pair_features: np.ndarray
    mean_kernel: np.ndarray
    projection: np.ndarray
    pair_codes: np.ndarray
    pair_terms: sparse.csc_array  # each pair's tf-idf, at unit length

    @classmethod
    def fit(
        cls, features: np.ndarray, terms: Any, histograms: bool, tick: Tick, most: int = CENTRES
    ) -> Self:
        """Give it at most `MOST_PAIRS` pairs. Up to `most`, spread evenly, are the centres."""
        points = _points(features, features, histograms)
        chosen = evenly_spaced_rows(len(points), most)
        centres = points[chosen]
        kernel = _kernel(points, centres).astype(np.float64)
        normal = RIDGE * (kernel[chosen] + _JITTER * np.eye(len(chosen)))
        mean_kernel = kernel.mean(axis=0)
        kernel -= mean_kernel
        for part in chunks(len(kernel)):
            tick()
            normal += kernel[part].T @ kernel[part]
        tick()
        projection = np.linalg.inv(np.linalg.cholesky(normal)).T.astype(np.float32)
        tick()
        codes = kernel.astype(np.float32) @ projection
        return cls(
            np.array(histograms),
            features,
            mean_kernel.astype(np.float32),
            projection,
            codes,
            sparse.csc_array(unit_rows(terms), dtype=np.float32),
        )

    @property
    def width(self) -> int:
        return len(self.projection)

    def codes(self, features: np.ndarray) -> np.ndarray:
        return self.graph.apply(features)

    def products(self, features: np.ndarray, query_vectors: np.ndarray) -> np.ndarray:
        """`query_vectors @ codes(features).T`, in half the time for a few vectors."""
        return query_vectors @ self.projection.T @ self.graph.apply(features, stop="kernel").T

    @cached_property
    def graph(self) -> TransformGraph:
        """From features to codes."""
        builder = GraphBuilder()
        builder.step("matmul", self.kernel_in(builder), self.projection, name="vector")
        return builder.finished()

    def kernel_in(self, builder: GraphBuilder) -> str:
        """Add the steps from features to the centred kernel, and return that value's name."""
        pairs, value = self.pair_features, "features"
        centres = _points(pairs[evenly_spaced_rows(len(pairs), self.width)], pairs, self.rooted)
        if self.rooted:
            pairs, value = OPS["sqrt"](pairs), builder.step("sqrt", value)
        points = builder.step("unit", builder.step("add", value, -pairs.mean(axis=0)))
        kernel = builder.gaussian(points, centres, SHARPNESS)
        return builder.step("add", kernel, -self.mean_kernel, name="kernel")

    @cached_property
    def used(self) -> np.ndarray:
        """Whether a pair has each term. Some occur only in texts without an image."""
        return np.diff(self.pair_terms.indptr) > 0

    def having(self, terms: np.ndarray) -> np.ndarray:
        """For each term, a row with a one for each pair that has it."""
        return (self.pair_terms[:, terms].toarray().T > 0).astype(np.float32)

    def query_vector(self, target: np.ndarray) -> np.ndarray:
        """`target` has a value for each pair. Predictions are relative to its mean."""
        return target.astype(np.float32) @ self.pair_codes

    def left_out(self, target: np.ndarray) -> np.ndarray:
        """What the other pairs predict of each pair's value. Several targets may be rows."""
        leverage = self._leverage
        fitted = self.query_vector(target) @ self.pair_codes.T
        return (fitted - leverage * (target - target.mean(-1, keepdims=True))) / (1 - leverage)

    def influence(self, pair_codes: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Row by row, how much of a pair's value is in an image's prediction, with the mean's."""
        return np.vecdot(pair_codes, codes) + 1 / max(len(self.pair_codes), 2)

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {one.name: getattr(self, one.name) for one in fields(self)}
        terms = arrays.pop("pair_terms")
        arrays |= {
            "weights": terms.data,
            "rows": terms.indices,
            "starts": terms.indptr,
        }
        return prefixed(_PREFIX, arrays)

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        """None if `arrays` holds no word model."""
        if not (own := under(_PREFIX, arrays)):
            return None
        weights, rows, starts = (own.pop(name) for name in ("weights", "rows", "starts"))
        shape = (len(own["pair_codes"]), len(starts) - 1)
        return cls(**own, pair_terms=sparse.csc_array((weights, rows, starts), shape=shape))

    @cached_property
    def _leverage(self) -> np.ndarray:
        return self.influence(self.pair_codes, self.pair_codes)


@dataclass(frozen=True)
class Phrase:
    """A phrase as the training texts know it."""

    terms: np.ndarray  # the columns of those of its terms that some pair has
    known: float  # their share of all its terms

    @classmethod
    def read(cls, text: str, encoder: TextEncoder, used: np.ndarray) -> Self:
        terms = encoder.encode([text]).indices
        count = len(terms) + len(encoder.unknown_words(text))
        return cls(terms[used[terms]], int(used[terms].sum()) / max(count, 1))

    @property
    def weight(self) -> float:
        """Among unknown words, a known one may mean something else.

        In "camisa color azul", the one word that a shop's titles know is from "United Colors".
        """
        return self.known**KNOWN_POWER


def _points(features: np.ndarray, pairs: np.ndarray, rooted: object) -> np.ndarray:
    if rooted:
        features, pairs = OPS["sqrt"](features), OPS["sqrt"](pairs)
    return unit(features - pairs.mean(axis=0))


def _kernel(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.exp(SHARPNESS * (points @ centres.T - 1))
