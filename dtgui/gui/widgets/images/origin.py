"""Where a picture came from: a link to its document, and a PDF's page with the figure outlined."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtgui.gui.runtime.on_screen import to_qimage
from dtgui.gui.theme import colour
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.text import Line
from dtgui.progress import Progress
from dtgui.workflow.curation.origins import DrawnPage, Origin, draw_page

STALE = "The file has changed since it was imported. Import again to see the outlines."
LEGEND = "The figure has a solid outline, and its caption a dashed one."
# Paper is white in the dark palette too.
_FIGURE_INK, _CAPTION_INK = "#2563eb", "#d9730d"
_GAP = 4

Sheet = tuple[DrawnPage, QImage]


def draw_sheet(origin: Origin, number: int, side: int, progress: Progress) -> Sheet:
    page = draw_page(origin, number, side, progress)
    return page, to_qimage(page.picture)


class PageView(QWidget):
    """A page, or two if a caption is not on its figure's, as large as the room allows."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sheets: Sequence[Sheet] = ()
        self.setAccessibleName("The page that the image came from")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_sheets(self, sheets: Sequence[Sheet]) -> None:
        self.sheets = sheets
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            for index, (page, image) in enumerate(self.sheets):
                width = (self.width() + _GAP) / len(self.sheets)
                room = QRectF(index * width, 0, width - _GAP, self.height())
                size = QSizeF(image.size()).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
                paper = QRectF(QPointF(), size)
                paper.moveCenter(room.center())
                pixels = round(paper.width() * self.devicePixelRatioF())
                smooth = Qt.TransformationMode.SmoothTransformation  # or small print turns to grit
                painter.drawImage(paper, image.scaledToWidth(max(pixels, 1), smooth))
                painting.outline(painter, paper, colour("border"), 1, 0)
                _outline(painter, page, paper, paper.width() / image.width())


def _outline(painter: QPainter, page: DrawnPage, paper: QRectF, scale: float) -> None:
    pen = 1.5 if paper.width() < 400 else 2
    for boxes, name in ((page.figure, _FIGURE_INK), (page.caption, _CAPTION_INK)):
        ink, wash = QColor(name), QColor(name)
        wash.setAlpha(40 if paper.width() < 400 else 12)
        for left, top, right, bottom in boxes:
            box = QRectF(QPointF(left, top) * scale, QPointF(right, bottom) * scale)
            box = box.translated(paper.topLeft()).adjusted(-pen, -pen, pen, pen)
            painting.fill(painter, box, wash, 2)
            painting.outline(painter, box, ink, pen, 2, dashed=boxes is page.caption)


class OriginLine(Line):
    """A link if the document is known. Its end names the page, so its middle gives way."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__(role="small")
        self.is_link = False

    def show_origin(self, title: str, is_link: bool) -> None:
        self.is_link = is_link
        self.show_text(f"From {title}")
        self.setVisible(bool(title))
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_link else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.is_link and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            font = self.font()
            font.setUnderline(self.is_link)
            painter.setFont(font)
            painter.setPen(colour("link" if self.is_link else "muted"))
            painter.drawText(self.rect(), self.alignment(), shown)
