"""What a piece of work costs, measured in a process of its own that is set up as the window is."""

import gc
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import psutil

from dtgui.progress import Step

_BEAT_SECONDS = 0.01


@dataclass
class Meter:
    """A progress callback that also measures the block that it is asked to time."""

    seconds: float = 0
    cpu_seconds: float = 0
    peak: float = 0  # GB, of the whole process
    silence: float = 0  # the longest time between progress calls, which is how long Cancel takes
    stall: float = 0  # the longest that another thread was kept waiting
    remark: str = ""
    parts: dict[str, float] = field(default_factory=dict)  # figures of its own, by name
    _heard: float = 0

    def __call__(self, step: Step) -> None:
        now = time.perf_counter()
        self.silence, self._heard = max(self.silence, now - self._heard), now

    @contextmanager
    def timing(self) -> Iterator[None]:
        over = threading.Event()
        heart = threading.Thread(target=self._beat, args=(over,))
        heart.start()
        started, cpu_started = time.perf_counter(), time.process_time()
        self._heard = started
        try:
            yield
        finally:
            self(Step(""))
            self.seconds += time.perf_counter() - started
            self.cpu_seconds += time.process_time() - cpu_started
            over.set()
            heart.join()

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        started = time.process_time()
        yield
        self.parts[name] = time.process_time() - started

    def _beat(self, over: threading.Event) -> None:
        while not over.is_set():
            due = time.perf_counter() + _BEAT_SECONDS
            time.sleep(_BEAT_SECONDS)
            self.stall = max(self.stall, time.perf_counter() - due)


def measure(work: Callable[..., None], *arguments: Any) -> Meter:
    """Run `work(meter, *arguments)` in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        child, peak = psutil.Process(pool.submit(os.getpid).result()), 0
        running = pool.submit(_run, work, arguments)
        while wait([running], 0.05).not_done:
            peak = max(peak, child.memory_info().rss)
        meter = running.result()
    meter.peak = peak / 1e9
    return meter


def _run(work: Callable[..., None], arguments: tuple[Any, ...]) -> Meter:
    gc.disable()
    sys.setswitchinterval(0.0005)
    meter = Meter()
    work(meter, *arguments)
    return meter
