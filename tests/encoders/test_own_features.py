"""Features from outside the package: a registered encoder, an ONNX model, supplied vectors."""

import json
import pickle
import shutil

import numpy as np
import onnx
import pytest
from PIL import Image

import dtgui
from dtgui.encoders.image.catalogue import FEATURES, feature_kind, has_text_tower, new_encoder
from dtgui.encoders.image.supplied import RowFinder, read_vectors
from dtgui.encoders.networks.graphs import GraphWriter
from dtgui.encoders.networks.network import graph_folder
from dtgui.imaging.decode import load_image
from dtgui.workflow.index.index_cache import IndexCache


class Miniature(dtgui.ImageEncoder):
    name, dimensions = "miniature", 48

    def extract(self, source):
        return np.asarray(load_image(source, 32).resize((4, 4)), np.float32).ravel() / 255


@pytest.fixture
def registered():
    dtgui.register_encoder(Miniature, "Miniatures")
    yield
    FEATURES.pop("miniature", None)


@pytest.fixture
def images(imported_project):
    return sorted((imported_project.folder.parent / "collection" / "images").iterdir())


def exported(project, folder):
    dtgui.export(project, folder / "metric.npz")
    return dtgui.load_metric(folder / "metric.npz")


def indexed(project, run):
    index = IndexCache(project).of(run)
    ids = {
        project.locate(one.path).name: one.id for one in index.samples if one.hash in index.store
    }
    return {name: index.vectors(index.rows_of([image]))[0] for name, image in ids.items()}


def test_a_registered_encoder_trains_exports_and_loads(
    registered, imported_project, images, tmp_path
):
    run = dtgui.train(imported_project, dtgui.Recipe(features="Miniature"))
    assert "on Miniatures features" in run.full_title
    metric = exported(imported_project, tmp_path)
    expected = indexed(imported_project, run)[images[0].name]
    np.testing.assert_allclose(metric.embed(images[0])[0], expected, atol=1e-4)
    dtgui.export(imported_project, tmp_path / "metric.onnx", "onnx")
    del FEATURES["miniature"]
    with pytest.raises(dtgui.DtguiError, match="register_encoder"):
        dtgui.load_metric(tmp_path / "metric.npz")


def test_an_encoders_mistakes_are_named(registered, imported_project, monkeypatch):
    with pytest.raises(dtgui.DtguiError, match="own encoders"):
        dtgui.register_encoder(type("Clash", (Miniature,), {"name": "classic"}))
    monkeypatch.setattr(Miniature, "dimensions", 50)
    with pytest.raises(dtgui.DtguiError, match="must give 50"):
        dtgui.train(imported_project, dtgui.Recipe(features="miniature"))


def test_names_have_one_spelling(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kind = feature_kind("SigLIP2 + c++/My+Model.ONNX+siglip2")
    assert kind.name == f"siglip2+{tmp_path / 'c++' / 'My+Model.ONNX'}"
    assert kind == feature_kind(kind.name)
    assert (kind.title, kind.has_text_tower) == ("SigLIP 2 + My+Model.ONNX", True)
    assert not has_text_tower("dinov2") and not has_text_tower("unheard of")
    for name in ("", "siglip2+", "classic+siglip", "model.pt"):
        with pytest.raises(dtgui.DtguiError, match="Unknown image features"):
            feature_kind(name)


def test_combined_features_reuse_their_parts_and_keep_the_text_tower(
    registered, tiny_networks, imported_project, images, tmp_path, monkeypatch
):
    dtgui.train(imported_project, dtgui.Recipe("miniature", "ed"))
    with monkeypatch.context() as patch:
        patch.setattr(Miniature, "extract", None)
        run = dtgui.train(imported_project, dtgui.Recipe("miniature+siglip2", "ed"))
    metric = exported(imported_project, tmp_path)
    vector, tower = metric.embed(images[3])[0], metric.extractor.text_tower()
    np.testing.assert_allclose(vector, indexed(imported_project, run)[images[3].name], atol=1e-6)
    alone = new_encoder("siglip2").extract(images[3])
    np.testing.assert_allclose(vector[tower.columns], alone, atol=1e-6)
    assert np.linalg.norm(vector[:48]) == pytest.approx(1)
    steps = []
    dtgui.train(imported_project, dtgui.Recipe("siglip2", "ed"), steps.append)
    assert "Extracting features" not in {step.stage for step in steps}


def write_model(path, shape=(3, 2, 2), kind=onnx.TensorProto.FLOAT):
    """Gives back its input."""
    writer = GraphWriter("own")
    pixels = writer.op("Cast", writer.input("x", kind, *shape), to=onnx.TensorProto.FLOAT)
    onnx.save(writer.finish(writer.op("Flatten", pixels), "y", 12), path)
    return path


def test_an_own_model_gets_its_preprocessing_and_travels_in_the_metric_file(
    imported_project, tmp_path
):
    model = write_model(tmp_path / "model.onnx")
    config = {"image_mean": [0, 0.5, 1], "image_std": 0.5}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config), "utf-8-sig")
    assert dtgui.train(imported_project, dtgui.Recipe(model, "ed")).features_title == "model.onnx"
    model.unlink()
    shutil.rmtree(graph_folder())
    vector = exported(imported_project, tmp_path).embed(Image.new("RGB", (9, 5), "yellow"))[0]
    np.testing.assert_allclose(vector, np.repeat([2, 1, -2], 4))


def test_training_asks_for_features_if_the_model_came_in_a_metric_file(imported_project, tmp_path):
    model = write_model(tmp_path / "model.onnx", kind=onnx.TensorProto.UINT8)
    dtgui.train(imported_project, dtgui.Recipe(model, "ed"))
    dtgui.export(imported_project, tmp_path / "given.npz")
    assert dtgui.open_metric(imported_project, tmp_path / "given.npz").features_title == "Own model"
    with pytest.raises(dtgui.DtguiError, match="“given” brought its own image features"):
        dtgui.train(imported_project)


def test_a_model_of_any_size_takes_its_size_and_crop_from_the_file(tmp_path):
    model = write_model(tmp_path / "model.onnx", ("h", "w", 3), onnx.TensorProto.UINT8)
    config = {"size": {"shortest_edge": 4}, "crop_size": 2, "resample": 0}
    model.with_suffix(".json").write_text(json.dumps(config))
    pixels = np.arange(4 * 8 * 3, dtype=np.uint8).reshape(4, 8, 3)
    np.testing.assert_array_equal(new_encoder(model).extract(pixels), pixels[1:3, 3:5].ravel())


def test_what_is_wrong_with_an_own_model_is_named(tmp_path):
    model = tmp_path / "model.onnx"

    def refused(reason):
        with pytest.raises(dtgui.DtguiError, match=reason):
            new_encoder(model)

    refused("Cannot read")
    model.write_text("version https://git-lfs.github.com/spec/v1")
    refused("not an ONNX model")
    write_model(model, (12,))
    refused("must take one input")
    write_model(model)
    with pytest.warns(dtgui.DtguiWarning, match="ImageNet"):
        new_encoder(model)
    for config, reason in [("{", "model.json"), ('{"do_normalize": 0, "output": "z"}', "has: y")]:
        model.with_suffix(".json").write_text(config)
        refused(reason)


def as_npz(path, names, rows):
    np.savez(path, paths=names, vectors=rows)


def as_packed_npz(path, names, rows):
    np.savez_compressed(path, filenames=np.array(names, "S"), embeddings=np.asfortranarray(rows))


def as_npy(path, names, rows):
    np.save(path, rows.astype(np.float64))
    lines = ["nr;file", *(f"{number};{name}" for number, name in enumerate(names))]
    path.with_suffix(".csv").write_text("\r\n".join(lines), "utf-8-sig")


def as_parquet(path, names, rows):
    import pyarrow.parquet

    columns = {"note": ["x"] * len(rows), "price": rows[:, 0], "photo": names, "v": list(rows)}
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


@pytest.mark.parametrize(
    ("write", "suffix", "prefix"),
    [
        (as_npz, ".npz", "images/"),
        (as_packed_npz, ".npz", ""),
        (as_npy, ".npy", "D:\\on another\\machine\\"),
        (as_parquet, ".parquet", "./collection/images/"),
    ],
)
def test_supplied_vectors_reach_their_images(
    imported_project, images, tmp_path, write, suffix, prefix
):
    names, file = [image.name for image in images[:0:-1]], tmp_path / f"vectors{suffix}"
    rows = np.random.default_rng(0).random((len(names), 5), np.float32)
    rows[0, 1] = np.nan
    write(file, [prefix + name for name in names], rows)
    with pytest.warns(dtgui.DtguiWarning, match=r"2 images with no vector.*balls_00"):
        run = dtgui.train(imported_project, dtgui.Recipe(str(file), "ed"))
    found = indexed(imported_project, run)
    assert len(found) == len(images) - 2
    np.testing.assert_array_equal([found[name] for name in names[1:]], rows[1:])


def test_supplied_vectors_outlive_the_cache_or_say_what_is_needed(
    imported_project, images, tmp_path
):
    file, rows = tmp_path / "vectors.npz", np.random.default_rng(0).random((len(images), 8))
    as_npz(file, list(map(str, images)), rows)
    run = dtgui.train(imported_project, dtgui.Recipe(file))
    before, metric = indexed(imported_project, run), exported(imported_project, tmp_path)
    vector = pickle.loads(pickle.dumps(metric)).embed(images[1])[0]
    np.testing.assert_allclose(vector, before[images[1].name], atol=1e-5)
    with pytest.raises(dtgui.DtguiError, match="has no vector for it"):
        metric.embed(images[1].read_bytes())
    shutil.rmtree(imported_project.cache)
    np.testing.assert_allclose(indexed(imported_project, run)[images[1].name], vector, atol=1e-5)
    as_npz(file, list(map(str, images)), -rows)
    assert len(indexed(imported_project, run)) == len(images)
    shutil.rmtree(imported_project.cache)
    with pytest.raises(dtgui.DtguiError, match="has changed since"):
        indexed(imported_project, run)


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        (["1.jpg", "2.jpg"], [-1, -1, 1]),  # which of the two is meant?
        (["dog/1.jpg", "cow/2.jpg"], [-1, 0, -1]),
        (["../p/dog/1.jpg", "cat/1.jpg"], [1, 0, -1]),
        (["/old/dog/1.jpg", "/old/cat/2.jpg"], [-1, 0, 1]),
        (["dog/1", "2"], [-1, 0, 1]),
    ],
)
def test_a_name_in_doubt_gets_no_image(names, rows):
    paths = ["/p/cat/1.jpg", "/p/dog/1.jpg", "/p/cat/2.jpg"]
    assert RowFinder(names, "/vectors").rows_of(paths, whole_collection=True).tolist() == rows


def test_what_is_wrong_with_supplied_vectors_is_named(imported_project, tmp_path):
    file, rows = tmp_path / "vectors.npz", np.ones((2, 3))

    def refused(reason, path=file):
        with pytest.raises(dtgui.DtguiError, match=reason):
            dtgui.train(imported_project, dtgui.Recipe(path))

    refused("Cannot read")
    for arrays, reason in [
        ({"x": rows}, "needs arrays `paths` and `vectors`, and has x"),
        ({"paths": ["a.png"], "vectors": rows}, "2 vectors, for 1 names"),
        ({"paths": np.array(["a", "b"], object), "vectors": rows}, "dtype=str"),
        ({"paths": ["a", "b"], "vectors": rows[0]}, "a row of numbers for each"),
        ({"paths": ["a.png", "b.png"], "vectors": rows}, "none of the project's images"),
    ]:
        np.savez(file, **arrays)
        refused(reason)
    np.save(tmp_path / "bare.npy", rows)
    refused(r"bare\.csv", tmp_path / "bare.npy")


def test_the_table_beside_an_npy_may_have_long_cells_of_several_lines(tmp_path):
    np.save(tmp_path / "v.npy", np.eye(2))
    story = "A heron.\n\n" * 15_000
    (tmp_path / "v.csv").write_text(f'text,image\n"{story}",a.jpg\nShort,b.jpg\n')
    assert read_vectors(tmp_path / "v.npy").names == ["a.jpg", "b.jpg"]
