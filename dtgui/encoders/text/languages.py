"""The languages whose words can be stemmed, and telling which one some texts are in."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from dtgui.bundled import RESOURCES

AUTO = "auto"
# Each with its ISO 639 code, and those of close relatives that its stemmer also serves.
_CODES = {
    "arabic": "ar",
    "armenian": "hy",
    "basque": "eu",
    "catalan": "ca",
    "chinese": "zh yue wuu",
    "czech": "cs sk",
    "danish": "da",
    "dutch": "nl",
    "english": "en",
    "estonian": "et",
    "finnish": "fi",
    "french": "fr",
    "german": "de",
    "greek": "el",
    "hindi": "hi",
    "hungarian": "hu",
    "indonesian": "id ms",
    "irish": "ga",
    "italian": "it",
    "lithuanian": "lt",
    "nepali": "ne",
    "norwegian": "no nb nn",
    "persian": "fa",
    "polish": "pl",
    "portuguese": "pt",
    "romanian": "ro",
    "russian": "ru",
    "serbian": "sr hr bs",
    "spanish": "es",
    "swedish": "sv",
    "tamil": "ta",
    "turkish": "tr",
    "yiddish": "yi",
}
LANGUAGES = (AUTO, *_CODES, "none")  # "none" leaves words as they are

_TEXTS_READ = 200
_CHARACTERS_READ = 200  # of each text
_CLEAR_ODDS = 30
_SURE_ENOUGH = 0.4  # a few words, or part numbers, could be in any language


def detect_language(texts: Sequence[str]) -> str:
    """The language of most of the texts, "none" if it has no stemmer, and English if in doubt."""
    chosen = texts[:: len(texts) // _TEXTS_READ + 1]
    excerpt = "\n".join(text[:_CHARACTERS_READ] for text in chosen).lower()
    code, probability = _identifier().classify(excerpt)
    if probability < _SURE_ENOUGH:
        return "english"
    return next((name for name, codes in _CODES.items() if code in codes.split()), "none")


def seems_portuguese(sentence: str) -> bool:
    """Rather than English, by a margin that a few English words seldom reach."""
    chances = dict(_identifier().rank(sentence.lower()))
    return chances["pt"] > _CLEAR_ODDS * chances["en"]


def stop_words(language: str) -> list[str]:
    """Words such as “the” and “of”, which say nothing of a picture."""
    listed = RESOURCES / "stopwords" / f"{language}.txt"
    return listed.read_text("utf-8").split() if listed.exists() else []


@cache
def _identifier() -> Any:
    # The window imports this module at start-up, before the numerical libraries.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
