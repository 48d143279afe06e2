"""Shopify's table of products, under its older and its newer headings."""

from dataclasses import replace
from operator import itemgetter

from dtgui.sources.record import Columns
from dtgui.sources.shops.products import with_one_image_column, with_products_completed
from dtgui.sources.tables.cells import list_cell
from dtgui.sources.tables.grid import Grid

_TEXTS = ("Title", "Body (HTML)", "Description", "Tags", "Image Alt Text")


def shopify_layout(grid: Grid) -> Grid | None:
    handle = grid.called("Handle", "URL handle")
    image = grid.called("Image Src", "Product image URL")
    if not (handle and image):
        return None
    tags = grid.called("Tags")
    grid = grid.with_rows(
        (number, row | {name: list_cell(map(str.strip, row[name].split(","))) for name in tags})
        for number, row in grid.named_rows()
    )
    grid = with_one_image_column(
        grid, [image[0], *grid.called("Variant Image", "Variant image URL")]
    )
    grid = with_products_completed(grid, image[0], itemgetter(handle[0]))
    kinds = grid.called(
        "Product Category", "Standardized Product Type", "Type", "Custom Product Type"
    )
    labels = tuple(name for name in kinds if set(grid.sampled(name)) - {"Uncategorized"})[:1]
    return replace(grid, roles=Columns(image[0], grid.called(*_TEXTS), labels or None))
