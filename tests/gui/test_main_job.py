"""A newcomer's path, on the real sample."""

import shutil
import subprocess
import sys

import numpy as np

DISTANCES = """
import sys, dtgui
metric = dtgui.load_metric(sys.argv[1])
print(*(metric.distance(sys.argv[2], other) for other in sys.argv[3:]))
"""


def test_open_the_sample_label_train_compare_evaluate_and_export(app, tmp_path):
    app.click_button("Open the sample")
    unlabelled = app.counts()["Unlabelled"]
    app.press("N", "1")
    assert app.counts()["Unlabelled"] == unlabelled - 1
    assert app.status.saved.text() == "All changes saved"

    app.go("train")
    app.click_button("Train")
    monitor = app.train.monitor
    assert monitor.heading.text() == "DT-Cos is ready"
    assert "Extracting features" in [stage for _, stage, _ in monitor.stages.rows]
    objective = [value for _, value in monitor.chart.series[0].points]
    assert len(objective) > 5 and objective[-1] < objective[0]
    assert monitor.chart_title.text() == "OBJECTIVE OF DT-COS"  # and not of its control

    app.click_button("Compare")
    left, right = app.compare.sides
    assert (left.run_box.currentText(), right.run_box.currentText()) == (
        "Euclidean (ED)",
        "DT-Cos",
    )
    neighbour = right.grid.ids[2]
    app.click_item(right.grid, 2)
    assert app.compare.query.ids == (neighbour,)
    hits = app.compare.comparison.sides[1].hits[:4]
    stored = app.stored()
    files = [stored[app.name_of(image)].image for image in (neighbour, *(hit.id for hit in hits))]
    copies = [shutil.copy(file, tmp_path) for file in files]

    app.go("evaluate")
    euclidean, learned = app.evaluate.evaluation.without_controls
    assert learned.nn_error.mean < 0.95 * euclidean.nn_error.mean
    assert app.evaluate.table.rowCount() == len(app.sidebar.categories.entries) + 2  # and the means

    app.click_button("Export…")
    app.dialog.path.setText(str(tmp_path / "metric.npz"))
    app.click_button("Export")
    assert "Exported" in app.notices

    folder = app.project.folder
    app.menu("File", "Close project")
    shutil.rmtree(folder)
    command = [sys.executable, "-c", DISTANCES, tmp_path / "metric.npz", *copies]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    np.testing.assert_allclose(
        [float(one) for one in printed.split()], [hit.value for hit in hits], atol=1e-4
    )
