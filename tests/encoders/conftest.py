import io

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def photo():
    """Makes a picture with structure at several scales, the same for the same seed."""

    def make(seed, size=(160, 120)):
        rng = np.random.default_rng(seed)
        coarse, fine = (
            Image.fromarray(rng.integers(0, 256, (n, n, 3), np.uint8)).resize(size) for n in (5, 24)
        )
        return Image.blend(coarse, fine, 0.3)

    return make


@pytest.fixture(scope="session")
def encoded():
    def encode(image, kind="PNG", **options):
        stream = io.BytesIO()
        image.save(stream, kind, **options)
        return stream.getvalue()

    return encode
