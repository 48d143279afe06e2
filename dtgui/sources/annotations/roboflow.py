"""The tables among Roboflow's exports that do not say what their columns are."""

import re
from dataclasses import replace

from dtgui.sources.record import Columns
from dtgui.sources.tables.cells import list_cell, mostly
from dtgui.sources.tables.grid import Grid
from dtgui.sources.tables.guessing import is_prose
from dtgui.sources.tables.image_names import names_image
from dtgui.sources.tables.names import plain_role

_NUMBER = re.compile(r"-?[\d.]+")
_LOCATION = re.compile(r"<(loc|seg)_?\d+>")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def one_hot_layout(grid: Grid) -> Grid | None:
    """`_classes.csv`: the image, and then a column of 0 and 1 for each class."""
    image, *classes = grid.header
    if not classes or not grid.has_header or not mostly(grid.sampled(image), names_image):
        return None
    if not all(set(grid.sampled(name)) <= {"0", "1"} and grid.sampled(name) for name in classes):
        return None
    by_roboflow = ".rf." in grid.sampled(image)[0]
    if not by_roboflow and (len(classes) < 2 or any(map(plain_role, classes))):
        return None
    classes = [name for name in classes if name != "Unlabeled"]
    rows = (
        (
            number,
            {
                image: row[image],
                "labels": list_cell(name for name in classes if row[name].strip() == "1"),
            },
        )
        for number, row in grid.named_rows()
    )
    return replace(grid.with_rows(rows, (image, "labels")), roles=Columns(image, (), ("labels",)))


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
