"""Filling the cache with image features, and with what metrics make of them."""

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from dtgui.batches import chunks
from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.combined import CombinedEncoder
from dtgui.encoders.image.supplied import NO_ROW, SuppliedVectors
from dtgui.encoders.networks.published import MODELS
from dtgui.encoders.networks.weights import find_weights
from dtgui.errors import DtguiError, warn
from dtgui.imaging.decode import ImageError, load_image
from dtgui.parallel import core_count, single_threaded_libraries
from dtgui.progress import Progress, Step, repeating, silent
from dtgui.project.cache.vector_store import SHARD_ROWS, VectorStore, open_store
from dtgui.project.content.samples import Sample, Samples, count_pictures, first_paths, list_samples
from dtgui.project.project import Project
from dtgui.project.runs.encoders import list_encoders
from dtgui.project.runs.registry import keep_parts
from dtgui.wording import counted

EXTRACTING = "Extracting features"
_READ_AT_ONCE = 32
# What is saved can be searched, so the first images are saved soon.
_FIRST_SAVE_SECONDS, _MOST_UNSAVED_SECONDS = 2, 15

_STAGE = "Reading the supplied vectors"

# An image's work, in billions of float operations that take as long. See feature_speed.py.
_WORK = {"siglip2": 22.0, "dinov2": 6.5, "classic": 0.6}
_CLASSIC_DIMENSIONS = 2996
_TIMED_IMAGES = 3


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


def tower_vectors(
    project: Project, encoder: ImageEncoder, texts: Iterable[str], progress: Progress = silent
) -> np.ndarray:
    """The texts as the encoder's text tower reads them. Each is read once, and then cached."""
    tower = encoder.text_tower()
    assert tower is not None
    store = open_store(project, f"captions/{encoder.key()}", tower.dimensions)
    keyed = [(hashlib.sha256(text.encode()).hexdigest()[:32], text) for text in texts]
    due = [pair for pair in dict(keyed).items() if pair[0] not in store]
    for start in range(0, len(due), _READ_AT_ONCE):
        part = dict(due[start : start + _READ_AT_ONCE])
        tick = repeating(progress, Step("Reading captions", start, len(due)))
        store.add(list(part), tower.encode(list(part.values()), tick))
    return store.take(store.slots([key for key, _ in keyed]))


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
    for part in chunks(len(due), SHARD_ROWS, "Placing the images", progress):
        target.add(due[order[part]], function(source.take(slots[order[part]])))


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
    for encoder, source in zip(extractor.parts, sources, strict=True):
        extract_missing(project, encoder, source, due, progress)
        due = due[source.slots(due.hashes) >= 0]
    for part in chunks(len(due), SHARD_ROWS, "Combining the features", progress):
        keys = due.hashes[part]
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


# Copying the vectors that the user supplied into the cache.


def copy_supplied(
    project: Project,
    encoder: SuppliedVectors,
    store: VectorStore,
    due: Samples,
    progress: Progress,
) -> None:
    """Fills the store for the whole project, as only all its paths show which name is whose."""
    absent = store.folder / "absent"  # the images that were sought in vain, so as to seek once
    if absent.is_file() and set(map(_mark, due)) <= set(absent.read_text("ascii").split()):
        return
    progress(Step(_STAGE))
    try:
        encoder.prepare(progress)
    except DtguiError as error:
        if not store.size:
            raise
        warn(f"Left out {counted(len(due), 'image')} with no vector. {error}")
        return
    samples = list_samples(project)
    rows = encoder.rows_of(list(map(project.place, samples.paths)), whole_collection=True)
    wanted = np.flatnonzero((rows != NO_ROW) & (store.slots(samples.hashes) < 0))
    wanted = wanted[np.argsort(rows[wanted])]  # so that the file is read front to back
    for chunk in chunks(len(wanted), SHARD_ROWS, _STAGE, progress):
        part = wanted[chunk]
        vectors = encoder.take(rows[part])
        if (sound := np.isfinite(vectors).all(axis=1)).any():
            store.add(samples.hashes[part[sound]], vectors[sound])
    if not store.size:
        raise DtguiError(
            f"{encoder.file} has a vector for none of the project's images. It must name each by "
            f"its path, or by the end of it, as for {project.locate(due[0].path)}."
        )
    if lacking := samples[store.slots(samples.hashes) < 0]:
        absent.write_text("\n".join(map(_mark, lacking)), "ascii")
        warn(
            f"Left out {counted(len(lacking), 'image')} with no vector in {encoder.file.name}, "
            f"such as {project.locate(lacking[0].path)}."
        )


def _mark(sample: Sample) -> str:
    return hashlib.sha256(ascii((sample.path, sample.hash)).encode()).hexdigest()[:16]


# What each kind of features would cost for a project, on this machine.


@dataclass(frozen=True, slots=True)
class FeatureCost:
    download: int  # bytes still to fetch
    images: int  # still to extract, roughly
    seconds: float


def feature_costs(project: Project) -> dict[str, FeatureCost]:
    count, paths = count_pictures(project), first_paths(project, _TIMED_IMAGES)
    started = time.thread_time()
    for path in paths:
        with suppress(ImageError):
            load_image(project.locate(path), 600)
    decoding = (time.thread_time() - started) / _TIMED_IMAGES
    costs = {}
    for name, work in _WORK.items():
        model, due = MODELS.get(name), max(0, count - _cached(project, name))
        download = model.size if model and not find_weights(model) else 0
        seconds = due * (decoding + work / gigaflops()) / core_count()
        costs[name] = FeatureCost(download, due, seconds)
    return costs


@cache
def gigaflops() -> float:
    """Of one core. Matrix products are nearly all of a network's work."""
    matrix, times = np.ones((384, 384), np.float32), []
    with single_threaded_libraries:
        for _ in range(8):
            started = time.perf_counter()
            matrix @ matrix
            times.append(time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / min(times) / 1e9


def _cached(project: Project, name: str) -> int:
    """By the size of the files, as opening a large store takes seconds."""
    ids = [stored.id for stored in list_encoders(project) if stored.features == name]
    width = MODELS[name].width if name in MODELS else _CLASSIC_DIMENSIONS
    files = (project.cache / "features" / ids[-1]).glob("*") if ids else ()
    with suppress(OSError):
        return sum(file.stat().st_size for file in files) // (4 * width)
    return 0
