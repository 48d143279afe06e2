"""Splitting text into words, in scripts with and without spaces."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

LONGEST_WORD = 40  # Anything longer is a hash or an address.

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
# The letters of Thai, Lao, Tibetan, Burmese and Khmer, without their digits and punctuation.
_SOUTH_EAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u0f40-\u0f6c\u1000-\u103f\u1780-\u17d3"
UNSPACED = HAN + KANA + _SOUTH_EAST_ASIAN
_IDEOGRAPH = re.compile(f"[{HAN}]")
# Soft hyphens, joiners and variation selectors change how a word is drawn, not which it is.
_INVISIBLE = re.compile("[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]")
_ASCII_WORD = re.compile("[a-z0-9]+")
_AFTER_INITIAL = re.compile(r"-(?<=(?<![\w-])[a-zA-Z]-)(?=[a-zA-Z]{2})")

_MOST_CHARACTERS = 100_000  # that the words are learned from
_LONGEST = 4  # characters of a learned word
_CLAUSE = re.compile(f"[{HAN}{KANA}]{{6,}}")  # anything shorter may be a tag, and stays whole
# Chinese particles, numerals and measure words part the words, as hiragana do in Japanese.
_PARTICLES = "的了在是和与與着著有这這那一两兩个個只隻位些们們"
_IDEOGRAPHS = re.compile(f"(?:(?![{_PARTICLES}])[{HAN}])+")
_CONTENT = re.compile(f"({_IDEOGRAPHS.pattern})|[\u30a1-\u30fa\u30fc]+")  # or katakana


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One pattern for a run of letters, and one for a single letter of an unspaced script."""
    # `\w` leaves out combining marks, which would cut a Hindi word at every vowel.
    marks = "".join(c for c in map(chr, range(0x300, 0x10000)) if unicodedata.category(c)[0] == "M")
    unspaced, spaced = f"[{UNSPACED}][{UNSPACED}{marks}]*", rf"[^\W_{UNSPACED}][{marks}]*"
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


# Finding whole words in Chinese and Japanese sentences, which have no spaces.
#
# Bigrams do for learning, but a keyword is shown to people. With no dictionary, a word is a string
# that occurs after many different characters and before many (its accessor variety).


def with_words_listed(texts: Sequence[str]) -> list[str]:
    """Each clause without spaces becomes its words, with commas between them."""
    clauses = dict.fromkeys(clause for text in texts for clause in _CLAUSE.findall(text))
    variety = _accessor_variety(run for one in clauses for run in _IDEOGRAPHS.findall(one))

    def listed(clause: re.Match[str]) -> str:
        parts = _CONTENT.finditer(clause[0])
        words = (_cut(part[0], variety) if part[1] else [part[0]] for part in parts)
        return f",{','.join(word for some in words for word in some)},"

    return [_CLAUSE.sub(listed, text) for text in texts]


def _accessor_variety(runs: Iterable[str]) -> dict[str, int]:
    """Of the strings where it is over 1. The edge of a run counts as a new neighbour each time."""
    before, after = defaultdict[str, set[object]](set), defaultdict[str, set[object]](set)
    read = 0
    for run in runs:
        for start in range(len(run)):
            for end in range(start + 2, min(start + _LONGEST, len(run)) + 1):
                before[run[start:end]].add(run[start - 1 : start] or read)
                after[run[start:end]].add(run[end : end + 1] or read)
        if (read := read + len(run)) > _MOST_CHARACTERS:
            break
    variety = {word: min(len(before[word]), len(after[word])) for word in before}
    return {word: count for word, count in variety.items() if count > 1}


def _cut(run: str, variety: dict[str, int]) -> list[str]:
    """The cut whose words have the most variety. What lies between two words stays together."""
    best = [(0.0, "")]  # for each beginning of the run: a score, and it with spaces around words
    for end in range(1, len(run) + 1):
        options = [(best[-1][0], best[-1][1] + run[end - 1])]
        for start in range(max(end - _LONGEST, 0), end - 1):
            if (word := run[start:end]) in variety:
                score, cut = best[start]
                options.append((score + len(word) * math.log(variety[word]), f"{cut} {word} "))
        best.append(max(options))
    return best[-1][1].split()
