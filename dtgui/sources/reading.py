"""What a reader is handed: where to look for images, and where to report."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dtgui.isolation import HelperProcess
from dtgui.progress import Progress, Step
from dtgui.sources.decoding import SourceError, guess_encoding, is_unicode, sample_of
from dtgui.sources.finding import FileFinder, SiblingImages, suffix_of
from dtgui.sources.record import EncodingGuess, Options, Record, Remembered, Skipped, Table

_SECONDS_BETWEEN_STEPS = 0.1


class Pace:
    """Counts files, and reports progress often enough for Cancel to answer at once."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._due = 0.0
        self.done = 0
        self.total = 0
        self.within: Step | None = None  # shown in place of the count while a long file is read

    def tick(self) -> None:
        if time.monotonic() >= self._due:
            self.report()

    def report(self) -> None:
        self._progress(self.within or Step("Reading files", self.done, self.total))
        self._due = time.monotonic() + _SECONDS_BETWEEN_STEPS


@dataclass(slots=True)
class Allowance:
    """What an archive, with all the archives inside it, may still unpack."""

    size: int
    members: int


@dataclass(frozen=True, slots=True)
class Unpacked:
    """The archive that a set of files came out of."""

    folder: Path  # where they are while they are read
    shown: Path  # the archive's path as the user knows it
    depth: int
    allowance: Allowance


@dataclass(slots=True)
class Reading:
    """The state of reading a set of files: those that the user named, or an archive's."""

    options: Options
    unpack_folder: Path
    pace: Pace
    finder: FileFinder
    read_all: "Callable[[Reading], list[Record]]"  # how an archive has its members read
    helper: HelperProcess  # for the libraries that may crash or hang
    remembered: Remembered | None
    archive: Unpacked | None = None
    roots: set[Path] = field(default_factory=set)  # the folders that are read whole
    named: set[Path] = field(default_factory=set)  # the files that the user named one by one
    files: dict[Path, None] = field(default_factory=dict)  # all that are read, in order
    skipped: list[Skipped] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    encodings: dict[Path, EncodingGuess] = field(default_factory=dict)
    left_out: set[Path] = field(default_factory=set)  # the pages' icons, logos and spacers
    quoted: set[Path] = field(default_factory=set)  # the text files that a table names
    origins: dict[Path, Path] = field(default_factory=dict)  # an unpacked image's shown path
    passed_over: dict[tuple[str, str], list[Path]] = field(default_factory=dict)  # suffix, reason
    siblings: SiblingImages = field(init=False)

    def __post_init__(self) -> None:
        self.siblings = SiblingImages(self.files, self.pace.tick)

    def skip(self, name: str, reason: str, source: Path) -> None:
        self.skipped.append(Skipped(name, reason, source))

    def fail(self, name: str, reason: str, source: Path) -> None:
        """Skip a source, or a part of it, that cannot be read. What it said before then stands."""
        self.skipped.append(Skipped(name, reason, source, unread=source))

    def pass_over(self, path: Path, reason: str) -> None:
        """Skip a file of a kind that may come in thousands, and is then reported in one line."""
        self.passed_over.setdefault((suffix_of(path.name), reason), []).append(path)

    def described_by(self, path: Path) -> list[Path]:
        """The images that have this file's name, beside it or in a neighbouring folder."""
        return self.finder.twins(path) or self.siblings.of(path)

    def decode(self, data: bytes, path: Path) -> str:
        """The text in a file's bytes. Unless it is Unicode, the import reports the encoding."""
        encoding = guess_encoding(data)
        if is_unicode(encoding):
            return data.decode(encoding, errors="replace")
        encoding = self.options.encoding or encoding
        text = data.decode(encoding, errors="replace") if encoding else ""
        shown = self.shown(path)
        self.encodings.setdefault(shown, EncodingGuess(shown, encoding, sample_of(text)))
        if not encoding:
            raise SourceError("not a text file; if it is one, name its --encoding")
        return text

    def root_of(self, path: Path) -> Path | None:
        return next((folder for folder in path.parents if folder in self.roots), None)

    def was_met_in_folder(self, path: Path) -> bool:
        return path not in self.named

    def name_of(self, document: Path) -> str:
        """Its path from the folder that is imported, which says nothing of the user's machine."""
        root = self.root_of(document)
        name = (document.relative_to(root) if root else Path(document.name)).as_posix()
        return f"{self.archive.shown.name}/{name}" if self.archive else name

    def shown(self, path: Path) -> Path:
        """A path that stays the same from scan to scan: `photos.zip/pairs.csv` for a member."""
        if self.archive and path.is_relative_to(self.archive.folder):
            return self.archive.shown / path.relative_to(self.archive.folder)
        return path


# A reader raises `SourceError` for a file that it cannot read.
Reader = Callable[[Path, Reading], Iterable[Record]]
