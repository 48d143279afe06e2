"""Photos with the metadata that cameras and photo managers give them."""

import io
from xml.sax.saxutils import escape

import numpy as np
from PIL import ExifTags, Image

from dtgui.sources.photos.xmp import NAMESPACES

LISBON = {1: "N", 2: (38.0, 43.0, 1.0), 3: "W", 4: (9.0, 8.0, 0.0)}
FACE = (
    '<mwg-rs:Regions r:parseType="Resource"><mwg-rs:RegionList><r:Bag><r:li>'
    '<r:Description mwg-rs:Name="Ada Lee" mwg-rs:Type="Face"/>'
    "</r:li></r:Bag></mwg-rs:RegionList></mwg-rs:Regions>"
)


def xmp(raw="", **properties):
    """`dc_subject=["a"]` is a list, and `xmp_Rating=4` a plain value."""
    spaces = NAMESPACES | {"r": "http://www.w3.org/1999/02/22-rdf-syntax-ns#"}
    for name, value in properties.items():
        tag, inside = name.replace("_", ":", 1), escape(str(value))
        if isinstance(value, list):
            inside = f"<r:Bag>{''.join(f'<r:li>{escape(one)}</r:li>' for one in value)}</r:Bag>"
        raw += f"<{tag}>{inside}</{tag}>"
    used = " ".join(
        f'xmlns:{key}="{url}"' for key, url in spaces.items() if f"{key}:" in f"r:{raw}"
    )
    return f"<r:RDF {used}><r:Description>{raw}</r:Description></r:RDF>".encode()


def exif(gps=None, **fields):
    data = Image.Exif()
    for name, value in fields.items():
        inner = name in ("DateTimeOriginal", "OffsetTimeOriginal", "UserComment")
        (data.get_ifd(ExifTags.IFD.Exif) if inner else data)[ExifTags.Base[name]] = value
    data.get_ifd(ExifTags.IFD.GPSInfo).update(gps or {})
    return data


def iptc(fields, encoding="utf-8"):
    encoded = [(number, text.encode(encoding)) for number, text in fields]
    return b"".join(bytes((28, 2, n)) + len(text).to_bytes(2) + text for n, text in encoded)


def with_iptc(jpeg, fields, encoding="utf-8"):
    data = iptc(fields, encoding)
    block = b"Photoshop 3.0\0" + b"8BIM\4\4\0\0" + len(data).to_bytes(4) + data + b"\0"
    return jpeg[:2] + b"\xff\xed" + (len(block) + 2).to_bytes(2) + block + jpeg[2:]


def save_photo(path, seed=0, older=(), mode="RGB", **options):
    """The same seed gives the same pixels. `older` are IPTC's fields, by their numbers."""
    pixels = np.random.default_rng(seed).integers(0, 256, (6, 8, len(mode)), np.uint8)
    picture, stream = Image.fromarray(pixels).resize((64, 48)), io.BytesIO()
    if options.get("save_all"):
        options["append_images"] = [Image.new("RGB", picture.size, "red")]
    picture.save(stream, Image.registered_extensions()[path.suffix], **options)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(with_iptc(stream.getvalue(), older) if older else stream.getvalue())
    return path
