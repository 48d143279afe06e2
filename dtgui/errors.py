"""The exceptions and warnings that cross layers."""

import warnings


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
    return f"{error.strerror or error}" + (f": {error.filename}." if error.filename else ".")
