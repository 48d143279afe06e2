"""The commands and their flags. Nothing here loads a numerical library."""

import argparse
import glob
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from dtgui.errors import DtguiError
from dtgui.features.catalogue import FEATURES
from dtgui.features.text_languages import LANGUAGES
from dtgui.metrics.catalogue import METHODS
from dtgui.workflow.exports import EXPORTS

# Each command's summary, and the "module:function" in this package that runs it.
COMMANDS = {
    "sample": ("make a new project that holds the sample", "content:sample"),
    "import": ("add images and text, creating the project if needed", "content:import_"),
    "list": ("list the images with their text and labels", "content:list_"),
    "train": ("learn a metric and make it the active one", "learning:train_"),
    "compare": ("train every method and score them side by side", "learning:compare"),
    "curve": ("NN error against the number of landmarks", "learning:curve"),
    "use": ("make a trained method the active metric", "learning:use"),
    "evaluate": ("score the trained metrics on held-out images", "results:evaluate_"),
    "search": ("find images like an image, or that fit some words", "results:search"),
    "export": ("write the metric file, or other results", "results:export_"),
    "embed": ("turn image files into vectors with an exported metric", "embedding:embed"),
    "relink": ("find images that have moved, by their content", "content:relink_"),
    "settings": ("show or change a project's settings", "content:settings"),
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise DtguiError(f"{message[0].upper()}{message[1:]}. See “{self.prog} --help”.")


class _Flatten(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        setattr(namespace, self.dest, [path for paths in values for path in paths])


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="dtgui",
        usage="dtgui [PROJECT]        open the window\n       dtgui COMMAND ...",
        description="Learn a distance between pictures from the words that come with them.",
    )
    parser.add_argument("--version", action="version", version=f"dtgui {version('dtgui')}")
    group = parser.add_subparsers(
        dest="command", metavar="COMMAND", title="commands", prog="dtgui", required=True
    )
    commands: dict[str, argparse.ArgumentParser] = {
        name: group.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        for name, (summary, _) in COMMANDS.items()
    }
    for name, command in commands.items():
        first = ("metric", "METRIC.npz") if name == "embed" else ("project", "PROJECT")
        command.add_argument(first[0], type=_path, metavar=first[1])
    for name in ("list", "evaluate", "search", "compare", "curve"):
        commands[name].add_argument("--json", action="store_true", help="print JSON")
    _add_content_flags(commands)
    _add_learning_flags(commands)
    _add_result_flags(commands)
    return parser


def _add_content_flags(commands: dict[str, argparse.ArgumentParser]) -> None:
    add = commands["import"].add_argument
    add(
        "sources",
        type=_matches,
        nargs="+",
        action=_Flatten,
        metavar="SOURCE",
        help="files or folders",
    )
    add("--folders-as-categories", action="store_true", help="label images by their subfolder")
    add("--image-column", metavar="NAME", help="the table column that names the images")
    add("--text-column", metavar="NAME", action="append", help="a column of text; may repeat")
    add("--labels-column", metavar="NAME", help="the column of labels; '' for none")
    add("--split-column", metavar="NAME", help="the column of train or test; '' for none")
    commands["relink"].add_argument(
        "folder", type=_path, nargs="?", metavar="FOLDER", help="default: where they last were"
    )
    for name in ("import", "settings"):
        add = commands[name].add_argument
        add("--language", type=str.lower, choices=LANGUAGES, metavar="NAME", help="for stemming")
        add("--held-out", type=_share, metavar="SHARE", help="from 0 to 1; at first 0.3")


def _add_learning_flags(commands: dict[str, argparse.ArgumentParser]) -> None:
    for name in ("train", "compare", "curve"):
        add = commands[name].add_argument
        add("--features", type=str.lower, choices=FEATURES, default="classic")
        add("--seed", type=int, default=0, metavar="N")
        add("--set", action="append", default=[], metavar="NAME=VALUE", help="a method's setting")
        add("--refit", action="store_true", help="learn the codebooks again")
        if name != "curve":
            add("--tune", action="store_true", help="choose settings by cross-validation")
    add = commands["train"].add_argument
    add("--method", type=str.lower, choices=METHODS, default="dt-cos")
    add("--everything", action="store_true", help="use held-out pairs too; gives no figures")
    commands["use"].add_argument("method", type=str.lower, choices=METHODS)
    for name in ("use", "search", "export"):
        add = commands[name].add_argument
        if name != "use":
            add("--method", type=str.lower, choices=METHODS, help="default: the active metric")
        add("--features", type=str.lower, choices=FEATURES, help="if it was trained on several")


def _add_result_flags(commands: dict[str, argparse.ArgumentParser]) -> None:
    query = commands["search"].add_mutually_exclusive_group(required=True)
    query.add_argument("--image", type=_path, metavar="FILE")
    query.add_argument("--text", metavar="WORDS")
    add = commands["search"].add_argument
    add("-k", type=_count, default=10, metavar="N", help="how many; default 10")
    add("--held-out", action="store_true", help="search held-out images only")
    add = commands["export"].add_argument
    add("target", type=_path, metavar="FILE", help="METRIC.npz, or a file that fits --what")
    add("--what", type=str.lower, choices=EXPORTS, default="metric")
    add = commands["embed"].add_argument
    add("sources", type=_matches, nargs="+", action=_Flatten, metavar="IMAGE_OR_FOLDER")
    add("-o", "--output", type=_path, required=True, metavar="OUT.npz")


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser() if text[:2] in ("~", "~/", "~\\") else Path(text)


def _matches(text: str) -> list[Path]:
    """Windows shells leave `*.jpg` for the program to expand."""
    path = _path(text)
    found = [] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207
    return list(map(Path, found)) or [path]


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError("the share must be between 0 and 1, such as 0.3 for 30%")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"“{text}” is not a whole number of 1 or more")
    return int(text)
