"""SigLIP 2's text tower, which reads a sentence in any language."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dtgui.encoders.networks.published import PublishedModel
from dtgui.encoders.networks.towers import Siglip2Texts
from dtgui.encoders.networks.weights import Tensors, fetch_weights
from dtgui.encoders.text.base import TextTower
from dtgui.parallel import core_count
from dtgui.progress import Progress, Step, repeating, silent


class Siglip2TextTower(TextTower):
    """Costs nothing until it is used. It reads a text's first 63 tokens, about 45 words."""

    def __init__(self, model: PublishedModel) -> None:
        self._model = model
        self.columns = slice(0, model.width)

    @cached_property
    def scale(self) -> float:
        return np.exp(Tensors(fetch_weights(self._model))["logit_scale"]).item()

    @cached_property
    def bias(self) -> float:
        return Tensors(fetch_weights(self._model))["logit_bias"].item()

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> np.ndarray:
        network = Siglip2Texts(self._model, fetch_weights(self._model, progress))
        rows = np.empty((len(texts), self.dimensions), np.float32)
        batch = 4 * core_count()
        for done in range(0, len(texts), batch):
            progress(step := Step(f"Reading with {self._model.title}", done, len(texts)))
            some = list(texts[done : done + batch])
            rows[done : done + batch] = network.run(some, progress=repeating(progress, step))
        return rows
