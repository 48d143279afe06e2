"""DINOv2's class token."""

from PIL import Image

from dtgui.encoders.image.network import PublishedEncoder
from dtgui.encoders.networks.towers import Dinov2Images


class Dinov2Encoder(PublishedEncoder):
    name = "dinov2"
    tower = Dinov2Images
    resampling = Image.Resampling.BICUBIC
