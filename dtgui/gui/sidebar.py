"""The sidebar, which sets the scope: by state, date, folder, category and column."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import PurePosixPath
from typing import Any, TypeVar, cast

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QWidget

from dtgui.errors import DtguiError
from dtgui.gui import labelling
from dtgui.gui.commands.categories import CategoryCommands, GroupCommands
from dtgui.gui.dialogs.prompts import ValuePicker
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import icon
from dtgui.gui.widgets.controls import action, button, button_for, choice, icon_button
from dtgui.gui.widgets.count_list import Counted, CountList
from dtgui.gui.widgets.date_bars import DateBars
from dtgui.gui.widgets.layout import STRETCH, between, column, row
from dtgui.gui.widgets.scope import FILTER_TITLES, title_of
from dtgui.gui.widgets.text import literal, one_line
from dtgui.progress import Progress
from dtgui.project.content.categories import branches
from dtgui.project.content.choosing import parse_condition
from dtgui.project.content.conditions import TAKEN, Cell, Condition, Folder, Import, Label
from dtgui.project.content.dates import count_months
from dtgui.project.content.facets import categories_in, folders_in, months_in, shown_in
from dtgui.project.content.images import count_folders, count_imports, count_values
from dtgui.project.content.scope import Scope, scope_ids
from dtgui.project.project import Project
from dtgui.workflow.overview import Overview

Counts = TypeVar("Counts")

_ALWAYS_LISTED = ("all", "unlabelled", "held_out", "training")
_NEVER_NARROWED = ("all", "skipped", "removed")
# A category narrows these, so that held-out birds are two clicks away.
_KEPT_WITH_A_CATEGORY = ("held_out", "training", "predicted", "last_import")

_MOST_OFFERED = 500
_HEADING = 28
_ANY_TIME, _ANY_FOLDER = Cell(TAKEN, "!=", ""), Folder(())


@dataclass(frozen=True, slots=True)
class _Narrowed:
    """What a click on each entry would leave. None where that is the project's own count."""

    shown: Mapping[str, int] | None = None
    months: Mapping[int, int] | None = None
    folders: Mapping[str, int] | None = None
    categories: Mapping[tuple[str, ...], int] | None = None


class Sidebar(QFrame):
    scope_chosen = Signal(object)

    def __init__(
        self,
        session: Session,
        commands: CategoryCommands,
        groups: GroupCommands,
        show_skipped: Callable[[], None],
    ) -> None:
        super().__init__()
        self._session, self._commands, self._show_skipped = session, commands, show_skipped
        self._in_force, self._group = True, session.overview.group_id
        self.setProperty("role", "side")
        between(self, 180, 220)
        self.filters, self.categories = CountList("Show"), CountList("Categories")
        self.filters.chosen.connect(self._choose_filter)
        self.filter_menu = FilterMenu(session, self)
        self.filter_menu.picked.connect(self._choose_condition)
        self.narrow = button("+ Filter", lambda: _drop_down(self.filter_menu, self.narrow), "link")
        self.narrow.setToolTip("Filter by a fact, a column of your table, a folder or an import")
        self.dates, self.folders = DateBars(), CountList("Folders")
        self.dates.chosen.connect(self._choose_time)
        self.folders.chosen.connect(self._choose_folder)
        self.folders.folded.connect(self._follow)
        self.any_date = button("All dates", lambda: self._choose_time("", ""), "link")
        self._show_part = _Part("Show", self.filters, self.narrow)
        self._dates_part = _Part("Dates", self.dates, self.any_date)
        self._folders_part = _Part("Folders", self.folders)
        self._months: dict[int, int] = {}
        self._tree: list[Counted] = []
        self._counted_for: object = None
        self._narrowed = _Narrowed()
        self._narrowed_for: object = None
        self._last_counts: dict[object, tuple[int, Any]] = {}  # each after a hash of its inputs
        self.group = choice("Label group")
        self.group.setPlaceholderText("Categories")
        self.group.setProperty("role", "heading")
        self.group.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.group.activated.connect(lambda: session.choose_group(self.group.currentData()))
        self.group_menu = icon_button(
            "more", "Add or change a label group", lambda: _drop_down(groups.menu, self.group_menu)
        )
        self.categories.chosen.connect(self._choose_category)
        self.categories.setAcceptDrops(True)
        self.categories.dropped_on.connect(lambda category: labelling.add(session, category))
        self.categories.menu_requested.connect(commands.pop_up)
        for entries in (self.filters, self.folders, self.categories):
            entries.setMinimumHeight(_HEADING)  # so that they all fit into a low window
        self.new_category = button_for(commands.new, "link", "+ New category")
        parts = (
            (self._show_part, 3),
            self._dates_part,
            (self._folders_part, 2),
            8,
            row((self.group, 1), self.group_menu, spacing=2, margins=(2, 0, 0, 2)),
            (self.categories, 3),
            self.new_category,
        )
        self.setLayout(column(*parts, spacing=2, margins=(6, 10, 7, 8)))
        session.changed.connect(self._follow)
        session.scope_changed.connect(self._follow)
        session.jobs.ended.connect(self._count)  # an import may have changed only dates or paths
        self._follow()

    def show_in_force(self, in_force: bool) -> None:
        """The filter is marked only beside a view that obeys it."""
        self._in_force = in_force
        self._follow()

    def _follow(self) -> None:
        overview, shown, marked = self._session.overview, self._session.scope, self._in_force
        counts = overview.counts
        telling = {name for name, count in counts.items() if count}
        if counts["last_import"] == counts["all"]:
            telling.discard("last_import")
        listed = [name for name in FILTER_TITLES if name in (*telling, *_ALWAYS_LISTED, shown.show)]
        self._count_within_scope([name for name in listed if name not in _NEVER_NARROWED])
        counts = {**counts, **(self._narrowed.shown or {})}
        filters = [Counted(name, FILTER_TITLES[name], counts[name]) for name in listed]
        category = self._session.category
        narrowed = shown.show == "all" and not shown.is_everything
        self.filters.show_entries(filters, shown.show if marked and not narrowed else None)
        self._show_part.fit(_height_of(self.filters))
        self._follow_dates_and_folders(shown if marked else Scope())
        branch = next((one.branch for one in shown.labels_in(overview.group_id)), None)
        chosen = (category or branch) if marked else None
        self.categories.show_entries(_category_tree(overview, self._narrowed.categories), chosen)
        self._commands.aim_at(category if marked else None)
        self._list_groups()

    def _follow_dates_and_folders(self, scope: Scope) -> None:
        if self._counted_for != self._session.overview.membership:
            self._count()
        times = {
            one.operator: one.value for one in _of_kind(scope, _ANY_TIME) if isinstance(one, Cell)
        }
        first, last = (times.get("=", times.get(sign, "")) for sign in (">=", "<="))
        months, tree = self._months, self._tree
        if (dated := self._narrowed.months) is not None:
            months = {month: dated.get(month, 0) for month in months}
        if (filed := self._narrowed.folders) is not None:
            tree = [replace(one, count=filed[cast(Folder, one.value).paths[0]]) for one in tree]
        self.dates.show_months(months, first, last)
        self.any_date.setVisible(bool(times))
        self._dates_part.setVisible(bool(self._months))
        self.folders.show_entries(tree, next(iter(_of_kind(scope, _ANY_FOLDER)), None))
        self._folders_part.fit(_height_of(self.folders))
        self._folders_part.setVisible(len(self._tree) > 1)

    def _count(self) -> None:
        project, self._counted_for = self._session.project, self._session.overview.membership

        def take(counted: tuple[dict[int, int], list[Counted]]) -> None:
            self._months, self._tree = counted
            self._narrowed_for, self._last_counts = None, {}
            self._follow()

        count = Task(lambda _: (count_months(project), _folder_tree(project)), take)
        self._session.upkeep.submit(count, self)

    def _count_within_scope(self, names: list[str]) -> None:
        """Each part is counted without its own choice, which a click would replace."""
        session, overview = self._session, self._session.overview
        project, scope, outside = session.project, session.scope, self._outside_the_group()
        labelled = self._beside_a_category(outside)
        revisions = overview.labels_revision, overview.images_revision
        inputs = scope, labelled, names, overview.group_id, revisions
        if inputs == self._narrowed_for:
            return
        self._narrowed_for = inputs
        if scope.is_everything:
            session.upkeep.cancel("narrowed")
            self._narrowed = _Narrowed()
            return
        dated, filed = (scope.without(*_of_kind(scope, kind)) for kind in (_ANY_TIME, _ANY_FOLDER))
        last = self._last_counts

        def work(progress: Progress) -> _Narrowed:
            ids = cache(partial(scope_ids, project, progress=progress))

            def count(how: Callable[..., Counts], within: Scope, *more: object) -> Counts | None:
                return None if within.is_everything else how(project, ids(within), *more, progress)

            def count_once(how: Callable[..., Counts], within: Scope) -> Counts | None:
                """A label or a text changes no date or path, so these hold for the same images."""
                images = () if within.is_everything else tuple(ids(within))
                digest = hash((images, project.history.revisions["column_values"]))
                if how not in last or last[how][0] != digest:
                    last[how] = digest, count(how, within)
                return last[how][1]

            return _Narrowed(
                count(shown_in, replace(outside, show="all", group=None), names, overview.group_id),
                count_once(months_in, dated),
                count_once(folders_in, filed),
                count(categories_in, labelled, overview.categories.values()),
            )

        def take(narrowed: _Narrowed) -> None:
            self._narrowed = narrowed
            self._follow()

        session.upkeep.submit(Task(work, take), "narrowed")

    def _list_groups(self) -> None:
        box, overview = self.group, self._session.overview
        listed = [(box.itemText(at), box.itemData(at)) for at in range(box.count())]
        if listed != (groups := [(one.name, one.id) for one in overview.groups]):
            box.clear()
            for name, group in groups:
                box.addItem(name, group)
        box.setCurrentIndex(box.findData(overview.group_id))
        if self._group != overview.group_id and self.categories.marked is None:
            self.categories.scrollToTop()
        self._group = overview.group_id
        several = overview.group is None or overview.group.multiple
        kind = "any number" if several else "one"
        box.setToolTip(f"The label group. An image can have {kind} of its categories.")

    def _choose_filter(self, name: str) -> None:
        if name == "skipped":
            self._show_skipped()
        elif name == "all":
            self.scope_chosen.emit(Scope())
        else:
            self.scope_chosen.emit(replace(self._outside_the_group(), show=name))

    def _choose_category(self, entry: int | tuple[str, ...]) -> None:
        """It combines with those of other groups, and with Ctrl also with those of its own."""
        overview = self._session.overview
        adding = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
        scope = self._beside_a_category(
            self._session.scope if adding else self._outside_the_group()
        )
        path, group = (
            overview.categories[entry].path if isinstance(entry, int) else entry,
            overview.group_id or 0,
        )
        if path in overview.branches:
            label = Label(group, branches(overview.categories.values())[path], branch=path)
        else:
            label = Label(group, (cast(int, entry),))
        self.scope_chosen.emit(scope.narrowed(label))

    def _choose_time(self, first: str, last: str) -> None:
        """What is chosen already is taken off, as with a folder."""
        scope = self._session.scope
        old = _of_kind(scope, _ANY_TIME)
        limits = {"=": first} if first == last else {">=": first, "<=": last}
        new = [Cell(TAKEN, sign, date) for sign, date in limits.items() if date]
        self.scope_chosen.emit(scope.without(*old).narrowed(*(new if new != old else ())))

    def _choose_folder(self, folder: Folder) -> None:
        if folder == self.folders.marked:
            self.scope_chosen.emit(self._session.scope.without(folder))
        else:
            self._choose_condition(folder)

    def _choose_condition(self, condition: Condition) -> None:
        """It replaces those of its kind. But two limits make a range."""
        scope = self._session.scope
        old = [
            one
            for one in _of_kind(scope, condition)
            if {_side(one), _side(condition)} != {"<", ">"}
        ]
        self.scope_chosen.emit(scope.without(*old).narrowed(condition))

    def _beside_a_category(self, scope: Scope) -> Scope:
        kept = self._in_force and scope.show in _KEPT_WITH_A_CATEGORY
        return scope if kept else replace(scope, show="all")

    def _outside_the_group(self) -> Scope:
        scope = self._session.scope
        return scope.without(*scope.labels_in(self._session.overview.group_id))


def _drop_down(menu: QMenu, under: QWidget) -> None:
    menu.popup(under.mapToGlobal(under.rect().bottomLeft()))


def _height_of(entries: CountList) -> int:
    return len(entries.entries) * max(entries.sizeHintForRow(0), 0) + 2


def _of_kind(scope: Scope, like: Condition) -> list[Condition]:
    """The scope's conditions on folders, on imports, or on one column."""
    same = (one for one in scope.conditions if type(one) is type(like))
    return [one for one in same if getattr(one, "column", "") == getattr(like, "column", "")]


def _side(condition: Condition) -> str:
    return condition.operator[0] if isinstance(condition, Cell) else ""


class _Part(QWidget):
    """A part of the sidebar under its heading, which a click folds away."""

    def __init__(self, title: str, content: QWidget, *beside: QWidget) -> None:
        super().__init__()
        self._content, self._height, self._folded = content, content.maximumHeight(), False
        self._heading = button(title.upper(), self._fold, "section")
        self._heading.setToolTip("Fold or unfold this part")
        self._heading.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # the arrow comes last
        self._heading.setIconSize(QSize(10, 10))
        self._heading.setFixedHeight(_HEADING)
        self.setLayout(column(row(self._heading, STRETCH, *beside), (content, 1), spacing=0))
        self.fit(self._height)

    def fit(self, height: int) -> None:
        """To content that needs no more than this."""
        self._height, folded = height, self._folded
        self._heading.setIcon(icon("forward" if folded else "down"))
        self.setMaximumHeight(min(_HEADING + height * (not folded), 2000))

    def _fold(self) -> None:
        self._folded = not self._folded
        self._content.setHidden(self._folded)
        self.fit(self._height)


# Choosing a condition from a list of what the project holds.


class FilterMenu(QMenu):
    picked = Signal(object)  # a condition

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("Fi&lter by", parent)
        self._session, self._parent = session, parent
        self.aboutToShow.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        overview = self._session.overview
        self.clear()
        self._offer("&Folder", "folder", _folders)
        self._offer("&Import", "import", _imports)
        self.addSeparator()
        for name in overview.columns:
            self._offer(literal(name), f"“{name}”", partial(_values, overview, name))

    def _offer(self, title: str, what: str, find: Callable[[Project, str], list[Counted]]) -> None:
        def pick() -> None:
            ValuePicker(
                self._session, self._parent, f"Filter by {what}", find, self.picked.emit
            ).open()

        self.addAction(action(self, f"{title}…", pick))


def _category_tree(
    overview: Overview, narrowed: Mapping[tuple[str, ...], int] | None
) -> list[Counted]:
    """A parent that is no category itself goes by its path."""
    counts = overview.branches
    entries = [
        (
            one.path,
            Counted(
                one.id,
                one.title,
                counts.get(one.path, one.count),
                one.colour,
                one.shortcut,
                len(one.path) - 1,
            ),
        )
        for one in overview.categories.values()
    ]
    for path in counts.keys() - {path for path, _ in entries}:
        entries.append((path, Counted(path, path[-1], counts[path], depth=len(path) - 1)))
    if counts:
        entries.sort(key=lambda entry: [(level.casefold(), level) for level in entry[0]])
    return [
        one if narrowed is None else replace(one, count=narrowed[path]) for path, one in entries
    ]


def _folder_tree(project: Project) -> list[Counted]:
    tree, above = [], list[str]()
    for folder, count in count_folders(project).items():
        above = [*(one for one in above if folder.startswith(one)), folder]
        tree.append(
            Counted(Folder((folder,)), PurePosixPath(folder).name, count, depth=len(above) - 1)
        )
    return tree


def _folders(project: Project, part: str) -> list[Counted]:
    found, names = [], list[str]()
    for one in _folder_tree(project):
        names[one.depth :] = [one.title]
        found.append(replace(one, title="/".join(names), depth=0))
    return [one for one in found if part.casefold() in one.title.casefold()][:_MOST_OFFERED]


def _imports(project: Project, part: str) -> list[Counted]:
    counts = count_imports(project).items()
    found = (Counted(Import("=", number), f"Import {number}", count) for number, count in counts)
    return [one for one in found if part.casefold() in one.title.casefold()]


def _values(overview: Overview, name: str, project: Project, part: str) -> list[Counted]:
    """The values with this part. What was typed comes first if it says more, as a limit does."""
    counts = count_values(project, name, part, _MOST_OFFERED)
    found = [Counted(Cell(name, "=", value), one_line(value), count) for value, count in counts]
    with suppress(DtguiError):  # it is still being typed
        typed = parse_condition(project, name + "=" * (not part.startswith(tuple("!<=>"))) + part)
        count = len(scope_ids(project, Scope(conditions=(typed,)))) if part else 0
        if count > (found[0].count if found else 0):
            found.insert(0, Counted(typed, title_of(typed, overview), count))
    return found
