"""The commands that hand results on."""

from argparse import Namespace

from dtgui.cli.console import plain
from dtgui.cli.opening import chosen_run, opened
from dtgui.workflow.export.catalogue import EXPORTS, export


def export_(arguments: Namespace) -> None:
    kind = EXPORTS[arguments.what]
    with opened(arguments) as (indexes, progress):
        metric = chosen_run(indexes.project, arguments) if kind.needs_metric else None
        export(indexes, arguments.what, arguments.target, metric, progress)
    print(f"Wrote {plain(arguments.target)}" + (f" ({metric.full_title})." if metric else "."))
