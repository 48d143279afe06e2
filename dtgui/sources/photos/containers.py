"""Where image formats keep their metadata: finding its blocks, and replacing the XMP."""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import SEEK_CUR, BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from PIL import ExifTags, Image, JpegImagePlugin, TiffImagePlugin

from dtgui.imaging.decode import RAW_SUFFIXES
from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, damage_as, guess_encoding, is_unicode

Block = tuple[str, Any]  # "xmp", "exif", "iptc", "photoshop", "comment", or a PNG text's key
ExifTables = tuple[dict[int, Any], dict[int, Any], str]  # the tags, those of GPS, and which UTF-16

_PNG_XMP = b"XML:com.adobe.xmp\0"
_PNG_PROFILE = b"raw profile type "  # ImageMagick's, in hexadecimal
_PROFILES = {"app1": "exif", "8bim": "photoshop"}
_JPEG_XMP, _JPEG_MORE_XMP = (
    b"http://ns.adobe.com/xap/1.0/\0",
    b"http://ns.adobe.com/xmp/extension/\0",
)
_JP2_BOXES = {
    bytes.fromhex("be7acfcb97a942e89c71999491e3afac"): "xmp",
    bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38"): "iptc",
    bytes.fromhex("0537cdab9d0c4431a72afa561f2a113e"): "exif",
    b"JpgTiffExif->JP2": "exif",
}
_TIFF_XMP = 700
_TIFF_BLOCKS = {_TIFF_XMP: "xmp", 33723: "iptc", 34377: "photoshop"}
_RAW_HEAD_BYTES = 2**18


def blocks_of(image: Image.Image, path: Path) -> list[Block]:
    """All up to any damage. Of several of one kind, the first counts."""
    found: list[Block] = []
    if path.suffix.lower() in RAW_SUFFIXES:  # the image is its preview, which may say less
        with suppress(Exception), reachable(path).open("rb") as stream:
            found += _raw_blocks(stream)
    with suppress(Exception):
        found += _pillow_blocks(image)
    # Pillow does not read these, or only once it has decoded the pixels.
    if reader := _READERS.get(image.format or ""):
        with suppress(Exception), reachable(path).open("rb") as stream:
            found += reader(stream)
    return found


def _pillow_blocks(image: Image.Image) -> Iterator[Block]:
    if packet := image.info.get("xmp"):
        yield "xmp", packet.encode() if isinstance(packet, str) else packet
    if exif := image.info.get("exif"):
        yield "exif", exif
    if iptc := image.info.get("photoshop", {}).get(0x0404):
        yield "iptc", iptc
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        yield from _jpeg_blocks(image.applist)
    elif isinstance(image, TiffImagePlugin.TiffImageFile):
        yield from _tiff_blocks(image.tag_v2)
        yield "exif", exif_tags(image.getexif())
    elif image.format == "JPEG2000" and (comment := image.info.get("comment")):
        yield "comment", comment


def exif_tags(source: bytes | Image.Exif) -> ExifTables:
    exif = Image.Exif() if isinstance(source, bytes) else source
    if isinstance(source, bytes):
        exif.load(source)
    tags, gps = {tag: exif[tag] for tag in exif if tag not in _TIFF_BLOCKS}, {}
    with suppress(Exception):  # a damaged directory need not cost the first
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
        gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    return tags, gps, "utf-16-le" if exif.endian == "<" else "utf-16-be"


def _tiff_blocks(directory: TiffImagePlugin.ImageFileDirectory_v2) -> Iterator[Block]:
    data = directory._tagdata  # unparsed, as IPTC is often stated to be numbers
    yield from ((kind, data[tag]) for tag, kind in _TIFF_BLOCKS.items() if tag in data)


def _raw_blocks(stream: BinaryIO) -> Iterator[Block]:
    """Most raw files are TIFF, some under a number of their own. Canon's CR3 has a box for each."""
    head = stream.read(_RAW_HEAD_BYTES)
    if head[:2] in (b"II", b"MM"):
        signature = b"II*\0" if head[:2] == b"II" else b"MM\0*"
        source = stream if head.startswith(signature) else BytesIO(signature + head[4:])
        source.seek(0)
        exif = Image.Exif()
        exif.load_from_fp(source)
        if exif._info:
            yield from _tiff_blocks(exif._info)
        yield "exif", exif_tags(exif)
    elif head[4:11] == b"ftypcrx":
        first, second, gps = (
            exif_tags(head.partition(box)[2]) for box in (b"CMT1", b"CMT2", b"CMT4")
        )
        yield "exif", (first[0] | second[0], gps[0], first[2])
        if packet := re.search(rb"<x:xmpmeta.*?</x:xmpmeta>", head, re.DOTALL):
            yield "xmp", packet[0]


def with_xmp(image: bytes, packet: bytes) -> bytes | None:
    """The file with this packet in place of its own, and the same pixel data.

    None for a format that is only read.
    """
    for signature, writer in _WRITERS.items():
        if re.match(signature, image, re.DOTALL):
            with damage_as("its structure is damaged"):
                return writer(image, packet)
    return None


# JPEG


def _segments(stream: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
    """The start, marker and content of each segment before the pixels."""
    stream.seek(2)
    while True:
        start = stream.tell()
        lead, marker, length = struct.unpack(">BBH", stream.read(4))
        if lead != 0xFF or marker in (0, 0xFF):  # padding
            stream.seek(start + 1)
        elif marker == 0xDA:
            return
        else:
            yield start, marker, stream.read(max(length - 2, 0))


def _jpeg_blocks(segments: list[tuple[str, bytes]]) -> Iterator[Block]:
    yield from (("comment", content) for kind, content in segments if kind == "COM")
    # XMP that did not fit into one segment. After its id and length, each part has its offset.
    start = len(_JPEG_MORE_XMP) + 36
    if parts := sorted(data[start:] for _, data in segments if data.startswith(_JPEG_MORE_XMP)):
        yield "more xmp", b"".join(part[4:] for part in parts)


def _jpeg_with(image: bytes, packet: bytes) -> bytes:
    content = _JPEG_XMP + packet
    if len(content) > 0xFFFF - 2:
        raise SourceError("they do not fit into a JPEG file")
    segments = list(_segments(BytesIO(image)))
    # It takes the old packet's place, or else follows the JFIF and EXIF headers.
    start = end = next(at for at, marker, _ in segments if marker not in (0xE0, 0xE1))
    for at, marker, old in reversed(segments):
        if marker == 0xE1 and old.startswith(_JPEG_XMP):
            start, end = at, at + 4 + len(old)
    new = b"\xff\xe1" + (len(content) + 2).to_bytes(2) + content
    data = bytearray(image)
    for at, marker, old in segments:
        if marker == 0xE2 and old.startswith(b"MPF\0"):
            _shift_pictures(data, at + 8, len(new) - (end - start), at < start)
    data[start:end] = new
    return bytes(data)


def _shift_pictures(data: bytearray, index: int, growth: int, moved: bool) -> None:
    """Mend the index of a file's further pictures, such as a phone's HDR gain map."""
    order = "<" if data[index : index + 2] == b"II" else ">"
    directory = index + struct.unpack_from(f"{order}I", data, index + 4)[0]
    for entry in range(struct.unpack_from(f"{order}H", data, directory)[0]):
        tag, _, length, start = struct.unpack_from(f"{order}HHII", data, directory + 2 + 12 * entry)
        for at in range(index + start + 4, index + start + length, 16) if tag == 0xB002 else ():
            size, offset = struct.unpack_from(f"{order}II", data, at)
            if offset:
                offset += growth if moved else 0
            elif size:  # the first picture, which holds the packet
                size += growth
            struct.pack_into(f"{order}II", data, at, size, offset)


# PNG


def _chunks(stream: BinaryIO) -> Iterator[tuple[int, bytes, int]]:
    """The start, kind and length of each chunk, with the stream at its content."""
    start, kind = 8, b""
    while kind != b"IEND":
        stream.seek(start)
        length, kind = struct.unpack(">I4s", stream.read(8))
        yield start, kind, length
        start += length + 12


def _png_blocks(stream: BinaryIO) -> Iterator[Block]:
    return (block for _, _, block in _placed_png_blocks(stream))


def _placed_png_blocks(stream: BinaryIO) -> Iterator[tuple[slice, bytes, Block]]:
    """Each after the place of its chunk, and its key. A chunk of EXIF has no key."""
    room = limits.TEXT_BYTES
    for start, kind, length in _chunks(stream):
        place = slice(start, start + length + 12)
        if kind == b"eXIf" and length < room:
            yield place, b"", ("exif", stream.read(length))
        elif kind in (b"tEXt", b"zTXt", b"iTXt") and length < room:
            key, _, text = stream.read(length).partition(b"\0")
            packed = kind == b"zTXt" or (kind == b"iTXt" and text[0])
            text = text[2:].split(b"\0", 2)[2] if kind == b"iTXt" else text[packed:]
            text = zlib.decompressobj().decompress(text, room) if packed else text
            room -= len(text)
            name = key.lower().removeprefix(_PNG_PROFILE).decode("latin-1")
            if key.lower().startswith(_PNG_PROFILE):
                digits = text.lstrip().split(b"\n", 2)[-1].decode()  # after its name and length
                name, text = _PROFILES.get(name, name), bytes.fromhex(digits)
            elif key + b"\0" == _PNG_XMP:
                name = "xmp"
            # The plain chunks are Latin-1 by the standard, which many programs ignore.
            elif not (kind == b"iTXt" or text.isascii() or is_unicode(guess_encoding(text))):
                text = text.decode("latin-1").encode()
            yield place, key, (name, text)


def with_png_blocks(image: bytes, mend: Callable[[str, bytes], bytes]) -> bytes:
    """With what `mend` makes of each block. One that it empties goes."""
    data = bytearray(image)
    for place, key, (name, old) in reversed(list(_placed_png_blocks(BytesIO(image)))):
        if (new := mend(name, old)) == old:
            continue
        if key.lower().startswith(_PNG_PROFILE):
            digits = f"\n{name}\n{len(new):8}\n{new.hex(chr(10), -36)}\n"
            data[place] = _chunk(b"tEXt" + key + b"\0" + digits.encode())
        else:
            data[place] = new and _chunk(b"iTXt" + key + bytes(5) + new if key else b"eXIf" + new)
    return bytes(data)


def _chunk(content: bytes) -> bytes:
    return (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)


def _png_with(image: bytes, packet: bytes) -> bytes:
    new = _chunk(b"iTXt" + _PNG_XMP + bytes(4) + packet)
    old_keys = (_PNG_XMP.lower(), _PNG_PROFILE + b"xmp\0")
    parts, end = [], 0
    for start, kind, length in _chunks(BytesIO(image)):
        end = start + length + 12
        if not (
            kind.endswith(b"Xt") and image[start + 8 : start + 40].lower().startswith(old_keys)
        ):
            parts.append(image[start:end])
    return b"".join((image[:8], parts[0], new, *parts[1:], image[end:]))


# WebP


def _webp_with(image: bytes, packet: bytes) -> bytes:
    chunks, at, end = [], 12, 8 + int.from_bytes(image[4:8], "little")
    while at < end:
        kind, length = struct.unpack_from("<4sI", image, at)
        if kind != b"XMP ":
            chunks.append((kind, image[at + 8 : at + 8 + length]))
        at += 8 + length + length % 2
    kind, first = chunks[0]
    if kind == b"VP8X":
        header = chunks.pop(0)[1]
    else:  # only the extended format holds metadata, and its header repeats the size
        if kind == b"VP8L":
            bits = int.from_bytes(first[1:5], "little")
            sides, flags = [bits & 0x3FFF, bits >> 14 & 0x3FFF], bits >> 24 & 0x10  # transparency
        else:
            sides, flags = [(side & 0x3FFF) - 1 for side in struct.unpack_from("<HH", first, 6)], 0
        header = bytes((flags, 0, 0, 0)) + b"".join(side.to_bytes(3, "little") for side in sides)
    chunks = [(b"VP8X", bytes([header[0] | 0x04]) + header[1:]), *chunks, (b"XMP ", packet)]
    body = b"".join(
        struct.pack("<4sI", kind, len(data)) + data + bytes(len(data) % 2) for kind, data in chunks
    )
    return b"RIFF" + struct.pack("<I", len(body) + 4) + b"WEBP" + body + image[end:]


# TIFF


def _tiff_with(image: bytes, packet: bytes) -> bytes:
    """The packet and a new first directory go at the end, so that no offset changes."""
    order, big = "<" if image[:2] == b"II" else ">", b"+" in image[2:4]
    number, offset = (struct.Struct(order + code) for code in ("QQ" if big else "HI"))
    entry = struct.Struct(order + ("HHQQ" if big else "HHII"))
    start = offset.unpack_from(image, offset.size)[0] + number.size
    end = start + number.unpack_from(image, start - number.size)[0] * entry.size
    entries = {
        entry.unpack_from(image, at)[0]: image[at : at + entry.size]
        for at in range(start, end, entry.size)
    }
    data = bytearray(image + bytes(len(image) % 2))
    entries[_TIFF_XMP] = entry.pack(_TIFF_XMP, 1, len(packet), len(data))
    data += packet + bytes(len(packet) % 2)
    offset.pack_into(data, offset.size, len(data))
    listed = b"".join(entries[tag] for tag in sorted(entries))
    return bytes(data) + number.pack(len(entries)) + listed + image[end : end + offset.size]


# The formats that are only read.


def _gif_blocks(stream: BinaryIO) -> Iterator[Block]:
    def skip_palette(flags: int) -> None:
        stream.seek(3 << (flags & 7) + 1 if flags & 0x80 else 0, SEEK_CUR)

    def pieces() -> Iterator[bytes]:
        while length := stream.read(1)[0]:
            yield bytes([length]) + stream.read(length)

    skip_palette(stream.read(13)[10])
    while (kind := stream.read(1)) in (b"!", b","):
        if kind == b",":
            skip_palette(stream.read(9)[8])
        label, data = stream.read(1), list(pieces())
        if kind + label == b"!\xfe":
            yield "comment", b"".join(piece[1:] for piece in data)
        elif kind + label == b"!\xff" and data[0] == b"\x0bXMP DataXMP":
            # The packet is not cut into pieces. A trailer leads any reader to its end.
            yield "xmp", b"".join(data[1:]).partition(b"\x01")[0]


def _jp2_blocks(stream: BinaryIO) -> Iterator[Block]:
    start = 0
    while len(header := stream.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        length = int.from_bytes(stream.read(8)) if length == 1 else length
        if length < 8:  # it runs to the end of the file
            return
        start += length
        if kind == b"uuid" and 24 < length < limits.TEXT_BYTES:
            yield _JP2_BOXES.get(stream.read(16), ""), stream.read(start - stream.tell())
        stream.seek(start)


def _ppm_blocks(stream: BinaryIO) -> Iterator[Block]:
    header = re.match(rb"P\d\s+((#.*|\d+)\s+)*", stream.read(4096))
    yield from (("comment", line) for line in re.findall(rb"#(.*)", header[0] if header else b""))


_READERS: dict[str, Callable[[BinaryIO], Iterator[Block]]] = {
    "PNG": _png_blocks,
    "GIF": _gif_blocks,
    "JPEG2000": _jp2_blocks,
    "PPM": _ppm_blocks,
}
_WRITERS = {
    rb"\xff\xd8": _jpeg_with,
    rb"\x89PNG": _png_with,
    rb"RIFF....WEBP": _webp_with,
    rb"II[*+]\0|MM\0[*+]": _tiff_with,
}
