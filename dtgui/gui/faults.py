"""Bringing warnings and unexpected exceptions, from any thread, before the user."""

import sys
import warnings
from contextlib import ExitStack

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from dtgui.crash_log import details_of, log_exception
from dtgui.errors import DtguiWarning
from dtgui.gui.dialogs.base import FaultDialog


class Faults(QObject):
    warned = Signal(str)
    _raised = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.dialog: FaultDialog | None = None
        self._raised.connect(self.show)
        self._undo = ExitStack()
        self._undo.enter_context(warnings.catch_warnings())
        warnings.simplefilter("always", DtguiWarning)
        warnings.showwarning = self._warn
        self._undo.callback(setattr, sys, "excepthook", sys.excepthook)
        sys.excepthook = lambda _, error, __: self._raised.emit(error)

    def show(self, error: BaseException) -> None:
        """Every fault is logged, but one that repeats, as in painting, gets a single dialog."""
        log = log_exception(error)
        if self.dialog is None or not self.dialog.isVisible():
            self.dialog = FaultDialog(self._window, details_of(error), log)
            self.dialog.open()

    def stop(self) -> None:
        self._undo.close()

    def _warn(
        self, message: Warning | str, category: type[Warning], *_: object, **__: object
    ) -> None:
        if issubclass(category, DtguiWarning):
            self.warned.emit(str(message))
            return
        log_exception(message if isinstance(message, Warning) else category(message))
        if issubclass(category, RuntimeWarning):
            self.warned.emit(f"A calculation gave a warning, so check its result: {message}")
