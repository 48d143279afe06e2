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
