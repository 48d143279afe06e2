import csv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from dtgui import Project, import_sources
from dtgui.gui.pages.label import browser as listing
from dtgui.project.content.scope import Scope
from dtgui.sources.record import Columns, Options
from tests.made_up import picture


@pytest.fixture
def shop(app, tmp_path):
    """Twelve products in two folders, with a type, a colour, a gender and a price."""
    rows = [("image", "text", "type", "colour", "gender", "price")]
    for number in range(12):
        kind, gender = ("balls", "boxes")[number % 2], ("Women", "Men", "Men")[number % 3]
        name = f"{'new' if number > 7 else 'old'}/p{number}.png"
        (tmp_path / name).parent.mkdir(exist_ok=True)
        picture(kind, number)[0].save(tmp_path / name)
        colour = ("red", "blue", "")[number // 4]
        rows.append((name, f"{gender} {kind} {number}", kind, colour, gender, (12 - number) * 9))
    with (tmp_path / "shop.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)
    with Project(tmp_path / "shop", "create") as project:
        columns = Columns(text=("text",), labels=("type", "colour"))
        import_sources(project, [tmp_path / "shop.csv"], Options(columns=columns))
    app.open(tmp_path / "shop")
    return app


def listed(app):
    return [int(app.name_of(image)[1:-4]) for image in app.label.browser.grid.ids]


def groups(app, number):
    return {name: set(own) for name, own in app.stored()[f"p{number}.png"].groups.items() if own}


def predict(app, category, confidences):
    category = next(
        one.id for one in app.session.overview.all_categories.values() if one.name == category
    )
    with app.project.editing("Predict") as edit:
        edit.executemany(
            "INSERT INTO labels (image, category, origin, confidence)"
            " SELECT id, ?, 'predicted', ? FROM images WHERE path LIKE ?",
            [(category, sure, f"%/p{number}.png") for number, sure in confidences.items()],
        )
    app.session.refresh()
    app.settle()


def test_keys_counts_and_the_inspector_follow_the_chosen_group(shop):
    inspector = shop.label.inspector
    assert inspector.facts.facts == [
        ("colour", "red"),
        ("gender", "Women"),
        ("price", "108"),
        ("size", "96 × 72"),
    ]
    shop.click_sidebar("balls")
    shop.pick(shop.sidebar.group, "colour")
    assert shop.counts()["Unlabelled"] == 2 and "balls" not in shop.counts()
    shop.click_sidebar("red")
    assert shop.session.selection.listed.words == "2 images (red, type: balls)"
    shop.click(shop.label.browser.chips.chips[0])
    shop.click_sidebar("All images")
    assert len(listed(shop)) == 12 and inspector.facts.facts[0] == ("type", "balls")
    blue = next(one for one in shop.sidebar.categories.entries if one.title == "blue")
    shop.press(blue.key, "N", blue.key)
    assert groups(shop, 0) == groups(shop, 8) == {"type": {"balls"}, "colour": {"blue"}}
    shop.reopen()
    assert shop.sidebar.group.currentText() == "colour"
    shop.press("Ctrl+J")
    assert shop.counts()["balls"] == 6


def test_a_group_is_added_renamed_made_single_choice_and_deleted(shop):
    shop.menu("Category", "New group")
    shop.type("mood")
    shop.click(shop.dialog.findChild(QCheckBox))
    shop.click_button("OK")
    for name in ("calm", "red"):
        shop.press("Ctrl+Shift+L")
        shop.type(name)
        shop.press("Return")
    assert groups(shop, 0)["mood"] == {"calm", "red"}
    shop.menu("Category", "Allow several")
    assert "cannot be single-choice" in shop.notices and shop.groups.multiple.isChecked()
    shop.press("2")
    shop.menu("Category", "Allow several")
    shop.press("2")
    shop.menu("Category", "Rename the group")
    shop.type("tone")
    shop.press("Return")
    assert groups(shop, 0) == {"type": {"balls"}, "colour": {"red"}, "tone": {"red"}}
    shop.menu("Category", "Delete the group")
    assert shop.sidebar.group.currentText() == "type" and "tone" not in groups(shop, 0)
    shop.press("Ctrl+Z")
    assert shop.sidebar.group.currentText() == "tone" and shop.counts()["red"] == 1


def test_predictions_are_marked_filtered_sorted_and_confirmed(shop):
    predict(shop, "red", {8: 0.999, 9: 0.61, 10: 0.8})
    assert "Predicted" not in shop.counts()
    shop.press("Ctrl+J")
    shop.click_sidebar("Predicted")
    shop.pick(shop.label.browser.sorting.box, "By confidence")
    assert listed(shop) == [9, 10, 8]
    model = shop.label.browser.grid.model()
    assert "red? 99%" in model.index(2, 0).data(Qt.ItemDataRole.AccessibleTextRole)
    chip = next(one for one in shop.label.inspector.chips.chips if one.mark)
    assert (chip.mark, chip.title) == ("?", "red 61%")
    shop.click(chip)
    assert (chip.mark, shop.counts()["Predicted"], listed(shop)) == ("✓", 2, [9, 10, 8])


def narrow(app, by, typed):
    app.click(app.sidebar.narrow)
    menu = app.sidebar.filter_menu
    entry = next(one for one in menu.actions() if by in one.text())
    app.choose(menu, entry)
    app.type(typed)
    app.press("Return")


def test_sorting_filters_and_captions_combine_and_are_remembered(shop):
    browser = shop.label.browser
    assert listed(shop) == list(range(12))
    shop.pick(browser.sorting.box, "By “price”")
    narrow(shop, "gender", "wo")
    assert listed(shop) == [9, 6, 3, 0]
    narrow(shop, "Folder", "old")
    shop.menu("View", "Reverse the order")
    height = browser.grid.gridSize().height()
    shop.click(browser.captions)
    assert browser.grid.gridSize().height() > height
    shop.reopen()
    assert listed(shop) == [0, 3, 6] and shop.label.browser.captions.isChecked()
    assert shop.session.selection.meant().words == "3 images (gender: Women, Folder: old)"
    shop.click(shop.label.browser.chips.chips[0])
    assert listed(shop) == list(range(8))


def test_the_last_import_is_a_filter_once_there_are_two(shop, tmp_path):
    assert "Last import" not in shop.counts()
    picture("balls", 40)[0].save(tmp_path / "p40.png")
    shop.drop([tmp_path / "p40.png"])
    shop.press("Return")
    shop.click_sidebar("Last import")
    assert listed(shop) == [40]


def test_an_action_takes_what_the_user_selected_or_else_the_list(shop):
    selection, grid = shop.session.selection, shop.label.browser.grid
    shop.click_sidebar("boxes")
    assert (selection.meant().ids, selection.meant().words) == (grid.ids, "6 images (boxes)")
    shop.click_item(grid, 0)
    assert [selection.meant(fewest).words for fewest in (1, 2)] == [
        "1 selected image",
        "6 images (boxes)",
    ]
    shop.go("train")
    assert selection.meant() is None


def test_a_long_list_shows_its_start_first_and_an_edit_lists_nothing(shop, monkeypatch):
    monkeypatch.setattr(listing, "_LISTED_AT_ONCE", 0)
    monkeypatch.setattr(listing, "_FIRST_SCREENS", 2)
    browser, seen = shop.label.browser, []
    browser.listed.listed.connect(
        lambda: seen.append((browser.count.text(), shop.session.selection.listed is not None))
    )
    shop.click_sidebar("boxes")
    assert seen == [("2…", False), ("6", True)] and listed(shop) == [1, 3, 5, 7, 9, 11]
    shop.press("1")
    assert len(seen) == 2 and groups(shop, 1)["type"] == {"balls"}


def test_images_that_leave_the_scope_keep_their_tiles_and_are_counted_apart(shop):
    shop.click_sidebar("boxes")
    shop.press("1")
    count = shop.label.browser.count
    assert (count.text(), len(listed(shop))) == ("5, and 1 that no longer matches", 6)
    shop.press("Ctrl+Z")
    assert count.text() == "6"


def test_the_next_unlabelled_image_is_found_out_of_sight(shop):
    shop.press("Ctrl+J")
    shop.label.browser.size_slider.setValue(360)
    grid = shop.label.browser.grid
    shop.settle()
    assert not grid.in_sight(8)
    shop.press("N")
    assert shop.name_of(shop.session.selection.current) == "p8.png"
    shop.press("End", "N")
    assert shop.name_of(shop.session.selection.current) == "p8.png"


def test_evaluate_keeps_to_the_scope_and_says_so(trained):
    trained.go("evaluate")
    every, bar = trained.evaluate.evaluation.held_out, trained.scope_bar
    assert not bar.isVisible()
    trained.click_sidebar("boxes")
    assert trained.page == "evaluate" and trained.evaluate.evaluation.held_out == every / 4
    assert bar.isVisible() and [chip.title for chip in bar.chips.chips] == ["boxes"]
    trained.click(bar.chips.chips[0])
    assert trained.evaluate.evaluation.held_out == every and not bar.isVisible()


def test_the_sidebar_marks_its_filter_only_where_it_is_in_force(trained):
    marks = trained.sidebar.categories
    trained.click_sidebar("boxes")
    boxes = marks.marked
    trained.go("train")
    assert marks.marked is None and not trained.entry("Category", "Delete").isEnabled()
    trained.go("map")
    assert marks.marked == boxes and trained.map.canvas.scene.lit.sum() == 16
    trained.session.set_scope(Scope("training"))
    trained.settle()
    assert trained.sidebar.filters.marked == "training"
    assert trained.session.selection.meant().words == "32 images (Training)"
    trained.menu("Category", "New group")
    trained.type("other")
    trained.press("Return")
    assert not trained.map.canvas.scene.colour_of.any()
    with trained.project.editing("Predict") as edit:
        edit.execute("UPDATE labels SET origin = 'predicted' WHERE category = ?", (boxes,))
    trained.press("Ctrl+J")
    scene = trained.map.canvas.scene
    assert scene.colour_of.all() and scene.predicted.sum() == 16
