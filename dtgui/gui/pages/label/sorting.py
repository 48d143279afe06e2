"""Choosing the order of the images."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from dtgui.gui.session import Session
from dtgui.gui.theme import icon
from dtgui.gui.widgets.controls import Entry, action, allow, button_for, choice
from dtgui.gui.widgets.layout import row
from dtgui.project.content.listing.filters import Order

_ORDERS = {
    Order(): "Held out first",
    Order("name"): "By name",
    Order("date"): "By file date",
    Order("confidence"): "By confidence",
}


class Sorting(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._orders: dict[Order, str] = {}
        self.box = choice("Sort the images")
        self.box.setToolTip("Sort the images")
        self.box.activated.connect(lambda at: self._sort(list(self._orders)[at]))
        self.reverse = action(self, "Re&verse the order", self._reverse)
        self._arrow = button_for(self.reverse, image="up")
        self.entries: list[Entry] = [action(self, "S&ort by…", self._open), self.reverse]
        self.setLayout(row(self.box, self._arrow, spacing=2))
        session.changed.connect(self._follow)
        session.filter_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        order = self._session.filter.order
        rising = replace(order, descending=False)
        columns = [*self._session.overview.columns, *([order.column] if order.column else [])]
        orders = _ORDERS | {Order("column", name): f"By “{name}”" for name in columns}
        if orders != self._orders:
            self._orders = orders
            self.box.clear()
            self.box.addItems(list(orders.values()))
        self.box.setCurrentIndex(list(orders).index(rising) if rising in orders else 0)
        self._arrow.setIcon(icon("down" if order.descending else "up"))
        allow(self.reverse, "" if order.by else "Choose what to sort by first.")

    def _sort(self, order: Order) -> None:
        self._session.filter_requested.emit(replace(self._session.filter, order=order))

    def _reverse(self) -> None:
        order = self._session.filter.order
        self._sort(replace(order, descending=not order.descending))

    def _open(self) -> None:
        self._session.filter_requested.emit(self._session.filter)
        self.box.showPopup()
