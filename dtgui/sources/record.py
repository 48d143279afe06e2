"""What every reader yields, and what it is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Split = Literal["train", "test"]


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
    suggested: tuple[str, ...] = ()  # those of its labels that were accepted suggestions
    folder_label: str = ""  # the one of its labels that only its folder gave it
    # `labels` belong to the project's default label group. These belong to groups with a name.
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)  # a table's other cells, such as ids


@dataclass(frozen=True, slots=True)
class Skipped:
    name: str
    reason: str
    source: Path


@dataclass(frozen=True, slots=True)
class Columns:
    """The role of a table's columns, by name. None leaves a role to be guessed; empty, unused."""

    image: str | None = None
    text: tuple[str, ...] | None = None
    labels: str | None = None
    split: str | None = None


@dataclass(frozen=True, slots=True)
class Table:
    """How a table was read, for the preview."""

    path: Path
    header: tuple[str, ...]
    first_rows: tuple[tuple[str, ...], ...]
    columns: Columns
    question: str = ""  # set when it reads two ways; it then gives no records until answered
    undecided: tuple[str, ...] = ()  # the fields of `columns` that the question is about


@dataclass(frozen=True, slots=True)
class Options:
    folders_as_categories: bool = False
    columns: Columns = field(default_factory=Columns)  # for every table
    columns_by_table: Mapping[Path, Columns] = field(default_factory=dict)  # by `Table.path`

    def columns_for(self, table: Path) -> Columns:
        return self.columns_by_table.get(table, self.columns)


@dataclass(slots=True)
class Scan:
    records: list[Record] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
