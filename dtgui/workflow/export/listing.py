"""A project's content as the records that an import would give."""

import os
import posixpath
import re
from collections import UserString
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dtgui.batches import in_batches
from dtgui.progress import Progress, silent
from dtgui.project.content.categories import list_categories
from dtgui.project.content.images import column_names, lone_texts, page_sharers
from dtgui.project.content.label_groups import list_groups
from dtgui.project.content.scope import scope_ids
from dtgui.project.exported import (
    ImageState,
    image_states,
    merges_so_far,
    naming_of,
    paths_and_cells,
)
from dtgui.project.project import Project
from dtgui.sources.record import DEFAULT_GROUP, Record
from dtgui.sources.stamps import PICTURE_LETTERS, PROJECT_LETTERS, Stamp
from dtgui.sources.tables.pairs import held_out_for_lack_of_text

_ROWS_AT_ONCE = 2000

_NEGATIVE = re.compile(r"-(0|[1-9][0-9]*)(\.[0-9]+)?")


def project_records(project: Project, progress: Progress = silent) -> Iterator[Record]:
    """The images in the order of their import, and then the texts that have none."""
    yield from image_records(project, scope_ids(project), progress)
    for text, source in lone_texts(project):
        yield Record(None, project.locate(source), text, stamp=Stamp(project.id[:PROJECT_LETTERS]))


def image_records(
    project: Project, ids: Sequence[int], progress: Progress = silent
) -> Iterator[Record]:
    """A record for each of these images, in their order. It names every group, even if empty."""
    groups = {group.id: group.name for group in list_groups(project)}
    names = {one.id: (groups[one.group], one.name) for one in list_categories(project)}
    sharers = page_sharers(project)
    with project.reading() as connection:
        blank = Stamp(project.id[:PROJECT_LETTERS], merges_so_far(connection))
    for chunk in in_batches(ids, "Listing images", progress, size=_ROWS_AT_ONCE):
        with project.reading() as connection:
            states = image_states(connection, chunk)
        for state in filter(None, map(states.get, chunk)):
            origins = {
                names[category]: origin
                for category, origin in state.labels.items()
                if category in names  # another program may be adding some
            }
            named = {
                group: tuple(sorted(name for owner, name in origins if owner == group))
                for group in groups.values()
            }
            place = project.locate(state.path)
            yield Record(
                place,
                place,
                state.text,
                named.pop(DEFAULT_GROUP, ()),
                "test" if state.held_out else "train",
                state.page,
                state.id in sharers,
                groups=named,
                columns=state.cells,
                image_cell=state.image_cell,
                origins=origins,
                stamp=_stamped(blank, state),
            )


def _stamped(blank: Stamp, state: ImageState) -> Stamp:
    stamp = blank._replace(image=state.id, picture=state.hash[:PICTURE_LETTERS])
    has_reason = state.text or state.side_chosen or state.side_listed
    return held_out_for_lack_of_text(stamp) if state.held_out and not has_reason else stamp


# What the user's own tables called each image and said of it, so that a result joins on them.


class UserColumns:
    """Every export names an image as this does."""

    def __init__(self, project: Project) -> None:
        self._project, naming = project, naming_of(project)
        self.names, self._shared_cells = column_names(project), naming.shared_cells
        # The first and last of sorted paths share just what all share.
        ends = (naming.first_path, naming.last_path)
        folder = project.locate(posixpath.commonpath([path.lstrip("/") for path in ends]))
        self._folder = str(folder.parent if ends[0] == ends[1] else folder).rstrip(os.sep) + os.sep

    def image_name(self, record: Record) -> str:
        return self._name(str(record.image), record.image_cell)

    def image_names(self, ids: Iterable[int]) -> dict[int, str]:
        found = paths_and_cells(self._project, ids).items()
        return {one: self._name(self._project.place(path), cell) for one, (path, cell) in found}

    def cells(self, record: Record) -> list[object]:
        """A negative number is wrapped, as a CSV file would guard that text like a formula."""
        cells = (record.columns.get(name, "") for name in self.names)
        return [UserString(cell) if _NEGATIVE.fullmatch(cell) else cell for cell in cells]

    def _name(self, file: str, cell: str) -> str:
        """As its table had it, if no other has that name. Else its path from the folder of all."""
        if cell and cell not in self._shared_cells:
            return cell
        return Path(file.removeprefix(self._folder)).as_posix()


def distinct_header(names: Iterable[str]) -> list[str]:
    """A name that comes again gets a number, as programs find a column by its name."""
    header: dict[str, str] = {}
    for name in names:
        free, number = name, 1
        while free.casefold() in header:
            free = f"{name}_{(number := number + 1)}"
        header[free.casefold()] = free
    return list(header.values())
