import shutil

import numpy as np
import onnx
import onnxruntime
import pytest

import dtgui
from dtgui.learners.catalogue import METHODS
from dtgui.learners.transform_graph import _TWO_INPUTS, OPS, TransformGraph
from dtgui.model.onnx_graph import TRANSLATIONS, picture_model
from dtgui.project.runs.registry import active_run
from dtgui.workflow.export.catalogue import export
from dtgui.workflow.index.index_cache import IndexCache


def run(model, **inputs):
    onnx.checker.check_model(model, full_check=True)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(["vector"], inputs)[0]


def exported(project, folder, method=None):
    dtgui.export(project, folder / "m.onnx", "onnx", method)
    dtgui.export(project, stored := folder / "m.npz", method=method)
    return onnx.load(folder / "m.onnx"), dtgui.load_metric(stored)


def images_of(project):
    return sorted((project.folder.parent / "collection" / "images").iterdir())


@pytest.mark.parametrize("op", OPS)
def test_every_step_has_a_translation_that_agrees_with_it(op):
    assert op in TRANSLATIONS
    rng = np.random.default_rng(0)
    second = {"matmul": "matrix"}.get(op, "features")
    steps = [
        {"op": "multiply", "inputs": ["features", "row"], "output": "x"},
        {"op": op, "inputs": ["x", second][: 1 + (op in _TWO_INPUTS)], "output": "vector"},
    ]
    embedding = TransformGraph(steps, {"row": rng.uniform(0.5, 1, 5), "matrix": rng.random((5, 3))})
    rows = np.r_[rng.normal(0, 3, (4, 5)), np.zeros((1, 5)), np.full((1, 5), -40)].astype("f4")
    rows = np.abs(rows) + 1e-3 if op == "log" else rows
    got = run(picture_model(embedding, {"vector": "vector"}, {}), features=rows)
    np.testing.assert_allclose(got, embedding.apply(rows), rtol=1e-4)


def test_every_method_gives_the_vectors_of_embed(project, tmp_path):
    dtgui.compare_methods(project)
    images = images_of(project)[::13]
    for method in METHODS:
        model, metric = exported(project, tmp_path, method)
        features = np.stack([metric.extractor.extract(image) for image in images])
        np.testing.assert_allclose(run(model, features=features), metric.embed(images), atol=1e-4)
        facts = {entry.key: entry.value for entry in model.metadata_props}
        assert (facts["method"], facts["features_key"]) == (method, metric.extractor.key())
        assert "extractor.extract(image)" in model.doc_string


@pytest.mark.parametrize(
    ("features", "inputs", "described"),
    [
        ("dinov2", ["pixels"], "154 × 154 (bicubic"),
        ("siglip2+dinov2", ["pixels_siglip2", "pixels_dinov2"], "224 × 224 (bilinear"),
    ],
)
def test_with_published_networks_the_model_starts_from_pixels(
    project, tmp_path, tiny_networks, features, inputs, described
):
    dtgui.train(project, dtgui.Recipe(features=features))
    model, metric = exported(project, tmp_path)
    images, parts = images_of(project)[::13], getattr(metric.extractor, "parts", [metric.extractor])
    pixels = [np.stack([part.pixels(image) for image in images]) for part in parts]
    vectors, expected = run(model, **dict(zip(inputs, pixels, strict=True))), metric.embed(images)
    # dtgui's own SigLIP 2 is quantised, and the exported one is not.
    np.testing.assert_allclose(vectors, expected, atol=1e-4 if features == "dinov2" else 0.03)
    assert [output.name for output in model.graph.output] == [
        "vector",
        "search_vector",
        "confidences_labels",
    ]
    assert {entry.domain for entry in model.opset_import} == {""}
    assert described in model.doc_string


def test_a_model_that_disagrees_is_not_put_in_place(project, tmp_path, monkeypatch):
    monkeypatch.setitem(TRANSLATIONS, "unit", lambda writer, x: writer.op("Mul", x, 3.0))
    path = tmp_path / "m.onnx"
    path.write_bytes(b"earlier")
    with pytest.raises(dtgui.DtguiError, match="differ"):
        dtgui.export(project, path, "onnx")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"earlier"


def test_the_check_needs_one_readable_image(project, tmp_path, tiny_networks):
    dtgui.train(project, dtgui.Recipe("dinov2", "ed"))
    kept, *others = images_of(project)
    for image in others:
        image.write_bytes(b"")
    export(IndexCache(project), "onnx", tmp_path / "one.onnx", active_run(project))
    shutil.rmtree(kept.parent)
    with pytest.raises(dtgui.DtguiError, match="none of them can be read"):
        export(IndexCache(project), "onnx", tmp_path / "none.onnx", active_run(project))
    assert {path.name.split(".")[0] for path in tmp_path.iterdir()} == {"one"}
