"""A run: one training, with what it was asked for and what came of it."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from dtgui.encoders.image.catalogue import features_title
from dtgui.learners.catalogue import METHODS
from dtgui.wording import counted

TEXT = "text"  # the source that is the images' text; every other is a label group


@dataclass(frozen=True, slots=True)
class Block:
    """The part of a run's vectors that was learned from one source."""

    source: str  # TEXT, or the name that the label group had then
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
    digest: str = ""  # of what it learned from
    pairs: int = 0
    topics: int = 0
    landmarks: int = 0
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    tuned: bool = False
    fit_seconds: float = 0.0
    tune_seconds: float = 0.0
    notes: list[str] = field(default_factory=list)
    blocks: tuple[Block, ...] = ()  # none if it learned from the text alone
    figures: dict[str, Any] | None = field(default=None, compare=False)  # on the day it was trained

    @classmethod
    def from_details(cls, details: str) -> Self:
        stored = json.loads(details)
        stored["blocks"] = tuple(Block(**block) for block in stored["blocks"])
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
    def uses_text(self) -> bool:
        return self.learned and (not self.blocks or len(self.groups) < len(self.blocks))

    @property
    def title(self) -> str:
        # A method or encoder that another program registered is not known here.
        method = METHODS[self.method].title if self.method in METHODS else self.method
        if self.settings.get("objective") == "published":
            method += " (published)"
        groups = " + ".join(block.source for block in self.blocks if block.group is not None)
        if not groups:
            return method
        return f"{method} + {groups}" if self.uses_text else f"Learned {groups}"

    @property
    def features_title(self) -> str:
        return features_title(self.features)

    @property
    def full_title(self) -> str:
        everything = ", trained on everything" if self.everything and self.learned else ""
        return f"{self.title} on {self.features_title} features{everything}"

    @property
    def description(self) -> str:
        sizes = ((self.pairs * self.learned, "pair"), (self.topics, "topic"))
        return " · ".join([self.full_title, *(counted(*size) for size in sizes if size[0])])
