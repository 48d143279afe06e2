"""WooCommerce's table of products. Its headings follow the shop's language."""

import re
from dataclasses import replace

from dtgui.sources.record import Columns
from dtgui.sources.shops.products import image_columns, with_products_completed
from dtgui.sources.tables.cells import list_cell, mostly
from dtgui.sources.tables.grid import Grid
from dtgui.sources.tables.names import plain_role
from dtgui.sources.tables.texts import without_markup

_TYPE = re.compile(r"(simple|variable|variation|grouped|external)(, .*)?")
_COMMA = re.compile(r"(?<!\\),")
# WordPress's `[caption id="a"]`, `[/caption]` and `[vc_row]`. A person may have typed `[new]`.
_SHORTCODE = re.compile(r"\[(?:/[\w-]+|[a-z]+_\w+|[\w-]+ [\w-]+=[^][]*)\]")
_PARENT = ("Parent", "Übergeordnetes Produkt", "Superior", "Genitore", "Hoofd", "Ascendente")


def woocommerce_layout(grid: Grid) -> Grid | None:
    in_english = len(grid.called("Name", "Categories", "Images")) == 3
    if not (
        (in_english and grid.called("SKU", "Regular price", "Short description"))
        or (grid.called("ID") and len(grid.header) > 3 and mostly(grid.column(1), _TYPE.fullmatch))
    ):
        return None
    images = grid.called("Images") or image_columns(grid)
    if not images:
        return None
    lists = {*grid.called("Tags"), *(name for name in grid.header if plain_role(name) == "labels")}
    prose = grid.called("Short description", "Description", "Kurzbeschreibung", "Beschreibung")
    rows = list(grid.named_rows())
    for _, row in rows:
        row.update({name: _terms(row[name]) for name in lists})
        row.update({name: _words(row[name]) for name in prose})
    grid = grid.with_rows(rows)
    if (parent := grid.called(*_PARENT)) and (key := grid.called("ID")):
        # A variation names its parent by SKU, or as `id:40`.
        skus = grid.called("SKU", "Artikelnummer", "UGS")
        ids = {row[sku]: f"id:{row[key[0]]}" for _, row in rows for sku in skus if row[sku]}
        grid = with_products_completed(
            grid,
            images[0],
            lambda row: (
                ids.get(row[parent[0]], row[parent[0]]) or (row[key[0]] and f"id:{row[key[0]]}")
            ),
        )
    if not in_english:
        return grid
    texts = (*grid.called("Name"), *prose, *grid.called("Tags"))
    return replace(grid, roles=Columns(images[0], texts, grid.called("Categories")))


def _words(cell: str) -> str:
    """It writes a line break as a backslash and an n."""
    return without_markup(_SHORTCODE.sub(" ", cell.replace("\\n", "\n")), is_html=True).strip()


def _terms(cell: str) -> str:
    terms = (term.replace("\\,", ",").strip() for term in _COMMA.split(cell))
    return list_cell(map(without_markup, terms))
