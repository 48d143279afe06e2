"""Exports of photo services, social networks and exiftool."""

import json
import lzma

import pytest

LONG = "A_very_long_name_that_goes_on_and_on_and_on_until_it_ends"
WORDS = "Café by the lake 🌙"


def _takeout(title, description):
    return json.dumps({"title": title, "description": description, "photoTakenTime": {}})


@pytest.mark.parametrize(
    ("notes", "title", "photos"),
    [
        ("a.jpg.json", "a.jpg", ["a.jpg", "a-edited.jpg"]),
        ("a.json", "a.jpg", ["a.jpg"]),
        ("a.jpg(1).json", "a.jpg", ["a(1).jpg", "a-bearbeitet(1).jpg"]),
        ("a(1).jpg.json", "a(1).jpg", ["a(1).jpg"]),
        ("a.jpg.supplemental-metadata.json", "a.jpg", ["a.jpg"]),
        ("a.jpg.supplemental-me(2).json", "a.jpg", ["a(2).jpg"]),
        ("b.HEIC..json", "b.HEIC", ["b.jpg"]),
        ("Ann_s.jpg.s.json", "Ann's.jpg", ["Ann_s.jpg"]),
        (f"{LONG[:46]}.json", f"{LONG}.jpg", [f"{LONG[:47]}.jpg"]),
        (f"{LONG[:46]}(1).json", f"{LONG}.jpg", [f"{LONG[:47]}(1).jpg"]),
        (f"{LONG[:43]}.jp.json", f"{LONG[:43]}.jpg", [f"{LONG[:43]}.jpg", f"{LONG[:43]}-edi.jpg"]),
    ],
)
def test_takeout_finds_each_photo_and_no_other(folder, notes, title, photos):
    folder.images("a.jpg", "a.png", "a(1).jpg", f"{LONG[:47]}.jpg", *photos)
    folder.write(notes, _takeout(title, WORDS))
    worded = {name: text for name, text in folder.texts().items() if text}
    assert worded == dict.fromkeys(photos, WORDS)


def test_takeout_notes_on_a_missing_photo_do_not_go_to_its_namesake(folder):
    folder.images("a.jpg")
    for name in ("a.jpg", "a.png"):
        folder.write(f"{name}.supplemental-metadata.json", _takeout(name, f"On the {name[2:]}"))
    assert folder.texts() == {"a.jpg": "On the jpg"}


def test_takeout_in_parts_and_its_other_files(folder):
    folder.images(
        "part 2/Photos/Trip/a.jpg", "part 1/Photos/Trip/b.jpg", "part 1/Photos/Home/c.jpg"
    )
    for name in ("a.jpg", "b.mp4", "c.jpg"):
        folder.write(f"part 1/Photos/Trip/{name}.json", _takeout(name, f"Words on {name[0]}"))
    folder.write("part 1/Photos/Trip/metadata.json", '{"title": "Trip", "description": "Our trip"}')
    assert [record.text for record in folder.scan().records if record.text] == ["Words on a"]
    assert set(folder.reasons()) == {"b.mp4.json", "c.jpg.json", "metadata.json"}


def test_flickr_joins_by_id_across_folders(folder):
    folder.images("photos/heron_2021_51_o.jpg", "photos/52_ab12cd34ef_o.jpg")
    for key, name in ((51, "Heron"), (52, "IMG_0042"), (2021, "Gone")):
        notes = {"id": str(key), "name": name, "description": "A <b>grey</b> bird", "photopage": ""}
        notes |= {"tags": [{"tag": "river"}], "comments": [{"comment": "Nice shot"}]}
        folder.write(f"account/photo_{key}.json", json.dumps(notes))
    album = {"title": "Birds", "description": "Mine", "photos": ["51"], "cover_photo": ""}
    folder.write("account/albums.json", json.dumps({"albums": [album]}))
    assert folder.texts() == {
        "heron_2021_51_o.jpg": "Heron\nA grey bird\nriver",
        "52_ab12cd34ef_o.jpg": "A grey bird\nriver",
    }
    assert set(folder.reasons()) == {"photo_2021.json", "albums.json"}


def _media(name, **more):
    return {"uri": f"media/{name}", "creation_timestamp": 1, "title": "", **more}


@pytest.mark.parametrize("words", [WORDS, WORDS.encode().decode("latin-1")])
@pytest.mark.parametrize("named", [(), ("activity/content",)])
def test_instagram_and_facebook_posts(folder, words, named):
    folder.images(*(f"media/{name}.jpg" for name in "abcde"))
    several = {"title": words, "media": [_media("a.jpg"), _media("v.mp4"), _media("b.jpg")]}
    attached = [{"data": [{"media": _media("e.jpg", title="Mobile uploads")}]}]
    files = {
        "posts_1": [several, {"media": [_media("c.jpg", title=words)]}],
        "stories": {"ig_stories": [_media("d.jpg", title=words)]},
        "your_posts": [{"title": "Ann posted", "data": [{"post": words}], "attachments": attached}],
        "liked": {"likes": [{"title": "some_user", "string_list_data": [{"value": "x"}]}]},
    }
    for name, value in files.items():
        folder.write(f"activity/content/{name}.json", json.dumps(value))
    records = folder.scan(*named).records
    assert [record.text for record in records] == [WORDS] * 5
    assert [one.image.name for one in records if one.shares_page_text] == ["a.jpg", "b.jpg"]
    assert set(folder.reasons(*named)) == {"media/v.mp4", "liked.json"}


@pytest.mark.parametrize("kind", ["txt", "json", "json.xz"])
def test_instaloader_gives_a_caption_to_all_pictures_of_a_post(folder, kind):
    post = "2024-01-02_10-00-00_UTC"
    folder.images(f"{post}_1.jpg", f"{post}_2.jpg")
    node = {"edge_media_to_caption": {"edges": [{"node": {"text": WORDS}}]}, "title": "x y"}
    notes = json.dumps({"node": node, "instaloader": {"node_type": "Post"}}).encode()
    content = {"txt": WORDS, "json": notes, "json.xz": lzma.compress(notes, preset=0)}[kind]
    folder.write(f"{post}.{kind}", content)
    folder.write(f"{post}_location.txt", "Oslo\nhttps://maps.example/")
    folder.write(f"{post}_comments.json", '[{"id": 1, "text": "So nice"}]')
    records = folder.scan().records
    assert [(record.text, record.shares_page_text) for record in records] == [(WORDS, True)] * 2
    assert len(folder.reasons()) == 2


def test_gallery_dl_gives_no_site_as_a_label(folder):
    notes = {"category": "instagram", "subcategory": "posts", "description": f"{WORDS} #lake"}
    notes |= {"tags": ["#lake"], "post_id": "7", "count": 2, "owner": {"title": "Ann's page"}}
    for image in folder.images("7_1.jpg", "7_2.jpg"):
        folder.write(f"{image.name}.json", json.dumps(notes))
    found = [(one.text, one.labels, one.page) for one in folder.scan().records]
    assert found == [(f"{WORDS} #lake", (), "post 7")] * 2


FIELDS = {
    "ImageDescription": "OLYMPUS DIGITAL CAMERA",
    "ProfileDescription": "sRGB IEC61966-2.1",
    "ProfileClass": "Display Device Profile",
    "SubjectDistanceRange": "Unknown",
    "Description": WORDS,
    "Caption-Abstract": WORDS,
    "Label": "Red",
}


@pytest.mark.parametrize("form", ["a.json", "all.json", "-G.json", "-g.json", "all.csv"])
def test_exiftool_gives_only_what_somebody_typed(folder, form):
    folder.images("a.jpg")
    fields = FIELDS | {"Subject": ["dusk", "lake"], "HierarchicalSubject": "Places|Oslo"}
    if form == "all.csv":
        cells = ",".join(FIELDS.values())
        content = f'SourceFile,{",".join(fields)}\n./a.jpg,{cells},"dusk, lake",Places|Oslo\n'
    else:
        grouped = {
            "-G.json": {f"XMP:{key}": fields[key] for key in fields},
            "-g.json": {"XMP": fields},
        }
        content = json.dumps([{"SourceFile": "/old/a.jpg", **grouped.get(form, fields)}])
    folder.write(form, content)
    [record] = folder.scan().records
    assert (record.text, record.labels) == (f"{WORDS}\ndusk, lake, Places, Oslo", ())
    assert record.columns == {"Label": "Red"}


@pytest.mark.parametrize(
    "value",
    [
        [{"SourceFile": "clip.mov", "MajorBrand": "Apple QuickTime movie", "Model": "Cam of Ann"}],
        [{"file": "clip.mov", "brand": "Apple QuickTime movie", "model": "Cam of Ann"}],
        {"name": "my-site", "description": "The settings of my site"},
        {},
        [],
        7,
    ],
)
def test_stray_json_is_named_and_stops_nothing(folder, value):
    folder.images("a.jpg")
    folder.write("stray.json", json.dumps(value))
    found = folder.scan()
    assert [record.source.name for record in found.records] == ["a.jpg"]
    assert [skip.source.name for skip in found.skipped] == ["stray.json"]
    assert not any(table.blocks for table in found.tables)


def test_notes_whose_words_have_an_unknown_key_are_named(folder):
    folder.images("a.jpg")
    folder.write("a.json", '{"blurb": "A grey heron in the river"}')
    assert "caption" in folder.reasons()["a.json"]


def test_an_only_post_comes_without_a_list(folder):
    folder.images("media/a.jpg", "media/b.jpg", "media/c.jpg")
    several = {"title": WORDS, "media": [_media("a.jpg"), _media("b.jpg")]}
    folder.write("posts_1.json", json.dumps(several))
    attached = [{"data": [{"media": _media("c.jpg")}]}]
    folder.write(
        "your_posts.json", json.dumps({"data": [{"post": WORDS}], "attachments": attached})
    )
    assert folder.texts() == dict.fromkeys(("a.jpg", "b.jpg", "c.jpg"), WORDS)


def test_takeouts_list_of_files_is_no_text_to_learn_from(folder):
    folder.write("archive_browser.html", "<title>Archive</title><p>Your data from Google Photos")
    assert not folder.scan().records
    assert list(folder.reasons()) == ["archive_browser.html"]
