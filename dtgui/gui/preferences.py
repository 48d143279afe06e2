"""What the window remembers of its user, whatever the project."""

import json
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import platformdirs

from dtgui.atomic import replacing
from dtgui.errors import DtguiError

_DEFAULTS: dict[str, Any] = {"appearance": "system", "recent": [], "last": "", "geometry": ""}
_MOST_RECENT = 6


def preference(name: str) -> Any:
    value = _stored().get(name)
    return value if isinstance(value, type(_DEFAULTS[name])) else _DEFAULTS[name]


def set_preference(name: str, value: Any) -> None:
    with suppress(OSError, DtguiError):  # nothing here is worth an interruption
        _path().parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(_stored() | {name: value}, indent=2)
        with replacing(_path()) as stream:
            stream.write(content.encode())


def recent_projects() -> list[Path]:
    return [Path(str(folder)) for folder in preference("recent")]


def note_opened(folder: Path) -> None:
    recent = dict.fromkeys(map(str, [folder, *recent_projects()]))
    set_preference("recent", list(recent)[:_MOST_RECENT])
    set_preference("last", str(folder))


def projects_folder() -> Path:
    """Where projects go unless the user chooses a place."""
    return platformdirs.user_documents_path() / "dtgui"


def unused_project_folder(name: str) -> Path:
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(folder for one in names if not (folder := projects_folder() / one).exists())


def _path() -> Path:
    return platformdirs.user_config_path("dtgui", appauthor=False) / "window.json"


def _stored() -> dict[str, Any]:
    try:
        return dict(json.loads(_path().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
