"""Recognising the tool that exported a table, which knows better than a guess what it holds."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from dtgui.sources.annotations import box_layout, one_hot_layout, prompt_layout
from dtgui.sources.label_studio import label_studio_layout
from dtgui.sources.photos.exiftool import exiftool_layout
from dtgui.sources.reading import Reading
from dtgui.sources.record import Columns, Record
from dtgui.sources.shops import (
    pictures_in_columns,
    pictures_in_rows,
    shopify_layout,
    woocommerce_layout,
)
from dtgui.sources.tables.grid import Grid
from dtgui.sources.tables.pairs import is_own_table
from dtgui.sources.tables.table import read_grid

# Each gives the table in a plainer form, or None if it is not its kind.
_LAYOUTS: tuple[Callable[[Grid], Grid | None], ...] = (
    exiftool_layout,
    label_studio_layout,
    shopify_layout,
    woocommerce_layout,
    one_hot_layout,
    box_layout,
    prompt_layout,
    pictures_in_columns,
    pictures_in_rows,
)


def read_table(
    grid: Grid, path: Path, reading: Reading, sheet: str = "", needs_images: bool = False
) -> Iterator[Record]:
    if grid.sample and grid.roles == Columns() and not is_own_table(grid.header):
        grid = _in_tools_layout(
            grid, reading.options.columns_for(reading.shown(path) / sheet), reading
        )
    return read_grid(grid, path, reading, sheet, needs_images)


def _in_tools_layout(grid: Grid, given: Columns, reading: Reading) -> Grid:
    for layout in _LAYOUTS:
        reading.pace.tick()
        if trial := layout(replace(grid, rest=iter(()))):
            # A user who names a column that the layout drops wants the table as it is.
            if len(trial.called(*given.names())) < len(grid.called(*given.names())):
                return grid
            return layout(grid) or grid
    return grid
