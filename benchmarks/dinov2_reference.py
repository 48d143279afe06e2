"""Check dtgui's DINOv2 features against the transformers library's. Fails under cosine 0.999.

dtgui needs neither torch nor transformers, so install them beside it in an environment of their
own. Run: python benchmarks/dinov2_reference.py [IMAGE_FOLDER]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
import transformers

from dtgui.bundled import SAMPLE
from dtgui.encoders.image.dinov2 import Dinov2Encoder
from dtgui.encoders.image.dinov2_weights import MODEL, REVISION
from dtgui.imaging.decode import IMAGE_SUFFIXES

IMAGES = 32
MIN_COSINE = 0.999


def reference_features(pixels: np.ndarray) -> np.ndarray:
    """The class tokens of already resized images, normalised as the model's publisher states."""
    stated, _ = transformers.ImageProcessingMixin.get_image_processor_dict(MODEL, revision=REVISION)
    inputs = (pixels * stated["rescale_factor"] - stated["image_mean"]) / stated["image_std"]
    model = transformers.AutoModel.from_pretrained(MODEL, revision=REVISION).eval()
    with torch.inference_mode():
        tokens = model(torch.from_numpy(inputs).float().permute(0, 3, 1, 2)).pooler_output
    return torch.nn.functional.normalize(tokens.double()).numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SAMPLE / "images")
    folder = parser.parse_args().folder
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)
    if not paths:
        parser.error(f"{folder} holds no images")
    paths = paths[:: max(1, len(paths) // IMAGES)][:IMAGES]
    extractor = Dinov2Encoder()
    ours = np.array([extractor.extract(path) for path in paths], np.float64)
    theirs = reference_features(np.array([extractor.pixels(path) for path in paths]))
    lowest = ((ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1)).min()
    print(
        f"Lowest cosine over {len(paths)} images: {lowest:.9f} (largest difference "
        f"{np.abs(ours - theirs).max():.1e}; transformers {transformers.__version__})"
    )
    if not lowest >= MIN_COSINE:
        sys.exit(f"That is under {MIN_COSINE}.")


if __name__ == "__main__":
    main()
