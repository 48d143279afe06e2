"""Moving a download, a deep network or a document's parser to another process.

Such work sits in long foreign calls, which cannot be stopped and may crash. The window's workers
send what is `isolated` to a helper process, and elsewhere it runs in place. Documents are always
read in one.
"""

import math
import multiprocessing
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib.machinery import ModuleSpec
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name
from typing import Any, TypeVar

from dtgui.errors import DtguiError
from dtgui.progress import Progress

Result = TypeVar("Result")
Runner = Callable[[Callable[..., Any], tuple[Any, ...], Progress], Any]

runner: ContextVar[Runner | None] = ContextVar("runner", default=None)  # each thread has its own

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.3  # a cancelled call that ends this soon keeps its loaded networks
_starting = threading.Lock()


class HelperCrashed(DtguiError):
    pass


class HelperHangs(DtguiError):
    pass


def isolated(function: Callable[..., Result], *arguments: Any, progress: Progress) -> Result:
    """`function(*arguments, progress)`. The function, its arguments and its result must pickle."""
    run = runner.get()
    return run(function, arguments, progress) if run else function(*arguments, progress)


def call_by_name(name: str, *arguments: Any) -> Any:
    """For a function whose module, as in `package.module:function`, only the helper should load."""
    return resolve_name(name)(*arguments)


class HelperProcess:
    """Starts on first use, and again after a kill or a crash. For one thread only."""

    def __init__(self, check: Callable[[], None], patience: float = math.inf) -> None:
        """`check` is called while waiting, and raises to stop the work.

        A call that reports no progress for `patience` seconds is taken to hang.
        """
        self._check, self._patience = check, patience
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
            raise HelperCrashed(
                f"The helper process stopped unexpectedly (code {code}), "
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
        waited = 0.0  # not by the clock, which runs on while a laptop sleeps
        while waited < self._patience:
            waited += _POLL_SECONDS
            if pipe.poll(_POLL_SECONDS):
                kind, value = pipe.recv()
                if kind != "step":
                    return kind, value
                progress(value)
                waited = 0.0
            self._check()
        raise HelperHangs("The helper process stopped answering.")

    def _started(self) -> tuple[BaseProcess, Connection]:
        if self._running and not self._running[0].is_alive():
            self.close()
        if not self._running:
            context = multiprocessing.get_context("spawn")  # forking beside Qt's threads is unsafe
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=[theirs], daemon=True)
            with _main_module_hidden():
                process.start()
            theirs.close()
            self._running = process, ours
        return self._running


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Or the new process would run the user's script again, unless that guards against it."""
    main = sys.modules["__main__"]
    with _starting:
        spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
        try:
            yield
        finally:
            main.__spec__ = spec


def _ends_soon(pipe: Connection) -> bool:
    deadline = time.monotonic() + _GRACE_SECONDS
    with suppress(EOFError, OSError):
        while (left := deadline - time.monotonic()) > 0 and pipe.poll(left):
            if pipe.recv()[0] != "step":
                return True
    return False


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is the parent's to handle
    with suppress(EOFError, OSError):  # the parent has gone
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
