import base64
import socket
from email.message import EmailMessage

import pytest

from dtgui.sources import limits

STORY = "The harbour woke early, and the boats went out before the fog had lifted from the bay. "


def page(body, title="Coast news", head=""):
    return f"<!DOCTYPE html><html><head>{head}<title>{title}</title></head><body>{body}"


def first_lines(texts):
    return {name: text.partition("\n")[0] for name, text in texts.items()}


def test_own_words_come_first_then_heading_paragraph_and_title(folder):
    folder.images("a.jpg", "b.jpg")
    body = """<nav><a href="/">Home</a></nav><script>var secret = 1</script>
        <h2>Herons</h2><p>They wade<sup class="reference">[1]</sup> in rivers.</p>
        <figure><img src="a.jpg" alt="Grey bird" title="At dawn">
        <figcaption>A <b>her</b>on</figcaption></figure>
        <h2>Boats</h2><img src="b.jpg" aria-labelledby="x" aria-label="Oars"><p>They float.</p>
        <span id="x" hidden>A skiff</span><footer>All rights reserved</footer>"""
    folder.write("p.html", page(body))
    assert folder.texts() == {
        "a.jpg": "A heron\nGrey bird\nAt dawn\nHerons\nThey wade in rivers.\nCoast news",
        "b.jpg": "Oars\nA skiff\nBoats\nThey float.\nCoast news",
    }
    assert {record.page for record in folder.scan().records} == {"Coast news"}


@pytest.mark.parametrize(
    "item",
    [
        '<figure><a href="x"><img src="{0}"></a><figcaption>{1}</figcaption></figure>',
        '<div class="wp-caption"><img src="{0}"><p class="wp-caption-text">{1}</p></div>',
        '<div class="img_wrapper"><img src="{0}"><span class="img_descr">{1}</span></div>',
        '<li><div><a href="x"><img src="{0}"></a></div><h3><a href="x">{1}</a></h3><b>$9</b></li>',
        '<div><h3>{1}</h3><div><img src="{0}"><span>Sale</span></div><button>Buy</button></div>',
        '<p><img src="{0}" alt="image"></p><p style="text-align: center">{1}</p><p>Prose.</p>',
        '<p><img src="{0}"><br><i>{1}</i></p>',
        '<table><tr><td><img src="{0}"></td></tr><tr><td>{1}</td></tr></table>',
        '<table><tr><td><img src="{0}"></td><td>{1}</td></tr></table>',
        '<div style="display:none"><img src="{0}"><p>{1}</p></div>',
        '<figure><img data-src="{0}"><noscript><img src="{0}"></noscript><p>{1}</p></figure>',
    ],
)
def test_each_picture_gets_its_own_caption_and_not_its_neighbours(folder, item):
    captions = {"a.jpg": "Grey heron", "b.jpg": "Red skiff", "c.jpg": "Old pier"}
    folder.images(*captions)
    items = "".join(item.format(*pair) for pair in captions.items())
    folder.write("p.html", page(f"<h1>Coast</h1><p>{STORY * 8}</p><div>{items}</div>"))
    texts = folder.texts()
    assert first_lines(texts) == captions
    assert all(sum(words in text for words in captions.values()) == 1 for text in texts.values())
    assert not any(record.shares_page_text for record in folder.scan().records)


@pytest.mark.parametrize(
    "body",
    [
        '<img src="a.jpg"><p>Grey heron</p><img src="b.jpg"><p>Red skiff</p>',
        '<p>Grey heron</p><img src="a.jpg"><p>Red skiff</p><img src="b.jpg">',
        '<h2>Grey heron</h2><img src="a.jpg"><h2>Red skiff</h2><img src="b.jpg">',
        '<table><tr><td><img src="a.jpg"><td><img src="b.jpg"><tr><td>Grey heron<td>Red skiff',
        '<table><tr><th>Grey heron<th>Red skiff<tr><td><img src="a.jpg"><td><img src="b.jpg">',
        '<img src="a.jpg">Grey heron<br><img src="b.jpg">Red skiff',
    ],
)
def test_pictures_and_text_that_take_turns(folder, body):
    folder.images("a.jpg", "b.jpg")
    folder.write("p.html", page(body))
    assert folder.texts() == {"a.jpg": "Grey heron\nCoast news", "b.jpg": "Red skiff\nCoast news"}


def test_pictures_with_only_the_pages_text_say_so(folder):
    folder.images("a.jpg", "b.jpg", "c.jpg")
    gallery = '<div><img src="a.jpg" alt="Oak chair"><img src="b.jpg"></div>'
    other = '<h2>In use</h2><img src="c.jpg" alt="At a desk">'
    folder.write("p.html", page(f"{gallery}<h1>Oak chair</h1><p>Solid wood.</p>{other}", "Shop"))
    records = folder.scan().records
    assert [record.shares_page_text for record in records] == [True, True, False]
    assert all("Oak chair" in r.text and "Solid wood." in r.text for r in records[:2])


def test_a_saved_chinese_news_page(folder):
    folder.images("新闻_files/640", "新闻_files/2.jpg", "新闻_files/ma.png", "新闻_files/hot.jpg")
    body = """<div class="top-nav"><a href="/">首页</a><a href="/s">体育</a></div>
        <form><div class="main has-sidebar"><h1>大熊猫回到成都</h1><div id="artibody">
        <p>昨天上午，两只大熊猫乘坐专机回到了家乡。</p>
        <p><img data-src="https://example.invalid/640?f=jpeg" src="./新闻_files/640" alt="图片"></p>
        <p>▲大熊猫在吃竹子</p><p>工作人员准备了新鲜的食物。</p>
        <p><img src="./%E6%96%B0%E9%97%BB_files/2.jpg"></p><p>游客排队参观。记者 李明 摄</p>
        <img src="./新闻_files/ma.png" alt="公众号二维码"></div>
        <div class="recommend"><a href="/x"><img src="./新闻_files/hot.jpg">股市大涨</a></div>
        </div></form><div class="footer">版权所有</div>"""
    folder.write("新闻.html", page(body, "新闻网", '<meta charset="gb2312">'), "gbk")
    texts = folder.texts()
    assert first_lines(texts) == {"640": "▲大熊猫在吃竹子", "2.jpg": "游客排队参观。记者 李明 摄"}
    for text in texts.values():
        assert "大熊猫回到成都" in text
        assert not any(noise in text for noise in ("首页", "股市", "版权"))


def test_icons_logos_spacers_and_a_browsers_leftovers_are_left_out(folder):
    folder.images("p_files/a.jpg", "p_files/sprite.png", "brand.png", "site-logo.png", "top.jpg")
    folder.images("p_files/icon.jpg", "retina.png", "ad.jpg")
    folder.images("dot.gif", size=(1, 1))
    folder.images("rule.png", size=(600, 40))
    folder.write("p_files/frame.html", page("<p>An advertisement</p>"))
    body = f"""<header><img src="top.jpg"></header><img src="site-logo.png">
        <img src="brand.png" alt="Acme logo"><img src="dot.gif" width="200" height="200">
        <img src="retina.png" width="24" height="24"><img src="rule.png"><img src="menu.svg">
        <img src="https://example.invalid/t.gif" width="1" height="1"><p>{STORY}</p>
        <div class="ad-slot"><img src="ad.jpg"></div><img src="p_files/a.jpg" alt="A heron">
        <figure><img src="p_files/icon.jpg"><figcaption>A Byzantine icon</figcaption></figure>"""
    folder.write("p.html", page(body))
    assert [record.image.name for record in folder.scan().records] == ["a.jpg", "icon.jpg"]
    assert not folder.reasons()


@pytest.mark.parametrize(
    "markup",
    [
        '<img src="my%20pics/caf%C3%A9.jpg?w=300#top">',
        '<IMG SRC="MY PICS\\CAFÉ.JPG">',
        '<img src="/my pics/café.jpg">',
        '<img src="small.jpg" srcset="small.jpg 80w, my%20pics/café.jpg 400w">',
        '<img srcset="https://example.invalid/a,b.jpg 3x,my pics/café.jpg 2x">',
        '<picture><source srcset="my%20pics/café.jpg"><img src="gone.jpg"></picture>',
        '<img src="data:image/gif;base64,R0lGODlhAQABAAAAACw=" data-src="my pics/café.jpg">',
        '<img src="small.jpg" data-original="my pics/café.jpg" width="1" height="1">',
        '<base href="my%20pics/"><img src="café.jpg">',
    ],
)
def test_ways_to_name_an_image(folder, markup):
    folder.images("my pics/café.jpg", size=(400, 300))
    folder.images("small.jpg", size=(80, 60))
    folder.write("p.html", page(markup + "<p>A café</p>"))
    assert folder.texts("p.html") == {"café.jpg": "A café\nCoast news"}
    assert not folder.reasons("p.html")


@pytest.mark.parametrize(
    ("words", "declared", "encoding"),
    [
        ("naïve “x”", "ISO-8859-1", "cp1252"),
        ("żółć", "iso-8859-2", "iso-8859-2"),
        ("кот", "windows-1251", "cp1251"),
        ("黑色的猫镕", "gb2312", "gbk"),
        ("猫です", "Shift_JIS", "cp932"),
        ("naïve", "iso-8859-1", "utf-8-sig"),
        ("アオサギ", "x-euc-jp", "euc_jp"),
        ("왜가리", "ks_c_5601-1987", "cp949"),
        ("кот", "x-mac-cyrillic", "mac-cyrillic"),
        ("אנפה", "iso-8859-8-i", "iso-8859-8"),
        ("naïve", "utf-8", "utf-16"),
        ("naïve", "no-such-charset", "utf-8"),
    ],
)
def test_the_declared_charset_is_obeyed_unless_a_byte_order_mark_differs(
    folder, words, declared, encoding
):
    folder.images("a.jpg")
    meta = f'<meta http-equiv="Content-Type" content="text/html; charset={declared}">'
    folder.write("p.html", page(f'<img src="a.jpg" alt="{words}">', head=meta), encoding)
    assert first_lines(folder.texts()) == {"a.jpg": words}
    assert not folder.scan().encodings


def test_one_stray_byte_does_not_garble_a_page(folder):
    folder.images("a.jpg")
    markup = page('<img src="a.jpg" alt="黑色的猫">', head="<meta charset=utf-8>")
    folder.write("p.html", markup.encode() + b"<p>\xe4\xb8...")
    assert first_lines(folder.texts()) == {"a.jpg": "黑色的猫"}


def test_remote_images_are_counted_as_skipped_and_not_downloaded(folder, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    folder.images("wait.gif", size=(1, 1))
    addresses = ["https://example.invalid/a.jpg", "//example.invalid/b.jpg"]
    body = f'<img src="{addresses[0]}"><figure><img src="wait.gif" data-src="{addresses[1]}">x'
    folder.write("p.html", page(body))
    assert folder.texts() == {}
    assert folder.reasons() == dict.fromkeys(
        addresses, "it is on the web, and nothing is downloaded"
    )


def test_an_image_inside_a_page_gets_one_lasting_file(folder):
    image = folder.picture("a", format="PNG")
    address = "data:image/png;base64," + base64.encodebytes(image).decode()
    folder.write("p.html", page(f'<img src="{address}" alt="A heron">'))
    [record] = folder.scan().records
    assert folder.scan().records == [record]
    assert record.image.read_bytes() == image
    assert list(folder.unpacked.rglob("*.*")) == [record.image]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_mhtml(folder, line_end):
    body = """<img src="../img/a%20b.jpg?w=1" alt="Un héron naïf"><img src="cid:two" alt="A skiff">
        <img src="unsaved.jpg" alt="A pier">"""
    message = EmailMessage()
    location = ["Content-Location: https://example.invalid/news/p.html"]
    message.set_content(page(body), "html", "cp1252", "quoted-printable", headers=location)
    location = ["Content-Location: https://example.invalid/img/a%20b.jpg?w=1"]
    message.add_related(folder.picture("a"), "image", "jpeg", headers=location)
    message.add_related(folder.picture("b"), "image", "jpeg", cid="<two>")
    folder.write("p.mhtml", message.as_bytes().replace(b"\n", line_end))
    assert first_lines(folder.texts()) == {"a b.jpg": "Un héron naïf", "image.jpeg": "A skiff"}
    assert "nothing is downloaded" in folder.reasons()["unsaved.jpg"]
    assert all(record.image.is_relative_to(folder.unpacked) for record in folder.scan().records)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", page("<nav>Home</nav><p>They wade.</p><script>x</script>", "Herons")),
        ("A.md", "# Herons\n\nThey *wade*."),
    ],
)
def test_an_image_takes_the_text_of_the_page_with_its_name(folder, name, content):
    folder.images("a.jpg")
    folder.write(name, content)
    [record] = folder.scan().records
    assert (record.image.name, record.text, record.page) == (
        "a.jpg",
        "Herons\nThey wade.",
        "Herons",
    )


def test_a_page_without_pictures_is_a_text_alone(folder):
    folder.write("p.html", page("<p>They wade.</p>"))
    assert [(r.image, r.text) for r in folder.scan().records] == [(None, "Coast news\nThey wade.")]


@pytest.mark.parametrize("tags", ["<div>", "<span><div></span>", "<li><dd><b>", "<div/>"])
def test_nesting_past_the_limit_is_refused(folder, tags):
    folder.write("p.html", tags * 3_000)
    assert "deeper than the limit of 2,000" in folder.reasons()["p.html"]


def test_deep_or_sloppy_pages_within_the_limit_are_read(folder):
    folder.images("a.jpg")
    sloppy = "<table>" + "<tr><td><font>x<td><p>y" * limits.PAGE_DEPTH + "</table>"
    sloppy += "<p>x<br>" * 3_000 + "<script>" + "<div>" * 3_000 + "</script>"
    folder.write("p.html", sloppy + "<div>" * 1_500 + '<img src="a.jpg" alt="A heron">')
    assert first_lines(folder.texts()) == {"a.jpg": "A heron"}


def test_formatting_that_the_parser_would_repeat_without_end_is_refused(folder):
    folder.write("p.html", "".join(f"<p><b id={n}>x" for n in range(2_000)))
    assert "limit of 200,000 elements" in folder.reasons()["p.html"]


def test_a_teaser_for_another_story_takes_nothing_from_this_one(folder):
    folder.images("a.jpg", "b.jpg")
    story = f'<h1>Fog</h1><div class="css-3ad9f"><img src="a.jpg"></div><p>{STORY * 9}</p>'
    folder.write("p.html", page(story + '<a href="/next"><img src="b.jpg">Prices rise</a>'))
    texts = folder.texts()
    assert texts["b.jpg"] == "Prices rise"
    assert "harbour" in texts["a.jpg"]
