"""The seam at which a download or a deep network can be moved to another process.

Such work sits in long foreign calls, which cannot be stopped and may crash. The window's workers
send it to a helper process. Everywhere else it simply runs in place.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from dtgui.progress import Progress

Result = TypeVar("Result")
Runner = Callable[[Callable[..., Any], tuple[Any, ...], Progress], Any]

runner: ContextVar[Runner | None] = ContextVar("runner", default=None)  # each thread has its own


def isolated(function: Callable[..., Result], *arguments: Any, progress: Progress) -> Result:
    """`function(*arguments, progress)`. The function, its arguments and its result must pickle."""
    run = runner.get()
    return run(function, arguments, progress) if run else function(*arguments, progress)
