"""Programs choose DINOv2's weights by this path, so it stays."""

from dtgui.encoders.image.dinov2_weights import use_weights_folder

__all__ = ["use_weights_folder"]
