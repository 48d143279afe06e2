"""The addresses at which an `<img>` element may have its image."""

import re
from collections.abc import Iterable
from urllib.parse import urljoin

# Pages that load lazily keep the true address in one of these, and a placeholder in `src`.
_LAZY = re.compile(
    r"(data-)?(lazy|lazyload|original|actual|real|echo|hi-?res|full|large)?[-_]?(src|original)2?"
    r"|data-(lazy|lazyload|echo|url|img|image)|zoomfile|file"
)
_LAZY_SET = re.compile(r"(data-)?(lazy-|original-)?srcset|data-original-set")
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|([^,]*+))")
_SIZE = re.compile(r"\d{1,9}(\.\d+)?")
_MOST = 40


def addresses_of(image: dict[str, str], sources: Iterable[dict[str, str]]) -> list[str]:
    """All that the image and the `<source>` elements beside it name, with `src` last."""
    found = [value for name, value in image.items() if name != "src" and _LAZY.fullmatch(name)]
    found = [value for value in found if re.search("[./:]", value)]
    for attributes in (image, *sources):
        for name, value in attributes.items():
            if _LAZY_SET.fullmatch(name):
                found += _largest_first(value)
    found = [*found[:_MOST], image.get("src", "")]
    return list(dict.fromkeys(filter(None, map(str.strip, found))))


def joined(base: str, address: str) -> str:
    try:
        return address if address.startswith("data:") else urljoin(base, address)
    except ValueError:
        return address


def _largest_first(srcset: str) -> list[str]:
    sized: list[tuple[float, str]] = []
    position = 0
    while len(sized) < _MOST and (match := _CANDIDATE.match(srcset, position)):
        position = match.end()
        address, rest = match[1].rstrip(","), (match[2] or "").split()
        size = _SIZE.match(rest[-1]) if rest and rest[-1].endswith(("w", "x")) else None
        # Saved pages leave the spaces in their folder's name as they are.
        address = " ".join([address, *(rest[:-1] if size else rest)])
        sized.append((float(size[0]) if size else 1.0, address))
    return [address for _, address in sorted(sized, key=lambda pair: -pair[0])]
