"""What a reader is handed: where to look for images, and where to report."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dtgui.progress import Progress, Step
from dtgui.sources.finding import Finder
from dtgui.sources.record import Options, Record, Skipped, Table

_SECONDS_BETWEEN_STEPS = 0.1


class Pace:
    """Counts files, and reports progress often enough for Cancel to answer at once."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._due = 0.0
        self.done = 0
        self.total = 0

    def tick(self) -> None:
        if time.monotonic() >= self._due:
            self.report()

    def report(self) -> None:
        self._progress(Step("Reading files", self.done, self.total))
        self._due = time.monotonic() + _SECONDS_BETWEEN_STEPS


@dataclass(slots=True)
class Reading:
    """The state of reading a set of files: those that the user named, or an archive's."""

    options: Options
    unpack_folder: Path
    pace: Pace
    finder: Finder
    roots: list[Path] = field(default_factory=list)  # the folders that are read whole
    skipped: list[Skipped] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    left_out: set[Path] = field(default_factory=set)  # the pages' icons, logos and spacers

    def skip(self, name: str, reason: str, source: Path) -> None:
        self.skipped.append(Skipped(name, reason, source))

    def root_of(self, path: Path) -> Path | None:
        return next((root for root in self.roots if path.is_relative_to(root)), None)

    def shown(self, path: Path) -> Path:
        return path


# A reader raises `SourceError` for a file that it cannot read.
Reader = Callable[[Path, Reading], Iterable[Record]]
