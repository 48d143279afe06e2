"""What an import did, in numbers and in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dtgui.sources.record import Skipped
from dtgui.wording import counted, quoted
from dtgui.workflow.importing.changes import Changes


@dataclass(slots=True)
class ImportReport:
    added: list[int] = field(default_factory=list)  # ids
    updated: int = 0
    unchanged: int = 0
    removed_earlier: int = 0
    lone_texts: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    returned: int = 0  # of the added, those that had been in the project, and have their edits
    changes: Changes = field(default_factory=Changes)  # to what the project held before
    lost_categories: list[str] = field(default_factory=list)  # no source names them any more
    deleted_earlier: list[str] = field(default_factory=list)  # categories and groups
    from_export: bool = False  # an exported table was applied, as the user's edits
    saved: bool = True

    @property
    def outlook(self) -> str:
        """What saving does, in one sentence."""
        adding = [f"add {counted(len(self.added), 'image')}"] if self.added else []
        *first, last = [*self.changes.phrases(), *adding] or ["change nothing"]
        return f"This import will {', '.join(first)}{' and ' * bool(first)}{last}."

    @property
    def category_warning(self) -> str:
        """Choosing another column of labels, for one, takes away all of the former's."""
        if not self.lost_categories:
            return ""
        count = counted(len(self.lost_categories), "category", "categories")
        fate = "are gone" if self.saved else "will go"
        return f"All imported labels of {count} {fate}: {_some(self.lost_categories)}."

    def __str__(self) -> str:
        dropped = self.changes.counts["dropped"]
        parts = (
            (self.returned, f"{self.returned:,} of them back with your edits"),
            (self.updated, f"{self.updated:,} updated"),
            (dropped, f"{dropped:,} no longer in the sources"),
            (self.unchanged, f"{self.unchanged:,} already in the project"),
            (self.removed_earlier, f"{self.removed_earlier:,} left out as you removed them"),
            (self.lone_texts, f"{counted(self.lone_texts, 'text')} without an image"),
            (self.deleted_earlier, f"{_some(self.deleted_earlier)} deleted by you, and left out"),
            (len(self.skipped), f"{len(self.skipped):,} skipped"),
        )
        first = f"{'Added' if self.saved else 'Would add'} {counted(len(self.added), 'image')}"
        return "; ".join([first, *(words for number, words in parts if number)]) + "."


def _some(names: list[str], most: int = 4) -> str:
    others = f" and {len(names) - most:,} more" if len(names) > most else ""
    return quoted(names[:most]) + others


def side_warning(counts: Mapping[str, int]) -> str:
    """What an empty side means, given `count_images`."""
    if counts["all"] and not counts["pairs"]:
        return "No image has text to learn from. You can still search them, and learn from labels."
    if counts["all"] and not counts["training_pairs"]:
        return "The training side is empty: every image with text is held out."
    if counts["all"] and not counts["held_out"]:
        return "No image is held out, so there will be no figures."
    return ""
