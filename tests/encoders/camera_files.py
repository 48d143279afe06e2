"""Files as cameras make them, built from small pictures."""

import io
import struct

import numpy as np

_SHORT, _LONG, _BYTE, _TEXT = 3, 4, 1, 2


def dng(picture, preview=True, orientation=1, tags=()):
    """A raw file of twice the picture's size. `tags` are more texts or bytes, by their numbers."""
    linear = (np.asarray(picture) / 255) ** 2.2 * 4095
    mosaic = np.empty((2 * picture.height, 2 * picture.width), "<u2")
    for (y, x), colour in zip(np.ndindex(2, 2), (0, 1, 1, 2), strict=True):
        mosaic[y::2, x::2] = linear[..., colour]
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=95)
    content = bytearray(b"II*\0\0\0\0\0")

    def put(data):
        content.extend(data + bytes(len(data) % 2))
        return len(content) - len(data) - len(data) % 2

    def directory(entries):
        fields = b""
        for tag, value in sorted(entries.items()):
            if isinstance(value, str):
                kind, count, data = _TEXT, len(value.encode()) + 1, value.encode() + b"\0"
            elif isinstance(value, bytes):
                kind, count, data = _BYTE, len(value), value
            else:
                numbers = np.atleast_1d(value).astype("<u4" if tag in (273, 279, 330) else "<u2")
                kind, count = (_SHORT, _LONG)[numbers.itemsize == 4], len(numbers)
                data = numbers.tobytes()
            place = data.ljust(4, b"\0") if len(data) <= 4 else struct.pack("<I", put(data))
            fields += struct.pack("<HHI", tag, kind, count) + place
        return put(struct.pack("<H", len(entries)) + fields + bytes(4))

    def strip(size, data):
        return {256: size[0], 257: size[1], 273: put(data), 278: size[1], 279: len(data)}

    sensor = strip(mosaic.shape[::-1], mosaic.tobytes()) | {254: 0, 258: 16, 259: 1, 262: 32803}
    sensor |= {277: 1, 33421: (2, 2), 33422: bytes([0, 1, 1, 2]), 50717: 4095}
    first = sensor
    if preview:
        first = strip(picture.size, jpeg.getvalue()) | {254: 1, 258: (8, 8, 8), 259: 7, 262: 6}
        first |= {277: 3, 330: directory(sensor)}
    first |= {271: "Made", 272: "Up", 274: orientation, 50706: bytes([1, 4, 0, 0]), **dict(tags)}
    content[4:8] = struct.pack("<I", directory(first))
    return bytes(content)
