import shutil

from PIL import Image, ImageOps

from dtgui.project.content import edits
from dtgui.project.content.label_groups import add_group
from tests.project.looking import category, ids

FIX, FINE = "Ctrl+Shift+Return", "Ctrl+Shift+Backspace"


def edit(app, change, *arguments):
    app.session.edit(change, *arguments)
    app.settle()


def visit(app, title):
    app.go("label")
    app.go("review")
    app.click_tab(app.review.tabs.bar, title)


def test_a_caption_is_edited_or_found_fine_until_it_changes(trained):
    first, second = ids(trained.project, "stripes_01", "stripes_03")
    for image in (first, second):
        edit(trained, edits.set_text, image, "round balls")
    visit(trained, "Odd captions")
    grid = trained.review.captions.grid
    assert not trained.button("This is fine").isEnabled()
    trained.click_item(grid, grid.ids.index(first))
    trained.click_button("Edit the caption")
    trained.type("parallel stripes")
    trained.press("Esc")
    assert trained.stored()["stripes_01.png"].text == "parallel stripes"
    trained.click_item(grid, grid.ids.index(second))
    trained.click_button("This is fine")
    assert second not in grid.ids
    trained.press("Ctrl+Z")
    assert second in grid.ids
    trained.press("Ctrl+Shift+Z")
    trained.reopen()
    visit(trained, "Odd captions")
    assert second not in trained.review.captions.grid.ids
    edit(trained, edits.set_text, second, "square boxes")
    visit(trained, "Odd captions")
    assert second in trained.review.captions.grid.ids


def test_doubtful_labels_are_worked_off_by_keys_in_the_chosen_group(trained):
    project = trained.project
    wrong = ids(project, "stripes_01", "stripes_03")
    edit(trained, edits.remove_label, wrong, category(project, "stripes"))
    # Two neighbours with the same wrong label would vouch for each other.
    mistakes = {"stripes_01.png": "balls", "stripes_03.png": "boxes"}
    for image, name in zip(wrong, mistakes.values(), strict=True):
        edit(trained, edits.add_label, [image], category(project, name))
    visit(trained, "Doubtful labels")
    grid = trained.review.labels.grid
    replaced, fine = map(trained.name_of, grid.ids[::2])
    assert sorted(trained.session.selection.meant().ids) == wrong
    trained.click_item(grid, 1)
    assert trained.button("Replace with “stripes”").isEnabled()
    trained.press(FIX, FINE)
    stored = trained.stored()
    assert (stored[replaced].labels, stored[fine].labels) == (("stripes",), (mistakes[fine],))
    assert not grid.isVisible()
    trained.press("Ctrl+Z", "Ctrl+Z")
    assert sorted(grid.ids[::2]) == wrong and grid.isVisible()
    trained.session.choose_group(add_group(project, "size", multiple=False))
    trained.settle()
    assert grid.ids == []


def test_removing_copies_asks_first_and_keeps_their_labels(imported, tmp_path):
    stored = imported.stored()
    shutil.copy(stored["boxes_02.png"].image, tmp_path / "copy.png")
    with Image.open(stored["balls_04.png"].image) as image:
        ImageOps.mirror(image).save(tmp_path / "flipped.png", optimize=True)
    imported.drop([tmp_path / "copy.png", tmp_path / "flipped.png"])
    imported.click_button("Import")
    visit(imported, "Near-duplicates")
    grid = imported.review.duplicates.grid
    names = [imported.name_of(image) for image in grid.ids]
    assert names == ["balls_04.png", "flipped.png", "boxes_02.png", "copy.png"]
    imported.click_item(grid, 3)
    imported.click_button("Keep this copy…")
    passed = "Labels: “boxes”. Text: “square green boxes”"
    assert imported.dialog.table.rows == [("boxes_02.png", "copy.png", passed)]
    imported.press("Esc")
    assert len(imported.stored()) == 66
    imported.press(FIX)
    imported.click_button("Remove 1 copy")
    assert imported.stored()["copy.png"].labels == ("boxes",)
    imported.click_button("Remove all…")
    imported.press("Return")
    assert {"boxes_02.png", "flipped.png"}.isdisjoint(imported.stored())
    imported.press("Ctrl+Z", "Ctrl+Z")
    assert (len(imported.stored()), len(grid.ids)) == (66, 4)
