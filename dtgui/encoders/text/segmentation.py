"""Finding whole words in Chinese and Japanese sentences, which have no spaces.

Bigrams do for learning, but a keyword is shown to people. With no dictionary, a word is a string
that occurs after many different characters and before many (its accessor variety).
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from dtgui.encoders.text.words import HAN, KANA

_MOST_CHARACTERS = 100_000  # that the words are learned from
_LONGEST = 4  # characters of a learned word
_CLAUSE = re.compile(f"[{HAN}{KANA}]{{6,}}")  # anything shorter may be a tag, and stays whole
# Chinese particles, numerals and measure words part the words, as hiragana do in Japanese.
_PARTICLES = "的了在是和与與着著有这這那一两兩个個只隻位些们們"
_IDEOGRAPHS = re.compile(f"(?:(?![{_PARTICLES}])[{HAN}])+")
_CONTENT = re.compile(f"({_IDEOGRAPHS.pattern})|[\u30a1-\u30fa\u30fc]+")  # or katakana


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
