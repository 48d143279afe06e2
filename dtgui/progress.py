"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

_BATCH = 5000


@dataclass(frozen=True, slots=True)
class Step:
    """`done` of `total` units of a stage are finished. A total of 0 means that it is unknown."""

    stage: str
    done: int = 0
    total: int = 0
    objective: float | None = None
    subject: str = ""  # what the stage is working on, such as a method's title

    @property
    def title(self) -> str:
        return (
            f"{self.subject}: {self.stage[:1].lower()}{self.stage[1:]}"
            if self.subject
            else self.stage
        )


# Called from the working thread a few times a second at least. It raises `Cancelled` to stop.
Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """The progress callback of callers that do not watch."""


def repeating(progress: Progress, step: Step) -> Progress:
    """For work inside one step: it can be cancelled, but its own stages do not show."""
    return lambda _: progress(step)


def in_batches(items: Collection[Item], stage: str, progress: Progress) -> Iterator[list[Item]]:
    """The items, a few thousand at a time, with a report before each batch."""
    remaining = iter(items)
    for done in range(0, len(items), _BATCH):
        progress(Step(stage, done, len(items)))
        yield list(islice(remaining, _BATCH))
