import pytest

from dtgui import DtguiError
from dtgui.project.content import categories, edits
from dtgui.project.content.choosing import choose_scope
from dtgui.project.content.images import count_images, label_counts
from dtgui.project.content.scope import Order, Scope, scope_ids
from tests.project.looking import category, ids, image_file, labels, rows


def test_toggling_labels_all_unless_all_have_it(imported_project):
    project = imported_project
    mixed, balls = ids(project, "balls_00", "boxes_00"), category(project, "balls")
    edits.toggle_label(project, mixed, balls)
    assert label_counts(project, mixed)[balls] == 2
    edits.toggle_label(project, mixed, balls)
    assert label_counts(project, mixed) == {category(project, "boxes"): 1}


def test_deleting_a_category_leaves_the_other_labels(imported_project):
    project = imported_project
    edits.add_label(project, ids(project, "boxes_00"), category(project, "balls"))
    before = labels(project)
    categories.delete_category(project, category(project, "balls"))
    assert labels(project) == {name: own - {"balls"} for name, own in before.items()}


def test_merging_gives_one_category_all_the_images_of_both(imported_project):
    project = imported_project
    balls, boxes = category(project, "balls"), category(project, "boxes")
    edits.add_label(project, ids(project, "boxes_00"), balls)
    categories.merge_categories(project, balls, boxes)
    counts = {one.name: one.count for one in categories.list_categories(project)}
    assert counts == {"boxes": 32, "crosses": 16, "stripes": 16}


def test_names_that_differ_in_case_or_spaces_are_one_category(imported_project):
    project = imported_project
    assert categories.add_category(project, "  BALLS ") == category(project, "balls")
    with pytest.raises(DtguiError, match="Merge the two"):
        categories.rename_category(project, category(project, "boxes"), "Balls")
    with pytest.raises(DtguiError, match="needs a name"):
        categories.add_category(project, " ")


def test_taking_a_key_hands_its_owner_the_old_one(imported_project):
    categories.set_shortcut(imported_project, category(imported_project, "stripes"), "1")
    assert [one.shortcut for one in categories.list_categories(imported_project)] == list("4231")


def test_a_removed_image_keeps_its_file_and_comes_back_with_its_labels(imported_project):
    project = imported_project
    before, one = labels(project), ids(project, "balls_00")
    edits.remove_images(project, one)
    assert "balls_00" not in rows(project)
    assert image_file(project, "balls_00").exists()
    assert categories.list_categories(project)[0].count == 15
    edits.restore_images(project, one)
    assert labels(project) == before


def test_filters_combine_and_offer_held_out_images_first(imported_project):
    project = imported_project
    balls = choose_scope(project, category="balls").conditions
    found = scope_ids(project, Scope(conditions=balls), Order("side"))
    assert found[7:9] == ids(project, "balls_15", "balls_00")
    edits.remove_label(project, found[:1], category(project, "balls"))
    assert scope_ids(project, Scope("unlabelled")) == found[:1]
    assert count_images(project)["unlabelled"] == 1


def test_text_that_sqlite_would_cut_or_refuse_is_kept(imported_project):
    edits.set_text(imported_project, *ids(imported_project, "balls_00"), " a\0b \ud83d 猫\n")
    assert rows(imported_project)["balls_00"].text == "ab ? 猫"
