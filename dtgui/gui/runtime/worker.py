"""The QThread that runs Qt-free functions, and brings their results back to the GUI thread."""

import multiprocessing
import queue
import signal
import time
import traceback
from collections.abc import Callable, Hashable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QThread, Signal

from dtgui import isolation
from dtgui.errors import Cancelled, DtguiError, system_message
from dtgui.progress import Progress, Step

_SECONDS_BETWEEN_STEPS = 0.05

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.3  # a cancelled call that ends this soon keeps its loaded networks


@dataclass(eq=False)
class Task:
    """`work` runs in the worker, and every other callback in the GUI thread."""

    work: Callable[[Progress], Any]
    done: Callable[[Any], object] | None = None
    failed: Callable[[DtguiError], object] | None = None
    progressed: Callable[[Step], object] | None = None
    ended: Callable[[], object] | None = None  # last of all, even after a cancellation
    cancelled: bool = False

    def cancel(self) -> None:
        """Stop the work at its next step. Only `ended` is still called."""
        self.cancelled = True


class Worker(QThread):
    """Runs its tasks one after another."""

    refused = Signal(object)  # a DtguiError from a task with no `failed` of its own
    crashed = Signal(object)  # any other exception
    _posted = Signal(object)

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self.setObjectName(name)
        self._queue: queue.Queue[Task | None] = queue.Queue()
        self._open: list[Task] = []
        self._by_key: dict[Hashable, Task] = {}
        self._stopped = False
        self._current: Task | None = None
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._open)

    def submit(self, task: Task, key: Hashable = None) -> Task:
        """A task cancels the earlier one with its key: only the latest question matters."""
        if self._stopped:
            return task
        if key is not None:
            self.cancel(key)
            self._by_key[key] = task
        self._open.append(task)
        self._queue.put(task)
        self.start()
        return task

    def cancel(self, key: Hashable) -> None:
        if task := self._by_key.pop(key, None):
            task.cancel()

    def cancel_all(self) -> None:
        for task in self._open:
            task.cancel()

    def drain(self) -> None:
        """Block until the waiting tasks are done and their results delivered."""
        self._queue.join()
        QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)

    def stop(self) -> None:
        """Cancel everything and join the thread. Nothing is delivered afterwards."""
        self._stopped = True
        self.cancel_all()
        self._queue.put(None)
        self.wait()
        self._open.clear()
        self._by_key.clear()

    def run(self) -> None:
        with closing(HelperProcess(self._check_cancelled)) as helper:
            isolation.runner.set(helper.call)
            while (task := self._queue.get()) is not None:
                self._current = task
                self._perform(task)
                self._current = task = None
                self._queue.task_done()

    def _check_cancelled(self) -> None:
        if self._current and self._current.cancelled:
            raise Cancelled

    def _perform(self, task: Task) -> None:
        result, error = None, None
        try:
            if not task.cancelled:
                result = task.work(self._reporter(task))
        except Exception as raised:
            traceback.clear_frames(raised.__traceback__)  # they may hold gigabytes
            error = raised
        self._posted.emit(partial(self._conclude, task, result, error))

    def _reporter(self, task: Task) -> Progress:
        last_title, last_time = "", 0.0

        def report(step: Step) -> None:
            nonlocal last_title, last_time
            if task.cancelled:
                raise Cancelled
            if task.progressed is None:
                return
            due = time.monotonic() - last_time > _SECONDS_BETWEEN_STEPS
            if due or step.title != last_title or step.objective is not None:
                last_title, last_time = step.title, time.monotonic()
                self._posted.emit(partial(self._advance, task, step))

        return report

    def _deliver(self, call: Callable[[], None]) -> None:
        if not self._stopped:
            call()

    def _advance(self, task: Task, step: Step) -> None:
        if task.progressed and not task.cancelled:
            task.progressed(step)

    def _conclude(self, task: Task, result: Any, error: Exception | None) -> None:
        self._open.remove(task)
        if isinstance(error, OSError | MemoryError):
            error = DtguiError(system_message(error))
        try:
            if error is not None and not isinstance(error, DtguiError | Cancelled):
                self.crashed.emit(error)
                if task.failed and not task.cancelled:
                    task.failed(DtguiError(f"dtgui met a fault of its own: {error!r}"))
            elif task.cancelled:
                pass
            elif isinstance(error, DtguiError):
                (task.failed or self.refused.emit)(error)
            elif error is None and task.done:
                task.done(result)
        finally:
            if task.ended:
                task.ended()


# The long work that the user starts and may cancel: one piece at a time.


class Jobs(QObject):
    started = Signal()
    progressed = Signal(object)
    ended = Signal()

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = worker
        self._task: Task | None = None
        self.title = ""

    @property
    def running(self) -> bool:
        return self._task is not None

    @property
    def why_busy(self) -> str:
        return f"{self.title} is under way. Wait for it, or cancel it." if self.running else ""

    def start(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object] | None = None,
        failed: Callable[[DtguiError], object] | None = None,
    ) -> None:
        """Callers check `running` first, unless they mean to replace their own job."""
        self.cancel()
        task = Task(work, done, failed, self.progressed.emit, lambda: self._end(task))
        self._task, self.title = task, title
        self._worker.submit(task)
        self.started.emit()

    def cancel(self) -> None:
        if self._task is not None:
            self._task.cancel()

    def _end(self, task: Task) -> None:
        if task is self._task:
            self._task = None
            self.ended.emit()


# The process in which a worker's downloads and deep networks run. See `dtgui.isolation`.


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
