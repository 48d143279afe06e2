"""Using the window as a person would: by clicks, keys, drops and menus."""

import warnings

import platformdirs
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QRadioButton

from dtgui.gui import desktop
from dtgui.gui.window import MainWindow
from dtgui.workflow.export.listing import project_records

LEFT = Qt.MouseButton.LeftButton
NO_KEY = Qt.KeyboardModifier.NoModifier
PAGES = ("label", "train", "compare", "evaluate", "fill", "review", "map")


class Driver:
    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self._monkeypatch = qtbot, monkeypatch
        self.log = platformdirs.user_log_path("dtgui", appauthor=False) / "dtgui.log"
        self.expects_fault = False
        self.window = MainWindow()
        self.window.resize(1280, 720)
        self.window.show()
        self.settle()

    def __getattr__(self, name):
        """The workspace's parts, such as `label` or `sidebar`."""
        return getattr(self.window.workspace, name)

    @property
    def project(self):
        return self.session.project

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    @property
    def notices(self):
        return " ".join(self.window.notices.messages)

    def settle(self):
        """Wait until every worker has finished and its results are on screen."""
        calm = 0

        def is_calm():
            nonlocal calm
            QApplication.processEvents()
            projects = self.window.projects
            idle = not projects.worker.busy and (projects.session is None or projects.session.idle)
            calm = calm + 1 if idle else 0
            return calm >= 3

        for _ in range(60_000):
            if is_calm():
                break
            self.qtbot.wait(1)
        else:
            raise AssertionError("the window never came to rest")
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if self.window.isVisible() and not (front := self.dialog or self.window).isActiveWindow():
            front.activateWindow()  # as a window manager would
            self.qtbot.waitUntil(front.isActiveWindow)

    def open(self, folder):
        self.window.projects.open_project(folder)
        self.settle()

    def reopen(self):
        folder = self.project.folder
        self.menu("File", "Close project")
        self.open(folder)

    def press(self, *keys, wait=True):
        for key in keys:
            target = QApplication.focusWidget() or self.dialog or self.window
            combination = QKeySequence(key)[0]
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            if wait:
                self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.settle()

    def go(self, page):
        self.click_tab(self.top_bar.tabs, PAGES.index(page))
        assert self.page == page

    def click(self, widget, at=None, held=NO_KEY, wait=True):
        assert widget.isVisible() and widget.isEnabled(), widget.toolTip()
        if at is None:
            at = widget.rect().center()
            if isinstance(widget, QCheckBox | QRadioButton):
                at.setX(8)
        QTest.mouseClick(widget, LEFT, held, at)
        if wait:
            self.settle()

    def button(self, text):
        buttons = (self.dialog or self.window).findChildren(QAbstractButton)
        return next(one for one in buttons if one.text() == text and one.isVisible())

    def click_button(self, text):
        self.click(self.button(text))

    def click_tab(self, bar, which):
        titles = [bar.tabText(position) for position in range(bar.count())]
        self.click(
            bar, bar.tabRect(which if isinstance(which, int) else titles.index(which)).center()
        )

    def place_of(self, view, row, column=0):
        index = view.model().index(row, column)
        view.scrollTo(index)
        return view.visualRect(index).center()

    def click_item(self, view, row, column=0, held=NO_KEY):
        self.click(view.viewport(), self.place_of(view, row, column), held)

    def sidebar_entry(self, title):
        lists = (self.sidebar.filters, self.sidebar.categories)
        found = ((view, row, one) for view in lists for row, one in enumerate(view.entries))
        return next((view, row) for view, row, one in found if one.title == title)

    def click_sidebar(self, title):
        self.click_item(*self.sidebar_entry(title))

    def counts(self):
        lists = (self.sidebar.filters, self.sidebar.categories)
        return {one.title: one.count for view in lists for one in view.entries}

    def move_pointer(self, widget, at, buttons=Qt.MouseButton.NoButton):
        place = QPointF(at)
        move = QMouseEvent(
            QEvent.Type.MouseMove,
            place,
            widget.mapToGlobal(place),
            Qt.MouseButton.NoButton,
            buttons,
            NO_KEY,
        )
        QApplication.sendEvent(widget, move)

    def hover(self, grid, row):
        self.move_pointer(grid.viewport(), self.place_of(grid, row))
        self.settle()

    def pick(self, box, title):
        """Choose from a drop-down list with the arrow keys."""
        wanted = box.findText(title)
        assert wanted >= 0, [box.itemText(row) for row in range(box.count())]
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(wanted, 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.settle()

    def entry(self, title, name):
        menu = next(
            one for one in self.window.menuBar().actions() if one.iconText() == title
        ).menu()
        return _named(menu, name)

    def menu(self, title, name):
        entry = self.entry(title, name)
        assert entry.isEnabled(), entry.toolTip()
        entry.trigger()
        self.settle()

    def context_menu(self, view, row, name):
        at = self.place_of(view, row)
        QTest.mouseClick(view.viewport(), Qt.MouseButton.RightButton, NO_KEY, at)
        asking = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, view.mapToGlobal(at))
        QApplication.sendEvent(view.viewport(), asking)
        menu = QApplication.activePopupWidget()
        self.choose(menu, _named(menu, name))

    def choose(self, menu, entry):
        """By key, since an older Qt ignores a click in a menu until the real pointer has moved."""
        assert menu.isVisible() and entry.isEnabled()
        menu.setActiveAction(entry)
        QTest.keyClick(menu, Qt.Key.Key_Return)
        self.settle()

    def drop(self, carried, widget=None, at=None):
        widget = widget or self.window
        at = at or widget.rect().center()
        if not isinstance(carried, QMimeData):
            paths, carried = carried, QMimeData()
            carried.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = (Qt.DropAction.CopyAction, carried, LEFT, NO_KEY)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            entering = QDragEnterEvent(at, *how)  # an older Qt takes no QPointF here
        QApplication.sendEvent(widget, entering)
        QApplication.sendEvent(widget, QDropEvent(QPointF(at), *how))
        self.settle()

    def will_choose(self, path):
        """Answer the system's next file dialog."""
        for name in ("choose_file", "choose_folder", "choose_target"):
            self._monkeypatch.setattr(desktop, name, lambda *_: path)

    def name_of(self, image):
        self.session.rows.get(image)
        self.settle()
        return self.session.rows.get(image).name

    def stored(self):
        """Each image's record as it is on disk, by file name."""
        return {one.image.name: one for one in project_records(self.project) if one.image}


def _named(menu, name):
    return next(one for one in menu.actions() if one.text().replace("&", "").startswith(name))
