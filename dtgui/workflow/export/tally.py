"""Saying in a sentence what writing sidecars or copying files did."""

from collections import Counter

from dtgui.wording import counted
from dtgui.workflow.export.copying import FileCopy
from dtgui.workflow.export.sidecars import SidecarChange


class Tally:
    def __init__(self) -> None:
        self.outcomes = Counter[str]()
        self._predicted = 0

    def add(self, done: SidecarChange | FileCopy) -> None:
        self.outcomes[done.outcome] += 1
        self._predicted += done.predicted

    @property
    def failed(self) -> bool:
        """Whether there was something to write, and none of it could be."""
        return 0 < self.outcomes["skipped"] == self.outcomes.total()

    def of_sidecars(self, dry_run: bool = False) -> str:
        outcomes = self.outcomes
        if not outcomes.total():
            return "No sidecar is needed, as there is nothing to add to these images."
        written = counted(outcomes["created"] + outcomes["updated"], "sidecar")
        kinds = ", ".join(self._counts(created="new", updated="updated"))
        first = f"{'Would write' if dry_run else 'Wrote'} {written}" + f" ({kinds})" * bool(kinds)
        deleted = f"{'to delete' if dry_run else 'deleted'}, as the photo says it all"
        return self._sentence(
            first, deleted=deleted, unchanged="already up to date", skipped="skipped"
        )

    def of_copies(self) -> str:
        return self._sentence(
            f"Copied {counted(self.outcomes['copied'], 'file')}",
            updated="updated",
            moved="moved to the right folder",
            removed="removed from the wrong folder",
            present="already there",
            skipped="could not be read",
        )

    def _counts(self, **words: str) -> list[str]:
        return [
            f"{self.outcomes[one]:,} {word}" for one, word in words.items() if self.outcomes[one]
        ]

    def _sentence(self, first: str, **words: str) -> str:
        sentence = "; ".join([first, *self._counts(**words)]) + "."
        if self._predicted == 1:
            return f"{sentence} 1 label is an unconfirmed prediction."
        predicted = f" {self._predicted:,} labels are unconfirmed predictions."
        return sentence + predicted * bool(self._predicted)
