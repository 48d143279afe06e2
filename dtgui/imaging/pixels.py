"""From a decoded image of any mode and depth to 8-bit sRGB on white."""

import io
from collections.abc import Iterator
from functools import lru_cache

from PIL import Image, ImageCms

_STRIP_PIXELS = 2_000_000
_SENSOR_BITS = (8, 10, 12, 14, 16)


def to_srgb(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """A new RGB image of the given size, which is no larger than the image's own."""
    # Averaging whole blocks is fast; the last factor of two or more is left to a good filter.
    factor = max(1, min(max(image.size) // (2 * max(size)), min(image.size)))
    picture = _flat_and_reduced(image, factor)
    box = (0, 0, image.width / factor, image.height / factor)
    picture = picture.resize(size, Image.Resampling.BICUBIC, box)
    profile = image.info.get("icc_profile")
    transform = _from_profile(profile, picture.mode) if isinstance(profile, bytes) else None
    if transform:
        return transform.apply(picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _flat_and_reduced(image: Image.Image, factor: int) -> Image.Image:
    """Work in strips, so that a huge image is never held twice."""
    levels = _grey_levels(image) if image.mode[0] in "IF" else None
    rows = factor * max(1, _STRIP_PIXELS // (image.width * factor))
    if rows >= image.height:
        flat = _flat(image, levels)
        return flat.reduce(factor) if factor > 1 else flat
    size = (-(-image.width // factor), -(-image.height // factor))
    whole = Image.new("CMYK" if image.mode == "CMYK" else "RGB", size)
    for top, strip in zip(range(0, size[1], rows // factor), _strips(image, rows), strict=True):
        whole.paste(_flat(strip, levels).reduce(factor), (0, top))
    return whole


def _strips(image: Image.Image, rows: int) -> Iterator[Image.Image]:
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _flat(image: Image.Image, levels: tuple[float, float] | None) -> Image.Image:
    """Eight bits a channel and no transparency: RGB, or CMYK that still awaits its profile."""
    if levels:
        return _eight_bit(image, *levels).convert("RGB")
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(layer, mask=layer)
        return paper
    return image if image.mode in ("RGB", "CMYK") else image.convert("RGB")


def _grey_levels(image: Image.Image) -> tuple[float, float]:
    """The values that mean black and white in deep grey, which files do not state."""
    import numpy as np  # only these rare images need it

    low, high = 0.0, 0.0
    for strip in _strips(image, max(1, _STRIP_PIXELS // image.width)):
        values = np.asarray(strip)
        values = values[np.isfinite(values)]
        low, high = float(values.min(initial=low)), float(values.max(initial=high))
    whites = [1] if image.mode == "F" else [2**bits - 1 for bits in _SENSOR_BITS]
    return (low, high) if low < 0 else (0, next((w for w in whites if w >= high), high))


def _eight_bit(image: Image.Image, black: float, white: float) -> Image.Image:
    import numpy as np

    values = np.nan_to_num(np.asarray(image, np.float64), nan=black).clip(black, white)
    return Image.fromarray(((values - black) / (white - black) * 255).round().astype(np.uint8))


@lru_cache(maxsize=16)
def _from_profile(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The transform to sRGB, or None for a profile that is damaged or made for another mode."""
    try:
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
