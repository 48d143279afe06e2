"""The networks of the published models. Their graph writers are slow to import, so load late."""

import hashlib
from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from dtgui.atomic import replacing
from dtgui.encoders.networks.network import Network, graph_folder
from dtgui.encoders.networks.published import TOKENIZER, PublishedModel
from dtgui.encoders.networks.weights import Tensors, check_weights
from dtgui.errors import DtguiError
from dtgui.progress import Progress

if TYPE_CHECKING:
    import onnx

_GRAPHS_VERSION = 1  # raise it when a saved graph would be written differently
_TOKENS, _END, _PADDING = 64, 1, 0
_MOST_CHARACTERS = 4000  # far more than 64 tokens hold


@dataclass(frozen=True)
class Tower(Network):
    """Its graph for the CPU is built once, and kept in the user's cache folder."""

    model: PublishedModel
    folder: Path

    @property
    def title(self) -> str:
        return self.model.title

    def onnx_model(self, quantised: bool = False) -> "onnx.ModelProto":
        check_weights(self.model, self.folder)
        return self._built(Tensors(self.folder), quantised)

    def graph(self, for_gpu: bool) -> bytes | Path:
        if for_gpu:
            return self.onnx_model().SerializeToString()
        path = self._saved_graph()
        if path.is_file():
            return path
        content = self.onnx_model(quantised=True).SerializeToString()
        with suppress(OSError, DtguiError):  # without a cache, it is only slower to start
            path.parent.mkdir(parents=True, exist_ok=True)
            self.forget_graph()
            with replacing(path) as stream:
                stream.write(content)
            return path
        return content

    def build(self, progress: Progress) -> None:
        """Save the graph now, so that its first use need not wait."""
        self.graph(for_gpu=False)

    def forget_graph(self) -> None:
        for path in graph_folder().glob(f"{type(self).__name__}-*.onnx"):
            path.unlink(missing_ok=True)

    def _saved_graph(self) -> Path:
        """Named by the files' sizes and dates, so that changed weights are checked again."""
        states = [(self.folder / file.name).stat() for file in self.model.files]
        facts = [_GRAPHS_VERSION, self.model.files, [(s.st_size, s.st_mtime_ns) for s in states]]
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        return graph_folder() / f"{type(self).__name__}-{digest}.onnx"

    @abstractmethod
    def _built(self, weights: Tensors, quantised: bool) -> "onnx.ModelProto": ...


class ImageTower(Tower):
    side: ClassVar[int]  # of the square of uint8 pixels that it takes


class Dinov2Images(ImageTower):
    side = 154

    def _built(self, weights: Tensors, quantised: bool) -> "onnx.ModelProto":
        from dtgui.encoders.networks.graphs import dinov2_image_tower

        return dinov2_image_tower(
            weights, self.side
        )  # never quantised: saved metrics expect floats


class Siglip2Images(ImageTower):
    side = 224

    def _built(self, weights: Tensors, quantised: bool) -> "onnx.ModelProto":
        from dtgui.encoders.networks.graphs import siglip2_image_tower

        return siglip2_image_tower(weights, self.side, quantised)


class Siglip2Texts(Tower):
    def token_ids(self, text: str) -> list[int]:
        """The model was trained on lower case, padded to exactly 64 tokens."""
        content = text[:_MOST_CHARACTERS].lower().encode(errors="replace")
        ids = [*_tokenizer(self.folder).encode(content)[: _TOKENS - 1], _END]
        return ids + [_PADDING] * (_TOKENS - len(ids))

    def reads_whole(self, text: str) -> bool:
        return self.token_ids(text)[-1] == _PADDING

    def token_table(self) -> np.ndarray:
        """That is half of all the weights, so it stays on disk."""
        return Tensors(self.folder)["text_model.embeddings.token_embedding.weight"]

    def fed(self, item: str) -> np.ndarray:
        return self.token_table()[self.token_ids(item)]

    def _built(self, weights: Tensors, quantised: bool) -> "onnx.ModelProto":
        from dtgui.encoders.networks.graphs import text_tower

        return text_tower(weights, quantised)


@lru_cache(maxsize=1)
def _tokenizer(folder: Path) -> Any:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=(folder / TOKENIZER).read_bytes())
