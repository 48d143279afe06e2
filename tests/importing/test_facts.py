"""The facts and keywords of photos, in a project."""

import json

import pytest

import dtgui
from dtgui import Project, import_sources
from dtgui.project.content import edits
from dtgui.project.content.choosing import choose_scope
from dtgui.project.content.label_groups import choose_group, list_groups
from dtgui.project.content.scope import scope_ids
from tests.made_up import read_table
from tests.made_up_photos import LISBON, exif, save_photo, xmp
from tests.project.looking import ids, rows

SIZE = {"width": "64", "height": "48"}
FACTS = {"taken": "2013-06-14T10:30:00", "place": "Lisbon, Portugal", "rating": "4"} | SIZE


@pytest.fixture
def photos(tmp_path):
    camera = exif(LISBON, DateTimeOriginal="2013:06:14 10:30:00")
    save_photo(tmp_path / "in/a.jpg", 1, exif=camera, xmp=xmp(xmp_Rating=4, dc_subject=["boat"]))
    save_photo(tmp_path / "in/b.jpg", 2)
    return tmp_path / "in"


def table(folder, text):
    (folder.parent / "pairs.csv").write_text(text)
    return folder.parent / "pairs.csv"


def test_facts_come_with_any_caption_and_follow_the_files(empty_project, photos):
    project, pairs = empty_project, table(photos, "image,text\nin/a.jpg,A quay\nin/b.jpg,A hill\n")
    import_sources(project, pairs)
    row = rows(project)["a"]
    assert (row.text, row.columns, len(row.categories)) == ("A quay", FACTS, 1)
    for where in ("taken=2013", "taken>=2013-06", "rating>=4", "place=Lisbon", "keywords=boat"):
        assert scope_ids(project, choose_scope(project, where, None, None)) == ids(project, "a")
    assert import_sources(project, pairs).unchanged == 2
    (photos / "a.jpg.xmp").write_bytes(xmp(xmp_Rating=0, exif_DateTimeOriginal="1999"))
    import_sources(project, pairs)
    assert rows(project)["a"].columns == {"taken": "1999", "place": FACTS["place"]} | SIZE
    project.history.undo()
    assert rows(project)["a"].columns == FACTS


def test_takeouts_notes_fill_the_gaps(empty_project, photos):
    for name in ("a.jpg", "b.jpg"):
        place = {"latitude": 60.39, "longitude": 5.32}
        notes = {"title": name, "photoTakenTime": {"timestamp": "1000000000"}, "geoData": place}
        (photos / f"{name}.json").write_text(json.dumps(notes))
    import_sources(empty_project, photos)
    import_sources(empty_project, table(photos, "image,text\nin/a.jpg,A quay\nin/b.jpg,A hill\n"))
    noted = {"taken": "2001-09-09T01:46:40", "place": "Bergen, Vestland, Norway"}
    assert [row.columns for row in rows(empty_project).values()] == [FACTS, noted | SIZE]


def test_a_tables_column_keeps_its_name_and_the_fact_takes_another(empty_project, photos):
    import_sources(empty_project, photos)
    pairs = table(photos, "image,text,Rating,width\nin/b.jpg,A hill,9.5,30\n")
    import_sources(empty_project, pairs)
    a, b = (row.columns for row in rows(empty_project).values())
    assert (a["photo_rating"], a["photo_width"], "rating" in a) == ("4", "64", False)
    assert b == {"Rating": "9.5", "width": "30", "photo_width": "64", "height": "48"}
    import_sources(empty_project, table(photos, "image,text\nin/b.jpg,A hill\n"))
    assert rows(empty_project)["a"].columns == FACTS


def test_facts_are_exported_and_come_back_as_facts(empty_project, photos, tmp_path):
    import_sources(empty_project, photos)
    dtgui.export(empty_project, tmp_path / "labels.csv", "labels")
    assert read_table(tmp_path / "labels.csv")[0].items() >= (FACTS | {"keywords": "boat"}).items()
    dtgui.export(empty_project, pairs := tmp_path / "out.csv", "pairs")
    with Project(tmp_path / "second", "create") as second:
        import_sources(second, pairs)
        assert rows(second)["a"].columns == FACTS
    pairs.write_text(pairs.read_text("utf-8").replace("2013-06-14T10:30:00", "1974"), "utf-8")
    import_sources(empty_project, pairs)
    assert rows(empty_project)["a"].columns == FACTS | {"taken": "1974"}


def test_keywords_do_not_become_the_default_group(empty_project, photos):
    import_sources(empty_project, photos)
    edits.add_label_by_name(empty_project, ids(empty_project, "b"), "Hill")
    groups = [(group.name, group.multiple) for group in list_groups(empty_project)]
    assert groups == [("labels", True), ("keywords", True)]
    assert choose_group(empty_project).name == "labels"


def test_evaluate_marks_a_run_that_saw_the_keywords_as_text(empty_project, tmp_path):
    for number in range(24):
        packet = xmp(dc_subject=[("boat", "hill")[number % 2]])
        save_photo(tmp_path / f"in/{number}.jpg", number, xmp=packet)
    import_sources(empty_project, tmp_path / "in")
    dtgui.train(empty_project, dtgui.Recipe(method="cca", tune=False))
    found = dtgui.evaluate(empty_project)
    assert [one["learned_from_group"] for one in found["methods"]] == [False, True]
    assert any("“keywords” as the text" in note for note in found["notes"])
