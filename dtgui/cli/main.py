"""Running a command, and turning any failure into one plain message and status 1."""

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

from dtgui.cli.console import tell
from dtgui.cli.parser import COMMANDS, build_parser
from dtgui.crash_log import log_exception
from dtgui.errors import DtguiError, DtguiWarning, system_message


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
