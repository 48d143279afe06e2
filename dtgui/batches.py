"""Taking many items a part at a time, or only some of them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from operator import length_hint
from typing import TypeVar

import numpy as np

from dtgui.progress import Progress, Step, silent

Item = TypeVar("Item")


def chunks(
    count: int, size: int = 1024, stage: str = "", progress: Progress = silent
) -> Iterator[slice]:
    """Slices that cover `count` rows, with a report before each."""
    for first in range(0, count, size):
        progress(Step(stage, first, count))
        yield slice(first, min(first + size, count))


def in_batches(
    items: Iterable[Item], stage: str = "", progress: Progress = silent, *, size: int = 5000
) -> Iterator[list[Item]]:
    """The items in lists, with a report before each."""
    remaining, done, total = iter(items), 0, length_hint(items)
    while batch := list(islice(remaining, size)):
        progress(Step(stage, done, total))
        yield batch
        done += size


def evenly_spaced_rows(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` row numbers, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
