"""What there is to say of a run, for lists of runs and for telling two apart."""

from datetime import datetime
from typing import Any

from dtgui.project.runs.run import PICTURES, TEXT, Run
from dtgui.wording import duration

FIGURES = {"nn_error": "NN error", "map": "mAP", "p10": "Precision at 10"}


def when(run: Run) -> str:
    return f"{datetime.fromisoformat(run.date).astimezone():%Y-%m-%d %H:%M}" if run.date else ""


def figure(run: Run, name: str) -> str:
    value = (run.figures or {}).get(name)
    return "" if value is None else f"{value:.3f}"


def state(run: Run, active: Run | None, out_of_date: bool) -> str:
    states = {"active": active is not None and run.id == active.id, "out of date": out_of_date}
    return ", ".join(word for word, holds in states.items() if holds)


def differences(first: Run, second: Run) -> list[tuple[str, str, str]]:
    """Each fact in which two runs differ, with its two values."""
    one, other = _facts(first), _facts(second)
    rows = [(title, one.get(title, "–"), other.get(title, "–")) for title in one | other]
    if first.features == second.features and first.features_key != second.features_key:
        rows.append(("Encoder", first.features_key[:6], second.features_key[:6]))
    if first.learned and second.learned and first.digest != second.digest:
        rows.append(("Training data (checksum)", first.digest[-6:], second.digest[-6:]))
    return [row for row in rows if row[1] != row[2]]


def run_as_json(run: Run, active: Run | None, out_of_date: bool) -> dict[str, Any]:
    return {
        "name": run.name,
        "method": run.method,
        "features": run.features,
        "date": run.date,
        "active": active is not None and run.id == active.id,
        "out_of_date": out_of_date,
        "recipe": run.recipe,
        "settings": run.settings,
        "weights": {block.source: block.weight for block in run.blocks},
        "pairs": run.pairs if run.learned else 0,
        "pictures": run.pictures,
        "figures": run.figures,
    }


def _facts(run: Run) -> dict[str, str]:
    facts = {"Method": run.title, "Features": run.features_title}
    if run.learned:
        sources = ", ".join(f"{block.source} × {block.weight:g}" for block in run.blocks)
        facts |= {
            "Learned from": sources or (PICTURES if run.pictures_alone else TEXT),
            "Images": f"{run.pictures or run.pairs:,}",
            "Pairs": f"{run.pairs:,}",
            "Held-out images used": "yes" if run.everything else "no",
            "Tuned": "yes" if run.tuned else "no",
            "Seed": str(run.seed),
            **{name: str(value) for name, value in run.settings.items()},
            "Training time": duration(run.fit_seconds),
        }
    figures = {f"{title} when trained": figure(run, name) for name, title in FIGURES.items()}
    return {
        title: value for title, value in (facts | figures | {"Date": when(run)}).items() if value
    }
