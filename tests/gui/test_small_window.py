from PySide6.QtCore import QRect, QSize
from PySide6.QtWidgets import QAbstractButton, QScrollArea

from dtgui.gui.widgets.controls import Tabs
from tests.gui.driver import PAGES

SMALL = QSize(960, 540)  # a 1920×1080 laptop at 200%


def misfits(app):
    """The buttons in sight that are cut off or squeezed, unless they can be scrolled to."""
    window = app.window
    assert window.size() == SMALL and app.top_bar.export.isVisible()
    scrolling = [area.widget() for area in window.findChildren(QScrollArea)]
    found = []
    for button in window.findChildren(QAbstractButton):
        if button.isVisible() and not any(one.isAncestorOf(button) for one in scrolling):
            place = QRect(button.mapTo(window, button.rect().topLeft()), button.size())
            least = button.minimumSizeHint()
            squeezed = button.text() and place.size().expandedTo(least) != place.size()
            if squeezed or not window.rect().contains(place):
                found.append(button.text() or button.accessibleName())
    return found


def test_every_view_fits_a_small_screen(trained):
    trained.window.resize(SMALL)
    trained.settle()
    found = {}
    for name in PAGES:
        trained.go(name)
        found[name] = misfits(trained)
        for tabs in getattr(trained, name).findChildren(Tabs):
            for position in range(tabs.bar.count()):
                trained.click_tab(tabs.bar, position)
                found[tabs.bar.tabText(position)] = misfits(trained)
    trained.click_sidebar("balls")
    found["a category"] = misfits(trained)
    trained.go("label")
    trained.press("1", "Ctrl+G")
    found["suggestions"] = misfits(trained)
    trained.press("Ctrl+F")
    trained.type("red balls")
    trained.press("Return")
    trained.window.notices.warn("A warning takes room too.")
    trained.settle()
    found["search"] = misfits(trained)
    assert {view: buttons for view, buttons in found.items() if buttons} == {}
    trained.click(trained.top_bar.export)
    assert trained.dialog.size().boundedTo(SMALL) == trained.dialog.size()
    trained.press("Escape")
