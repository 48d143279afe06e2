"""What was learned, used outside its project: in another one, from its file, and as ONNX."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import dtgui
from dtgui.__main__ import main
from dtgui.arrays import read_arrays, write_arrays
from dtgui.imaging.sketches import sketches_of
from dtgui.workflow.export import findings
from tests.made_up import CATEGORIES, picture, read_table, write_table

FIXTURES = Path(__file__).parents[1] / "fixtures"


def manual_program(containing):
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    return next(block for block in blocks if containing in block)


@pytest.fixture(scope="module")
def shop(trained_once, tmp_path_factory):
    """A folder with `shop.npz`, a whole model, and `metric.npz`; and 24 pictures new to them."""
    folder = tmp_path_factory.mktemp("shop")
    with dtgui.Project(trained_once, "read") as project:
        dtgui.export(project, folder / "shop.npz", "model")
        dtgui.export(project, folder / "metric.npz", "metric")
    (folder / "new").mkdir()
    rows = []
    for category in CATEGORIES:
        for number in range(6):
            picture(category, number, seed=1)[0].save(folder / f"new/{category}_{number}.png")
            rows.append({"image": f"new/{category}_{number}.png", "shape": category})
    write_table(folder / "new.csv", [{"image": r["image"], "labels": r["shape"]} for r in rows])
    return folder


def kind_of(path):
    return Path(path).name.split("_")[0]


def share_right(rows):
    return np.mean([row["label"] == kind_of(row["image"]) for row in rows])


def test_an_opened_metric_is_the_active_run_beside_its_ed(shop, empty_project, tmp_path):
    file = shutil.copy(shop / "metric.npz", tmp_path / "Spring.npz")
    report = dtgui.import_sources(empty_project, [shop / "new.csv", file])
    assert "“Spring”" in str(report)
    file.unlink()
    shutil.rmtree(empty_project.cache / "vectors")
    figures = dtgui.evaluate(empty_project)
    ed, opened = figures["methods"]
    assert (ed["method"], opened["run"], opened["out_of_date"]) == ("ed", "Spring", False)
    assert figures["scored_images"] == 24 and opened["map"] > 0.9
    dtgui.export(empty_project, tmp_path / "vectors.npz", "vectors")
    with np.load(tmp_path / "vectors.npz") as stored:
        expected = dtgui.load_metric(shop / "metric.npz").embed(stored["paths"].tolist())
        np.testing.assert_allclose(stored["vectors"], expected, atol=1e-4)


def test_opening_again_replaces_that_run_but_never_a_trained_one(shop, trained_project):
    dtgui.rename_run(trained_project, "dt-cos-classic", "metric")
    for _ in range(2):
        dtgui.open_metric(trained_project, shop / "metric.npz")
    assert [run.name for run in dtgui.list_runs(trained_project)][1:] == ["metric", "metric-2"]


def test_a_file_that_replaces_an_opened_ed_still_gets_an_ed(trained_project, empty_project):
    file = empty_project.folder.parent / "spring.npz"
    dtgui.train(trained_project, dtgui.Recipe(learn_from={"pictures": 1}))
    for method in ("ed", None):
        dtgui.export(trained_project, file, method=method)
        dtgui.open_metric(empty_project, file)
    assert [run.title for run in dtgui.list_runs(empty_project)] == ["ED", "Pictures alone"]


def test_the_export_of_findings_goes_by_the_run_that_is_named(trained_project, monkeypatch):
    runs, file = [], trained_project.folder.parent / "found.csv"
    monkeypatch.setattr(findings, "review_findings", lambda _, run, *rest: runs.append(run) or [])
    dtgui.export(trained_project, file, "review", run="ed-classic")
    assert not main(
        ["export", str(trained_project.folder), str(file), "--what=review", "--method=ed"]
    )
    assert [run.name for run in runs] == ["ed-classic"] * 2


def test_evaluate_names_a_group_that_came_without_labels(shop, empty_project, tmp_path):
    dtgui.open_metric(empty_project, shop / "shop.npz")
    rows = [{"image": shop / "new/balls_0.png", "split": "test"}]
    dtgui.import_sources(empty_project, write_table(tmp_path / "t.csv", rows))
    assert "confirmed label in “labels”" in dtgui.evaluate(empty_project)["notes"][0]


def test_altered_copies_of_training_pictures_are_not_scored(shop, trained_once, empty_project):
    folder, rows = empty_project.folder.parent, read_table(shop / "new.csv")
    rows = [row | {"image": shop / row["image"]} for row in rows]
    changes = (ImageOps.mirror, lambda image: image.resize((64, 48)), lambda image: image)
    for number, change in enumerate(changes):
        with Image.open(trained_once.parent / f"collection/images/balls_0{2 * number}.png") as seen:
            change(seen).save(folder / f"{number}.jpg", quality=85)
        rows.append({"image": f"{number}.jpg", "labels": "balls"})
    dtgui.import_sources(empty_project, [write_table(folder / "t.csv", rows), shop / "metric.npz"])
    figures = dtgui.evaluate(empty_project)
    assert (figures["held_out_images"], figures["scored_images"]) == (27, 24)
    dtgui.export(empty_project, folder / "again.npz")
    assert len(dtgui.load_metric(folder / "again.npz").sketches) == 32


@pytest.mark.parametrize("with_original", [True, False])
def test_a_crop_of_a_training_picture_is_never_called_unseen(
    shop, trained_once, empty_project, with_original
):
    folder = empty_project.folder.parent
    rows = [row | {"image": shop / row["image"]} for row in read_table(shop / "new.csv")]
    with Image.open(original := trained_once.parent / "collection/images/boxes_00.png") as seen:
        seen.crop((9, 6, 93, 69)).save(folder / "crop.png")
    rows += [
        {"image": one, "labels": "boxes"} for one in ("crop.png", original)[: 1 + with_original]
    ]
    dtgui.import_sources(empty_project, [write_table(folder / "t.csv", rows), shop / "metric.npz"])
    figures = dtgui.evaluate(empty_project)
    assert figures["scored_images"] == 25 - with_original
    assert "cannot tell a crop" in str(figures) and "unseen" not in str(figures)


def test_sketches_stay_as_files_have_them():
    marks = (np.arange(769)[None] * 7 % 251).astype(np.uint8)
    assert sketches_of(marks)[0, :8].tobytes().hex() == "0e2ea78282119b22"


def test_a_file_of_format_1_opens_and_claims_no_unseen_images(shop, tmp_path, capsys):
    project, old = tmp_path / "p", FIXTURES / "project1-metric1" / "metric.npz"
    assert not main(["import", str(project), str(shop / "new.csv"), str(old)])
    assert not main(["evaluate", str(project)])
    printed = "".join(capsys.readouterr())
    assert "Note: metric: Its file" in printed
    assert "cannot tell which images it was trained on" in printed and "unseen" not in printed


def test_only_a_whole_model_holds_the_users_words(shop):
    def has_words(name):
        arrays = read_arrays(shop / name).values()
        return any("stripes" in str(one.tolist()) for one in arrays if one.dtype.kind == "U")

    assert has_words("shop.npz") and not has_words("metric.npz")
    metric = dtgui.load_metric(shop / "metric.npz")
    for use in (metric.label, metric.embed_for_search, metric.embed_queries):
        with pytest.raises(dtgui.DtguiError, match="--what model"):
            use([])


def test_a_models_labels_are_the_projects(shop, trained_project, tmp_path, capsys):
    dtgui.import_sources(trained_project, [shop / "new"])
    dtgui.train(trained_project)
    dtgui.export(trained_project, tmp_path / "m.npz", "model")
    expected = sorted(dtgui.predict(trained_project), key=lambda row: row["image"])
    (tmp_path / "broken.png").write_text("no picture")
    command = ["label", tmp_path / "m.npz", shop / "new", tmp_path / "broken.png", "--json"]
    assert not main(list(map(str, command)))
    printed, told = capsys.readouterr()
    rows = sorted(json.loads(printed), key=lambda row: row["image"])
    assert rows == [
        row | {"confidence": pytest.approx(row["confidence"], abs=2e-3)} for row in expected
    ]
    assert share_right(rows) > 0.8 and "broken.png" in told


def test_the_manuals_python_labels_and_searches(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(shop / "shop.npz", tmp_path)
    shutil.copy(shop / "new/stripes_0.png", "a.jpg")
    shutil.copy(shop / "new/balls_0.png", "b.jpg")
    exec(manual_program("load_metric"), names := {})
    assert {(row["image"], row["label"]) for row in names["rows"]} >= {("a.jpg", "stripes")}
    scores = names["model"].embed_queries(["Stripes", "a ball"]) @ names["pictures"].T
    assert scores.argmax(axis=1).tolist() == [0, 1]


def test_an_opened_model_brings_its_groups_and_its_words(shop, empty_project):
    dtgui.import_sources(empty_project, [shop / "new", shop / "shop.npz"])
    rows = dtgui.predict(empty_project, k=1)
    assert len(rows) == 24 and share_right(rows) > 0.8
    found = dtgui.search(empty_project, "parallel", k=4)
    assert {kind_of(one["image"]) for one in found} == {"stripes"}


def test_an_opened_model_goes_on_labelling_after_a_training(shop, empty_project):
    dtgui.import_sources(empty_project, [shop / "new", shop / "shop.npz"])
    trained = dtgui.train(empty_project)
    rows = dtgui.predict(empty_project, k=1)
    assert not trained.opened and len(rows) == 24 and share_right(rows) > 0.8
    dtgui.delete_run(empty_project, "shop")
    with pytest.raises(dtgui.DtguiError, match="Label an image of each category"):
        dtgui.predict(empty_project)


@pytest.mark.parametrize("part", ["sketches", "vocabulary_idf", "labeller0_", "first_stage_term"])
def test_a_model_with_a_damaged_part_is_refused_and_adds_nothing(shop, empty_project, part):
    arrays = read_arrays(shop / "shop.npz")
    for name in [one for one in arrays if one.startswith(part) and arrays[one].ndim]:
        arrays[name] = arrays[name][..., 1:]
    write_arrays(file := empty_project.folder.parent / "m.npz", arrays)
    with pytest.raises(dtgui.DtguiError, match="damaged"):
        dtgui.open_metric(empty_project, file)
    assert not dtgui.list_runs(empty_project)


def test_the_manuals_program_needs_no_dtgui(shop, imported_project, tiny_networks, monkeypatch):
    dtgui.train(imported_project, dtgui.Recipe("siglip2"))
    monkeypatch.chdir(imported_project.folder.parent)
    dtgui.export(imported_project, "shop.onnx")
    dtgui.export(imported_project, "shop.npz", "model")
    shutil.copytree(shop / "new", "products")
    program, model = manual_program("onnxruntime"), dtgui.load_metric("shop.npz")
    assert "dtgui" not in program
    exec(program, names := {})
    products = names["products"]
    assert names["similar"](products[3])[0] == products[3]
    for sentence in ("the round balls", "T-shirt boxes, boxes", "nothing known"):
        got, expected = names["query_vector"](sentence)[0], model.embed_queries(sentence)[0]
        words = model.first_stage.term_rows.shape[1]
        np.testing.assert_allclose(got[-words:], expected[-words:], atol=1e-5)
        np.testing.assert_allclose(got, expected, atol=0.03)
    scores = model.embed_for_search(products) @ model.embed_queries("red balls")[0]
    assert products[scores.argmax()] in names["search"]("red balls", 3)
    best = {row["image"]: row["label"] for row in reversed(model.label(products))}
    assert np.mean([names["labels"](one)["labels"][0] == best[str(one)] for one in products]) > 0.85
    note = Path("shop.readme.txt").read_text("utf-8")
    assert "balls; boxes; crosses; stripes" in note and "stemmer for english" in note
