"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable
from dataclasses import dataclass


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
