"""Choosing what to learn from: the text, and any of the label groups."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from dtgui.gui.session import Session
from dtgui.gui.widgets.layout import column, empty_out
from dtgui.gui.widgets.text import label, literal, section
from dtgui.project.runs.run import TEXT

_HINT = "Tick a label group to bring its categories closer. Compare then has a slider for each."


class SourceChoice(QWidget):
    """Shows only where there is a choice."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.boxes: dict[str, QCheckBox] = {}
        self._list = column(spacing=4)
        hint = label(_HINT, "small", wrap=True)
        self.setLayout(column(section("Learn from"), self._list, hint, spacing=4))
        session.changed.connect(self._follow)
        self._follow()

    @property
    def sources(self) -> dict[str, float]:
        return {source: 1.0 for source, box in self.boxes.items() if box.isChecked()}

    def _follow(self) -> None:
        names = [group.name for group in self._session.overview.groups if group.name != TEXT]
        if list(self.boxes) == [TEXT, *names]:
            return
        ticked = self.sources.keys() & {TEXT, *names} or {TEXT}
        empty_out(self._list)
        titles = {TEXT: "The text"} | {name: f"The labels in “{name[:30]}”" for name in names}
        self.boxes = {source: QCheckBox(literal(title)) for source, title in titles.items()}
        for source, box in self.boxes.items():
            box.setChecked(source in ticked)
            box.toggled.connect(self.changed)
            self._list.addWidget(box)
        if self.parent() or not names:
            self.setVisible(bool(names))
        self.changed.emit()
