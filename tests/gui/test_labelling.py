import pytest
from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QColor

from dtgui.gui.desktop import DRAGGED_IMAGES
from tests.made_up import picture


@pytest.fixture
def grid(imported):
    return imported.label.browser.grid


def labels(app, name):
    return app.stored()[name].labels


def test_held_out_images_come_first_and_the_first_is_ready_to_label(imported, grid):
    assert [imported.name_of(image) for image in grid.ids[:2]] == ["balls_01.png", "balls_03.png"]
    assert imported.label.inspector.editor.toPlainText() == "round red balls"
    assert imported.label.browser.done.text() == "64 of 64 labelled"


def test_a_key_toggles_its_category_and_arrows_move(imported):
    imported.press("2", "Right", "1")
    assert labels(imported, "balls_01.png") == ("balls", "boxes")
    assert labels(imported, "balls_03.png") == ()
    assert imported.label.browser.done.text() == "63 of 64 labelled"


def test_keys_typed_faster_than_the_disk_all_reach_their_own_image(imported):
    imported.press("Ctrl+A", "1", "1", "Left")
    imported.press("2", "N", "3", "N", "4", wait=False)
    imported.settle()
    found = [labels(imported, f"balls_0{number}.png") for number in (1, 3, 5, 7)]
    assert found == [("boxes",), ("crosses",), ("stripes",), ()]


def test_a_mixed_selection_gains_the_label_and_a_whole_one_loses_it(imported, grid):
    imported.click_item(grid, 9, held=Qt.KeyboardModifier.ShiftModifier)
    assert [chip.mark for chip in imported.label.inspector.chips.chips] == ["–", "–", "", ""]
    imported.press("1")
    assert imported.counts()["balls"] == 18
    imported.click(imported.label.inspector.chips.chips[0])
    assert imported.counts()["balls"] == 8


def test_images_dragged_onto_a_category_get_it(imported, grid):
    imported.click_item(grid, 1, held=Qt.KeyboardModifier.ControlModifier)
    carried = QMimeData()
    carried.setData(DRAGGED_IMAGES, b"selection")
    view, row = imported.sidebar_entry("stripes")
    imported.drop(carried, view.viewport(), imported.place_of(view, row))
    assert imported.counts()["stripes"] == 18


def test_space_enlarges_and_keys_keep_working_there(imported):
    imported.press("Space", "Right", "4")
    assert imported.dialog.categories.text() == "balls, stripes"
    imported.press("Space")
    assert imported.dialog is None
    assert labels(imported, "balls_03.png") == ("balls", "stripes")


def test_thumbnails_grow_and_shrink(imported, grid):
    before = grid.gridSize().width()
    imported.press("Ctrl+=", "Ctrl+=")
    assert grid.gridSize().width() > before
    imported.press(*["Ctrl+-"] * 4)
    assert grid.gridSize().width() < before


def test_undo_and_redo_name_their_step_and_outlast_reopening(imported):
    imported.press("2", "3")
    assert imported.history.undo.text() == "&Undo: Label 1 image “crosses”"
    imported.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z")
    assert imported.history.redo.text() == "&Redo: Label 1 image “crosses”"
    imported.reopen()
    assert labels(imported, "balls_01.png") == ("balls", "boxes")


def test_typed_text_is_saved_to_its_own_image_and_labels_nothing(imported, grid):
    imported.click(imported.label.inspector.editor.viewport())
    imported.type(" 1234 n")
    assert imported.status.saved.text() == "Saving…"
    imported.click_item(grid, 1)
    stored = imported.stored()
    assert (stored["balls_01.png"].text, stored["balls_01.png"].labels) == (
        "round red balls 1234 n",
        ("balls",),
    )
    assert stored["balls_03.png"].text == "round green balls"
    imported.click_item(grid, 0)
    imported.press("Ctrl+Z")
    assert imported.label.inspector.editor.toPlainText() == "round red balls"


def test_text_typed_just_before_closing_is_kept(imported):
    imported.click(imported.label.inspector.editor.viewport())
    imported.type("!")
    imported.reopen()
    assert imported.stored()["balls_01.png"].text == "round red balls!"


def test_a_category_can_be_typed_and_stays_text(imported):
    imported.click(imported.label.inspector.new_label)
    imported.type("<b>R&D</b>")
    imported.press("Return")
    assert labels(imported, "balls_01.png") == ("<b>R&D</b>", "balls")
    grid = imported.label.browser.grid
    assert "&lt;b&gt;R&amp;D" in grid.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    imported.press("Right", "Ctrl+Shift+L")
    imported.type(" BOXES")
    imported.press("Return")
    assert labels(imported, "balls_03.png") == ("balls", "boxes")


def test_categories_are_added_renamed_recoloured_merged_and_deleted(imported):
    imported.click_button("+ New category")
    imported.type("extra")
    imported.press("Return")
    imported.context_menu(*imported.sidebar_entry("balls"), "Rename")
    imported.type("rounds")
    imported.press("Return")
    imported.context_menu(*imported.sidebar_entry("rounds"), "Change colour")
    imported.dialog.setCurrentColor(QColor("#123456"))
    imported.press("Return")
    imported.context_menu(*imported.sidebar_entry("crosses"), "Merge")
    imported.press("Return")
    imported.click_sidebar("stripes")
    imported.menu("Category", "Delete")
    entries = imported.sidebar.categories.entries
    assert [(one.title, one.count) for one in entries] == [
        ("boxes", 32),
        ("extra", 0),
        ("rounds", 16),
    ]
    assert entries[2].colour == "#123456"
    assert imported.label.browser.heading.text() == "All images"
    imported.press(*["Ctrl+Z"] * 5)
    assert [(one.title, one.count) for one in imported.sidebar.categories.entries] == [
        (name, 16) for name in ("balls", "boxes", "crosses", "stripes")
    ]


def test_a_category_gets_another_key(imported):
    imported.context_menu(*imported.sidebar_entry("stripes"), "Change key")
    imported.press("S", "Return", "S")
    assert labels(imported, "balls_01.png") == ("balls", "stripes")


def test_images_are_removed_restored_and_moved_between_the_sides(imported, grid):
    file = imported.stored()["balls_01.png"].image
    imported.press("Delete")
    assert len(grid.ids) == 63 and file.exists()
    assert imported.name_of(grid.current) == "balls_03.png"
    imported.context_menu(grid, 0, "Move to training")
    assert imported.counts()["Training"] == 33
    imported.click_sidebar("Removed")
    imported.context_menu(grid, 0, "Restore")
    assert imported.counts()["All images"] == 64


def test_filters_combine_and_keep_an_image_while_it_is_edited(imported, grid):
    imported.click_sidebar("Training")
    imported.click_sidebar("boxes")
    assert [imported.name_of(image) for image in grid.ids[:2]] == ["boxes_00.png", "boxes_02.png"]
    imported.press("2")
    assert len(grid.ids) == 8
    imported.click_sidebar("Unlabelled")
    assert [imported.name_of(image) for image in grid.ids] == ["boxes_00.png"]


def test_no_key_labels_an_image_that_is_out_of_sight(imported):
    imported.go("train")
    imported.press("2", "Delete")
    assert labels(imported, "balls_01.png") == ("balls",)


def test_reopening_resumes_where_the_user_was(imported, grid):
    imported.click_sidebar("crosses")
    imported.click_item(grid, 5)
    current = grid.current
    imported.go("train")
    imported.reopen()
    assert imported.page == "train"
    imported.go("label")
    browser = imported.label.browser
    assert (browser.heading.text(), browser.grid.current) == ("crosses", current)


def test_a_pair_is_added_with_the_text_of_a_file(imported, grid, tmp_path):
    picture("boxes", 90)[0].save(tmp_path / "new.png")
    (tmp_path / "new.txt").write_text("café boxes", "utf-16")
    (tmp_path / "broken.png").write_bytes(b"no image")
    imported.click_button("Add pair…")
    imported.will_choose(tmp_path / "broken.png")
    imported.click_button("Choose an image…")
    assert "broken.png" in imported.dialog.problem.text()
    assert not imported.dialog.confirm.isEnabled()
    imported.will_choose(tmp_path / "new.png")
    imported.click_button("Choose an image…")
    imported.will_choose(tmp_path / "new.txt")
    imported.click_button("Read a text file…")
    imported.click_button("Add")
    assert imported.name_of(grid.current) == "new.png"
    assert imported.stored()["new.png"].text == "café boxes"
