"""Working through very many objects beside a live window, which needs the GIL and may cancel."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, TypeVar

from dtgui.progress import Progress, Step

Item = TypeVar("Item")

_BATCH = 2000


def batches(items: Collection[Item], stage: str, progress: Progress) -> Iterator[list[Item]]:
    """The items, a few thousand at a time, with a report before each batch."""
    remaining = iter(items)
    for done in range(0, len(items), _BATCH):
        progress(Step(stage, done, len(items)))
        yield list(islice(remaining, _BATCH))


def let_go(*containers: list[Any] | dict[Any, Any]) -> None:
    """Empty them an item at a time. Freed in one go, 100,000 records hold the GIL for 0.1 s."""
    for container in containers:
        take = container.popitem if isinstance(container, dict) else container.pop
        for _ in range(len(container)):
            take()
