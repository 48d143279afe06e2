"""Giving the columns of a table their roles."""

import re
from collections.abc import Sequence
from pathlib import Path

from dtgui.sources.finding import is_remote
from dtgui.sources.record import Columns
from dtgui.sources.tables.cells import image_names, mostly, names_images, parse_split
from dtgui.sources.tables.grid import Grid
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.names import Role, column_key, is_id, plain_role, role_of
from dtgui.sources.tables.texts import names_text_file

_NO_WORDS = re.compile(r"[\W\d_]*|(?i:true|false|yes|no)|[\w.:+-]*\d[\w.:+-]*", re.ASCII)
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_PROSE_WORDS = 3
_TELLING_ID = 5  # characters; a shorter one may be a count or a year


def guess_columns(
    grid: Grid, given: Columns, images: TableImages
) -> tuple[Columns, dict[Role, str]]:
    """Every role filled in, and a question for each that could go to several columns."""
    return _ColumnGuesser(grid, images).complete(given)


class _ColumnGuesser:
    def __init__(self, grid: Grid, images: TableImages) -> None:
        self._header = grid.header
        self._images = images
        self._unassigned = {name: grid.column(index) for index, name in enumerate(grid.header)}
        self._questions: dict[Role, str] = {}

    def complete(self, given: Columns) -> tuple[Columns, dict[Role, str]]:
        image, split = map(self._named, (given.image, given.split))
        labels = given.labels and tuple(filter(None, map(self._named, given.labels)))
        text = given.text and tuple(filter(None, map(self._named, given.text)))
        if image is None:
            image = self._one(self._image_columns(), "image")
        if split is None:
            split = self._one(self._split_columns(), "split")
        if labels is None:
            labels = (self._one(self._label_columns(), "labels"),)
        if text is None:
            text = self._text_columns(
                may_be_unnamed=bool(image), has_groups=given.labels is not None
            )
        return Columns(image, text, labels, split), self._questions

    def _named(self, wanted: str | None) -> str | None:
        if not wanted:
            return wanted
        alike = (name for name in self._header if column_key(name) == column_key(wanted))
        name = wanted if wanted in self._header else next(alike, "")
        self._unassigned.pop(name, None)
        return name

    def _one(self, candidates: list[str], role: Role) -> str:
        if len(candidates) > 1:
            self._ask(candidates, role)
        for name in candidates:
            del self._unassigned[name]
        return candidates[0] if candidates else ""

    def _ask(self, candidates: list[str], role: Role) -> None:
        self._questions[role] = f"Which column holds the {role}: {listing(candidates, 'or')}?"

    def _image_columns(self) -> list[str]:
        alike = [name for name, cells in self._unassigned.items() if mostly(cells, names_images)]
        # Without suffixes, a column may hold the images' ids.
        ids = [name for name in self._unassigned if role_of(name) in ("image", None)]
        for names in (alike, [name for name in ids if role_of(name)], ids):
            found = {name: self._found(name) for name in names}
            real = [
                name
                for name in names
                if found[name] and (name in alike or self._holds_image_ids(name, found[name]))
            ]
            if real:
                real.sort(
                    key=lambda name: (-len(found[name]), is_remote(self._unassigned[name][0]))
                )
                rivals = [name for name in real[1:] if not found[name] <= found[real[0]]]
                return _prefer_plain_names([real[0], *rivals])
        named = [
            name
            for name, cells in self._unassigned.items()
            if cells
            and (
                plain_role(name) == "image"
                or (any(map(names_images, cells)) and role_of(name) == "image")
            )
        ]
        remote = [name for name, cells in self._unassigned.items() if mostly(cells, is_remote)]
        return (alike or named or [name for name in remote if "im" in name.lower()])[:1]

    def _found(self, name: str) -> set[Path]:
        names = (one for cell in self._unassigned[name] for one in image_names(cell))
        return {images[0] for images in map(self._images.candidates, names) if images}

    def _holds_image_ids(self, name: str, found: set[Path]) -> bool:
        """A few cells of any column, and a row's number above all, may equal an image's name."""
        cells = self._unassigned[name]
        if 2 * len(found) > len(set(cells)) or role_of(name) == "image":
            return True
        if not is_id(name):
            return False
        first = min(found)
        return len(first.stem) >= _TELLING_ID or 2 * len(found) > self._images.count_in_folder_of(
            first
        )

    def _split_columns(self) -> list[str]:
        sided = [name for name, cells in self._unassigned.items() if mostly(cells, parse_split)]
        named = [name for name in self._unassigned if column_key(name) == "split"]
        return named[:1] or _prefer_plain_names(
            [name for name in sided if role_of(name) in ("split", None)]
        )

    def _label_columns(self) -> list[str]:
        named = [name for name in self._unassigned if role_of(name) == "labels"]
        named = [name for name in named if not mostly(self._unassigned[name], names_text_file)]
        filled = [name for name in named if self._unassigned[name]]
        worded = [name for name in filled if mostly(self._unassigned[name], _has_letters)]
        return _prefer_plain_names(worded or filled or named[:1])

    def _text_columns(self, may_be_unnamed: bool, has_groups: bool) -> tuple[str, ...]:
        worded = [name for name, cells in self._unassigned.items() if mostly(cells, has_words)]
        named = [
            name
            for name, cells in self._unassigned.items()
            if role_of(name) == "text"
            if name in worded
            or plain_role(name.rpartition(".")[2])
            or mostly(cells, names_text_file)
            if not mostly(cells, self._images.is_exact_path)
        ]
        if named or not may_be_unnamed:
            names = (
                [name for name in worded if column_key(name) == "name"] if may_be_unnamed else []
            )
            return tuple(name for name in self._header if name in named or name in names)
        # A spare column of labels or sides must not reach training as text.
        worded = [name for name in worded if role_of(name) not in ("labels", "split")]
        worded = [name for name in worded if not mostly(self._unassigned[name], names_text_file)]
        files = [
            name for name, cells in self._unassigned.items() if mostly(cells, _names_caption_file)
        ]
        files = [name for name in files if role_of(name) != "labels"]
        prose = [name for name in worded if mostly(self._unassigned[name], is_prose)]
        # Single words, beside columns named as labels or in several that repeat, are no captions.
        are_fields = len(worded) > 1 and all(_repeats(self._unassigned[name]) for name in worded)
        candidates = files or prose or ([] if has_groups or are_fields else worded)
        if len(candidates) > 1:
            self._ask(candidates, "text")
        return tuple(candidates[:1])


def _prefer_plain_names(names: list[str]) -> list[str]:
    """Of "image" and "mask_image", the first is meant."""
    return [name for name in names if plain_role(name)] or names


def _repeats(cells: list[str]) -> bool:
    return 2 * len(set(cells)) <= len(cells)


def _names_caption_file(cell: str) -> bool:
    return names_text_file(cell) and cell.lower().endswith((".txt", ".caption"))


def _has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def has_words(cell: str) -> bool:
    if names_images(cell) or is_remote(cell) or not _has_letters(cell):
        return False
    return not (cell.isascii() and len(cell) < 200 and _NO_WORDS.fullmatch(cell))


def is_prose(cell: str) -> bool:
    return len(cell.split()) + len(_UNSPACED.findall(cell)) / 2 >= _PROSE_WORDS


def listing(names: Sequence[str], conjunction: str) -> str:
    quoted = [f"“{name}”" for name in names]
    return f" {conjunction} ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))
