"""SigLIP 2's image tower, whose vectors can be compared with those of sentences."""

from PIL import Image

from dtgui.encoders.image.network import PublishedEncoder
from dtgui.encoders.networks.towers import Siglip2Images, Siglip2Texts
from dtgui.encoders.text.siglip2 import Siglip2TextTower
from dtgui.isolation import isolated
from dtgui.progress import Progress, silent


class Siglip2Encoder(PublishedEncoder):
    name = "siglip2"
    tower = Siglip2Images
    resampling = Image.Resampling.BILINEAR

    def prepare(self, progress: Progress = silent) -> None:
        super().prepare(progress)
        isolated(Siglip2Texts(self.model, self.network().folder).build, progress=progress)

    def text_tower(self) -> Siglip2TextTower:
        return Siglip2TextTower(self.model)
