"""The one image decoder, behind thumbnails, features and queries."""

import io
import os
import re
import stat
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO, TypeAlias, Union

from PIL import ExifTags, Image, ImageCms, ImageFile, ImageStat

from dtgui.errors import DtguiError
from dtgui.long_paths import reachable

if TYPE_CHECKING:
    import numpy as np

MAX_PIXELS = 300_000_000  # the largest phone cameras write 200 million
MAX_FILE_BYTES = 2 * 1024**3

# Pillow's other formats are no pictures that people collect, and some start outside programs.
_FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png", ".apng"),
    "GIF": (".gif",),
    "WEBP": (".webp",),
    "TIFF": (".tif", ".tiff"),
    "BMP": (".bmp",),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
    "JPEG2000": (".jp2",),
    "PPM": (".ppm", ".pgm", ".pbm", ".pnm"),
}
_RAW = ".3fr .arw .cr2 .cr3 .crw .dng .iiq .mrw .nef .nrw .orf .pef .raf .rw2 .rwl .sr2 .srw .x3f"
RAW_SUFFIXES = frozenset(_RAW.split())
IMAGE_SUFFIXES = RAW_SUFFIXES.union(*_FORMATS.values())

ImageSource: TypeAlias = Union[str, os.PathLike, bytes, Image.Image, "np.ndarray"]

_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_MANY_PIXELS = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"

# Images this large are decoded one at a time, so that memory does not grow with the cores.
_HUGE_PIXELS = 30_000_000
_huge_image_turn = threading.Lock()

_SMALLEST_PREVIEW = 512  # pixels along its longer side. A raw file with less is developed
_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)  # from LibRaw's numbers to EXIF's

_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_MOST_FRAMES = 2000  # that are timed, within the limit on pixels

# Where a file states its primaries and transfer function, which Pillow does not pass on. An AVIF's
# first colour box is its main picture's, and not a gain map's.
_CODING_IN_HEADER = {
    "AVIF": re.compile(rb"colr(?:nclx\0(.)\0(.)|prof|rICC)", re.DOTALL),
    "PNG": re.compile(rb"\0\0\0\x04cICP(.)(.)|IDAT", re.DOTALL),
}
_CODING_IN_PROFILE = re.compile(rb"cicp\0\0\0\0(.)(.)", re.DOTALL)
_HDR_TRANSFERS = (16, 18)  # PQ and HLG
_HEADER_BYTES = 2**14

_STRIP_PIXELS = 2_000_000
_SENSOR_BITS = (2, 4, 6, 8, 10, 12, 14, 16)


class ImageError(DtguiError):
    """An image cannot be used. The message is the reason alone, without the path."""


@contextmanager
def open_image(source: ImageSource) -> Iterator[Image.Image]:
    """Yield the undecoded image, for its size and metadata, once it is within the limits."""
    with ExitStack() as stack:
        with _plain_reasons():
            if isinstance(source, Image.Image):
                image = source
            elif isinstance(source, str | os.PathLike | bytes):
                stream = stack.enter_context(_open_stream(source))
                suffix = "" if isinstance(source, bytes) else _as_path(source).suffix.lower()
                image = stack.enter_context(_identify(stream, named_raw=suffix in RAW_SUFFIXES))
            else:
                image = _from_pixels(source)
        if image.width * image.height > MAX_PIXELS:
            raise ImageError(_TOO_MANY_PIXELS)
        if not image.width or not image.height:
            raise ImageError("the image has no pixels")
        yield image


def load_image(source: ImageSource, max_side: int | None) -> Image.Image:
    """Decode to upright sRGB on white, reduced to fit `max_side` and never enlarged."""
    with open_image(source) as image, _plain_reasons():
        size = _fitted(image.size, max_side)
        if image is not source:  # a caller's own image must not be changed
            image.draft(None, (2 * size[0], 2 * size[1]))
        with _turn_for_huge(image) if image.width * image.height > _HUGE_PIXELS else nullcontext():
            animated = image is not source and image.format in _ANIMATED and _has_frames(image)
            loaded = _longest_frame(image) if animated else with_low_bits(image)
            turn = _upright_turn(image)
            picture = to_srgb(loaded, size)
            if image is not source:
                image.close()  # frees the pixels before the next huge image starts
        picture.info = {}
        return picture if turn is None else picture.transpose(turn)


def _from_pixels(pixels: "np.ndarray") -> Image.Image:
    if pixels.dtype != "uint8" or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise ImageError(
            "pixels must be uint8, as height × width with 3 or 4 channels or none, "
            f"and these are {pixels.dtype} of shape {pixels.shape}"
        )
    return Image.fromarray(pixels)


def _fitted(size: tuple[int, int], max_side: int | None) -> tuple[int, int]:
    if max_side is None or max(size) <= max_side:
        return size
    scale = max_side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _upright_turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _TURN_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata is no reason to lose good pixels
        return None


def _open_stream(source: str | os.PathLike | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        _check_length(len(source))
        return io.BytesIO(source)
    path = reachable(_as_path(source))
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
        raise ImageError("not a file")
    _check_length(status.st_size)
    return path.open("rb")


def _as_path(source: str | os.PathLike) -> Path:
    return source if isinstance(source, Path) else Path(source)  # which would parse it again


def _check_length(length: int) -> None:
    if length == 0:
        raise ImageError("the file is empty")
    if length > MAX_FILE_BYTES:
        raise ImageError(f"larger than the limit of {MAX_FILE_BYTES // 1024**3} GB a file")


def _identify(stream: BinaryIO, named_raw: bool = False) -> Image.Image:
    """In place of `Image.open`, whose limit on pixels is process-wide and refuses phone photos."""
    header = stream.read(_HEADER_BYTES)
    stream.seek(0)
    if named_raw and not header.startswith(b"\xff\xd8"):  # most would pass for a small TIFF
        return _open_raw(stream)
    Image.init()
    openers = (Image.OPEN[name] for name in _FORMATS if name in Image.OPEN)
    opener = next((one for one, accepts in openers if accepts and accepts(header) is True), None)
    candidates = [opener] if opener else []
    if header[4:8] == b"ftyp" and header[8:12] in _HEIF_BRANDS:  # AVIF shares some of its brands
        candidates.append(_open_heif)
    for candidate in candidates:
        with suppress(SyntaxError, IndexError, TypeError, struct.error):  # a plugin's "not mine"
            image = candidate(stream, "")
            image.info["hdr"] = _hdr_coding(image, header)
            return image
        stream.seek(0)
    if candidates:
        raise ImageError("the image is damaged or incomplete")
    raise ImageError("not an image in a format that dtgui reads")


def _open_heif(stream: IO[bytes], name: str | bytes) -> ImageFile.ImageFile:
    try:
        from pillow_heif import HeifImageFile  # optional, as its wheels are GPL
    except ImportError:
        raise ImageError("HEIC needs an extra package: pip install pillow-heif") from None
    return HeifImageFile(stream, name)


def _open_raw(stream: BinaryIO) -> Image.Image:
    """The preview that the camera put inside, which is what the photographer saw."""
    import rawpy

    try:
        with rawpy.imread(stream) as raw:
            with suppress(rawpy.LibRawError, ImageError):
                data = raw.extract_thumb().data
                preview = (
                    _identify(io.BytesIO(data)) if isinstance(data, bytes) else _from_pixels(data)
                )
                if max(preview.size) >= min(_SMALLEST_PREVIEW, raw.sizes.width // 2):
                    turn = _ORIENTATION_OF_FLIP[raw.sizes.flip & 7]
                    preview.getexif()[ExifTags.Base.Orientation] = turn
                    return preview
            return Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True))
    except rawpy.LibRawError:
        raise ImageError("the raw file is damaged, or from a camera that is not known") from None


def _hdr_coding(image: Image.Image, header: bytes) -> tuple[int, int] | None:
    """An HDR picture's primaries and transfer function, by their numbers in H.273."""
    stated = []
    if nclx := image.info.get("nclx_profile"):  # of a HEIC file
        stated.append((nclx["color_primaries"], nclx["transfer_characteristics"]))
    for pattern, content in (
        (_CODING_IN_HEADER.get(image.format or ""), header),
        (_CODING_IN_PROFILE, image.info.get("icc_profile")),
    ):
        if pattern and isinstance(content, bytes) and (found := pattern.search(content)):
            stated += [(ord(found[1]), ord(found[2]))] if found[1] else []
    return next((coding for coding in stated if coding[1] in _HDR_TRANSFERS), None)


def _has_frames(image: Image.Image) -> bool:
    try:
        return getattr(image, "is_animated", False)
    except Exception:  # damage after the first frame
        return False


def _longest_frame(image: Image.Image) -> Image.Image:
    """The one that is shown longest, as the first is often a blank or a title. Ties go first."""
    image.load()
    longest, best = image.info.get("duration", 0), image.copy()
    with suppress(Exception):  # the end, or damage that need not cost the frames before it
        for number in range(1, min(_MOST_FRAMES, MAX_PIXELS // (image.width * image.height))):
            image.seek(number)
            image.load()
            if image.info.get("duration", 0) > longest:
                longest, best = image.info["duration"], image.copy()
    return best


@contextmanager
def _turn_for_huge(image: Image.Image) -> Iterator[None]:
    with _huge_image_turn:
        limit, pixels = Image.MAX_IMAGE_PIXELS, image.width * image.height
        # Pillow checks a TIFF again as it loads. Its limit is lifted for that moment only.
        if image.format != "TIFF" or limit is None or pixels <= limit:
            yield
            return
        Image.MAX_IMAGE_PIXELS = pixels
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


@contextmanager
def _plain_reasons() -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise ImageError(_TOO_MANY_PIXELS) from error
    except FileNotFoundError as error:
        raise ImageError("the file is missing") from error
    except MemoryError as error:
        raise ImageError("there is not enough memory to decode it") from error
    except Exception as error:  # on damaged files Pillow's decoders raise all kinds
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(f"the file cannot be read ({error.strerror})") from error
        raise ImageError(f"the image is damaged or incomplete ({error})") from error


# From a decoded image of any mode and depth to 8-bit sRGB on white.


def to_srgb(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """A new RGB image of the given size, which is no larger than the image's own."""
    # Averaging whole blocks is fast; the last factor of two or more is left to a good filter.
    factor = max(1, min(max(image.size) // (2 * max(size)), min(image.size)))
    picture = _flat_and_reduced(image, factor)
    box = (0, 0, image.width / factor, image.height / factor)
    picture = picture.resize(size, Image.Resampling.BICUBIC, box)
    if coding := image.info.get("hdr"):
        from dtgui.imaging.hdr import tone_mapped  # with NumPy, which the window loads later

        return tone_mapped(picture.convert("RGB"), coding)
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
