"""Whether a file or folder may be written."""

import os
import sys
import uuid
from pathlib import Path

from dtgui.atomic import PARTIAL_SUFFIX

# On Windows, `os.access` sees only a file's read-only mark, and no access control list. Elsewhere
# it is right, and a trial would do harm: closing a file drops SQLite's locks on it.
NEEDS_TRIAL = sys.platform == "win32"


def can_write(path: Path) -> bool:
    return os.access(path, os.W_OK) and (not NEEDS_TRIAL or _trial_succeeds(path))


def _trial_succeeds(path: Path) -> bool:
    try:
        if path.is_dir():
            # Not `tempfile`, which takes a refusal for a name in use, and tries for hours.
            trial = path / f".{uuid.uuid4().hex[:12]}{PARTIAL_SUFFIX}"
            trial.touch()
            trial.unlink()
        else:
            path.open("r+b").close()
    except OSError:
        return False
    return True
