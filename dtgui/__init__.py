"""Learn a distance between pictures from the words that come with them.

The names in `__all__` are the public interface; see docs/python.md. Each loads on first use, so
that importing dtgui costs nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "load_metric": "model.metric_file",
    "Metric": "model.metric",
    "DistanceTransfer": "learners.distance_transfer",
    "CCA": "learners.baselines.cca",
    "Euclidean": "learners.baselines.euclidean",
    "HTL": "learners.baselines.htl",
    "KernelRidge": "learners.baselines.kernel_ridge",
    "KMLDML": "learners.baselines.kml_dml",
    "TextEncoder": "encoders.text.tfidf",
    "tune": "learners.tuning",
    "text_agreement": "learners.tuning",
    "Project": "project.project",
    "Recipe": "project.runs.recipe",
    "import_sources": "workflow.importing.batch",
    "train": "workflow.training.train",
    "compare_methods": "workflow.training.train",
    "landmark_curve": "workflow.training.landmark_curve",
    "evaluate": "api",
    "export": "api",
    "DtguiError": "errors",
    "DtguiWarning": "errors",
    "Cancelled": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dtgui' has no attribute '{name}'")
    return getattr(import_module(f"dtgui.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
