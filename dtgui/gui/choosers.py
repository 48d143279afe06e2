"""Asking for files and folders with the system's dialogs."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

IMAGES = "Images (*.jpg *.jpeg *.png *.webp *.avif *.gif *.tif *.tiff *.bmp *.heic);;All files (*)"
TEXTS = "Text files (*.txt *.caption *.md);;All files (*)"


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
