import pytest
from PIL import ExifTags, Image, PngImagePlugin

XMP = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:description><r:Alt><r:li xml:lang="x-default">Un héron &amp; a fish</r:li>
<r:li xml:lang="de">Ein Reiher</r:li></r:Alt></dc:description>
<dc:creator><r:Seq><r:li>Ann Lee</r:li></r:Seq></dc:creator>
<dc:subject><r:Bag><r:li>bird</r:li><r:li>river</r:li></r:Bag></dc:subject>
</r:Description></r:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()
SAID = "Un héron & a fish\nbird, river"
Tag = ExifTags.Base


def exif(**fields):
    data = Image.Exif()
    data.update({Tag[name]: value for name, value in fields.items()})
    return data


def with_iptc(jpeg, encoding):
    fields = [(120, "Un héron près de la rivière"), (25, "bird"), (25, "été")]
    encoded = [(number, text.encode(encoding)) for number, text in fields]
    data = b"".join(bytes((28, 2, n)) + len(text).to_bytes(2) + text for n, text in encoded)
    block = b"Photoshop 3.0\0" + b"8BIM\4\4\0\0" + len(data).to_bytes(4) + data + b"\0"
    return jpeg[:2] + b"\xff\xed" + (len(block) + 2).to_bytes(2) + block + jpeg[2:]


def test_xmp_in_each_container_and_beside_the_image(folder):
    png = PngImagePlugin.PngInfo()
    png.add_itxt("XML:com.adobe.xmp", XMP.decode())
    folder.images("a.jpg", xmp=XMP)
    folder.images("b.webp", format="WEBP", xmp=XMP)
    folder.images("c.png", format="PNG", pnginfo=png)
    folder.images("d.tif", format="TIFF", tiffinfo={700: XMP})
    folder.images("e.jpg")
    folder.write("e.jpg.xmp", XMP)
    assert list(folder.texts().values()) == [SAID] * 5


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc_caption_and_keywords(folder, encoding):
    folder.write("a.jpg", with_iptc(folder.picture("a"), encoding))
    assert folder.texts() == {"a.jpg": "Un héron près de la rivière\nbird, été"}


def test_exif_as_cameras_and_windows_write_it(folder):
    folder.images("a.jpg", exif=exif(ImageDescription="Un héron".encode()))
    title, keywords = ("苍鹭\0".encode("utf-16-le"), "bird;river\0".encode("utf-16-le"))
    folder.images("b.jpg", exif=exif(XPTitle=title, XPKeywords=keywords))
    commented = exif()
    commented.get_ifd(ExifTags.IFD.Exif)[Tag.UserComment] = b"ASCII\0\0\0A grey heron"
    folder.images("c.jpg", exif=commented)
    assert folder.texts() == {
        "a.jpg": "Un héron",
        "b.jpg": "苍鹭\nbird, river",
        "c.jpg": "A grey heron",
    }


def test_a_caption_that_several_standards_hold_is_taken_once(folder):
    folder.images("a.jpg", xmp=XMP, exif=exif(ImageDescription="Un héron & a fish".encode()))
    assert folder.texts() == {"a.jpg": SAID}


@pytest.mark.parametrize("filler", ["OLYMPUS DIGITAL CAMERA  ", "SONY DSC", "   ", "IMG_0042"])
def test_what_a_camera_filled_in_is_no_caption(folder, filler):
    folder.images("a.jpg", exif=exif(ImageDescription=filler))
    assert folder.texts() == {"a.jpg": ""}


def test_damaged_xmp_loses_neither_the_photo_nor_its_exif(folder):
    folder.images("a.jpg", xmp=XMP[:200], exif=exif(ImageDescription="A heron"))
    assert folder.texts() == {"a.jpg": "A heron"}


def test_a_caption_file_comes_before_the_photos_own(folder):
    folder.images("a.jpg", xmp=XMP)
    folder.write("a.txt", "A heron")
    assert folder.texts() == {"a.jpg": "A heron"}
