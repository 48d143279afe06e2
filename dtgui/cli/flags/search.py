"""The flags of `dtgui search`."""

from dtgui.cli.flags import values


def add_flags(commands: values.Commands) -> None:
    command = commands["search"]
    query = command.add_mutually_exclusive_group().add_argument
    query("--text", metavar="WORDS", help="a sentence; a minus excludes: “beach -people”")
    query(
        "--queries",
        type=values.path,
        metavar="FILE",
        help="a file with a sentence on each line; - for stdin",
    )
    add = command.add_argument
    add(
        "--image",
        type=values.path,
        metavar="FILE",
        help="list the images nearest to this one, with distances",
    )
    for flag, summary in (
        ("--like", "find images like this one; may repeat"),
        ("--unlike", "and unlike this one; may repeat"),
    ):
        add(flag, type=values.path, action="append", default=[], metavar="IMAGE", help=summary)
    values.add_where(add)
    many = command.add_mutually_exclusive_group().add_argument
    many("-k", type=values.count, default=10, metavar="N", help="how many; default 10")
    many("--matches", action="store_true", help="all that fit, in place of a fixed number")
    add("--held-out", action="store_true", help="search held-out images only")
