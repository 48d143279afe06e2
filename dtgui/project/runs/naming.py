"""What a new run is called, and which earlier run it takes the place of."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from dtgui.encoders.image.catalogue import feature_kind
from dtgui.errors import DtguiError
from dtgui.project.runs.run import TEXT, Run
from dtgui.project.sql import storable
from dtgui.sources.labels import clean_label, label_key

LONGEST_NAME = 80
_MARKS = {"tune": "tuned", "everything": "everything", "refit_codebooks": "refit"}


def valid_name(name: str) -> str:
    name = clean_label(storable(name))
    if not 0 < len(name) <= LONGEST_NAME:
        raise DtguiError(f"A run's name needs from 1 to {LONGEST_NAME} characters.")
    return name


def name_for(recipe: Mapping[str, Any]) -> str:
    """The method and features, then whatever is not the default: `dt-cos-classic-tuned`."""
    kind = feature_kind(recipe["features"])
    features = (one.file.stem if one.file else one.name for one in kind.parts or [kind])
    parts = [recipe["method"], "+".join(features)]
    if recipe["learn_from"] != {TEXT: 1}:
        weights = recipe["learn_from"].items()
        parts.append("+".join(one if size == 1 else f"{one}={size:g}" for one, size in weights))
    parts += [f"{name}={value}" for name, value in sorted(recipe["settings"].items())]
    parts += [mark for name, mark in _MARKS.items() if recipe[name]]
    if recipe["seed"]:
        parts.append(f"seed{recipe['seed']}")
    return "-".join(parts)


def unused_name(name: str, taken: Collection[str]) -> str:
    keys = set(map(label_key, taken))
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(one for one in names if label_key(one) not in keys)


def short_title(run: Run, among: Sequence[Run]) -> str:
    """Its method, where that tells it from the others and the user gave it no name."""
    alike = sum(one.title == run.title for one in among)
    return run.name if run.named or alike > 1 else run.title


def run_named(runs: Sequence[Run], name: str) -> Run | None:
    return next((run for run in runs if label_key(run.name) == label_key(name)), None)


def placed_among(runs: Sequence[Run], new: Run) -> tuple[Run, Run | None]:
    """The new run with its name, and the run that it replaces, if there is one."""
    if new.named:
        return new, run_named(runs, new.name)
    if old := next((one for one in reversed(runs) if _replaces(new, one)), None):
        return replace(new, name=old.name, compared=new.compared and old.compared), old
    return replace(new, name=unused_name(name_for(new.recipe), [one.name for one in runs])), None


def _replaces(new: Run, old: Run) -> bool:
    """The same recipe replaces its run, but neither a comparison nor a refit loses a result."""
    if old.named or old.recipe != new.recipe:
        return False
    if (old.digest, old.features_key) == (new.digest, new.features_key):
        return True
    if not new.learned or new.recipe["refit_codebooks"]:
        return False
    return old.compared or not new.compared
