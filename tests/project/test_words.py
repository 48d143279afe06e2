import pytest

from dtgui.project.content import categories, edits
from dtgui.project.content.scope import EVERYTHING, Scope
from dtgui.project.content.words import ids_saying
from tests.project.looking import category, ids, rows

TEXTS = {
    "balls_00": "Café in Łódź, with a T-shirt",
    "balls_01": "一只熊猫在上海的海滩上",
    "balls_02": "楼上，海边",
    "balls_03": "Part XK-200 of a category",
    "balls_04": 'XK-2000 "NEAR" (cats) OR dogs*',
}


def saying(project, typed, scope=EVERYTHING):
    names = {row.id: name for name, row in rows(project).items()}
    return [names[image] for image in ids_saying(project, typed, scope)]


def test_words_are_found_whole_in_any_case_form_and_script(imported_project):
    for name, text in TEXTS.items():
        edits.set_text(imported_project, *ids(imported_project, name), text)
    for typed, numbers in {
        "CAFES lodz": [0],
        "cafe\u0301 t-shirt": [0],
        "the café": [0],
        '"lodz cafe"': [],
        "上海": [1],
        "猫": [1],
        "海滩 熊猫": [1],
        "海": [1, 2],
        "xk200": [3],
        "xk-200*": [3, 4],
        "cat": [4],
        'NEAR( OR "dogs': [4],
        "balls_02.PNG": [2],
        "collection": [],
        '* " -': [],
    }.items():
        assert saying(imported_project, typed) == [f"balls_0{one}" for one in numbers], typed


@pytest.mark.parametrize(("scope", "count"), [(EVERYTHING, 4), (Scope("held_out"), 2)])
def test_each_word_may_be_in_the_text_or_in_a_label(imported_project, scope, count):
    categories.rename_category(imported_project, category(imported_project, "boxes"), "Old crates")
    assert len(saying(imported_project, "red crate", scope)) == count


def test_the_index_follows_edits_and_undo(imported_project):
    project, image = imported_project, ids(imported_project, "boxes_01")
    edits.set_text(project, *image, "zebra")
    assert (saying(project, "zebra"), len(saying(project, "square"))) == (["boxes_01"], 15)
    project.history.undo()
    assert (saying(project, "zebra"), len(saying(project, "square"))) == ([], 16)
    project.history.redo()
    edits.remove_images(project, image)
    assert not ids_saying(project, "zebra", EVERYTHING).size
