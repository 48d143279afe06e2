"""The graphs against plain NumPy transformers, and how they are loaded and run."""

import shutil
import threading
import time
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from PIL import Image
from safetensors.numpy import load_file
from scipy.special import erf, softmax

import dtgui
from dtgui.encoders.image.catalogue import new_encoder, restore_encoder
from dtgui.encoders.networks import network
from dtgui.encoders.networks.network import graph_folder, open_session
from dtgui.encoders.networks.published import MODELS, WEIGHTS
from dtgui.encoders.networks.towers import Siglip2Texts
from dtgui.errors import DtguiError
from tests.tiny_models import DEPTH, DINOV2_GRID, WIDTH

TEXTS = ["round red balls", "海滩上的人", "", "boxes " * 200]


@pytest.fixture(autouse=True)
def nothing_loaded(tiny_networks):
    network._loaded.cache_clear()
    yield
    network._loaded.cache_clear()


class Plain:
    """The layers, as their papers give them."""

    def __init__(self, folder, prefix=""):
        self.w = {k.removeprefix(prefix): v for k, v in load_file(folder / WEIGHTS).items()}

    def linear(self, x, name):
        weight = self.w[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + self.w[f"{name}.bias"]

    def normed(self, x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * self.w[f"{name}.weight"] + self.w[f"{name}.bias"]

    def patches(self, image, size, name):
        n = len(image) // size
        rows = image.reshape(n, size, n, size, 3).transpose(0, 2, 4, 1, 3).reshape(n * n, -1)
        return self.linear(rows, name)

    def siglip_mlp(self, x, name):
        h = self.linear(x, f"{name}.fc1")
        gelu = h * (1 + np.tanh((2 / np.pi) ** 0.5 * (h + 0.044715 * h**3))) / 2
        return self.linear(gelu, f"{name}.fc2")

    def siglip_blocks(self, x):
        x = x + self.w["embeddings.position_embedding.weight"]
        for layer in (f"encoder.layers.{number}" for number in range(DEPTH)):
            normed = self.normed(x, f"{layer}.layer_norm1")
            mixed = attend(*(self.linear(normed, f"{layer}.self_attn.{c}_proj") for c in "qkv"))
            x = x + self.linear(mixed, f"{layer}.self_attn.out_proj")
            x = x + self.siglip_mlp(self.normed(x, f"{layer}.layer_norm2"), f"{layer}.mlp")
        return x


def attend(*parts):
    heads = zip(*(np.hsplit(part, WIDTH // 64) for part in parts), strict=True)
    return np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in heads])


def unit(x):
    return x / np.linalg.norm(x)


def pytorch_bicubic(old, new):
    """The matrix that resamples one axis: Keys' kernel with a = −0.75, and clamped edges."""
    matrix = np.zeros((new, old))
    for row in range(new):
        centre = (row + 0.5) * old / new - 0.5
        for tap in range(int(centre // 1) - 1, int(centre // 1) + 3):
            d = abs(tap - centre)
            share = 1.25 * d**3 - 2.25 * d**2 + 1 if d <= 1 else -0.75 * (d - 1) * (d - 2) ** 2
            matrix[row, min(max(tap, 0), old - 1)] += share
    return matrix


def plain_dinov2(folder, pixels):
    net = Plain(folder)
    image = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    x = net.patches(image, 14, "embeddings.patch_embeddings.projection")
    positions, axis = net.w["embeddings.position_embeddings"][0], pytorch_bicubic(DINOV2_GRID, 11)
    first = net.w["embeddings.cls_token"][0] + positions[:1]
    x = np.r_[first, x + np.kron(axis, axis) @ positions[1:]]
    for layer in (f"encoder.layer.{number}" for number in range(DEPTH)):
        normed, parts = net.normed(x, f"{layer}.norm1"), ("query", "key", "value")
        mixed = attend(*(net.linear(normed, f"{layer}.attention.attention.{p}") for p in parts))
        update = net.linear(mixed, f"{layer}.attention.output.dense")
        x += update * net.w[f"{layer}.layer_scale1.lambda1"]
        hidden = net.linear(net.normed(x, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        update = net.linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, f"{layer}.mlp.fc2")
        x += update * net.w[f"{layer}.layer_scale2.lambda1"]
    return unit(net.normed(x, "layernorm")[0])


def plain_siglip2(folder, pixels):
    net = Plain(folder, "vision_model.")
    x = net.siglip_blocks(net.patches(pixels / 127.5 - 1, 16, "embeddings.patch_embedding"))
    x = net.normed(x, "post_layernorm")
    weights, biases = (
        np.split(net.w[f"head.attention.in_proj_{p}"], 3) for p in ("weight", "bias")
    )
    inputs = zip((net.w["head.probe"][0], x, x), weights, biases, strict=True)
    x = net.linear(attend(*(rows @ w.T + b for rows, w, b in inputs)), "head.attention.out_proj")
    return unit(x + net.siglip_mlp(net.normed(x, "head.layernorm"), "head.mlp"))[0]


def plain_siglip2_text(folder, ids):
    net = Plain(folder, "text_model.")
    x = net.siglip_blocks(net.w["embeddings.token_embedding.weight"][ids])
    return unit(net.linear(net.normed(x, "final_layer_norm")[-1], "head"))


@pytest.mark.parametrize(
    ("name", "plain", "rounding"),
    [("dinov2", plain_dinov2, 1e-4), ("siglip2", plain_siglip2, 0.01)],
)
def test_the_graph_computes_a_vision_transformer(tiny_networks, photo, name, plain, rounding):
    encoder, photos = new_encoder(name), [photo(seed) for seed in range(3)]
    pixels, model = np.stack([*map(encoder.pixels, photos)]), encoder.network().onnx_model()
    expected = [plain(tiny_networks[name], one) for one in pixels]
    assert np.abs(expected[0] - expected[1]).max() > 0.03
    onnx.checker.check_model(model, full_check=True)
    (exact,) = open_session(model.SerializeToString()).run(None, {"pixels": pixels})
    np.testing.assert_allclose(exact, expected, atol=1e-4)
    np.testing.assert_allclose(list(encoder.extract_each(photos)), expected, atol=rounding)


def test_the_text_tower_computes_a_transformer_on_64_tokens(tiny_networks):
    encoder, folder = new_encoder("siglip2"), tiny_networks["siglip2"]
    texts = Siglip2Texts(encoder.model, folder)
    ids = [texts.token_ids(text) for text in TEXTS]
    assert (ids[2], len(ids[3]), ids[3][-1]) == ([1] + [0] * 63, 64, 1)
    assert texts.token_ids("Round RED balls") == ids[0]
    expected = [plain_siglip2_text(folder, one) for one in ids]
    session = open_session(texts.onnx_model().SerializeToString())
    (exact,) = session.run(None, {"tokens": np.stack([*map(texts.fed, TEXTS)])})
    np.testing.assert_allclose(exact, expected, atol=1e-4)
    tower = encoder.text_tower()
    np.testing.assert_allclose(tower.encode(TEXTS), expected, atol=0.02)
    assert tower.encode([]).shape == (0, WIDTH)
    assert tower.encode(["a lone surrogate: \udc80"]).shape == (1, WIDTH)
    assert tower.scale == pytest.approx(100)


def test_a_vector_does_not_depend_on_its_batch(photo):
    encoder = new_encoder("siglip2")
    white, bad, among = encoder.extract_each([Image.new("RGB", (4000, 2), "white"), b"x", photo(0)])
    np.testing.assert_array_equal(among, encoder.extract(photo(0)))
    assert "not an image" in str(bad)
    assert np.linalg.norm(white) == pytest.approx(1)
    tower = encoder.text_tower()
    np.testing.assert_array_equal(tower.encode(TEXTS)[1], tower.encode(TEXTS[1:2])[0])


def test_no_integer_product_can_overflow_on_a_processor_without_vnni():
    model = new_encoder("siglip2").network().onnx_model(quantised=True)
    arrays = map(onnx.numpy_helper.to_array, model.graph.initializer)
    largest = max(int(np.abs(array).max()) for array in arrays if array.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_the_built_graph_is_kept_and_mended_and_can_be_done_without(photo):
    encoder = new_encoder("siglip2")

    def afresh():
        network._loaded.cache_clear()
        return encoder.extract(photo(0))

    first = afresh()
    (saved,) = graph_folder().iterdir()
    written = saved.stat().st_mtime_ns
    assert np.array_equal(afresh(), first) and saved.stat().st_mtime_ns == written
    saved.write_bytes(saved.read_bytes()[:5000])
    assert np.array_equal(afresh(), first) and saved.stat().st_size > 5000
    shutil.rmtree(graph_folder())
    graph_folder().write_text("A file is in the folder's way.")
    assert np.array_equal(afresh(), first)


def test_other_weights_are_never_run(tiny_networks, photo, tmp_path, monkeypatch):
    new_encoder("dinov2").extract(photo(0))
    content = (tiny_networks["dinov2"] / WEIGHTS).read_bytes()
    (tmp_path / WEIGHTS).write_bytes(content[:-4] + bytes(4))
    monkeypatch.setenv("DTGUI_DINOV2_DIR", str(tmp_path))
    with pytest.raises(DtguiError, match=r"is not the model\.safetensors"):
        new_encoder("dinov2").extract(photo(0))


def test_only_the_same_revision_is_restored():
    encoder = new_encoder("dinov2")
    assert restore_encoder("dinov2", encoder.settings(), {}).key() == encoder.key()
    with pytest.raises(DtguiError, match="Update dtgui"):
        restore_encoder("dinov2", encoder.settings() | {"revision": "another"}, {})


@pytest.mark.parametrize(
    ("provider", "most"), [("DmlExecutionProvider", 1), ("CUDAExecutionProvider", 2)]
)
def test_a_gpu_gets_the_float_graph_and_directml_one_call_at_a_time(monkeypatch, provider, most):
    running, counts = set(), []

    def run(outputs, feed):
        running.add(threading.get_ident())
        time.sleep(0.02)
        counts.append(len(running))
        running.remove(threading.get_ident())
        return [np.zeros((1, WIDTH))]

    def session(graph, gpus):
        assert gpus == [provider] and b"DynamicQuantizeMatMul" not in graph
        inputs = [SimpleNamespace(name="pixels")]
        return SimpleNamespace(run=run, get_providers=lambda: gpus, get_inputs=lambda: inputs)

    monkeypatch.setattr(network, "gpu_providers", lambda: [provider])
    monkeypatch.setattr(network, "open_session", session)
    new_encoder("siglip2").network().run([np.zeros(1)] * 6, cores=2)
    assert max(counts) == most


def test_cuda_is_preloaded_and_its_failures_stay_off_stdout(monkeypatch, capsys):
    onnxruntime, preloaded = network.load_onnxruntime(), []
    real = onnxruntime.InferenceSession

    def session(graph, options, providers):
        if "CUDAExecutionProvider" in providers:
            print("EP Error", "after preloading" * len(preloaded))
        return real(graph, options, providers[-1:])

    monkeypatch.setattr(network, "gpu_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: preloaded.append(True))
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    assert new_encoder("dinov2").extract(np.zeros((8, 8, 3), np.uint8)).any()
    assert capsys.readouterr() == ("", "EP Error after preloading\n")


@pytest.mark.parametrize("name", MODELS)
def test_a_folder_of_weights_serves_the_model_that_it_holds(name, tiny_networks, monkeypatch):
    monkeypatch.delenv(MODELS[name].folder_variable)
    dtgui.use_weights_folder(tiny_networks[name])
    assert new_encoder(name).network().folder == tiny_networks[name]
