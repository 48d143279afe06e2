"""Time dense SIFT beside OpenCV's, and feature extraction on two cores beside one.

Run: python benchmarks/feature_speed.py [IMAGE_FOLDER]. Needs two idle cores.
"""

import argparse
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from dtgui.bundled import SAMPLE
from dtgui.encoders.image.catalogue import new_encoder
from dtgui.encoders.image.handcrafted import SIDE, SIFT_CELLS, STEP, dense_sift
from dtgui.encoders.networks.published import MODELS
from dtgui.encoders.networks.weights import find_weights
from dtgui.imaging.decode import IMAGE_SUFFIXES, load_image
from dtgui.workflow.index.extraction import gigaflops

ROUNDS = 5
IMAGES = {"classic": 240, "sift": 80, "dinov2": 30, "siglip2": 8}  # about a second a round
OPENCV_CELL = 1.5  # the width of a descriptor's cell, in keypoint sizes


def best_times(*contenders: Callable[[], object]) -> np.ndarray:
    """They take turns, so that a busy moment hits them alike."""
    times = np.empty((ROUNDS, len(contenders)))
    for turn, which in np.ndindex(times.shape):
        start = time.perf_counter()
        contenders[which]()
        times[turn, which] = time.perf_counter() - start
    return times.min(axis=0)


def grid(side: int) -> list[cv2.KeyPoint]:
    """The patches that `dense_sift` describes in a square image."""
    points = []
    for cell in SIFT_CELLS:
        centres = range(2 * cell, side - 2 * cell + 1, STEP)
        points += [cv2.KeyPoint(x, y, cell / OPENCV_CELL, 0) for y in centres for x in centres]
    return points


def compare_dense_sift(paths: list[Path]) -> None:
    greys = [np.asarray(load_image(p, SIDE).convert("L").resize((SIDE, SIDE))) for p in paths]
    sift, points = cv2.SIFT.create(), grid(SIDE)
    assert sift.compute(greys[0], points)[1].shape == dense_sift(greys[0]).shape
    ours, theirs = best_times(
        lambda: deque(map(dense_sift, greys), maxlen=0),
        lambda: deque((sift.compute(grey, points) for grey in greys), maxlen=0),
    ) * (1000 / len(greys))
    print(
        f"dense SIFT: {theirs / ours:.1f}× as fast as SIFT.compute "
        f"({ours:.2f} against {theirs:.2f} ms for {len(points):,} patches, one thread each)"
    )


def compare_cores(name: str, paths: list[Path]) -> None:
    extractor = new_encoder(name)
    extractor.fit(paths[:40])

    def extract(cores: int) -> None:
        deque(extractor.extract_each(paths, cores), maxlen=0)

    one, two = len(paths) / best_times(partial(extract, 1), partial(extract, 2))
    print(f"{name}: {two / one:.2f}× as fast on two cores ({two:.0f} against {one:.0f} images/s)")
    print(f"  an image is {gigaflops() / one:.1f} GFLOP of work, for the window's estimate of time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SAMPLE / "images")
    folder = parser.parse_args().folder
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)
    if not paths:
        parser.error(f"{folder} holds no images")
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        compare_dense_sift(paths[:40])
        for name, count in IMAGES.items():
            if name in MODELS and not find_weights(MODELS[name]):
                print(f"{name}: not timed, as its weights have not been downloaded")
            else:
                compare_cores(name, paths[:count])


if __name__ == "__main__":
    main()
