"""Saying in a sentence what writing sidecars or copying files did."""

from collections import Counter

from dtgui.wording import counted


def sidecar_summary(outcomes: Counter[str], dry_run: bool = False) -> str:
    if not outcomes.total():
        return "No sidecar is needed, as none of these images has a label."
    written = counted(outcomes["created"] + outcomes["updated"], "sidecar")
    parts = {"created": "new", "updated": "updated"}
    kinds = ", ".join(f"{outcomes[one]:,} {word}" for one, word in parts.items() if outcomes[one])
    first = f"{'Would write' if dry_run else 'Wrote'} {written}" + f" ({kinds})" * bool(kinds)
    return _sentence(first, outcomes, unchanged="already up to date", skipped="skipped")


def copy_summary(outcomes: Counter[str]) -> str:
    first = f"Copied {counted(outcomes['copied'], 'file')}"
    return _sentence(first, outcomes, present="already there", skipped="could not be read")


def _sentence(first: str, outcomes: Counter[str], **words: str) -> str:
    rest = (f"{outcomes[one]:,} {word}" for one, word in words.items() if outcomes[one])
    return "; ".join([first, *rest]) + "."
