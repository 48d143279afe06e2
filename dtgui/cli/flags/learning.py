"""The flags of the commands that train, and that choose a run."""

from dtgui.cli.flags import values
from dtgui.encoders.image.catalogue import FEATURES
from dtgui.learners.catalogue import METHODS


def add_flags(commands: values.Commands) -> None:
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
