"""Handing files to the rest of the desktop."""

import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, QProcess, QUrl
from PySide6.QtGui import QDesktopServices

DRAGGED_IMAGES = "application/x-dtgui-images"  # marks a drag that began in this window


def carrying(files: Sequence[Path]) -> QMimeData:
    """For the clipboard or a drag."""
    carried, urls = QMimeData(), [QUrl.fromLocalFile(path) for path in files]
    if urls:
        carried.setUrls(urls)
        # GNOME's file manager pastes only this.
        lines = [b"copy", *(bytes(url.toEncoded().data()) for url in urls)]
        carried.setData("x-special/gnome-copied-files", b"\n".join(lines))
    return carried


def open_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


def show_in_folder(file: Path) -> None:
    """On Windows and macOS the file is selected there."""
    if sys.platform == "win32":
        QProcess.startDetached("explorer", ["/select,", str(file)])
    elif sys.platform == "darwin":
        QProcess.startDetached("open", ["-R", str(file)])
    else:
        open_folder(file.parent)
