from pathlib import Path
from types import SimpleNamespace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDesktopServices, QDrag
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dtgui.gui import desktop
from dtgui.gui.widgets.images import grid as grid_module
from tests.made_up import read_table

CONTROL = Qt.KeyboardModifier.ControlModifier


def select_two(app):
    grid = app.label.browser.grid
    app.click_item(grid, 0)
    app.click_item(grid, 2, held=CONTROL)
    return [app.stored()[app.name_of(image)].image for image in grid.selected_ids()]


def files_of(carried):
    return [Path(url.toLocalFile()) for url in carried.urls()]


def test_sidecars_of_a_filter_are_previewed_then_written(imported):
    folder = imported.stored()["balls_00.png"].image.parent
    (folder / "balls_03.xmp").write_text("<damaged")
    imported.click_sidebar("balls")
    imported.press("Ctrl+Shift+X")
    dialog = imported.dialog
    assert dialog.table.rows[0] == ("balls_03.xmp", "Skipped", "Not valid XMP.")
    imported.pick(dialog.naming, "Named a.xmp, as Lightroom does")
    assert dialog.table.rows[1] == ("balls_00.xmp", "New", "+ labels: balls")
    assert len(list(folder.glob("*.xmp"))) == 1
    imported.click_button("Write 15 sidecars")
    assert len(list(folder.glob("balls_??.xmp"))) == 16 == len(list(folder.glob("*.xmp")))
    assert len(dialog.table.rows) == 1  # it stays open, to show what it could not write
    imported.click_button("Close")
    imported.press("Ctrl+Shift+E")
    imported.click_button("Write sidecars…")
    assert "15 already up to date" in imported.dialog.summary.text()
    assert not imported.dialog.confirm.isEnabled()
    imported.pick(imported.dialog.scope, "All 64 images")
    imported.click_button("Write 48 sidecars")
    assert imported.dialog.summary.text().startswith("Wrote 48 sidecars")


def test_labels_go_into_copies_which_follow_a_correction(imported, tmp_path):
    def copy():
        imported.press("Ctrl+Shift+C")
        imported.pick(imported.dialog.scope, "16 images (balls)")  # the list keeps a corrected one
        imported.dialog.path.setText(str(tmp_path / "out"))
        imported.click(imported.dialog.with_labels)
        imported.click_button("Copy")
        return [b"labels|balls" in path.read_bytes() for path in (tmp_path / "out").iterdir()]

    imported.click_sidebar("balls")
    assert copy() == [True] * 16
    imported.click_item(imported.label.browser.grid, 0)
    imported.press("1")
    assert copy() == [True] * 15
    imported.press("Ctrl+Shift+X")
    imported.click(*imported.dialog.labels.groups.values())
    assert imported.dialog.summary.text().startswith("No sidecar is needed")
    imported.click_button("Cancel")


def test_a_selection_is_copied_to_folders_and_exported(trained, tmp_path):
    files = select_two(trained)
    trained.press("Ctrl+Shift+C")
    trained.will_choose(tmp_path / "out")
    trained.click_button("Browse…")
    trained.pick(trained.dialog.subfolders, "A folder for each category of “labels”")
    trained.click_button("Copy")
    assert sorted((tmp_path / "out").glob("*/*")) == [
        tmp_path / "out/balls" / f.name for f in files
    ]
    assert "Copied 2 files." in trained.notices
    trained.press("Ctrl+Shift+E")
    assert (trained.dialog.kind, trained.dialog.scope.currentText()) == (
        "labels",
        "2 selected images",
    )
    trained.click(trained.dialog.kinds["neighbours"])
    trained.click(trained.dialog.names)
    trained.dialog.count.setValue(3)
    for suffix in (".xlsx", ".csv"):
        trained.dialog.path.setText(str(tmp_path / f"n{suffix}"))
        assert trained.dialog.format.currentText() == suffix
    trained.click_button("Export")
    named = [row["image_in_source"] for row in read_table(tmp_path / "n.csv")]
    assert named == [f"images/{file.name}" for file in files for _ in range(3)]


def test_files_leave_by_the_clipboard_and_by_a_drag(imported, monkeypatch):
    dragged, shown, grid = [], [], imported.label.browser.grid

    class Drag(QDrag):
        def exec(self, _):
            dragged.append(self.mimeData())

    monkeypatch.setattr(grid_module, "QDrag", Drag)
    monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: shown.append(url.toLocalFile()))
    files = select_two(imported)
    imported.press("Ctrl+C")
    assert files_of(QApplication.clipboard().mimeData()) == files
    QApplication.clipboard().clear()
    start = imported.place_of(grid, 0)
    QTest.mousePress(grid.viewport(), Qt.MouseButton.LeftButton, pos=start)
    for step in (5, 40, 60):
        imported.move_pointer(grid.viewport(), start + QPoint(step, 0), Qt.MouseButton.LeftButton)
    QTest.mouseRelease(grid.viewport(), Qt.MouseButton.LeftButton, pos=start)
    assert files_of(dragged[0]) == files
    imported.drop(dragged[0])
    assert imported.dialog is None  # dropped on its own window, it starts no import
    imported.context_menu(grid, 0, "Show in folder")
    assert list(map(Path, shown)) == [files[0].parent]


def test_handing_on_starts_with_the_scope_whatever_a_page_happens_to_show(trained):
    def first_choice():
        trained.press("Ctrl+Shift+E")
        choice = trained.dialog.scope.currentText()
        trained.click_button("Cancel")
        return choice

    trained.click_item(trained.label.browser.grid, 0)
    assert first_choice() == "All 64 images"
    trained.go("compare")
    assert first_choice() == "All 64 images"
    trained.click_sidebar("balls")
    assert first_choice() == "Only balls"
