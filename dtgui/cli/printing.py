"""Tables for the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from dtgui.cli.console import plain, print_json, tell
from dtgui.workflow.evaluation.scores import Evaluation
from dtgui.workflow.evaluation.tables import (
    Row,
    as_json,
    category_rows,
    caveats,
    summary,
    summary_rows,
)


def print_table(title: str, header: Sequence[str], sections: Sequence[list[list[str]]]) -> None:
    table = Table(
        *(Column(Text(plain(one))) for one in header),
        box=box.HORIZONTALS,
        show_edge=False,
        pad_edge=False,
    )
    for rows in sections:
        for row in rows:
            table.add_row(*(Text(plain(cell)) for cell in row))
        table.add_section()
    print(title)
    Console(width=1000).print(table)  # a wide table should scroll, not lose digits


def print_evaluation(evaluation: Evaluation, as_data: bool) -> None:
    for note in caveats(evaluation):
        tell(f"Note: {note}")
    if as_data:
        print_json(as_json(evaluation))
        return
    for scores in evaluation.by_features():
        sections = (category_rows(evaluation, scores), summary_rows(evaluation, scores))
        print_table(
            f"{scores[0].run.features_title} features, held-out images (* marks the best of a row)",
            [
                evaluation.group.name if evaluation.group else "Category",
                "Images",
                "Known",
                *evaluation.titles(scores),
            ],
            [[_cells(row) for row in rows] for rows in sections],
        )
        print(*(plain(summary(evaluation, one)) for one in scores if one.run.learned), "", sep="\n")


def _cells(row: Row) -> list[str]:
    marked = [cell + " *" * (column in row.best) for column, cell in enumerate(row.cells)]
    return [row.title, row.images, row.known, *marked]
