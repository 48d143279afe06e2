"""Splitting text into words, in scripts with and without spaces."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

LONGEST_WORD = 40  # Anything longer is a hash or an address.

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
# The letters of Thai, Lao, Tibetan, Burmese and Khmer, without their digits and punctuation.
_SOUTH_EAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u0f40-\u0f6c\u1000-\u103f\u1780-\u17d3"
_UNSPACED = HAN + KANA + _SOUTH_EAST_ASIAN
_IDEOGRAPH = re.compile(f"[{HAN}]")
# Soft hyphens, joiners and variation selectors change how a word is drawn, not which it is.
_INVISIBLE = re.compile("[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]")
_ASCII_WORD = re.compile("[a-z0-9]+")
_AFTER_INITIAL = re.compile(r"-(?<=(?<![\w-])[a-zA-Z]-)(?=[a-zA-Z]{2})")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One pattern for a run of letters, and one for a single letter of an unspaced script."""
    # `\w` leaves out combining marks, which would cut a Hindi word at every vowel.
    marks = "".join(c for c in map(chr, range(0x300, 0x10000)) if unicodedata.category(c)[0] == "M")
    unspaced, spaced = f"[{_UNSPACED}][{_UNSPACED}{marks}]*", rf"[^\W_{_UNSPACED}][{marks}]*"
    return re.compile(f"({unspaced})|((?:{spaced})+)"), re.compile(f".[{marks}]*")


def join_initials(text: str) -> str:
    """A T-shirt is no shirt, nor an X-ray a ray."""
    return _AFTER_INITIAL.sub("", text)


def split_words(text: str) -> list[str]:
    """The words of `text` in lower case; character bigrams where a script has no spaces."""
    if text.isascii():
        words = _ASCII_WORD.findall(text.lower())
    else:
        words = _split_any_script(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).lower())
    return [word for word in words if len(word) <= LONGEST_WORD]


def _split_any_script(text: str) -> list[str]:
    run, letter = _patterns()
    words = []
    for match in run.finditer(text):
        if match[2]:
            words.append(match[2])
            continue
        letters = list(match[1]) if match[1].isalpha() else letter.findall(match[1])
        words += [first + second for first, second in pairwise(letters)]
        # One ideograph is often a whole word, so a search for it must find it inside a sentence.
        words += letters if len(letters) == 1 else _IDEOGRAPH.findall(match[1])
    return words
