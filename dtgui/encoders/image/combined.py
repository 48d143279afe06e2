"""Several kinds of features side by side, such as `siglip2+dinov2`."""

import hashlib
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import tee
from typing import Any

import numpy as np

from dtgui.encoders.image.base import ImageEncoder, Outcome
from dtgui.encoders.text.base import TextTower
from dtgui.imaging.decode import ImageError, ImageSource
from dtgui.progress import Progress, silent


class CombinedEncoder(ImageEncoder):
    """Each part is scaled to unit length, so that each has an equal say in a distance."""

    def __init__(self, parts: Sequence[ImageEncoder]) -> None:
        super().__init__()
        self.parts = tuple(parts)
        self.name = "+".join(part.name for part in parts)
        self.dimensions = sum(part.dimensions for part in parts)
        self.needs_fit = any(part.needs_fit for part in parts)

    def fit(
        self, images: Sequence[ImageSource], seed: int = 0, progress: Progress = silent
    ) -> None:
        for part in self.parts:
            part.fit(images, seed, progress)

    def prepare(self, progress: Progress = silent) -> None:
        for part in self.parts:
            part.prepare(progress)

    def extract(self, source: ImageSource) -> np.ndarray:
        return self.joined([part.extract(source) for part in self.parts])

    def extract_each(
        self, sources: Iterable[ImageSource], cores: int | None = None
    ) -> Generator[Outcome, None, None]:
        with ExitStack() as stack:
            streams = [
                stack.enter_context(closing(part.extract_each(copy, cores)))
                for part, copy in zip(self.parts, tee(sources, len(self.parts)), strict=True)
            ]
            for outcomes in zip(*streams, strict=True):
                errors = [one for one in outcomes if isinstance(one, ImageError)]
                yield errors[0] if errors else self.joined(outcomes)

    def joined(self, blocks: Sequence[np.ndarray]) -> np.ndarray:
        """From each part's vector, or rows of them."""
        units = []
        for part, block in zip(self.parts, blocks, strict=True):
            block = np.sqrt(block) if part.histograms else block
            units.append(block / np.linalg.norm(block, axis=-1, keepdims=True).clip(1e-12))
        return np.concatenate(units, axis=-1, dtype=np.float32)

    def text_tower(self) -> TextTower | None:
        start = 0
        for part in self.parts:
            if tower := part.text_tower():
                tower.columns = slice(start + tower.columns.start, start + tower.columns.stop)
                return tower
            start += part.dimensions
        return None

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            f"{number}_{name}": array
            for number, part in enumerate(self.parts)
            for name, array in part.arrays().items()
        }

    def settings(self) -> dict[str, Any]:
        return {"parts": [part.settings() for part in self.parts]}

    def key(self) -> str:
        keys = "+".join(part.key() for part in self.parts)
        return hashlib.sha256(keys.encode()).hexdigest()[:16]

    @staticmethod
    def arrays_of_part(arrays: Mapping[str, np.ndarray], number: int) -> dict[str, np.ndarray]:
        prefix = f"{number}_"
        return {
            k.removeprefix(prefix): array for k, array in arrays.items() if k.startswith(prefix)
        }
