import pytest

RECIPE = "![](/pix/a.jpg)\n\n## Ingredients\n\n- Apples\n\n## Directions\n\n```\ncode\n```\nBake.\n"


@pytest.mark.parametrize(
    "matter",
    [
        "---\ntitle: 'Pie: a classic'\ndate: 2021-13-45\ntags: [sweet, fruit]\nauthor: Ann\n---\n",
        "---\nTitle: Pie: a classic\nTags: [sweet, fruit]\n---\n",
        '+++\ntitle = "Pie: a classic"\ntags = ["sweet", "fruit"]\n+++\n',
    ],
)
@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_a_photo_takes_its_pages_text_and_front_matter(folder, matter, line_end, encoding):
    folder.images("static/pix/a.jpg")
    folder.write("content/pie.md", (matter + RECIPE).replace("\n", line_end), encoding)
    expected = "Pie: a classic\nsweet, fruit\nIngredients\nApples\nDirections\nBake."
    assert folder.texts() == folder.texts("content/pie.md") == {"a.jpg": expected}


@pytest.mark.parametrize(
    "markup",
    [
        "![A heron](my%20pics/a.jpg)",
        "![A heron](my pics/a.jpg)",
        '![](my pics/a.jpg "A heron")',
        "![A heron](<my pics/a.jpg>)",
        "![A heron][x]\n\n[x]: my%20pics/a.jpg",
        '<img src="my pics/a.jpg" alt="A heron">',
        '{{< figure src="my pics/a.jpg" caption="A heron" >}}',
        "![A heron]({{ site.baseurl }}/my%20pics/a.jpg)",
        "![[a.jpg|A heron]]",
        "![](my%20pics/a.jpg)\n\n\x1b[32mA heron\x1b[0m" + "\n" * 500,
        "![[A.JPG#outline|A heron|300x200]] %%to do%%",
        "![[my pics/a.jpg|left|300]]\n\n> [!note] A [[birds/Grey heron|heron]]",
        "|   |\n|-|\n| ![[a.jpg\\|A heron\\|300]] |",
        "![A heron|300](my%20pics/a.jpg){width=50%}",
        '---\ncover: "[[a.jpg]]"\ntitle: A heron\n---\n',
        "---\ncover:\n  image: my pics/a.jpg\n  alt: A heron\n---\n",
    ],
)
def test_ways_to_place_an_image(folder, markup):
    folder.images("my pics/a.jpg")
    folder.write("p.md", markup)
    assert folder.texts() == {"a.jpg": "A heron"}


def test_a_note_finds_its_attachments_in_its_vault(folder):
    folder.write(".obsidian/app.json", "{}")
    names = ("files/a.jpg", "files/old/b.jpg", "new/b.jpg", "notes/files/c.jpg", "files/c.jpg")
    a, b, _, c, _ = folder.images(*names)
    folder.write("notes/p.md", "![[a.jpg]] ![[old/b.jpg]] ![[c.jpg]] ![[b.jpg]]")
    assert [record.image for record in folder.scan("notes/p.md").records] == [a, b, c]
    assert list(folder.reasons("notes/p.md")) == ["b.jpg"]


def test_pictures_with_a_section_each_keep_to_it(folder):
    folder.images("a.jpg", "b.jpg")
    text = "# Coast\n## Heron\n![](a.jpg)\n\nWades.\n## Skiff\n![](b.jpg)\n\nFloats.\n## End\nBye."
    folder.write("p.md", text)
    assert folder.texts() == {"a.jpg": "Heron\nWades.\nCoast", "b.jpg": "Skiff\nFloats.\nCoast"}
    assert not any(record.shares_page_text for record in folder.scan().records)


def test_pictures_of_one_recipe_share_its_text(folder):
    folder.images("static/pix/a.jpg", "b.jpg")
    folder.write("p.md", RECIPE + "\n![](b.jpg)")
    records = folder.scan().records
    assert [("Apples" in r.text, r.shares_page_text) for r in records] == [(True, True)] * 2
