"""The long work that the user starts and may cancel: one piece at a time."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from dtgui.errors import DtguiError
from dtgui.gui.runtime.worker import Task, Worker
from dtgui.progress import Progress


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
