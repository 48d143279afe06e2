"""The flags of the commands that hand results on."""

from dtgui.cli.flags import values
from dtgui.workflow.export.catalogue import EXPORTS


def add_flags(commands: values.Commands) -> None:
    add = commands["export"].add_argument
    add("target", type=values.path, metavar="FILE", help="METRIC.npz, or a file that fits --what")
    add("--what", type=str.lower, choices=EXPORTS, default="metric")
    add = commands["embed"].add_argument
    add(
        "sources",
        type=values.matching_paths,
        nargs="+",
        action=values.Flatten,
        metavar="IMAGE_OR_FOLDER",
    )
    add("-o", "--output", type=values.path, required=True, metavar="OUT.npz")
