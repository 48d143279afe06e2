"""Garbage collection on the GUI thread's terms."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_EVERY_MS = 250
_SWITCH_SECONDS = 0.0005


class Collector(QObject):
    """Keeps Python from hurting the window while workers run.

    Left alone, it would collect in any thread, where deleting a Qt object can crash, and would
    pause for a full collection in the middle of a large import. And each call from Qt into
    Python would wait 5 ms for a busy worker to let go of the interpreter.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._switch_seconds = sys.getswitchinterval()
        self._was_enabled = gc.isenabled()
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.disable()
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(self._collect_young)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        sys.setswitchinterval(self._switch_seconds)
        if self._was_enabled:
            gc.enable()

    def _collect_young(self) -> None:
        young, passes, _ = gc.get_count()
        if young > 2000:
            gc.collect(1 if passes >= 2 else 0)
