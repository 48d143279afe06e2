"""One picture, as large as its room allows."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtgui.gui.session import Session
from dtgui.gui.theme import colour
from dtgui.gui.widgets import painting


class Picture(QWidget):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session = session
        self.subject: int | QImage | None = None
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        session.rows.arrived.connect(self.update)
        session.thumbnails.arrived.connect(self.update)

    def show_image(self, subject: int | QImage | None) -> None:
        """An image of the project, or one that is decoded already."""
        self.subject = subject
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        image = self.subject
        if isinstance(image, int):
            row = self._session.rows.get(image)
            pixels = max(self.width(), self.height()) * self.devicePixelRatioF()
            image = self._session.thumbnails.get(row, pixels) if row else None
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            painting.picture(painter, QRectF(self.rect()), image)
            painting.outline(painter, QRectF(self.rect()), colour("line"), 1, 7)
