"""Drawing that tiles, pictures and the map share."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QTextLayout, QTransform, qGray

from dtgui.gui.theme import colour, is_dark

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
_MOST_CROPPED = 1.8  # of the long side to the short; a panorama or a strip shows whole
SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


def fill(painter: QPainter, area: QRectF, paint: QColor | QBrush, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(paint)
    painter.drawRoundedRect(area, radius, radius)


def outline(
    painter: QPainter, area: QRectF, ink: QColor, width: float, radius: float, dashed: bool = False
) -> None:
    painter.setPen(QPen(ink, width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    inset = width / 2
    painter.drawRoundedRect(area.adjusted(inset, inset, -inset, -inset), radius, radius)


def fades_into(ink: QColor, ground: QColor) -> bool:
    """As the category “White” does by day, and “Black” in the dark. Its dots then need a rim."""
    return abs(qGray(ink.rgb()) - qGray(ground.rgb())) < 48


def dot(
    painter: QPainter, centre: QPointF, radius: float, ink: QColor, hollow: bool = False
) -> None:
    if fades_into(ink, colour("card")):
        painter.setPen(QPen(colour("muted"), 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(centre, radius + 0.3, radius + 0.3)
    painter.setPen(QPen(ink, 1.6))
    painter.setBrush(Qt.BrushStyle.NoBrush if hollow else ink)
    painter.drawEllipse(centre, radius - 0.8, radius - 0.8)


def write(
    painter: QPainter, area: QRectF, text: str, ink: QColor, place: Qt.AlignmentFlag = LEFT
) -> float:
    """One line, cut short if need be. Returns the width that it took."""
    metrics = painter.fontMetrics()
    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()) + 1)
    painter.setPen(ink)
    painter.drawText(area, place | Qt.TextFlag.TextDontClip, shown)
    return metrics.horizontalAdvance(shown)


def write_wrapped(painter: QPainter, first: QRectF, text: str, ink: QColor, lines: int) -> None:
    """`first` is the room of the first line. The last is cut short if need be."""
    text = " ".join(text.split())  # Qt would draw a line break, over the line below
    layout, start = QTextLayout(text, painter.font()), 0
    units = text.encode("utf-16-le")  # in which Qt counts
    layout.beginLayout()
    for number in range(lines):
        if not (line := layout.createLine()).isValid():
            break
        line.setLineWidth(first.width())
        end = len(units) if number == lines - 1 else start + 2 * line.textLength()
        place = first.translated(0, number * painter.fontMetrics().lineSpacing())
        write(painter, place, units[start:end].decode("utf-16-le").rstrip(), ink)
        start = end
    layout.endLayout()


def _is_on_white(image: QImage) -> bool:
    """Nearly all of its rim is white. That of a photo with a pale sky is only half so."""
    right, bottom = image.width() - 1, image.height() - 1
    rim = [
        (x * right // 3, y * bottom // 3)
        for x in range(4)
        for y in range(4)
        if x % 3 == 0 or y % 3 == 0
    ]
    return sum(image.pixelColor(x, y).lightness() > 240 for x, y in rim) >= 0.75 * len(rim)


def picture(
    painter: QPainter, area: QRectF, image: QImage | None, radius: float = 7, cropped: bool = False
) -> None:
    """The image, centred on a mat. A thing on white gets a white mat, and so no seam.

    If it may be `cropped`, a photo of an ordinary shape fills the area instead.
    """
    if image is None or image.isNull():
        fill(painter, area, colour("hover"), radius)
        if image is not None:
            write(painter, area, "Missing", colour("muted"), CENTRE)
        return
    width, height = image.width(), image.height()
    cut_out = _is_on_white(image)
    on_white = cut_out and not is_dark()  # in the dark, such a mat would glare
    fills = cropped and not cut_out and max(width, height) < _MOST_CROPPED * min(width, height)
    fill(painter, area, QColor("white") if on_white else colour("hover"), radius)
    margin = min(6.0, area.height() / 16) if on_white else 0.0
    room = area.size() - QSizeF(2 * margin, 2 * margin)
    modes = Qt.AspectRatioMode
    mode = modes.KeepAspectRatioByExpanding if fills else modes.KeepAspectRatio
    target = QRectF(QPointF(), QSizeF(width, height).scaled(room, mode))
    target.moveCenter(area.center())
    if on_white:
        painter.drawImage(target, image)
        return
    # As a brush it gets smooth corners, which clipping would not give.
    brush, scale = QBrush(image), target.width() / width
    brush.setTransform(QTransform(scale, 0, 0, scale, target.left(), target.top()))
    fill(painter, target.intersected(area).adjusted(0.5, 0.5, -0.5, -0.5), brush, radius)
