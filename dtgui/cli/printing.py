"""Tables for the terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from dtgui.cli.console import plain, print_json, tell
from dtgui.sources.sheets import Sheet
from dtgui.workflow.evaluation.scores import Evaluation
from dtgui.workflow.evaluation.tables import as_json, caveats, credit, summary, whole_sheet


def print_table(title: str, sheet: Sheet) -> None:
    table = Table(
        *(Column(Text(plain(one))) for one in sheet.header),
        box=box.HORIZONTALS,
        show_edge=False,
        pad_edge=False,
    )
    for at, row in enumerate(sheet.rows):
        if at in sheet.rules:
            table.add_section()
        styles = ("bold" if (at, column) in sheet.bold else "" for column in range(len(row)))
        table.add_row(*map(Text, map(plain, row), styles))
    print(title)
    Console(width=1000).print(table)  # a wide table should scroll, not lose digits


def print_evaluation(evaluation: Evaluation, as_data: bool) -> None:
    for note in caveats(evaluation):
        tell(f"Note: {note}")
    if as_data:
        print_json(as_json(evaluation))
        return
    for scores in evaluation.by_features():
        features = scores[0].run.features_title
        title = f"{features} features, held-out images, {evaluation.draws} draws"
        print_table(title, whole_sheet(evaluation, scores))
        learned = (one for one in scores if one.run.learned and one in evaluation.without_controls)
        verdicts = ((summary(evaluation, one), credit(evaluation, one)) for one in learned)
        for verdict in dict.fromkeys(verdicts):
            print(*filter(None, map(plain, verdict)), sep="\n  ")
        print()
