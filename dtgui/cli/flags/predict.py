"""The flags of `dtgui predict`."""

import csv

from dtgui.cli.flags import values
from dtgui.cli.flags.learning import add_run_flags


def add_flags(commands: values.Commands) -> None:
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
        "-k", type=values.count, metavar="N", help="labels for each image; default 1, or 5 keywords"
    )
    add = command.add_mutually_exclusive_group().add_argument
    add(
        "--accept",
        type=values.share,
        metavar="X",
        help="store the predictions with at least this confidence, such as 0.95",
    )
    add("--confirm", action="store_true", help="make the group's predicted labels your own")
    add("--withdraw", action="store_true", help="take the group's predicted labels off again")
    command.add_argument("--json", action="store_true", help="print JSON")
    add_run_flags(command)


def _names(text: str) -> list[str]:
    """As a line of CSV, so that a name in double quotes may hold a comma."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name for row in rows for name in row if name.strip()]
