"""The whole job on 1,000,000 made-up images with supplied vectors, beside that on 100,000.

Run: python benchmarks/million.py --work FOLDER [--sizes N ...] [--steps NAME ...]
Each step runs in a process of its own, on one core, and a finished one is not run again.
Needs 25 GB of disk. Times are CPU time, so that other programs change them little.
Memory is the process's resident size, which includes the pages of files while they are mapped.
"""

import argparse
import json
import os
import pkgutil
from pathlib import Path
from typing import NamedTuple

from costs import Meter, measure
from made_up_collection import make_collection

STEPS = [
    *("importing", "training", "preparing", "prediction", "evaluation", "commands", "queries"),
    *("window", "neighbours", "window_on_all", "window_building", "adding"),
]


class Row(NamedTuple):
    title: str
    step: str
    figure: str = "cpu_seconds"  # one of a meter's fields or parts
    unit: str = "s"


ROWS = (
    Row("Opening the window, to its first picture", "window", "opening"),
    Row("… until it has checked every file", "window", "opening, at rest"),
    Row("Opening by a command: `dtgui settings`", "commands", "settings"),
    Row("… and all of `dtgui search --image`", "commands", "search"),
    Row("A label edit, until saved", "window", "label"),
    Row("… with all that follows it", "window", "label, at rest"),
    Row("A caption edit, until saved", "window", "caption"),
    Row("… with all that follows it", "window", "caption, at rest"),
    Row("A filter's first screen: a category", "window", "filter: category"),
    Row("… unlabelled images", "window", "filter: unlabelled"),
    Row("… all, by name", "window", "order: name"),
    Row("The first results for a common word", "window", "filter: word"),
    Row("… for a rare word", "window", "filter: rare word"),
    Row("Import", "importing"),
    Row("Adding 100 images afterwards", "adding"),
    Row("Training", "training"),
    Row("Prediction", "prediction"),
    Row("Evaluation", "evaluation"),
    Row("Memory: browsing and searching", "window", "peak", "GB"),
    Row("Memory: training", "training", "peak", "GB"),
    Row("Memory: import", "importing", "peak", "GB"),
    Row("Memory: prediction", "prediction", "peak", "GB"),
    Row("Memory: labelling all images, Evaluate and Map", "window_on_all", "peak", "GB"),
    Row("A query in faiss's flat index", "queries", "flat"),
    Row("A query by image", "queries", "image"),
    Row("… times as fast as faiss", "queries", "image lead", "×"),
    Row("… recall at 10", "queries", "recall", ""),
    Row("A query in Compare, under two runs", "window", "compare, at rest"),
    Row("Once a run: building the approximate index", "preparing", "index"),
    Row("Every image's 10 neighbours", "neighbours"),
    Row("… recall at 10", "neighbours", "recall", ""),
    Row("Duplicates, as the import finds them", "importing", "of it, finding copies"),
    Row("Longest stall: opening", "window", "stall: opening"),
    Row("… browsing, editing and searching", "window", "stall"),
    Row("… import", "window_building", "stall: import"),
    Row("… training", "window_building", "stall: training"),
    Row("… labelling all images, and undo", "window_on_all", "stall: labelling all"),
    Row("… Evaluate", "window_on_all", "stall: evaluation"),
    Row("… Map", "window_on_all", "stall: map"),
)


def run_step(meter: Meter, name: str, folder: Path, table: Path) -> None:
    """A step's libraries are loaded in its process alone."""
    module = "million_window" if name.startswith("window") else "million_steps"
    pkgutil.resolve_name(f"{module}:{name}")(meter, folder, table)


def results_of(work: Path, size: int, steps: list[str]) -> dict[str, dict]:
    table, results = make_collection(work, size), {}
    for name in steps:
        kept = work / f"result-{size}-{name}.json"
        if not kept.exists():
            meter = measure(run_step, name, work / f"project-{size}", table)
            kept.write_text(json.dumps(vars(meter)))
        fields = json.loads(kept.read_text())
        results[name] = fields | fields["parts"]
    return results


def worded(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    number = f"{value:,.0f}" if value >= 10 else f"{value:.{1 if unit else 3}f}"
    return number + unit if unit in ("", "×") else f"{number} {unit}"


def print_table(sizes: list[int], results: list[dict[str, dict]]) -> None:
    lines = [["Work", *(f"{size:,}" for size in sizes), "Ratio"]]
    lines.append(["---"] * len(lines[0]))
    for row in (row for row in ROWS if row.step in results[0]):
        values = [one[row.step][row.figure] for one in results]
        grows = row.unit == "s" and not row.figure.startswith("stall")
        ratio = f"{values[-1] / values[0]:.1f}×" if grows else ""
        lines.append([row.title, *(worded(value, row.unit) for value in values), ratio])
    print(*(f"| {' | '.join(cells)} |" for cells in lines), "", sep="\n")
    for size, result in zip(sizes, results, strict=True):
        print(f"{size:,}:", "; ".join(filter(None, (one["remark"] for one in result.values()))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):  # or threads that wait for one another count as work
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    results = [results_of(options.work.resolve(), size, options.steps) for size in options.sizes]
    print_table(options.sizes, results)


if __name__ == "__main__":
    main()
