"""From a decoded image of any mode and depth to 8-bit sRGB on white."""

import io
from collections.abc import Iterator
from functools import lru_cache

from PIL import Image, ImageCms, ImageStat

_STRIP_PIXELS = 2_000_000
_SENSOR_BITS = (2, 4, 6, 8, 10, 12, 14, 16)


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


def with_low_bits(image: Image.Image) -> Image.Image:
    """The image, loaded. Of 16-bit colour Pillow keeps the high bytes, which may be nearly 0."""
    stream, tiles = getattr(image, "fp", None), getattr(image, "tile", ())
    deep = image.mode in ("RGB", "RGBA") and any(";16" in str(tile[3]) for tile in tiles)
    image.load()
    if not (deep and stream and not stream.closed and image.format in ("PNG", "TIFF")):
        return image
    if max(high for _, high in ImageStat.Stat(image).extrema[:3]) >= 64:
        return image  # it uses the two highest bits
    import cv2
    import numpy as np

    stream.seek(0)
    values = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.ndim != 3 or values.shape[1::-1] != image.size:
        return image
    colours = values[..., 2::-1]
    picture = Image.fromarray(cv2.convertScaleAbs(colours, alpha=255 / _white(colours.max())))
    if image.mode == "RGBA":
        alpha = values[..., -1]
        picture.putalpha(
            Image.fromarray(cv2.convertScaleAbs(alpha, alpha=255 / _white(alpha.max())))
        )
    picture.info = image.info
    return picture


def _white(brightest: float) -> float:
    """Files do not say how many of their bits are in use."""
    return next((2**bits - 1 for bits in _SENSOR_BITS if 2**bits > brightest), brightest)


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
    if low < 0:
        return low, high
    return 0, max(1, high) if image.mode == "F" else _white(high)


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
