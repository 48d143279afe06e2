"""Image encoders that are neural networks, and those among them whose weights are published."""

from abc import abstractmethod
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from dtgui.batches import in_batches
from dtgui.encoders.image.base import ImageEncoder, Outcome, attempt_each
from dtgui.encoders.networks.network import Network
from dtgui.encoders.networks.published import MODELS
from dtgui.encoders.networks.towers import Dinov2Images, ImageTower, Siglip2Images, Siglip2Texts
from dtgui.encoders.networks.weights import fetch_weights
from dtgui.encoders.text.siglip2 import Siglip2TextTower
from dtgui.imaging.decode import ImageError, ImageSource, load_image
from dtgui.isolation import isolated
from dtgui.parallel import core_count
from dtgui.progress import Progress, Step, repeating, silent

_IMAGES_PER_CORE = 2  # in one call, between two reports of progress


class NetworkEncoder(ImageEncoder):
    """Images are decoded here, and the network runs wherever `dtgui.isolation` sends it."""

    @abstractmethod
    def network(self, progress: Progress = silent) -> Network: ...

    @abstractmethod
    def pixels(self, source: ImageSource) -> np.ndarray:
        """What the network is given for one image: height × width × 3, uint8."""

    def prepare(self, progress: Progress = silent) -> None:
        network = self.network(progress)
        progress(step := Step(f"{network.title} is starting"))
        network.load(repeating(progress, step))

    def extract(self, source: ImageSource) -> np.ndarray:
        pixels = self.pixels(source)
        return self.network().run([pixels])[0]

    def extract_each(
        self, sources: Iterable[ImageSource], cores: int | None = None
    ) -> Generator[Outcome, None, None]:
        network, cores = self.network(), cores or core_count()
        with closing(attempt_each(self.pixels, sources, cores)) as decoded:
            for batch in in_batches(decoded, size=_IMAGES_PER_CORE * cores):
                readable = [one for one in batch if not isinstance(one, ImageError)]
                vectors = iter(network.run(readable, cores))
                yield from (one if isinstance(one, ImageError) else next(vectors) for one in batch)


class PublishedEncoder(NetworkEncoder):
    """Downloads its weights on first use; call `prepare` before, to watch or cancel that."""

    tower: ClassVar[type[ImageTower]]
    resampling: ClassVar[Image.Resampling]

    def __init__(self) -> None:
        super().__init__()
        self.model = MODELS[self.name]
        self.dimensions = self.model.width

    def network(self, progress: Progress = silent) -> ImageTower:
        return self.tower(self.model, fetch_weights(self.model, progress))

    def pixels(self, source: ImageSource) -> np.ndarray:
        """The whole image, squeezed to a square."""
        side = self.tower.side
        return np.asarray(load_image(source, 3 * side).resize((side, side), self.resampling))

    def settings(self) -> dict[str, Any]:
        model = self.model
        return {**super().settings(), "model": model.repository, "revision": model.revision}


# SigLIP 2's image tower, whose vectors can be compared with those of sentences.


class Siglip2Encoder(PublishedEncoder):
    name = "siglip2"
    tower = Siglip2Images
    resampling = Image.Resampling.BILINEAR

    def prepare(self, progress: Progress = silent) -> None:
        super().prepare(progress)
        isolated(Siglip2Texts(self.model, self.network().folder).build, progress=progress)

    def text_tower(self) -> Siglip2TextTower:
        return Siglip2TextTower(self.model)


# DINOv2's class token.


class Dinov2Encoder(PublishedEncoder):
    name = "dinov2"
    tower = Dinov2Images
    resampling = Image.Resampling.BICUBIC
