"""The project's images as points under one run."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dtgui.arrays import read_arrays, write_arrays
from dtgui.batches import chunks
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.errors import DtguiError
from dtgui.model.metric import Metric
from dtgui.model.metric_file import load_metric
from dtgui.progress import Progress, Step, repeating, silent
from dtgui.project.cache.approximate_index import ApproximateIndex
from dtgui.project.cache.vector_store import VectorStore, open_store
from dtgui.project.content.copies import sketched
from dtgui.project.content.samples import Samples, families_of, usable_pairs
from dtgui.project.project import Project
from dtgui.project.runs.registry import transform_path
from dtgui.project.runs.run import Run
from dtgui.scoring.first_stage import FirstStage
from dtgui.scoring.neighbours import neighbour_lists, smallest, squared_norms
from dtgui.scoring.word_model import MOST_PAIRS, WordModel
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.index.run_files import (
    TrainingRecord,
    load_text_encoder,
    naming_on_failure,
    scales_of,
)

_SPARE = 16  # candidates beyond those asked for, as rounding can swap close ones

EXACT_UP_TO = 100_000  # images
_PROBES = 48  # cells that a query searches
_SPARE_CANDIDATES = 340  # beyond those that it needs
_BULK_PROBES, _BULK_SPARE = 8, 60  # fewer, as images that are close pool their candidates
_LEAST_SHARE = 0.05  # of the images. A filter that leaves fewer is searched exactly
_POOLED = 512
_HELD_NEIGHBOURS = 20_000_000


class Hit(NamedTuple):
    id: int
    value: float  # a distance or a score, as the search has it


class StoredRows(NamedTuple):
    """A row for each image of an index, in a store that has them in another order."""

    store: VectorStore
    slots: np.ndarray

    def take(self, rows: np.ndarray, progress: Progress = silent) -> np.ndarray:
        return self.store.take(self.slots[rows], progress)

    def products(self, vectors: np.ndarray) -> np.ndarray:
        """Of every image with one vector, or a row of them for each of several."""
        return self.store.products(vectors).take(self.slots, axis=-1)


def vector_store(project: Project, run: Run, dimensions: int) -> VectorStore:
    return open_store(project, f"vectors/{run.id}", dimensions)


class VectorIndex:
    """Arrays here have one entry for each of `samples`, which rise by id."""

    def __init__(
        self,
        project: Project,
        run: Run,
        metric: Metric,
        store: VectorStore,
        samples: Samples,
        earlier: "VectorIndex | None" = None,
    ) -> None:
        self.project, self.run, self.metric, self.store = project, run, metric, store
        slots = store.slots(samples.hashes)
        self.samples = samples if (slots >= 0).all() else samples[slots >= 0]
        self.ids, self.held_out = self.samples.ids, self.samples.held_out
        self._slots = slots[slots >= 0]
        # The store holds blocks unweighted, so that a change of weight recomputes nothing.
        self._scales = scales_of(run)
        self._norms = store.squared_norms()[self._slots]
        if run.blocks:
            self._norms /= len(run.blocks)
        self._approximate: ApproximateIndex = (
            earlier._approximate if earlier and earlier.store is store else ApproximateIndex(store)
        )
        self._features: StoredRows | None = None
        self.scorer: Any = None  # search keeps its `Scorer` here

    def edited(self, samples: Samples) -> "VectorIndex | None":
        """This index with other texts and sides, or None if more than those has changed."""
        own = self.samples
        if samples.hashes is not own.hashes or samples.families is not own.families:
            return None
        index = copy(self)
        index.samples, index.held_out = samples, samples.held_out
        return index

    @cached_property
    def record(self) -> TrainingRecord:
        return TrainingRecord.load(self.project, self.run)

    @cached_property
    def opened(self) -> Metric | None:
        """The whole metric file that the run is, unless it was trained here."""
        if not self.run.opened:
            return None
        with naming_on_failure(self.run):
            return load_metric(transform_path(self.project, self.run.id))

    @cached_property
    def text_encoder(self) -> TextEncoder:
        return load_text_encoder(self.project, self.run)

    @cached_property
    def word_model(self) -> WordModel | None:
        """None unless the run learned from text in this project."""
        if self.run.opened or not self.run.text_encoder:
            return None
        return WordModel.restore(self.record.arrays) or self._word_model_of_format_1()

    @cached_property
    def first_stage(self) -> FirstStage | None:
        """None if the run reads no words."""
        if self.opened and self.opened.first_stage:
            return self.opened.first_stage
        encoder = self.metric.extractor
        return FirstStage.fit(
            encoder.dimensions, encoder.text_tower(), self.word_model, lambda: None
        )

    @cached_property
    def seen(self) -> np.ndarray:
        """Whether training saw each image, or one that must share its side."""
        hashes = self.record.hashes
        if self.opened and self.opened.sketches is not None:
            hashes |= sketched(self.project, self.samples.hashes.astype(str), self.opened.sketches)
        families = families_of(self.project, hashes, self.record.ids)
        return np.isin(self.samples.families, list(families))

    def features(self, rows: np.ndarray, progress: Progress = silent) -> np.ndarray:
        """What the run's vectors were made from."""
        return self.feature_rows(progress).take(rows, progress)

    def feature_rows(self, progress: Progress) -> StoredRows:
        """The features of all the images. Any that the cache has lost are extracted again."""
        if not self.run.learned:
            return StoredRows(self.store, self._slots)
        if self._features is None or not self._features.store.intact():
            store = feature_store(self.project, self.metric.extractor)
            extract_missing(self.project, self.metric.extractor, store, self.samples, progress)
            self._features = StoredRows(store, store.slots(self.samples.hashes))
        return self._features

    def rows_of(self, ids: Iterable[int]) -> np.ndarray:
        """The rows of those of the images that are in this space, in the order given."""
        return self.samples.rows_of(ids)

    def vectors(self, rows: np.ndarray, progress: Progress = silent) -> np.ndarray:
        return self._weighted(self.store.take(self._slots[rows], progress))

    def squared_distances(self, query: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """To some rows, or to all."""
        if rows is None:
            products = self.store.products(self._weighted(query)).take(self._slots)
            return self._norms - 2 * products + query @ query
        distances = np.empty(len(rows), np.float32)
        for part in chunks(len(rows), 8192):
            distances[part] = squared_norms(self.vectors(rows[part]) - query)
        return distances

    def approximate(self, progress: Progress) -> ApproximateIndex:
        """The run's faiss index, which is built or added to first if need be."""
        if not self._approximate.is_current(progress):
            progress(Step("Indexing the images"))
            features = self.feature_rows(progress).store if self.first_stage else self.store
            self._approximate.extend(self.first_stage, features, progress)
        return self._approximate

    def candidates(
        self, queries: np.ndarray, count: int, probes: int, progress: Progress
    ) -> np.ndarray:
        """The rows that the approximate index finds near any of the queries."""
        return self._rows_at(
            self.approximate(progress).nearest(self._as_stored(queries), count, probes)
        )

    def nearest_candidates(self, query: np.ndarray, count: int, progress: Progress) -> np.ndarray:
        """About `count` rows that seem nearest, in that order."""
        return self.candidates(query[None], count, max(_PROBES, count // 40), progress)

    def highest_candidates(
        self, vector: np.ndarray, words: np.ndarray, count: int, progress: Progress
    ) -> np.ndarray:
        """About `count` rows, by their products with a vector of the run and of its first stage."""
        return self._rows_at(
            self.approximate(progress).highest(self._weighted(vector), words, count)
        )

    def cells(self, rows: np.ndarray, progress: Progress) -> np.ndarray:
        """A number for each row, which it shares with many that are near it."""
        cells = np.empty(len(rows), int)
        for part in chunks(len(rows), 8192, "Sorting the images", progress):
            queries = self._as_stored(self.vectors(rows[part]))
            cells[part] = self.approximate(progress).cells(queries)
        return cells

    def _word_model_of_format_1(self) -> WordModel | None:
        """Such a run has none. One is fitted to its training pairs, and kept in the cache."""
        path = self.store.folder / "word_model.npz"
        with suppress(DtguiError):
            return WordModel.restore(read_arrays(path))
        pairs = self.seen & usable_pairs(self.samples, self.run.everything)
        if len(rows := self.samples.first_by_content(pairs, MOST_PAIRS)) < 2:
            return None
        terms = self.text_encoder.encode(self.samples.texts[rows].tolist())
        histograms = self.metric.extractor.histograms
        model = WordModel.fit(self.features(rows), terms, histograms, lambda: None)
        shutil.rmtree(self.store.folder / "words", ignore_errors=True)  # another model's codes
        with suppress(DtguiError, OSError):
            write_arrays(path, model.arrays())
        return model

    def _rows_at(self, slots: np.ndarray) -> np.ndarray:
        order, rising = self._by_slot  # identical files share a slot
        starts = np.searchsorted(rising, slots)
        sizes = np.searchsorted(rising, slots, "right") - starts
        return order[np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)]

    @cached_property
    def _by_slot(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self._slots, kind="stable")
        return order, self._slots[order]

    def _as_stored(self, queries: np.ndarray) -> np.ndarray:
        """Queries that rank the unweighted rows as these rank the weighted ones.

        All those rows have one length, so only the products count. One index serves all weights.
        """
        return self._weighted(queries) * max(len(self.run.blocks), 1)

    def _weighted(self, vectors: np.ndarray) -> np.ndarray:
        return vectors if self._scales is None else vectors * self._scales


# The images nearest to a point, and to every image: exactly, or by way of an approximate index.


def is_large(index: VectorIndex) -> bool:
    """Whether it is searched by way of the approximate index."""
    return len(index.ids) > EXACT_UP_TO


def nearest_images(
    index: VectorIndex, query: np.ndarray, count: int, allowed: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The `allowed` rows with their distances. Of a large collection, the nearest few hundred."""
    share = np.count_nonzero(allowed) / max(len(allowed), 1)
    if is_large(index) and share >= _LEAST_SHARE and count < _LEAST_SHARE * len(allowed):
        needed, probes = 2 * count + _SPARE_CANDIDATES, round(_PROBES / share)
        rows = index.candidates(query[None], round(needed / share), probes, progress)
        rows = np.sort(rows[allowed[rows]])
        if len(rows) >= needed // 2:  # otherwise what the filter allows lies far from the query
            return rows, np.sqrt(index.squared_distances(query, rows))
    rows = np.flatnonzero(allowed)
    distances = np.maximum(index.squared_distances(query)[rows], 0)
    best = smallest(distances, count + _SPARE)
    distances[best] = index.squared_distances(query, rows[best])
    return rows, np.sqrt(distances)


def all_neighbours(
    index: VectorIndex,
    queries: np.ndarray,
    count: int,
    progress: Progress,
    among: np.ndarray | None = None,
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each query row with its nearest other rows, of all or `among` some, and their distances.

    The queries count as among them.
    """
    among = np.arange(len(index.ids)) if among is None else np.union1d(among, queries)
    if len(among) <= EXACT_UP_TO:
        vectors, places = index.vectors(among, progress), np.searchsorted(among, queries)
        for place, nearest, distances in neighbour_lists(vectors, places, count, progress):
            yield int(among[place]), among[nearest], distances
        return
    allowed = np.isin(np.arange(len(index.ids)), among)
    count = min(count, len(among) - 1)
    for part in chunks(len(queries), max(_HELD_NEIGHBOURS // count, 1)):
        rows = queries[part]
        found, apart = np.full((len(rows), count), -1), np.zeros((len(rows), count), np.float32)
        order = np.argsort(index.cells(rows, progress), kind="stable")
        for pool in chunks(len(rows), _POOLED):
            progress(step := Step("Finding neighbours", part.start + pool.start, len(queries)))
            lists = _pooled(index, rows[order[pool]], count, allowed, repeating(progress, step))
            for at, (nearest, distances) in zip(order[pool], lists, strict=True):
                found[at, : len(nearest)], apart[at, : len(nearest)] = nearest, distances
        for row, nearest, distances in zip(rows.tolist(), found, apart, strict=True):
            yield row, nearest[nearest >= 0], distances[nearest >= 0]


def _pooled(
    index: VectorIndex, rows: np.ndarray, count: int, allowed: np.ndarray, progress: Progress
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each of the images is measured against the candidates of them all."""
    share = np.count_nonzero(allowed) / len(allowed)
    wanted, probes = round((count + _BULK_SPARE) / share), round(_BULK_PROBES / share) + count // 10
    pool = index.candidates(index.vectors(rows), wanted, probes, progress)
    pool = np.union1d(rows, pool[allowed[pool]])
    lists = neighbour_lists(index.vectors(pool), np.searchsorted(pool, rows), count, progress)
    return ((pool[nearest], distances) for _, nearest, distances in lists)
