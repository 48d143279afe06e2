"""The paper's features: a histogram of the visual words at SIFT keypoints."""

from collections.abc import Sequence
from types import MappingProxyType

import cv2
import numpy as np

from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.handcrafted.codebook import CodebookLearner
from dtgui.encoders.image.handcrafted.visual_words import VisualWords, as_points
from dtgui.imaging.decode import ImageSource, load_image
from dtgui.progress import Progress

_MAX_SIDE = 512
_DESCRIPTOR_LENGTH = 512  # the Euclidean length that OpenCV scales descriptors to


class SiftEncoder(ImageEncoder):
    name = "sift"
    dimensions = 500
    histograms = True
    needs_fit = True
    codebook_shapes = MappingProxyType({"words": (dimensions, 128)})

    def extract(self, source: ImageSource) -> np.ndarray:
        counts = VisualWords(self.arrays()["words"]).counts(as_points(_descriptors(source)))
        return (counts / counts.sum()).astype(np.float32)

    def _learn_codebooks(
        self, images: Sequence[ImageSource], rng: np.random.Generator, progress: Progress
    ) -> dict[str, np.ndarray]:
        learner = CodebookLearner(images, 1, rng, progress)
        (rows,) = learner.sample(lambda source: [_descriptors(source)])
        return {"words": learner.k_means(rows, self.dimensions)}


def _descriptors(source: ImageSource) -> np.ndarray:
    grey = np.asarray(load_image(source, _MAX_SIDE).convert("L"))
    keypoints, rows = cv2.SIFT.create().detectAndCompute(grey, None)
    if not keypoints:  # count one featureless patch, so that it is still a histogram
        return np.zeros((1, 128), np.float32)
    return rows / _DESCRIPTOR_LENGTH
