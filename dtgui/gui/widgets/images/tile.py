"""How one image of a grid looks."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.project.content.images import ImageRow
from dtgui.workflow.overview import Overview

PADDING = 4
LINE = 19
_MARKS = {True: ("✓ ", "right"), False: ("✗ ", "wrong"), None: ("", "text")}


@dataclass(frozen=True, slots=True)
class Caption:
    """What a view adds to an image's categories."""

    figure: str = ""  # at the right
    right: bool | None = None  # shown by a mark as well as by colour
    lines: tuple[str, ...] = ()  # below
    title: str = ""  # in place of the categories


@dataclass(frozen=True, slots=True)
class Tile:
    row: ImageRow | None
    image: QImage | None
    caption: Caption
    selected: bool
    focused: bool
    hovered: bool
    badge: str


def category_names(row: ImageRow, overview: Overview) -> str:
    known = overview.categories
    return ", ".join(sorted(known[one].name for one in row.categories if one in known))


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
    painting.picture(painter, frame, tile.image)
    mark, tone = _MARKS[tile.caption.right]
    painting.outline(painter, frame, colour(tone if mark else "line"), 2 if mark else 1, 7)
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


def _paint_categories(
    painter: QPainter, line: QRectF, row: ImageRow, caption: Caption, overview: Overview
) -> None:
    line = QRectF(line)
    if caption.figure:
        taken = painting.write(painter, line, caption.figure, colour("muted"), painting.RIGHT)
        line.setRight(line.right() - taken - 5)
    mark, tone = _MARKS[caption.right]
    own = [overview.categories[one] for one in row.categories if one in overview.categories]
    for category in () if mark else own[:4]:
        centre = QPointF(line.left() + 4, line.center().y())
        painting.dot(painter, centre, 4, QColor(category.colour))
        line.setLeft(line.left() + 11)
    names = caption.title or category_names(row, overview)
    painting.write(
        painter, line, mark + (names or "Unlabelled"), colour(tone if names else "muted")
    )
