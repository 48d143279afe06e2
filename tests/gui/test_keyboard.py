from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication


def test_enter_presses_the_button_or_chip_that_has_the_focus(imported):
    imported.label.inspector.chips.chips[1].setFocus()
    before = imported.counts()["boxes"]
    imported.press("Return")
    assert abs(imported.counts()["boxes"] - before) == 1
    imported.sidebar.new_category.setFocus()
    imported.press("Return")
    assert imported.dialog.windowTitle() == "New category"


def test_enter_on_cancel_cancels(imported):
    imported.press("Ctrl+Shift+N")
    imported.type("unwanted")
    imported.dialog.dismiss.setFocus()
    imported.press("Return")
    assert imported.dialog is None and "unwanted" not in imported.counts()


def test_no_dialog_opens_with_the_focus_on_cancel(trained):
    for opening in ("Ctrl+Shift+D", "Ctrl+Shift+E", "Ctrl+,", "Ctrl+Shift+L"):
        trained.press(opening)
        assert not trained.dialog.dismiss.hasFocus(), opening
        trained.press("Escape")


def test_a_second_enter_does_not_cancel_an_import(app, imported_folder):
    app.drop([imported_folder.parent / "collection"])
    app.press("Return", "Return", wait=False)
    app.settle()
    assert app.counts()["All images"] == 64


def test_escape_leaves_fields_search_results_and_suggestions(trained):
    grid = trained.label.browser.grid
    trained.press("Ctrl+F", "Escape")
    assert grid.hasFocus()
    trained.press("Ctrl+F")
    trained.type("balls")
    trained.press("Return")
    assert trained.label.words.isVisible()
    trained.press("Escape")
    assert grid.hasFocus()
    trained.click_sidebar("boxes")
    trained.press("Ctrl+G")
    assert trained.label.suggestions.isVisible()
    trained.press("Escape")
    assert grid.hasFocus()


def test_the_search_field_takes_pasted_words_and_pasted_images(trained):
    QApplication.clipboard().setText("balls")
    trained.press("Ctrl+F", "Ctrl+V")
    assert trained.top_bar.search.text() == "balls"
    QApplication.clipboard().setImage(QImage(str(trained.stored()["balls_01.png"].image)))
    trained.press("Ctrl+V")
    QApplication.clipboard().clear()
    assert trained.page == "compare" and trained.compare.card.title.text() == "Pasted image"
