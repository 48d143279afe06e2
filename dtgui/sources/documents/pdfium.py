"""All that is asked of PDFium: what is on a page, and the pixels of a part of it.

PDFium is not thread-safe and may crash, so this module is for the helper process.
"""

import ctypes
import math
import re
import zlib
from collections import Counter
from collections.abc import Callable, Container, Iterator
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pypdfium2
import pypdfium2.raw as raw
from PIL import ExifTags

from dtgui.imaging.decode import ImageError, open_image
from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, file_size
from dtgui.sources.documents.layout import (
    FEWEST_CURVES,
    RULE_WIDTH,
    Graphic,
    Line,
    Page,
    Rect,
    around,
    bar_charts,
    drawings,
    in_margin,
)
from dtgui.sources.pages.numbering import opening_name

DAMAGED = "not a PDF, or a damaged one"
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_BYTES_HELD = 32 * limits.MB  # PDFium keeps what it has read until the file is closed
_PAGES_HELD = 200

_MASK = re.compile(rb"/(?:SMask|Mask|ImageMask *t|Decode *\[ *1)")
_WIDTH = re.compile(rb"/Width\s+(\d{1,9})(\s+\d+\s+R)?")
_UNKNOWN_WIDTH = 0
_DICTIONARY_BYTES = 1024

_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line
_ROW = re.compile(f"[^\\s{_HYPHEN}][^\r\n{_HYPHEN}]*{_HYPHEN}?")
_SPACES = re.compile("[\t\xa0\u2000-\u200a\u202f\u3000]")
_WORD = re.compile(r"\S+")
_WIDE_GAP = 1.3  # in ems. It parts two columns, or two labels

_DRAWING_DPI = 150
_SIDES = (400, 2400)  # the least and the most pixels along a rendered picture
_LARGEST_TAKEN = 25_000_000  # pixels of an image that is taken as it is
_SMALLEST_IMAGE = 8.0  # a smaller one is a piece of a drawing
_SMALLEST_PLOT = 20.0
_FEW_LINES = 5
_INK_CELL = 3.0

Matrix = tuple[float, float, float, float, float, float]
_TURNS: tuple[Matrix, ...] = (
    (1, 0, 0, -1, 0, 0),
    (0, 1, 1, 0, 0, 0),
    (-1, 0, 0, 1, 0, 0),
    (0, -1, -1, 0, 0, 0),
)


class Pdf:
    def __init__(self, path: Path) -> None:
        size = file_size(path, limits.PDF_BYTES)
        self._path, self._loaded = path, 0
        self._document = self._opened()
        self.length = len(self._document)
        if self.length > limits.PDF_PAGES:
            self.close()
            raise SourceError(f"it has more than the limit of {limits.PDF_PAGES:,} pages")
        self._pages_held = min(_PAGES_HELD, 1 + _BYTES_HELD * self.length // size)

    def close(self) -> None:
        self._document.close()

    def title(self) -> str:
        try:
            return self._document.get_metadata_value("Title")
        except UnicodeError:
            return ""

    @cached_property
    def masked_widths(self) -> set[int]:
        """The widths of the images that may have a mask, or other colours than they store.

        PDFium tells this only by decoding an image, which takes longer than all the rest. An
        image's dictionary is never compressed or encrypted, so it is looked up in the file.
        """
        widths, data = set(), b""
        with reachable(self._path).open("rb") as stream:
            while chunk := stream.read(limits.MB):
                data = data[-2 * _DICTIONARY_BYTES :] + chunk
                for mask in _MASK.finditer(data):
                    at = mask.start()
                    before = data[max(at - _DICTIONARY_BYTES, 0) : at].rpartition(b"obj")[2]
                    after = data[at : at + _DICTIONARY_BYTES].partition(b"obj")[0]
                    if width := _WIDTH.search(before + after):
                        widths.add(_UNKNOWN_WIDTH if width[2] else int(width[1]))
        return widths

    def page(self, number: int) -> pypdfium2.PdfPage:
        """The caller closes it before asking for the next."""
        self._loaded += 1
        if self._loaded % self._pages_held == 0:
            self.close()
            self._document = self._opened()
        try:
            return self._document[number - 1]
        except pypdfium2.PdfiumError as error:
            raise SourceError("the page is damaged") from error

    def _opened(self) -> pypdfium2.PdfDocument:
        try:
            return pypdfium2.PdfDocument(reachable(self._path).open("rb"), autoclose=True)
        except pypdfium2.PdfiumError as error:
            locked = getattr(error, "err_code", None) in _LOCKED
            reason = "it is encrypted; save a copy without a password" if locked else DAMAGED
            raise SourceError(reason) from error


def read_page(page: pypdfium2.PdfPage, number: int) -> Page:
    if (count := raw.FPDFPage_CountObjects(page)) > limits.PDF_OBJECTS:
        raise SourceError(f"it has more than the limit of {limits.PDF_OBJECTS:,} objects")
    with closing(page.get_textpage()) as text_page:
        text = _Text(text_page)
        turn = text.turn(page.get_rotation() // 90)
        corner = _moved(Rect(*page.get_bbox()), _TURNS[turn])
        box = Rect(0, 0, corner.width, corner.height)
        matrix = (*_TURNS[turn][:4], -corner.left, -corner.top)
        objects = _Objects(page, matrix, box)
        boxes = chain(
            (one.box for one in objects.images), (Rect(*one[:4]) for one in objects.paths)
        )
        has_graphics = any(one.height > RULE_WIDTH and not in_margin(one, box) for one in boxes)
        lines = text.lines(turn, matrix, has_graphics, objects.shows)
        # A scan's recognised words are invisible, or lie under it.
        on_top = (count - 1,) if len(lines) > _FEW_LINES else None
        whole = (one for one in objects.images if box.share_in(one.box) > 0.8)
        is_scan = any(one.image == on_top or text.is_invisible() for one in whole)
    if is_scan:
        objects.images, paths = [], _ink(page, turn, box, lines)
    else:
        paths = np.array(objects.paths).reshape(-1, 5)
        paths = np.vstack([paths, bar_charts(paths, lines)])
    names = ((line, opening_name(line.text)) for line in lines)
    captions = [line.box for line, name in names if name and name.is_sure]
    return Page(number, box, turn, lines, objects.images + drawings(paths, captions), captions)


def _moved(box: Rect, matrix: Matrix) -> Rect:
    a, b, c, d, e, f = matrix
    left, top, right, bottom = box
    if b == c == 0:
        x, x2, y, y2 = a * left + e, a * right + e, d * top + f, d * bottom + f
        return Rect(min(x, x2), min(y, y2), max(x, x2), max(y, y2))
    xs = [a * x + c * y + e for x in (left, right) for y in (top, bottom)]
    ys = [b * x + d * y + f for x in (left, right) for y in (top, bottom)]
    return Rect(min(xs), min(ys), max(xs), max(ys))


def _matrix_of(item: object, outer: Matrix) -> Matrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, own)
    return pypdfium2.PdfMatrix.from_raw(own).multiply(pypdfium2.PdfMatrix(*outer)).get()


# Text. PDFium is asked about a few letters of each line, as asking about all would take too long.


class _Text:
    def __init__(self, text_page: pypdfium2.PdfTextPage) -> None:
        self._page = page = text_page.raw
        self._rect, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._name = ctypes.create_string_buffer(200)
        count = max(raw.FPDFText_CountChars(page), 0)
        self._text = text_page.get_text_range(errors="replace") if count else ""
        if len(self._text) != count:  # it leaves out control codes, and so shifts the indexes
            codes = (raw.FPDFText_GetUnicode(page, index) for index in range(count))
            self._text = "".join(chr(min(code, 0x10FFFF)) for code in codes).replace("\2", _HYPHEN)
        self._text = _SPACES.sub(" ", self._text)
        self._rows = list(_ROW.finditer(self._text))

    def turn(self, otherwise: int) -> int:
        """That of a caption, which a wide figure turns with it, or else that of most text."""
        lengths: Counter[int] = Counter()
        turns = {row: self._slant(row.start())[0] for row in self._rows if len(row[0]) > 4}
        for row, turn in turns.items():
            if turn is not None:
                lengths[turn] += len(row[0])
        if len(lengths) > 1:
            names = ((turn, opening_name(row[0])) for row, turn in turns.items())
            captioned = {turn for turn, name in names if name and name.is_sure}
            lengths = Counter({one: lengths[one] for one in lengths if one in captioned}) or lengths
        return max(lengths, key=lengths.__getitem__, default=otherwise)

    def is_invisible(self) -> bool:
        """As it is where a program has recognised the words of a scan."""
        if not self._rows:
            return False
        item = raw.FPDFText_GetTextObject(self._page, self._rows[len(self._rows) // 2].start())
        return raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE

    def lines(
        self, turn: int, matrix: Matrix, by_word: bool, shows: Callable[[object, Rect], bool]
    ) -> list[Line]:
        """`by_word` looks for gaps, as between the captions of pictures that stand side by side."""
        lines: list[Line] = []
        for row in self._rows:
            for start, end, box in self._pieces(row, matrix, by_word):
                if not shows(raw.FPDFText_GetTextObject(self._page, start), box):
                    continue
                line = self._line(start, end, box, turn, matrix)
                if not (lines and _extend(lines[-1], line)):
                    lines.append(line)
        return lines

    def _slant(self, index: int) -> tuple[int | None, float]:
        """The quarter turns of a letter, if it is not aslant, and the scale of its font."""
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._page, index, matrix)
        turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
        turn = round(turns) % 4 if abs(turns - round(turns)) < 0.05 else None
        return turn, math.hypot(matrix.c, matrix.d)

    def _letter(self, index: int) -> Rect:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._page, index, rect)
        return Rect(rect.left, rect.bottom, rect.right, rect.top)

    def _pieces(
        self, row: re.Match[str], matrix: Matrix, by_word: bool
    ) -> Iterator[tuple[int, int, Rect]]:
        start, end = row.start(), row.start() + len(row[0].rstrip())
        first = self._letter(start)
        whole = _moved(first.union(self._letter(end - 1)), matrix)
        em = max(first.width, first.height, 1) / 1.15
        # Letters are half an em wide, so a line that is much longer may have a gap in it.
        if by_word and (
            end - start < 60 or max(whole.width, whole.height) > 0.5 * em * (end - start)
        ):
            words = [word.span() for word in _WORD.finditer(self._text, start, end)]
            boxes = [_moved(self._letter(a).union(self._letter(b - 1)), matrix) for a, b in words]
            whole, is_caption = boxes[0], opening_name(row[0]) is not None
            for index, box in enumerate(boxes[1:], 1):
                gap = whole.gap(box) / em
                if is_caption and _WIDE_GAP / 2 < gap < 3 * _WIDE_GAP:  # a tab, or justified text
                    gap = math.inf if opening_name(self._text[words[index][0] : end]) else 0
                if gap > _WIDE_GAP:
                    yield start, words[index - 1][1], whole
                    start, whole = words[index][0], box
                whole = whole.union(box)
        yield start, end, whole

    def _line(self, start: int, end: int, box: Rect, turn: int, matrix: Matrix) -> Line:
        page, text = self._page, self._text[start:end]
        # The longest word is no footnote's mark and no symbol.
        sample = start + text.index(max(text.split(), key=len))
        own_turn, scale = self._slant(sample)
        size = abs(raw.FPDFText_GetFontSize(page, sample)) * scale
        self._name.value = b""
        raw.FPDFText_GetFontInfo(page, sample, self._name, len(self._name), None)
        font = self._name.value.decode("latin-1").rpartition("+")[2]
        if upright := own_turn == turn:
            if not box.height / 5 < size < 3 * box.height:  # a Type 3 font has a scale of its own
                size = box.height
            x, y = ctypes.c_double(), ctypes.c_double()
            raw.FPDFText_GetCharOrigin(page, sample, x, y)
            baseline = matrix[1] * x.value + matrix[3] * y.value + matrix[5]
            box = Rect(box.left, baseline - 0.8 * size, box.right, baseline + 0.2 * size)
        return Line(
            box,
            " ".join(text.replace(_HYPHEN, "-").split()),
            max(round(size, 1), 0.1),
            font,
            upright,
        )


def _extend(line: Line, piece: Line) -> bool:
    """PDFium also breaks a line at a raised or lowered letter."""
    em, shared = max(line.size, piece.size), line.box.within(piece.box)
    if not (line.upright and piece.upright) or shared.height < 0.25 * min(line.size, piece.size):
        return False
    if not -em / 2 < -shared.width < _WIDE_GAP * em:
        return False
    main = line if len(line.text) >= len(piece.text) else piece
    line.text += " " * (-shared.width > 0.15 * em) + piece.text
    line.box = line.box.union(piece.box)._replace(top=main.box.top, bottom=main.box.bottom)
    line.size, line.font = main.size, main.font
    return True


# Images and paths.


class _Objects:
    def __init__(self, page: pypdfium2.PdfPage, matrix: Matrix, box: Rect) -> None:
        self.images: list[Graphic] = []
        self.paths: list[tuple[float, ...]] = []
        self._box = box
        self._clips: dict[int | None, Rect] = {}
        self._in_forms: dict[int | None, tuple[Matrix, Rect]] = {}  # of each text, by its address
        self._floats = [ctypes.c_float() for _ in range(4)]
        self._colour = [ctypes.c_uint() for _ in range(4)]
        self._modes = ctypes.c_int(), ctypes.c_int()
        count = raw.FPDFPage_CountObjects(page)
        self._walk((raw.FPDFPage_GetObject(page.raw, i) for i in range(count)), matrix, box, ())

    def shows(self, text: object, box: Rect) -> bool:
        """A figure may be a whole page of a draft, whose other text is clipped away."""
        form = self._in_forms.get(_address(text)) if self._in_forms else None
        return box.gap(self._clip(text, *form) if form else self._box) < -box.short_side / 2

    def _walk(
        self, items: Iterator[object], matrix: Matrix, seen: Rect, way: tuple[int, ...]
    ) -> None:
        for index, item in enumerate(items):
            kind = raw.FPDFPageObj_GetType(item)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                if way:
                    self._in_forms[_address(item)] = matrix, seen
                continue
            if kind == raw.FPDF_PAGEOBJ_PATH and not self._is_visible(item):
                continue
            raw.FPDFPageObj_GetBounds(item, *self._floats)
            whole = _moved(Rect(*[side.value for side in self._floats]), matrix)
            clip = self._clip(item, matrix, seen)
            box = whole.within(clip)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                count = raw.FPDFFormObj_CountObjects(item)
                inner = [raw.FPDFFormObj_GetObject(item, i) for i in range(count)]
                self._walk(iter(inner), _matrix_of(item, matrix), clip, (*way, index))
            elif not box.short_side >= 0:
                continue
            elif kind == raw.FPDF_PAGEOBJ_IMAGE and box.short_side >= _SMALLEST_IMAGE:
                self.images.append(_image(item, matrix, box, whole, (*way, index)))
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.paths.append((*box, 1))
            elif box.area < 0.85 * self._box.area:  # or it is the background
                self.paths.append((*box, self._curves(item, box)))

    def _curves(self, item: object, box: Rect) -> int:
        """None for a rule or a rectangle. A chart's line is enough to make a drawing."""
        count = raw.FPDFPath_CountSegments(item) if box.short_side > RULE_WIDTH / 2 else 0
        if count > 6 and box.short_side > _SMALLEST_PLOT:
            xs = [self._point(raw.FPDFPath_GetPathSegment(item, at)).left for at in range(7)]
            steps = [second - first for first, second in pairwise(xs)]
            if max(steps) < 1.2 * min(steps):  # it goes to the right in even steps
                return FEWEST_CURVES
        return int(count > 6)

    def _is_visible(self, path: object) -> bool:
        raw.FPDFPath_GetDrawMode(path, *self._modes)
        fills, strokes = self._modes
        return bool(
            fills.value and self._shows(raw.FPDFPageObj_GetFillColor(path, *self._colour))
        ) or bool(
            strokes.value and self._shows(raw.FPDFPageObj_GetStrokeColor(path, *self._colour))
        )

    def _shows(self, has_colour: bool) -> bool:
        red, green, blue, alpha = self._colour
        return not has_colour or (alpha.value > 0 and min(red.value, green.value, blue.value) < 253)

    def _clip(self, item: object, matrix: Matrix, seen: Rect) -> Rect:
        clip = raw.FPDFPageObj_GetClipPath(item)
        for index in range(raw.FPDFClipPath_CountPaths(clip)):
            # Objects share their clipping paths, so one is known by its address.
            key = _address(raw.FPDFClipPath_GetPathSegment(clip, index, 0))
            if key not in self._clips:
                count = raw.FPDFClipPath_CountPathSegments(clip, index)
                segments = (raw.FPDFClipPath_GetPathSegment(clip, index, at) for at in range(count))
                points = list(map(self._point, segments))
                self._clips[key] = _moved(around(points), matrix) if points else self._box
            seen = seen.within(self._clips[key])
        return seen

    def _point(self, segment: object) -> Rect:
        x, y = self._floats[:2]
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        return Rect(x.value, y.value, x.value, y.value)


def _address(pointer: Any) -> int | None:
    return ctypes.cast(pointer, ctypes.c_void_p).value


def _image(item: object, matrix: Matrix, box: Rect, whole: Rect, way: tuple[int, ...]) -> Graphic:
    width, height = ctypes.c_uint(), ctypes.c_uint()
    raw.FPDFImageObj_GetImagePixelSize(item, width, height)
    a, b, c, d, _, _ = _matrix_of(item, matrix)
    stretch = width.value * whole.height / max(height.value * whole.width, 1)
    is_plain = a > 0 > d and abs(b) + abs(c) < 1 and 0.9 < stretch < 1.1
    return Graphic(
        box,
        image=way,
        content=zlib.crc32(_stream(item)),
        pixels=(width.value, height.value),
        is_plain=is_plain and box.area > 0.95 * whole.area,
    )


def _stream(image: object) -> bytes:
    buffer = ctypes.create_string_buffer(raw.FPDFImageObj_GetImageDataRaw(image, None, 0))
    raw.FPDFImageObj_GetImageDataRaw(image, buffer, len(buffer))
    return buffer.raw


def _ink(page: pypdfium2.PdfPage, turn: int, box: Rect, lines: list[Line]) -> np.ndarray:
    """What a scan shows besides its words, as paths: one for each run of dark cells in a row."""
    cell = max(_INK_CELL, max(box) / 500)
    grey = render(page, turn, box, 1 / cell).min(axis=2)
    dark = grey < np.percentile(grey, 90) - 25
    for line in lines:
        left, top, right, bottom = (int(max(x, 0) / cell) for x in line.box.grown(line.size / 3))
        dark[top : bottom + 1, left : right + 1] = False
    edge = 1 + len(dark) // 40  # where the scanner's lid and the book's fold cast shadows
    dark[:edge] = dark[-edge:] = dark[:, :edge] = dark[:, -edge:] = False
    rows, ends = np.nonzero(np.diff(dark, axis=1))
    runs = np.stack([ends[::2] + 1, rows[::2], ends[1::2] + 1, rows[::2] + 1], axis=1) * cell
    return np.column_stack([runs, np.ones(len(runs))])


# Pixels.


def render(page: pypdfium2.PdfPage, turn: int, box: Rect, scale: float) -> np.ndarray:
    """In BGR. The grid starts at the box, so a figure that moves on the page keeps its pixels."""
    page.set_rotation(90 * turn)
    width, height = (max(round(side * scale), 1) for side in (box.width, box.height))
    bitmap = pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
    matrix = raw.FS_MATRIX(scale, 0, 0, scale, -box.left * scale, -box.top * scale)
    raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, raw.FS_RECTF(0, 0, width, height), 0)
    return bitmap.to_numpy()


def picture_of(
    page: pypdfium2.PdfPage, turn: int, box: Rect, images: list[Graphic]
) -> bytes | None:
    """A part of a page as an image file, about as fine as the images in it. None if it is blank."""
    long_side = max(box.width, box.height)
    finest = max((math.sqrt(math.prod(one.pixels) / one.box.area) for one in images), default=0)
    scale = max(min(finest, 2 * _DRAWING_DPI / 72), _DRAWING_DPI / 72, _SIDES[0] / long_side)
    is_photo = sum(one.box.area for one in images) > box.area / 2
    pixels = render(page, turn, box, min(scale, _SIDES[1] / long_side))
    return _encoded(pixels, is_photo) if pixels.min() < 255 else None


def embedded_picture(
    page: pypdfium2.PdfPage, graphic: Graphic, masked: Container[int]
) -> bytes | None:
    """The image as a file, with all its pixels. None if it has to be rendered."""
    item = raw.FPDFPage_GetObject(page, graphic.image[0])
    for index in graphic.image[1:]:
        item = raw.FPDFFormObj_GetObject(item, index)
    image = pypdfium2.PdfObject(item, page=page)
    width, height = graphic.pixels
    with suppress(pypdfium2.PdfiumError):
        is_stored = width not in masked and _UNKNOWN_WIDTH not in masked
        if (
            is_stored
            and image.get_filters() == ["DCTDecode"]
            and _is_usual_jpeg(image, data := _stream(item))
        ):
            return data
        if width * height > _LARGEST_TAKEN:
            return None
        if is_stored:
            return _encoded(image.get_bitmap().to_numpy(), is_photo=False)
        place = image.get_matrix()
        image.set_matrix(pypdfium2.PdfMatrix(width, 0, 0, height, 0, 0))
        try:
            shown = image.get_bitmap(render=True, scale_to_original=False)
        finally:
            image.set_matrix(place)
        return _encoded(shown.to_numpy(), is_photo=False)
    return None


def _is_usual_jpeg(image: pypdfium2.PdfImage, data: bytes) -> bool:
    """A PDF has its own rules for inks, and ignores a note that the picture is turned."""
    if image.get_metadata().colorspace > raw.FPDF_COLORSPACE_ICCBASED:
        return False
    with suppress(ImageError), open_image(data) as jpeg:
        return jpeg.mode != "CMYK" and jpeg.getexif().get(ExifTags.Base.Orientation, 1) == 1
    return False


def _encoded(pixels: np.ndarray, is_photo: bool) -> bytes:
    """From PDFium's order of colours, which is OpenCV's. It writes PNG twice as fast as Pillow."""
    return cv2.imencode(".jpg" if is_photo else ".png", pixels)[1].tobytes()
