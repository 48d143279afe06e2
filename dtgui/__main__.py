"""`dtgui`: a command if one is named, and otherwise the window."""

import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from dtgui.cli.main import COMMANDS


def main(arguments: Sequence[str] | None = None) -> int:
    has_console = sys.stderr is not None  # `dtgui-window` has none on Windows
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8", errors="replace"))  # noqa: SIM115
    if getattr(sys, "frozen", False):  # a packaged app starts itself as its helper process
        from multiprocessing import freeze_support

        freeze_support()
    arguments = sys.argv[1:] if arguments is None else arguments
    if len(arguments) > 1 or any(one in COMMANDS or one.startswith("-") for one in arguments):
        from dtgui.cli.main import run_command

        return run_command(arguments)
    if has_console and (problem := _why_no_window(arguments)):  # or the window says what is wrong
        print(f"Error: {problem}", file=sys.stderr)
        return 1
    from dtgui.gui.application import run_window

    return run_window(Path(arguments[0]) if arguments else None)


def _why_no_window(arguments: Sequence[str]) -> str:
    if arguments and not Path(arguments[0]).exists():
        likely = "".join(
            f" Did you mean “{c}”?" for c in get_close_matches(arguments[0], COMMANDS, 1)
        )
        return f"“{arguments[0]}” is neither a project nor a command.{likely}"
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform not in ("win32", "darwin") and not any(map(os.environ.get, screens)):
        return (
            "There is no display, so the window cannot open. These commands need none: "
            f"{', '.join(COMMANDS)}. See “dtgui --help”."
        )
    return ""


if __name__ == "__main__":
    sys.exit(main())
