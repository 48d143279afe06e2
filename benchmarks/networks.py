"""Check dtgui's DINOv2 and SigLIP 2 against the transformers library, and time them beside it.

dtgui needs neither torch nor transformers, so install them beside it in an environment of their
own. Run: python benchmarks/networks.py [IMAGE_FOLDER ...]. It fails if a target is missed.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
import transformers

from dtgui.bundled import SAMPLE
from dtgui.encoders.image.catalogue import new_encoder
from dtgui.encoders.networks.network import open_session
from dtgui.encoders.networks.towers import Siglip2Texts
from dtgui.imaging.decode import IMAGE_SUFFIXES

BATCH = 8
LARGEST_DIFFERENCE, LEAST_COSINE, LEAST_SPEED, MOST_MEGABYTES = 1e-4, 0.99, 1.5, 600
TEXTS = [
    "airplane",
    "a red shirt for men",
    "this is a photo of a tennis court.",
    "czerwona sukienka",
    "海滩上的人",
    "größe 42, leder",
    "",
    "a very long caption " * 30,
]
# In a new process, as `dtgui search` would be. Prints CPU seconds and megabytes.
FIRST_QUERY = """
import time, numpy, psutil
from dtgui.encoders.image.catalogue import new_encoder
tower, process = new_encoder("siglip2").text_tower(), psutil.Process()
before, started = process.memory_info().rss, time.process_time()
tower.encode(["a dog"])
first = time.process_time()
tower.encode(["a cat"])
print(first - started, time.process_time() - first, (process.memory_info().rss - before) / 1e6)
"""


def unit(rows: torch.Tensor) -> np.ndarray:
    return torch.nn.functional.normalize(rows).numpy()


def report(text: str, met: bool) -> bool:
    print(text + ("" if met else "  MISSED"), flush=True)
    return met


def check_images(name: str, paths: list[Path]) -> list[bool]:
    """Both sides have one thread and the same pixels, take turns, and are timed in CPU seconds."""
    encoder = new_encoder(name)
    place = {"pretrained_model_name_or_path": encoder.model.repository}
    place["revision"] = encoder.model.revision
    stated, _ = transformers.ImageProcessingMixin.get_image_processor_dict(**place)
    model = transformers.AutoModel.from_pretrained(**place).eval()
    tower, network = getattr(model, "vision_model", model), encoder.network()
    network.load()
    pixels = np.array([encoder.pixels(path) for path in paths])
    inputs = (pixels * stated["rescale_factor"] - stated["image_mean"]) / stated["image_std"]
    inputs = torch.from_numpy(inputs).float().permute(0, 3, 1, 2).contiguous()
    ours, theirs, seconds = [], [], np.zeros(2)
    for start in range(0, len(paths), BATCH):
        clock = [time.process_time()]
        ours += network.run(list(pixels[start : start + BATCH]), cores=1)
        clock.append(time.process_time())
        theirs += list(unit(tower(inputs[start : start + BATCH]).pooler_output))
        seconds += np.diff([*clock, time.process_time()])
    session, some = open_session(network.onnx_model().SerializeToString()), slice(0, None, BATCH)
    difference = np.abs(session.run(None, {"pixels": pixels[some]})[0] - theirs[some]).max()
    cosines, speed = np.vecdot(ours, theirs), seconds[1] / seconds[0]
    return [
        report(f"{name} in float: differs by {difference:.0e}", difference < LARGEST_DIFFERENCE),
        report(
            f"{name} as it is run: mean cosine {cosines.mean():.4f}, least {cosines.min():.4f}, "
            f"{(cosines < LEAST_COSINE).sum()} of {len(paths)} under {LEAST_COSINE}",
            cosines.mean() >= LEAST_COSINE,
        ),
        report(
            f"{name}: {speed:.2f}× torch's speed ({seconds[0] / len(paths):.3f} s an image)",
            speed >= LEAST_SPEED or name == "dinov2",
        ),
    ]


def check_texts() -> list[bool]:
    encoder = new_encoder("siglip2")
    repository, revision = encoder.model.repository, encoder.model.revision
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository, revision=revision)
    model = transformers.AutoModel.from_pretrained(repository, revision=revision).eval()
    ids = tokenizer(TEXTS, padding="max_length", max_length=64, truncation=True).input_ids
    theirs = unit(model.text_model(torch.tensor(ids)).pooler_output)
    network = Siglip2Texts(encoder.model, encoder.network().folder)
    session = open_session(network.onnx_model().SerializeToString())
    (exact,) = session.run(None, {"tokens": np.array([network.fed(text) for text in TEXTS])})
    difference = np.abs(exact - theirs).max()
    least = np.vecdot(encoder.text_tower().encode(TEXTS), theirs).min()
    output = subprocess.check_output([sys.executable, "-c", FIRST_QUERY])
    first, later, megabytes = map(float, output.split())
    return [
        report(f"text in float: differs by {difference:.0e}", difference < LARGEST_DIFFERENCE),
        report(f"text as it is run: least cosine {least:.4f}", least >= LEAST_COSINE),
        report(
            f"text tower: adds {megabytes:.0f} MB; first text {first:.2f} s, next {later:.2f} s",
            megabytes < MOST_MEGABYTES,
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[SAMPLE / "images"])
    parser.add_argument("--images", type=int, default=16, help="from each folder")
    arguments, paths = parser.parse_args(), []
    for folder in arguments.folders:
        found = sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)
        if not found:
            parser.error(f"{folder} holds no images")
        paths += found[:: max(1, len(found) // arguments.images)][: arguments.images]
    print(f"torch {torch.__version__}, transformers {transformers.__version__}")
    torch.set_num_threads(1)
    with torch.inference_mode():
        met = [*check_images("dinov2", paths), *check_images("siglip2", paths), *check_texts()]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
