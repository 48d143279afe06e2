"""Stand-ins for what Wine 8 lacks. They are part of the test set-up, and not of dtgui."""

import _winapi
import ntpath
import os
import time

del _winapi.CopyFile2  # shutil then copies a file by reading and writing

_MORE_DATA, _PATH_NOT_FOUND, _PRIVILEGE_NOT_HELD = 234, 3, 1314
_final_name = ntpath._getfinalpathname


def _final_name_or_not_found(path):
    """Wine cannot resolve a long path. Answer as Windows does while long paths are switched off."""
    try:
        return _final_name(path)
    except OSError as error:
        if error.winerror == _MORE_DATA:
            raise OSError(None, "Path not found", path, _PATH_NOT_FOUND) from error
        raise


ntpath._getfinalpathname = _final_name_or_not_found


_exact_time = time.time


def _time_in_ticks():
    """Windows' clock ticks 64 times a second. Dask waits forever for Wine's to stand still."""
    return int(_exact_time() * 64) / 64


time.time = _time_in_ticks


def _refuse_link(src, dst, *_, **__):
    """Wine reports success and makes nothing. Answer as Windows does to an ordinary user."""
    raise OSError(None, "A required privilege is not held", src, _PRIVILEGE_NOT_HELD, dst)


os.symlink = _refuse_link
