"""The command that lists what deserves a second look."""

from argparse import Namespace

from dtgui.cli.console import plain, print_json, tell
from dtgui.cli.opening import chosen_run, chosen_scope, names_a_run, opened
from dtgui.project.content.label_groups import choose_group
from dtgui.workflow.export.findings import finding_rows, review_findings


def review(arguments: Namespace) -> None:
    with opened(arguments) as (indexes, progress):
        project = indexes.project
        run = chosen_run(project, arguments) if names_a_run(arguments) else None
        group, scope = choose_group(project, arguments.group), chosen_scope(project, arguments)
        found = review_findings(indexes, run, group, scope, progress)
        rows = finding_rows(indexes, found, with_paths=True)
    if arguments.json:
        print_json(rows)
        return
    for one, row in zip(found, rows, strict=True):
        subject = one.text or "; ".join(one.labels or ()) or f"of {row['copy_of']}"
        print(*map(plain, (row["image"], one.finding, subject, one.detail)), sep="\t")
    if not rows:
        tell("Nothing was found.")
