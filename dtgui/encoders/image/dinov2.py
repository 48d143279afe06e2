"""DINOv2's class token, computed by onnxruntime."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime
from PIL import Image
from safetensors import safe_open

from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.dinov2_graph import SIDE, Dinov2Graph
from dtgui.encoders.image.dinov2_weights import MODEL, REVISION, check_weights, fetch_weights
from dtgui.imaging.decode import ImageSource, load_image

if TYPE_CHECKING:
    import onnx

_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_loading = threading.Lock()


class Dinov2Encoder(ImageEncoder):
    """Downloads the weights on first use; call `fetch_weights` before, to watch or cancel that."""

    name = "dinov2"
    dimensions = 384

    def extract(self, source: ImageSource) -> np.ndarray:
        values = self.pixels(source)[None]
        with _loading:
            sessions = _sessions(fetch_weights())
        for session in sessions:
            (values,) = session.run(None, {session.get_inputs()[0].name: values})
        return values[0]

    def pixels(self, source: ImageSource) -> np.ndarray:
        """One row of the model's input: the whole image squeezed to 154 × 154 × 3, uint8."""
        image = load_image(source, 3 * SIDE)
        return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC))

    def onnx_model(self) -> "onnx.ModelProto":
        """A model from `pixels` (batch × 154 × 154 × 3, uint8) to `features` (batch × 384)."""
        import onnx  # slow to import, and needed only for export

        return onnx.load_from_string(_graph(fetch_weights()).model())

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), "model": MODEL, "revision": REVISION}


def _graph(weights: Path) -> Dinov2Graph:
    check_weights(weights)
    with safe_open(weights, "numpy") as file:
        names = file.keys()
        return Dinov2Graph({name: file.get_tensor(name) for name in names})


@lru_cache(maxsize=1)
def _sessions(weights: Path) -> list[onnxruntime.InferenceSession]:
    """One for each layer: loading holds the GIL, and the whole model would freeze the window."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # an image on each core beats all cores on one image
    available = onnxruntime.get_available_providers()
    providers = [name for name in _GPU_PROVIDERS if name in available] + ["CPUExecutionProvider"]
    return [
        onnxruntime.InferenceSession(stage, options, providers)
        for stage in _graph(weights).stages()
    ]
