"""An image from outside the project, as it is dropped or pasted."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData
from PySide6.QtGui import QImage

from dtgui.imaging.decode import IMAGE_SUFFIXES


def outside_image(carried: QMimeData) -> Path | QImage | None:
    files = [Path(url.toLocalFile()) for url in carried.urls() if url.isLocalFile()]
    if len(files) == 1 and files[0].suffix.lower() in IMAGE_SUFFIXES:
        return files[0]
    return QImage(carried.imageData()) if carried.hasImage() and not files else None


def as_source(image: Path | QImage) -> Path | bytes:
    """Encodes pasted pixels, so it belongs in a worker."""
    if isinstance(image, Path):
        return image
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG", 90)  # type: ignore[call-overload]
    return bytes(buffer.data().data())
