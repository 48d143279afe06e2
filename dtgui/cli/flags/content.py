"""The flags of the commands that fill a project and list it."""

from argparse import BooleanOptionalAction

from dtgui.cli.flags import values
from dtgui.encoders.text.languages import LANGUAGES


def add_flags(commands: values.Commands) -> None:
    add = commands["import"].add_argument
    add(
        "sources",
        type=values.matching_paths,
        nargs="+",
        action=values.Flatten,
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
    commands["relink"].add_argument(
        "folder",
        type=values.path,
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
            type=values.share,
            metavar="SHARE",
            help="the share of images kept from training, to score it; at first 0.3",
        )
