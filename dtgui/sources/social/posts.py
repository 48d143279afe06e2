"""A post: one text, and one picture or several."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from dtgui.sources.decoding import tidy
from dtgui.sources.record import Record


def post_records(images: Sequence[Path], source: Path, texts: Iterable[object]) -> list[Record]:
    """Pictures that share their words are marked, so that they stay on one side of the split."""
    text = "\n".join(
        dict.fromkeys(filter(None, (tidy(one) for one in texts if isinstance(one, str))))
    )
    shared = len(images) > 1 and bool(text)
    page = images[0].name if shared else ""
    return [Record(image, source, text, page=page, shares_page_text=shared) for image in images]


def keyword_line(tags: object) -> str:
    return ", ".join(tag for tag in tags if isinstance(tag, str)) if isinstance(tags, list) else ""
