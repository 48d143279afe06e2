"""Sidecars and copies of photos that have metadata of their own."""

import json
import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image, PngImagePlugin

import dtgui
from dtgui import Project, import_sources, write_xmp
from dtgui.project import written
from dtgui.project.content import edits
from dtgui.project.content.categories import list_categories, rename_category
from dtgui.project.content.images import image_rows
from dtgui.sources.photos.embedded import Photo
from dtgui.sources.photos.xmp import HIERARCHY, SUBJECT, TAGS_LIST, WINDOWS_TAGS, XmpPacket
from tests.encoders.camera_files import dng
from tests.fixtures import freeze
from tests.made_up_photos import FACE, exif, iptc, save_photo, xmp
from tests.project.looking import category, ids, rows

OWN = {"dc_title": ["Quay"], "xmp_Rating": 4, "dc_subject": ["boat", "Bergen"]}
PATHS = {"digiKam_TagsList": ["Places/Bergen"]}
OLDER = [(120, "Boats at dusk"), (25, "dusk"), (116, "© Ann"), (90, "Bergen")]
CAMERA = {
    "DateTimeOriginal": "2013:06:14 10:30:00",
    "OffsetTimeOriginal": "+02:00",
    "Artist": "Ann",
}


def rich(path, older=OLDER, **changes):
    packet = xmp(FACE, darktable_history_end=3, **OWN | PATHS | changes)
    return save_photo(path, 1, older, xmp=packet, exif=exif(**CAMERA))


@pytest.fixture
def photo(tmp_path):
    return rich(tmp_path / "photos" / "a.jpg")


@pytest.fixture
def sidecar(photo):
    return photo.with_name("a.jpg.xmp")


@pytest.fixture
def project(empty_project, photo):
    import_sources(empty_project, photo.parent)
    edits.add_label_by_name(empty_project, ids(empty_project, "a"), "Bird")
    return empty_project


def said(path):
    packet = (
        XmpPacket(path.read_bytes()) if path.suffix == ".xmp" else Photo(path, bytes.decode).xmp
    )
    return packet.state()


def change(sidecar, name, edit):
    """As another program would."""
    packet = XmpPacket(sidecar.read_bytes())
    packet.put(name, edit(packet.values(name)))
    sidecar.write_bytes(packet.as_bytes())


def without(*words):
    return lambda values: [one for one in values if one not in words]


def outcomes(done):
    return [one["outcome"] for one in done]


def withdraw(project, name="Bird"):
    edits.remove_label(project, ids(project, "a"), category(project, name))


def test_a_new_sidecar_says_all_that_the_photo_does_and_changes_no_import(project, photo, sidecar):
    before = rows(project)
    write_xmp(project)
    assert said(sidecar).items() >= {
        "dc:title": ["Quay"],
        "dc:description": ["Boats at dusk"],
        "dc:creator": ["Ann"],
        "dc:rights": ["© Ann"],
        "xmp:Rating": ["4"],
        "photoshop:City": ["Bergen"],
        "exif:DateTimeOriginal": ["2013-06-14T10:30:00+02:00"],
        "mwg-rs:Regions": ["Ada Lee", "Face"],
        SUBJECT: ["Bergen", "Bird", "boat", "dusk"],
        HIERARCHY: ["Places|Bergen", "boat", "dusk", "labels|Bird"],
        TAGS_LIST: ["Places/Bergen", "labels/Bird"],
    }.items()  # fmt: skip
    assert "darktable:history_end" not in said(sidecar)
    import_sources(project, photo.parent)
    assert rows(project) == before
    assert outcomes(write_xmp(project)) == ["unchanged"]
    withdraw(project)
    assert (outcomes(write_xmp(project)), sidecar.exists()) == (["deleted"], False)
    assert write_xmp(project) == []


def test_what_can_be_read_of_a_damaged_packet_is_kept(project, photo, sidecar):
    save_photo(
        photo,
        1,
        xmp=xmp(
            '<odd:a odd:b="c"/><xmp:Label odd:b="c" xmlns:n="no address">Red</xmp:Label>', **OWN
        )
        + b"<",
    )
    write_xmp(project)
    assert (said(sidecar)["dc:title"], said(sidecar)["xmp:Label"]) == (["Quay"], ["Red"])


def test_a_sidecar_adds_no_text_to_a_caption_file(project, photo):
    photo.with_suffix(".txt").write_text("A quay")
    write_xmp(project)
    import_sources(project, photo.parent)
    assert rows(project)["a"].text == "A quay"


def test_the_photos_changes_reach_the_sidecar_and_the_users_stay(project, photo, sidecar):
    write_xmp(project)
    change(sidecar, "dc:title", lambda _: ["My quay"])
    change(sidecar, "dc:rights", lambda _: [])
    rich(photo, xmp_Rating=5, dc_title=["Pier"], dc_subject=["Bergen", "gull"])
    import_sources(project, photo.parent)
    row = rows(project)["a"]
    assert row.columns["rating"] == "5"
    assert row.text == "Boats at dusk\nMy quay\nBergen, gull, dusk, Places, Ada Lee"
    write_xmp(project)
    now = said(sidecar)
    assert (now["xmp:Rating"], now["dc:title"], "dc:rights" in now) == (["5"], ["My quay"], False)
    assert now[HIERARCHY] == ["Places|Bergen", "dusk", "gull", "labels|Bird"]


@pytest.mark.parametrize(
    "fields", [(SUBJECT,), (HIERARCHY,), (SUBJECT, HIERARCHY), (SUBJECT, HIERARCHY, TAGS_LIST)]
)
@pytest.mark.parametrize(
    "words", [("Bird", "labels|Bird", "labels/Bird"), ("Bergen", "Places|Bergen", "Places/Bergen")]
)
def test_a_keyword_deleted_in_another_program_stays_deleted(project, photo, sidecar, fields, words):
    write_xmp(project)
    for name in fields:
        change(sidecar, name, without(*words))
    for other in ("Cat", "Owl"):
        edits.add_label_by_name(project, ids(project, "a"), other)
        write_xmp(project)
        assert not set(words) & {word for name in fields for word in said(sidecar)[name]}
        assert f"labels|{other}" in said(sidecar)[HIERARCHY]
        import_sources(project, photo.parent)


def test_a_label_deleted_in_immich_stays_deleted(project, sidecar):
    write_xmp(project)
    change(sidecar, TAGS_LIST, without("labels/Bird"))
    write_xmp(project)
    assert said(sidecar)[TAGS_LIST] == ["Places/Bergen"]


@pytest.mark.parametrize("then", ["nothing", "withdrawn", "sidecar deleted"])
def test_ours_do_not_return_by_way_of_iptc(project, photo, sidecar, then):
    before = rows(project)["a"].text
    write_xmp(project)
    rich(photo, [*OLDER, (25, "Bird"), (25, "labels/Bird")])
    if then == "withdrawn":
        withdraw(project)
        for _ in range(2):
            write_xmp(project)
            assert "Bird" not in said(sidecar)[SUBJECT]
    elif then == "sidecar deleted":
        sidecar.unlink()
    import_sources(project, photo.parent)
    row = rows(project)["a"]
    assert (row.text, len(row.categories)) == (before, 3 if then == "withdrawn" else 4)


def early_sidecar(sidecar, signature, label="Bird"):
    added = [f"{signature} * {word}" for word in (label, "labels", f"labels|{label}")]
    sidecar.write_bytes(
        xmp(dc_subject=[label], lr_hierarchicalSubject=[f"labels|{label}"], dtgui_Added=added)
    )


@pytest.mark.parametrize("label", ["Owl", "boat"])
@pytest.mark.parametrize("migrated", [True, False])
def test_an_early_sidecar_is_mended_and_only_its_project_withdraws(
    project, sidecar, label, migrated
):
    early_sidecar(sidecar, "0123abcd", label)
    project.former_id = "0123abcd" if migrated else None
    assert write_xmp(project)[0]["restored"]
    now = said(sidecar)
    assert (now["dc:title"], now["xmp:Rating"]) == (["Quay"], ["4"])
    assert {"boat", "dusk", "Places|Bergen", "labels|Bird"} <= set(now[HIERARCHY])
    assert (f"labels|{label}" in now[HIERARCHY]) != migrated


def test_an_early_sidecar_that_was_emptied_goes(project, sidecar):
    sidecar.write_bytes(
        xmp().replace(b"<r:Description", b'<r:Description xmlns:d="urn:dtgui:xmp/1.0/"')
    )
    withdraw(project)
    assert outcomes(write_xmp(project)) == ["deleted"]


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        ({"dc_subject": ["boat"]}, ["boat", "labels|Bird"]),  # the user has deleted the others
        ({"xmp_Rating": 2}, ["Places|Bergen", "boat", "dusk", "labels|Bird"]),
    ],
)
def test_another_programs_sidecar_shows_the_keywords_that_it_did(
    project, sidecar, theirs, expected
):
    sidecar.write_bytes(xmp(**theirs))
    write_xmp(project)
    assert (said(sidecar)[HIERARCHY], "dc:title" in said(sidecar)) == (expected, False)
    assert "labels/Bird" in said(sidecar)[TAGS_LIST]  # or Immich would take the photo's
    assert outcomes(write_xmp(project)) == ["unchanged"]


def test_a_typed_caption_is_written_and_undone(project, sidecar):
    row = rows(project)["a"]
    edits.set_text(project, row.id, row.text.replace("Boats at", "Two boats at"))
    assert write_xmp(project)[0]["caption"] == "Two boats at dusk"
    assert said(sidecar)["dc:description"] == ["Two boats at dusk"]
    assert outcomes(write_xmp(project)) == ["unchanged"]
    project.history.undo()
    write_xmp(project)
    assert said(sidecar)["dc:description"] == ["Boats at dusk"]
    project.history.redo()
    write_xmp(project)
    change(sidecar, "dc:description", lambda _: ["Three boats"])
    assert outcomes(write_xmp(project)) == ["unchanged"]


def test_a_typed_caption_does_not_pass_to_another_picture_under_that_name(project, photo):
    edits.set_text(project, 1, "Two boats\nat dusk")
    write_xmp(project)
    save_photo(photo, 9, xmp=xmp(dc_title=["A gull"]))
    assert "another picture" in write_xmp(project)[0]["note"]
    import_sources(project, photo.parent)
    assert (rows(project)["a"].text, rows(project)["a"].categories) == ("A gull", ())


def test_corrected_keywords_are_handed_on_once(project, photo, sidecar):
    withdraw(project, "Places|Bergen")
    write_xmp(project)
    assert not [
        word for name in (SUBJECT, HIERARCHY) for word in said(sidecar)[name] if "Berg" in word
    ]
    project.history.undo()
    rename_category(project, category(project, "boat"), "Things|ship")
    keywords = next(one.group for one in list_categories(project) if one.name == "dusk")
    for name in ("gull", "Bergen"):
        edits.add_label_by_name(project, ids(project, "a"), name, keywords)
    for _ in range(2):
        write_xmp(project)
        assert said(sidecar)[SUBJECT] == ["Bergen", "Bird", "dusk", "gull", "ship"]
        expected = ["Places|Bergen", "Things|ship", "dusk", "gull", "labels|Bird"]
        assert said(sidecar)[HIERARCHY] == expected
        import_sources(project, photo.parent)
    assert "ship" in rows(project)["a"].text
    assert "gull" not in rows(project)["a"].text


@pytest.mark.parametrize("goes_on", ["copy", "original"])
def test_a_copied_project_undoes_none_of_the_originals_work(project, sidecar, tmp_path, goes_on):
    edits.set_text(project, 1, "Two boats")
    rename_category(project, category(project, "boat"), "ship")
    write_xmp(project)
    change(sidecar, HIERARCHY, without("labels|Bird"))
    dtgui.copy_images(project, tmp_path / "out", by_category=True)
    with Project(shutil.copytree(project.folder, tmp_path / "copy")) as copy:
        if goes_on == "copy":
            with copy.editing("Never typed") as edit:
                edit.execute("UPDATE images SET text_edited = 0")
            rename_category(copy, category(copy, "ship"), "boat")
            withdraw(copy)
        else:
            edits.set_text(project, 1, "Three boats")
            write_xmp(project)
        before = said(sidecar)
        for _ in range(2):
            write_xmp(copy)
            assert all(said(sidecar)[key] == before[key] for key in (HIERARCHY, "dc:description"))
        dtgui.copy_images(copy, tmp_path / "out", by_category=True)
    assert "Bird/a.jpg" in files_in(tmp_path / "out")


def test_a_copy_of_an_earlier_project_leaves_the_originals_keywords(tmp_path):
    frozen = shutil.copytree(freeze.HERE / "project2-metric1", tmp_path / "frozen") / "project"
    with closing(sqlite3.connect(frozen / "project.sqlite")) as old, old:
        values = {"signature": "0123abcd", "homes": [str(frozen.resolve())]}
        old.executemany(
            "REPLACE INTO settings VALUES (?, ?)", ((k, json.dumps(v)) for k, v in values.items())
        )
    for folder in (shutil.copytree(frozen, frozen.with_name("copy")), frozen):
        with Project(folder) as project:
            sidecar = Path(project.place(f"{next(image_rows(project, [1])).path}.xmp"))
            early_sidecar(sidecar, "0123abcd", "Owl")
            write_xmp(project)
        assert ("Owl" in said(sidecar)[SUBJECT]) == (folder != frozen)


def test_the_keywords_of_windows_and_acdsee_neither_hide_ours_nor_are_hidden(
    empty_project, tmp_path
):
    tree = '<Categories><Category Assigned="0">Trips<Category Assigned="1">Rome</Category>'
    packet = xmp(MicrosoftPhoto_LastKeywordXMP=["Pets/Cat"], acdsee_categories=tree)
    import_sources(empty_project, save_photo(tmp_path / "a.jpg", xmp=packet))
    assert rows(empty_project)["a"].text == "Pets, Cat, Trips, Rome"
    edits.add_label_by_name(empty_project, [1], "Bird")
    write_xmp(empty_project)
    now = said(tmp_path / "a.jpg.xmp")
    assert now[HIERARCHY] == ["Pets|Cat", "Trips|Rome", "labels|Bird"]
    assert now[WINDOWS_TAGS] == ["Pets/Cat", "labels/Bird"]
    withdraw(empty_project)
    assert outcomes(write_xmp(empty_project)) == ["deleted"]


def test_groups_are_chosen(project, sidecar):
    write_xmp(project)
    assert write_xmp(project, label_groups="keywords")[0]["withdrawn"] == ["labels|Bird"]


def test_nothing_is_written_inside_a_library(empty_project, tmp_path):
    library = tmp_path / "My.photoslibrary"
    import_sources(empty_project, save_photo(library / "originals" / "a.jpg"))
    edits.add_label_by_name(empty_project, [1], "Bird")
    [done] = write_xmp(empty_project)
    assert (done["outcome"], "My.photoslibrary" in done["note"]) == ("skipped", True)
    with pytest.raises(dtgui.DtguiError, match="another program"):
        dtgui.copy_images(empty_project, library / "sorted")
    assert [path.name for path in library.rglob("*")] == ["originals", "a.jpg"]


def test_two_projects_write_at_once(tmp_path):
    photos = [save_photo(tmp_path / "in" / f"{number}.png", number) for number in range(12)]
    with Project(tmp_path / "x", "create") as one, Project(tmp_path / "y", "create") as other:
        for project, name in ((one, "Bird"), (other, "Cat")):
            import_sources(project, tmp_path / "in")
            edits.add_label_by_name(project, range(1, 13), name)
        with ThreadPoolExecutor() as pool:
            list(pool.map(write_xmp, (one, other)))
    assert [said(path.with_suffix(".png.xmp"))[SUBJECT] for path in photos] == [
        ["Bird", "Cat"]
    ] * 12


@pytest.mark.parametrize("twin", [False, True])
def test_a_raw_file_speaks_and_has_the_sidecar_that_lightroom_finds(empty_project, tmp_path, twin):
    jpeg = save_photo(tmp_path / "in/a.jpg", xmp=xmp(**OWN))
    with Image.open(jpeg) as picture:
        jpeg.with_suffix(".DNG").write_bytes(dng(picture, tags={700: xmp(**OWN)}))
    if not twin:
        jpeg.unlink()
    import_sources(empty_project, jpeg if twin else jpeg.parent)
    assert rows(empty_project)["a"].columns["rating"] == "4"
    edits.add_label_by_name(empty_project, [1], "Bird")
    assert [outcomes(write_xmp(empty_project)) for _ in range(2)] == [["created"], ["unchanged"]]
    now = said(tmp_path / "in/a.xmp")
    assert (now["photoshop:SidecarForExtension"], now["dc:title"]) == (["DNG"], ["Quay"])


# Copies


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


def frames(path):
    with Image.open(path) as image:
        count = getattr(image, "n_frames", 1)
        return [(image.seek(at), image.convert("RGBA").tobytes()) for at in range(count)]


SECOND = {"save_all": True}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.jpg", {}),
        ("a.mpo", SECOND),
        ("a.png", {}),
        ("a.webp", {}),
        ("a.webp", {"lossless": True, "mode": "RGBA"}),
        ("a.webp", {"xmp": xmp(xmp_Rating=1), **SECOND}),
        ("a.tif", {"compression": "tiff_lzw", **SECOND}),
        ("a.tif", {"big_tiff": True}),
        ("a.gif", {}),
    ],
)
def test_a_copy_holds_its_labels_and_the_same_pixels(empty_project, tmp_path, name, options):
    original = save_photo(tmp_path / "in" / name, **options)
    original.with_suffix(".xmp").write_bytes(xmp(dc_title=["Quay"]))
    import_sources(empty_project, original.parent)
    edits.add_label_by_name(empty_project, [1], "Bird")
    dtgui.copy_images(empty_project, tmp_path / "out", with_labels=True)
    holder = f"{name}.xmp" if name == "a.gif" else name
    assert files_in(tmp_path / "out") == sorted({name, holder})
    inside = said(tmp_path / "out" / holder)
    assert (inside["dc:title"], inside[HIERARCHY]) == (["Quay"], ["labels|Bird"])
    assert frames(tmp_path / "out" / name) == frames(original)
    again = dtgui.copy_images(empty_project, tmp_path / "out", with_labels=True)
    assert outcomes(again) == ["present"]


def test_what_does_not_fit_into_a_jpeg_goes_into_a_sidecar(project, tmp_path):
    edits.set_text(project, 1, "A long story. " * 5000)
    [done] = dtgui.copy_images(project, tmp_path / "out", with_labels=True)
    assert ("sidecar" in done["note"], files_in(tmp_path / "out")) == (True, ["a.jpg", "a.jpg.xmp"])


def test_a_copy_keeps_the_photos_own_and_teaches_no_other_project(project, photo, tmp_path):
    dtgui.copy_images(project, tmp_path / "out", with_labels=True)
    inside = said(tmp_path / "out" / "a.jpg")
    assert all(set(values) <= set(inside[name]) for name, values in said(photo).items())
    assert (tmp_path / "out/a.jpg").read_bytes().endswith(photo.read_bytes()[-900:])
    with Project(tmp_path / "second", "create") as second:
        import_sources(second, tmp_path / "out")
        assert rows(second)["a"].text == rows(project)["a"].text


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [("gull", ["Places|Bergen", "boat", "dusk", "gull"]), ("boat", ["boat"])],  # it knew the others
)
def test_a_copy_loses_no_keyword_that_a_sidecar_never_had(project, sidecar, theirs, expected):
    sidecar.write_bytes(xmp(dc_subject=[theirs]))
    dtgui.copy_images(project, out := project.folder.with_name("out"), with_labels=True)
    assert said(out / "a.jpg")[HIERARCHY] == [*expected, "labels|Bird"]


@pytest.mark.parametrize("with_labels", [False, True])
def test_copying_again_leaves_none_in_the_wrong_folder(project, tmp_path, with_labels):
    def copy(**options):
        done = dtgui.copy_images(project, out, by_category=True, with_labels=with_labels, **options)
        return outcomes(done), files_in(out)

    out = tmp_path / "out"
    edits.add_label_by_name(project, [1], "Cat")
    assert copy() == (["copied"] * 2, ["Bird/a.jpg", "Cat/a.jpg"])
    withdraw(project, "Cat")
    rename_category(project, category(project, "Bird"), "Owl")
    assert copy() == (["removed", "moved"], ["Owl/a.jpg"])
    assert list(out.iterdir()) == [out / "Owl"]
    assert ("labels|Owl" in said(out / "Owl/a.jpg").get(HIERARCHY, ())) == with_labels
    rich(out / "Owl/a.jpg", xmp_Rating=1)  # the user rates the copy
    withdraw(project, "Owl")
    edits.add_label_by_name(project, [1], "Cat")
    assert copy() == (["moved"], ["Cat/a.jpg"])
    assert said(out / "Cat/a.jpg")["xmp:Rating"] == ["1"]
    save_photo(out / "Cat/a.jpg", seed=9)  # another picture takes its name
    withdraw(project, "Cat")
    assert copy() == (["copied"], ["Cat/a.jpg", "Unlabelled/a.jpg"])


@pytest.mark.parametrize("retouched", ["photos/a.jpg", "out/Bird/a.jpg"])
def test_a_retouch_leaves_no_copy_with_an_old_label(project, photo, tmp_path, retouched):
    def copy():
        return dtgui.copy_images(project, tmp_path / "out", by_category=True, with_labels=True)

    copy()
    versions = {str(frames(photo))} if "photos" in retouched else set()
    with Image.open(tmp_path / retouched) as image:
        darker, packet = image.point(lambda level: 0.7 * level), image.info["xmp"]
    darker.save(tmp_path / retouched, xmp=packet)
    versions.add(str(frames(tmp_path / retouched)))
    import_sources(project, photo.parent)
    rename_category(project, category(project, "Bird"), "Owl")
    assert "moved" in outcomes(copy())
    files = list((tmp_path / "out").rglob("*.jpg"))
    assert {str(frames(file)) for file in files} == versions
    for file in files:
        labels = [word for word in said(file)[HIERARCHY] if word.startswith("labels")]
        assert (file.parent.name, labels) == ("Owl", ["labels|Owl"])
    copy()  # the record of the withdrawn keyword goes
    assert set(outcomes(copy())) == {"present"}


def test_a_categorys_own_folder_loses_a_corrected_copy(project, photo, tmp_path):
    import_sources(project, save_photo(photo.with_name("b.jpg"), 2))
    edits.add_label_by_name(project, ids(project, "b"), "Bird")
    dtgui.copy_images(project, tmp_path / "birds", category="Bird")
    withdraw(project)
    dtgui.copy_images(project, tmp_path / "birds", category="Bird")
    assert files_in(tmp_path / "birds") == ["b.jpg"]


@pytest.mark.parametrize("moved", [["out"], ["project", "photos"], ["project", "photos", "out"]])
def test_copies_are_still_known_after_a_move(tmp_path, photo, moved):
    with Project(tmp_path / "project", "create") as project:
        import_sources(project, photo.parent)
        edits.add_label_by_name(project, [1], "Bird")
        dtgui.copy_images(project, tmp_path / "out", by_category=True)
    places = {name: tmp_path / name for name in ("project", "photos", "out")}
    for name in moved:  # all three go as to another disk
        move = shutil.copytree if len(moved) == 3 else os.renames
        move(tmp_path / name, tmp_path / "new" / name)
        places[name] = tmp_path / "new" / name
    with Project(places["project"]) as project:
        withdraw(project)
        dtgui.copy_images(project, places["out"], by_category=True)
    assert files_in(places["out"]) == ["Unlabelled/a.jpg"]


def test_a_copy_that_has_become_the_original_is_left_alone(project, photo, tmp_path):
    dtgui.copy_images(project, tmp_path / "out", by_category=True)
    before = photo.read_bytes()
    photo.unlink()
    import_sources(project, tmp_path / "out")
    withdraw(project)
    dtgui.copy_images(project, tmp_path / "out", by_category=True, with_labels=True)
    assert (tmp_path / "out/Bird/a.jpg").read_bytes() == before


def test_the_last_releases_copies_move_too(tmp_path):
    frozen = shutil.copytree(freeze.HERE / "project2-metric1", tmp_path / "frozen")
    with Project(frozen / "project") as project:
        dtgui.copy_images(project, tmp_path / "out", by_category=True)
        expected = files_in(tmp_path / "out")
        (project.folder / written.FILE_NAME).unlink()
        first, last = (tmp_path / "out" / expected[at] for at in (0, -1))
        first.rename(last.with_name(first.name))
        dtgui.copy_images(project, tmp_path / "out", by_category=True, with_labels=True)
    assert files_in(tmp_path / "out") == expected


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png"])
def test_a_copys_older_fields_lose_what_was_corrected(empty_project, tmp_path, name):
    older = [(120, "At dusk"), (25, "Åse"), (25, "boat"), (116, "Ann")]
    tags = {"ImageDescription": "At dusk", "XPKeywords": "Åse;boat\0".encode("utf-16-le")}
    fields = exif(**tags)
    if name == "a.tif":
        fields[33723], older = iptc(older), ()
    texts = PngImagePlugin.PngInfo()
    if name == "a.png":
        texts.add_text("Description", "At dusk")
        texts.add_text("Raw profile type iptc", f"\niptc\n0\n{iptc(older).hex()}", zip=True)
        older = ()
    original = save_photo(tmp_path / "in" / name, 1, older, exif=fields, pnginfo=texts)
    import_sources(empty_project, original)
    withdraw(empty_project, "Åse")
    edits.set_text(empty_project, 1, "At dawn")
    dtgui.copy_images(empty_project, tmp_path / "out", with_labels=True)
    copy = Photo(tmp_path / "out" / name, bytes.decode, credits=True)
    copy.xmp = None
    assert copy.as_xmp().state() == {SUBJECT: ["boat"], "dc:rights": ["Ann"]}
    assert frames(tmp_path / "out" / name) == frames(original)
