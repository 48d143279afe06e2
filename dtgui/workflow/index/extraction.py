"""Filling the cache with image features, and with what metrics make of them."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.combined import CombinedEncoder
from dtgui.encoders.image.supplied.encoder import SuppliedVectors
from dtgui.errors import DtguiError, warn
from dtgui.imaging.decode import ImageError
from dtgui.parallel import single_threaded_libraries
from dtgui.progress import Progress, Step
from dtgui.project.cache.vector_store import SHARD_ROWS, VectorStore, open_store
from dtgui.project.content.sample_table import Sample, Samples
from dtgui.project.project import Project
from dtgui.project.runs.storage import keep_parts
from dtgui.wording import counted
from dtgui.workflow.index.supplied_vectors import copy_supplied

EXTRACTING = "Extracting features"
# What is saved can be searched, so the first images are saved soon.
_FIRST_SAVE_SECONDS, _MOST_UNSAVED_SECONDS = 2, 15


def feature_store(project: Project, extractor: ImageEncoder) -> VectorStore:
    return open_store(project, f"features/{extractor.key()}", extractor.dimensions)


def extract_missing(
    project: Project,
    extractor: ImageEncoder,
    store: VectorStore,
    samples: Sequence[Sample],
    progress: Progress,
) -> None:
    """Add the features that the store lacks. Whatever is done before a stop is kept."""
    samples = Samples.of(samples)
    due = samples[store.lacking(samples.hashes)]
    if not due:
        return
    if isinstance(extractor, CombinedEncoder):
        _combine(project, extractor, store, due, progress)
    elif isinstance(extractor, SuppliedVectors):
        copy_supplied(project, extractor, store, due, progress)
    else:
        _extract(project, extractor, store, due, progress)


def derive_missing(
    source: VectorStore,
    target: VectorStore,
    keys: np.ndarray,
    function: Callable[[np.ndarray], np.ndarray],
    progress: Progress,
) -> None:
    """Add `function` of the source's rows for the keys that the target lacks."""
    due = keys[target.lacking(keys)]
    slots = source.slots(due)
    due, slots = due[slots >= 0], slots[slots >= 0]
    order = np.argsort(slots)  # so that the source is read front to back
    for start in range(0, len(due), SHARD_ROWS):
        progress(Step("Placing the images", start, len(due)))
        part = order[start : start + SHARD_ROWS]
        target.add(due[part], function(source.take(slots[part])))


def _extract(
    project: Project,
    extractor: ImageEncoder,
    store: VectorStore,
    due: Samples,
    progress: Progress,
) -> None:
    extractor.prepare(progress)
    progress(Step(EXTRACTING, 0, len(due)))
    unsaved: dict[str, np.ndarray] = {}
    failures = []
    saved_at, patience = time.monotonic(), _FIRST_SAVE_SECONDS
    outcomes = extractor.extract_each(project.locate(sample.path) for sample in due)
    try:
        with single_threaded_libraries, closing(outcomes):
            for done, (sample, result) in enumerate(zip(due, outcomes, strict=True), 1):
                if isinstance(result, ImageError):
                    failures.append(f"{sample.path}: {result}")
                else:
                    unsaved[sample.hash] = _checked(extractor, result)
                if time.monotonic() - saved_at > patience or len(unsaved) == SHARD_ROWS:
                    _save(store, unsaved)
                    saved_at, patience = time.monotonic(), min(2 * patience, _MOST_UNSAVED_SECONDS)
                progress(Step(EXTRACTING, done, len(due)))
    finally:
        _save(store, unsaved)
    if failures:
        warn(f"Left out {counted(len(failures), 'unreadable image')} ({failures[0]}).")


def _combine(
    project: Project,
    extractor: CombinedEncoder,
    store: VectorStore,
    due: Samples,
    progress: Progress,
) -> None:
    """By way of each part's own cache, so that `a+b` after `a` extracts only `b`."""
    sources = [feature_store(project, part) for part in extractor.parts]
    keep_parts(store.folder, [source.folder.name for source in sources])
    for part, source in zip(extractor.parts, sources, strict=True):
        extract_missing(project, part, source, due, progress)
        due = due[source.slots(due.hashes) >= 0]
    for start in range(0, len(due), SHARD_ROWS):
        progress(Step("Combining the features", start, len(due)))
        keys = due.hashes[start : start + SHARD_ROWS]
        store.add(keys, extractor.joined([one.rows_for(keys) for one in sources]))


def _checked(extractor: ImageEncoder, vector: np.ndarray) -> np.ndarray:
    """A registered encoder's mistake must not reach the cache."""
    if np.shape(vector) != (extractor.dimensions,) or not np.isfinite(vector).all():
        raise DtguiError(
            f"The {extractor.name} encoder must give {extractor.dimensions} finite numbers for an "
            f"image. It gave NaN, or another shape: {np.shape(vector)}."
        )
    return vector


def _save(store: VectorStore, unsaved: dict[str, np.ndarray]) -> None:
    keys, rows = list(unsaved), list(unsaved.values())
    unsaved.clear()
    if keys:
        store.add(keys, np.stack(rows))
