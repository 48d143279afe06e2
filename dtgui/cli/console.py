"""Results go to stdout; progress, warnings and errors to stderr."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import progress as bars
from rich.console import Console

from dtgui.progress import Progress, Step

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


def plain(text: object) -> str:
    """One line in which users' text cannot steer the terminal."""
    return _CONTROL.sub(" ", str(text))


def tell(message: object) -> None:
    print(plain(message), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_rows(rows: Iterable[dict[str, Any]], as_json: bool) -> None:
    """A row at a time, as there may be millions."""
    if as_json:
        print("[", end="")
        for number, row in enumerate(rows):
            print("," if number else "", "\n  ", json.dumps(row), sep="", end="")
        print("\n]")
    else:
        for row in rows:
            print(*(plain(value) for value in row.values()), sep="\t")


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a line for each stage."""
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    on_terminal = sys.stderr.isatty()
    with bars.Progress(*columns, console=console, transient=True, disable=not on_terminal) as bar:
        tasks: dict[str, bars.TaskID] = {}
        announced: set[str] = set()

        def show(step: Step) -> None:
            if not on_terminal:
                if step.title not in announced:
                    announced.add(step.title)
                    tell(f"{step.title}…")
                return
            if step.title not in tasks:
                while tasks:
                    bar.remove_task(tasks.popitem()[1])
                tasks[step.title] = bar.add_task(step.title, total=None)
            bar.update(tasks[step.title], completed=step.done, total=step.total or None)

        yield show
