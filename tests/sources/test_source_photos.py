import json
import zlib

import pytest
from PIL import ExifTags, PngImagePlugin

from tests.made_up_photos import FACE, LISBON, exif, iptc, with_iptc, xmp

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


OLDER = [(120, "Un héron près de la rivière"), (25, "bird"), (25, "été")]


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
    folder.write("a.jpg", with_iptc(folder.picture("a"), OLDER, encoding))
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
    "Pocket Cam Image",
    "DCF 1.0",
    "Picture 023",
    "WP_20140101_001",
    "jhdr",
    "MOULTRIE DIGITAL GAME CAMERA",
    "MediaTek Camera Application",
    "NovelAI generated image",
    "Created with Sketch.",
    "Screenshot 2020-05-01 at 10.12.33",
]
TYPED = [
    "My old digital camera",
    "Created with ink on paper",
    "BMW in the rain",
    "Sony headphones",
    "Mirror image",
]


@pytest.mark.parametrize("caption", FILLERS + TYPED)
def test_what_a_camera_filled_in_is_no_caption(folder, caption):
    folder.images("a.jpg", exif=exif(ImageDescription=caption, Make="ACME", Model="Pocket Cam"))
    assert folder.texts() == {"a.jpg": caption if caption in TYPED else ""}


def test_keywords_come_from_every_field_once(folder):
    packet = xmp(
        dc_subject=["été", "AC/DC"],
        lr_hierarchicalSubject=["Places|Norway"],
        digiKam_TagsList=["Places/Norway/Bergen", "AC/DC"],
        MicrosoftPhoto_LastKeywordXMP=["Boats/Ferry"],
    )
    photo = folder.picture("a", xmp=packet, exif=exif(XPKeywords="dusk".encode("utf-16-le")))
    folder.write("a.jpg", with_iptc(photo, OLDER, "cp1252"))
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
        folder.write(name, xmp(photoshop_SidecarForExtension=owner, dc_subject=[name]))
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


def test_a_plain_png_text_is_latin_1(folder):
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Title", "Café à Orléans")
    folder.images("a.png", format="PNG", pnginfo=texts)
    assert (folder.texts(), folder.scan().encodings) == ({"a.png": "Café à Orléans"}, [])


def png_with(folder, name, **texts):
    """The texts follow the pixels, where Pillow does not look until it has decoded them."""
    data, chunks = folder.picture(name, format="PNG"), b""
    for key, text in texts.items():
        content = b"zTXt" + key.encode() + b"\0\0" + zlib.compress(text.encode())
        chunks += (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)
    folder.write(name, data[:-12] + chunks + data[-12:])


def test_the_blocks_that_pillow_does_not_read(folder):
    gif = folder.picture("a", format="GIF")
    trailer = b"\1" + bytes(range(255, -1, -1)) + b"\0"
    folder.write("a.gif", gif[:-1] + b"!\xff\x0bXMP DataXMP" + XMP + trailer + b";")
    box = b"uuid" + bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + XMP
    folder.write("b.jp2", folder.picture("b", format="JPEG2000") + (len(box) + 4).to_bytes(4) + box)
    png_with(folder, "c.png", **{"XML:com.adobe.xmp": XMP.decode()})
    older = iptc([(120, "Un héron & a fish"), (25, "bird"), (25, "river")])
    png_with(folder, "d.png", **{"Raw profile type iptc": f"\niptc\n{len(older)}\n{older.hex()}"})
    folder.images("e.tif", format="TIFF", tiffinfo={33723: older})
    block = b"8BIM\4\4\0\0" + len(older).to_bytes(4) + older  # as exiftool writes it
    profile = f"\nIPTC profile\n{len(block):8}\n{block.hex()[:72]}\n{block.hex()[72:]}\n"
    png_with(folder, "f.png", **{"Raw profile type iptc": profile})
    assert list(folder.texts().values()) == [SAID] * 6


@pytest.mark.parametrize(("plain", "more"), [("A ? asleep", ""), ("On the sofa", "\nOn the sofa")])
def test_the_comment_of_windows_hides_no_other(folder, plain, more):
    windows = "A 猫 asleep\0".encode("utf-16-le")
    fields = exif(XPComment=windows, UserComment=b"ASCII\0\0\0" + plain.encode())
    folder.images("a.jpg", format="JPEG", exif=fields)
    assert list(folder.texts().values()) == [f"A 猫 asleep{more}"]


@pytest.mark.parametrize(
    ("comment", "typed"),
    [
        ("Fireworks over the bridge, 3.5 km away", True),
        ("Made with love for Ann", True),
        ("Fireworks", True),
        ("sunset", True),
        ("normal", False),
        ("Lavc58.54.100", False),
        ("Compressed by jpeg-recompress", False),
        ("GIF created with https://ezgif.com/maker", False),
        ("Handmade Software, Inc. Image Alchemy", False),
        ("Created by OpenJPEG version 2.5.0", False),
    ],
)
def test_a_files_own_comment_counts_if_a_person_typed_it(folder, comment, typed):
    for name, kind in (("a.jpg", "JPEG"), ("b.gif", "GIF"), ("c.jp2", "JPEG2000")):
        folder.images(name, format=kind, comment=comment)
    png_with(folder, "d.png", Comment=comment)
    assert set(folder.texts().values()) == {comment if typed else ""}


GRAPH = {
    "3": {"inputs": {"positive": ["6", 0], "negative": ["7", 0], "sampler_name": "euler"}},
    "7": {"inputs": {"text": "blurry"}},
    "6": {"inputs": {"text": "a red fox"}},
}
WEB_UI = "a red fox <lora:fur:0.7>\nNegative prompt: blurry\nSteps: 20, Seed: 1, CFG scale: 7"


@pytest.mark.parametrize(
    "texts",
    [
        {"parameters": WEB_UI},
        {"prompt": json.dumps(GRAPH), "workflow": '{"nodes": []}'},
        {"invokeai_metadata": '{"negative_prompt": "blurry", "positive_prompt": "a red fox"}'},
        {"Title": "AI generated image", "Comment": '{"prompt": "a red fox", "uc": "blurry"}'},
        {"Description": "a red fox --ar 3:2 --v 6 Job ID: 1f0c"},
    ],
)
def test_a_generators_prompt_is_text_and_its_settings_are_not(folder, texts):
    png_with(folder, "a.png", **texts)
    folder.images("b.jpg", exif=commented(b"UNICODE\0" + WEB_UI.encode("utf-16-be")))
    folder.images("c.webp", format="WEBP", exif=exif(Model=f"prompt:{json.dumps(GRAPH)}"))
    assert set(folder.texts().values()) == {"a red fox"}


def test_people_are_words_and_keywords_are_labels_with_their_paths(folder):
    tree = (
        '<mwg-kw:Keywords r:parseType="Resource"><mwg-kw:Hierarchy><r:Bag>'
        '<r:li r:parseType="Resource">'
        "<mwg-kw:Keyword>Boats</mwg-kw:Keyword><mwg-kw:Children><r:Bag>"
        '<r:li mwg-kw:Keyword="Ferry"/></r:Bag></mwg-kw:Children></r:li></r:Bag>'
        "</mwg-kw:Hierarchy></mwg-kw:Keywords>"
    )
    lists = {
        "dc_subject": ["dusk", "Norway"],
        "lr_hierarchicalSubject": ["Places", "Places|Norway"],
    }
    folder.images("a.jpg", xmp=xmp(FACE + tree, Iptc4xmpExt_PersonInImage=["Bo"], **lists))
    [record] = folder.scan().records
    assert record.text == "dusk, Norway, Places, Boats, Ferry, Ada Lee, Bo"
    assert record.groups == {"keywords": ("Places|Norway", "Boats|Ferry", "dusk")}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {
                "exif": exif(
                    DateTimeOriginal="0000:00:00 00:00:00", gps={2: (0, 0, 0), 4: (0, 0, 0)}
                )
            },
            {},
        ),
        ({"exif": exif(Orientation=6)}, {"width": "90", "height": "120"}),
        ({"exif": exif(Make="NIKON CORPORATION", Model="NIKON D90")}, {"camera": "NIKON D90"}),
        ({"exif": exif(Make="Apple", Model="iPhone 5")}, {"camera": "Apple iPhone 5"}),
        ({"exif": exif(LISBON)}, {"place": "Lisbon, Portugal"}),
        ({"exif": exif(LISBON), "xmp": xmp(photoshop_City="Lisboa")}, {"place": "Lisboa"}),
        ({"xmp": xmp(exif_GPSLatitude="40,0N", exif_GPSLongitude="40,0W")}, {}),  # the open sea
        (
            {"xmp": xmp(photoshop_DateCreated="1974-06", xmp_Rating=-1)},
            {"taken": "1974-06", "rating": "-1"},
        ),
        (
            {
                "exif": exif(DateTimeOriginal="2013:06:14 23:30:00", OffsetTimeOriginal="-05:00"),
                "xmp": xmp(xmp_CreateDate="2020-01-01T00:00:00Z"),
            },
            {"taken": "2013-06-14T23:30:00"},
        ),
    ],
)
def test_facts(folder, options, expected):
    folder.images("a.jpg", **options)
    [record] = folder.scan().records
    assert (record.photo.facts, record.text) == ({"width": "120", "height": "90"} | expected, "")
