"""Embedding or labelling image files, and writing vectors without holding them in memory."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from dtgui.atomic import replacing
from dtgui.encoders.image.supplied import MAKER_KEY
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.model.metric import Metric
from dtgui.progress import Progress, Step, silent
from dtgui.sources.finding import is_image_name, walk

Outcomes = Generator[np.ndarray | ImageError, None, None]  # one for each file, in order


def embed_files(
    metric: Metric,
    sources: Sequence[Path],
    target: Path,
    progress: Progress = silent,
    embed_each: Callable[[list[str]], Outcomes] | None = None,
) -> tuple[int, list[tuple[str, str]]]:
    """Write `paths` and `vectors`. Returns their number, and each skipped file with its reason."""
    files = list(dict.fromkeys(_image_files(sources, progress)))
    if embed_each is None:
        metric.extractor.prepare(progress)
    skipped: list[tuple[str, str]] = []
    results = (embed_each or metric.embed_each)(files)
    write_vectors(target, _usable(files, results, skipped, "Embedding images", progress), metric)
    return len(files) - len(skipped), skipped


def label_files(
    model: Metric, sources: Sequence[Path], progress: Progress = silent
) -> tuple[list[dict[str, Any]], list[tuple[str, str]]]:
    """The rows of `Metric.label`, and each skipped file with its reason."""
    model.label([])  # a plain metric is refused before any download
    files = list(dict.fromkeys(_image_files([one.absolute() for one in sources], progress)))
    model.extractor.prepare(progress)
    skipped: list[tuple[str, str]] = []
    usable = _usable(files, model.label_each(files), skipped, "Labelling images", progress)
    return [row for _, rows in usable for row in rows], skipped


def _usable(
    files: list[str],
    results: Generator[Any, None, None],
    skipped: list[tuple[str, str]],
    stage: str,
    progress: Progress,
) -> Iterator[tuple[str, Any]]:
    """Each file with its result. One that has an `ImageError` instead is added to `skipped`."""
    with closing(results):
        for done, (name, result) in enumerate(zip(files, results, strict=True)):
            progress(Step(stage, done, len(files)))
            if isinstance(result, ImageError):
                skipped.append((name, str(result)))
            else:
                yield name, result
    if len(skipped) == len(files):
        first = f" {skipped[0][0]}: {skipped[0][1]}." if skipped else ""
        raise DtguiError(f"No usable image was found, so nothing was done.{first}")


def write_vectors(
    target: Path, rows: Iterable[tuple[str, np.ndarray]], metric: Metric, names: Sequence[str] = ()
) -> None:
    """Each row is a file's path and its vector. `names` are what a project's exports call them."""
    # The array's header needs the count, so the rows wait in a file until it is known.
    with replacing(target) as stream, tempfile.TemporaryFile(dir=target.parent) as waiting:
        paths = []
        for path, vector in rows:
            paths.append(path)
            waiting.write(vector.astype("<f4").tobytes())
        waiting.seek(0)
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(paths), metric.dimensions)}
        about = {"paths": paths} | ({"images": names} if names else {}) | _maker(metric)
        with zipfile.ZipFile(stream, "w") as archive:
            for array, texts in about.items():
                with archive.open(f"{array}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.array(texts, np.str_))
            with archive.open("vectors.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, header)
                shutil.copyfileobj(waiting, member)


def _maker(metric: Metric) -> dict[str, Any]:
    """Plain features that a text tower can read say so, to keep search by any sentence."""
    encoder = metric.extractor
    if metric.manifest.get("method") != "ed" or not encoder.text_tower() or encoder.arrays():
        return {}
    return {MAKER_KEY: json.dumps({"name": encoder.name, "settings": encoder.settings()})}


def image_files_in(folder: Path, progress: Progress) -> Iterator[Path]:
    for parent, names in walk(folder, lambda: progress(Step("Looking for images"))):
        yield from (parent / name for name in names if is_image_name(name))


def _image_files(sources: Sequence[Path], progress: Progress) -> Iterator[str]:
    for source in sources:
        yield from map(str, image_files_in(source, progress) if source.is_dir() else [source])
