"""A product with several pictures: in further rows, or in further columns."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter

from dtgui.sources.labels import label_key
from dtgui.sources.tables.cells import list_cell, mostly
from dtgui.sources.tables.grid import Grid, NamedRow
from dtgui.sources.tables.image_names import image_names, names_images
from dtgui.sources.tables.names import column_key, role_of

_KEYS = ("handle", "url handle", "product id", "item id", "post id", "product", "sku", "id")
_OF_A_SHOP = re.compile(r".*(sku|price|product|handle|stock).*")
_FURTHER = re.compile(r"\d+|additional|other|extra|gallery|main|base|variant")
_OF_ONE_PICTURE = re.compile(r"(?i).*(image|photo|picture|variant|option)|alt(?!i)|position")


def image_columns(grid: Grid) -> list[str]:
    return [name for name in grid.header if mostly(grid.sampled(name), names_images)]


def pictures_in_columns(grid: Grid) -> Grid | None:
    """`image1` and `image2` may also be two sides of a comparison, but then both are filled."""
    named = [
        name
        for name in grid.header
        if role_of(_FURTHER.sub("", column_key(name)).removesuffix("link").removesuffix("url"))
        == "image"
    ]
    names = [name for name in named if all(map(names_images, grid.sampled(name)))]
    stems = {_FURTHER.sub("", column_key(name)).removesuffix("s") for name in names}
    if len(names) < 2 or len(stems) > 1:
        return None
    ragged = any(len(grid.sampled(name)) < len(grid.sample) for name in names)
    if ragged or any(_OF_A_SHOP.fullmatch(column_key(name)) for name in grid.header):
        return with_one_image_column(grid, names)
    return None


def with_one_image_column(grid: Grid, names: list[str]) -> Grid:
    def merged(row: dict[str, str]) -> dict[str, str]:
        pictures = list(dict.fromkeys(one for name in names for one in image_names(row[name])))
        return {**row, names[0]: pictures[0] if len(pictures) == 1 else list_cell(pictures)}

    rows = ((number, merged(row)) for number, row in grid.named_rows())
    return grid.with_rows(rows, [name for name in grid.header if name not in names[1:]])


def pictures_in_rows(grid: Grid) -> Grid | None:
    """Rows that repeat a product's id, name another picture and leave its words out."""
    keys = grid.called(*_KEYS)
    if not keys or not (images := image_columns(grid)):
        return None
    texts = [name for name in grid.header if _describes_product(name)]
    rows = [dict(zip(grid.header, grid.fitted(cells), strict=True)) for _, cells in grid.sample]
    for key in keys:
        worded = {row[key] for row in rows if row[key] and any(row[name] for name in texts)}
        if any(row[key] in worded and not any(row[name] for name in texts) for row in rows):
            return with_products_completed(grid, images[0], itemgetter(key))
    return None


def with_products_completed(
    grid: Grid, image: str, product_of: Callable[[dict[str, str]], str]
) -> Grid:
    """Fill the empty cells of a product's rows from the first row that describes it."""
    rows = list(grid.named_rows())
    products: dict[str, list[NamedRow]] = defaultdict(list)
    for number, row in rows:
        if product := label_key(product_of(row)):
            products[product].append((number, row))
    common = [name for name in grid.header if name != image and not _OF_ONE_PICTURE.match(name)]
    texts = list(filter(_describes_product, common))
    pages: dict[int, str] = {}
    spent: set[int] = set()
    for product, members in products.items():
        pictured = {number: row for number, row in members if image_names(row[image])}
        if len(members) == 1 or not pictured:
            continue
        lead = max(
            (row for _, row in members), key=lambda row: sum(bool(row[name]) for name in texts)
        )
        for number, row in pictured.items():
            row.update({name: lead[name] for name in common if not row[name].strip()})
            if len(pictured) > 1:
                pages[number] = product
        # As texts alone, the others would train on the words of pictures that are held out.
        spent.update(number for number, _ in members if number not in pictured)
    return replace(grid.with_rows(row for row in rows if row[0] not in spent), pages=pages)


def _describes_product(name: str) -> bool:
    is_text = role_of(name) == "text" or column_key(name) == "name"
    return is_text and not _OF_ONE_PICTURE.match(name)
