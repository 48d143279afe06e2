"""The QThread that runs Qt-free functions, and brings their results back to the GUI thread."""

import queue
import time
import traceback
from collections.abc import Callable, Hashable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QThread, Signal

from dtgui import isolation
from dtgui.errors import Cancelled, DtguiError, system_message
from dtgui.progress import Progress, Step

_SECONDS_BETWEEN_STEPS = 0.05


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
        with closing(isolation.HelperProcess(self._check_cancelled)) as helper:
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
