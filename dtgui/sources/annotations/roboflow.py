"""The tables among Roboflow's exports that do not say what their columns are."""

import re
from dataclasses import replace

from dtgui.sources.record import Columns
from dtgui.sources.tables.cells import list_cell, mostly
from dtgui.sources.tables.grid import Grid
from dtgui.sources.tables.guessing import is_prose
from dtgui.sources.tables.image_names import names_image
from dtgui.sources.tables.names import plain_role, role_of

_NUMBER = re.compile(r"-?[\d.]+")
_FLAG = re.compile(r"[01](\.0)?")
_SET = re.compile(r"\s*1(\.0)?\s*")
_LOCATION = re.compile(r"<(loc|seg)_?\d+>")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def one_hot_layout(grid: Grid) -> Grid | None:
    """`_classes.csv`: the image, and a column of 0 and 1 for each class."""
    images = [name for name in grid.header if mostly(grid.sampled(name), names_image)]
    flags = [name for name in grid.header if _holds_flags(grid.sampled(name))]
    if len(images) != 1 or not flags or not grid.has_header:
        return None
    others = [name for name in grid.header if name not in flags]
    # Beside captions or labels, such columns say other things, as "in stock" does.
    has_roles = any(
        role_of(name) in ("text", "labels") or mostly(grid.sampled(name), is_prose)
        for name in others
        if name not in images
    )
    by_roboflow = ".rf." in grid.sampled(images[0])[0]
    if has_roles or not (by_roboflow or (len(flags) > 1 and not any(map(plain_role, flags)))):
        return None
    classes = [name for name in flags if name != "Unlabeled"]
    rows = (
        (number, row | {"labels": list_cell(name for name in classes if _SET.fullmatch(row[name]))})
        for number, row in grid.named_rows()
    )
    grid = grid.with_rows(rows, (*others, "labels"))
    return replace(grid, roles=Columns(images[0], labels=("labels",)))


def _holds_flags(cells: list[str]) -> bool:
    return bool(cells) and all(map(_FLAG.fullmatch, cells))


def box_layout(grid: Grid) -> Grid | None:
    """A row for each box: TensorFlow's with a header, and RetinaNet's without one."""
    if len(corners := grid.called(*_CORNERS)) == 4:
        return grid.with_rows(
            grid.named_rows(), [name for name in grid.header if name not in corners]
        )
    if grid.has_header or len(grid.header) != 6:
        return None
    image, *numbers, label = grid.header
    if not all(mostly(grid.sampled(name), _NUMBER.fullmatch) for name in numbers) or mostly(
        grid.sampled(label), is_prose
    ):
        return None
    return replace(
        grid.with_rows(grid.named_rows(), (image, label)), roles=Columns(image, (), (label,))
    )


def prompt_layout(grid: Grid) -> Grid | None:
    """For PaliGemma and Florence: a prompt, and an answer that is words or labelled boxes."""
    if grid.header != ("image", "prefix", "suffix"):
        return None
    if not any(map(_LOCATION.search, grid.sampled("suffix"))):
        return replace(grid, roles=Columns("image", ("suffix",)))
    rows = (
        (number, row | {"suffix": _LOCATION.sub(";", row["suffix"])})
        for number, row in grid.named_rows()
    )
    return replace(grid.with_rows(rows), roles=Columns("image", (), ("suffix",)))
