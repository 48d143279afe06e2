"""Showing a scope, choosing one for an action, and putting one into words."""

from dataclasses import replace
from pathlib import PurePosixPath

from PySide6.QtWidgets import QWidget

from dtgui.gui.session import Session, Target
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import Choice, button
from dtgui.gui.widgets.layout import row
from dtgui.gui.widgets.text import label
from dtgui.project.content.conditions import TAKEN, Cell, Condition, Folder, Import, Label
from dtgui.project.content.scope import Scope
from dtgui.wording import counted, date_in_words
from dtgui.workflow.overview import Overview

TAKE_OFF = "Click to take this filter off"
_SIGNS = {"=": ": ", "!=": ": not ", "<": " < ", "<=": " ≤ ", ">": " > ", ">=": " ≥ "}

_TIMES = {"=": "", "!=": "Not ", "<": "Before ", "<=": "Until ", ">": "After ", ">=": "From "}

_NO_LIKENESS = (TAKEN, "width", "height")  # facts that nobody asks neighbours to share

FILTER_TITLES = {
    "all": "All images",
    "unlabelled": "Unlabelled",
    "predicted": "Predicted",
    "held_out": "Held out",
    "training": "Training",
    "last_import": "Last import",
    "no_text": "Without text",
    "missing": "Missing from disk",
    "removed": "Removed",
    "skipped": "Skipped files",
}


class ScopeBox(Choice):
    """Which images an action takes: the selection, the list, the sidebar's scope or all.

    It starts with a selection only if that has `fewest` images.
    """

    def __init__(self, session: Session, fewest: int) -> None:
        super().__init__("Which images")
        selection, total = session.selection, session.overview.counts["all"]
        self._options: list[Scope] = []
        everything, words = (
            f"All {counted(total, 'image')}",
            describe(session.scope, session.overview),
        )

        def offer(target: Target | None) -> None:
            if target and len(target.ids) == total == len(set(target.ids)):
                self._offer(everything, Scope())
            elif target:
                self._offer(target.words, Scope.of(target.ids))

        offer(selection.meant(fewest))
        if session.scope.is_everything:
            self._offer(everything, Scope())
        elif not (selection.listed and selection.listed.words.endswith(f"({words})")):
            self._offer(f"Only {words}", session.scope)
        offer(selection.listed)
        offer(selection.selected)
        self._offer(everything, Scope())

    @property
    def chosen(self) -> Scope:
        return self._options[self.currentIndex()]

    def _offer(self, words: str, scope: Scope) -> None:
        if self.findText(words) < 0:
            self._options.append(scope)
            self.addItem(words)


def same_box(overview: Overview) -> Choice:
    """Chooses a label group or a column that neighbours must share with their image."""
    box = Choice("What neighbours must share")
    box.setToolTip("Keep the neighbours to those that share a label or a value with the image.")
    offer_same(box, overview)
    return box


def offer_same(box: Choice, overview: Overview) -> None:
    columns = [one for one in overview.columns if overview.facts.get(one) not in _NO_LIKENESS]
    names = ["", *dict.fromkeys([*(group.name for group in overview.groups), *columns])]
    if names != [box.itemData(at) for at in range(box.count())]:
        chosen = box.currentData()
        box.clear()
        for name in names:
            box.addItem(f"Same “{name}”" if name else "Any neighbours", name)
        box.setCurrentIndex(max(0, box.findData(chosen)))


class ScopeBar(QWidget):
    """Says above a page that it keeps to some of the images."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._in_force = session, False
        self.chips = Chips()
        self.chips.chosen.connect(session.set_scope)
        self.everything = button("Use all images", lambda: session.set_scope(Scope()), "link")
        parts = (label("Only", "muted"), (self.chips, 1), self.everything)
        self.setLayout(row(*parts, margins=(4, 0, 0, 0)))
        session.scope_changed.connect(self._follow)
        session.changed.connect(self._follow)
        self.hide()

    def show_in_force(self, in_force: bool) -> None:
        self._in_force = in_force
        self._follow()

    def _follow(self) -> None:
        scope, overview = self._session.scope, self._session.overview
        parts = [(FILTER_TITLES[scope.show], replace(scope, show="all"))] * (scope.show != "all")
        parts += [
            (_names(one, overview), scope.without(one))
            for one in scope.labels_in(overview.group_id)
        ]
        parts += conditions_of(scope, overview)
        self.chips.show_chips([(rest, title, "", "×", TAKE_OFF) for title, rest in parts])
        self.setVisible(self._in_force and bool(parts))


# A scope in words.


def heading_of(scope: Scope, overview: Overview) -> str:
    """What is marked in the sidebar's two lists."""
    names = [_names(one, overview) for one in scope.labels_in(overview.group_id)]
    if not names:
        narrowed = scope.show == "all" and not scope.is_everything
        return "Images" if narrowed else FILTER_TITLES[scope.show]
    return ", ".join(names + [FILTER_TITLES[scope.show].lower()] * (scope.show != "all"))


def conditions_of(scope: Scope, overview: Overview) -> list[tuple[str, Scope]]:
    """What the heading leaves out: each condition's title, and the scope without it."""
    others = scope.without(*scope.labels_in(overview.group_id)).conditions
    conditions = [(title_of(one, overview), scope.without(one)) for one in others]
    if scope.images is not None:
        conditions.append((counted(len(scope.images), "chosen image"), replace(scope, images=None)))
    return conditions


def describe(scope: Scope, overview: Overview) -> str:
    conditions = [title for title, _ in conditions_of(scope, overview)]
    plain = scope.show == "all" and not scope.labels_in(overview.group_id)
    return ", ".join(
        conditions if plain and conditions else [heading_of(scope, overview), *conditions]
    )


def title_of(condition: Condition, overview: Overview) -> str:
    match condition:
        case Label(group, _, negated):
            name = next((one.name for one in overview.groups if one.id == group), "")
            return f"{name}: {'not ' * negated}{_names(condition, overview)}"
        case Folder(paths, negated):
            return f"Folder: {'not ' * negated}{PurePosixPath(paths[0]).name}"
        case Import(operator, number):
            return f"Import{_SIGNS[operator]}{number or 'last'}"
        case Cell(name, operator, value) if name == TAKEN and value:
            return f"{_TIMES[operator]}{date_in_words(value)}"
        case Cell(name, operator, value):
            return f"{name}{_SIGNS[operator]}{value or 'none'}"


def _names(label: Label, overview: Overview) -> str:
    known = overview.all_categories
    names = label.branch[-1:] or [known[one].title for one in label.categories if one in known]
    return " or ".join(names) or "labelled"
