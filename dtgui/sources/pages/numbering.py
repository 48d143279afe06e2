"""Numbered figures, such as “Figure 3” or “Abb. 2.1”: their captions, and what cites them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

_FIGURE = (
    r"f ?i ?g ?u ?r ?e|fig(?:ures?|uras?|uur|ur|s)?|abb(?:ildung)?|bild|afb(?:eelding)?"
    r"|rys(?:unek|unku)?|ryc(?:ina)?|obr(?:áz[eo]k)?|slika|kuv(?:a|io)|joonis|mynd|şekil|resim"
    r"|gambar|rajah|hình|рис(?:ун(?:ок|ке))?|мал(?:юнок)?|фиг(?:ура)?|слика|εικ(?:όνα)?|σχήμα"
    r"|شكل|الشكل|شکل|איור|चित्र|รูปที่|ภาพที่|그림|사진"
    r"|plate|planche|tafel|lámina|tavola|ill(?:us(?:tration)?)?|ilustra(?:ción|ção|cja)"
    r"|photo(?:graph)?|fot(?:o|ografia)?|imag(?:e[nm]?)|immagine|picture|exhibit"
    r"|chart|graph(?:ique)?|gr[áa]fi(?:co|k|ek)|wykres|diagram(?:me?|a)?|sch[eé]m[ea]"
    r"|map|mapa|[ck]arte"
)
_FIGURE_SIGNS = (
    "图表|圖表|図表|图版|図版|写真|图|圖|図"  # these scripts put no spaces between words
)
_TABLE = (
    r"t ?a ?b ?l ?e|tab(?:les|leau|elle|ella|ela|el|la|lo|ulka)?|cuadro|taulukko|табл(?:ица)?"
    r"|πίνακας|표|listing|algorithm"
)
_NUMBER = r"(?-i:(?:[A-Z]{1,2}[-.]?)?\d{1,4}(?:[.\-–‑－]\d{1,4}){0,3}|[IVXL]{1,7}\b)"
_NAME = re.compile(
    r"(?i)(?:(?P<apart>suppl(?:ement\w+|\.)|extended data|appendix) )?"
    rf"(?:\b(?:(?P<word>{_FIGURE})|(?P<table>{_TABLE}))|(?P<sign>{_FIGURE_SIGNS})|(?P<grid>表))"
    rf"\.? ?(?:(?:no|nr|n[°º]|№)\.? ?)?(?P<number>{_NUMBER})"
    rf"|\b(?P<leading>{_NUMBER})\.? (?P<trailing>ábra|kép|pav|att(?:ēls)?)\b"
)
_ONLY_FIGURE = re.compile(r"(?:Figure|FIGURE|Abbildung|Figura) ?[.:]|Fig\. (?=[A-Z][a-z])")
_OPENING_MARKS = " ▲△▼▽◀◂◄▶▸►■●◆↑↓←→[【〈<"
_PANELS = re.compile(r"(?: ?\(?[a-hA-H]\)?(?:(?:[,–-] ?| and )\(?[a-h]\)?)*(?!\w))?")
_SEPARATOR = re.compile(r" ?(?:[.:：．|｜–—\]】〉>]|- )")
_FURTHER_NUMBER = re.compile(rf"[a-h]?(?:, ?| and | & |, and )({_NUMBER})")
# A full stop after a short word is most often that of an abbreviation.
_SENTENCE_END = re.compile(
    r"(?<=[。！？])|(?:(?<=[\w)\]]{3}[.!?])|(?<=[\d)\]][.!?]))"
    r"(?<!Figs\.)(?<!Fig\.|Abb\.|Rys\.) (?=[^\W\da-z])"
)
_TELLING = 20  # letters of a caption, by which it is known in other text


@dataclass(frozen=True, slots=True)
class FigureName:
    key: str  # the same for “Fig. 3” and “Figure 3”
    is_table: bool
    is_sure: bool  # “Figure 3. Cells”, as against “Figure 3 shows cells”
    is_bare: bool  # no words follow

    @property
    def kind(self) -> str:
        return self.key.partition(" ")[0]

    @property
    def number(self) -> str:
        return self.key.partition(" ")[2]


def opening_name(text: str) -> FigureName | None:
    """The name with which a caption would start."""
    text = text.lstrip(_OPENING_MARKS)
    if not (match := _NAME.match(text)):
        only = _ONLY_FIGURE.match(text)
        return FigureName("fig", False, True, only.end() == len(text)) if only else None
    rest = text[match.end() :]
    words = _PANELS.sub("", rest, count=1)
    is_bare = not any(map(str.isalnum, words))
    # A caption may open with “A”, which is then no panel, or with a term such as “mRNA” or “p53”.
    first = words.lstrip(" (").partition(" ")[0]
    is_plain_word = first[:1].islower() and first.islower() and not any(map(str.isdigit, first))
    opens = rest.startswith(" A ") or (words[:1].isspace() and not is_plain_word)
    is_sure = is_bare or opens or _SEPARATOR.match(words) is not None
    is_table = bool(match["table"] or match["grid"])
    return FigureName(_key(match), is_table, is_sure and not text[0].islower(), is_bare)


def citations(paragraph: str, kinds: Collection[str]) -> Iterator[tuple[str, str]]:
    """The key of each figure of these kinds that the paragraph cites, with its sentence."""

    def has_kind(text: str) -> bool:  # far quicker than the search below
        return any(map(text.casefold().__contains__, kinds))

    for sentence in filter(has_kind, _SENTENCE_END.split(paragraph) if has_kind(paragraph) else ()):
        for match in _NAME.finditer(sentence):
            yield _key(match), sentence
            end, is_plural = match.end(), (match["word"] or "").endswith("s")
            while is_plural and (further := _FURTHER_NUMBER.match(sentence, end)):
                yield _key(match, further[1]), sentence
                end = further.end()


class Quotations:
    """A cross-reference or a list of figures repeats a caption, which no other figure may get."""

    def __init__(self, captions: Iterable[str]) -> None:
        self._starts = set(map(self._start, captions))

    def without_others(self, texts: list[str], own: str) -> list[str]:
        def quotes(letters: str) -> bool:
            windows = {letters[at : at + _TELLING] for at in range(len(letters) - _TELLING + 1)}
            return bool(windows & self._starts - {self._start(own)})

        return [text for text in texts if not quotes(self._letters(text))]

    @staticmethod
    def _letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    def _start(self, caption: str) -> str:
        return self._letters(caption[: 3 * _TELLING])[:_TELLING]


def _key(match: re.Match[str], number: str = "") -> str:
    word = next(filter(None, match.group("word", "table", "sign", "grid", "trailing")))
    digits = unicodedata.normalize("NFKC", number or match["number"] or match["leading"])
    digits = (match["apart"] or "")[:1].upper() + re.sub("[^0-9A-Z]+", ".", digits)
    return f"{word.replace(' ', '')[:3].casefold()} {digits}"
