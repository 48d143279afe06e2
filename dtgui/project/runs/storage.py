"""Where runs keep their files, and clearing away those that no run needs."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dtgui.atomic import PARTIAL_SUFFIX
from dtgui.project.project import Project
from dtgui.project.readers import being_read

_PART = ".part"
_OWN_FILE = re.compile(
    rf"[0-9a-f]{{16}}(\.training|\.encoder)?\.npz|\..*{re.escape(PARTIAL_SUFFIX)}"
)
# Beside the encoders of runs, the latest of each kind stays: extracting again may take hours.
_FORGET_IDLE_ENCODERS = """
DELETE FROM encoders WHERE position NOT IN (SELECT max(position) FROM encoders GROUP BY features)
AND id NOT IN (SELECT json_extract(details, '$.features_key') FROM runs)
"""
_IN_USE = """
SELECT id FROM runs UNION SELECT id FROM encoders
UNION SELECT json_extract(details, '$.text_encoder') FROM runs
"""


def transform_path(project: Project, run_id: str) -> Path:
    return project.runs_folder / f"{run_id}.npz"


def training_path(project: Project, run_id: str) -> Path:
    """Holds the users' texts, which is why it is no part of an exported metric."""
    return project.runs_folder / f"{run_id}.training.npz"


def sweep(project: Project) -> None:
    """Delete the files and caches of runs that were replaced, or never finished.

    While another program reads the project it may still be using them, so they wait until later.
    """
    if being_read(project.cache):
        return
    with project.editing(None) as edit:
        edit.execute(_FORGET_IDLE_ENCODERS)
        used = {one for (one,) in edit.execute(_IN_USE)}
    for path in project.runs_folder.glob("*"):
        if _OWN_FILE.fullmatch(path.name) and path.name.split(".")[0] not in used:
            with suppress(OSError):
                path.unlink()
    notes = (project.cache / "features").glob(f"*/*{_PART}")
    used |= {note.stem for note in notes if note.parent.name in used}
    for kind in ("vectors", "features"):
        for folder in (project.cache / kind).glob("*"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)


def keep_parts(combined: Path, encoder_ids: Iterable[str]) -> None:
    """Have the caches of combined features' parts kept for as long as their own is."""
    combined.mkdir(parents=True, exist_ok=True)
    for encoder_id in encoder_ids:
        (combined / f"{encoder_id}{_PART}").touch()
