from tests.made_up import picture, read_table, write_collection, write_table
from tests.project.looking import collection, draw


def test_importing_again_shows_what_changes_and_waits_for_a_yes(app, tmp_path):
    table = write_collection(tmp_path / "shapes", per_category=1)
    app.drop([table])
    app.click_button("Import")
    write_table(table, read_table(table)[1:])
    for answer, images in (("Cancel", 4), ("Apply changes", 3)):
        app.menu("File", "Import again")
        assert app.dialog.table.rows == [("Taken out", "balls_00.png", "round red balls", "")]
        app.click_button(answer)
        assert len(app.stored()) == images
    assert "1 no longer in the sources" in app.notices


def test_several_label_columns_can_be_chosen_and_a_lost_one_is_asked_about(app, tmp_path):
    table = write_collection(tmp_path / "shapes", per_category=1)
    write_table(table, [row | {"size": "L", "colour": "red"} for row in read_table(table)])
    app.drop([table])
    app.click_button("Import")
    app.drop([table])
    choosing = app.dialog
    choosing.tabs.show_view(choosing.columns)
    for option in ("size", "Add colour"):
        app.pick(choosing.columns.boxes["labels"], option)
    app.click_button("Import")
    assert "4 categories will go" in app.dialog.caution.text()
    app.click_button("Cancel")
    assert app.dialog is choosing and app.stored()["balls_00.png"].labels == ("balls",)
    app.click_button("Import")
    app.click_button("Apply changes")
    assert app.dialog is None
    assert app.stored()["balls_00.png"].groups == {"size": ("L",), "colour": ("red",)}


def test_on_opening_new_files_are_offered_and_one_click_imports_them(app, tmp_path):
    app.drop([draw(tmp_path / "photos" / "a.png", 0).parent])
    app.click_button("Import")
    draw(tmp_path / "photos" / "june" / "b.png", 1)
    app.reopen()
    assert "Found 1 new picture since the last import." in app.notices
    app.click_button("Import")
    assert (len(app.stored()), "Found" in app.notices) == (2, False)


def test_the_same_click_labels_the_new_pictures(trained):
    table = collection(trained.project) / "pairs.csv"
    picture("stripes", 90)[0].save(table.with_name("new.png"))
    write_table(table, [*read_table(table), {"image": "new.png"}])
    trained.reopen()
    trained.click_button("Import and label")
    assert trained.stored()["new.png"].labels == ("stripes",)
