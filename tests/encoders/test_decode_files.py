import os
import struct
import sys
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from dtgui.imaging import decode
from dtgui.imaging.decode import ImageError, load_image, open_image

HEIC_START = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(40)


@pytest.mark.parametrize("name", ["really-png.jpg", "UPPER.JPG", "é 猫/a b#1.jpg", "no-suffix"])
def test_content_decides_and_not_the_name(tmp_path, photo, encoded, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encoded(photo(0)))
    assert load_image(path, None).tobytes() == load_image(str(path), None).tobytes()
    assert load_image(path, None).tobytes() == photo(0).tobytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF"])
def test_half_a_file_is_refused(photo, encoded, kind):
    data = encoded(photo(0), kind)
    with pytest.raises(ImageError, match="damaged or incomplete"):
        load_image(data[: len(data) // 2], 32)


def test_unusable_files_give_their_reason(tmp_path, photo):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "page.jpg").write_text("<html>404</html>")
    (tmp_path / "folder.jpg").mkdir()
    photo(0).save(tmp_path / "postscript.jpg", "EPS")
    reasons = {
        "empty": "empty",
        "absent": "missing",
        "folder": "not a file",
        "page": "not an image",
        "postscript": "not an image",
    }
    for stem, reason in reasons.items():
        with pytest.raises(ImageError, match=reason):
            load_image(tmp_path / f"{stem}.jpg", 32)


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and links")
def test_a_pipe_or_a_link_to_itself_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    (tmp_path / "loop.jpg").symlink_to("loop.jpg")
    with pytest.raises(ImageError, match="not a file"):
        load_image(tmp_path / "pipe.jpg", 32)
    with pytest.raises(ImageError, match="cannot be read"):
        load_image(tmp_path / "loop.jpg", 32)


def test_a_200_megapixel_jpeg_is_decoded_at_a_fraction_of_its_size(encoded, monkeypatch):
    data = encoded(Image.new("L", (16320, 12240), 90), "JPEG")
    decoded, to_srgb = [], decode.to_srgb

    def noting(image, size):
        decoded.append(image.size)
        return to_srgb(image, size)

    monkeypatch.setattr(decode, "to_srgb", noting)
    picture = load_image(data, 192)
    assert (picture.size, picture.getpixel((9, 9))) == ((192, 144), (90, 90, 90))
    assert decoded == [(2040, 1530)]


@pytest.mark.parametrize("side", [18_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header_alone(encoded, side):
    data = encoded(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    data = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    with pytest.raises(ImageError, match="limit of 300 megapixels"), open_image(data):
        pass


def test_too_long_a_file_is_refused(photo, encoded, monkeypatch):
    monkeypatch.setattr(decode, "MAX_FILE_BYTES", 100)
    with pytest.raises(ImageError, match="GB a file"):
        load_image(encoded(photo(0)), 32)


def test_heic_without_its_package_names_the_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageError, match="pillow-heif"):
        load_image(HEIC_START, 32)


def test_heic_goes_to_its_package_when_installed(photo, monkeypatch):
    package = SimpleNamespace(HeifImageFile=lambda stream, name: photo(0))
    monkeypatch.setitem(sys.modules, "pillow_heif", package)
    assert load_image(HEIC_START, None).tobytes() == photo(0).tobytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_the_host_programs_limit_on_pixels_neither_binds_nor_changes(
    photo, encoded, kind, monkeypatch
):
    content = encoded(photo(0), kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    monkeypatch.setattr(decode, "_HUGE_PIXELS", 1000)
    assert load_image(content, 40).size == (40, 30)
    assert Image.MAX_IMAGE_PIXELS == 1000


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP"])
def test_randomly_damaged_files_give_a_picture_or_a_reason(photo, encoded, kind):
    rng = np.random.default_rng(0)
    whole = np.frombuffer(encoded(photo(0, (24, 16)), kind), np.uint8)
    for _ in range(40):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=4)] = rng.integers(256, size=4)
        try:
            assert load_image(damaged.tobytes(), 16).mode == "RGB"
        except ImageError as error:
            assert str(error)
