import shutil

import pytest
from PIL import Image

from dtgui import DtguiError, DtguiWarning, Project, import_sources
from dtgui.project.content import edits
from dtgui.project.content.split import connected, draw, move_to_side, set_held_out_share
from tests.project import looking
from tests.project.looking import collection, ids, image_file, import_rows, sides

PAIRS = [(f"p{number}.png", "the same caption") for number in range(24)]


def _copies_of(project, name):
    """An exact copy, and one that is resized and recompressed."""
    source, folder = image_file(project, name), collection(project)
    shutil.copy(source, folder / "exact.png")
    with Image.open(source) as image:
        image.resize((192, 144)).save(folder / "near.jpg", quality=85)


def test_a_split_column_is_obeyed(imported_project):
    assert all(held == int(name[-2:]) % 2 for name, held in sides(imported_project).items())


def test_the_draw_holds_out_the_stated_share():
    share = sum(draw(f"{number:032x}") < 0.3 for number in range(5000)) / 5000
    assert share == pytest.approx(0.3, abs=0.02)


def test_labelled_images_without_text_are_held_out_until_they_get_some(empty_project):
    set_held_out_share(empty_project, 0)
    import_rows(empty_project, ("a.png", "words"), ("b.png", "", "a label"), ("c.png", ""))
    assert sides(empty_project) == {"a": False, "b": True, "c": False}
    edits.set_text(empty_project, *ids(empty_project, "b"), "now it has")
    assert sides(empty_project) == {"a": False, "b": False, "c": False}


def test_sides_depend_on_no_label_order_or_other_image(empty_project):
    import_rows(empty_project, *PAIRS[:12])
    first = sides(empty_project)
    import_rows(empty_project, *PAIRS)
    assert first.items() <= sides(empty_project).items()
    assert set(first.values()) == {True, False}, "equal captions group nothing"
    with Project(empty_project.folder.with_name("other"), "create") as other:
        import_rows(other, *((*pair, "a label") for pair in reversed(PAIRS)))
        assert sides(other) == sides(empty_project)


def test_a_larger_share_only_adds_to_the_held_out(empty_project):
    import_rows(empty_project, *PAIRS)
    before = looking.rows(empty_project, "held_out").keys()
    set_held_out_share(empty_project, 0.7)
    assert before < looking.rows(empty_project, "held_out").keys()
    with pytest.raises(DtguiError, match="between"):
        set_held_out_share(empty_project, float("nan"))


@pytest.mark.parametrize("name", ["balls_00", "balls_01"])
def test_later_copies_follow_their_original(imported_project, name):
    before = sides(imported_project)
    _copies_of(imported_project, name)
    import_rows(imported_project, ("exact.png", "other words"), ("near.jpg", ""))
    assert sides(imported_project) == before | {"exact": before[name], "near": before[name]}


def test_copies_that_a_split_column_parts_are_both_held_out(imported_project):
    _copies_of(imported_project, "balls_01")
    with pytest.warns(DtguiWarning, match="Held out 1 image"):
        import_rows(imported_project, ("near.jpg", "words", "", "train"))
    assert sides(imported_project)["near"]


def test_moving_an_image_takes_its_copies_along_and_outlasts_an_import(imported_project):
    project = imported_project
    _copies_of(project, "balls_01")
    import_rows(project, ("exact.png", "words"), ("near.jpg", "words"))
    assert move_to_side(project, ids(project, "near"), held_out=False) == 2
    import_sources(project, collection(project) / "pairs.csv")
    assert not any(sides(project)[name] for name in ("balls_01", "exact", "near"))


def test_images_whose_only_text_is_one_pages_share_a_side(empty_project):
    folder = collection(empty_project)
    for page in range(8):
        names = [looking.draw(folder / f"{page}-{n}.png", 3 * page + n).name for n in range(3)]
        story = f"<p>Story {page} tells at some length of a walk along the river, and back.</p>"
        images = "".join(f'<img src="{name}">' for name in names)
        (folder / f"page{page}.html").write_text(f"<title>My site</title>{story}{images}")
    import_sources(empty_project, folder)
    found = sides(empty_project)
    by_page = [{found[f"{page}-{n}"] for n in range(3)} for page in range(8)]
    assert {frozenset(one) for one in by_page} == {frozenset([True]), frozenset([False])}


def test_links_make_groups():
    assert connected([(5, 6), (1, 9), (3, 3), (6, 9), (7, 8)]) == [[1, 5, 6, 9], [3], [7, 8]]
