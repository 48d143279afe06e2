import base64
import html
import io
import plistlib
import tracemalloc
import zipfile
from email.message import EmailMessage

import pytest

from dtgui.sources import limits

SITE = "https://example.invalid/"
BLANK = "data:image/svg+xml,<svg width='120' height='90'></svg>"


def figure(inside, caption):
    return f"<figure>{inside}<figcaption>{caption}</figcaption></figure>"


def inline(data):
    return "data:image/jpeg;base64," + base64.b64encode(data).decode()


def captions(folder, *names):
    """The first line of each image's text, by the image's bytes."""
    records = folder.scan(*names).records
    return {record.image.read_bytes(): record.text.partition("\n")[0] for record in records}


@pytest.fixture
def site(folder):
    """A page with a picture, a frame with another, and an advertisement in a frame."""
    outer = figure('<img src="images/a.jpg">', "Un héron")
    outer += figure('<iframe src="frames/0/index.html"></iframe>', "A barn")
    outer += '<div class="advert"><iframe src="frames/1/index.html"></iframe></div>'
    inner = '<img src="images/a.jpg"><iframe src="index.html"></iframe>'
    return {
        "index.html": outer.encode(),
        "images/a.jpg": folder.picture("heron"),
        "frames/0/index.html": inner.encode(),
        "frames/0/images/a.jpg": folder.picture("barn"),
        "frames/1/index.html": inner.encode(),
        "frames/1/images/a.jpg": folder.picture("advert"),
    }


def as_webarchive(site):
    def archive(folder):
        page, image = (
            {"WebResourceURL": SITE + name, "WebResourceData": site[name]}
            for name in (f"{folder}index.html", f"{folder}images/a.jpg")
        )
        page |= {"WebResourceMIMEType": "text/html", "WebResourceTextEncodingName": "UTF-8"}
        return {"WebMainResource": page, "WebSubresources": [image]}

    whole = archive("") | {"WebSubframeArchives": [archive("frames/0/"), archive("frames/1/")]}
    return {"p.webarchive": plistlib.dumps(whole, fmt=plistlib.FMT_BINARY)}


def as_mhtml(site):
    message = EmailMessage()
    for name, data in site.items():
        kind = ("text", "html") if name.endswith("html") else ("image", "jpeg")
        data = data.replace(b"frames/0/index.html", b"cid:frames/0/index.html")  # as Chrome does
        headers = [f"Content-Location: {SITE}{name}"]
        message.add_related(data, *kind, cid=f"<{name}>", headers=headers)
    return {"p.mhtml": message.as_bytes()}


def as_zipped_page(site):
    stream = io.BytesIO()
    stream.write(b"<html data-sfz><meta charset=windows-1252><body hidden>Please wait<!--")
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, data in site.items():
            archive.writestr(name, data)
    return {"p.zip.html": stream.getvalue() + b"--></html>"}


def as_folder(site):
    page = site.pop("index.html").replace(b'src="', b'src="p_files/')
    return {"p.html": page} | {f"p_files/{name}": data for name, data in site.items()}


def as_single_file(site):
    def whole(folder):
        page = site[f"{folder}index.html"].decode()
        return page.replace("images/a.jpg", inline(site[f"{folder}images/a.jpg"]))

    page = whole("")
    for frame in ("frames/0/", "frames/1/"):
        page = page.replace(f'src="{frame}index.html"', f'srcdoc="{html.escape(whole(frame))}"')
    return {"p.html": page}


@pytest.mark.parametrize(
    "save", [as_webarchive, as_mhtml, as_zipped_page, as_folder, as_single_file]
)
def test_each_way_to_save_a_page_keeps_its_pictures_and_frames(folder, site, save):
    for name, content in save(site).items():
        folder.write(name, content)
    assert captions(folder) == {
        folder.picture("heron"): "Un héron",
        folder.picture("barn"): "A barn",
    }
    assert not folder.reasons()


@pytest.mark.parametrize("save", [as_webarchive, as_zipped_page])
def test_a_saved_page_that_was_cut_short_is_reported(folder, site, save):
    [(name, content)] = save(site).items()
    folder.write(name, content[:-200])
    assert "damaged" in folder.reasons()[name]


def test_a_frameset_is_read(folder):
    folder.images("p_files/a.jpg")
    folder.write("p_files/main.html", '<img src="a.jpg" alt="A heron">')
    folder.write("p.html", '<frameset><frame src="p_files/main.html"></frameset>')
    assert folder.texts() == {"a.jpg": "A heron"}


def test_singlefiles_shared_images_and_web_components(folder):
    heron, barn = folder.picture("heron"), folder.picture("barn")
    page = f'<style>:root{{--sf-img-3: url("{inline(heron)}")}}</style>'
    page += figure(f'<img src="{BLANK}" style="background-image:var(--sf-img-3)">', "A heron")
    shadow = f"<template shadowrootmode=open><img src={inline(barn)} width=120></template>"
    page += figure(f"<my-photo>{shadow}</my-photo>", "A barn")
    folder.write("p.html", page + '<template><img src="unused.jpg"></template>')
    assert captions(folder) == {heron: "A heron", barn: "A barn"}
    assert not folder.reasons()


@pytest.mark.parametrize(
    "markup",
    [
        figure(
            '<div><img src="{0}-blur.jpg"></div><img><noscript><img src="{0}.jpg"></noscript>',
            "{0}",
        ),
        '<img src="{0}-blur.jpg"><noscript><img src="{0}.jpg" alt="{0}"></noscript>',
        '<noscript><img src="{0}.jpg" alt="{0}"></noscript><img src="{0}-blur.jpg">',
        '<img src="{0}-blur.jpg"><noscript>&lt;img src="{0}.jpg" alt="{0}"&gt;</noscript>',
        '<img src="{0}.jpg" alt="{0}"><noscript><img src="{0}-blur.jpg" width=1></noscript>',
        "<noscript>" + figure('<img src="{0}.jpg" srcset="{0}-blur.jpg">', "{0}") + "</noscript>",
    ],
)
def test_noscript_gives_the_true_picture_and_not_its_blur(folder, markup):
    folder.images("heron.jpg", "barn.jpg")
    folder.images("heron-blur.jpg", "barn-blur.jpg", size=(30, 20))
    folder.write("p.html", "<body>" + markup.format("heron") + markup.format("barn"))
    assert folder.texts() == {"heron.jpg": "heron", "barn.jpg": "barn"}


@pytest.mark.parametrize(
    ("name", "markup"), [("p.html", '<img alt="A heron" src="{}">'), ("p.md", "![A heron]({})")]
)
def test_images_inside_a_page_do_not_count_as_markup(folder, monkeypatch, name, markup):
    for limit in ("MARKUP_BYTES", "MARKDOWN_BYTES"):
        monkeypatch.setattr(limits, limit, limits.MB)
    image = folder.picture("a") + bytes(3 * limits.MB)
    size = folder.write(name, markup.format(inline(image))).stat().st_size
    folder.scan()  # loads the libraries
    tracemalloc.start()
    [record] = folder.scan().records
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (record.image.read_bytes(), record.text) == (image, "A heron")
    assert peak < 4 * size
    folder.write(name, "word " * (limits.MB // 4))
    assert "limit of 1 MB" in folder.reasons()[name]


def test_a_page_of_nothing_but_navigation_is_reported(folder):
    folder.write("p.html", "<nav>Home</nav>")
    assert folder.reasons() == {"p.html": "the page holds no pictures and no text"}
