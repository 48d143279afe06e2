"""Making one record of all that a source says about an image."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from dtgui.sources.record import Record
from dtgui.sources.tables.cells import distinct_labels


def join_by_image(records: Iterable[Record], tick: Callable[[], None]) -> list[Record]:
    firsts: dict[Path | str, Record] = {}
    repeated: dict[Path | str, list[Record]] = {}
    for record in records:
        tick()
        key = record.image or record.text
        first = firsts.setdefault(key, record)
        if first is not record:
            repeated.setdefault(key, [first]).append(record)
    while repeated:
        tick()
        key, group = repeated.popitem()
        firsts[key] = _join(group)
    return list(firsts.values())


def _join(group: list[Record]) -> Record:
    texts = [record for record in group if record.text]
    sides = {record.split for record in group}
    return replace(
        group[0],
        text="\n".join(dict.fromkeys(record.text for record in texts)),
        labels=distinct_labels(label for record in group for label in record.labels),
        # An image that any row holds out must not be trained on.
        split="test" if "test" in sides else "train" if "train" in sides else None,
        page=next((record.page for record in group if record.page), ""),
        shares_page_text=bool(texts) and all(record.shares_page_text for record in texts),
        groups=_joined_groups(group),
        # Where rows differ, the first counts.
        columns={name: cell for row in reversed(group) for name, cell in row.columns.items()},
        origins={key: origin for row in reversed(group) for key, origin in row.origins.items()},
    )


def _joined_groups(records: list[Record]) -> dict[str, tuple[str, ...]]:
    groups: dict[str, list[str]] = {}
    for record in records:
        for name, labels in record.groups.items():
            groups.setdefault(name, []).extend(labels)
    return {name: distinct_labels(labels) for name, labels in groups.items()}
