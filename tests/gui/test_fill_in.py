"""The Fill in page, by clicks and keys."""

from dataclasses import replace

import pytest

import dtgui
from dtgui.gui.widgets.images.tile import Caption
from dtgui.project.content.categories import delete_group
from dtgui.project.content.edits import write_text
from dtgui.project.content.images import image_rows
from dtgui.project.content.label_groups import choose_group
from dtgui.project.content.scope import Scope
from dtgui.workflow.curation.predicting import proposals
from tests.made_up import CATEGORIES
from tests.project.looking import rows


@pytest.fixture
def newcomer(app, trained_folder):
    """A trained project without any category, whose held-out images have no text."""
    with dtgui.Project(trained_folder) as project:
        delete_group(project, choose_group(project))
        with project.editing(None) as edit:
            for row in rows(project, "held_out").values():
                write_text(edit, row.id, "")
    app.open(trained_folder)
    app.go("fill")
    return app


def name_categories(app):
    app.click(app.fill.labels.naming.names)
    app.type(", ".join(CATEGORIES))
    app.press("Return")


def labels_of(app, image):
    row, names = rows(app.project)[app.name_of(image)[:-4]], app.session.overview.all_categories
    return [names[one].name for one in row.known]


def test_a_guess_under_one_percent_is_not_shown_as_a_proposal(newcomer):
    app, view = newcomer, newcomer.fill.labels
    name_categories(app)
    every = view.predictions
    confidences = every.confidences.copy()
    confidences[0] = 0.004
    view.show_predictions(replace(every, confidences=confidences))
    view.lists.setCurrentIndex(1)
    [row] = image_rows(app.project, [int(every.images[0])])
    assert row.id in view.grid.ids and view.grid.caption(0, row) == Caption(title="Nothing fits")


def test_typed_names_and_one_slider_label_the_collection_in_one_step(newcomer):
    app, view = newcomer, newcomer.fill.labels
    name_categories(app)
    view.slider.setFocus()
    app.press("End")
    few = len(view.predictions.at_least(0.99))
    app.press("Home")
    assert few < 64 and view.heading.text() == "Accepts 64 images"
    app.click_button("Accept")
    assert (app.counts()["Predicted"], app.counts()["Unlabelled"]) == (64, 0)
    assert all(14 <= app.counts()[name] <= 18 for name in CATEGORIES)
    assert not app.button("Accept").isEnabled()
    app.press("Ctrl+Z")
    assert app.counts()["Unlabelled"] == 64
    app.click_button("Accept")
    app.click_button("Show")
    assert app.page == "label" and len(app.label.browser.grid.ids) == 64
    app.click_item(app.label.browser.grid, 0)
    app.press("F4", "F6")
    app.session.set_scope(Scope())
    app.settle()
    app.click_button("Withdraw")
    assert app.counts()["Unlabelled"] == 63
    app.click_button("Accept")
    app.menu("Predict", "Confirm all")
    assert (app.counts().get("Predicted", 0), app.counts()["Unlabelled"]) == (0, 0)


def test_a_sheet_of_checks_gives_the_slider_its_range(newcomer):
    app, view, sheet = newcomer, newcomer.fill.labels, newcomer.fill.check
    name_categories(app)
    assert "right" not in view.heading.text()
    app.click_button("Check")
    first = sheet.sheet
    for position in (0, 1, 1):
        app.click_item(sheet.grid, position)
    assert len(first) == 24 and sheet.wrong == {0}
    app.click_button("The rest are right")
    assert app.counts()["Unlabelled"] == 41 and sheet.heading.text().startswith("Sheet 2 of 4")
    app.press("Ctrl+Z")
    assert sheet.sheet == first and app.counts()["Unlabelled"] == 64
    app.press("Shift+Return")
    app.click_button("Stop checking")
    assert view.heading.text().endswith("), from your 24 checks")
    assert view.predictions.at_least(view.slider.value() / 100).accuracy.share >= 0.95


def test_the_scope_is_obeyed_and_new_images_are_labelled_and_offered_for_a_check(newcomer):
    app, view = newcomer, newcomer.fill.labels
    name_categories(app)
    app.session.set_scope(Scope("training"))
    view.slider.setFocus()
    app.press("Home")
    app.click_button("Accept")
    assert app.counts()["Predicted"] == 32
    app.session.labelling_requested.emit(Scope("held_out"))
    app.settle()
    assert app.counts()["Predicted"] > 56
    assert app.button("Write sidecars…").isEnabled()
    app.click_button("Check “labels”")
    assert all(app.name_of(one.image)[-5] in "13579" for one in app.fill.check.sheet)
    assert len(app.fill.check.sheet) == 24


def test_a_new_group_is_asked_its_kind_and_no_label_is_replaced_in_silence(newcomer):
    app = newcomer
    assert not app.fill.labels.naming.several.isChecked()
    name_categories(app)
    app.go("label")
    app.click_item(app.label.browser.grid, 0)
    app.press("1", "2")
    assert "took “balls” off 1 image" in app.window.notices.messages[0]
    app.click_button("Allow several")
    app.press("1")
    assert sorted(labels_of(app, app.session.selection.current)) == ["balls", "boxes"]
    app.go("fill")
    assert app.fill.labels.several.isChecked() and app.fill.labels.predictions.target.multiple


def test_accepting_from_a_sample_labels_every_image(newcomer, monkeypatch):
    monkeypatch.setattr(proposals, "POOL", 16)
    app, view = newcomer, newcomer.fill.labels
    name_categories(app)
    view.slider.setFocus()
    app.press("Home")
    assert view.heading.text().startswith("Accepts about 64 images") and len(view.grid.ids) == 16
    app.click_button("Accept")
    assert app.counts()["Predicted"] == 64


def test_questions_are_answered_by_key_and_taken_back_by_undo(newcomer):
    app, view = newcomer, newcomer.fill.questions
    name_categories(app)
    app.click_button("Answer questions")

    def asked():
        return view.card.question.text()[9:-2]

    first, proposed, before = view.image, asked(), view.preview
    app.press("N")
    assert view.image == first and asked() != proposed
    second_choice = asked()
    app.press("Y")
    assert labels_of(app, first) == [second_choice] and view.image != first
    assert view.preview is not before and len(view.preview.ids) == 63
    app.press("Ctrl+Z")
    assert (view.image, asked(), labels_of(app, first)) == (first, second_choice, [])
    app.press("Ctrl+Z")
    assert (view.image, asked()) == (first, proposed)
    app.press("Right")
    by_key = view.image
    app.press("2")
    assert labels_of(app, by_key) == ["boxes"] and view.image not in (first, by_key)
    assert view.card._answered.text() == "1 answer so far"
    stranger = view.image
    app.press("Shift+N")
    assert stranger not in view.preview and labels_of(app, stranger) == []
    app.press("Y", "Return", "Y", wait=False)  # faster than the predictions follow
    app.settle()
    assert app.counts()["Unlabelled"] == 60


def test_keywords_are_accepted_into_a_group_of_their_own(newcomer):
    app = newcomer
    app.press("F8")
    app.fill.keywords.slider.setFocus()
    app.press("Home")
    assert "Accepts 32 images with " in app.fill.keywords.heading.text()
    app.click_button("Accept")
    assert app.session.overview.group.name == "keywords" and app.counts()["Predicted"] == 32
    assert app.fill.keywords.heading.text() == "Every image has a text or keywords"
    app.press("F6")
    name_categories(app)
    assert app.session.overview.group.name == "labels"


def test_a_cluster_is_chosen_on_the_map_renamed_and_made_a_category(newcomer):
    app, view = newcomer, newcomer.fill.clusters
    app.click_button("Not sure? Start from clusters")
    view.map.repaint()
    position = next(one for one in view.map.tags if one)
    app.click(view.map, view.map.tags[position].center().toPoint())
    cluster = view.clusters[position]
    assert view.grid.ids == cluster.images and view.name.text() == cluster.name
    app.click(view.name)
    app.press("Ctrl+A")
    app.type("Mine")
    app.click_button("Make a category")
    assert app.counts()["Mine"] == len(cluster.images) == app.counts()["Predicted"] + 6
    app.click_button("Make all categories")
    assert app.counts()["Unlabelled"] == 0
    app.click_button("Go on to Labels")
    assert app.fill.labels.predictions.image_count == 58


def test_each_view_says_what_is_missing(imported):
    for key in ("F6", "F7", "F8", "F9"):
        imported.press(key)
        assert imported.page == "fill" and imported.button("Go to Train")
