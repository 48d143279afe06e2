"""Programs choose DINOv2's weights by this path, so it stays."""

import os

from dtgui.encoders.networks.published import MODELS
from dtgui.encoders.networks.weights import choose_weights_folder


def use_weights_folder(folder: str | os.PathLike) -> None:
    """Take DINOv2's weights from this folder, now and in later runs."""
    choose_weights_folder(MODELS["dinov2"], folder)
