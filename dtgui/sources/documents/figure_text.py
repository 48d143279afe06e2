"""The text of a PDF's figures: the caption, the sentences that cite it, its heading, the title."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from dtgui.sources.documents.figures import Figure
from dtgui.sources.documents.layout import Block, Line, Page, Role, Style
from dtgui.sources.pages.numbering import Quotations, citations
from dtgui.sources.pages.prose import LONGEST_BESIDE_CAPTION, clipped, joined_lines

_WORD = re.compile(r"\w+(?:-\w+)*")
_LAST_WORD = re.compile(r"(\w+)[-‐\xad]$")
_UNSPACED = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")
_LIGATURE = re.compile("[ﬀ-ﬆ]")
# Older TeX sets an accent as a sign of its own, before its letter. Some type “´” for “’”.
_ACCENT = re.compile(r"([¨˜ˆ¸ˇ˘˚˝˙]|´(?!(?:s|m|ll|re)\b))([A-Za-zı])")
_DOI = re.compile(r" (https?://(dx\.)?doi\.org/|doi:)\S+$")
_NO_TITLE = re.compile(r"(?i)untitled.*|microsoft \w+ - .*|.*\.\w{2,4}|[^ ]*[\d_][^ ]*|")
_LONGEST_TITLE = 300


@dataclass(frozen=True, slots=True)
class FigureText:
    text: str
    shared: str  # what it has in common with others, if it has no words of its own


def figure_texts(
    figures: Sequence[Figure],
    pages: Sequence[Page],
    body: Style,
    stated_title: str,
    tick: Callable[[], None],
) -> Iterator[FigureText]:
    words = _Words(pages)
    in_figures = {part for figure in figures for part in figure.parts}
    in_figures.update(block for figure in figures for _, block in figure.caption)
    text = {page: [block for block in page.blocks if block not in in_figures] for page in pages}
    title = stated_title.strip()
    title = (
        _largest_text(pages[0], text[pages[0]], body, words)
        if _NO_TITLE.fullmatch(title)
        else title
    )
    citing = _citing(figures, text, words, tick)
    earlier = _earlier_headings(text)
    captions = {
        figure: _DOI.sub(
            "", words.join(line for _, block in figure.caption for line in block.lines)
        )
        for figure in figures
    }
    quoted = Quotations(captions.values())
    uses = Counter(figure.caption[0][1] for figure in figures if figure.caption)
    for figure in figures:
        tick()
        page, caption = figure.page, captions[figure]
        if not caption and not page.lines:
            yield FigureText("", "")
            continue
        heading = _heading(figure, text[page]) or earlier[page]
        near = citing.get(figure, [])
        if not caption:
            prose = [block for block in text[page] if block.role is Role.PROSE]
            nearest = min(prose, key=lambda block: figure.box.gap(block.box), default=None)
            near = [words.join(nearest.lines)] if nearest else []
        parts = (
            clipped("\n".join(quoted.without_others(near, caption)), LONGEST_BESIDE_CAPTION),
            *quoted.without_others([words.join(heading.lines)] if heading else [], caption),
            title[:_LONGEST_TITLE],
        )
        whole = joined_lines((caption, *parts))
        is_own = bool(caption) and uses[figure.caption[0][1]] == 1
        yield FigureText(whole, "" if is_own else whole.partition("\n")[0])


class _Words:
    """Joins lines. The document's own words tell which hyphens only break a word."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._known: set[str] = set()
        for page in pages:
            # The halves of a broken word stay together, and so count as no words.
            text = "\n".join(line.text for line in page.lines).replace("-\n", "_")
            self._known.update(word.strip(".,:;()") for word in set(text.casefold().split()))

    def join(self, lines: Iterable[Line]) -> str:
        pieces = [""]
        for line in lines:
            last, first = pieces[-1], _WORD.match(line.text)
            if (broken := _LAST_WORD.search(last[-40:])) and first:
                if last[-1] == "\xad" or self._is_one_word(broken[1], first[0]):
                    pieces[-1] = last[:-1]
            elif not (_UNSPACED.match(last[-1:]) and _UNSPACED.match(line.text)):
                pieces.append(" ")
            pieces.append(line.text)
        text = "".join(pieces).strip().encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _ACCENT.sub(_accented, text)
        return _LIGATURE.sub(lambda match: normalize("NFKC", match[0]), text).replace("\xad", "")

    def _is_one_word(self, start: str, end: str) -> bool:
        if (
            not (start[-1].isalpha() and end[0].isalpha())
            or start[-1].isupper() != end[0].isupper()
        ):
            return False
        start, end = (half.casefold() for half in (start, end))
        if f"{start}-{end}" in self._known or start + end in self._known:
            return start + end in self._known
        return not all(len(half) > 3 and half in self._known for half in (start, end))


def _accented(match: re.Match[str]) -> str:
    mark = {"ˆ": "\u0302", "ˇ": "\u030c"}.get(match[1]) or normalize("NFKD", match[1])[-1]
    letter = normalize("NFC", match[2].replace("ı", "i") + mark)
    return letter if len(letter) == 1 else match[0]


def _citing(
    figures: Sequence[Figure],
    text: dict[Page, list[Block]],
    words: _Words,
    tick: Callable[[], None],
) -> dict[Figure, list[str]]:
    named, kinds = defaultdict(list), set()
    for figure in figures:
        if figure.caption and (name := figure.caption[0][1].name):
            named[name.key].append(figure)
            kinds.add(name.kind)
    citing = defaultdict(list)
    for page, lines in _paragraphs(text) if named else ():
        tick()
        for key, sentence in citations(words.join(lines), kinds):
            if key in named:  # each chapter or article may count its figures from 1
                nearest = min(named[key], key=lambda one: abs(one.page.number - page.number))
                citing[nearest].append(sentence)
    return citing


def _paragraphs(text: dict[Page, list[Block]]) -> Iterator[tuple[Page, list[Line]]]:
    """A paragraph goes on in the next column, or on the next page."""
    lines: list[Line] = []
    for page, blocks in text.items():
        for block in blocks:
            if block.role is not Role.PROSE:
                continue
            if lines and (lines[-1].text[-1] in ".!?:。" or abs(lines[-1].size - block.size) > 0.3):
                yield page, lines
                lines = []
            lines += block.lines
    if lines:
        yield page, lines


def _heading(figure: Figure, blocks: list[Block]) -> Block | None:
    """The last above it, or else the last in the columns before."""
    headings = [block for block in blocks if block.role is Role.HEADING]
    middle = figure.page.box.width / 2
    is_right = figure.box.left > middle
    above = [
        one
        for one in headings
        if one.box.top < figure.box.top and one.box.left < max(figure.box.right, middle)
    ]
    own = [one for one in above if one.box.right > middle] if is_right else above
    before = [one for one in headings if is_right and one.box.right <= middle]
    return max(own or before, key=lambda one: one.box.top, default=None)


def _earlier_headings(text: dict[Page, list[Block]]) -> dict[Page, Block | None]:
    earlier: dict[Page, Block | None] = {}
    last = None
    for page, blocks in text.items():
        earlier[page] = last
        last = next((one for one in reversed(blocks) if one.role is Role.HEADING), last)
    return earlier


def _largest_text(page: Page, blocks: list[Block], body: Style, words: _Words) -> str:
    titles = [one for one in blocks if one.size > 1.15 * body.size and one.lines[0].upright]
    titles = [one for one in titles if one.length > 3 and one.role is not Role.RUNNING]
    return words.join(max(titles, key=lambda one: one.size).lines) if titles else ""
