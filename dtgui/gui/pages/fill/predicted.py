"""Confirming and withdrawing predicted labels: a whole group's, or the selected images'."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFrame

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button
from dtgui.gui.widgets.layout import row
from dtgui.gui.widgets.text import Line
from dtgui.project.content.listing.filters import Filter, Order
from dtgui.project.content.predictions import confirm_predictions, withdraw_predictions
from dtgui.wording import counted

_DONE = {confirm_predictions: "Confirmed", withdraw_predictions: "Withdrew"}


def settle(
    session: Session, change: Callable, group: int | None, ids: Sequence[int] | None = None
) -> None:
    def tell(count: int) -> None:
        session.informed.emit(f"{_DONE[change]} {counted(count, 'predicted label')}.")

    session.edit(change, group, ids, done=tell)


class PredictedCommands(QObject):
    """Menu entries, which act on the chosen group."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        confirm, withdraw = (partial(self._settle, change) for change in _DONE)
        self._of_selection = [
            action(self, "Con&firm the selected predictions", partial(confirm, True), "F4"),
            action(self, "&Withdraw the selected predictions", partial(withdraw, True), "Shift+F4"),
        ]
        self._of_group = [
            action(self, "Confirm all &predictions", partial(confirm, False)),
            action(self, "With&draw all predictions", partial(withdraw, False)),
        ]
        self.entries: list[Entry] = [*self._of_selection, *self._of_group]
        session.changed.connect(self._follow)
        session.selection.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        session = self._session
        none = "" if session.overview.counts["predicted"] else "This group has no predicted label."
        unselected = "" if session.selection.ids else "Select an image first."
        for command in self._of_group:
            allow(command, session.why_no_edits or none)
        for command in self._of_selection:
            allow(command, session.why_no_edits or none or unselected)

    def _settle(self, change: Callable, selected: bool) -> None:
        session = self._session
        ids = session.selection.ids if selected else None
        settle(session, change, session.overview.group_id, ids)


class PredictedBar(QFrame):
    """Shows while a group has predicted labels."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._group = session, 0
        self.count = Line(role="muted")
        changes = [
            button(
                "Confirm all", lambda: settle(session, confirm_predictions, self._group), "link"
            ),
            button("Withdraw", lambda: settle(session, withdraw_predictions, self._group), "link"),
        ]
        for one in changes:
            allow(one, session.why_no_edits)
        self.setLayout(row(self.count, button("Show", self._show, "link"), *changes, spacing=2))
        self.hide()

    def show_count(self, group: int, count: int) -> None:
        self._group = group
        self.count.show_text(counted(count, "predicted label"))
        self.setVisible(count > 0)

    def _show(self) -> None:
        self._session.choose_group(self._group)
        least_sure_first = Filter("predicted", group=self._group, order=Order("confidence"))
        self._session.filter_requested.emit(least_sure_first)
