"""Raw files, HDR pictures and animations."""

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from dtgui.imaging.decode import ImageError, load_image
from tests.encoders.camera_files import dng

TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
PQ, HLG = 16, 18


def gap(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other)).mean()


def as_hdr(picture, transfer, white=203):
    """The same light, as a BT.2100 signal."""
    level = np.asarray(picture) / 255
    linear = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    nits = white * linear @ TO_BT2020.T
    if transfer == PQ:
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        luminance = np.maximum(nits @ [0.2627, 0.678, 0.0593], 1e-6)[..., None] / 1000
        scene = nits / 1000 * luminance ** (-0.2 / 1.2)
        upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    return Image.fromarray(np.rint(255 * signal).astype(np.uint8))


@pytest.fixture
def hdr_file(encoded):
    def write(signal, kind, transfer):
        if kind == "PNG":
            (chunks := PngImagePlugin.PngInfo()).add(b"cICP", bytes([9, transfer, 0, 1]))
            return encoded(signal, pnginfo=chunks)
        data = encoded(signal, kind, quality=100, subsampling="4:4:4", speed=10)
        at = data.index(b"colrnclx") + 8
        return data[:at] + bytes([0, 9, 0, transfer]) + data[at + 4 :]

    return write


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize("kind", ["PNG", "AVIF"])
def test_an_hdr_picture_looks_like_its_ordinary_twin(photo, hdr_file, kind, transfer):
    signal = as_hdr(photo(0), transfer)
    assert gap(signal, photo(0)) > 15
    assert gap(load_image(hdr_file(signal, kind, transfer), None), photo(0)) < 4


def test_highlights_above_white_keep_their_steps(hdr_file):
    ramp = Image.linear_gradient("L").convert("RGB")
    shown = np.asarray(load_image(hdr_file(as_hdr(ramp, PQ, 1000), "PNG", PQ), None))[:, 0, 1]
    assert shown[125] < shown[150] < shown[200] < shown[255] == 255


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize(("durations", "longest"), [([50, 900, 100], 1), ([100] * 3, 0)])
def test_an_animation_is_its_longest_frame(encoded, kind, durations, longest):
    frames = [Image.new("RGB", (32, 24), colour) for colour in ("black", "red", "blue")]
    data = encoded(frames[0], kind, save_all=True, append_images=frames[1:], duration=durations)
    assert gap(load_image(data, None), frames[longest]) < 4


@pytest.mark.parametrize("preview", [True, False])
def test_a_raw_file_is_its_preview_upright_or_else_is_developed(tmp_path, photo, preview):
    (path := tmp_path / "a.DNG").write_bytes(dng(photo(0), preview, orientation=6))
    shown, upright = load_image(path, None), photo(0).transpose(Image.Transpose.ROTATE_270)
    assert np.corrcoef(np.ravel(shown), np.ravel(upright))[0, 1] > (0.99 if preview else 0.9)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ImageError, match="raw file is damaged"):
        load_image(path, None)
