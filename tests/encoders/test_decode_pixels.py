import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps

from dtgui.imaging.decode import load_image

ORANGE = (230, 120, 30)


def gap(one, other):
    assert one.size == other.size
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_oriented_file_matches_its_upright_twin(photo, encoded, kind, orientation):
    stored = photo(0)
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    data = encoded(stored, kind, exif=stored.getexif())
    upright = encoded(ImageOps.exif_transpose(stored))
    assert gap(load_image(data, 40), load_image(upright, 40)) < 5


def test_damaged_metadata_does_not_lose_the_picture(photo, encoded):
    data = encoded(photo(0), exif=b"Exif\0\0not a TIFF header")
    assert gap(load_image(data, None), photo(0)) == 0


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "P"), ("BMP", "P"), ("GIF", "P")]
    + [(kind, "RGB") for kind in ("JPEG", "WEBP", "AVIF", "TIFF", "BMP", "JPEG2000", "PPM")],
)
def test_colours_stay_true(encoded, kind, mode):
    original = Image.new("RGB", (32, 24), ORANGE)
    stored = original.quantize() if mode == "P" else original.convert(mode)
    picture = load_image(encoded(stored, kind), None)
    assert picture.mode == "RGB"
    assert gap(picture, original) < 3


@pytest.mark.parametrize(("mode", "value", "grey"), [("L", 90, 90), ("1", 1, 255), ("1", 0, 0)])
def test_grey_becomes_three_equal_channels(encoded, mode, value, grey):
    assert load_image(encoded(Image.new(mode, (8, 8), value)), 4).getpixel((1, 1)) == (grey,) * 3


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "TIFF", "PNG", "AVIF"])
def test_only_the_first_frame_counts(encoded, kind):
    first, second = (Image.new("RGB", (16, 16), colour) for colour in (ORANGE, "blue"))
    data = encoded(first, kind, save_all=True, append_images=[second])
    assert gap(load_image(data, None), first) < 3


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGBA", "PNG", {}),
        ("RGBA", "WEBP", {"lossless": True}),
        ("LA", "PNG", {}),
        ("P", "GIF", {"transparency": 0}),
        ("P", "PNG", {"transparency": 0}),
        ("RGB", "PNG", {"transparency": (0, 0, 0)}),
    ],
)
def test_transparency_is_laid_on_white(encoded, mode, kind, options):
    data = encoded(Image.new(mode, (16, 16)), kind, **options)
    assert load_image(data, 8).getextrema() == ((255, 255),) * 3


def test_half_transparency_blends(encoded):
    data = encoded(Image.new("RGBA", (4, 4), (0, 0, 0, 128)))
    assert load_image(data, None).getpixel((0, 0)) == (127, 127, 127)


@pytest.mark.parametrize(
    ("kind", "dtype", "black", "white"),
    [
        ("PNG", "<u2", 0, 65535),
        ("PNG", "<u2", 0, 4095),
        ("TIFF", ">u2", 0, 65535),
        ("TIFF", "<i4", -1000, 3000),
        ("TIFF", "<f4", 0, 1),
        ("TIFF", "<f4", 0, 7000),
    ],
)
def test_a_deep_grey_ramp_stays_a_ramp(encoded, kind, dtype, black, white):
    ramp = np.tile(np.linspace(black, white, 256), (4, 1)).astype(dtype)
    row = np.asarray(load_image(encoded(Image.fromarray(ramp), kind), None))[0, :, 0]
    np.testing.assert_allclose(row, np.arange(256), atol=1)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("white", [15, 255, 4095, 65535])
@pytest.mark.parametrize("shares", [(1,), (1, 1 / 3, 0), (1, 1 / 3, 0, 1)])
def test_sixteen_bits_of_which_only_the_low_are_used_are_not_black(suffix, white, shares):
    values = np.full((4, 6, len(shares)), np.multiply(shares, white).round(), np.uint16)
    content = cv2.imencode(suffix, values)[1].tobytes()  # OpenCV's order is blue, green, red
    colour = (255, 255, 255) if len(shares) == 1 else (0, 85, 255)
    assert load_image(content, None).getpixel((0, 0)) == colour


def test_missing_measurements_do_not_flatten_a_float_image(encoded):
    values = np.array([[np.nan, 0, 0.5, 1, np.inf]], np.float32)
    row = np.asarray(load_image(encoded(Image.fromarray(values), "TIFF"), None))[0, :, 0]
    assert row.tolist() == [0, 0, 128, 255, 255]


def test_a_colour_profile_is_applied_and_a_damaged_one_ignored(encoded):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    original = Image.new("RGB", (4, 4), ORANGE)
    for data, colour in [(swapped, ORANGE[::-1]), (b"nonsense", ORANGE)]:
        pixel = load_image(encoded(original, icc_profile=data), None).getpixel((0, 0))
        assert pixel == pytest.approx(colour, abs=2)


@pytest.mark.parametrize(
    ("size", "fitted"), [((400, 300), (100, 75)), ((40, 30), (40, 30)), ((4000, 2), (100, 1))]
)
def test_images_are_reduced_but_never_enlarged(encoded, size, fitted):
    assert load_image(encoded(Image.new("RGB", size)), 100).size == fitted


def test_reducing_in_strips_leaves_no_seams(photo):
    large = photo(0, (2001, 1501))
    assert gap(load_image(large, 200), large.resize((200, 150))) < 1


def test_a_callers_image_is_left_as_it_was(photo):
    mine = photo(0)
    load_image(mine, 20)
    load_image(mine, None).paste("black", (0, 0, 50, 50))
    assert gap(mine, photo(0)) == 0
