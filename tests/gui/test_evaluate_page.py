import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QFileDialog

from dtgui.learners.catalogue import METHODS
from dtgui.project.content import categories, edits
from dtgui.project.content.conditions import Label
from dtgui.project.content.edits import add_label_by_name
from dtgui.project.content.label_groups import add_group
from dtgui.project.content.scope import Scope
from dtgui.project.settings import setting
from dtgui.workflow.training import train


@pytest.fixture
def page(trained):
    trained.go("evaluate")
    return trained.evaluate


def test_the_table_gives_each_category_its_known_examples_and_errors(page):
    cells = [page.table.item(0, column).text() for column in range(8)]
    ed, learned = page.evaluation.with_baseline(page.evaluation.score_of(page.run_box.chosen))
    errors = [str(score.errors[1]) for score in (ed, learned)]
    assert cells == ["balls", "8", "4 + 4", *errors, *learned.gains[1].cells()]


def test_the_number_of_draws_is_a_setting_of_the_project(trained, page):
    trained.pick(page.draws, "20 draws")
    assert page.evaluation.draws == setting(trained.project, "draws") == 20


def test_tables_and_charts_are_copied_and_saved(trained, page, tmp_path, monkeypatch):
    page.table.setFocus()
    trained.press("Ctrl+C")
    copied = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    assert [copied[0][-1], copied[1][0], copied[-1][0]] == ["p", "balls", "mAP"]
    starts = {"csv": b"\xef\xbb\xbflabels,", "md": b"| labels |", "tex": b"% Needs"}
    for suffix, start in (starts | {"svg": b"<?xml", "pdf": b"%PDF", "png": b"\x89PNG"}).items():
        answer = (str(tmp_path / "saved"), suffix)
        monkeypatch.setattr(
            QFileDialog,
            "getSaveFileName",
            lambda *asked, to=answer: (to[0], next(f for f in asked[3].split(";;") if to[1] in f)),
        )
        trained.menu("File", "Save the table" if suffix in starts else "Save the chart")
        assert (tmp_path / f"saved.{suffix}").read_bytes().startswith(start)
    assert all(word in (tmp_path / "saved.svg").read_text() for word in ("stripes", "DT-Cos"))


def test_the_list_of_runs_scores_by_the_chosen_group(trained):
    trained.session.edit(add_group, "side", False)
    trained.settle()
    group = trained.session.overview.groups[-1].id
    trained.session.edit(edits.add_label_by_name, range(1, 25), "first", group)
    trained.session.edit(edits.add_label_by_name, range(25, 65), "last", group)
    trained.session.choose_group(group)
    trained.go("train")
    shown = trained.train.runs.table.sheet()
    trained.go("evaluate")
    evaluation = trained.evaluate.evaluation
    assert shown.header[2] == "NN error by side"
    assert shown.rows[0][2] == f"{evaluation.score_of(evaluation.active).nn_error.mean:.3f}"


def test_a_category_leads_to_its_mistakes_beside_what_misled_them(trained, page):
    trained.pick(page.run_box, "Euclidean (ED)")
    euclidean = page.evaluation.scores[0]
    worst = max(euclidean.errors, key=lambda category: euclidean.errors[category].mean)
    trained.click_item(page.table, worst - 1)
    name, grid = page.mistakes.category.currentText(), page.mistakes.grid
    assert grid.isVisible() and grid.ids
    for mistaken, neighbour in zip(grid.ids[::2], grid.ids[1::2], strict=True):
        assert trained.name_of(mistaken).startswith(name) != trained.name_of(neighbour).startswith(
            name
        )


def test_the_chart_leads_to_mistakes_too(trained, page):
    table = page.table
    middle = table.visualRect(table.model().index(1, 0)).center()
    level = page.chart.mapFromGlobal(table.viewport().mapToGlobal(middle)).y()
    trained.click(page.chart, QPoint(50, level))
    assert page.mistakes.isVisible() and page.mistakes.category.currentText() == "boxes"


def test_the_queries_that_gained_most_open_in_compare(trained, page):
    trained.click_tab(page.tabs.bar, "Gained and lost")
    euclidean, learned = (score.average_precision for score in page.evaluation.without_controls)
    trained.click_item(page.changes.gained, 0)
    trained.press("Return")
    assert trained.compare.query.ids == (
        max(learned, key=lambda one: learned[one] - euclidean[one]),
    )


def test_comparing_all_methods_shows_every_one_and_keeps_the_active_metric(trained):
    trained.go("train")
    trained.pick(trained.train.form.method_box, "CCA")
    trained.click_button("Train")
    trained.press("Ctrl+Shift+B")
    table = trained.evaluate.all_methods
    assert table.isVisible()
    header = {table.horizontalHeaderItem(column).text() for column in range(3, table.columnCount())}
    assert header == {method.title for method in METHODS.values()} | {"Pictures alone"}
    assert {"Mean NN error", "Gain over ED", "Training time", "balls"} <= {
        row.title for row in table.rows
    }
    assert trained.status.active.text().startswith("CCA")


def test_the_landmark_curve_is_drawn_on_request(trained, page):
    trained.click_tab(page.tabs.bar, "Landmark curve")
    trained.click_button("Draw the curve")
    assert page.curve.chart.isVisible()
    assert [series.title for series in page.curve.chart.series] == ["ED", "DT-Cos", "DT-Lin"]
    assert page.curve.chart.series[1].points[-1][0] == 32
    for series in page.curve.chart.series:
        for (_, error), (low, high) in zip(series.points, series.error_bars, strict=True):
            assert low <= error < high


def test_the_landmark_curve_keeps_to_the_sidebars_group_and_scope(trained, page, monkeypatch):
    monkeypatch.setattr(train, "_COUNTS", (5,))
    held_out = trained.label.browser.grid.ids[:32]
    trained.session.edit(add_group, "half", False, done=trained.session.choose_group)
    trained.settle()
    for name, images in (("odd", held_out[1::2]), ("even", held_out[::2])):
        trained.session.edit(add_label_by_name, images, name, trained.session.overview.group_id)
    trained.session.set_scope(Scope(conditions=(Label(1, (1,), negated=True),)))
    trained.menu("Metric", "Landmark curve")
    assert "by “half” on 24 chosen held-out images" in page.curve.note.text()
    assert not page.curve.caution.isVisible()
    trained.click_button("Use all images")
    assert "Drawn for" in page.curve.caution.text()


def test_an_unlabelled_project_gets_a_figure_from_its_texts(trained):
    for name in ("balls", "boxes", "crosses", "stripes"):
        trained.context_menu(*trained.sidebar_entry(name), "Delete")
    trained.go("evaluate")
    assert "text" in trained.evaluate.headline.summary.text()
    trained.click_button("Label held-out images")
    assert trained.label.browser.heading.text() == "Held out"


def test_a_metric_trained_on_everything_has_no_figures_of_its_own(trained):
    trained.go("train")
    trained.click_button("Train on everything")
    trained.click_button("Train")
    trained.go("evaluate")
    assert "has no figures of its own" in trained.evaluate.headline.caveats.text()
    assert not any(score.run.everything for score in trained.evaluate.evaluation.scores)


def test_editing_a_training_text_marks_the_metric_out_of_date(trained):
    trained.click_sidebar("Training")
    trained.click(trained.label.inspector.editor.viewport())
    trained.type(" too")
    trained.go("evaluate")
    assert trained.status.stale.isVisible()
    assert "Out of date" in trained.evaluate.headline.caveats.text()
    trained.press("Ctrl+Z")
    assert not trained.status.stale.isVisible()


def test_long_names_leave_room_for_the_figures_and_the_mistakes(trained, page):
    trained.session.edit(categories.rename_category, 1, "A very long name " * 5)
    trained.session.edit(categories.add_category, "A category without images")
    trained.settle()
    assert page.table.horizontalScrollBar().maximum() == 0
    assert page.table.rows[-1].title == "A category without images"
    trained.click_item(page.table, 0)
    assert page.mistakes.category.width() < page.mistakes.note.width()
