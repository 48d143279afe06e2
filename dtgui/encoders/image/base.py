"""What every kind of image features offers."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from dtgui.encoders.text.base import TextTower
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError, ImageSource
from dtgui.parallel import ordered_map
from dtgui.progress import Progress, silent

MOST_DIMENSIONS = 16_384  # of the user's own features
Outcome = np.ndarray | ImageError  # an image's numbers, or the reason why it has none


class ImageEncoder(ABC):
    """Turns an image into a vector of fixed length.

    A subclass sets `name` and `dimensions`, and defines `extract`. One that learns from images
    also sets `needs_fit`, and defines `fit`, `arrays` and `restore`. See `register_encoder`.
    """

    name: str
    dimensions: int
    histograms: ClassVar[bool] = False  # L1 histograms, which learners should square-root
    needs_fit = False  # has codebooks, which `fit` learns
    version: ClassVar[int] = 1  # of the recipe: exported metrics depend on its exact results
    codebook_shapes: ClassVar[Mapping[str, tuple[int, ...]]] = {}

    def __init__(self) -> None:
        self._codebooks: dict[str, np.ndarray] = {}

    def fit(
        self, images: Sequence[ImageSource], seed: int = 0, progress: Progress = silent
    ) -> None:
        """Learn the codebooks, if there are any, from a sample of the readable images."""
        self._codebooks = self._learn_codebooks(images, np.random.default_rng(seed), progress)

    @abstractmethod
    def extract(self, source: ImageSource) -> np.ndarray:
        """The image's float32 vector. Safe to call from many threads; raises `ImageError`."""

    def extract_each(
        self, sources: Iterable[ImageSource], cores: int | None = None
    ) -> Generator[Outcome, None, None]:
        """Each image's vector, in order, or the reason why it has none."""
        return attempt_each(self.extract, sources, cores)

    def prepare(self, progress: Progress = silent) -> None:  # noqa: B027
        """Do now, where it can be watched and cancelled, any download that first use would do."""

    def text_tower(self) -> TextTower | None:
        """A new encoder of sentences into the space of these features, if the model has one."""
        return None

    def arrays(self) -> dict[str, np.ndarray]:
        if self.needs_fit and not self._codebooks:
            raise DtguiError(f"The {self.name} features have no codebooks yet: fit them first.")
        return dict(self._codebooks)

    def settings(self) -> dict[str, Any]:
        return {"version": self.version}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The extractor that gave these `settings()` and `arrays()`."""
        extractor = cls()
        if settings != extractor.settings():
            raise cls._unknown_recipe()
        for name, shape in cls.codebook_shapes.items():
            array = np.asarray(arrays.get(name))
            if array.shape != shape or array.dtype.kind != "f" or not np.isfinite(array).all():
                raise DtguiError(f"The {cls.name} codebook “{name}” is missing or damaged.")
            extractor._codebooks[name] = np.ascontiguousarray(array, np.float32)
        return extractor

    def key(self) -> str:
        """Equal for two extractors only if they give the same vectors."""
        return self._key_of(self.arrays())

    def _key_of(self, arrays: Mapping[str, np.ndarray]) -> str:
        digest = hashlib.sha256(json.dumps([self.name, self.settings()], sort_keys=True).encode())
        for _, array in sorted(arrays.items()):
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    @classmethod
    def _check_version(cls, settings: Mapping[str, Any]) -> None:
        if settings.get("version") != cls.version:
            raise cls._unknown_recipe()

    @classmethod
    def _unknown_recipe(cls) -> DtguiError:
        return DtguiError(
            f"These {cls.name} features were made by a recipe that this version of dtgui does not "
            "know. Update dtgui."
        )

    def _learn_codebooks(
        self, images: Sequence[ImageSource], rng: np.random.Generator, progress: Progress
    ) -> dict[str, np.ndarray]:
        return {}


def attempt_each(
    function: Callable[[ImageSource], np.ndarray], sources: Iterable[ImageSource], cores: int | None
) -> Generator[Outcome, None, None]:
    def attempt(source: ImageSource) -> Outcome:
        try:
            return function(source)
        except ImageError as error:
            return ImageError(*error.args)  # without the traceback, which holds the pixels

    return ordered_map(attempt, sources, cores)
