"""Category names: how they are shown, and when two are the same."""

import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060"))


def clean_label(text: str) -> str:
    """The form that is shown: composed accents, single spaces, none at the ends."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def label_key(text: str) -> str:
    """The identity of a category: labels with equal keys are one."""
    return clean_label(unicodedata.normalize("NFKC", text).casefold())
