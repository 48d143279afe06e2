"""The table of methods. It loads no numerical library until an estimator is asked for."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from numbers import Integral, Real
from typing import Any

from dtgui.errors import DtguiError

Value = bool | int | float | str


@dataclass(frozen=True)
class Setting:
    """A parameter of a method that a recipe may set.

    `name` is the parameter's; `title` and `tooltip` show in the window. The type of `default` is
    the setting's type. A number needs a `minimum` and a `maximum`, and a string its `choices`.
    """

    name: str
    title: str
    tooltip: str
    default: Value
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()

    def problem(self, value: Any) -> str:
        """Why `value` will not do, or "" if it will."""
        if self.choices:
            fits = isinstance(value, str) and value in self.choices
            wanted = f"one of {', '.join(self.choices)}"
        elif isinstance(self.default, bool):
            fits, wanted = value in (True, False), "true or false"
        else:
            whole = isinstance(self.default, int)
            fits = isinstance(value, Integral if whole else Real)
            fits = fits and self.minimum <= value <= self.maximum
            kind = "a whole number" if whole else "a number"
            wanted = f"{kind} from {self.minimum:,} to {self.maximum:,}"
        return "" if fits else f"The setting {self.name} must be {wanted}, not {value!r}."


@dataclass(frozen=True)
class Method:
    """`grid` holds the settings that tuning tries, the defaults first."""

    title: str
    summary: str
    estimator: str | type  # a class, or "module:Class" to import on first use
    settings: tuple[Setting, ...] = ()
    grid: tuple[dict[str, Value], ...] = ({},)
    fixed: Mapping[str, Value] = field(default_factory=dict)


def _grid(**values: tuple[Value, ...]) -> tuple[dict[str, Value], ...]:
    return tuple(dict(zip(values, point, strict=True)) for point in product(*values.values()))


_TRANSFER = (
    Setting(
        "objective",
        "Objective",
        "Contrastive also learns which texts do not fit an image. Published is the paper's "
        "equation 3.18 as printed, which tends to find every text relevant to every image.",
        "contrastive",
        choices=("contrastive", "published"),
    ),
    Setting(
        "centre",
        "Centre the features",
        "Subtract the average image and the average text first, which stops the published "
        "objective from collapsing. The contrastive objective always does so.",
        False,
    ),
    Setting(
        "regularisation",
        "Simplicity (λ = 1/γ)",
        "Higher keeps fewer topics and trusts the pairs less. At 1, nothing is learned.",
        0.03,
        0.0001,
        0.99,
    ),
    Setting(
        "eta",
        "Structure (η)",
        "How strongly images that look alike are held together, whatever their texts say.",
        0.0,
        0.0,
        1000.0,
    ),
    Setting(
        "epsilon",
        "Wrong captions (ε)",
        "The share of texts thought not to belong to their image. The published objective "
        "starts from this value and estimates it.",
        0.0,
        0.0,
        0.49,
    ),
    Setting(
        "n_landmarks",
        "Landmarks",
        "The most texts and pictures that an image is described by. More is finer and slower.",
        2000,
        1,
        1_000_000,
    ),
    Setting(
        "smoothing",
        "Blend similar texts",
        "How much each text borrows from the pairs most like it. Higher favours broad subjects, "
        "lower the exact words. The published objective does not blend.",
        0.75,
        0.0,
        0.95,
    ),
    Setting(
        "picture_weight",
        "Landmarks' pictures",
        "How much a landmark's own picture counts beside its words. "
        "The published objective uses the words alone.",
        0.8,
        0.0,
        3.0,
    ),
    Setting(
        "sharpness",
        "Sharpness",
        "Higher describes an image by its few best landmarks, lower by many. "
        "The published objective does not sharpen.",
        2.0,
        0.1,
        10.0,
    ),
)
_TRANSFER_GRID = _grid(regularisation=(0.03, 0.015, 0.06), sharpness=(2.0, 1.5, 2.5))
_SHARPNESS = Setting(
    "sharpness", "Sharpness", "Higher lets only close look-alikes count as alike.", 2.0, 0.01, 30.0
)

METHODS: dict[str, Method] = {
    "dt-cos": Method(
        "DT-Cos",
        "Distance Transfer: images are near when the texts that fit them are alike.",
        "dtgui.learners.distance_transfer:DistanceTransfer",
        _TRANSFER,
        _TRANSFER_GRID,
        {"kernel": "cosine"},
    ),
    "dt-lin": Method(
        "DT-Lin",
        "Distance Transfer with the linear text kernel, in which long texts weigh more.",
        "dtgui.learners.distance_transfer:DistanceTransfer",
        _TRANSFER,
        _TRANSFER_GRID,
        {"kernel": "linear"},
    ),
    "ed": Method(
        "ED",
        "Euclidean distance on the image features. It uses no text.",
        "dtgui.learners.baselines:Euclidean",
    ),
    "kml-dml": Method(
        "KML-DML",
        "A kernel metric that draws images with like texts together (a reconstruction).",
        "dtgui.learners.baselines:KMLDML",
        (
            Setting(
                "text_weight",
                "Weight of the texts",
                "How strongly images with like texts are drawn together.",
                1e4,
                0.0,
                1e8,
            ),
            Setting(
                "image_weight",
                "Weight of the images",
                "How strongly images that look alike are drawn together.",
                0.0,
                0.0,
                1e8,
            ),
            _SHARPNESS,
        ),
        _grid(text_weight=(1e4, 1e3, 1e5), sharpness=(2.0, 1.0, 4.0)),
    ),
    "htl": Method(
        "HTL",
        "Factors shared by image features and words (a reconstruction).",
        "dtgui.learners.baselines:HTL",
        (
            Setting("n_components", "Factors", "How many shared factors are kept.", 50, 1, 128),
            Setting(
                "text_weight",
                "Weight of the texts",
                "How much the texts alone, paired or not, shape the factors.",
                0.25,
                0.0,
                1000.0,
            ),
        ),
        _grid(n_components=(50, 25, 100), text_weight=(0.25, 0.0, 1.0)),
    ),
    "cca": Method(
        "CCA",
        "The directions in which images and their texts vary together.",
        "dtgui.learners.baselines:CanonicalCorrelation",
        (
            Setting("ridge", "Ridge", "Higher trusts faint image detail less.", 1.0, 0.0001, 1e3),
            Setting("n_components", "Axes", "How many directions are kept.", 64, 1, 128),
        ),
        _grid(ridge=(1.0, 0.3, 3.0), n_components=(64, 32, 128)),
    ),
    "kernel-ridge": Method(
        "Kernel ridge",
        "Predicts each image's text, and compares the predictions.",
        "dtgui.learners.baselines:KernelRidge",
        (
            Setting("ridge", "Ridge", "Higher trusts each single pair less.", 0.3, 0.0001, 1e3),
            _SHARPNESS,
        ),
        _grid(ridge=(0.3, 0.1, 1.0), sharpness=(2.0, 1.0, 4.0)),
    ),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise DtguiError(f"Unknown method '{name}'. Choose from: {', '.join(METHODS)}.")
    return METHODS[name]


def register_method(
    name: str,
    estimator: type,
    title: str = "",
    summary: str = "",
    settings: Sequence[Setting] = (),
    grid: Sequence[dict[str, Value]] = ({},),
) -> None:
    """Add a method of your own, which can then be trained, compared and exported like the others.

    Parameters
    ----------
    name : str
        What recipes and `--method` call it.
    estimator : type
        A subclass of `MetricLearner`.
    title, summary : str, optional
        What tables and the window show. The title is `name` by default.
    settings : sequence of Setting, default=()
        Those of its parameters that a recipe may set.
    grid : sequence of dict, optional
        The settings that tuning tries, the defaults first.
    """
    if name in METHODS:
        raise DtguiError(f"There is already a method “{name}”.")
    METHODS[name] = Method(title or name, summary, estimator, tuple(settings), tuple(grid))


def settings_of(estimator: type) -> list[Setting]:
    """The settings whose ranges a class checks: its own, and those of its base classes."""
    lineage = {*estimator.__mro__, *(f"{c.__module__}:{c.__name__}" for c in estimator.__mro__)}
    return [one for m in METHODS.values() if m.estimator in lineage for one in m.settings]


def new_estimator(name: str, **params: Any) -> Any:
    """An unfitted scikit-learn transformer for the method called `name`."""
    method = method_named(name)
    kind = method.estimator
    estimator = (pkgutil.resolve_name(kind) if isinstance(kind, str) else kind)(**method.fixed)
    if unknown := params.keys() - estimator.get_params().keys():
        offered = ", ".join(setting.name for setting in method.settings) or "none"
        raise DtguiError(f"{method.title} has no setting '{min(unknown)}'. It has: {offered}.")
    return estimator.set_params(**params)
