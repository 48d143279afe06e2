"""Choosing which images an action takes: the selection, the list or all."""

from collections.abc import Sequence

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import (
    Choice,
)
from dtgui.wording import counted


class ScopeBox(Choice):
    def __init__(self, session: Session) -> None:
        super().__init__("Which images")
        total = session.overview.counts["all"]
        self._options: list[Sequence[int] | None] = []
        everything = f"All {counted(total, 'image')}"
        for target in session.selection.targets:
            is_all = len(target.ids) == total == len(set(target.ids))
            self._offer(everything if is_all else target.words, None if is_all else target.ids)
        self._offer(everything, None)

    @property
    def images(self) -> list[int] | None:
        """Each once, though a list of pairs may show it twice. None stands for all."""
        ids = self._options[self.currentIndex()]
        return None if ids is None else list(dict.fromkeys(ids))

    def _offer(self, words: str, ids: Sequence[int] | None) -> None:
        if self.findText(words) < 0:
            self._options.append(ids)
            self.addItem(words)
