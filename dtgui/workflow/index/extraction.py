"""Filling the cache with image features, and with what metrics make of them."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from dtgui.encoders.image.base import ImageEncoder
from dtgui.errors import warn
from dtgui.imaging.decode import ImageError
from dtgui.progress import Progress, Step
from dtgui.project.cache.vector_store import SHARD_ROWS, VectorStore
from dtgui.project.content.samples import Sample
from dtgui.project.project import Project
from dtgui.wording import counted

EXTRACTING = "Extracting features"
_MOST_UNSAVED_SECONDS = 15


def make_ready(extractor: ImageEncoder, progress: Progress) -> None:
    extractor.prepare(progress)


def feature_store(project: Project, extractor: ImageEncoder) -> VectorStore:
    return VectorStore(project.cache / "features" / extractor.key(), extractor.dimensions)


def extract_missing(
    project: Project,
    extractor: ImageEncoder,
    store: VectorStore,
    samples: Sequence[Sample],
    progress: Progress,
) -> None:
    """Add the features that the store lacks. Whatever is done before a stop is kept."""
    due = list({sample.hash: sample for sample in samples if sample.hash not in store}.values())
    if not due:
        return
    make_ready(extractor, progress)
    progress(Step(EXTRACTING, 0, len(due)))
    unsaved: dict[str, np.ndarray] = {}
    failures = []
    saved_at = time.monotonic()
    try:
        with closing(extractor.extract_each(project.locate(m.path) for m in due)) as results:
            for done, (sample, result) in enumerate(zip(due, results, strict=True), 1):
                if isinstance(result, ImageError):
                    failures.append(f"{sample.path}: {result}")
                else:
                    unsaved[sample.hash] = result
                overdue = time.monotonic() - saved_at > _MOST_UNSAVED_SECONDS
                if overdue or len(unsaved) == SHARD_ROWS:
                    _save(store, unsaved)
                    saved_at = time.monotonic()
                progress(Step(EXTRACTING, done, len(due)))
    finally:
        _save(store, unsaved)
    if failures:
        warn(f"Left out {counted(len(failures), 'unreadable image')} ({failures[0]}).")


def derive_missing(
    source: VectorStore,
    target: VectorStore,
    keys: Sequence[str],
    function: Callable[[np.ndarray], np.ndarray],
    progress: Progress,
) -> None:
    """Add `function` of the source's rows for the keys that the target lacks."""
    due = list(dict.fromkeys(key for key in keys if key not in target and key in source))
    slots = source.slots(due)
    order = np.argsort(slots)  # so that the source is read front to back
    for start in range(0, len(due), SHARD_ROWS):
        progress(Step("Placing the images", start, len(due)))
        part = order[start : start + SHARD_ROWS]
        target.add([due[row] for row in part], function(source.take(slots[part])))


def _save(store: VectorStore, unsaved: dict[str, np.ndarray]) -> None:
    keys, rows = list(unsaved), list(unsaved.values())
    unsaved.clear()
    if keys:
        store.add(keys, np.stack(rows))
