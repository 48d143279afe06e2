"""The real window, worked by a script, with a heartbeat that times the event loop's stalls."""

import operator
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

_BEAT_MS = 4


class Puppet:
    """It keeps its preferences in `home`, so the user's own are neither read nor changed."""

    def __init__(self, home: Path, size: tuple[int, int] = (1440, 880)) -> None:
        for name in (
            "XDG_CONFIG_HOME",
            "XDG_STATE_HOME",
            "XDG_DOCUMENTS_DIR",
            "WIN_PD_OVERRIDE_LOCAL_APPDATA",
        ):
            os.environ[name] = str(home)
        if sys.platform == "linux" and "DISPLAY" not in os.environ:
            os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        from dtgui.gui.window import MainWindow

        self.application = QApplication([])
        self.window = MainWindow()
        self.window.resize(*size)
        self.window.show()
        self.stalls: dict[str, float] = {}
        self.seconds: dict[str, float] = {}
        self._worst, self._beaten = 0.0, _clocks()
        self._heart = QTimer(interval=_BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._beat)
        self._heart.start()

    @property
    def workspace(self) -> Any:
        return self.window.workspace

    def pause(self, milliseconds: int) -> None:
        # QTest.qWait would keep the interpreter from the workers.
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.pause(10)
            if self.window.faults.dialog is not None:
                sys.exit(self.window.faults.dialog.details.toPlainText())

    def wait_for_first_picture(self) -> None:
        """Until the grid is filled and its first thumbnail decoded, if the project has images."""
        self.wait_until(lambda: self.workspace)
        session, grid = self.workspace.session, self.workspace.label.browser.grid
        if session.overview.counts["all"]:
            self.wait_until(
                lambda: (
                    grid.ids
                    and (row := session.rows.get(grid.ids[0]))
                    and session.thumbnails.get(row, 96)
                )
            )

    def scroll_through(self, grid: Any, steps: int) -> None:
        """Page by page, with a leap now and then, and back to the top."""
        bar = grid.verticalScrollBar()
        for step in range(steps):
            leap = bar.maximum() * step // steps
            bar.setValue(bar.value() + bar.pageStep() if step % 4 else leap)
            self.pause(16)
        bar.setValue(0)

    def settle(self) -> None:
        projects = self.window.projects
        for _ in range(3):
            self.pause(15)
            self.wait_until(
                lambda: not projects.worker.busy and (not projects.session or projects.session.idle)
            )

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        """Note the longest stall from here until the workers are at rest."""
        self._worst, self._beaten = 0.0, _clocks()
        started = time.perf_counter()
        yield
        self.settle()
        self.stalls[name] = max(self.stalls.get(name, 0), self._worst)
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - started

    def _beat(self) -> None:
        """A stall counts for no more than the CPU time spent in it: the rest is other programs'."""
        before, self._beaten = self._beaten, _clocks()
        self._worst = max(self._worst, min(map(operator.sub, self._beaten, before)))


def _clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()
