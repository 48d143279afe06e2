from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from dtgui.project.content.edits import remove_label, set_text
from tests.gui.driver import LEFT


def edit(app, change, *arguments):
    app.session.edit(change, *arguments)
    app.settle()


def test_suggestions_are_judged_by_key_or_by_page_and_counted_in_evaluate(trained):
    held_out = trained.label.browser.grid.ids[:32]
    for category in (2, 3, 4):
        edit(trained, remove_label, held_out, category)
    trained.click_sidebar("stripes")
    trained.click_button("Suggest more")
    grid = trained.label.suggestions.grid
    names = [trained.name_of(image) for image in grid.ids]
    assert 8 <= len(names) < 14 and all(name.startswith("stripes") for name in names[:4])
    assert grid.caption(0, trained.session.rows.get(grid.ids[0])).figure.endswith("%")
    trained.press("Return", "Backspace", "4")
    records = [trained.stored()[name] for name in names[:3]]
    assert [one.labels for one in records] == [("stripes",), (), ("stripes",)]
    assert {origin.kind for one in records for origin in one.origins.values()} == {"suggested"}
    trained.press("Ctrl+Right")
    assert not {trained.name_of(image) for image in grid.ids} & set(names[:3])
    trained.press("Backspace")
    accepted = len(grid.ids) - 1 + 2
    trained.click_button("Accept the rest")
    trained.click_button("Back to the images")
    trained.click_sidebar("All images")
    trained.go("evaluate")
    assert (
        f"{accepted} of the {8 + accepted} labels scored came from accepted"
        in trained.evaluate.headline.caveats.text()
    )


def test_a_topic_shows_words_and_the_images_that_go_with_them(trained):
    trained.go("fill")
    trained.click_tab(trained.fill.tabs.bar, "Advanced")
    topics = trained.fill.topics
    trained.click_item(topics.list, 1)
    words, grid = topics.poles[0]
    text = trained.stored()[trained.name_of(grid.ids[0])].text
    assert set(text.split()) & {chip.title for chip in words.chips}
    trained.click(words.chips[0])
    assert trained.label.words.grid.isVisible()


def test_a_misplaced_caption_is_listed_and_can_be_mended_there(trained):
    stripes = trained.label.browser.grid.ids[24]
    edit(trained, set_text, stripes, "round balls")
    trained.go("review")
    trained.click_tab(trained.review.tabs.bar, "Odd captions")
    grid = trained.review.captions.grid
    assert stripes in grid.ids[:2]
    trained.click_item(grid, grid.ids.index(stripes))
    assert trained.review.inspector.editor.toPlainText() == "round balls"


def test_a_wrong_label_is_doubted(trained):
    trained.press("End", "4", "1")
    wrong = trained.label.browser.grid.current
    trained.go("review")
    trained.click_tab(trained.review.tabs.bar, "Doubtful labels")
    assert wrong in trained.review.labels.grid.ids[::2]


def test_the_lasso_labels_what_it_encloses(trained):
    trained.go("map")
    canvas = trained.map.canvas
    layout, middle = canvas.scene.layout, canvas.width() // 2
    xs, _ = canvas.viewpoint.to_screen(*layout.points.T)
    corners = [
        QPoint(1, 1),
        QPoint(middle, 1),
        QPoint(middle, canvas.height()),
        QPoint(1, canvas.height()),
    ]
    QTest.mousePress(canvas, LEFT, pos=corners[0])
    for corner in corners[1:]:
        trained.move_pointer(canvas, corner, LEFT)
    QTest.mouseRelease(canvas, LEFT, Qt.KeyboardModifier.NoModifier, corners[-1])
    trained.settle()
    enclosed = layout.ids[xs < middle + 1].tolist()
    assert 0 < len(enclosed) < 64 and canvas.selected == enclosed
    trained.press("Ctrl+Shift+L")
    trained.type("west")
    trained.press("Return")
    assert trained.counts()["west"] == len(enclosed)


def test_the_map_zooms_to_thumbnails_and_follows_the_metric_and_the_sidebar(trained):
    trained.go("map")
    canvas = trained.map.canvas
    learned = canvas.scene.layout.points
    trained.press("+", "+")
    assert canvas.frame.viewpoint.zoom > 1.9 and canvas.frame.thumbnails
    trained.pick(trained.map.run_box, "Euclidean (ED)")
    assert abs(canvas.scene.layout.points - learned).max() > 0.05
    trained.click_sidebar("boxes")
    trained.press("Ctrl+7", "Ctrl+A")
    assert [trained.name_of(image)[:5] for image in canvas.selected] == ["boxes"] * 16
