"""Shops' exports, and tables that are as untidy."""

import pytest

from dtgui.sources.record import Columns


def by_name(folder, **options):
    records = folder.scan(**options).records
    return {record.image.name if record.image else record.text: record for record in records}


@pytest.mark.parametrize(
    "header",
    [
        "Handle,Title,Body (HTML),Type,Tags,Option1 Value,Image Src,Image Alt Text,Variant Image",
        "URL handle,Title,Description,Type,Tags,Option1 value,Product image URL,Image alt text,"
        "Variant image URL",
    ],
)
def test_shopify_gives_each_picture_its_product(folder, header):
    folder.images("images/mug.jpg", "images/side.jpg", "images/blue.webp", "images/bowl.jpg")
    cdn = "https://cdn.example/files"
    folder.write(
        "products.csv",
        f"""{header}
mug,Mug,<p>Wash &amp; dry</p><style>p {{}}</style>,Mugs,"clay, gift",Red,{cdn}/mug.jpg?v=1,Front,
bowl,Bowl,Deep,Bowls,,Default Title,{cdn}/bowl.jpg,,
mug,,,,,Blue,{cdn}/side.jpg?v=2,,{cdn}/blue.jpg
mug,,,,,Green,,,
""",
    )
    found = by_name(folder)
    words = "Mug\nWash & dry\nclay\ngift"
    texts = {"mug.jpg": f"{words}\nFront", "side.jpg": words, "blue.webp": words}
    assert {name: one.text for name, one in found.items()} == texts | {"bowl.jpg": "Bowl\nDeep"}
    mugs = {(found[name].labels, found[name].page, found[name].shares_page_text) for name in texts}
    assert mugs == {(("Mugs",), "mug", True)}
    assert not found["bowl.jpg"].shares_page_text
    assert found["mug.jpg"].image_cell == f"{cdn}/mug.jpg?v=1"
    tagged = by_name(folder, columns=Columns(labels="tags"))["side.jpg"]
    assert (tagged.text, tagged.groups) == ("Mug\nWash & dry", {"Tags": ("clay", "gift")})


@pytest.mark.parametrize("parent", ["id:40", "mug"])
def test_woocommerce_splits_lists_and_completes_variations(folder, parent):
    folder.images("a.jpg", "b.jpg", "blue.jpg")
    folder.write(
        "products.csv",
        rf"""ID,Type,SKU,Name,Description,Tax class,Purchase note,Categories,Images,Parent
40,variable,mug,Mug,Clay\nGlazed,low,Thank you,"Home > Cups, Tea\, coffee","a.jpg, b.jpg",
41,variation,,Mug - Blue,,parent,,,https://shop.example/blue.jpg,{parent}
42,variation,,Mug - Red,,parent,,,,{parent}
""",
    )
    found = by_name(folder)
    assert {name: record.text for name, record in found.items()} == {
        "a.jpg": "Mug\nClay\nGlazed",
        "b.jpg": "Mug\nClay\nGlazed",
        "blue.jpg": "Mug - Blue\nClay\nGlazed",
    }
    assert {one.labels for one in found.values()} == {("Home > Cups", "Tea, coffee")}
    assert len({one.page for one in found.values()}) == 1


@pytest.mark.parametrize(
    "table",
    [
        'title,images\nA red mug,"a.jpg, b.jpg"\nA bowl,c.jpg\n',
        "title,images\nA red mug,a.jpg|clip.mp4|b.jpg\nA bowl,c.jpg\n",
        "title,images\nA red mug,a.jpg;b.jpg\nA bowl,c.jpg\n",
        "title,images\nA red mug,https://x.example/a.jpg?v=1 https://x.example/b.jpg\nA bowl,c.jpg",
        "title,images\nA red mug,\"['a.jpg', 'b.jpg']\"\nA bowl,c.jpg\n",
        "title,IMAGE1,IMAGE2,IMAGE3\nA red mug,a.jpg,b.jpg,\nA bowl,c.jpg,,\n",
        "title,image_link,additional_image_link\nA red mug,a.jpg,b.jpg\nA bowl,c.jpg,\n",
        "sku,title,photo\n1,A red mug,a.jpg\n1,,b.jpg\n2,A bowl,c.jpg\n",
    ],
)
def test_several_pictures_of_a_product_share_its_words_and_its_side(folder, table):
    folder.images("a.jpg", "b.jpg", "c.jpg")
    folder.write("t.csv", table)
    found = {name: (one.text, one.shares_page_text) for name, one in by_name(folder).items()}
    mug = ("A red mug", True)
    assert found == {"a.jpg": mug, "b.jpg": mug, "c.jpg": ("A bowl", False)}


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<ul><li>Soft</li><li>W<b>ar</b>m</li></ul>", "Soft\nWarm"),
        ("One<br>two <a href='x", "One\ntwo <a href='x"),
        ("Salt &amp; pepper &copy x", "Salt & pepper &copy x"),
        ("<b>x</b> if a < b", "<b>x</b> if a < b"),
        ("<p><![if x]>Soft</p>", "Soft"),
    ],
)
def test_html_in_a_cell_gives_its_words_and_typed_signs_stay(folder, cell, text):
    folder.images("a.jpg")
    folder.write("t.csv", f"image,description\na.jpg,{cell}\n")
    assert folder.texts() == {"a.jpg": text}


def test_addresses_that_end_alike_get_no_strangers_file(folder):
    folder.images("main.jpg", "mug/front.jpg", "bowl/front.jpg")
    rows = [
        f"https://x.example/{kind}/{name}.jpg,A {kind}"
        for name in ("main", "front")
        for kind in ("mug", "bowl")
    ]
    folder.write("t.csv", "\n".join(["image,text", *rows]))
    found = {one.image.parent.name: one.text for one in folder.scan("t.csv").records}
    assert found == {"mug": "A mug", "bowl": "A bowl"}


@pytest.mark.parametrize("gap", ["", "-", "N/A"])
def test_a_table_in_which_few_rows_have_a_photo(folder, gap):
    folder.images("a.jpg")
    rows = [f"Product {n},{'a.jpg' if n == 300 else gap}" for n in range(400)]
    folder.write("t.csv", "\n".join(["title,photo", *rows]))
    assert folder.texts() == {"a.jpg": "Product 300"}
    assert len(folder.scan().records) == 400


@pytest.mark.parametrize("first", [1, 15000])
@pytest.mark.parametrize("rows", [(2, 5), (250, 390)])
def test_an_id_names_the_few_images_that_were_downloaded(folder, first, rows):
    folder.images(*(f"images/{first + n}.jpg" for n in rows))
    lines = [f"{first + n},Men,Shirt {n}" for n in range(400)]
    folder.write("styles.csv", "\n".join(["id,gender,productDisplayName", *lines]))
    assert folder.texts() == {f"{first + n}.jpg": f"Shirt {n}" for n in rows}


def test_a_row_number_is_no_name_of_an_image(folder):
    folder.images("3.jpg", "a.jpg", "b.jpg")
    folder.write("t.csv", "id,text\n" + "".join(f"{n},Some words {n}\n" for n in range(9)))
    assert set(folder.texts().values()) == {""}


@pytest.mark.parametrize("header", ["text", "caption_file", "document"])
@pytest.mark.parametrize("place", ["words/", ""])
def test_a_table_that_names_text_files_gives_their_words_once(folder, header, place):
    folder.images("a.jpg", "b.jpg")
    folder.write("words/t1.txt", "A grey heron")
    folder.write("t.csv", f"image,{header}\na.jpg,{place}t1.txt\nb.jpg,{place}t2.txt\n")
    found = {name: record.text for name, record in by_name(folder).items()}
    assert found == {"a.jpg": "A grey heron", "b.jpg": ""}
    assert list(folder.reasons()) == [f"{place}t2.txt"]


@pytest.mark.parametrize("table", ["image,text,from\na.jpg,A heron,{}\n", "image,from\na.jpg,{}\n"])
def test_a_column_that_says_which_page_an_image_is_from_is_no_text(folder, table):
    folder.images("a.jpg")
    folder.write("birds.md", "All about birds")
    folder.write("t.csv", table.format("birds.md"))
    [record] = folder.scan("t.csv").records
    assert ("birds" in record.text, record.columns) == (False, {"from": "birds.md"})


def test_woocommerce_leaves_out_shortcodes(folder):
    folder.images("a.jpg")
    described = "[vc_row][caption id=7]Clay [new][/caption][/vc_row]"
    folder.write("p.csv", f"SKU,Name,Description,Categories,Images\n1,Mug,{described},Cups,a.jpg")
    assert folder.texts() == {"a.jpg": "Mug\nClay [new]"}
