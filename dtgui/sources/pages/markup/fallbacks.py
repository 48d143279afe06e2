"""Joining the picture in a `<noscript>` with the placeholder that it stands in for."""

from itertools import islice

from dtgui.sources.pages.markup.outline import Box, Outline, PageImage

_TAKEN_OVER = ("alt", "title", "width", "height")


def without_fallbacks(outline: Outline) -> list[PageImage]:
    """The pictures, each once. A placeholder gains the addresses of its fallback."""
    pictures = [picture for picture in outline.pictures if picture.addresses]
    wrappers = {picture: box for picture in pictures if (box := _noscript_around(picture))}
    joined: set[PageImage] = set()
    for index, fallback in enumerate(pictures):
        if fallback not in wrappers or fallback.attributes.get("width") in ("0", "1"):
            continue
        near = [
            other
            for other in pictures[max(index - 1, 0) : index + 2]
            if other not in wrappers
            and other not in joined
            and _stand_together(other, fallback, wrappers[fallback], outline)
        ]
        alike = [other for other in near if set(other.addresses) & set(fallback.addresses)]
        for placeholder in (alike or near)[:1]:
            placeholder.addresses = list(dict.fromkeys(fallback.addresses + placeholder.addresses))
            given = {name: fallback.attributes.get(name, "") for name in _TAKEN_OVER}
            placeholder.attributes.update((name, text) for name, text in given.items() if text)
            joined.update((placeholder, fallback))
    return [picture for picture in pictures if not (picture in wrappers and picture in joined)]


def _noscript_around(picture: PageImage) -> Box | None:
    return next((box for box in islice(picture.box.lineage(), 4) if box.tag == "noscript"), None)


def _stand_together(other: PageImage, fallback: PageImage, wrapper: Box, outline: Outline) -> bool:
    """Whether no text comes between them, and the element around the `<noscript>` holds both."""
    around = wrapper.parent or wrapper
    between = outline.passage_span(*sorted((other.position, fallback.position)))
    return not between and around.start <= other.position < around.end
