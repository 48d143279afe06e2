"""The exceptions and warnings that cross layers."""

import warnings

from dtgui.long_paths import is_out_of_reach

_SHARING_VIOLATIONS = (32, 33)  # Windows' numbers for a file that is open, or locked, elsewhere


class DtguiError(Exception):
    """A failure that the user can act on. Its message is shown as it is."""


class DtguiWarning(UserWarning):
    """A result came, with a caveat that the user should read."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def warn(message: str) -> None:
    warnings.warn(message, DtguiWarning, stacklevel=3)


def system_message(error: OSError | MemoryError) -> str:
    """A failure of the machine's, in the words of a DtguiError."""
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs, or use fewer images."
    return cause_of(error) + (f": {error.filename}." if error.filename else ".")


def cause_of(error: OSError) -> str:
    """The system's own words, except where those of Windows mislead."""
    if getattr(error, "winerror", None) in _SHARING_VIOLATIONS:
        return "The file is open in another program"
    names = (error.filename, error.filename2)
    if isinstance(error, FileNotFoundError) and any(map(is_out_of_reach, names)):
        return "The path is too long for Windows (use a folder nearer the top of the drive)"
    return str(error.strerror or error)
