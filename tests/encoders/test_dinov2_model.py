import hashlib

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image
from safetensors.numpy import save
from scipy.special import erf, softmax

from dtgui.encoders.image import dinov2_weights
from dtgui.encoders.image.base import extract_each
from dtgui.encoders.image.catalogue import new_encoder, restore_encoder
from dtgui.errors import DtguiError

WIDTH, DEPTH, PATCHES = 128, 2, 11 * 11


@pytest.fixture(scope="module")
def weights():
    layers = {"embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14), "layernorm": (WIDTH,)}
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + PATCHES, WIDTH),
    }
    for layer in (f"encoder.layer.{number}" for number in range(DEPTH)):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layers[f"{layer}.attention.{name}"] = (WIDTH, WIDTH)
        for half in (1, 2):
            layers[f"{layer}.norm{half}"] = shapes[f"{layer}.layer_scale{half}.lambda1"] = (WIDTH,)
            layers[f"{layer}.mlp.fc{half}"] = (WIDTH, WIDTH)
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(0)
    return {
        name: rng.normal(0, 0.5 if len(shape) == 1 else 0.15, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


@pytest.fixture
def extractor(weights, tmp_path, monkeypatch):
    data = save(weights)
    (tmp_path / dinov2_weights.FILE_NAME).write_bytes(data)
    monkeypatch.setenv(dinov2_weights.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(dinov2_weights, "FILE_BYTES", len(data))
    monkeypatch.setattr(dinov2_weights, "SHA256", hashlib.sha256(data).hexdigest())
    return new_encoder("dinov2")


def plain_transformer(weights, pixels):
    def linear(x, name):
        return x @ weights[f"{name}.weight"].reshape(WIDTH, -1).T + weights[f"{name}.bias"]

    def normed(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    image = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    patches = image.reshape(11, 14, 11, 14, 3).transpose(0, 2, 4, 1, 3).reshape(PATCHES, -1)
    x = linear(patches, "embeddings.patch_embeddings.projection")
    x = np.r_[weights["embeddings.cls_token"][0], x] + weights["embeddings.position_embeddings"][0]
    for layer in (f"encoder.layer.{number}" for number in range(DEPTH)):
        heads = (
            np.hsplit(linear(normed(x, f"{layer}.norm1"), f"{layer}.attention.attention.{part}"), 2)
            for part in ("query", "key", "value")
        )
        mixed = np.hstack(
            [softmax(q @ k.T / 8, axis=1) @ v for q, k, v in zip(*heads, strict=True)]
        )
        update = linear(mixed, f"{layer}.attention.output.dense")
        x += update * weights[f"{layer}.layer_scale1.lambda1"]
        hidden = linear(normed(x, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        update = linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, f"{layer}.mlp.fc2")
        x += update * weights[f"{layer}.layer_scale2.lambda1"]
    token = normed(x, "layernorm")[0]
    return token / np.linalg.norm(token)


def test_the_graph_computes_a_vision_transformer(extractor, weights, photo):
    photos = [photo(seed) for seed in range(3)]
    expected = [plain_transformer(weights, extractor.pixels(image)) for image in photos]
    np.testing.assert_allclose(list(extract_each(extractor, photos)), expected, atol=1e-4)
    assert np.abs(expected[0] - expected[1]).max() > 0.01


def test_the_exported_model_gives_the_same_vectors_in_batches(extractor, photo):
    model, photos = extractor.onnx_model(), [photo(0), photo(1)]
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    (batch,) = session.run(["features"], {"pixels": np.array([*map(extractor.pixels, photos)])})
    np.testing.assert_allclose(batch, [*map(extractor.extract, photos)], atol=1e-5)


@pytest.mark.parametrize("size", [(1, 1), (4000, 2)])
def test_featureless_images_give_unit_vectors(extractor, size):
    assert np.linalg.norm(extractor.extract(Image.new("RGB", size))) == pytest.approx(1)


def test_only_the_same_revision_is_restored(extractor, photo):
    restored = restore_encoder("dinov2", extractor.settings(), extractor.arrays())
    np.testing.assert_array_equal(restored.extract(photo(0)), extractor.extract(photo(0)))
    with pytest.raises(DtguiError, match="Update dtgui"):
        restore_encoder("dinov2", extractor.settings() | {"revision": "another"}, {})


def test_other_weights_are_never_run(extractor, photo, monkeypatch):
    monkeypatch.setattr(dinov2_weights, "SHA256", "0" * 64)
    with pytest.raises(DtguiError, match=r"is not the model\.safetensors"):
        extractor.extract(photo(0))
