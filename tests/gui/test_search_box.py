import pytest
from PySide6.QtCore import QPointF, Qt

from dtgui import Recipe, train
from dtgui.project.content.edits import remove_label, set_text


def search(app, words):
    app.press("Ctrl+F")
    app.type(words)
    app.press("Return")
    return app.label.words


def kinds(app, ids):
    return [app.name_of(image).split("_")[0] for image in ids]


def test_words_find_images_that_have_no_text_and_unknown_words_are_named(trained):
    for image in trained.label.browser.grid.ids[:32]:
        trained.session.edit(set_text, image, "")
    view = search(trained, "Stripe zebra")
    trained.click_sidebar("Held out")
    assert set(kinds(trained, view.grid.ids)) == {"stripes"}
    assert all(trained.session.rows.get(image).held_out for image in view.grid.ids)
    assert "“zebra”" in view.note.text()
    narrowed = len(view.grid.ids)
    trained.click(view.chips.chips[0])
    assert len(view.grid.ids) == narrowed + 8


def test_the_box_finds_names_and_texts_before_any_training(imported):
    view = search(imported, "_03")
    assert len(view.grid.ids) == 4 and "own words" in view.note.text()
    assert imported.button("Search with SigLIP 2 (1.5 GB)")
    assert [len(search(imported, name).grid.ids) for name in ("balls_1", "balls_10")] == [6, 1]


def test_filters_in_the_sentence_are_chips_that_can_be_taken_off(trained):
    view = search(trained, "round balls without red")
    assert [chip.title for chip in view.chips.chips] == ["balls", "Without red"]
    assert view.count.text() == "12 matches"
    trained.click(view.chips.chips[1])
    assert (trained.top_bar.search.text(), view.count.text()) == ("round balls", "16 matches")


def test_a_box_drawn_in_the_viewer_searches_by_that_part(trained, qtbot):
    trained.press("Space")
    trained.click_button("Search by a part")
    picture = trained.dialog.picture
    start, end = (picture.area.topLeft() + QPointF(5, 5)).toPoint(), picture.area.center().toPoint()
    qtbot.mousePress(picture, Qt.MouseButton.LeftButton, pos=start)
    trained.move_pointer(picture, end, Qt.MouseButton.LeftButton)
    qtbot.mouseRelease(picture, Qt.MouseButton.LeftButton, pos=end)
    trained.settle()
    view = trained.label.words
    assert view.query.like[0].box == pytest.approx((0, 0, 0.5, 0.5), abs=0.02)
    assert view.grid.isVisible() and view.chips.chips[0].title.startswith("Like a part")


def test_the_general_model_alone_serves_find_similar(colour_tower, imported):
    imported.context_menu(imported.label.browser.grid, 0, "Find similar")
    imported.click_button("Read the images")
    left, right = imported.compare.sides
    assert len(right.grid.ids) == 12 and not left.isVisible()
    imported.go("evaluate")
    assert not imported.evaluate.rival_box.isVisible()
    imported.click_button("Go to Train")
    assert imported.page == "train"


def test_all_matches_are_labelled_by_one_key_and_the_weaker_results_are_not(trained):
    trained.session.edit(remove_label, trained.label.browser.grid.ids, 4)
    view = search(trained, "stripes")
    matches = list(view.grid.ids)
    trained.click_button("Show more")
    assert view.grid.ids[: len(matches)] == matches and len(view.grid.ids) == 64
    trained.click_button("Select all matches")
    trained.press("4")
    assert trained.counts()["stripes"] == len(matches) >= 8
    assert len(view.grid.ids) == 64


def test_examples_re_rank_the_results_and_can_be_dropped(trained):
    view = search(trained, "red")
    first = list(view.grid.ids)
    trained.hover(view.grid, 0)
    trained.click(view.results.buttons.unlike)
    assert first[0] not in view.grid.ids
    before = kinds(trained, view.grid.ids)
    trained.click_item(view.grid, before.index("stripes"))
    (liked,) = trained.session.selection.ids
    trained.press("+")
    after = kinds(trained, view.grid.ids)
    assert view.grid.ids[0] == liked and after[1] == "stripes"
    assert after[:8].count("stripes") > before[:8].count("stripes")
    for _ in "12":
        trained.click(view.chips.chips[0])
    assert view.grid.ids == first


def test_more_like_this_begins_a_search_from_any_image(trained):
    trained.context_menu(trained.label.browser.grid, 0, "More like this")
    assert kinds(trained, trained.label.words.grid.ids[:5]) == ["balls"] * 5


def test_the_box_holds_the_words_of_what_is_in_sight(trained):
    box = trained.top_bar.search
    trained.go("evaluate")
    search(trained, "balls")
    assert (trained.page, box.text()) == ("label", "balls")
    trained.go("train")
    assert box.text() == ""
    trained.go("label")
    assert box.text() == "balls"
    trained.press("Ctrl+F", "Backspace")
    assert trained.label.browser.isVisible() and box.hasFocus()


def test_a_project_without_a_run_offers_the_general_model(colour_tower, imported):
    view = search(imported, "czerwony")
    assert "1.5 GB" in view.results.placeholder.detail.text()
    imported.click_button("Read the images")
    assert view.count.text() == "16 matches" and view.grid.isVisible()
    search(imported, "zebra")
    imported.click_button("Show the closest")
    assert view.count.text() == "0 matches" and len(view.grid.ids) == 60


def test_compare_sets_the_general_model_beside_what_was_learned(colour_tower, imported):
    imported.session.edit(train, Recipe("siglip2"))
    imported.settle()
    search(imported, "stripes")
    imported.click_button("Compare")
    page = imported.compare
    general, learned = (side.tally.text() for side in page.sides)
    assert general.startswith("General model alone") and "12 of 12" not in general
    assert learned == "With your texts · 12 of 12 right"
    assert "flatters" in page.card.exposure.text()
    search(imported, "boxes")
    assert (imported.page, page.card.title.text()) == ("compare", "“boxes”")
    imported.click_item(page.sides[1].grid, 0)
    assert imported.top_bar.search.text() == ""


def test_compare_opens_on_a_typical_query_and_says_which_side_cannot_read(trained):
    trained.go("compare")
    page = trained.compare
    assert "TYPICAL" in page.card.kind.text()
    trained.click_sidebar("Held out")
    assert page.card.kind.text() == "QUERY"  # it was not chosen among these
    trained.click_sidebar("All images")
    search(trained, "balls")
    assert "cannot read words" in page.sides[0].problem.text()
    assert len(page.sides[1].grid.ids) == 12
