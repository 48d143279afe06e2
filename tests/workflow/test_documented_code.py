"""The manual's code, run as it is printed."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dtgui
from dtgui.cli.main import COMMANDS
from dtgui.learners.transform_graph import OPS
from tests.project.looking import image_file, tables


def _page(name):
    return (Path(__file__).parents[2] / "docs" / name).read_text("utf-8")


def _blocks(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", _page(page), re.DOTALL)


def _run(page, containing, **names):
    exec(next(block for block in _blocks(page) if containing in block), names)
    return names


@pytest.mark.parametrize("method", ["dt-cos", "ed", "kernel-ridge"])
def test_numpy_alone_gives_the_vectors_of_a_metric_file(trained_project, tmp_path, method):
    dtgui.train(trained_project, dtgui.Recipe(method=method))
    dtgui.export(trained_project, tmp_path / "metric.npz")
    metric = dtgui.load_metric(tmp_path / "metric.npz")
    images = [image_file(trained_project, name) for name in ("balls_01", "boxes_03")]
    features = [metric.extractor.extract(image) for image in images]
    found = _run("files.md", "apply_metric")["apply_metric"](tmp_path / "metric.npz", features)
    assert np.allclose(found, metric.embed(images), atol=1e-5)


def test_the_documented_operations_are_all_that_a_file_may_use():
    documented = _run("files.md", "apply_metric")["OPS"]
    assert documented.keys() == OPS.keys()
    values = np.random.default_rng(0).normal(size=(2, 3, 3))
    for name, operation in OPS.items():
        inputs = values if name in ("add", "multiply", "matmul", "concat") else values[:1]
        inputs = np.abs(inputs) if name == "log" else inputs
        assert np.allclose(documented[name](*inputs), operation(*inputs))


def test_every_table_and_command_is_documented(empty_project):
    own = [name for name in tables(empty_project) if not name.startswith("image_words_")]  # FTS5's
    assert [name for name in own if f"| `{name}` |" not in _page("files.md")] == []
    assert all(f"| `dtgui {name} " in _page("python.md") for name in COMMANDS)


def test_the_project_and_metric_examples_run(trained_folder, monkeypatch, capsys):
    monkeypatch.chdir(trained_folder.parent / "collection")
    shutil.move(trained_folder, "my-project")
    assert _run("python.md", "dtgui.Project")["figures"]["scored_images"] == 32
    shutil.copy("images/balls_01.png", "a.jpg")
    shutil.copy("images/boxes_01.png", "b.jpg")
    first, second = _run("python.md", "metric.distance")["vectors"]
    distance = float(capsys.readouterr().out.splitlines()[1])
    assert distance == pytest.approx(np.linalg.norm(first - second))


def test_the_transformer_example_runs():
    features = np.random.default_rng(0).normal(size=(30, 5))
    captions = ["tall tree" if row[0] > 0 else "wide lake" for row in features]
    given = {"captions": captions, "image_features": features, "new_image_features": features[:4]}
    assert len(_run("python.md", "DistanceTransfer", **given)["vectors"]) == 4


def test_the_extensions_work_together(imported_folder, tmp_path):
    shutil.copy(imported_folder.parent / "collection/images/balls_01.png", tmp_path / "a.png")
    (tmp_path / "a.memo").write_text("A memo")
    use = """
with dtgui.Project("memos", "create") as project:
    dtgui.import_sources(project, ["a.png"])
    dtgui.export(project, "memos.csv")
with dtgui.Project(sys.argv[1]) as project:
    dtgui.train(project, dtgui.Recipe(features="miniature", method="standardised"))
    dtgui.export(project, "count.txt")
"""
    # In a program of its own, as registering cannot be undone.
    program = "\n".join(["import sys", *_blocks("extending.md"), use])
    subprocess.run([sys.executable, "-c", program, imported_folder], cwd=tmp_path, check=True)
    assert "A memo" in (tmp_path / "memos.csv").read_text("utf-8")
    assert (tmp_path / "count.txt").read_text() == "64 images"
