"""Turning office documents into HTML. For the helper process.

A picture's address is its place in the archive, then `#` and its number in the document.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from dtgui.long_paths import reachable
from dtgui.progress import Progress, Step
from dtgui.sources.decoding import damage_as
from dtgui.sources.documents.layout import Rect
from dtgui.sources.documents.packages import TEXT_MEMBERS, Part, damaged

# Word stores these names in English, whatever its language. Pandoc has its own for captions.
_WORD_STYLES = """
p[style-name='Caption'] => p.caption:fresh
p[style-name='Image Caption'] => p.caption:fresh
p[style-name='Title'] => h1:fresh
p[style-name^='toc'] => !
p[style-name='table of figures'] => !
p[style-name='Centred'] => p[align='center']:fresh
"""
_SIMPLE_FIELD = re.compile(rb"""</?w:fldSimple(?:\s+[\w:]+=(?:"[^"]*"|'[^']*'))*\s*/?>""")
_RELATED = re.compile(rb"""\sr:(?:embed|link|id)=["']([^"']+)""")
_RELS = "http://schemas.openxmlformats.org/package/2006/relationships"
# Office describes a picture by itself, and says so in a last paragraph, in the user's language.
_GENERATED = re.compile(
    r"(?i)\n\n(?=.{0,120}(autom|descri|自[动動]|(?-i:AI|IA|KI)))"
    r".{0,60}(genera[td][eoa]|généré|generiert|gerad[oa]|生成).{0,60}$"
)

_ABSENT = "a picture"  # stands in for one that is lost or linked, and keeps its caption from others

_ODF_TAGS = {"table": "table", "table-row": "tr", "table-cell": "td", "list-item": "li"}
_ODF_SILENT = ("note", "annotation", "tracked-changes", "table-of-content", "illustration-index")
_SET_OFF = re.compile(r'fo:text-align="center"|fo:font-style="italic"')
_ODF_SPACES = ("s", "tab", "line-break")

_EMU_PER_PIXEL = 9525
_NEAR = 0.1  # of a slide's width
_RUNNING_PLACEHOLDERS = ("DATE", "FOOTER", "HEADER", "SLIDE_NUMBER")


def docx_parts(path: Path, progress: Progress) -> list[Part]:
    import mammoth
    from mammoth.docx.files import InvalidFileReferenceError

    numbers = count(1)

    @mammoth.images.img_element
    def picture(image: Any) -> dict[str, str]:
        name = _ABSENT  # mammoth refuses to open a picture that is only linked
        with suppress(KeyError, InvalidFileReferenceError), image.open() as stream:
            name = stream.name
        return {"src": f"{name}#{next(numbers)}", "alt": _GENERATED.sub("", image.alt_text or "")}

    @mammoth.transforms.paragraph
    def mark_centred(paragraph: Any) -> Any:
        is_plain = paragraph.alignment == "center" and paragraph.style_name in (None, "Normal")
        return paragraph.copy(style_name="Centred") if is_plain else paragraph

    with damage_as(damaged(path)):
        result = mammoth.convert_to_html(
            _packed(_mended_for_mammoth(_texts(path))),
            style_map=_WORD_STYLES,
            convert_image=picture,
            transform_document=mark_centred,
            include_embedded_style_map=False,
        )
    return [Part(result.value)]


def _mended_for_mammoth(members: dict[str, bytes]) -> dict[str, bytes]:
    """It drops the text of a simple field, in which Word puts a figure's number.

    And it fails on a relationship that is not listed, such as pandoc's for a picture in a footnote.
    """
    from lxml import etree

    mended = {name: _SIMPLE_FIELD.sub(b"", content) for name, content in members.items()}
    for name, content in members.items():
        if used := {key.decode() for key in _RELATED.findall(content)}:
            folder, _, file = name.rpartition("/")
            place = f"{folder}/_rels/{file}.rels"
            listed = etree.fromstring(members.get(place) or f'<Relationships xmlns="{_RELS}"/>')
            for key in used - {one.get("Id") for one in listed}:
                etree.SubElement(
                    listed, f"{{{_RELS}}}Relationship", Id=key, Type="", Target=_ABSENT
                )
            mended[place] = etree.tostring(listed)
    return mended


def _texts(path: Path) -> dict[str, bytes]:
    """A document's members, with its pictures left empty: one that is damaged fails a library."""
    with ZipFile(reachable(path)) as archive:
        return {
            name: archive.read(name) if name.endswith(TEXT_MEMBERS) else b""
            for name in archive.namelist()
        }


def _packed(members: dict[str, bytes]) -> io.BytesIO:
    stream = io.BytesIO()
    with ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    stream.seek(0)
    return stream


# OpenDocument text.


def odt_parts(path: Path, progress: Progress) -> list[Part]:
    import odfdo
    from lxml import etree

    with damage_as(damaged(path)):
        document = odfdo.Document(_packed(_texts(path)))
        body = etree.fromstring(document.body.serialize(with_ns=True))
        styles: list[Any] = [
            one for one in document.get_styles("paragraph") if hasattr(one, "name")
        ]
        marks = {one.name: " align=center" for one in styles if _SET_OFF.search(one.serialize())}
        marks["Caption"] = " class=caption"
        for _ in range(2):  # “Figure” is built on it, and a paragraph's own style on that
            marks |= {
                one.name: marks[one.parent_style] for one in styles if one.parent_style in marks
            }
        html = "".join(_OdtWriter(marks).blocks(body))
        return [Part(html, title=document.meta.title or "")]


def _local(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _attribute(element: Any, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith("}" + name)), "")


class _OdtWriter:
    def __init__(self, marks: dict[str, str]) -> None:
        self._marks = marks  # the attributes of a paragraph, by its style
        self._numbers = count(1)

    def blocks(self, parent: Any) -> Iterator[str]:
        for element in parent:
            name = _local(element)
            if name in ("p", "h"):
                yield from self._paragraph(element)
            elif name == "frame":
                yield from self._frame(element)
            elif tag := _ODF_TAGS.get(name):
                yield from (f"<{tag}>", *self.blocks(element), f"</{tag}>")
            elif name not in _ODF_SILENT:
                yield from self.blocks(element)

    def _paragraph(self, paragraph: Any) -> Iterator[str]:
        frames: list[Any] = []
        text = escape("".join(self._text(paragraph, frames)))
        for frame in frames:
            yield from self._frame(frame)
        mark = self._marks.get(_attribute(paragraph, "style-name"), "")
        tag = "h2" if _local(paragraph) == "h" else "p"
        yield f"<{tag}{mark}>{text}</{tag}>"

    def _text(self, parent: Any, frames: list[Any]) -> Iterator[str]:
        yield parent.text or ""
        for element in parent:
            name = _local(element)
            if name == "frame":
                frames.append(element)
            elif name in _ODF_SPACES:
                yield " "
            elif name not in _ODF_SILENT:
                yield from self._text(element, frames)
            yield element.tail or ""

    def _frame(self, frame: Any) -> Iterator[str]:
        if (box := frame.find("{*}text-box")) is not None:
            tag = "figure" if len(box.findall(".//{*}image")) == 1 else "div"
            yield from (f"<{tag}>", *self.blocks(box), f"</{tag}>")
        elif frame.find("{*}object") is None and (images := frame.findall("{*}image")):
            # A drawing is followed by a bitmap of itself.
            address = f"{_attribute(images[-1], 'href').removeprefix('./')}#{next(self._numbers)}"
            words = frame.findtext("{*}desc") or frame.findtext("{*}title") or ""
            yield f'<p><img src="{escape(address)}" alt="{escape(words)}"></p>'


# Slides.


def pptx_parts(path: Path, progress: Progress) -> list[Part]:
    import pptx

    with damage_as(damaged(path)):
        deck, parts = pptx.Presentation(_packed(_texts(path))), []
        slides, numbers = list(deck.slides), count(1)
        for number, slide in enumerate(slides, 1):
            progress(Step("Reading pages", number, len(slides)))
            notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
            html = _slide(slide, _NEAR * (deck.slide_width or 0), numbers)
            parts.append(Part(html, page=str(number), notes=notes.text if notes else ""))
        return parts


def _slide(slide: Any, near: float, numbers: Iterator[int]) -> str:
    """A text is the caption of the one picture that it is next to, or else speaks of them all."""
    title, texts = slide.shapes.title, []
    pictures: list[tuple[Rect, str, list[tuple[bool, str]]]] = []  # with tags and captions
    for shape, box in _shapes(slide.shapes, 1, 1, 0, 0):
        if blips := shape.element.xpath("./p:blipFill/a:blip | ./p:spPr/a:blipFill/a:blip"):
            link = slide.part.rels.get(_attribute(blips[0], "embed"))
            address = f"{link.target_partname if link else _ABSENT}#{next(numbers)}"
            words = _GENERATED.sub("", "".join(shape.element.xpath("./*/p:cNvPr/@descr")))
            width, height = (round(side / _EMU_PER_PIXEL) for side in (box.width, box.height))
            size = f"width={width} height={height}"
            pictures.append(
                (box, f'<img src="{escape(address)}" alt="{escape(words)}" {size}>', [])
            )
        if shape != title and not _is_running(shape):
            texts.append((box, _words(shape)))
    common = ""
    for box, text in sorted(texts, key=lambda one: (one[0].top, one[0].left)):
        gaps = sorted((max(box.gap(one[0]), 0), index) for index, one in enumerate(pictures))
        faced = [one for one in pictures if box.within(one[0]).width > one[0].width / 2]
        is_wide = len({round(one[0].left / max(near, 1)) for one in faced}) > 1
        if text and gaps and gaps[0][0] <= near and not is_wide:
            picture, _, own = pictures[gaps[0][1]]
            own.append((box.top < picture.top + picture.height / 2, text))
        elif text:
            common += f"<p>{text}</p>"
    heading = _words(title) if title is not None else ""
    html = f"<title>{heading}</title><body><h1>{heading}</h1>{common}"
    for _, image, own in pictures:
        own.sort(key=itemgetter(0))  # what stands under a picture comes first
        captions = "".join(f"<figcaption>{text}</figcaption>" for _, text in own)
        html += f"<figure>{image}{captions}</figure>"
    return html


def _words(shape: Any) -> str:
    """Those of a text box, or of a table's cells."""
    text = " ".join(paragraph.text for paragraph in shape.element.xpath(".//a:p"))
    return escape(" ".join(text.split()))


def _shapes(
    shapes: Any, wide: float, high: float, x: float, y: float
) -> Iterator[tuple[Any, Rect]]:
    """With their boxes on the slide. A group has a scale and an origin of its own."""
    for shape in shapes:
        left, top = x + wide * (shape.left or 0), y + high * (shape.top or 0)
        box = Rect(left, top, left + wide * (shape.width or 0), top + high * (shape.height or 0))
        if not hasattr(shape, "shapes"):
            yield shape, box
            continue
        origin, size = shape.element.chOff, shape.element.chExt
        across, down = box.width / (size.cx or 1), box.height / (size.cy or 1)
        yield from _shapes(
            shape.shapes, across, down, left - across * origin.x, top - down * origin.y
        )


def _is_running(shape: Any) -> bool:
    return shape.is_placeholder and shape.placeholder_format.type.name in _RUNNING_PLACEHOLDERS
