"""Opening the page that a picture came from."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QScrollArea, QWidget

from dtgui.errors import DtguiError
from dtgui.gui import desktop
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import action, allow, button, button_for
from dtgui.gui.widgets.images.origin import LEGEND, STALE, PageView, Sheet, draw_sheet
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.text import Line
from dtgui.progress import Progress
from dtgui.workflow.curation.origins import Origin, file_to_open, origin_of

_WIDTH = 860
_SIDE = 1500  # pixels along a page, on a plain screen


def open_page(session: Session, image: int, parent: QWidget) -> None:
    """A PDF opens here, as no other program can be relied on to turn to the page."""

    def find(progress: Progress) -> tuple[Origin, Path]:
        if not (origin := origin_of(session.project, image)):
            raise DtguiError("This image is from no document or saved page.")
        return origin, file_to_open(session.project, origin, progress)

    def show(found: tuple[Origin, Path]) -> None:
        origin, file = found
        if origin.pages:
            PageViewer(session, origin, parent).open()
        else:
            _open_elsewhere(session, file)

    session.documents.submit(Task(find, show), open_page)


def _open_elsewhere(session: Session, file: Path) -> None:
    if not desktop.open_path(file):
        session.refused.emit(DtguiError(f"No program is set up to open {file}."))


class PageViewer(QDialog):
    def __init__(self, session: Session, origin: Origin, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._origin, self._number = session, origin, int(origin.place.page)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(origin.place.document)
        self.page, self.where, self.note = PageView(), Line(role="muted"), Line(role="small")
        self._scrolled = QScrollArea(widgetResizable=True)
        self._scrolled.setWidget(self.page)
        self._scrolled.setAccessibleName("Page")
        self._scrolled.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._turners = {
            -1: action(self, "Previous page", partial(self._turn, -1), "Left"),
            1: action(self, "Next page", partial(self._turn, 1), "Right"),
        }
        back = button_for(self._turners[-1], image="back")
        forward = button_for(self._turners[1], image="forward")
        elsewhere = button("Open the PDF", partial(_open_elsewhere, session, origin.file))
        name = Line(origin.place.document, "title")
        top = row(name, 4, (self.where, 1), back, forward, elsewhere)
        self.setLayout(column(top, (self._scrolled, 1), self.note, margins=(14, 10, 14, 12)))
        room = parent.window().size() * 0.94
        self.resize(min(_WIDTH, room.width()), room.height())
        self._scrolled.setFocus()
        self.addActions(list(self._turners.values()))
        self.finished.connect(lambda: session.documents.cancel(PageViewer))
        self._turn(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _turn(self, by: int) -> None:
        self._number += by
        for turner in self._turners.values():
            turner.setEnabled(False)
        side = round(_SIDE * self.devicePixelRatioF())
        work = partial(draw_sheet, self._origin, self._number, side)
        self._session.documents.submit(Task(work, self._show, self._explain), PageViewer)

    def _show(self, sheet: Sheet) -> None:
        page, image = sheet
        self.page.show_sheets([sheet])
        self.where.setText(f"Page {page.number:,} of {page.total:,}")
        self.note.show_text(STALE if page.is_stale else LEGEND * bool(page.figure or page.caption))
        allow(self._turners[-1], "This is the first page." * (page.number == 1))
        allow(self._turners[1], "This is the last page." * (page.number == page.total))
        self._fit()
        ends = [y for box in page.figure + page.caption for y in box[1::2]] or [0]
        middle = (min(ends) + max(ends)) / 2 * self.page.height() / image.height()
        self._scrolled.ensureVisible(0, round(middle), 0, self._scrolled.height() // 2)

    def _explain(self, error: DtguiError) -> None:
        self.page.show_sheets(())
        self.note.show_text(str(error))
        allow(self._turners[-1], "This is the first page." * (self._number == 1))

    def _fit(self) -> None:
        for _, image in self.page.sheets:
            width = self._scrolled.viewport().width()
            self.page.setFixedHeight(width * image.height() // image.width())
