"""What every reader yields, and what it is given."""

import json
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dtgui.sources.stamps import Stamp

Split = Literal["train", "test"]
OriginKind = Literal["imported", "user", "suggested", "predicted"]
DEFAULT_GROUP = "labels"  # takes the labels whose source names no group
KEYWORD_GROUP = "keywords"
LEVELS = "|"  # parts the levels of a keyword's name, as in `Places|Norway`

EMPTY: Mapping[Any, Any] = {}  # shared, as a table may give a million records

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060"))


class LabelOrigin(NamedTuple):
    """How an image came by a label."""

    kind: OriginKind = "imported"
    confidence: float | None = None  # of a prediction


class Outlined(NamedTuple):
    """A box on a PDF's page, in points from the top left when the page is turned upright."""

    page: int
    turn: int  # quarter turns, clockwise
    box: tuple[float, float, float, float]  # left, top, right, bottom


class Place(NamedTuple):
    """Where a document or a saved page shows a picture."""

    document: str = ""  # its name, with the subfolders or the archive that it was found in
    page: str = ""  # the number of a page or a slide, or an address in a crawl
    outlines: tuple[Outlined, ...] = ()  # of the figure, and then of its caption's parts

    def cells(self) -> dict[str, str]:
        return {"document": self.document} | ({"page": self.page} if self.page else {})

    def as_json(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_json(cls, text: str) -> "Place":
        document, page, outlines = json.loads(text)
        return cls(document, page, tuple(Outlined(n, turn, tuple(b)) for n, turn, b in outlines))


class PhotoMetadata(NamedTuple):
    """What an image file, with its XMP sidecar, says of itself."""

    facts: Mapping[str, str]  # such as when and where it was taken
    text: str
    keywords: tuple[str, ...]
    words: tuple[str, ...]  # the last line of the text: the keywords' levels, and people's names
    # A caption that dtgui wrote into the sidecar: the project's id, its claim there, and the text.
    typed: tuple[str, str, str] | None = None


@dataclass(frozen=True, slots=True)
class Record:
    """All that one source file says about one image, or a text that has no image."""

    image: Path | None
    source: Path  # the user's file that said it: a table, page, archive, or the image itself
    text: str = ""
    labels: tuple[str, ...] = ()
    split: Split | None = None
    page: str = ""  # the title or file name of the page it came from, if any
    shares_page_text: bool = False  # its only text is the page's, which other images have too
    folder_label: str = ""  # the one of its labels that only its folder gave it
    # `labels` belong to the project's default label group. These belong to groups with a name.
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=lambda: EMPTY)
    columns: Mapping[str, str] = field(default_factory=lambda: EMPTY)  # a table's other cells
    image_cell: str = ""  # the image's name as its table had it, on which an export joins
    # By group and label. A label that is not listed was imported.
    origins: Mapping[tuple[str, str], LabelOrigin] = field(default_factory=lambda: EMPTY)
    exported: bool = False  # it comes from a table of pairs that dtgui wrote: the user's edits
    stamp: Stamp | None = field(default=None, compare=False)  # of a row of such a table
    place: Place | None = None
    shared_words: str = ""  # a caption that it shares with other pictures of its source
    photo: PhotoMetadata | None = field(default=None, compare=False)
    facts: Mapping[str, str] = field(default_factory=lambda: EMPTY)  # for a photo that lacks them

    def labels_by_group(self) -> dict[str, tuple[str, ...]]:
        return {DEFAULT_GROUP: self.labels, **self.groups}

    def origin_of(self, group: str, label: str) -> LabelOrigin:
        return self.origins.get((group, label), LabelOrigin())


@dataclass(frozen=True, slots=True)
class Skipped:
    name: str
    reason: str
    source: Path
    # The file or folder that could not be read, in whole or in part, if that is the reason.
    unread: Path | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Columns:
    """The role of a table's columns, by name. None leaves a role to be guessed; empty, unused."""

    image: str | None = None
    text: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None  # each becomes a label group of its name
    split: str | None = None

    def __post_init__(self) -> None:
        if self.labels is not None:  # one name may be given as a plain string
            names = [self.labels] if isinstance(self.labels, str) else self.labels
            object.__setattr__(self, "labels", tuple(dict.fromkeys(filter(None, names))))

    def names(self) -> tuple[str, ...]:
        """The columns that have a role."""
        return tuple(
            filter(None, (self.image, *(self.text or ()), *(self.labels or ()), self.split))
        )


@dataclass(frozen=True, slots=True)
class Table:
    """How a table was read, for the preview."""

    path: Path
    header: tuple[str, ...]
    first_rows: tuple[tuple[str, ...], ...]
    columns: Columns
    chosen: Columns  # the roles that were not guessed
    question: str = ""  # set when it reads two ways; it then gives no records until answered
    undecided: tuple[str, ...] = ()  # the fields of `columns` that the question is about
    in_folder: bool = False  # it was met in a folder, so its question must stop no import

    @property
    def labels_guessed(self) -> bool:
        """Its labels then go to the default group."""
        return self.chosen.labels is None

    @property
    def blocks(self) -> bool:
        return bool(self.question) and not self.in_folder


@dataclass(frozen=True, slots=True)
class EncodingGuess:
    """How a file was read that is not Unicode and does not declare its encoding."""

    path: Path
    encoding: str  # `Options.encoding` if that is set. Empty if the file does not look like text
    sample: str  # a line as it was read, with letters that depend on the encoding


@dataclass(frozen=True, slots=True)
class Options:
    folders_as_categories: bool = False
    columns: Columns = field(default_factory=Columns)  # for every table
    columns_by_table: Mapping[Path, Columns] = field(default_factory=dict)  # by `Table.path`
    encoding: str | None = None  # of the files that are not Unicode. None has it guessed

    def columns_for(self, table: Path) -> Columns:
        return self.columns_by_table.get(table, self.columns)


class Remembered(NamedTuple):
    """The folders that spare an import from reading an unchanged document again."""

    notes: Path  # what each document said
    pictures: Path  # where the files of earlier imports went from the folder for unpacking


@dataclass(slots=True)
class Scan:
    """What some files and folders hold, when they are read with these options."""

    paths: Sequence[Path]
    options: Options
    records: list[Record] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    encodings: list[EncodingGuess] = field(default_factory=list)
    files: Collection[Path] = ()  # all that were met, whether or not they said anything
    quoted: Collection[Path] = ()  # the text files that a table names


# Category names: how they are shown, and when two are the same.


def clean_label(text: str) -> str:
    """The form that is shown: composed accents, single spaces, none at the ends."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def label_key(text: str) -> str:
    """The identity of a category: labels with equal keys are one."""
    return clean_label(unicodedata.normalize("NFKC", text).casefold())
