"""A stand-in for SigLIP 2 that knows the colours of `tests.made_up`, and nothing of its shapes."""

import numpy as np

from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.text.base import TextTower
from dtgui.imaging.decode import load_image

INKS = np.array([(205, 40, 40), (30, 150, 60), (40, 70, 205), (225, 190, 20)])
NAMES = ("red czerwony", "green zielony", "blue niebieski", "yellow żółty")


class ColourTower(TextTower):
    columns, scale = slice(0, 5), 20.0

    def encode(self, texts, progress=None):
        rows = [[any(word in text for word in names.split()) for names in NAMES] for text in texts]
        rows = np.column_stack([rows, np.full(len(texts), 0.1)]).astype(np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class ColourEncoder(ImageEncoder):
    """The colour of the ink, which the tower can name, and then the form of its strokes."""

    name, dimensions = "siglip2", 9

    def extract(self, source):
        pixels = np.asarray(load_image(source, 96)).astype(int)
        masks = (pixels[:, :, None] == INKS).all(axis=-1)
        colour = np.append(masks.sum(axis=(0, 1)) / max(masks.sum(), 1), pixels.mean() / 2000)
        ink = masks.any(axis=-1)
        steps = ((0, 3), (3, 0), (3, 3), (5, 0))
        form = [(ink & np.roll(ink, step, (0, 1))).sum() / max(ink.sum(), 1) for step in steps]
        return np.append(colour / np.linalg.norm(colour), 2 * np.array(form)).astype(np.float32)

    def text_tower(self):
        return ColourTower()
