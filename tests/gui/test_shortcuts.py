"""Qt takes its standard keys from the desktop, and only one desktop is at hand in a test."""

import sys
from collections import defaultdict

import pytest
from PySide6.QtGui import QAction, QKeySequence, QShortcut

from dtgui.gui import workspace
from tests.gui.driver import PAGES

# The standard keys that the window's menus or its text fields answer to. Ctrl is ⌘ on a Mac.
COMMON = {
    "New": "Ctrl+N",
    "Open": "Ctrl+O",
    "Close": "Ctrl+W",
    "Find": "Ctrl+F",
    "ZoomIn": "Ctrl++",
    "ZoomOut": "Ctrl+-",
    "SelectAll": "Ctrl+A",
    "Undo": "Ctrl+Z",
    "Redo": "Ctrl+Shift+Z",
    "Cut": "Ctrl+X Shift+Del",
    "Copy": "Ctrl+C Ctrl+Ins",
    "Paste": "Ctrl+V Shift+Ins",
    "Delete": "Del",
    "HelpContents": "F1",
    "Refresh": "F5",
    "Quit": "Ctrl+Q",
}
X11 = COMMON | {
    "Delete": "Del Ctrl+D",
    "Deselect": "Ctrl+Shift+A",
    "DeleteEndOfLine": "Ctrl+K",
    "DeleteCompleteLine": "Ctrl+U",
    "MoveToEndOfLine": "Ctrl+E",
}
SCHEMES = {
    "X11 and KDE": X11,
    "GNOME": X11 | {"Refresh": "Ctrl+R F5"},
    "Windows": COMMON
    | {
        "Close": "Ctrl+F4 Ctrl+W",
        "Undo": "Ctrl+Z Alt+Backspace",
        "Redo": "Ctrl+Y Alt+Shift+Backspace Ctrl+Shift+Z",
    },
    "macOS": COMMON
    | {
        "Close": "Ctrl+W Ctrl+F4",
        "Cut": "Ctrl+X Meta+K",
        "Paste": "Ctrl+V Meta+Y",
        "Delete": "Del Meta+D",
        "HelpContents": "Ctrl+?",
        "Refresh": "Ctrl+R",
        "kept by the system": "Ctrl+H Ctrl+M Ctrl+Space Ctrl+Shift+Q",
    },
}
# Each standard key gets a stand-in, so that one window serves for every scheme.
STAND_INS = {name: f"Meta+Alt+F{number}" for number, name in enumerate(COMMON, 1)}


def keys_of(command):
    keys = command.shortcuts() if isinstance(command, QAction) else command.keys()
    return {one.toString() for one in keys}


def clashes(window):
    """Whether or not a command is enabled just now, no other may have its key."""
    found = []
    for scheme, standard in SCHEMES.items():
        owners = defaultdict(set)
        for name, keys in standard.items():
            for key in keys.split():
                owners[key].add(name)
        users = defaultdict(list)
        for command in (*window.findChildren(QAction), *window.findChildren(QShortcut)):
            own = keys_of(command)
            meant = {name for name, key in STAND_INS.items() if key in own}
            own = own.difference(STAND_INS.values()).union(
                *(standard[one].split() for one in meant)
            )
            title = command.text() if isinstance(command, QAction) else repr(command)
            for key in own:
                users[key].append(title)
                if owners[key] - meant and key != "Del":
                    found.append((scheme, key, title, *owners[key]))
        found += [(scheme, key, *titles) for key, titles in users.items() if len(titles) > 1]
    return found


@pytest.fixture
def stand_ins(monkeypatch):
    monkeypatch.setattr(
        QKeySequence, "keyBindings", lambda key: [QKeySequence(STAND_INS[key.name])]
    )


def test_no_key_has_two_meanings_on_any_desktop(stand_ins, imported):
    for page in PAGES:
        imported.go(page)
    assert clashes(imported.window) == []
    for key in ("Ctrl+R", "Ctrl+D", "Ctrl+L"):
        QAction("A newcomer", imported.window, shortcut=QKeySequence(key))
    assert {one[1] for one in clashes(imported.window)} == {"Ctrl+R", "Ctrl+D", "Ctrl+L"}


def test_the_schemes_hold_what_this_desktop_says(qapp):
    def fits(scheme):
        bound = {
            name: QKeySequence.keyBindings(QKeySequence.StandardKey[name]) for name in STAND_INS
        }
        return all(
            key.toString() in scheme[name].split()
            for name, keys in bound.items()
            for key in keys
            if "+" in key.toString() and key.toString() != "Ctrl+Shift+Ins"
        )

    assert any(map(fits, SCHEMES.values()))


def test_no_menu_underlines_a_letter_twice(imported):
    bar = imported.window.menuBar()
    twice = []
    for menu in (bar, *(title.menu() for title in bar.actions())):
        letters = defaultdict(list)
        for entry in menu.actions():
            letters[QKeySequence.mnemonic(entry.text()).toString()].append(entry.text())
        twice += [titles for letter, titles in letters.items() if letter and len(titles) > 1]
    assert twice == []


@pytest.mark.parametrize("on_a_mac", [True, False])
def test_backspace_removes_images_on_a_mac_only(imported, monkeypatch, on_a_mac):
    assert (sys.platform == "darwin") == workspace.BACKSPACE_DELETES
    monkeypatch.setattr(workspace, "BACKSPACE_DELETES", on_a_mac)
    imported.press("Ctrl+F", "Backspace", "Escape")
    imported.sidebar.categories.setFocus()
    imported.press("Backspace", "Escape")
    assert imported.counts()["All images"] == 64
    imported.press("Backspace")
    assert imported.counts()["All images"] == 64 - on_a_mac


def test_on_a_mac_backspace_still_rejects_a_suggestion(trained, monkeypatch):
    monkeypatch.setattr(workspace, "BACKSPACE_DELETES", True)
    trained.click_sidebar("balls")
    trained.press("1", "Ctrl+G", "Backspace")
    assert trained.history.undo.text().startswith("&Undo: Reject")
    assert trained.counts()["All images"] == 64
