"""Starting the window."""

import signal
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from dtgui.gui.window import MainWindow


def run_window(project: Path | None) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("dtgui")
    application.setDesktopFileName("dtgui")
    window = MainWindow()
    window.show()
    application.processEvents()  # paint before the numerical libraries start to load
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: window.close())
    window.projects.resume(project)
    status = application.exec()
    window.shut_down()
    return status
