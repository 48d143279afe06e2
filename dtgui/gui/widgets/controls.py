"""Buttons, actions and fields, each with a name that a screen reader can say."""

from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QMenu,
    QPushButton,
    QStackedWidget,
    QStyledItemDelegate,
    QTabBar,
    QWidget,
)

from dtgui.gui.theme import icon
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.text import tooltip

Entry = QAction | QMenu | None  # None is a separator
Keys = str | QKeySequence.StandardKey

FRAME_AND_ARROW = 46


def action(parent: QObject, text: str, run: Callable[[], object], *keys: Keys) -> QAction:
    made = QAction(text, parent)
    made.triggered.connect(lambda: run())
    sequences = [
        sequence
        for key in keys
        for sequence in (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        )
    ]
    # A key that is listed twice is ambiguous to Qt, and then does nothing.
    made.setShortcuts(list({one.toString(): one for one in sequences}.values()))
    return made


def fill_menu(menu: QMenu, entries: Iterable[Entry]) -> None:
    menu.clear()
    menu.setToolTipsVisible(True)
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        else:
            menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)


def button(text: str, run: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setAutoDefault(True)  # Enter presses the button that has the focus
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the images
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.clicked.connect(lambda: run())
    return made


def icon_button(name: str, explainer: str, run: Callable[[], object]) -> QPushButton:
    made = button("", run, "icon")
    made.setIcon(icon(name))
    made.setAccessibleName(explainer)
    made.setToolTip(explainer)
    return made


def button_for(source: QAction, role: str = "", text: str = "", image: str = "") -> QPushButton:
    """A button that is enabled with its action, and shares its reason for not being."""
    name = text or source.text().replace("&", "")
    made = icon_button(image, name, source.trigger) if image else button(name, source.trigger, role)

    def follow() -> None:
        keys = source.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        hint = source.whatsThis() or name
        made.setEnabled(source.isEnabled())
        made.setToolTip(tooltip(source.data() or (f"{hint} ({keys})" if keys else hint)))

    source.changed.connect(follow)
    follow()
    return made


def allow(control: QAction | QWidget, why_not: str) -> None:
    """Enable a control, or disable it and say why."""
    control.setEnabled(not why_not)
    control.setToolTip(tooltip(why_not))
    if isinstance(control, QAction):
        control.setData(why_not)


def field(name: str, placeholder: str = "") -> QLineEdit:
    made = QLineEdit(placeholderText=placeholder)
    made.setAccessibleName(name)
    return made


class Choice(QComboBox):
    """A long option widens its list, and not the page."""

    def __init__(self, name: str) -> None:
        super().__init__(maxVisibleItems=16)
        self.setAccessibleName(name)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the style sheet

    def sizeHint(self) -> QSize:
        return super().sizeHint().boundedTo(QSize(280, 100))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(160, 100))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + FRAME_AND_ARROW, 640))
        super().showPopup()


def choice(name: str, options: Iterable[tuple[str, object]] = ()) -> QComboBox:
    made = Choice(name)
    for title, value in options:
        made.addItem(title, value)
    return made


def tab_bar(name: str, titles: Iterable[str], role: str = "") -> QTabBar:
    made = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
    made.setAccessibleName(name)
    made.setProperty("role", role)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    for title in titles:
        made.addTab(title)
    return made


def guard_from_wheel(control: QWidget) -> None:
    """Scrolling past a control must not change its value."""
    control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    control.installEventFilter(_WheelGuard(control))


class _WheelGuard(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()  # so that it goes on to what scrolls
        return True


# A row of tabs over the views that they choose between.


class Tabs(QWidget):
    def __init__(self, name: str, views: Mapping[str, QWidget], *beside: QWidget) -> None:
        super().__init__()
        self.bar, self._stack = tab_bar(name, views), QStackedWidget()
        for view in views.values():
            self._stack.addWidget(view)
        self.bar.currentChanged.connect(self._stack.setCurrentIndex)
        self.setLayout(column(row(self.bar, STRETCH, *beside), (self._stack, 1)))

    def show_view(self, view: QWidget) -> None:
        self.bar.setCurrentIndex(self._stack.indexOf(view))
