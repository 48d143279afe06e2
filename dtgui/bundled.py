"""Where the files that ship with dtgui are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
SAMPLE = _ROOT / "sample_project"
