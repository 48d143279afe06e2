"""Running a command, and turning any failure into one plain message and status 1."""

import argparse
import errno
import io
import os
import pkgutil
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any, NoReturn

from dtgui.cli import flags
from dtgui.cli.console import tell
from dtgui.crash_log import log_exception
from dtgui.errors import DtguiError, DtguiWarning, system_message

# Each command's summary, and the "module:function" in this package that runs it.
COMMANDS = {
    "sample": ("make a new project that holds the sample", "content:sample"),
    "import": ("add images and text, creating the project if needed", "content:import_"),
    "list": ("list the images with their text and labels", "content:list_"),
    "train": ("learn from the texts, as a new run that becomes the active one", "learning:train_"),
    "compare": ("train every method and score them side by side", "learning:compare"),
    "curve": ("show how the error falls as more texts serve as landmarks", "learning:curve"),
    "runs": ("list, rename, delete or tell apart the runs (trainings)", "runs:runs"),
    "use": ("make a run the active one, which the other commands use", "runs:use"),
    "evaluate": ("score the runs on held-out images, which training never saw", "runs:evaluate_"),
    "search": ("find images by a sentence, by example images or by both", "search:search"),
    "predict": ("fill in labels or keywords, each with a confidence", "predict:predict"),
    "review": ("list odd captions, doubtful labels and near-duplicates", "review:review"),
    "export": ("write a table of labels, the metric file, or other results", "export:export_"),
    "write-xmp": ("write the labels into XMP sidecars, for photo managers", "export:write_xmp"),
    "copy": ("copy the image files to a folder, or to one for each category", "export:copy"),
    "embed": ("turn image files into vectors with an exported metric", "embedding:embed"),
    "label": ("label image files with an exported model", "embedding:label"),
    "relink": ("find images that have moved, by their content", "content:relink_"),
    "settings": ("show or change a project's settings", "content:settings"),
}


def run_command(arguments: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write to a file in its code page, which lacks most scripts.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with warnings.catch_warnings(), _second_interrupt_kills():
            warnings.simplefilter("always", DtguiWarning)
            warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
            parsed = build_parser().parse_args(arguments)
            pkgutil.resolve_name(f"{__package__}.{COMMANDS[parsed.command][1]}")(parsed)
            sys.stdout.flush()
    except KeyboardInterrupt:
        tell("Stopped.")
        return 130
    except DtguiError as error:
        tell(f"Error: {error}")
        return 1
    except (OSError, MemoryError) as error:
        if not _is_closed_pipe(error):
            tell(f"Error: {system_message(error)}")
            return 1
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting fails on it too
    except Exception as error:
        tell(f"Error: dtgui met a fault of its own ({error!r}). See {log_exception(error)}.")
        return 1
    return 0


def _is_closed_pipe(error: BaseException) -> bool:
    """As with `dtgui list | head`. Windows calls that an invalid argument, as it does much else."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        try:
            os.write(sys.stdout.fileno(), b"\n")
        except OSError as again:
            return again.errno in (errno.EINVAL, errno.EPIPE)
    return isinstance(error, BrokenPipeError)


@contextmanager
def _second_interrupt_kills() -> Iterator[None]:
    """The first Ctrl+C tidies up. A second ends the program at once, which a project survives."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    on_main_thread = threading.current_thread() is threading.main_thread()
    if on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)


# The commands. Nothing here loads a numerical library.


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise DtguiError(f"{message[0].upper()}{message[1:]}. See “{self.prog} --help”.")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="dtgui",
        usage="dtgui [PROJECT]        open the window\n       dtgui COMMAND ...",
        description="Find and label pictures, by learning from the words that come with them.",
        epilog="“dtgui COMMAND --help” lists a command's flags.",
    )
    parser.add_argument("--version", action="version", version=f"dtgui {version('dtgui')}")
    group = parser.add_subparsers(
        dest="command", metavar="COMMAND", title="commands", prog="dtgui", required=True
    )
    commands: dict[str, argparse.ArgumentParser] = {
        name: group.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        for name, (summary, _) in COMMANDS.items()
    }
    for name, command in commands.items():
        add = partial(command.add_argument, type=flags.path)
        if name == "embed":
            add("metric", metavar="METRIC.npz", help="as “dtgui export” wrote it")
        elif name == "label":
            add("model", metavar="MODEL.npz", help="as “dtgui export --what model” wrote it")
        else:
            add("project", metavar="PROJECT", help="the project's folder")
    for name in ("list", "runs", "evaluate", "search", "compare", "curve", "review", "label"):
        commands[name].add_argument("--json", action="store_true", help="print JSON")
    flags.add_content_flags(commands)
    flags.add_learning_flags(commands)
    flags.add_search_flags(commands)
    flags.add_predict_flags(commands)
    flags.add_export_flags(commands)
    return parser
