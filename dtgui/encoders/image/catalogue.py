"""The kinds of image features, by name. Light enough for the window to import at start-up."""

import os
import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dtgui.errors import DtguiError
from dtgui.long_paths import expand_home

if TYPE_CHECKING:
    import numpy as np

    from dtgui.encoders.image.base import ImageEncoder


@dataclass(frozen=True, slots=True)
class FeatureKind:
    name: str  # in its one standard spelling: lower case, or a file's absolute path
    title: str
    summary: str
    encoder: "str | type[ImageEncoder]" = ""  # as "module:class", it is imported on first use
    has_text_tower: bool = False
    file: Path | None = None
    parts: "tuple[FeatureKind, ...]" = ()  # of combined features


GENERAL_FEATURES = "siglip2"  # those of the model that needs no training

_HERE = "dtgui.encoders.image"
FEATURES = {
    kind.name: kind
    for kind in (
        FeatureKind(
            "classic",
            "Classic",
            "Basic. Sees only texture and colour.",
            f"{_HERE}.handcrafted:ClassicEncoder",
        ),
        FeatureKind(
            "dinov2",
            "DINOv2",
            "Good. Recognises objects and scenes.",
            f"{_HERE}.network:Dinov2Encoder",
        ),
        FeatureKind(
            "sift",
            "SIFT words",
            "The paper's own features, for repeating its experiments. Weak on small images.",
            f"{_HERE}.handcrafted:SiftEncoder",
        ),
        FeatureKind(
            "siglip2",
            "SigLIP 2",
            "Best. Also understands sentences, in any language.",
            f"{_HERE}.network:Siglip2Encoder",
            has_text_tower=True,
        ),
    )
}
# Features that come from a file of the user's. Once stored, they go by these names.
_MODEL = FeatureKind(
    "onnx", "Own model", "Your own ONNX model.", f"{_HERE}.own_model:OwnModelEncoder"
)
_VECTORS = FeatureKind(
    "vectors", "Own vectors", "Your own vectors.", f"{_HERE}.supplied:SuppliedVectors"
)
FILE_KINDS = {".onnx": _MODEL, ".npz": _VECTORS, ".npy": _VECTORS, ".parquet": _VECTORS}


def feature_kind(name: str | os.PathLike) -> FeatureKind:
    """What a user means by `siglip2`, `model.onnx`, `vectors.npz`, or several joined by `+`."""
    parts: dict[str, FeatureKind] = {}
    pieces: list[str] = []
    for piece in os.fspath(name).split("+"):  # which a path may hold, too
        pieces.append(piece)
        if kind := _single_kind("+".join(pieces).strip()):
            parts[kind.name], pieces = kind, []
    if pieces:
        raise DtguiError(
            f"Unknown image features “{'+'.join(pieces)}”. Choose from {', '.join(FEATURES)}, or "
            f"name a file of your own ({', '.join(FILE_KINDS)}). Join several with “+”."
        )
    kinds = tuple(parts.values())
    if len(kinds) == 1:
        return kinds[0]
    return FeatureKind(
        "+".join(parts),
        " + ".join(kind.title for kind in kinds),
        "Several kinds of features side by side.",
        has_text_tower=any(kind.has_text_tower for kind in kinds),
        parts=kinds,
    )


def features_title(name: str) -> str:
    """Also for features that came in a metric file, or that only another program has registered."""
    try:
        return feature_kind(name).title
    except DtguiError:
        kinds = _stored_kinds()
        return " + ".join(kinds[one].title if one in kinds else one for one in name.split("+"))


def feature_files(name: str) -> list[Path]:
    """The files of the user's that these features come from."""
    try:
        kind = feature_kind(name)
    except DtguiError:
        return []
    return [part.file for part in kind.parts or (kind,) if part.file]


def without_folders(name: str) -> str:
    """The features' name, for a file that others will read."""
    for file in feature_files(name):
        name = name.replace(str(file), file.name)
    return name


def with_files_at(settings: Mapping[str, Any], place: Callable[[Path], Path]) -> dict[str, Any]:
    """An encoder's settings, with each file of supplied vectors named anew by `place`."""
    match settings:
        case {"file": str(file), "sha256": _}:
            return {**settings, "file": str(place(Path(file)))}
        case {"parts": list(parts)} if all(isinstance(part, dict) for part in parts):
            return {**settings, "parts": [with_files_at(part, place) for part in parts]}
    return dict(settings)


def shareable_settings(encoder: "ImageEncoder") -> dict[str, Any]:
    return with_files_at(encoder.settings(), lambda file: Path(file.name))


def has_text_tower(name: str) -> bool:
    try:
        return feature_kind(name).has_text_tower
    except DtguiError:
        return False


def register_encoder(encoder: "type[ImageEncoder]", title: str = "", summary: str = "") -> None:
    """Add image features of your own, which `Recipe(features=encoder.name)` then takes.

    A program that opens a project or a metric file made with them must register them too.

    Parameters
    ----------
    encoder : subclass of ImageEncoder
        It has a `name` and `dimensions`, defines `extract`, and takes no arguments.
    title : str, default=its name
        What tables and reports call the features.
    summary : str, default=""
        A sentence about them, for the window.
    """
    from dtgui.encoders.image.base import ImageEncoder

    if not (isinstance(encoder, type) and issubclass(encoder, ImageEncoder)):
        raise DtguiError("An encoder must be a subclass of dtgui.ImageEncoder.")
    name = getattr(encoder, "name", "")
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise DtguiError("An encoder needs a `name` of small letters, digits, “-” and “_”.")
    if name in _stored_kinds() and isinstance(_stored_kinds()[name].encoder, str):
        raise DtguiError(f"“{name}” is the name of one of dtgui's own encoders. Choose another.")
    has_tower = encoder.text_tower is not ImageEncoder.text_tower
    FEATURES[name] = FeatureKind(name, title or name, summary, encoder, has_tower)


def new_encoder(name: str | os.PathLike) -> "ImageEncoder":
    kind = feature_kind(name)
    if kind.parts:
        from dtgui.encoders.image.combined import CombinedEncoder

        return CombinedEncoder([new_encoder(part.name) for part in kind.parts])
    return _class_of(kind).from_file(kind.file) if kind.file else _class_of(kind)()


def restore_encoder(
    name: str, settings: Mapping[str, Any], arrays: "Mapping[str, np.ndarray]"
) -> "ImageEncoder":
    """The encoder that had this `name`, and gave these `settings()` and `arrays()`."""
    if name in _stored_kinds():
        return _class_of(_stored_kinds()[name]).restore(settings, arrays)
    names, parts = name.split("+"), settings.get("parts")
    if len(names) == 1:
        raise DtguiError(
            f"Unknown image features “{name}”. Update dtgui or, if another program made them, "
            "pass its encoder to dtgui.register_encoder first."
        )
    if not isinstance(parts, list) or [type(part) for part in parts] != [dict] * len(names):
        raise DtguiError(f"The description of the {name} features is damaged.")
    from dtgui.encoders.image.combined import CombinedEncoder

    return CombinedEncoder(
        [
            restore_encoder(part, parts[number], CombinedEncoder.arrays_of_part(arrays, number))
            for number, part in enumerate(names)
        ]
    )


def _single_kind(name: str) -> FeatureKind | None:
    if kind := FILE_KINDS.get(Path(name).suffix.lower()):
        file = Path(os.path.abspath(expand_home(name)))  # noqa: PTH100  (links stay links)
        return replace(kind, name=str(file), title=file.name, file=file)
    return FEATURES.get(name.lower())


def _stored_kinds() -> dict[str, FeatureKind]:
    return FEATURES | {kind.name: kind for kind in FILE_KINDS.values()}


def _class_of(kind: FeatureKind) -> Any:
    return pkgutil.resolve_name(kind.encoder) if isinstance(kind.encoder, str) else kind.encoder
