"""The commands' flags. Nothing here loads a numerical library."""

import argparse
import csv
import glob
import math
from argparse import BooleanOptionalAction
from contextlib import suppress
from pathlib import Path
from typing import Any

from dtgui.encoders.image.catalogue import FEATURES, feature_kind
from dtgui.encoders.text.languages import LANGUAGES
from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS
from dtgui.long_paths import expand_home
from dtgui.workflow.export.catalogue import EXPORTS, NEIGHBOURS

Commands = dict[str, argparse.ArgumentParser]


def add_content_flags(commands: Commands) -> None:
    add = commands["import"].add_argument
    add(
        "sources",
        type=matching_paths,
        nargs="+",
        action=Flatten,
        metavar="SOURCE",
        help="files or folders; without any, all that were imported before",
    ).required = False  # with nargs="*", no flag could stand before the sources
    add("--dry-run", action="store_true", help="say what would change, and change nothing")
    add(
        "--folders-as-categories",
        action=BooleanOptionalAction,
        help="label images by their subfolder",
    )
    add("--image-column", metavar="NAME", help="the table column that names the images")
    add("--text-column", metavar="NAME", action="append", help="a column of text; may repeat")
    add(
        "--labels-column",
        metavar="NAME",
        action="append",
        help="a column of labels, which becomes a group of its name; may repeat; '' for none",
    )
    add("--split-column", metavar="NAME", help="the column of train or test; '' for none")
    add(
        "--encoding",
        metavar="NAME",
        help="the encoding of files that are not Unicode, such as cp1250; guessed unless given",
    )
    add_scope_flags(commands["list"])
    commands["relink"].add_argument(
        "folder",
        type=path,
        nargs="?",
        metavar="FOLDER",
        help="where to look; default: where they last were",
    )
    for name in ("import", "settings"):
        add = commands[name].add_argument
        add(
            "--language",
            type=str.lower,
            choices=LANGUAGES,
            metavar="NAME",
            help="of the texts, such as polish; default: auto",
        )
        add(
            "--held-out",
            type=share,
            metavar="SHARE",
            help="the share of images kept from training, to score it; at first 0.3",
        )


# The flags of the commands that train, and that choose a run.


def add_learning_flags(commands: Commands) -> None:
    for name in ("train", "compare", "curve"):
        add = commands[name].add_argument
        add(
            "--features",
            type=_features,
            metavar="NAME",
            help=f"how images become numbers: {', '.join(FEATURES)}, your own MODEL.onnx or "
            "VECTORS.npz (.npy, .parquet), or several joined by +. siglip2 is best. By default, "
            "those that the project works with, or at first classic, which needs no download",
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
            help="text (the default), pictures (alone) or a label group; may repeat",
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
    commands["evaluate"].add_argument(
        "--draws", type=int, metavar="N", help="of known examples; default: the project's setting"
    )
    commands["runs"].add_argument("--group", metavar="NAME", help="the label group to score by")
    commands["review"].add_argument("--group", metavar="NAME", help="of labels; default: the first")
    commands["settings"].add_argument(
        "--draws", type=int, metavar="N", help="of known examples, for NN error; at first 5"
    )
    add_scope_flags(commands["evaluate"])
    add_scope_flags(commands["review"])
    for name in ("use", "evaluate", "review", "search", "export"):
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


# The flags of `dtgui search`.


def box(text: str) -> tuple[float, ...]:
    with suppress(ValueError):
        return tuple(map(float, text.split(",")))
    raise argparse.ArgumentTypeError("a box is four shares, such as 0,0,0.5,0.5")


def add_search_flags(commands: Commands) -> None:
    command = commands["search"]
    query = command.add_mutually_exclusive_group().add_argument
    query(
        "--text", metavar="WORDS", help="a sentence, such as “boats in Lisbon 2019 without people”"
    )
    query(
        "--queries",
        type=path,
        metavar="FILE",
        help="a file with a sentence on each line; - for stdin",
    )
    add = command.add_argument
    add(
        "--image",
        type=path,
        metavar="FILE",
        help="list the images nearest to this one, with distances",
    )
    add(
        "--box",
        type=box,
        metavar="L,T,R,B",
        help="search by this part of --image, as shares: 0,0,0.5,0.5 is its upper left quarter",
    )
    for flag, summary in (
        ("--like", "find images like this one; may repeat"),
        ("--unlike", "and unlike this one; may repeat"),
    ):
        add(flag, type=path, action="append", default=[], metavar="IMAGE", help=summary)
    add_scope_flags(command)
    add_same_flag(command)
    many = command.add_mutually_exclusive_group().add_argument
    many("-k", type=count, default=10, metavar="N", help="how many; default 10")
    many("--matches", action="store_true", help="all that fit, in place of a fixed number")
    add("--held-out", action="store_true", help="search held-out images only")


# The flags of `dtgui predict`.


def add_predict_flags(commands: Commands) -> None:
    command = commands["predict"]
    add = command.add_mutually_exclusive_group().add_argument
    add("--group", metavar="NAME", help="the label group to fill in; default: the first")
    add("--keywords", action="store_true", help="propose your own words for images without any")
    command.add_argument(
        "--categories",
        type=_names,
        action="extend",
        default=[],
        metavar="A,B,C",
        help="categories that the group does not have yet; the group may be new too",
    )
    command.add_argument(
        "--multiple", action="store_true", help="an image may have several of the categories"
    )
    command.add_argument(
        "-k", type=count, metavar="N", help="labels for each image; default 1, or 5 keywords"
    )
    add = command.add_mutually_exclusive_group().add_argument
    add(
        "--accept",
        type=share,
        metavar="X",
        help="store the predictions that are this sure, such as 0.95; once you have checked some, "
        "as many as are that often right",
    )
    add("--sample", type=count, metavar="N", help="draw N random labels for you to check")
    add(
        "--answers",
        type=path,
        metavar="FILE",
        help='store a JSON sample in which each row has "right": true or false',
    )
    add("--as-before", action="store_true", help="fill in every group, as sure as last time")
    add("--confirm", action="store_true", help="make the group's predicted labels your own")
    add("--withdraw", action="store_true", help="take the group's predicted labels off again")
    command.add_argument("--seed", type=int, default=0, metavar="S", help="of the sample")
    command.add_argument("--json", action="store_true", help="print JSON")
    add_run_flags(command)
    add_scope_flags(command)


def _names(text: str) -> list[str]:
    """As a line of CSV, so that a name in double quotes may hold a comma."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name for row in rows for name in row if name.strip()]


# The flags of the commands that hand results on.


def add_export_flags(commands: Commands) -> None:
    add = commands["export"].add_argument
    add("target", type=path, metavar="FILE", help="such as metric.npz or labels.xlsx")
    add(
        "--what",
        type=str.lower,
        choices=EXPORTS,
        help="default: by the suffix, the metric for .npz and labels for .csv, .xlsx or .jsonl",
    )
    add(
        "--group",
        metavar="NAME",
        help="of labels, for review, errors and report; default: the first",
    )
    add("-k", type=count, metavar="N", help=f"how many neighbours; default {NEIGHBOURS}")
    add("--names", action="store_true", help="add your tables' names and columns to neighbours")
    add_same_flag(commands["export"])
    add = commands["write-xmp"].add_argument
    add("--dry-run", action="store_true", help="show what would change, and write nothing")
    add("--lightroom", action="store_true", help="name a new sidecar a.xmp, and not a.jpg.xmp")
    add = commands["copy"].add_argument
    add("folder", type=path, metavar="FOLDER", help="it is made if it is not there")
    add("--by-category", action="store_true", help="make a subfolder for each category")
    add("--group", metavar="NAME", help="whose categories make the subfolders; default: the first")
    add("--with-labels", action="store_true", help="put labels and captions inside the copies")
    for name in ("write-xmp", "copy"):
        add = commands[name].add_argument
        add(
            "--label-group",
            *["--group"] * (name == "write-xmp"),
            action="append",
            metavar="NAME",
            help="write only this group's labels; may repeat",
        )
        add("--confirmed-only", action="store_true", help="leave out unconfirmed predictions")
        add("--json", action="store_true", help="print JSON")
    for name in ("export", "write-xmp", "copy"):
        add_scope_flags(commands[name])
    for name in ("label", "embed"):
        add = commands[name].add_argument
        add("sources", type=matching_paths, nargs="+", action=Flatten, metavar="IMAGE_OR_FOLDER")
    add("-o", "--output", type=path, required=True, metavar="OUT.npz")
    add("--scheduler", metavar="ADDRESS", help="work on the Dask cluster with this scheduler")


def add_scope_flags(command: argparse.ArgumentParser) -> None:
    """`chosen_scope` reads them."""
    add = command.add_argument_group("which images (default: all)").add_argument
    add(
        "--where",
        type=_condition,
        action="append",
        default=[],
        metavar="CONDITION",
        help="on a column, a label group, folder or import, with =, !=, <, <=, > or >=, "
        "as in colour=red or 'taken>=2013-08'; may repeat",
    )
    add("--category", metavar="NAME", help="those with this label")
    add(
        "--images",
        type=path,
        metavar="LIST",
        help="a file with a name on each line, or with the output of search --json; - for stdin",
    )


def add_same_flag(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--same",
        action="append",
        metavar="NAME",
        help="only neighbours that share this column or label group with their image; may repeat",
    )


# Turning what was typed into values.


class Flatten(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        setattr(namespace, self.dest, [one for paths in values for one in paths])


def path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return expand_home(text)


def matching_paths(text: str) -> list[Path]:
    """Windows shells leave `*.jpg` for the program to expand."""
    typed = path(text)
    found = [] if typed.exists() else sorted(glob.glob(str(typed)))  # noqa: PTH207
    return list(map(Path, found)) or [typed]


def share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError("the share must be between 0 and 1, such as 0.3 for 30%")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"“{text}” is not a whole number of 1 or more")
    return int(text)


def _condition(text: str) -> str:
    if not set(text.strip()[1:]) & set("=<>"):
        raise argparse.ArgumentTypeError(f"“{text}” must be COLUMN=VALUE, such as colour=red")
    return text
