"""What an import did, in numbers and in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dtgui.sources.record import Skipped
from dtgui.wording import counted


@dataclass(slots=True)
class ImportReport:
    added: list[int] = field(default_factory=list)  # ids
    updated: int = 0
    unchanged: int = 0
    removed_earlier: int = 0
    lone_texts: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    def include(self, other: "ImportReport") -> None:
        self.added += other.added
        self.updated += other.updated
        self.unchanged += other.unchanged
        self.removed_earlier += other.removed_earlier
        self.lone_texts += other.lone_texts
        self.skipped += other.skipped

    def __str__(self) -> str:
        parts = (
            (self.updated, f"{self.updated:,} updated"),
            (self.unchanged, f"{self.unchanged:,} already in the project"),
            (self.removed_earlier, f"{self.removed_earlier:,} left out as you removed them"),
            (self.lone_texts, f"{counted(self.lone_texts, 'text')} without an image"),
            (len(self.skipped), f"{len(self.skipped):,} skipped"),
        )
        first = f"Added {counted(len(self.added), 'image')}"
        return "; ".join([first, *(words for number, words in parts if number)]) + "."


def side_warning(counts: Mapping[str, int]) -> str:
    """What an empty side means, given `count_images`."""
    if counts["all"] and not counts["pairs"]:
        return "No image has text, so there is nothing to learn from yet. ED can still browse them."
    if counts["all"] and not counts["training_pairs"]:
        return "The training side is empty: every image with text is held out."
    if counts["all"] and not counts["held_out"]:
        return "No image is held out, so there will be no figures."
    return ""
