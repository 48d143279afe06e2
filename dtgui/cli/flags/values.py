"""Turning what was typed into values."""

import argparse
import glob
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

Commands = dict[str, argparse.ArgumentParser]


class Flatten(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        setattr(namespace, self.dest, [one for paths in values for one in paths])


def path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser() if text[:2] in ("~", "~/", "~\\") else Path(text)


def matching_paths(text: str) -> list[Path]:
    """Windows shells leave `*.jpg` for the program to expand."""
    typed = path(text)
    found = [] if typed.exists() else sorted(glob.glob(str(typed)))  # noqa: PTH207
    return list(map(Path, found)) or [typed]


def share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError("the share must be between 0 and 1, such as 0.3 for 30%")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"“{text}” is not a whole number of 1 or more")
    return int(text)


def add_where(add_argument: Callable[..., object]) -> None:
    add_argument(
        "--where",
        type=_condition,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="those with this value in a table's column or a label group; may repeat",
    )


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not (equals and column.strip()):
        raise argparse.ArgumentTypeError(f"“{text}” must be COLUMN=VALUE, such as colour=red")
    return column.strip(), value.strip()
