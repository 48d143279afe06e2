"""Decoding a page in the charset that it declares."""

import codecs
import re

from dtgui.sources.decoding import decode

_DECLARATION = re.compile(
    rb"""(?i)<(?:meta|\?xml)\s[^<>]*?(?:charset|encoding)\s*=\s*["']?([\w:-]+)"""
)
_HEAD_BYTES = 20_000
# Browsers read each of these as a larger set, and pages rely on it.
_AS_BROWSERS_READ = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "tis-620": "cp874",
}


def decode_page(data: bytes, charset: str | None = None) -> str:
    """`charset` is one that was declared outside the markup, which comes first."""
    if not charset and (match := _DECLARATION.search(data[:_HEAD_BYTES])):
        charset = match[1].decode()
    try:
        name = codecs.lookup((charset or "").replace("windows-874", "cp874")).name
        return decode(
            data, "utf-8" if name.startswith("utf") else _AS_BROWSERS_READ.get(name, name)
        )
    except (LookupError, ValueError):  # no charset, or an unknown one
        return decode(data)
