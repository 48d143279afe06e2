"""Texture and colour features that need no download."""

from collections.abc import Sequence
from functools import cached_property
from types import MappingProxyType

import cv2
import numpy as np
from PIL import Image

from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.handcrafted.codebook import CodebookLearner, principal_axes
from dtgui.encoders.image.handcrafted.patches import SMALLEST_SIDE, colour_statistics, dense_sift
from dtgui.encoders.image.handcrafted.visual_words import VisualWords, as_points
from dtgui.imaging.decode import ImageSource, load_image
from dtgui.progress import Progress

SIDE = 192
_WORDS, _CENTRES, _SIFT_AXES, _COLOUR_AXES = 500, 32, 48, 24
_HSV_BINS = (12, 4, 4)


class ClassicEncoder(ImageEncoder):
    """Four blocks of unit length: SIFT words, SIFT VLAD, colour VLAD and an HSV histogram."""

    name = "classic"
    dimensions = _WORDS + _CENTRES * (_SIFT_AXES + _COLOUR_AXES) + int(np.prod(_HSV_BINS))
    needs_fit = True
    codebook_shapes = MappingProxyType(
        {
            "sift_axes": (128, _SIFT_AXES),
            "sift_words": (_WORDS, _SIFT_AXES),
            "sift_centres": (_CENTRES, _SIFT_AXES),
            "colour_axes": (96, _COLOUR_AXES),
            "colour_centres": (_CENTRES, _COLOUR_AXES),
        }
    )

    def extract(self, source: ImageSource) -> np.ndarray:
        codebooks = self.arrays()
        rgb = _working_copy(source)
        gradients, colours = _descriptors(rgb)
        gradients = as_points(gradients, codebooks["sift_axes"])
        words, sift_centres, colour_centres = self._visual_words
        return _unit_roots(
            words.counts(gradients),
            sift_centres.vlad(gradients),
            colour_centres.vlad(as_points(colours, codebooks["colour_axes"])),
            _hsv_counts(rgb),
        )

    @cached_property
    def _visual_words(self) -> list[VisualWords]:
        names = ("sift_words", "sift_centres", "colour_centres")
        return [VisualWords(self._codebooks[name]) for name in names]

    def _learn_codebooks(
        self, images: Sequence[ImageSource], rng: np.random.Generator, progress: Progress
    ) -> dict[str, np.ndarray]:
        vars(self).pop("_visual_words", None)
        learner = CodebookLearner(images, 3, rng, progress)
        gradients, colours = learner.sample(lambda source: _descriptors(_working_copy(source)))
        sift_axes = principal_axes(gradients, _SIFT_AXES)
        colour_axes = principal_axes(colours, _COLOUR_AXES)
        gradients = gradients @ sift_axes
        return {
            "sift_axes": sift_axes,
            "sift_words": learner.k_means(gradients, _WORDS),
            "sift_centres": learner.k_means(gradients, _CENTRES),
            "colour_axes": colour_axes,
            "colour_centres": learner.k_means(colours @ colour_axes, _CENTRES),
        }


def _working_copy(source: ImageSource) -> np.ndarray:
    """Small images are enlarged and slivers widened, so that patches mean the same in all."""
    image = load_image(source, SIDE)
    scale = SIDE / max(image.size)
    width, height = (max(SMALLEST_SIDE, round(side * scale)) for side in image.size)
    return np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))


def _descriptors(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return dense_sift(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)), colour_statistics(rgb)


def _hsv_counts(rgb: np.ndarray) -> np.ndarray:
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    return cv2.calcHist([hsv], [0, 1, 2], None, _HSV_BINS, [0, 180, 0, 256, 0, 256]).ravel()


def _unit_roots(*blocks: np.ndarray) -> np.ndarray:
    """Signed square roots, each block at unit length, so no one texture drowns the rest."""
    lengths = [len(block) for block in blocks]
    values = np.concatenate(blocks, dtype=np.float32)
    sizes = np.abs(values)
    totals = np.add.reduceat(sizes, np.cumsum([0, *lengths[:-1]]))
    return np.copysign(np.sqrt(sizes / np.maximum(totals, 1e-6).repeat(lengths)), values)
