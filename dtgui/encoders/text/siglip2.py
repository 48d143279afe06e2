"""SigLIP 2's text tower, which reads a sentence in any language."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dtgui.encoders.networks.published import PublishedModel
from dtgui.encoders.networks.towers import Siglip2Texts
from dtgui.encoders.networks.weights import Tensors, fetch_weights
from dtgui.encoders.text.base import PROMPTS, TextTower
from dtgui.parallel import core_count
from dtgui.progress import Progress, Step, repeating, silent

_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s+|(?<=[。！？])(?=.)")
# Where a long sentence is halved: after a clause, else after a word, else anywhere.
_CUTS = [re.compile(one) for one in (r"[,;:]\s|[，；、]", r"\s", "(?s:.)")]


class Siglip2TextTower(TextTower):
    """Costs nothing until it is used. It reads a text's first 63 tokens, about 45 words."""

    def __init__(self, model: PublishedModel) -> None:
        self._model = model
        self.columns = slice(0, model.width)

    @cached_property
    def scale(self) -> float:
        return np.exp(Tensors(fetch_weights(self._model))["logit_scale"]).item()

    def network(self, progress: Progress = silent) -> Siglip2Texts:
        return Siglip2Texts(self._model, fetch_weights(self._model, progress))

    def parts(self, phrase: str, progress: Progress = silent) -> list[str]:
        network = self.network(progress)
        if len(phrase) < 2 or network.reads_whole(PROMPTS[-1].format(phrase)):
            return [phrase]
        if len(sentences := _SENTENCE_END.split(phrase.strip())) > 1:
            return [part for one in sentences for part in self.parts(one)]
        middle = len(phrase) / 2
        cuts = (
            found.end()
            for cut in _CUTS
            for found in sorted(cut.finditer(phrase), key=lambda found: abs(found.end() - middle))
        )
        cut = next(one for one in cuts if abs(one - middle) <= middle / 2)
        return self.parts(phrase[:cut].strip()) + self.parts(phrase[cut:].strip())

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> np.ndarray:
        network = self.network(progress)
        rows = np.empty((len(texts), self.dimensions), np.float32)
        batch = 4 * core_count()
        for done in range(0, len(texts), batch):
            progress(step := Step(f"Reading with {self._model.title}", done, len(texts)))
            some = list(texts[done : done + batch])
            rows[done : done + batch] = network.run(some, progress=repeating(progress, step))
        return rows
