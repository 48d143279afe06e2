"""What each kind of features would cost for a project, on this machine."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from dtgui.encoders.networks.published import MODELS
from dtgui.encoders.networks.weights import find_weights
from dtgui.imaging.decode import ImageError, load_image
from dtgui.parallel import core_count, single_threaded_libraries
from dtgui.project.project import Project
from dtgui.project.runs.encoders import list_encoders

# An image's work, in billions of float operations that take as long. See feature_speed.py.
_WORK = {"siglip2": 22.0, "dinov2": 6.5, "classic": 0.6}
_CLASSIC_DIMENSIONS = 2996
_TIMED_IMAGES = 3


@dataclass(frozen=True, slots=True)
class FeatureCost:
    download: int  # bytes still to fetch
    images: int  # still to extract, roughly
    seconds: float


def feature_costs(project: Project) -> dict[str, FeatureCost]:
    with project.reading() as connection:
        usable = "FROM images WHERE NOT removed AND NOT missing"
        (count,) = connection.execute(f"SELECT count(DISTINCT hash) {usable}").fetchone()
        paths = connection.execute(f"SELECT path {usable} LIMIT {_TIMED_IMAGES}").fetchall()
    started = time.thread_time()
    for (path,) in paths:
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
