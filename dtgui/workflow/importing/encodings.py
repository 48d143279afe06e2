"""Telling the user which encodings an import took."""

from collections.abc import Iterable

from dtgui.sources.record import EncodingGuess

_NAMED_FILES = 3


def encoding_notes(guesses: Iterable[EncodingGuess], chosen: str | None) -> list[str]:
    """A line for each encoding that was guessed, or for files that the chosen one does not fit."""
    by_encoding: dict[str, list[EncodingGuess]] = {}
    for guess in guesses:
        if guess.encoding and (not chosen or "\ufffd" in guess.sample):
            by_encoding.setdefault(guess.encoding, []).append(guess)
    verdict = "which does not fit" if chosen else "which is a guess"
    return [
        f"Read {_files(alike)} as {encoding}, {verdict}: “{alike[0].sample}”."
        " If that is wrong, repeat the import with --encoding NAME."
        for encoding, alike in by_encoding.items()
    ]


def _files(guesses: list[EncodingGuess]) -> str:
    names = ", ".join(guess.path.name for guess in guesses[:_NAMED_FILES])
    others = len(guesses) - _NAMED_FILES
    return f"{names} and {others:,} more" if others > 0 else names
