"""Which figures a PDF's layout gives, and with which text."""

import io

import numpy as np
import pytest
from PIL import Image

from dtgui.imaging.decode import load_image
from dtgui.progress import silent
from dtgui.sources.documents.pdf import cut_figures, draw_page
from dtgui.sources.pages.numbering import citations, opening_name
from tests.made_up_documents import PROSE, PdfPage, photo, write_pdf

OWL, CAT = "Figure 1. An owl in a barn.", "Figure 2. A cat on a wall."


@pytest.fixture
def cut(tmp_path):
    def cut(*pages):
        records, skipped = cut_figures(write_pdf(tmp_path / "a.pdf", pages), tmp_path, silent)
        assert not skipped
        return records

    return cut


def pairs(records):
    """The first line of each text, by the picture's bytes."""
    return {one.image.read_bytes(): one.text.partition("\n")[0] for one in records}


def stacked(first, second, dx, dy, **options):
    page = PdfPage(**options)
    for (x, y), number, caption in ((first, 1, OWL), (second, 2, CAT)):
        page.image(x, y, photo(number)).text(x + dx, y + dy, caption, size=8, width=140)
    return page


LAYOUTS = {
    "below": lambda: [stacked((100, 100), (100, 238), 0, 126).prose(60, 420)],
    "above": lambda: [stacked((100, 120), (100, 258), 0, -16).prose(60, 420)],
    "beside": lambda: [stacked((220, 100), (220, 225), -130, 0).prose(60, 420)],
    "side by side": lambda: [stacked((100, 100), (266, 100), 0, 126).prose(60, 300)],
    "two columns": lambda: [
        stacked((60, 100), (320, 250), 0, 126).prose(60, 260, 230).prose(320, 100, 230)
    ],
    "turned": lambda: [stacked((100, 300), (400, 300), 0, 126, sideways=True)],
    "turned and shown so": lambda: [
        stacked((100, 300), (400, 300), 0, 126, sideways=True, rotate=90)
    ],
    "in frames": lambda: [
        stacked((100, 100), (100, 270), 0, 126).box(90, 90, 300, 155).box(90, 260, 300, 155)
    ],
    "in text that flows around": lambda: [
        stacked((60, 100), (60, 300), 0, 126)
        .text(240, 100, PROSE * 4, width=300)
        .text(60, 232, PROSE, width=480)
        .text(240, 290, PROSE * 4, width=300)
        .text(60, 446, PROSE, width=480)
    ],
    "in two columns, one lower": lambda: [
        PdfPage()
        .image(100, 100, photo(1))
        .text(140, 270, OWL, size=8)
        .image(265, 140, photo(2))
        .text(265, 300, CAT, size=8)
    ],
    "far beside": lambda: [stacked((400, 100), (400, 300), -340, 0).prose(60, 500)],
    "over the page, in its text": lambda: [
        PdfPage().image(100, 100, photo(1)).prose(60, 300),
        PdfPage().prose(60, 100).box(60, 590, 480, 0).text(60, 595, OWL, size=8),
        PdfPage().image(100, 100, photo(2)).text(100, 225, CAT, size=8).prose(60, 300),
    ],
    "listed before the plates": lambda: [
        PdfPage().prose(60, 100).text(60, 200, OWL).text(60, 240, CAT),
        PdfPage().image(100, 100, photo(1)),
        PdfPage().image(100, 100, photo(2)),
    ],
    "listed before plates with numbers": lambda: [
        PdfPage().prose(60, 100).text(60, 200, OWL).text(60, 240, CAT),
        PdfPage().text(30, 20, "Figure 2").image(200, 400, photo(2)),
        PdfPage().text(500, 750, "Figure 1").image(100, 100, photo(1)),
    ],
    "over the page": lambda: [
        PdfPage().prose(60, 100).image(100, 600, photo(1)),
        PdfPage().text(100, 100, OWL, size=8).image(100, 120, photo(2)).text(100, 245, CAT, size=8),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_photo_is_taken_as_it_is_with_its_own_caption(cut, layout):
    records = cut(*LAYOUTS[layout]())
    assert pairs(records) == {photo(1): OWL, photo(2): CAT}
    assert not any(OWL in one.text and CAT in one.text for one in records)


def test_text_is_the_caption_then_what_cites_it_then_the_heading_and_the_title(cut):
    caption = "Fig. 1: A well-known light-\nhouse at night, and its well-"
    caption += "\nknown keeper in the har-\nbour."
    page = PdfPage().text(60, 100, "Lights of the Coast", size=20).prose(60, 140)
    page.text(60, 210, "Keepers", size=12, bold=True)
    page.prose(60, 230, more="The lamp burns oil (Figure 1). Figure 2 shows a buoy.")
    [record] = cut(page.image(100, 320, photo(1)).text(100, 445, caption, size=8))
    assert record.text.split("\n") == [
        "Fig. 1: A well-known lighthouse at night, and its well-known keeper in the harbour.",
        "The lamp burns oil (Figure 1).",
        "Keepers",
        "Lights of the Coast",
    ]


def test_panels_and_their_lettering_are_one_figure_without_the_table_above(cut, tmp_path):
    page = PdfPage().text(100, 100, "Table 1. Counts.", size=8)
    for row in range(4):
        page.box(100, 115 + 20 * row, 380, 0).text(110, 118 + 20 * row, "12" * (row < 3), size=8)
    page.chart(100, 200).chart(320, 200, seed=2).text(200, 335, OWL, size=8).prose(60, 370)
    [record] = cut(page)
    figure, caption = record.place.outlines
    assert figure.box == pytest.approx((86, 199, 481, 322), abs=2)
    assert caption.box[:2] == pytest.approx((200, 338), abs=2)
    # The picture is that part of the page.
    drawn, scale, count = draw_page(tmp_path / "a.pdf", 1, 0, 800, silent)
    with Image.open(record.image) as picture:
        assert picture.width / picture.height == pytest.approx(395 / 123, rel=0.05)
        part = drawn.crop([round(side * scale) for side in figure.box])
        assert (count, np.mean(picture)) == (1, pytest.approx(np.mean(part), abs=2))


def test_a_drawing_that_moves_on_the_page_keeps_its_pixels(cut):
    def at(y):
        return cut(PdfPage().chart(100, y).text(100, y + 130, OWL, size=8).prose(60, 600))[0]

    with Image.open(at(100).image) as first, Image.open(at(233.37).image) as second:
        assert np.abs(np.asarray(first, int) - second).mean() < 0.05


def test_a_caption_goes_on_in_the_next_column(cut):
    page = PdfPage().image(60, 100, photo(1), 440, 330).prose(60, 500)
    page.text(
        60,
        435,
        "Fig. 1 | An owl in a barn, where it waits for dusk and\nthen flies out to hunt in",
        8,
    )
    [record] = cut(page.text(260, 435, "the meadows.", size=8))
    assert record.text.startswith("Fig. 1 | An owl") and "hunt in the meadows." in record.text


def test_a_figure_in_two_parts_shares_its_caption(cut):
    caption = "Figure 1. An owl in a barn, by day and then again by night."
    first, second = cut(
        PdfPage().prose(60, 100).image(100, 300, photo(1)).text(100, 425, "Figure 1. Cont.", 8),
        PdfPage().image(100, 100, photo(2)).text(100, 225, caption, 8).prose(60, 300),
    )
    assert first.shared_words == second.shared_words == caption


@pytest.mark.parametrize(("dx", "dy"), [(0, 92), (0, -16), (126, 20)])
def test_a_catalogue_gives_each_picture_its_plain_words_and_leaves_out_the_logo(cut, dx, dy):
    pages = [PdfPage().image(500, 120, photo(99), 80, 60).box(60, 60, 480, 0) for _ in range(3)]
    expected = {}
    for number in range(12):
        x, y = 60 + number % 2 * 220, 120 + number // 2 % 2 * 112
        expected[photo(number)] = words = f"Blue vase {number}"
        pages[number // 4].image(x, y, photo(number), 120, 90).text(x + dx, y + dy, words, size=9)
    assert pairs(cut(*pages)) == expected


def test_panels_in_a_row_are_one_figure_however_far_apart(cut):
    page = PdfPage().image(60, 100, photo(1)).image(380, 100, photo(2)).text(60, 225, OWL, 8)
    [record] = cut(page.prose(60, 260))
    assert record.place.outlines[0].box == (60, 100, 540, 220)


PANELS = {
    "a grid with wide gaps": lambda page: page.chart(290, 100, 2).chart(290, 300, 3),
    "a title between": lambda page: page.text(60, 270, "B Boats in the second year", 12, bold=True),
    "small print between": lambda page: page.text(80, 235, PROSE * 2, size=8, width=240),
}


@pytest.mark.parametrize("layout", PANELS)
def test_panels_above_each_other_are_one_figure(cut, layout):
    page = PdfPage().chart(80, 100).chart(80, 300, 4).text(80, 440, OWL, size=8)
    [record] = cut(PANELS[layout](page).prose(60, 500).prose(60, 560).prose(60, 620))
    assert record.text.startswith(OWL)
    assert record.place.outlines[0].box[1::2] == pytest.approx((99, 422), abs=2)


def test_panels_may_leave_a_corner_to_their_caption(cut):
    page = PdfPage().chart(80, 100).chart(320, 100, 2).chart(80, 270, 3).prose(60, 500)
    [record] = cut(page.text(310, 260, f"{OWL} {PROSE}", size=8, width=240))
    assert record.place.outlines[0].box == pytest.approx((66, 99, 481, 392), abs=2)


def test_a_figure_may_be_all_text_and_takes_no_panel_from_the_next(cut):
    page = PdfPage().text(60, 100, "for owl in barn:\n    wait(owl)\n    hunt(owl)", bold=True)
    page.text(60, 145, OWL, size=8).chart(80, 180).chart(80, 320, 2).text(80, 450, CAT, size=8)
    listing, charts = cut(page.prose(60, 500))
    assert listing.text.startswith(OWL) and listing.place.outlines[0].box[3] < 145
    assert charts.place.outlines[0].box[1::2] == pytest.approx((179, 442), abs=2)


def test_plain_words_may_stand_far_along_a_row(cut):
    page = PdfPage().prose(60, 500)
    for number, name in enumerate(("Barn owl", "Wall cat")):
        page.image(60, 100 + 130 * number, photo(number), 100, 75)
        page.text(260, 100 + 130 * number, name, bold=True)
    assert pairs(cut(page)) == {photo(0): "Barn owl", photo(1): "Wall cat"}


def test_a_story_does_not_go_on_from_plain_words(cut):
    page = PdfPage()
    for number, name in enumerate(("An owl waits for dusk", "A cat sleeps on a wall")):
        x = 60 + 200 * number
        page.image(x, 100, photo(number)).text(x, 220, name).prose(x, 240, width=160)
    assert list(pairs(cut(page)).values()) == ["An owl waits for dusk", "A cat sleeps on a wall"]


def test_an_accent_that_is_set_apart_joins_its_letter(cut):
    page = PdfPage().image(100, 100, photo(1))
    [record] = cut(page.text(100, 225, "Abb. 1: M¨owe´s caf´e, we´re told", 8))
    assert record.text == "Abb. 1: Möwe´s café, we´re told"


def test_a_title_may_stand_between_a_number_and_its_figure(cut):
    page = PdfPage().prose(60, 100).text(60, 170, "Figure 1", 9, bold=True)
    page.text(60, 184, "Owls are back", 13, bold=True).image(60, 225, photo(1)).prose(60, 370)
    assert pairs(cut(page)) == {photo(1): "Figure 1 Owls are back"}


def test_a_line_of_text_may_stand_between_a_figure_and_its_caption(cut):
    page = PdfPage().chart(100, 100).text(100, 230, "Counted in the spring of that year")
    [record] = cut(page.text(100, 250, OWL, 8).prose(60, 300))
    assert record.text == OWL


def test_a_short_caption_takes_no_lettering_from_the_next_page(cut):
    first = PdfPage().prose(60, 100).image(100, 500, photo(1))
    second = PdfPage().chart(100, 100).text(100, 222, "Cats by the hour", 8).text(100, 250, CAT, 8)
    owl, _ = cut(first.text(100, 625, "Figure 1. An owl\nin the barn at night", 8), second)
    assert owl.text == "Figure 1. An owl in the barn at night"


def test_a_caption_in_two_languages_is_one(cut):
    page = PdfPage().text(100, 225, "Rys. 1. Sowa.", 8).text(100, 238, OWL, 8).prose(60, 400)
    page.image(100, 100, photo(1), 80, 120).image(190, 100, photo(2), 80, 120)
    assert [one.text for one in cut(page)] == [f"Rys. 1. Sowa. {OWL}"]


def test_a_caption_under_its_table_takes_no_axis_from_the_figure_below(cut):
    page = PdfPage().box(100, 100, 300, 80).text(100, 190, "Table 1. Counts.", 8)
    page.box(100, 215, 6, 8).box(100, 225, 6, 8).chart(130, 215).text(130, 350, OWL, 8)
    [record] = cut(page.prose(60, 400))
    assert record.place.outlines[0].box[0] < 101


@pytest.mark.parametrize("kind", ["line", "bars", "table"])
def test_a_chart_needs_no_number_and_a_table_is_none(cut, kind):
    page = PdfPage().prose(60, 100).text(100, 180, "Owls seen in a year", 11, bold=True)
    if kind == "line":
        page.chart(100, 200)
    for index in range(5 * (kind != "line")):
        height = 100 - 15 * index * (kind == "bars")
        page.box(100 + 35 * index, 300 - height, 25 if kind == "bars" else 35, height)
    texts = [one.text.partition("\n")[0] for one in cut(page.prose(60, 400))]
    assert texts == ["Owls seen in a year"] * (kind != "table")


def test_a_low_running_head_is_in_no_figure_and_no_text(cut):
    pages = [
        PdfPage().text(60, 110, f"{name} {number}", 9, bold=True).prose(60, 300)
        for number, name in enumerate(["Barns", "Walls", "Trees"], 7)
    ]
    pages[1].chart(60, 135).text(60, 265, OWL, 8)
    [record] = cut(*pages)
    assert record.text == OWL and record.place.outlines[0].box[1] > 130


def test_the_hidden_text_of_a_page_that_a_figure_was_cut_from_is_not_read(cut):
    draft = PdfPage().prose(60, 130).chart(100, 200).text(100, 326, "Figure 7. A draft.", 8)
    page = PdfPage().prose(60, 100).cutting(draft, 80, 195, 200, 130).text(100, 340, OWL, 8)
    [record] = cut(page.prose(60, 370))
    assert record.text == OWL
    assert record.place.outlines[0].box == pytest.approx((86, 199, 261, 322), abs=2)


def test_a_scanned_page_is_one_picture_without_text(cut):
    scans = [photo(number, (600, 800)) for number in (1, 2)]
    records = cut(*(PdfPage().image(0, 0, scan, 600, 800) for scan in scans))
    assert pairs(records) == dict.fromkeys(scans, "")


def test_a_figure_is_found_in_a_scan_whose_words_were_recognised(cut):
    paper, stream = Image.new("RGB", (600, 800), "ivory"), io.BytesIO()
    paper.paste(Image.open(io.BytesIO(photo(1))), (200, 300))
    paper.save(stream, "JPEG")
    page = PdfPage().image(0, 0, stream.getvalue(), 600, 800).text(200, 455, OWL, hidden=True)
    [record] = cut(page)
    assert record.text == OWL
    assert record.place.outlines[0].box == pytest.approx((200, 300, 392, 444), abs=7)


def test_what_a_mask_hides_is_not_in_the_picture(cut):
    mask, stream = Image.new("L", (192, 144)), io.BytesIO()
    mask.paste(255, (96, 0, 192, 144))
    mask.save(stream, "JPEG")
    [record] = cut(PdfPage().image(100, 100, photo(1), mask=stream.getvalue()).text(100, 225, OWL))
    with Image.open(record.image) as picture:
        assert picture.size == (192, 144)
    shown = np.asarray(load_image(record.image, None))
    assert shown[:, :90].min() > 250 > shown[:, 100:].mean() + 20


@pytest.mark.parametrize(
    "caption",
    ["Fig. 1 A barn owl", "Fig. 2 mRNA of owls", "Fig. 3 p53 in owls",
     "Abb. 3: Eule", "Rys. 2.1. Sowa", "图 4 猫头鹰", "図4　フクロウ", "Рис. 5 – Сова",
     "3. ábra: Bagoly", "FIGURE S2 | Owl", "F I G U R E 1 Owl", "Fig. 3 a Owl",
     "Plate IV. Owl", "Figure. Owl"],
)  # fmt: skip
def test_captions_in_other_languages_and_styles(caption):
    name = opening_name(caption)
    assert name.is_sure and not name.is_table


@pytest.mark.parametrize("text", ["Figure 3 shows owls", "Fig. 3A shows owls", "图4显示了猫头鹰"])
def test_a_sentence_that_starts_with_a_figure_is_no_sure_caption(text):
    assert not opening_name(text).is_sure


def test_a_sentence_cites_each_figure_that_it_lists():
    cited = dict(
        citations("Owls hunt. See Figs. 2 and 3b for two. Cats do not (Fig. 12).", ["fig"])
    )
    both = "See Figs. 2 and 3b for two."
    assert cited == {"fig 2": both, "fig 3": both, "fig 12": "Cats do not (Fig. 12)."}
