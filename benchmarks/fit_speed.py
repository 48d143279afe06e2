"""Time and memory of training, as ratios within one run.

    python benchmarks/fit_speed.py [--only nca scaling memory busy] [--shared FOLDER]

The race with NCA is on corel5k's training pairs, as NCA stops early on easy made-up data. The
larger sets are made up, with the size of real features: DT takes a fixed number of steps.
"""

import argparse
import multiprocessing
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil
from quality import SHARED
from scipy import sparse
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from validation import image_features, training_pairs

from dtgui.batches import chunks
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.learners.catalogue import METHODS, new_estimator
from dtgui.parallel import core_count, single_threaded_libraries

FEATURES, WORDS, SUBJECTS, WORDS_A_TEXT = 3000, 5000, 50, 12
GB = 1e9


def pairs(count: int) -> tuple[np.ndarray, sparse.csr_array]:
    """Image features and text features, both drawn from each pair's subject."""
    rng = np.random.default_rng(0)
    subjects = rng.integers(SUBJECTS, size=count)
    centres = 0.2 * rng.standard_normal((SUBJECTS, FEATURES), np.float32)
    decay = np.arange(1, FEATURES + 1, dtype=np.float32) ** -0.3
    images = rng.standard_normal((count, FEATURES), np.float32)
    for part in chunks(count):
        images[part] = (images[part] + centres[subjects[part]]) * decay
    words = (subjects[:, None] * 97 + rng.zipf(1.3, (count, WORDS_A_TEXT))) % WORDS
    places = (np.repeat(np.arange(count), WORDS_A_TEXT), words.ravel())
    texts = sparse.csr_array((np.ones(words.size, np.float32), places), (count, WORDS))
    return images, texts


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak: float  # GB, of the whole process
    added: float  # GB beyond what the process held, input included, before the fit
    silence: float  # the longest time between progress calls
    stall: float  # the longest that another thread was kept waiting


def fit_cost(count: int, method: str, settings: dict[str, Any]) -> Cost:
    images, texts = pairs(count)
    calls, wakes, process, done = [], [], psutil.Process(), threading.Event()
    estimator = new_estimator(
        method, random_state=0, progress=lambda _: calls.append(time.perf_counter()), **settings
    )
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            wakes.append(time.perf_counter())
            sizes.append(process.memory_info().rss)

    watcher, start = threading.Thread(target=watch), time.perf_counter()
    watcher.start()
    try:
        estimator.fit(images, texts)
    finally:
        end = time.perf_counter()
        done.set()
        watcher.join()
    silence, stall = (np.diff([start, *times, end]).max() for times in (calls, wakes))
    return Cost(end - start, max(sizes) / GB, (max(sizes) - sizes[0]) / GB, silence, stall)


def in_new_process(count: int, method: str = "dt-cos", **settings: Any) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(fit_cost, count, method, settings).result()


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def against_nca(shared: Path) -> None:
    files, captions, labels = training_pairs("corel5k", shared)
    images, texts = image_features(files, "classic"), TextEncoder().fit(captions).encode(captions)
    prepared = new_estimator("cca").fit(images, texts).embedding_.apply(images, stop="appearance")
    learner, nca = (
        new_estimator("dt-cos", random_state=0),
        NeighborhoodComponentsAnalysis(128, random_state=0),
    )
    with single_threaded_libraries:
        ours = seconds(lambda: learner.fit(prepared, texts), time.process_time)
        theirs = seconds(lambda: nca.fit(prepared, labels), time.process_time)
    print(
        f"2,000 pairs, one core: DT-Cos {ours:.2f} s, NCA {theirs:.2f} s ({nca.n_iter_} "
        f"iterations): {theirs / ours:.1f}× as fast (target: at least 5×)"
    )


def scaling() -> None:
    small, large = in_new_process(2000), in_new_process(20_000)
    print(
        f"DT-Cos: 2,000 pairs {small.seconds:.2f} s, 20,000 pairs {large.seconds:.2f} s: "
        f"{large.seconds / small.seconds:.1f}× the time (target: at most 12×), "
        f"peak {large.peak:.2f} GB (target: under 2)"
    )


def memory() -> None:
    print(f"70,000 × {FEATURES:,} features (targets: 1.5 GB added, 250 ms stall)")
    runs: list[tuple[str, dict[str, Any]]] = [(method, {}) for method in METHODS]
    for method, settings in [*runs, ("dt-cos", {"objective": "published", "eta": 1.0})]:
        cost = in_new_process(70_000, method, **settings)
        print(
            f"  {settings.get('objective', method):13}{cost.seconds:6.1f} s  {cost.added:.2f} GB "
            f"added  {cost.silence:.2f} s silence  {1000 * cost.stall:.0f} ms stall",
            flush=True,
        )


def _spin() -> None:
    while True:
        pass


def busy() -> None:
    """A fit beside a busy process on every core. The control leaves BLAS all its threads."""
    images, texts = pairs(450)
    fit = partial(new_estimator("dt-cos", random_state=0).fit, images, texts)
    fit()
    needed = seconds(fit, time.process_time)
    others = [multiprocessing.Process(target=_spin, daemon=True) for _ in range(core_count())]
    for process in others:
        process.start()
    try:
        # Plain Python gets its fair share of a core, whatever else is running.
        start = time.process_time()
        stretch = seconds(lambda: sum(range(30_000_000))) / (time.process_time() - start)
        ours = seconds(fit)
        with mock.patch("dtgui.learners.base.single_threaded_libraries", nullcontext()):
            control = seconds(fit)
    finally:
        for process in others:
            process.kill()
    print(
        f"450 pairs on a busy machine: {ours / needed / stretch:.1f}× the time that its share of a "
        f"core allows, and {control / needed / stretch:.1f}× with all of BLAS's threads"
    )


def main() -> None:
    names = ["nca", "scaling", "memory", "busy"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--shared", type=Path, default=SHARED)
    options = parser.parse_args()
    parts = {
        "nca": lambda: against_nca(options.shared),
        "scaling": scaling,
        "memory": memory,
        "busy": busy,
    }
    for name in options.only:
        parts[name]()


if __name__ == "__main__":
    main()
