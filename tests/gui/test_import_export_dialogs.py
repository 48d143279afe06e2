import shutil

import pytest

from dtgui.gui.preferences import projects_folder
from dtgui.workflow.export.catalogue import EXPORTS
from tests.made_up import picture, write_collection, write_table


def save(folder, category, number):
    folder.mkdir(parents=True, exist_ok=True)
    picture(category, number)[0].save(folder / f"{category}{number}.png")
    return f"{category}{number}.png"


def test_a_dropped_folder_is_previewed_and_becomes_a_project(app, tmp_path):
    write_collection(tmp_path / "shapes", per_category=2)
    (tmp_path / "shapes" / "images" / "broken.png").write_bytes(b"no image")
    app.drop([tmp_path / "shapes"])
    assert app.dialog.summary.text().startswith("8 image/text pairs")
    assert app.dialog.pairs.item(0).text().startswith("round red balls")
    app.click_button("Import")
    assert (app.project.folder, app.counts()["All images"]) == (projects_folder() / "shapes", 8)
    app.click_button("Show skipped files")
    assert app.dialog.table.rows[0][0] == "broken.png"


def test_calling_off_the_first_import_leaves_no_project(app, tmp_path):
    app.drop([write_collection(tmp_path / "shapes", per_category=1)])
    app.click_button("Cancel")
    assert app.window.welcome.isVisible() and not list(projects_folder().iterdir())


def test_subfolders_become_categories_on_request(app, tmp_path):
    for category in ("balls", "boxes"):
        save(tmp_path / "photos" / category, category, 1)
    app.will_choose(tmp_path / "photos")
    app.click_button("Choose a folder…")
    app.click_button("Subfolders are categories")
    app.click_button("Import")
    assert app.stored()["boxes1.png"].labels == ("boxes",)
    assert "No image has text" in app.notices


def test_columns_that_read_two_ways_are_asked_about(app, tmp_path):
    rows = [
        {"a": save(tmp_path, "balls", n), "b": save(tmp_path, "boxes", n), "text": f"number {n}"}
        for n in range(3)
    ]
    app.drop([write_table(tmp_path / "table.csv", rows)])
    dialog = app.dialog
    assert dialog.columns.question.isVisible() and not dialog.confirm.isEnabled()
    app.pick(dialog.columns.boxes["image"], "b")
    app.click_button("Import")
    assert {name: one.text for name, one in app.stored().items()} == {
        f"boxes{n}.png": f"number {n}" for n in range(3)
    }


def test_a_column_that_is_chosen_as_labels_is_no_longer_the_text(app, tmp_path):
    rows = [{"image": save(tmp_path, kind, 1), "type": kind} for kind in ("balls", "boxes")]
    app.drop([write_table(tmp_path / "table.csv", rows)])
    app.dialog.tabs.show_view(app.dialog.columns)
    app.pick(app.dialog.columns.boxes["labels"], "type")
    app.click_button("Import")
    stored = app.stored()["balls1.png"]
    assert (stored.text, stored.groups) == ("", {"type": ("balls",)})


def test_a_pair_from_a_web_page_says_which(app, tmp_path):
    picture("balls", 1)[0].resize((300, 220)).save(tmp_path / "ball.png")
    (tmp_path / "page.html").write_text(
        '<title>All about balls</title><img src="ball.png" alt="A red ball">'
    )
    app.drop([tmp_path / "page.html"])
    app.click_button("Import")
    assert "All about balls" in app.label.inspector.page.text()


def test_importing_again_adds_only_what_is_new_and_keeps_edits(app, tmp_path):
    write_collection(tmp_path / "shapes", per_category=2)
    app.drop([tmp_path / "shapes"])
    app.click_button("Import")
    app.press("2")
    save(tmp_path / "shapes", "stripes", 50)
    app.menu("File", "Import again")
    assert "Added 1 image; 8 already" in app.notices
    assert app.stored()["balls_00.png"].labels == ("balls", "boxes")


def test_moved_images_are_offered_for_relinking(app, imported_folder, tmp_path):
    shutil.move(imported_folder.parent / "collection", tmp_path / "elsewhere")
    app.open(imported_folder)
    assert "64 images missing" in app.notices
    app.will_choose(tmp_path)
    app.click_button("Choose a folder…")
    assert not app.notices and all(one.image.exists() for one in app.stored().values())


def test_the_language_and_the_held_out_share_are_settings(imported):
    imported.menu("File", "Project settings")
    imported.pick(imported.dialog.language, "German")
    imported.dialog.share.setValue(50)
    imported.click_button("Apply")
    assert (imported.session.overview.language, imported.session.overview.held_out_share) == (
        "german",
        0.5,
    )


@pytest.mark.parametrize("kind", EXPORTS)
def test_each_export_writes_each_of_its_file_types(trained, kind, user_folders):
    for suffix in EXPORTS[kind].suffixes:
        trained.press("Ctrl+Shift+E")
        trained.click(trained.dialog.kinds[kind])
        if trained.dialog.format.isVisible():
            trained.pick(trained.dialog.format, suffix)
        trained.click_button("Export")
        assert (user_folders / "Documents" / f"project {kind}{suffix}").stat().st_size > 200


def test_an_export_asks_before_it_replaces_and_reports_a_failure(trained, tmp_path):
    (tmp_path / "metric.npz").write_text("precious")
    trained.go("evaluate")
    trained.press("Ctrl+Shift+E")
    trained.dialog.path.setText(str(tmp_path / "nowhere" / "metric.npz"))
    trained.click_button("Export")
    assert "Cannot write" in trained.dialog.problem.text()
    trained.dialog.path.setText(str(tmp_path / "metric.npz"))
    trained.click_button("Export")
    assert (tmp_path / "metric.npz").read_text() == "precious"
    trained.click_button("Replace")
    assert (tmp_path / "metric.npz").read_bytes().startswith(b"PK")


@pytest.mark.parametrize(
    ("typed", "written"), [("~draft", "~draft.npz"), (".", "project metric.npz"), ("x" * 300, "")]
)
def test_an_odd_export_name_is_written_or_refused(trained, user_folders, typed, written):
    trained.go("evaluate")
    trained.press("Ctrl+Shift+E")
    trained.dialog.path.setText(typed)
    trained.click_button("Export")
    assert "".join(one.name for one in (user_folders / "Documents").iterdir()) == written
    assert written or trained.dialog.problem.text()


def test_good_news_goes_when_the_user_moves_on_and_a_warning_stays(trained):
    trained.press("Ctrl+Shift+E", "Return")
    trained.window.notices.warn("Mind this.")
    assert "Exported" in trained.notices
    trained.go("train")
    assert trained.notices == "Mind this."
