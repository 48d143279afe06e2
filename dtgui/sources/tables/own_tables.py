"""Telling the tables that dtgui wrote from the user's own."""

from collections.abc import Callable, Sequence

from dtgui.sources.decoding import SourceError
from dtgui.sources.tables.pairs import holds_pairs

LABEL_TABLE_MARK = "dtgui_split"  # no table of the user's has a column of this name

# What each table of results is called, and a test of its set of column names. A spreadsheet may
# have added or moved columns since. A new export adds its line here.
RESULT_TABLES: dict[str, Callable[[set[str]], bool]] = {
    "results": {LABEL_TABLE_MARK}.issubset,
    "neighbours": {"image", "rank", "neighbour", "distance"}.issubset,
    "errors": {"category", "held_out_images", "known_each_side"}.issubset,
    "vectors": lambda names: names >= {"image", "v0", "v1"} or names == {"image", "v0"},
}


def is_own_table(header: Sequence[str]) -> bool:
    return holds_pairs(header) or any(fits(set(header)) for fits in RESULT_TABLES.values())


def refuse_own_table(header: Sequence[str], in_folder: bool) -> None:
    """Results are never a source. Pairs are, when the user names their file."""
    if holds_pairs(header):
        if in_folder:
            raise SourceError(
                "dtgui exported these pairs, so they were left out;"
                " import the file by itself to apply your changes to it"
            )
        return
    for kind, fits in RESULT_TABLES.items():
        if fits(set(header)):
            raise SourceError(f"dtgui exported these {kind}, so they were left out")
