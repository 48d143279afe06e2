"""Copying the vectors that the user supplied into the cache."""

import hashlib

import numpy as np

from dtgui.encoders.image.supplied.encoder import SuppliedVectors
from dtgui.encoders.image.supplied.matching import NO_ROW
from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress, Step
from dtgui.project.cache.vector_store import SHARD_ROWS, VectorStore
from dtgui.project.content.sample_table import Sample, Samples
from dtgui.project.content.samples import list_samples
from dtgui.project.project import Project
from dtgui.wording import counted

_STAGE = "Reading the supplied vectors"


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
    for start in range(0, len(wanted), SHARD_ROWS):
        progress(Step(_STAGE, start, len(wanted)))
        part = wanted[start : start + SHARD_ROWS]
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
