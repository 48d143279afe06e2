"""Every method on every set and kind of features, with the same inputs and the same tuning.

Run: python benchmarks/methods.py [--tune] [--only FEATURES ...] [--work FOLDER] [--shared FOLDER]
Each is trained on a set's training pairs and scored on its test images by score.py.
--work keeps the projects and the test images' features for the next run.
"""

import argparse
import runpy
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
from quality import SHARED, read_rows

import dtgui
from dtgui.bundled import SAMPLE
from dtgui.learners.catalogue import METHODS
from dtgui.project.runs.choice import baseline_of
from dtgui.workflow.index.run_files import load_run

ROWS = [
    *product(("corel5k", "ucm", "clip art"), ("sift", "classic", "dinov2")),
    *product(("corel5k", "ucm", "shop", "biology"), ("siglip2",)),
]
ORDER = sorted(
    METHODS, key=lambda method: (method != "ed", method.startswith("dt"), method == "dt-cos")
)

Figures = dict[str, dict[str, float]]  # by method


def tables_of(name: str, shared: Path) -> tuple[Path, list[dict[str, str]]]:
    """The table to import, and the labelled test rows."""
    if name == "clip art":
        rows = read_rows(SAMPLE / "pairs.csv")
        return SAMPLE / "pairs.csv", [
            row for row in rows if row["split"] == "test" and row["labels"]
        ]
    data = shared / "data" / name
    return data / "train.csv", read_rows(data / "test.csv")


def measure(name: str, kind: str, tune: bool, work: Path, shared: Path, score: Callable) -> Figures:
    table, test = tables_of(name, shared)
    # The sample's own table holds its test images out; the other tables do not list theirs.
    recipe = dtgui.Recipe(features=kind, tune=tune, everything=name != "clip art")
    with dtgui.Project(work / name, "create") as project:
        dtgui.import_sources(project, [table])
        trained = dtgui.compare_methods(project, recipe)
        metrics = {one.method: load_run(project, one) for one in trained}
        kept = work / f"{name} {trained[0].features_key}.npy"
        if not kept.exists():
            euclidean = load_run(project, baseline_of([], trained[0]))
            np.save(kept, euclidean.embed([table.parent / row["image"] for row in test]))
    features, labels = np.load(kept), [set(row["labels"].split(";")) for row in test]
    vectors = {method: metric.embedding.apply(features) for method, metric in metrics.items()}
    return {method: score(rows, labels) for method, rows in (vectors | {"ed": features}).items()}


def print_row(title: str, figures: Figures) -> None:
    """The best NN error and the best mAP are bold."""
    errors, maps = ([round(figures[one][key], 3) for one in ORDER] for key in ("nn_error", "map"))

    def shown(value: float, best: float) -> str:
        text = f"{value:.3f}".removeprefix("0")
        return f"**{text}**" if value == best else text

    cells = [
        f"{shown(e, min(errors))} / {shown(m, max(maps))}"
        for e, m in zip(errors, maps, strict=True)
    ]
    under_ed = 1 - figures["dt-cos"]["nn_error"] / figures["ed"]["nn_error"]
    print("|", " | ".join([title, *cells, f"{under_ed:.1%}"]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--only", nargs="+", metavar="FEATURES")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--shared", type=Path, default=SHARED)
    arguments = parser.parse_args()
    score = runpy.run_path(str(arguments.shared / "score.py"))["score"]
    titles = ["NN error / mAP", *(METHODS[one].title for one in ORDER), "DT-Cos under ED"]
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        for name, kind in ROWS:
            if kind in (arguments.only or [kind]):
                rows[name, kind] = measure(
                    name, kind, arguments.tune, work, arguments.shared, score
                )
                print_row(f"{name}, {kind}", rows[name, kind])
    means = {
        method: {
            key: fmean(row[method][key] for row in rows.values()) for key in ("nn_error", "map")
        }
        for method in ORDER
    }
    print_row("Mean", means)
    rivals = [means[method] for method in ORDER if not method.startswith("dt")]
    ours, least_error = means["dt-cos"], min(one["nn_error"] for one in rivals)
    lead = ours["map"] / max(one["map"] for one in rivals)
    print(f"\nDT-Cos's mean mAP is {lead:.3f}× the best rival's.")
    print(f"Its mean NN error is {ours['nn_error']:.4f}; the best rival's, {least_error:.4f}.")


if __name__ == "__main__":
    main()
