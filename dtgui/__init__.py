"""Learn a distance between pictures from the words that come with them.

The names in `__all__` are the public interface; see docs/python.md. Each loads on first use, so
that importing dtgui costs nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "load_metric": "workflow.metric_file",
    "Metric": "workflow.metric",
    "DistanceTransfer": "metrics.distance_transfer",
    "CCA": "metrics.cca",
    "Euclidean": "metrics.euclidean",
    "HTL": "metrics.htl",
    "KernelRidge": "metrics.kernel_ridge",
    "KMLDML": "metrics.kml_dml",
    "TextEncoder": "features.text",
    "tune": "metrics.tuning",
    "text_agreement": "metrics.tuning",
    "Project": "project.project",
    "Recipe": "workflow.recipe",
    "import_sources": "workflow.importing",
    "train": "workflow.training",
    "compare_methods": "workflow.training",
    "landmark_curve": "workflow.landmark_curve",
    "evaluate": "workflow.shortcuts",
    "export": "workflow.shortcuts",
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
