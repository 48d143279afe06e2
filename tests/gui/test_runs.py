from PySide6.QtCore import Qt

from dtgui.project.content.edits import add_label, remove_label


def _train_as(app, name, method):
    app.go("train")
    app.pick(app.train.form.method_box, method)
    app.click(app.train.form.name)
    app.type(name)
    app.click_button("Train")


def test_any_two_runs_are_told_apart_and_evaluated_side_by_side(trained):
    _train_as(trained, "mine", "CCA")
    assert not trained.train.form.name.text()
    table = trained.train.runs.table
    trained.click_item(table, 0)
    trained.click_item(table, 1, held=Qt.KeyboardModifier.ControlModifier)
    trained.click_button("Differences…")
    assert ("Method", "DT-Cos", "CCA") in trained.dialog.table.rows
    trained.click_button("Evaluate both")
    scores = trained.evaluate.table
    assert [scores.horizontalHeaderItem(at).text() for at in (3, 4)] == ["DT-Cos", "mine"]
    assert "DT-Cos" in trained.evaluate.headline.summary.text()


def test_a_run_is_renamed_and_the_form_says_what_that_name_would_replace(trained):
    trained.go("train")
    trained.click_item(trained.train.runs.table, 0)
    trained.click_button("Rename…")
    trained.type("first try")
    trained.press("Return")
    assert trained.status.active.text().startswith("first try")
    trained.click(trained.train.form.name)
    trained.type("First try")
    assert "replaces the run “first try”" in trained.train.readiness.text()


def test_a_label_group_is_learned_from_when_ticked_and_evaluate_marks_it(trained):
    trained.go("train")
    trained.click_button("The pictures and their text")
    assert "32 images, without text" in trained.train.readiness.text()
    trained.click_button("The labels in “labels”")
    trained.click_button("Train")
    trained.go("evaluate")
    assert trained.evaluate.table.horizontalHeaderItem(4).text() == "Learned labels †"
    assert "categories were taught" in trained.evaluate.headline.caveats.text()


def test_the_list_sets_no_figures_of_different_days_side_by_side(trained):
    trained.session.edit(remove_label, trained.label.browser.grid.ids[:3], 1)
    trained.session.edit(add_label, trained.label.browser.grid.ids[:2], 2)
    _train_as(trained, "later", "CCA")
    listed = {row[0]: row[2] for row in trained.train.runs.table.rows}
    trained.go("evaluate")
    scores = trained.evaluate.evaluation.without_controls
    assert listed == {one.run.name: f"{one.nn_error.mean:.3f}" for one in scores}
