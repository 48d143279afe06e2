"""Decoding a page in the charset that it declares."""

from pathlib import Path

from w3lib.encoding import (
    html_body_declared_encoding,
    read_bom,
    resolve_encoding,
    to_unicode,
)

from dtgui.sources.reading import Reading


def decode_page(data: bytes, path: Path, reading: Reading, charset: str | None = None) -> str:
    """`charset` is one that was declared outside the markup. The order is that of browsers."""
    declared = (
        read_bom(data)[0] or resolve_encoding(charset or "") or html_body_declared_encoding(data)
    )
    text = to_unicode(data, declared) if declared else reading.decode(data, path)
    return text.removeprefix("\ufeff")
