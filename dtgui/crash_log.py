"""The file in which unexpected exceptions are kept."""

import platform
import traceback
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import platformdirs


def details_of(error: BaseException) -> str:
    setting = f"dtgui {version('dtgui')}, Python {platform.python_version()}, {platform.platform()}"
    return f"{setting}\n{''.join(traceback.format_exception(error))}"


def log_exception(error: BaseException) -> Path:
    """Append the details to the log, and return its path."""
    path = platformdirs.user_log_path("dtgui", appauthor=False) / "dtgui.log"
    with suppress(OSError):  # a full disk must not hide the fault itself
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"{datetime.now().isoformat(timespec='seconds')} {details_of(error)}\n")
    return path
