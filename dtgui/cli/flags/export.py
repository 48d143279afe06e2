"""The flags of the commands that hand results on."""

import argparse

from dtgui.cli.flags import values
from dtgui.workflow.export.catalogue import EXPORTS, NEIGHBOURS


def add_flags(commands: values.Commands) -> None:
    add = commands["export"].add_argument
    add("target", type=values.path, metavar="FILE", help="such as metric.npz or labels.xlsx")
    add(
        "--what",
        type=str.lower,
        choices=EXPORTS,
        help="default: by the suffix, the metric for .npz and labels for .csv, .xlsx or .jsonl",
    )
    add("--group", metavar="NAME", help="of labels, for errors and report; default: the first")
    add("-k", type=values.count, metavar="N", help=f"how many neighbours; default {NEIGHBOURS}")
    add("--names", action="store_true", help="add your tables' names and columns to neighbours")
    add = commands["write-xmp"].add_argument
    add("--dry-run", action="store_true", help="show what would change, and write nothing")
    add("--lightroom", action="store_true", help="name a new sidecar a.xmp, and not a.jpg.xmp")
    add("--confirmed-only", action="store_true", help="leave out unconfirmed predictions")
    add = commands["copy"].add_argument
    add("folder", type=values.path, metavar="FOLDER", help="it is made if it is not there")
    add("--by-category", action="store_true", help="make a subfolder for each category")
    add("--group", metavar="NAME", help="whose categories make the subfolders; default: the first")
    for name in ("write-xmp", "copy"):
        commands[name].add_argument("--json", action="store_true", help="print JSON")
    for name in ("export", "write-xmp", "copy"):
        _add_choice_of_images(commands[name])
    add = commands["embed"].add_argument
    add(
        "sources",
        type=values.matching_paths,
        nargs="+",
        action=values.Flatten,
        metavar="IMAGE_OR_FOLDER",
    )
    add("-o", "--output", type=values.path, required=True, metavar="OUT.npz")
    add("--scheduler", metavar="ADDRESS", help="work on the Dask cluster with this scheduler")


def _add_choice_of_images(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("which images (default: all)").add_argument
    values.add_where(add)
    add("--category", metavar="NAME", help="those with this label")
    add(
        "--images",
        type=values.path,
        metavar="LIST",
        help="a file with a name on each line, or with the output of search --json; - for stdin",
    )
