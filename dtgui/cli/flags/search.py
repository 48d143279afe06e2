"""The flags of `dtgui search`."""

from dtgui.cli.flags import values


def add_flags(commands: values.Commands) -> None:
    query = commands["search"].add_mutually_exclusive_group(required=True)
    query.add_argument("--image", type=values.path, metavar="FILE")
    query.add_argument("--text", metavar="WORDS")
    add = commands["search"].add_argument
    add("-k", type=values.count, default=10, metavar="N", help="how many; default 10")
    add("--held-out", action="store_true", help="search held-out images only")
