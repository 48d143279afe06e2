"""The process in which a worker's downloads and deep networks run. See `dtgui.isolation`."""

import multiprocessing
import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from dtgui.errors import DtguiError
from dtgui.progress import Progress

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.3  # a cancelled call that ends this soon keeps its loaded networks


class HelperProcess:
    """Starts on first use, and again after a kill or a crash. For one thread only."""

    def __init__(self, check: Callable[[], None]) -> None:
        """`check` is called while waiting, and raises to stop the work."""
        self._check = check
        self._running: tuple[BaseProcess, Connection] | None = None

    def call(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], progress: Progress
    ) -> Any:
        self._check()
        process, pipe = self._started()
        try:
            pipe.send((function, arguments))
            kind, value = self._answer(pipe, progress)
        except (EOFError, OSError) as error:
            process.join(1)
            code = process.exitcode
            self.close()
            raise DtguiError(
                f"The helper process that runs the model stopped unexpectedly (code {code}), "
                "perhaps for lack of memory. What was finished is kept, so try again."
            ) from error
        except BaseException:
            if not _ends_soon(pipe):
                self.close()
            raise
        if kind == "error":
            raise value
        return value

    def close(self) -> None:
        if self._running:
            (process, pipe), self._running = self._running, None
            process.kill()
            process.join()
            process.close()
            pipe.close()

    def _answer(self, pipe: Connection, progress: Progress) -> tuple[str, Any]:
        while True:
            if pipe.poll(_POLL_SECONDS):
                kind, value = pipe.recv()
                if kind != "step":
                    return kind, value
                progress(value)
            self._check()

    def _started(self) -> tuple[BaseProcess, Connection]:
        if self._running and not self._running[0].is_alive():
            self.close()
        if not self._running:
            context = multiprocessing.get_context("spawn")  # forking beside Qt's threads is unsafe
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=[theirs], daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
        return self._running


def _ends_soon(pipe: Connection) -> bool:
    deadline = time.monotonic() + _GRACE_SECONDS
    with suppress(EOFError, OSError):
        while (left := deadline - time.monotonic()) > 0 and pipe.poll(left):
            if pipe.recv()[0] != "step":
                return True
    return False


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is the window's to handle
    with suppress(EOFError, OSError):  # the window has gone
        while True:
            pipe.send(_outcome(pipe, *pipe.recv()))


def _outcome(
    pipe: Connection, function: Callable[..., Any], arguments: tuple[Any, ...]
) -> tuple[str, Any]:
    try:
        return "result", function(*arguments, lambda step: pipe.send(("step", step)))
    except (DtguiError, OSError, MemoryError) as error:
        return "error", error
    except Exception:  # a fault, which may not pickle, and whose traceback would be lost
        return "error", RuntimeError(f"In the helper process:\n{traceback.format_exc()}")
