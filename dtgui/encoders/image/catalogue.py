"""The kinds of image features, by name. Light enough for the window to import at start-up."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dtgui.errors import DtguiError

if TYPE_CHECKING:
    import numpy as np

    from dtgui.encoders.image.base import ImageEncoder


@dataclass(frozen=True, slots=True)
class FeatureKind:
    title: str
    summary: str
    extractor: str  # "module:class", imported on first use


FEATURES = {
    "classic": FeatureKind(
        "Classic",
        "Texture and colour. Fast, and needs no download.",
        "dtgui.encoders.image.handcrafted.classic:ClassicEncoder",
    ),
    "dinov2": FeatureKind(
        "DINOv2",
        "A neural network that recognises objects and scenes. The most accurate; "
        "downloads 88 MB once.",
        "dtgui.encoders.image.dinov2:Dinov2Encoder",
    ),
    "sift": FeatureKind(
        "SIFT words",
        "The paper's own features, for repeating its experiments. Weak on small images.",
        "dtgui.encoders.image.handcrafted.sift:SiftEncoder",
    ),
}


def new_encoder(name: str) -> "ImageEncoder":
    return _extractor_class(name)()


def restore_encoder(
    name: str, settings: Mapping[str, Any], arrays: "Mapping[str, np.ndarray]"
) -> "ImageEncoder":
    return _extractor_class(name).restore(settings, arrays)


def _extractor_class(name: str) -> "type[ImageEncoder]":
    if name not in FEATURES:
        raise DtguiError(f"Unknown image features “{name}”. Choose from {', '.join(FEATURES)}.")
    return pkgutil.resolve_name(FEATURES[name].extractor)
