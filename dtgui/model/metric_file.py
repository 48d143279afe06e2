"""The metric file: one `.npz` of arrays and a JSON manifest. See docs/files.md."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dtgui.arrays import prefixed, read_arrays, under, write_arrays
from dtgui.encoders.image.catalogue import restore_encoder, shareable_settings, with_files_at
from dtgui.errors import DtguiError
from dtgui.imaging import sketches
from dtgui.learners.transform_graph import TransformGraph
from dtgui.model.metric import Metric

FORMAT = "dtgui-metric"
FORMAT_VERSION = 2
_CODEBOOK, _VOCABULARY, _LABELLER = "codebook_", "vocabulary_", "labeller{}_"


def save_metric(metric: Metric, path: Path) -> None:
    extractor = metric.extractor
    manifest = {
        **metric.manifest,
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "features": {"name": extractor.name, "settings": shareable_settings(extractor)},
        "dimensions": metric.dimensions,
        "steps": metric.embedding.steps,
        "groups": described_groups(metric),
    }
    arrays = {"manifest": np.array(json.dumps(manifest, allow_nan=False))}
    arrays |= prefixed(_CODEBOOK, extractor.arrays()) | metric.embedding.arrays
    if metric.sketches is not None:
        arrays["sketches"] = metric.sketches
    if metric.first_stage:
        arrays |= metric.first_stage.arrays()
    if metric.vocabulary:
        arrays |= prefixed(_VOCABULARY, metric.vocabulary.arrays())
    for number, labeller in enumerate(metric.labellers.values()):
        arrays |= prefixed(_LABELLER.format(number), labeller.arrays())
    write_arrays(path, arrays)


def described_groups(metric: Metric) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "categories": labeller.categories,
            "multiple": labeller.multiple,
            "least_confidence": labeller.least_confidence,
            "accuracy": labeller.accuracy and labeller.accuracy._asdict(),
        }
        for name, labeller in metric.labellers.items()
    ]


def load_metric(path: str | os.PathLike) -> Metric:
    """Open the exported metric or model at `path`. Nothing in the file is executed."""
    path = Path(path)
    arrays = read_arrays(path)
    manifest = _manifest(path, arrays)
    features = manifest["features"]
    settings = with_files_at(features["settings"], lambda file: path.absolute().parent / file)
    try:
        metric = Metric(
            restore_encoder(features["name"], settings, under(_CODEBOOK, arrays)),
            TransformGraph(manifest.get("steps", ()), arrays),
            manifest,
            arrays.get("sketches"),
        )
        if manifest.get("groups") or any(name.startswith("first_stage") for name in arrays):
            _restore_model(metric, arrays)
        fits = _parts_fit(metric)
    except DtguiError as error:
        raise DtguiError(f"Cannot use {path}. {error}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise DtguiError(f"{path} is damaged: a part of its model is missing.") from error
    if not fits:
        raise DtguiError(f"{path} is damaged: its arrays do not fit its image features.")
    return metric


def _restore_model(metric: Metric, arrays: Mapping[str, np.ndarray]) -> None:
    # Imported here, as they load SciPy, which a plain metric does without.
    from dtgui.encoders.text.tfidf import TextEncoder
    from dtgui.scoring.first_stage import FirstStage
    from dtgui.scoring.labelling.labeller import Labeller

    metric.first_stage = FirstStage.restore(arrays)
    if words := under(_VOCABULARY, arrays):
        metric.vocabulary = TextEncoder.restore(words)
    metric.labellers = {
        str(group["name"]): Labeller.restore(under(_LABELLER.format(number), arrays))
        for number, group in enumerate(metric.manifest.get("groups", ()))
    }


def _parts_fit(metric: Metric) -> bool:
    width, stage, known = metric.extractor.dimensions, metric.first_stage, metric.sketches
    if metric.embedding.widths["features"] != width:
        return False
    if known is not None and (known.dtype, known.shape[1:]) != (np.uint8, (sketches.BYTES,)):
        return False
    if stage is not None:
        tower, (terms, axes) = metric.extractor.text_tower(), stage.term_rows.shape
        widths = (width, axes + (tower.dimensions if tower else 0))
        if (stage.pictures.widths["features"], stage.pictures.dimensions) != widths:
            return False
        if terms != (metric.vocabulary.dimensions if metric.vocabulary else 0):
            return False
    blank = np.zeros((1, width), np.float32), np.zeros((1, metric.dimensions), np.float32)
    return all(np.isfinite(one.confidences(*blank)).all() for one in metric.labellers.values())


def _manifest(path: Path, arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    try:
        manifest = json.loads(str(arrays["manifest"]))
    except (KeyError, ValueError, RecursionError):
        manifest = None
    match manifest:
        case {"format": "dtgui-metric", "format_version": int(version)} if version > FORMAT_VERSION:
            raise DtguiError(
                f"{path} was written by a newer dtgui (metric format {version}; this one reads up "
                f"to {FORMAT_VERSION}). Update dtgui to use it."
            )
        case {
            "format": "dtgui-metric",
            "format_version": 1 | 2,
            "features": {"name": str(), "settings": dict()},
        }:
            return manifest
    raise DtguiError(f"{path} is not a dtgui metric: it has no valid manifest.")
