import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtgui import Project, import_sources, write_xmp
from dtgui.project.content import edits
from dtgui.project.content.categories import rename_category
from dtgui.sources.photos.claims import Claims
from dtgui.sources.photos.embedded import Photo, described
from dtgui.sources.photos.xmp import XmpPacket
from dtgui.sources.photos.xmp_editing import Additions, edited
from dtgui.sources.record import clean_label
from tests.exports.sidecar_shapes import SHAPES, items, with_keywords
from tests.project.looking import category, draw, ids, rows

KEYWORD_FIELDS = ("subject", "hierarchicalSubject", "TagsList", "LastKeywordXMP", "Added")


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for number, name in enumerate(("a.png", "b.png", "c.png")):
        draw(folder / name, number)
    return folder


@pytest.fixture
def project(empty_project, photos):
    """`a` and `b` are birds, and `c` has no label."""
    import_sources(empty_project, photos)
    edits.add_label_by_name(empty_project, ids(empty_project, "a", "b"), "Bird")
    return empty_project


def keywords(packet, field="subject"):
    root = ElementTree.fromstring(packet if isinstance(packet, bytes) else packet.read_bytes())
    return [item.text for item in root.findall(f".//{{*}}{field}/*/*")]


def description(data):
    packet = XmpPacket(data)
    return described(packet, Claims.of(packet))


def with_labels(packet, labels):
    return edited(packet, 0, Photo(Path("none.jpg"), bytes.decode), Additions("p", labels))


def all_else(path):
    """Every element, attribute and text outside the keywords."""

    def facts(element):
        if element.tag.rpartition("}")[2] not in KEYWORD_FIELDS:
            named = sorted(pair for pair in element.items() if not pair[0].endswith("}subject"))
            yield element.tag, named, "" if len(element) else (element.text or "").strip("\n ")
            for child in element:
                yield from facts(child)

    return list(facts(ElementTree.parse(path).getroot()))


def sidecars(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix.lower() == ".xmp")


def withdraw(project, *names):
    edits.remove_label(project, ids(project, *names), category(project, "Bird"))


def test_labels_are_previewed_then_written_once(project, photos):
    preview = write_xmp(project, dry_run=True)
    assert sidecars(photos) == []
    assert write_xmp(project) == preview
    assert [(one["outcome"], one["added"]) for one in preview] == [("created", ["labels|Bird"])] * 2
    assert sidecars(photos) == ["a.png.xmp", "b.png.xmp"]
    sidecar = photos / "a.png.xmp"
    assert (keywords(sidecar), keywords(sidecar, "hierarchicalSubject")) == (
        ["Bird"],
        ["labels|Bird"],
    )
    before = sidecar.stat()
    assert {one["outcome"] for one in write_xmp(project)} == {"unchanged"}
    assert (sidecar.stat().st_mtime_ns, sidecar.stat().st_ino) == (
        before.st_mtime_ns,
        before.st_ino,
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_another_programs_sidecar_keeps_all_else(project, photos, shape):
    sidecar = photos / "a.png.xmp"
    sidecar.write_text(SHAPES[shape], "utf-8")
    sidecar.chmod(0o664)
    before, mode = all_else(sidecar), sidecar.stat().st_mode
    write_xmp(project)
    assert {"Bergen", "Bird"} <= set(keywords(sidecar))
    assert keywords(sidecar, "TagsList") == (
        ["Bergen", "labels/Bird"] if shape == "digikam" else []
    )
    assert description(sidecar.read_bytes()).text() == "Bergen"
    assert write_xmp(project)[0]["outcome"] == "unchanged"
    withdraw(project, "a")
    write_xmp(project)
    assert (all_else(sidecar), sidecar.stat().st_mode) == (before, mode)
    assert "Bergen" in keywords(sidecar)
    assert b"Bird" not in sidecar.read_bytes()
    assert sidecar.read_text("utf-8").count("<?") == SHAPES[shape].count("<?")


def test_a_withdrawn_or_renamed_label_goes_and_no_import_brings_it_back(project, photos):
    write_xmp(project)
    withdraw(project, "a")
    rename_category(project, category(project, "Bird"), "Owl")
    import_sources(project, photos)
    assert [(row.text, len(row.categories)) for row in rows(project).values()] == [
        ("", 0),
        ("", 1),
        ("", 0),
    ]
    changes = [(one["added"], one["withdrawn"]) for one in write_xmp(project)]
    assert changes == [([], ["labels|Bird"]), (["labels|Owl"], ["labels|Bird"])]
    assert [keywords(photos / name) for name in sidecars(photos)] == [["Owl"]]
    rename_category(project, category(project, "Owl"), "OWL")
    write_xmp(project)
    assert keywords(photos / "b.png.xmp") == ["OWL"]


def test_a_fresh_project_neither_learns_from_our_keywords_nor_withdraws_them(project, photos):
    write_xmp(project)
    with Project(photos.parent / "second", "create") as second:
        assert not import_sources(second, photos).skipped
        assert {(row.text, row.categories) for row in rows(second).values()} == {("", ())}
        edits.add_label_by_name(second, ids(second, "b"), "Bird")
        write_xmp(second)
    assert keywords(photos / "a.png.xmp") == ["Bird"]
    withdraw(project, "a", "b")
    write_xmp(project)
    assert [keywords(photos / name) for name in sidecars(photos)] == [["Bird"]]


@pytest.mark.parametrize("move", [Path.rename, shutil.copytree], ids=["renamed", "other disk"])
def test_a_moved_project_still_withdraws_its_own(project, photos, move):
    write_xmp(project)
    project.close()
    folder = move(project.folder, project.folder.with_name("moved"))
    shutil.rmtree(project.folder, ignore_errors=True)
    Project(project.folder, "create").close()
    with Project(folder) as moved:
        assert [one["outcome"] for one in write_xmp(moved)] == ["unchanged"] * 2
        withdraw(moved, "a")
        write_xmp(moved)
    assert sidecars(photos) == ["b.png.xmp"]


@pytest.mark.parametrize("case", ["plain", "before writing", "original renamed", "names swapped"])
def test_a_project_and_its_copy_withdraw_only_their_own(project, photos, case):
    if case != "before writing":
        write_xmp(project)
    project.close()
    first, second = project.folder, project.folder.with_name("second")
    if case == "names swapped":
        first, second = first.rename(second), first
    shutil.copytree(first, second)
    if case == "original renamed":
        first = first.rename(first.with_name("first"))
    with Project(first) as original, Project(second) as copy:
        if case == "before writing":
            write_xmp(original)
        withdraw(copy, "a")
        withdraw(original, "b")
        for one, name in ((original, "Owl"), (copy, "Cat")):
            edits.add_label_by_name(one, ids(one, "c"), name)
        for one in (copy, original, copy):
            write_xmp(one)
            assert [keywords(photos / f"{name}.png.xmp") for name in "ab"] == [["Bird"]] * 2
        assert keywords(photos / "c.png.xmp") == ["Cat", "Owl"]
        withdraw(original, "a")
        write_xmp(original)
    assert sidecars(photos) == ["b.png.xmp", "c.png.xmp"]


def test_a_project_that_was_copied_with_its_photos_mends_their_sidecars(project, photos):
    write_xmp(project)
    for folder in (project.folder, photos):
        shutil.copytree(folder, photos.parent / "disk" / folder.name)
    with Project(photos.parent / "disk" / "project") as copy:
        withdraw(copy, "a")
        write_xmp(copy)
    assert (sidecars(photos.parent / "disk" / "photos"), len(sidecars(photos))) == (
        ["b.png.xmp"],
        2,
    )


def test_a_new_project_at_an_old_ones_path_withdraws_nothing(project, photos):
    write_xmp(project)
    project.close()
    shutil.rmtree(project.folder)
    with Project(project.folder, "create") as new:
        import_sources(new, photos)
        write_xmp(new)
    assert keywords(photos / "a.png.xmp") == ["Bird"]


@pytest.mark.parametrize("theirs", ["Bird", "bird"])
def test_the_same_keyword_from_another_program_stays(project, photos, theirs):
    sidecar = photos / "a.png.xmp"
    sidecar.write_text(with_keywords(theirs, "labels"))
    write_xmp(project)
    assert keywords(sidecar) == [theirs, "labels"]
    assert description(sidecar.read_bytes()).text() == f"{theirs}, labels"
    withdraw(project, "a")
    write_xmp(project)
    assert (keywords(sidecar), keywords(sidecar, "hierarchicalSubject")) == ([theirs, "labels"], [])


def test_a_photo_managers_echoes_of_our_keywords_are_ours_too(project, photos):
    write_xmp(project)
    sidecar = photos / "a.png.xmp"
    echoes = items("d:TagsList", "labels/Bird", "Trips/Bergen").replace(
        "<d:TagsList>", '<d:TagsList xmlns:d="http://www.digikam.org/ns/1.0/">'
    )
    saved = sidecar.read_text().replace("</rdf:Description>", f"{echoes}</rdf:Description>")
    sidecar.write_text(saved.replace(">Bird</rdf:li>", ">Bird</rdf:li><rdf:li>labels</rdf:li>"))
    assert description(sidecar.read_bytes()).text() == "Trips, Bergen"
    withdraw(project, "a")
    write_xmp(project)
    assert (keywords(sidecar), keywords(sidecar, "TagsList")) == ([], ["Trips/Bergen"])


@pytest.mark.parametrize("name", ["red, dark", "AC/DC", "a|b", "007", "<b>&猫", "=1+1"])
def test_an_awkward_label_is_one_keyword(name):
    packet = with_labels(SHAPES["digikam"].encode(), [("type", name)]).packet.as_bytes()
    assert keywords(packet) == ["Bergen", name]
    path = keywords(packet, "hierarchicalSubject")[1]
    assert path.split("|") == ["type", name.replace("|", "¦").replace(",", "‚")]
    assert len(keywords(packet, "TagsList")[1].split("/")) == 2
    assert description(packet).text() == "Bergen"


names = st.text("aA|/¦ \x01é<", min_size=1, max_size=3).map(clean_label).filter(bool)
labellings = st.lists(st.tuples(names, names), max_size=3, unique=True)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([XmpPacket().as_bytes(), SHAPES["digikam"].encode()]), labellings, labellings
)
def test_any_labels_settle_in_one_write_and_leave_no_trace(start, first, second):
    packet = start
    for labels in (first, second, []):
        packet = with_labels(packet, labels).packet.as_bytes()
        assert not with_labels(packet, labels).changed
        assert description(packet) == description(start)
    assert all(keywords(packet, field) == keywords(start, field) for field in KEYWORD_FIELDS)


def test_namesakes_under_lightrooms_naming_keep_their_own_labels(project, photos):
    draw(photos / "a.jpg", 7)
    import_sources(project, photos)
    edits.add_label_by_name(project, [4], "Cat")
    notes = [one["note"] for one in write_xmp(project, lightroom=True)]
    assert [bool(re.match(r"a\.xmp would describe a\.\w+ too", note)) for note in notes] == [
        1,
        0,
        1,
    ]
    assert sidecars(photos) == ["a.jpg.xmp", "a.png.xmp", "b.xmp"]
    assert [keywords(photos / name) for name in sidecars(photos)] == [["Cat"], ["Bird"], ["Bird"]]
    draw(photos / "b.jpg", 8)  # b.xmp says that it is for the PNG
    import_sources(project, photos)
    edits.add_label_by_name(project, [5], "Cat")
    write_xmp(project, lightroom=True)
    assert (keywords(photos / "b.xmp"), keywords(photos / "b.jpg.xmp")) == (["Bird"], ["Cat"])


@pytest.mark.parametrize("lightroom", [False, True])
@pytest.mark.parametrize("name", ["A.PNG.XMP", "a.xmp", "a.png.xmp"])
def test_a_sidecar_that_is_there_gets_no_rival(project, photos, name, lightroom):
    (photos / name).write_text(with_keywords("Bergen"))
    write_xmp(project, lightroom=lightroom, images=["a.png"])
    assert (sidecars(photos), keywords(photos / name)) == ([name], ["Bergen", "Bird"])


@pytest.mark.parametrize(
    "damage",
    [b"", b"<x:xmpmeta", b"<html/>", b"\xff\xd8", b"<!DOCTYPE a>" + with_keywords("x").encode()],
    ids=["empty", "cut", "foreign", "binary", "doctype"],
)
def test_a_damaged_sidecar_is_left_and_the_rest_goes_on(project, photos, damage):
    (photos / "a.png.xmp").write_bytes(damage)
    done = [(one["outcome"], one["note"]) for one in write_xmp(project)]
    assert done == [("skipped", "Not valid XMP."), ("created", "")]
    assert (photos / "a.png.xmp").read_bytes() == damage
    assert rows(project)["a"].categories


@pytest.mark.skipif(sys.platform == "win32", reason="a folder has no read-only mode there")
def test_a_read_only_folder_and_a_missing_image_are_reported(project, photos):
    (photos / "b.png").unlink()
    photos.chmod(0o555)
    notes = [one["note"] for one in write_xmp(project)]
    photos.chmod(0o755)
    assert (notes, sidecars(photos)) == (["Its folder is read-only.", "The image is missing."], [])


def test_predictions_are_written_unless_only_confirmed_labels_are_wanted(project, photos):
    with project.editing(None) as edit:
        values = (*ids(project, "c"), category(project, "Bird"))
        edit.execute("INSERT INTO labels VALUES (?, ?, 'predicted', 0.9)", values)
    assert [one["predicted"] for one in write_xmp(project)] == [0, 0, 1]
    assert keywords(photos / "c.png.xmp") == ["Bird"]
    write_xmp(project, confirmed_only=True)
    assert [keywords(photos / name) for name in sidecars(photos)] == [["Bird"], ["Bird"]]


def test_a_kill_leaves_the_old_sidecar_and_the_next_write_leaves_no_litter(project, photos):
    (photos / "a.png.xmp").write_text(with_keywords("Bergen"))
    project.close()
    dying = (
        "import os, sys; from dtgui.workflow.export.sidecars import *;"
        "project = Project(sys.argv[1]); os.fsync = lambda _: os._exit(9);"
        "list(write_sidecars(project, Scope(), SidecarOptions()))"
    )
    assert subprocess.run([sys.executable, "-c", dying, project.folder]).returncode == 9
    assert (photos / "a.png.xmp").read_text() == with_keywords("Bergen")
    with Project(project.folder) as reopened:
        write_xmp(reopened)
    assert keywords(photos / "a.png.xmp") == ["Bergen", "Bird"]
    assert not list(photos.glob(".*"))
