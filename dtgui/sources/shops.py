"""The tables of products that Shopify and WooCommerce export."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter

from dtgui.sources.record import Columns, label_key
from dtgui.sources.tables.cells import image_names, list_cell, mostly, names_images
from dtgui.sources.tables.grid import Grid, NamedRow
from dtgui.sources.tables.names import column_key, plain_role, role_of
from dtgui.sources.tables.texts import without_markup

_TEXTS = ("Title", "Body (HTML)", "Description", "Tags", "Image Alt Text")

_TYPE = re.compile(r"(simple|variable|variation|grouped|external)(, .*)?")
_COMMA = re.compile(r"(?<!\\),")
# WordPress's `[caption id="a"]`, `[/caption]` and `[vc_row]`. A person may have typed `[new]`.
_SHORTCODE = re.compile(r"\[(?:/[\w-]+|[a-z]+_\w+|[\w-]+ [\w-]+=[^][]*)\]")
_PARENT = ("Parent", "Übergeordnetes Produkt", "Superior", "Genitore", "Hoofd", "Ascendente")

_KEYS = ("handle", "url handle", "product id", "item id", "post id", "product", "sku", "id")
_OF_A_SHOP = re.compile(r".*(sku|price|product|handle|stock).*")
_FURTHER = re.compile(r"\d+|additional|other|extra|gallery|main|base|variant")
_OF_ONE_PICTURE = re.compile(r"(?i).*(image|photo|picture|variant|option)|alt(?!i)|position")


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


# WooCommerce's table of products. Its headings follow the shop's language.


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


# A product with several pictures: in further rows, or in further columns.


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
