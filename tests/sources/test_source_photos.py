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


FILLERS = [
    "OLYMPUS DIGITAL CAMERA  ",
    "SONY DSC",
    "   ",
    "IMG_0042",
    "_DSC1234-Edit",
    "IMG-20200101-WA0001",
    "SAMSUNG",
    "KODAK Digital Still Camera",
    "SAMSUNG CAMERA PICTURES",
    "<Digimax S500 / Kenox S500>",
    "oznorWO",
    "DCIM\\100GOPRO",
    "Created with GIMP",
    "Processed with VSCO with c1 preset",
    "Acme Pocket Cam",
    "Screenshot 2020-05-01 at 10.12.33",
]
TYPED = ["My old digital camera", "Created with ink on paper", "BMW in the rain", "Sony headphones"]


@pytest.mark.parametrize("caption", FILLERS + TYPED)
def test_what_a_camera_filled_in_is_no_caption(folder, caption):
    folder.images("a.jpg", exif=exif(ImageDescription=caption, Make="ACME", Model="Pocket Cam"))
    assert folder.texts() == {"a.jpg": caption if caption in TYPED else ""}


NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "ms": "http://ns.microsoft.com/photo/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "r": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
}


def xmp(owner="", **lists):
    spaces = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in NAMESPACES.items())
    body = ""
    for name, values in lists.items():
        tag, items = name.replace("_", ":"), "".join(f"<r:li>{one}</r:li>" for one in values)
        body += f"<{tag}><r:Bag>{items}</r:Bag></{tag}>"
    start = f'<r:RDF {spaces}><r:Description photoshop:SidecarForExtension="{owner}">'
    return f"{start}{body}</r:Description></r:RDF>".encode()


def test_keywords_come_from_every_field_once(folder):
    packet = xmp(
        dc_subject=["été", "AC/DC"],
        lr_hierarchicalSubject=["Places|Norway"],
        digiKam_TagsList=["Places/Norway/Bergen", "AC/DC"],
        ms_LastKeywordXMP=["Boats/Ferry"],
    )
    photo = folder.picture("a", xmp=packet, exif=exif(XPKeywords="dusk".encode("utf-16-le")))
    folder.write("a.jpg", with_iptc(photo, "cp1252"))
    keywords = folder.texts()["a.jpg"].split("\n")[-1]
    assert keywords == "été, AC/DC, bird, dusk, Places, Norway, Bergen, Boats, Ferry"


@pytest.mark.parametrize(
    "fields",
    [
        {
            "dc_subject": ["darktable", "style", "moody", "heron"],
            "lr_hierarchicalSubject": ["darktable|style|moody"],
        },
        {"dc_subject": ["darktable", "exported", "format", "nef", "heron"]},
        {"dc_subject": ["darktable|changed", "heron"]},
        {"digiKam_TagsList": ["_Digikam_Internal_Tags_/Color Label None", "heron"]},
    ],
)
def test_a_programs_own_tags_are_no_keywords(folder, fields):
    folder.images("a.jpg", xmp=xmp(**fields))
    assert folder.texts() == {"a.jpg": "heron"}


@pytest.mark.parametrize(
    ("sidecars", "expected"),
    [
        ({"a.xmp": ""}, ["a.xmp", "a.xmp"]),
        ({"a.xmp": "JPEG"}, ["a.xmp", ""]),
        ({"A.XMP": "png"}, ["", "A.XMP"]),
        ({"A.JPG.XMP": ""}, ["A.JPG.XMP", ""]),
        ({"a.jpg.xmp": "", "a.xmp": ""}, ["a.jpg.xmp", "a.xmp"]),
        ({"a.xmp": "CR2"}, ["a.xmp", ""]),
        ({"a.CR2.xmp": ""}, ["a.CR2.xmp", ""]),
        ({"a.NEF.xmp": "", "a.jpg.xmp": ""}, ["a.jpg.xmp", ""]),
        ({"a.mov.xmp": "", "a.xmp": "MOV", "a.tif.xmp": ""}, ["", ""]),
    ],
)
def test_whose_sidecar_it_is(folder, sidecars, expected):
    folder.images("a.jpg", "a.png")
    for name, owner in sidecars.items():
        folder.write(name, xmp(owner, dc_subject=[name]))
    texts = folder.texts()
    assert [texts["a.jpg"], texts["a.png"]] == expected
    assert set(folder.reasons()) == set(sidecars) - set(expected)


def test_a_sidecars_keywords_replace_the_photos_and_leave_its_caption(folder):
    folder.images("a.jpg", xmp=XMP)
    folder.write("a.xmp", xmp(dc_subject=["heron"]).decode(), "utf-16")
    assert folder.texts() == {"a.jpg": "Un héron & a fish\nheron"}


def test_a_comment_in_xmp_counts_if_a_person_typed_it(folder):
    folder.images("a.jpg", xmp=xmp(exif_UserComment=["A heron at dusk", "iso=100 ev=0"]))
    assert folder.texts() == {"a.jpg": "A heron at dusk"}


def commented(comment, endian=">"):
    data = exif()
    data.endian = endian
    data.get_ifd(ExifTags.IFD.Exif)[Tag.UserComment] = comment
    return data


@pytest.mark.parametrize("words", ["Summer 2019, lake 3", "Серая цапля", "川の中に立つアオサギ"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-16"])
def test_a_user_comment_in_either_byte_order(folder, words, encoding):
    for name, endian in (("a.jpg", "<"), ("b.jpg", ">")):
        folder.images(name, exif=commented(b"UNICODE\0" + words.encode(encoding), endian))
    assert folder.texts() == {"a.jpg": words, "b.jpg": words}


@pytest.mark.parametrize("junk", [b"filter: 0; touch: (-1, -1); scene: Auto", b"\1\x92\3 \xf0"])
def test_a_phones_readings_are_no_comment(folder, junk):
    folder.images("a.jpg", exif=commented(b"ASCII\0\0\0" + junk))
    assert folder.texts() == {"a.jpg": ""}
    assert not folder.scan().encodings


def test_damaged_xmp_loses_neither_the_photo_nor_its_exif(folder):
    folder.images("a.jpg", xmp=XMP[:200], exif=exif(ImageDescription="A heron"))
    assert folder.texts() == {"a.jpg": "A heron"}


def test_a_caption_file_comes_before_the_photos_own(folder):
    folder.images("a.jpg", xmp=XMP)
    folder.write("a.txt", "A heron")
    assert folder.texts() == {"a.jpg": "A heron"}
