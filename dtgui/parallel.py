"""Work on many images on all cores. Threads suffice: the heavy calls release the GIL."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_QUEUED_PER_CORE = 8
_LONGEST_NAP = 0.05  # seconds


def core_count() -> int:
    """The cores that this process may use, which in a container are not all the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], cores: int | None = None
) -> Generator[Result, None, None]:
    """A lazy `map` on all cores. Closing it waits only for the calls already running.

    If `function` uses BLAS or OpenCV, consume it inside `single_threaded_libraries`.
    """
    cores = cores or core_count()
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(cores, thread_name_prefix="dtgui-map")
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= cores * _QUEUED_PER_CORE:
                # Wake for several results at once: each waking takes the GIL from the workers.
                if not pending[0].done():
                    wait([pending[len(pending) // 2]], _LONGEST_NAP)
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@lru_cache(maxsize=1)
def _loaded_libraries(module_count: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import brings new ones."""
    return ThreadpoolController()


class _SingleThreadedLibraries:
    """Keeps BLAS and OpenCV to one thread a call, while each core has a call of its own.

    The limits hold for the whole process, so never yield to another program's code inside it.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._users = 0
        self._limits = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                libraries = _loaded_libraries(len(sys.modules))
                self._limits.enter_context(libraries.limit(limits=1, user_api="blas"))
                if opencv := sys.modules.get("cv2"):  # not worth loading only to limit it
                    self._limits.callback(opencv.setNumThreads, opencv.getNumThreads())
                    opencv.setNumThreads(1)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.close()


single_threaded_libraries = _SingleThreadedLibraries()
