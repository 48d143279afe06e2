"""Telling the program that edits a project that others are reading it."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock


@contextmanager
def announced_as_reader(cache: Path) -> Iterator[None]:
    """Holds a lock of its own, which the system drops if the program dies."""
    path = cache / "readers" / uuid.uuid4().hex
    with ExitStack() as stack:
        with suppress(OSError):  # where no file can be made, none is being deleted
            stack.callback(_remove, path)
            stack.enter_context(filelock.FileLock(path, thread_local=False))
        yield


def being_read(cache: Path) -> bool:
    for path in (cache / "readers").glob("*"):
        try:
            with filelock.FileLock(path, timeout=0):
                _remove(path)
        except OSError:  # which a timeout is too
            return True
    return False


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
