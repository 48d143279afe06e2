from tests.made_up import read_table, write_collection, write_table


def test_the_previews_counts_are_the_imports(app, tmp_path):
    table = write_collection(tmp_path / "shapes", per_category=1)
    (tmp_path / "shapes" / "broken.png").write_bytes(b"no image")
    rows = read_table(table)
    write_table(table, [*rows, rows[0] | {"image": "broken.png", "labels": "shards"}])
    app.drop([table])
    assert app.dialog.summary.text() == "4 image/text pairs · 4 categories · 1 skipped"
    assert app.dialog.skipped.rows[0][0] == "broken.png"
    app.click_button("Import")
    assert (app.counts()["All images"], len(app.session.overview.categories)) == (4, 4)


def test_import_can_be_pressed_while_the_files_are_counted(app, tmp_path):
    app.drop([write_collection(tmp_path / "shapes", per_category=1)])
    dialog = app.dialog
    dialog._check = lambda scan, check=dialog._check: (check(scan), dialog.confirm.click())
    dialog._read()
    app.settle()
    assert app.counts()["All images"] == 4


def test_files_of_which_none_can_be_read_are_nothing_to_import(app, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"no image")
    app.drop([tmp_path / "broken.png"])
    assert app.dialog.skipped.isVisible() and not app.dialog.confirm.isEnabled()
    app.click_button("Cancel")
