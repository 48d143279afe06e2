"""The keywords in people's texts, as they wrote them: whole phrases from lists, and else words."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from scipy import sparse

from dtgui.encoders.text.words import LONGEST_WORD, with_words_listed

MOST_KEYWORDS = 5000
_MOST_CHARACTERS = 2000  # of one text
_LONGEST_PHRASE = 4  # words
_SENTENCE_END = re.compile(r"\n|(?<=\w\w\w)[.!?](?:\s|$)|\s[.!?](?:\s|$)|[。！？]")
_SEPARATOR = re.compile(r"[,;|，、；،]")
_WORD = re.compile(r"[^\s.,;:!?()\[\]{}<>\"“”„«»/|\\*#=，、；：（）「」《》]+")
_LEVELS = "|"  # in a tag such as “Plants|Tree”
_EDGES = "-–—_'‘’"


def keyword_table(
    texts: Sequence[str],
    tags: Sequence[Iterable[str]],
    stop_words: Collection[str],
    fewest: int = 2,
) -> tuple[list[str], sparse.csr_array]:
    """Each keyword in its commonest spelling, and which texts have which.

    `tags` are further keywords of each text. One that under `fewest` texts have is left out.
    A photo's text repeats the levels of its tags, and those are no keywords of their own.
    """
    tags = [list(own) for own in tags]
    tag_ending = _by_last_level({tag for own in tags for tag in own})
    texts = with_words_listed([text[:_MOST_CHARACTERS] for text in texts])
    sentences = [_SENTENCE_END.split(text) for text in texts]
    lists = {one: _listed(one) for own in sentences for one in own}
    phrases = {phrase.casefold() for listed in lists.values() for phrase in listed}
    phrases.update(tag_ending)
    written: list[list[str]] = []
    for own, own_tags in zip(sentences, tags, strict=True):
        found = list(own_tags)
        levels = {level.casefold() for tag in found for level in tag.split(_LEVELS)}
        for sentence in own:
            whole = " ".join(sentence.split())
            alone = [whole] if whole.casefold() in phrases else []
            words = lists[sentence] or alone or _words(sentence)
            found += [
                tag_ending.get(word.casefold(), word)
                for word in words
                if _is_keyword(word, stop_words) and word.casefold() not in levels
            ]
        written.append(found)
    spellings: dict[str, Counter[str]] = {}
    key_of = _keys({word for found in written for word in found})
    for word, count in Counter(word for found in written for word in found).items():
        spellings.setdefault(key_of[word], Counter())[word] = count
    keys = [{key_of[word] for word in found} for found in written]
    uses = Counter(key for own in keys for key in sorted(own))
    kept = sorted(key for key, count in uses.most_common(MOST_KEYWORDS) if count >= fewest)
    column_of = {key: column for column, key in enumerate(kept)}
    rows = [sorted(column_of[key] for key in own if key in column_of) for own in keys]
    columns = np.array([column for row in rows for column in row], int)
    has = sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, rows)])),
        shape=(len(texts), len(kept)),
    )
    return [spellings[key].most_common(1)[0][0] for key in kept], has


def _by_last_level(tags: set[str]) -> dict[str, str]:
    """“tree” in a caption means “Plants|Tree”, unless another tag ends so too."""
    last = {tag: tag.rpartition(_LEVELS)[2].casefold() for tag in tags}
    uses = Counter(last.values())
    return {level: tag for tag, level in last.items() if uses[level] == 1}


def _keys(words: set[str]) -> dict[str, str]:
    """“T-shirt”, “tshirt” and “Tshirts” are one keyword, so that no image is offered all three."""
    plain = {word: word.casefold().replace("-", "") for word in words}
    singulars = {one for one in plain.values() if len(one) > 2}
    return {
        word: key[:-1] if key.endswith("s") and key[:-1] in singulars else key
        for word, key in plain.items()
    }


def _listed(sentence: str) -> list[str]:
    """Its phrases, if it is a list such as “beach, New York; dog”."""
    parts = [part.split() for part in _SEPARATOR.split(sentence)]
    lengths = [len(part) for part in parts if part]
    is_list = len(lengths) > 1 and max(lengths) <= _LONGEST_PHRASE and min(lengths) <= 2
    return [" ".join(part) for part in parts if part] if is_list else []


def _words(sentence: str) -> list[str]:
    return [word.strip(_EDGES) for word in _WORD.findall(sentence)]


def _is_keyword(word: str, stop_words: Collection[str]) -> bool:
    letters = sum(map(str.isalpha, word))
    long_enough = letters > 1 or (letters == 1 and not word.isascii())
    return long_enough and len(word) <= LONGEST_WORD and word.casefold() not in stop_words
