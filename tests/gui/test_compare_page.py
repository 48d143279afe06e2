import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QPushButton

from dtgui.project.content import categories
from tests.made_up import picture


@pytest.fixture
def page(trained):
    """Compare, on the first held-out image."""
    trained.press("Return")
    assert trained.page == "compare"
    return trained.compare


def test_an_empty_page_says_what_is_missing_and_leads_there(imported):
    for name in ("compare", "evaluate", "review", "map"):
        imported.go(name)
        shown = [one.text() for one in imported.window.findChildren(QPushButton) if one.isVisible()]
        assert ("Read the images" in shown) == (name != "review")  # odd captions need training
        imported.click_button("Go to Train")
        assert imported.page == "train"


def test_both_sides_show_twelve_neighbours_and_never_the_query(trained, page):
    for side in page.sides:
        assert len(side.grid.ids) == 12 and page.query.ids[0] not in side.grid.ids
        right = sum(trained.name_of(image).startswith("balls") for image in side.grid.ids)
        assert side.tally.text() == f"{right} of 12 share its category"
    assert page.card.exposure.text().startswith("Never trained on")
    assert "balls" in [chip.title for chip in page.card.words.chips]


def test_neighbours_keep_to_the_scope_and_to_what_they_must_share(trained, page):
    def kinds():
        return {trained.name_of(image)[:5] for side in page.sides for image in side.grid.ids}

    trained.pick(page.count, "24 nearest")
    assert len(kinds()) > 1
    trained.pick(page.same, "Same “labels”")
    assert kinds() == {"balls"}
    trained.click_sidebar("boxes")
    assert kinds() == set() and page.sides[0].problem.isVisible() and trained.scope_bar.isVisible()
    trained.pick(page.same, "Any neighbours")
    assert kinds() == {"boxes"}
    trained.click_button("Typical")
    assert trained.name_of(page.query.ids[0]).startswith("boxes")


def test_a_query_that_was_trained_on_says_so(trained):
    trained.click_sidebar("Training")
    trained.press("Return")
    assert trained.compare.card.exposure.text().startswith("Trained on")


def test_back_and_forward_retrace_the_queries(trained, page):
    first = page.query
    trained.click_item(page.sides[0].grid, 3)
    second = page.query
    trained.press("Alt+Left")
    assert page.query == first != second
    trained.press("Alt+Right")
    assert page.query == second and not page.forward.isEnabled()


def test_several_images_query_at_once(trained):
    trained.click_item(trained.label.browser.grid, 2, held=Qt.KeyboardModifier.ShiftModifier)
    trained.press("Ctrl+L")
    page = trained.compare
    assert page.card.title.text() == "The mean of 3 images"
    assert not set(page.query.ids) & set(page.sides[1].grid.ids)


def test_neighbours_can_be_kept_to_held_out_images(trained, page):
    trained.click(page.held_out_only)
    trained.pick(page.count, "24 nearest")
    stored = trained.stored()
    assert [stored[trained.name_of(image)].split for image in page.sides[1].grid.ids] == [
        "test"
    ] * 24


def test_either_side_shows_any_metric(trained, page):
    trained.pick(page.sides[0].run_box, "DT-Cos")
    assert page.sides[0].grid.ids == page.sides[1].grid.ids


def test_hovering_gives_the_rank_on_the_other_side_and_the_shared_words(trained, page):
    left, right = page.sides
    position, image = next(pair for pair in enumerate(right.grid.ids) if pair[1] in left.grid.ids)
    trained.hover(right.grid, position)
    assert left.grid.badges == {image: f"#{left.grid.ids.index(image) + 1}"}
    trained.hover(right.grid, 0)
    assert page.card.landmarks_title.text() == "LANDMARK TEXTS THAT FIT BOTH"
    assert "balls" in [chip.title for chip in page.card.words.chips]
    assert "balls" in page.card.landmarks.texts[0][0]


def test_a_label_fixed_here_changes_the_tally_and_the_figures(trained, page):
    trained.click(page.held_out_only)
    trained.go("evaluate")
    before = trained.evaluate.evaluation
    trained.go("compare")
    right = page.sides[1]
    tally = int(right.tally.text().split()[0])
    trained.click_item(right.grid, 0, held=Qt.KeyboardModifier.ControlModifier)
    trained.press("1", "2")
    assert int(right.tally.text().split()[0]) == tally - 1
    trained.go("evaluate")
    after = trained.evaluate.evaluation
    assert after.scores[1].run == before.scores[1].run
    assert [one.images for one in after.categories] == [7, 9, 8, 8]


def test_an_outside_image_is_dropped_or_pasted(trained, page, tmp_path):
    picture("stripes", 90)[0].save(tmp_path / "outside.png")
    trained.drop([tmp_path / "outside.png"])
    dropped = page.sides[1].grid.ids
    assert page.card.title.text() == "outside.png"
    assert trained.name_of(dropped[0]).startswith("stripes")
    trained.go("label")
    QApplication.clipboard().setImage(QImage(tmp_path / "outside.png"))
    trained.press("Ctrl+V")
    QApplication.clipboard().clear()
    assert (page.card.title.text(), page.sides[1].grid.ids) == ("Pasted image", dropped)
    assert trained.counts()["All images"] == 64


def test_a_broken_query_is_explained(trained, page, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"")
    trained.drop([tmp_path / "broken.jpg"])
    assert "broken.jpg" in page.placeholder.detail.text()
    trained.click_button("Try another")
    assert page.sides[0].grid.isVisible()


def test_leaving_before_the_first_query_is_chosen_does_not_bring_the_page_back(trained):
    trained.press("Ctrl+3", "Ctrl+1", wait=False)
    trained.settle()
    assert trained.page == "label"


def test_long_category_names_do_not_hide_whether_the_query_was_trained_on(trained):
    for category in trained.session.overview.categories:
        trained.session.edit(categories.rename_category, category, f"{category} long name " * 7)
    trained.go("compare")
    exposure = trained.compare.card.exposure
    assert exposure.width() >= exposure.fontMetrics().horizontalAdvance(exposure.text())


def test_a_page_that_waits_for_a_metric_says_whether_one_is_coming(imported):
    title = imported.compare.placeholder.title
    imported.press("Ctrl+T", "Ctrl+3", wait=False)
    assert title.text() == "Training is under way"
    imported.press("Ctrl+.")
    assert title.text() == "The images must be read first"
