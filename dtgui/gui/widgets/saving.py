"""Taking a table or a chart out of the window, into a spreadsheet, a note or a paper."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol, runtime_checkable

import platformdirs
from PySide6.QtCore import (
    QBuffer,
    QEvent,
    QMarginsF,
    QMimeData,
    QObject,
    QPoint,
    QRect,
    QSize,
    QSizeF,
    Qt,
)
from PySide6.QtGui import (
    QAction,
    QContextMenuEvent,
    QImage,
    QKeyEvent,
    QKeySequence,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QWidget

from dtgui.atomic import replacing
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import on_paper
from dtgui.gui.widgets.controls import action
from dtgui.sources.sheets import SHEET_FORMATS, Sheet, as_csv, as_html
from dtgui.sources.storing import portable_name
from dtgui.workflow.export.protection import require_replaceable

_TABLE_KINDS = {".csv": "CSV", ".md": "Markdown", ".tex": "LaTeX"}
_CHART_KINDS = {".svg": "SVG", ".pdf": "PDF", ".png": "PNG"}
_PNG_SCALE = 3  # about 300 dots an inch


@runtime_checkable
class Table(Protocol):
    def sheet(self) -> Sheet:
        """All of it, also the rows that are not shown."""


@runtime_checkable
class Chart(Protocol):
    def paper_size(self) -> QSize:
        """Empty while there is nothing to draw."""

    def draw_on_paper(self, painter: QPainter) -> None: ...


def offer_saving(view: QWidget) -> None:
    """Give a `Table` or a `Chart` its menu, and a table the key for Copy."""
    view.installEventFilter(_Offer(view))


def saving_actions(parent: QWidget, place: Callable[[], QWidget]) -> list[QAction]:
    """They take the table or chart that is in sight in `place`: the one with the focus, if any."""

    def run(kind: type, deed: Callable[[QWidget], None]) -> None:
        views = [place(), *place().findChildren(QWidget)]
        shown = [view for view in views if view.isVisible() and isinstance(view, kind)]
        if shown:
            deed(max(shown, key=lambda view: (view.hasFocus(), view.width() * view.height())))
        elif session := _session_of(parent):
            session.informed.emit(f"There is no {kind.__name__.lower()} on this page.")

    return [
        action(parent, "Copy the table", partial(run, Table, _copy_table)),
        action(parent, "Save the table…", partial(run, Table, _save_table)),
        action(parent, "Save the chart…", partial(run, Chart, _save_chart)),
    ]


def pop_up(parent: QWidget, actions: list[QAction], at: QPoint) -> None:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.addActions(actions)
    menu.popup(at)


class _Offer(QObject):
    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self._actions: list[QAction] = []

    def eventFilter(self, view: QObject, event: QEvent) -> bool:
        if isinstance(event, QContextMenuEvent) and isinstance(view, QWidget):
            self._actions = self._actions or saving_actions(view, self.parent)  # type: ignore[arg-type]
            own = self._actions[:2] if isinstance(view, Table) else self._actions[2:]
            pop_up(view, own, event.globalPos())
            return True
        is_copy = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy)
        if not (is_copy and isinstance(view, Table) and isinstance(view, QWidget)):
            return False
        event.accept()  # or the window's own Copy would take the key
        if event.type() == QEvent.Type.KeyPress:
            _copy_table(view)
        return True


def _copy_table(view: QWidget) -> None:
    assert isinstance(view, Table)
    sheet, carried = view.sheet(), QMimeData()
    carried.setText(as_csv(sheet, "\t"))
    carried.setHtml(as_html(sheet))
    QApplication.clipboard().setMimeData(carried)
    if session := _session_of(view):
        session.informed.emit("The whole table is on the clipboard.")


def _save_table(view: QWidget) -> None:
    assert isinstance(view, Table)
    sheet = view.sheet()
    if path := _target(view, "Save the table", _TABLE_KINDS):
        _write(view, path, SHEET_FORMATS[path.suffix.lower()](sheet).encode(errors="replace"))


def _save_chart(view: QWidget) -> None:
    assert isinstance(view, Chart)
    if view.paper_size().isEmpty():
        if session := _session_of(view):
            session.informed.emit("The chart is empty.")
    elif path := _target(view, "Save the chart", _CHART_KINDS):
        _write(view, path, _drawn(view, view, path.suffix.lower()))


def _drawn(chart: Chart, view: QWidget, suffix: str) -> bytes:
    """At the screen's resolution, so that the words take the room that they have there."""
    size, dots, buffer = chart.paper_size(), view.logicalDpiY(), QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QPaintDevice
    if suffix == ".svg":
        device = drawing = QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setTitle(view.accessibleName())
        drawing.setResolution(dots)
        drawing.setSize(size)
        drawing.setViewBox(QRect(QPoint(), size))
    elif suffix == ".pdf":
        device = page = QPdfWriter(buffer)
        page.setResolution(dots)
        exactly = QPageSize.SizeMatchPolicy.ExactMatch
        page.setPageSize(QPageSize(QSizeF(size) / dots, QPageSize.Unit.Inch, "", exactly))
        page.setPageMargins(QMarginsF())
    else:
        device = image = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)
        image.fill("white")
    with on_paper(), QPainter(device) as painter:
        chart.draw_on_paper(painter)
    if isinstance(device, QImage):
        device.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _target(view: QWidget, title: str, kinds: dict[str, str]) -> Path | None:
    """It ends in one of the suffixes of `kinds`."""
    filters, first = (
        {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()},
        next(iter(kinds)),
    )
    path = platformdirs.user_documents_path() / (portable_name(view.accessibleName()) + first)
    while True:
        name, chosen = QFileDialog.getSaveFileName(view, title, str(path), ";;".join(filters))
        if not name or Path(name).suffix.lower() in kinds:
            return Path(name) if name else None
        path = Path(name + filters.get(chosen, first))
        if not path.exists():  # else the dialog must ask whether to replace it
            return path


def _write(view: QWidget, path: Path, content: bytes) -> None:
    session = _session_of(view)
    assert session is not None

    def work(_: object) -> None:
        require_replaceable(session.project, path)
        with replacing(path) as stream:
            stream.write(content)

    session.reads.submit(Task(work, lambda _: session.informed.emit(f"Saved {path}")))


def _session_of(view: QObject | None) -> Session | None:
    while view is not None and not isinstance(getattr(view, "session", None), Session):
        view = view.parent()
    return getattr(view, "session", None)
