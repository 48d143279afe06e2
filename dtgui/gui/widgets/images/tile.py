"""How one image of a grid looks."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtgui.gui.session import Session
from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.project.content.conditions import TAKEN
from dtgui.project.content.images import ImageRow
from dtgui.wording import date_in_words
from dtgui.workflow.overview import Overview

PADDING = 4
LINE = 19
_EDGE = 3
_LEAST_ROOM = 44  # for a name to be worth cutting short
_MARKS = {True: ("✓ ", "right"), False: ("✗ ", "wrong"), None: ("", "text")}


@dataclass(frozen=True, slots=True)
class Caption:
    """What a view adds to an image's categories."""

    figure: str = ""  # at the right
    right: bool | None = None  # shown by a mark as well as by colour
    lines: tuple[str, ...] = ()  # below
    title: str = ""  # in place of the categories
    text: str = ""  # below, wrapped into the lines that are left
    colour: str = ""  # of a dot before the title


@dataclass(frozen=True, slots=True)
class Tile:
    row: ImageRow | None
    image: QImage | None
    caption: Caption
    selected: bool
    focused: bool
    hovered: bool
    badge: str
    cropped: bool
    shots: int  # of its burst, if it is of one
    shot: int  # its number in a stack that is open


def category_names(row: ImageRow, overview: Overview, group: int | None = None) -> str:
    """Its labels in the chosen group, or in another. A predicted one reads “Caps? 93%”."""
    known, group = overview.all_categories, group or overview.group_id
    sureness = dict(zip(row.predicted, row.confidences, strict=True))
    own = [known[one] for one in row.categories if one in known and known[one].group == group]
    return ", ".join(
        f"{one.title}? {percent(sureness[one.id])}".strip() if one.id in sureness else one.title
        for one in sorted(own, key=lambda one: (one.id in sureness, one.name))
    )


def percent(confidence: float | None) -> str:
    """Rounded down, so that what falls short of "90% sure" never reads 90%, and none reads 100%."""
    return "" if confidence is None else f"{min(int(100 * confidence + 1e-4), 99)}%"


def paint_tile(painter: QPainter, cell: QRectF, tile: Tile, lines: int, overview: Overview) -> None:
    """`lines` is the room for text under the picture."""
    painter.setRenderHints(painting.SMOOTH)
    painter.setFont(small_font())
    whole = cell.adjusted(0.5, 0.5, -0.5, -0.5)
    if tile.selected or tile.hovered:
        painting.fill(painter, whole, colour("tint" if tile.selected else "hover"), 10)
    if tile.selected or tile.focused or tile.badge:
        painting.outline(painter, whole, colour("link"), 2 if tile.focused or tile.badge else 1, 10)
    frame = cell.adjusted(PADDING, PADDING, -PADDING, -PADDING - LINE * lines + 2 * bool(lines))
    if tile.shots and not tile.shot:
        _paint_edges(painter, frame)
        frame.setTop(frame.top() + 2 * _EDGE)
    painting.picture(painter, frame, tile.image, cropped=tile.cropped)
    if tile.shots:
        _paint_stack_button(painter, stack_button(cell), tile)
    mark, tone = _MARKS[tile.caption.right]
    painting.outline(painter, frame, colour(tone if mark else "line"), 2 if mark else 1, 7)
    if tile.row is not None and lines and not tile.caption.title:  # only beside a label's name
        _mark_predictions(painter, frame, tile.row, overview)
    if tile.badge:
        width = painter.fontMetrics().horizontalAdvance(tile.badge) + 14
        badge = QRectF(frame.left() + 4, frame.top() + 4, width, LINE)
        painting.fill(painter, badge, colour("accent"), LINE / 2)
        painting.write(painter, badge, tile.badge, QColor("white"), painting.CENTRE)
    if tile.row is not None and lines:
        line = QRectF(frame.left() + 2, frame.bottom() + 1, frame.width() - 4, LINE)
        _paint_categories(painter, line, tile.row, tile.caption, overview)
        for number, text in enumerate(tile.caption.lines[: lines - 1], 1):
            painting.write(painter, line.translated(0, number * LINE - 2), text, colour("muted"))
        if tile.caption.text and (left := lines - 1 - len(tile.caption.lines)) > 0:
            below = line.translated(0, (lines - left) * LINE - 2)
            painting.write_wrapped(painter, below, tile.caption.text, colour("muted"), left)


def stack_button(cell: QRectF) -> QRectF:
    return QRectF(cell.right() - PADDING - 48, cell.top() + PADDING + 2 * _EDGE + 4, 44, LINE)


def _paint_edges(painter: QPainter, frame: QRectF) -> None:
    """Of two more prints, behind the one in front."""
    for depth, tone in ((2, "border"), (1, "faint")):
        top = frame.top() + (2 - depth) * _EDGE
        edge = QRectF(frame.left() + 7 * depth, top, frame.width() - 14 * depth, _EDGE - 1)
        painting.fill(painter, edge, colour(tone), 1)


def _paint_stack_button(painter: QPainter, button: QRectF, tile: Tile) -> None:
    text = f"{tile.shot}/{tile.shots}" if tile.shot else f"+{tile.shots - 1}"
    button.setLeft(button.right() - painter.fontMetrics().horizontalAdvance(text) - 14)
    painting.fill(painter, button, colour("accent" if tile.shot else "card"), LINE / 2)
    ink = QColor("white") if tile.shot else colour("text")
    painting.write(painter, button, text, ink, painting.CENTRE)


def _mark_predictions(painter: QPainter, frame: QRectF, row: ImageRow, overview: Overview) -> None:
    """A dashed pill on the picture, with the confidence of its least sure prediction."""
    pairs = zip(row.predicted, row.confidences, strict=True)
    if own := [confidence for one, confidence in pairs if one in overview.categories]:
        text = percent(min((one for one in own if one is not None), default=None)) or "?"
        width = painter.fontMetrics().horizontalAdvance(text) + 14
        pill = QRectF(frame.right() - width - 4, frame.bottom() - LINE - 4, width, LINE)
        painting.fill(painter, pill, colour("caution_tint"), LINE / 2)
        painting.outline(painter, pill, colour("caution"), 1, LINE / 2, dashed=True)
        painting.write(painter, pill, text, colour("caution"), painting.CENTRE)


def _paint_categories(
    painter: QPainter, line: QRectF, row: ImageRow, caption: Caption, overview: Overview
) -> None:
    line = QRectF(line)
    if caption.figure:
        room = line.adjusted(line.width() * 0.4, 0, 0, 0)
        taken = painting.write(painter, room, caption.figure, colour("muted"), painting.RIGHT)
        line.setRight(line.right() - taken - 5)
    mark, tone = _MARKS[caption.right]
    own = [overview.categories[one] for one in row.categories if one in overview.categories]
    own.sort(key=lambda one: (one.id in row.predicted, one.name))
    dots = [(one.colour, one.id in row.predicted) for one in own[:4] if not caption.title]
    for ink, hollow in () if mark else [(caption.colour, False)] if caption.colour else dots:
        centre = QPointF(line.left() + 4, line.center().y())
        painting.dot(painter, centre, 4, QColor(ink), hollow=hollow)
        line.setLeft(line.left() + 11)
    names = caption.title or ", ".join(one.title + "?" * (one.id in row.predicted) for one in own)
    if names:
        line.setLeft(line.left() + painting.write(painter, line, mark + names, colour(tone)) + 8)
    if not names or not (caption.figure or caption.title):
        _paint_name(painter, line, row, beside_labels=bool(names))


def _paint_name(painter: QPainter, line: QRectF, row: ImageRow, beside_labels: bool) -> None:
    """Its date, or else its name, in the room that is left."""
    date = date_in_words(row.columns.get(TAKEN, ""), short=True)
    if not beside_labels:
        painting.write(painter, line, date or row.name, colour("muted"))
        return
    words = date.rsplit(" ", 1)[0] if date.count(" ") == 2 else date or row.name.rsplit(".", 1)[0]
    if line.width() >= min(painter.fontMetrics().horizontalAdvance(words), _LEAST_ROOM):
        painting.write(painter, line, words, colour("muted"), painting.RIGHT)


# One picture, as large as its room allows.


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
