"""The flags of the commands that train, and that choose a run."""

import argparse
import math

from dtgui.cli.flags import values
from dtgui.encoders.image.catalogue import FEATURES, feature_kind
from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS


def add_flags(commands: values.Commands) -> None:
    for name in ("train", "compare", "curve"):
        add = commands[name].add_argument
        add(
            "--features",
            type=_features,
            default="classic",
            metavar="NAME",
            help=f"how images become numbers: {', '.join(FEATURES)}, your own MODEL.onnx or "
            "VECTORS.npz (.npy, .parquet), or several joined by +. siglip2 is best; the default, "
            "classic, needs no download",
        )
        add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same run")
        add("--set", action="append", default=[], metavar="NAME=VALUE", help="a method's setting")
        add("--refit", action="store_true", help="fit classic or sift features to the images anew")
        if name != "curve":
            add("--tune", action="store_true", help="choose settings by cross-validation")
    add = commands["train"].add_argument
    add("--method", type=str.lower, choices=METHODS, default="dt-cos", help="default: dt-cos")
    add("--everything", action="store_true", help="use held-out pairs too; gives no figures")
    add("--name", metavar="NAME", help="the run's name; it replaces a run of that name")
    for name in ("train", "compare"):
        commands[name].add_argument(
            "--learn-from",
            type=_weighted_source,
            action="append",
            metavar="SOURCE[=WEIGHT]",
            help="text (the default) or a label group; may repeat",
        )
    add = commands["runs"].add_mutually_exclusive_group().add_argument
    add("--rename", nargs=2, metavar=("OLD", "NEW"), help="give a run another name")
    add("--delete", nargs="+", action="extend", metavar="NAME", help="delete these runs for good")
    add("--diff", nargs=2, metavar=("NAME", "OTHER"), help="show how two runs differ")
    add = commands["use"].add_argument
    add(
        "named_method",
        type=str.lower,
        choices=METHODS,
        nargs="?",
        metavar="METHOD",
        help="the same as --method",
    )
    add(
        "--weight",
        type=_weighted_source,
        action="append",
        metavar="SOURCE=WEIGHT",
        help="how much the text or a label group that it learned from counts; trains nothing",
    )
    commands["evaluate"].add_argument(
        "--group", metavar="NAME", help="the label group to score by; default: the first"
    )
    for name in ("use", "evaluate", "search", "export"):
        add_run_flags(commands[name])


def add_run_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--run", metavar="NAME", help="a run, as “dtgui runs” lists them")
    add("--method", type=str.lower, choices=METHODS, help="the latest run of this method")
    add("--features", type=_features, metavar="NAME", help="the latest run on these features")


def _features(text: str) -> str:
    try:
        return feature_kind(text).name
    except DtguiError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _weighted_source(text: str) -> tuple[str, float]:
    """A group's name may itself hold an equals sign."""
    name, equals, weight = text.rpartition("=")
    try:
        name, number = (name, float(weight)) if equals else (text, 1.0)
    except ValueError:
        name, number = text, 1.0
    if not 0 <= number < math.inf:
        raise argparse.ArgumentTypeError(f"the weight in “{text}” must be 0 or more")
    return "text" if name.strip().lower() == "text" else name.strip(), number
