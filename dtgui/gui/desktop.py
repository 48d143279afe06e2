"""Handing files to the rest of the desktop."""

import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, QProcess, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

DRAGGED_IMAGES = "application/x-dtgui-images"  # marks a drag that began in this window

IMAGES = "Images (*.jpg *.jpeg *.png *.webp *.avif *.gif *.tif *.tiff *.bmp *.heic);;All files (*)"
TEXTS = "Text files (*.txt *.caption *.md);;All files (*)"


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
    open_path(folder)


def open_path(path: Path) -> bool:
    """In the program that the system has for it. False if there is none."""
    return QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def show_in_folder(file: Path) -> None:
    """On Windows and macOS the file is selected there."""
    if sys.platform == "win32":
        QProcess.startDetached("explorer", ["/select,", str(file)])
    elif sys.platform == "darwin":
        QProcess.startDetached("open", ["-R", str(file)])
    else:
        open_folder(file.parent)


# Asking for files and folders with the system's dialogs.


def choose_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, filter=kinds)
    return Path(name) if name else None


def choose_files(parent: QWidget, title: str) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title)[0]]


def choose_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(start or ""))
    return Path(name) if name else None


def choose_target(parent: QWidget, title: str, proposed: Path) -> Path | None:
    """The caller asks before it replaces a file, as the name may yet be edited."""
    unasked = QFileDialog.Option.DontConfirmOverwrite
    name, _ = QFileDialog.getSaveFileName(parent, title, str(proposed), options=unasked)
    return Path(name) if name else None
