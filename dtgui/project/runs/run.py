"""A run: one training, with what it was asked for and what came of it."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from dtgui.encoders.image.catalogue import feature_kind, features_title, has_text_tower
from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS, Value, method_named
from dtgui.wording import counted

# The sources that a method learns from. Every other source is a label group.
TEXT = "text"  # the pictures, with such texts as they have
PICTURES = "pictures"  # the pictures alone
PICTURES_ALONE = "Pictures alone"  # the title of a run, or a control, that saw no text

LARGEST_SEED = 2**31 - 1
LARGEST_WEIGHT = 1000


@dataclass(frozen=True, slots=True)
class Block:
    """The part of a run's vectors that was learned from one source."""

    source: str  # TEXT, PICTURES, or the name that the label group had then
    width: int
    weight: float
    group: int | None = None


@dataclass(frozen=True, slots=True)
class Run:
    """Its name and its blocks' weights can change afterwards; nothing else does."""

    id: str
    method: str
    features: str
    features_key: str  # the id of its image encoder
    everything: bool  # fitted on held-out images too, so it has no figures
    name: str = ""
    named: bool = False  # by the user, so that only training under that name replaces it
    compared: bool = False  # made by comparing all methods
    date: str = ""  # ISO 8601
    recipe: dict[str, Any] = field(default_factory=dict)
    text_encoder: str = ""  # its id
    text_tower: bool = False  # its features have one. Only new runs say so
    digest: str = ""  # of what it learned from
    pairs: int = 0  # images that it learned a text or a label of
    pictures: int = 0  # all the images that it learned from, if that is known
    pictures_alone: bool = False  # its method had no text
    topics: int = 0
    landmarks: int = 0
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    tuned: bool = False
    fit_seconds: float = 0.0
    tune_seconds: float = 0.0
    notes: list[str] = field(default_factory=list)
    blocks: tuple[Block, ...] = ()  # none if it learned from no label group
    control: "Run | None" = None  # the same pictures without the texts and labels. Runs share it
    opened: str = ""  # the name of the metric file that it is, if it was not trained here
    unknown_training: bool = False  # that file does not say which images it learned from
    figures: dict[str, Any] | None = field(default=None, compare=False)  # on the day it was trained

    @classmethod
    def new(cls, **fields: Any) -> Self:
        """With an id of its own, and dated now."""
        date = datetime.now().astimezone().isoformat(timespec="seconds")
        return cls(uuid.uuid4().hex[:16], date=date, **fields)

    @classmethod
    def from_details(cls, details: str) -> Self:
        return cls._from_fields(json.loads(details))

    @classmethod
    def _from_fields(cls, stored: dict[str, Any]) -> Self:
        stored["blocks"] = tuple(Block(**block) for block in stored["blocks"])
        stored["control"] = stored.get("control") and cls._from_fields(stored["control"])
        return cls(**stored)

    def as_row(self) -> tuple[str, str, str]:
        return self.id, self.name, json.dumps(asdict(self))

    @property
    def learned(self) -> bool:
        return self.method != "ed"

    @property
    def groups(self) -> list[int]:
        """The label groups that it learned from."""
        return [block.group for block in self.blocks if block.group is not None]

    @property
    def uses_method(self) -> bool:
        """Whether it learned from more than label groups."""
        return self.learned and (not self.blocks or len(self.groups) < len(self.blocks))

    @property
    def uses_text(self) -> bool:
        return self.uses_method and not self.pictures_alone and not self.opened

    @property
    def reads_sentences(self) -> bool:
        """Whether a general model searches by any sentence under it."""
        return self.text_tower or has_text_tower(self.features)

    @property
    def reads_words(self) -> bool:
        return self.reads_sentences or bool(self.text_encoder)

    @property
    def title(self) -> str:
        # A method or encoder that another program registered is not known here.
        method = METHODS[self.method].title if self.method in METHODS else self.method
        if self.settings.get("objective") == "published":
            method += " (published)"
        groups = " + ".join(block.source for block in self.blocks if block.group is not None)
        if not groups and self.pictures_alone:
            return PICTURES_ALONE if self.method == "dt-cos" else f"{method} (pictures alone)"
        if not groups:
            return method
        return f"{method} + {groups}" if self.uses_method else f"Learned {groups}"

    @property
    def features_title(self) -> str:
        return features_title(self.features)

    @property
    def full_title(self) -> str:
        everything = ", trained on everything" if self.everything and self.learned else ""
        return f"{self.title} on {self.features_title} features{everything}"

    @property
    def description(self) -> str:
        images = self.pictures if self.pictures > self.pairs else 0
        sizes = ((images, "image"), (self.pairs * self.learned, "pair"), (self.topics, "topic"))
        title = f"{self.full_title}, from {self.opened}" if self.opened else self.full_title
        return " · ".join([title, *(counted(*size) for size in sizes if size[0])])


# What the user asks of a training run.


@dataclass(frozen=True, slots=True)
class Recipe:
    """What to train.

    Parameters
    ----------
    features : str, optional
        "siglip2", "dinov2", "classic", "sift" or a registered name; the path of your own ONNX
        model, or of your own vectors (.npz, .npy, .parquet); or several joined by "+". By default,
        those that the project works with, and "classic" in a project that has none yet.
    method : str, default="dt-cos"
        "dt-cos", "dt-lin", "ed", "kml-dml", "htl", "cca", "kernel-ridge" or a registered one.
    seed : int, default=0
        The same seed gives the same metric.
    everything : bool, default=False
        Learn from held-out images too. The run then has no figures.
    tune : bool, default=False
        Choose the method's settings by cross-validation inside the training images.
    refit_codebooks : bool, default=False
        Fit the image encoder again, where it has anything to fit.
    settings : dict, default={}
        The method's settings by name. Tuning leaves these as they are.
    learn_from : dict, default={"text": 1}
        The sources to learn from, each with its weight: "text", and the names of label groups.
        "text" takes in the pictures that have none. "pictures", in its place, leaves texts aside.
    """

    features: str = ""
    method: str = "dt-cos"
    seed: int = 0
    everything: bool = False
    tune: bool = False
    refit_codebooks: bool = False
    settings: Mapping[str, Value] = field(default_factory=dict)
    learn_from: Mapping[str, float] = field(default_factory=lambda: {TEXT: 1.0})

    def __post_init__(self) -> None:
        method = method_named(self.method)
        object.__setattr__(self, "features", self.features and feature_kind(self.features).name)
        if not 0 <= self.seed <= LARGEST_SEED:
            raise DtguiError(f"The seed must be a whole number from 0 to {LARGEST_SEED}.")
        offered = {setting.name: setting for setting in method.settings}
        for name, value in self.settings.items():
            if name not in offered:
                names = ", ".join(offered) or "none"
                raise DtguiError(f"{method.title} has no setting “{name}”. It has: {names}.")
            if problem := offered[name].problem(value):
                raise DtguiError(problem)
        weights = self.learn_from.values()
        if not all(0 <= weight <= LARGEST_WEIGHT for weight in weights) or not any(weights):
            raise DtguiError(f"Weights go from 0 to {LARGEST_WEIGHT:,}, and one must be above 0.")
        if {TEXT, PICTURES} <= self.learn_from.keys():
            raise DtguiError(f"“{TEXT}” takes in the pictures too. Name only one of the two.")
        if self.method == "ed" and self.groups:
            raise DtguiError("ED learns nothing. Choose another method to learn from labels.")
        # Plain values in one form, so that recipes can be stored and compared.
        plain = {name: type(offered[name].default)(value) for name, value in self.settings.items()}
        object.__setattr__(self, "settings", plain)
        object.__setattr__(self, "learn_from", {k: float(v) for k, v in self.learn_from.items()})

    @property
    def groups(self) -> list[str]:
        """The names of the label groups to learn from."""
        return [source for source in self.learn_from if source not in (TEXT, PICTURES)]

    @property
    def source(self) -> str:
        """What its method learns from: TEXT, PICTURES, or "" if only label groups teach."""
        return next((source for source in (TEXT, PICTURES) if source in self.learn_from), "")

    def for_control(self) -> "Recipe":
        """Distance Transfer on the pictures alone, with the settings that this one gives it."""
        settings = {k: v for k, v in self.settings_for("dt-cos").items() if k != "objective"}
        return Recipe(
            self.features,
            seed=self.seed,
            everything=self.everything,
            settings=settings,
            learn_from={PICTURES: 1},
        )

    def for_every_method(self, settings: Mapping[str, Value]) -> list["Recipe"]:
        """One for each method that learns. Each takes those of `settings` that it has."""
        names = {key: {one.name for one in method.settings} for key, method in METHODS.items()}
        if unknown := settings.keys() - set().union(*names.values()):
            raise DtguiError(f"No method has a setting “{min(unknown)}”.")
        return [
            replace(
                self,
                method=method,
                settings=self.settings_for(method)
                | {k: v for k, v in settings.items() if k in own},
            )
            for method, own in names.items()
            if method != "ed"
        ]

    def settings_for(self, method: str) -> dict[str, Value]:
        """The settings apply to the chosen method, and to its twin with another kernel."""
        same = method_named(method).estimator == method_named(self.method).estimator
        return dict(self.settings) if same else {}
