"""Garbage collection on the GUI thread's terms."""

import gc
import sys
import time
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

_EVERY_MS = 250
_YOUNG_OBJECTS = 2000
_SECONDS_BETWEEN_FULL = 30
_SWITCH_SECONDS = 0.0005


class Collector(QObject):
    """Keeps Python from hurting the window while workers run.

    Left alone, it would collect in any thread, where deleting a Qt object can crash. And each of
    the hundreds of calls that paint a grid would wait 5 ms for a busy worker to let go of the
    interpreter.

    A full collection waits while `busy`: amid a large import it would take seconds.
    """

    def __init__(self, parent: QObject, busy: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._busy, self._full_at = busy, time.monotonic()
        self._switch_seconds = sys.getswitchinterval()
        self._was_enabled = gc.isenabled()
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.disable()
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        sys.setswitchinterval(self._switch_seconds)
        if self._was_enabled:
            gc.enable()

    def _collect(self) -> None:
        young, passes, _ = gc.get_count()
        if time.monotonic() - self._full_at > _SECONDS_BETWEEN_FULL and not self._busy():
            gc.collect()
            self._full_at = time.monotonic()
        elif young > _YOUNG_OBJECTS:
            gc.collect(1 if passes >= 2 else 0)
