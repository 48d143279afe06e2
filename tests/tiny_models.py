"""SigLIP 2 and DINOv2 in miniature: the same architectures and files, with random weights."""

import hashlib
import io
from dataclasses import replace

import numpy as np
from safetensors.numpy import save
from sentencepiece import SentencePieceTrainer

from dtgui.encoders.networks.published import MODELS, TOKENIZER, WEIGHTS, PublishedFile

WIDTH, HIDDEN, DEPTH, TOKENS = 128, 64, 2, 300
DINOV2_GRID = 16  # of its position embeddings, which dtgui resamples


def write_siglip2(folder):
    layers = {
        "vision_model.embeddings.patch_embedding": (WIDTH, 3, 16, 16),
        "vision_model.post_layernorm": (WIDTH,),
        "vision_model.head.attention.out_proj": (WIDTH, WIDTH),
        "vision_model.head.layernorm": (WIDTH,),
        "text_model.final_layer_norm": (WIDTH,),
        "text_model.head": (WIDTH, WIDTH),
        **_mlp("vision_model.head"),
    }
    for tower in ("vision_model", "text_model"):
        for layer in (f"{tower}.encoder.layers.{number}" for number in range(DEPTH)):
            layers |= _mlp(layer) | {f"{layer}.layer_norm{half}": (WIDTH,) for half in (1, 2)}
            for part in ("q", "k", "v", "out"):
                layers[f"{layer}.self_attn.{part}_proj"] = (WIDTH, WIDTH)
    shapes = {
        "vision_model.embeddings.position_embedding.weight": (196, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
        "text_model.embeddings.position_embedding.weight": (64, WIDTH),
        "text_model.embeddings.token_embedding.weight": (TOKENS, WIDTH),
    }
    logits = {"logit_scale": np.log([100], dtype="f4"), "logit_bias": np.array([-15], "f4")}
    weights = save(_random(layers, shapes) | logits)
    return _published("siglip2", folder, {TOKENIZER: _tokenizer(), WEIGHTS: weights})


def write_dinov2(folder):
    layers = {"embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14), "layernorm": (WIDTH,)}
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + DINOV2_GRID**2, WIDTH),
    }
    for layer in (f"encoder.layer.{number}" for number in range(DEPTH)):
        layers |= _mlp(layer)
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layers[f"{layer}.attention.{name}"] = (WIDTH, WIDTH)
        for half in (1, 2):
            layers[f"{layer}.norm{half}"] = shapes[f"{layer}.layer_scale{half}.lambda1"] = (WIDTH,)
    return _published("dinov2", folder, {WEIGHTS: save(_random(layers, shapes))})


def _mlp(layer):
    return {f"{layer}.mlp.fc1": (HIDDEN, WIDTH), f"{layer}.mlp.fc2": (WIDTH, HIDDEN)}


def _random(layers, shapes):
    for name, shape in layers.items():
        shapes = shapes | {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(0)
    return {
        name: rng.normal(0, 0.03 if name.endswith("bias") else _spread(shape), shape).astype("f4")
        for name, shape in shapes.items()
    }


def _spread(shape):
    return 0.7 if len(shape) == 1 else 0.15


def _tokenizer():
    stream = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(["this is a photo of round red balls, square green boxes."]),
        model_writer=stream,
        model_type="bpe",
        vocab_size=TOKENS,
        byte_fallback=True,
        pad_id=0,
        eos_id=1,
        bos_id=2,
        unk_id=3,
        minloglevel=2,
    )
    return stream.getvalue()


def _published(name, folder, contents):
    """Writes the files, and returns the model that is pinned to them."""
    files = []
    for file, content in contents.items():
        (folder / file).write_bytes(content)
        files.append(PublishedFile(file, len(content), hashlib.sha256(content).hexdigest()))
    return replace(MODELS[name], width=WIDTH, files=tuple(files))
