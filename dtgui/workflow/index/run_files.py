"""Saving a run's transform, and putting it together with its encoder again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.errors import DtguiError
from dtgui.learners.blocks import block_scales, weighted
from dtgui.learners.graph_builder import identity
from dtgui.learners.transform_graph import TransformGraph
from dtgui.model.metric import Metric
from dtgui.model.metric_file import read_arrays, write_arrays
from dtgui.project.project import Project
from dtgui.project.runs.encoder_files import read_image_encoder, read_text_encoder
from dtgui.project.runs.run import Run
from dtgui.project.runs.storage import transform_path


class RunDamaged(DtguiError):
    """A run's files are lost or cannot be read."""


def save_transform(project: Project, run: Run, transform: TransformGraph) -> None:
    manifest = np.array(json.dumps({"steps": transform.steps}))
    write_arrays(transform_path(project, run.id), {"manifest": manifest, **transform.arrays})


def load_run(project: Project, run: Run) -> Metric:
    """The run as a metric that stands alone, with the weights that its sources have now."""
    with naming_on_failure(run):
        encoder = read_image_encoder(project.encoder_folder, run.features_key)
        if run.learned:
            arrays = read_arrays(transform_path(project, run.id))
            transform = TransformGraph(json.loads(str(arrays["manifest"]))["steps"], arrays)
        else:
            transform = identity(encoder.dimensions)
    manifest = {"method": run.method, "settings": run.settings}
    if (scales := scales_of(run)) is not None:
        transform = weighted(transform, scales)
        manifest["learned_from"] = {block.source: block.weight for block in run.blocks}
    return Metric(encoder, transform, manifest)


def load_text_encoder(project: Project, run: Run) -> TextEncoder:
    with naming_on_failure(run):
        return read_text_encoder(project.encoder_folder, run.text_encoder)


def scales_of(run: Run) -> np.ndarray | None:
    if not run.blocks:
        return None
    return block_scales([one.width for one in run.blocks], [one.weight for one in run.blocks])


@contextmanager
def naming_on_failure(run: Run) -> Iterator[None]:
    """A file's name is only an id, which does not tell the user what to train again."""
    try:
        yield
    except (DtguiError, KeyError) as error:
        reason = error if isinstance(error, DtguiError) else "Its files are damaged."
        raise RunDamaged(f"{run.full_title} must be trained again. {reason}") from error
