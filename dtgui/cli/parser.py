"""The commands. Nothing here loads a numerical library."""

import argparse
from functools import partial
from importlib.metadata import version
from typing import Any, NoReturn

from dtgui.cli.flags import content, export, learning, predict, search, values
from dtgui.errors import DtguiError

# Each command's summary, and the "module:function" in this package that runs it.
COMMANDS = {
    "sample": ("make a new project that holds the sample", "content:sample"),
    "import": ("add images and text, creating the project if needed", "content:import_"),
    "list": ("list the images with their text and labels", "content:list_"),
    "train": ("learn from the texts, as a new run that becomes the active one", "learning:train_"),
    "compare": ("train every method and score them side by side", "learning:compare"),
    "curve": ("show how the error falls as more texts serve as landmarks", "learning:curve"),
    "runs": ("list, rename, delete or tell apart the runs (trainings)", "runs:runs"),
    "use": ("make a run the active one, which the other commands use", "runs:use"),
    "evaluate": ("score the runs on held-out images, which training never saw", "runs:evaluate_"),
    "search": ("find images by a sentence, by example images or by both", "search:search"),
    "predict": ("fill in labels or keywords, each with a confidence", "predict:predict"),
    "export": ("write a table of labels, the metric file, or other results", "export:export_"),
    "write-xmp": ("write the labels into XMP sidecars, for photo managers", "export:write_xmp"),
    "copy": ("copy the image files to a folder, or to one for each category", "export:copy"),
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


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="dtgui",
        usage="dtgui [PROJECT]        open the window\n       dtgui COMMAND ...",
        description="Find and label pictures, by learning from the words that come with them.",
        epilog="“dtgui COMMAND --help” lists a command's flags.",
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
        add = partial(command.add_argument, type=values.path)
        if name == "embed":
            add("metric", metavar="METRIC.npz", help="as “dtgui export” wrote it")
        else:
            add("project", metavar="PROJECT", help="the project's folder")
    for name in ("list", "runs", "evaluate", "search", "compare", "curve"):
        commands[name].add_argument("--json", action="store_true", help="print JSON")
    for subject in (content, learning, search, predict, export):
        subject.add_flags(commands)
    return parser
