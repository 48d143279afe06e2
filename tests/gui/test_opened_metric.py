"""A metric file in a project that has no text."""

from pathlib import Path

import dtgui
from tests.made_up import CATEGORIES, picture, write_table


def test_a_dropped_model_serves_every_page(app, trained_once, tmp_path):
    with dtgui.Project(trained_once, "read") as project:
        dtgui.export(project, tmp_path / "shapes.npz", "model")
    rows = []
    for category in CATEGORIES:
        for number in range(8):
            picture(category, number, seed=1)[0].save(tmp_path / f"{category}_{number}.png")
            rows.append({"image": f"{category}_{number}.png", "labels": category * (number > 1)})
    app.drop([write_table(tmp_path / "new.csv", rows), tmp_path / "shapes.npz"])
    app.click(app.dialog.confirm)
    assert "Opened the metric “shapes”" in app.notices
    assert app.session.overview.active.name == "shapes"
    app.go("compare")
    assert all(len(side.grid.ids) for side in app.compare.sides)
    for page in ("evaluate", "fill", "map", "review", "train"):
        app.go(page)
    assert app.evaluate.evaluation.labelled == 24
    app.press("F8")
    assert app.button("Go to Label")
    app.click_tab(app.fill.tabs.bar, "Advanced")
    assert app.fill.topics.placeholder.title.text() == "No image has text"

    (tmp_path / "cut.npz").write_bytes((tmp_path / "shapes.npz").read_bytes()[:999])
    app.will_choose(tmp_path / "cut.npz")
    app.menu("Metric", "Open…")
    assert "damaged or cut short" in app.notices
    assert [run.name for run in app.session.overview.runs] == ["ed-classic", "shapes"]

    app.will_choose(Path(__file__).parents[1] / "fixtures" / "project1-metric1" / "metric.npz")
    app.menu("Metric", "Open…")
    app.click_button("Compare")
    assert "cannot tell what it was trained on" in app.compare.card.exposure.text()
