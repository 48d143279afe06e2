"""A table as it is shown, written for a spreadsheet, a note or a paper."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from dtgui.sources.tables.cells import guard_formula

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_FIGURE = re.compile(r"[-+<\[\d][-+<\[\]\d.,%± ]*( s| min| h)?|too few")
_MARKDOWN_SIGN = re.compile(r"[\\`*_|~$&]|<(?! )|\](?=[(\[])")
_LATEX_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "→": r"$\rightarrow$",
    "✓": r"$\surd$",
    "✗": r"$\times$",
    "“": "``",
    "”": "''",
    "’": "'",
}


@dataclass(frozen=True, slots=True)
class Sheet:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    bold: frozenset[tuple[int, int]] = frozenset()  # rows and columns
    rules: frozenset[int] = frozenset()  # the rows that start a new part

    def cells(self, plain: Callable[[str], str], bold: str) -> Iterator[list[str]]:
        """The header and each row, on one line and in full width. `bold` has a `%s` in it."""
        for at, row in enumerate((self.header, *self.rows), -1):
            texts = [*row, *[""] * (len(self.header) - len(row))]
            texts = [plain(" ".join(text.split())) for text in texts]
            yield [bold % one if (at, n) in self.bold else one for n, one in enumerate(texts)]

    def holds_figures(self, column: int) -> bool:
        cells = [row[column] for row in self.rows if column < len(row) and row[column]]
        return 2 * sum(_FIGURE.fullmatch(cell) is not None for cell in cells) > len(cells)


def as_csv(sheet: Sheet, delimiter: str = ",") -> str:
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(
        map(_guarded, row) for row in (sheet.header, *sheet.rows)
    )
    return stream.getvalue()


def _guarded(cell: str) -> str:
    """A negative number is no formula."""
    return cell if _NUMBER.fullmatch(cell) else guard_formula(cell)


def as_markdown(sheet: Sheet) -> str:
    header, *rows = sheet.cells(lambda text: _MARKDOWN_SIGN.sub(r"\\\g<0>", text), "**%s**")
    rule = ["---:" if sheet.holds_figures(at) else "---" for at in range(len(header))]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def as_latex(sheet: Sheet) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in sheet.cells(_latex, r"\textbf{%s}"))
    columns = "".join("lr"[sheet.holds_figures(at)] for at in range(len(sheet.header)))
    lines = [
        r"% Needs \usepackage{booktabs}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
    ]
    for at, row in enumerate(rows):
        lines += [r"\midrule"] * (at == 0 or at in sheet.rules) + [row]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _latex(text: str) -> str:
    escaped = re.sub(r"(?<![^\s\[])-(?=\d)", "$-$", text.translate(str.maketrans(_LATEX_SIGNS)))
    return f"{{{escaped}}}" if text.startswith(("[", "*")) else escaped  # or `\\` would take it


def as_html(sheet: Sheet) -> str:
    """For the clipboard, from which a word processor takes a table and a spreadsheet its cells."""

    def text(cell: str) -> str:
        return html.escape(_guarded(cell))

    rows = ("</td><td>".join(row) for row in sheet.cells(text, "<b>%s</b>"))
    body = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return f'<meta charset="utf-8"><table>{body}</table>'


# By a file's suffix. Excel reads UTF-8 only after a byte-order mark.
SHEET_FORMATS: dict[str, Callable[[Sheet], str]] = {
    ".csv": lambda sheet: "\ufeff" + as_csv(sheet),
    ".md": as_markdown,
    ".tex": as_latex,
}
