"""An exported model on pictures that its project never had, from Python and as ONNX.

    python benchmarks/models.py [--onnx-pictures 300] [--shared FOLDER]

It learns from shop's training half, with its labels, and is asked about the test half. The ONNX
files are run by the program in docs/models.md.
"""

import argparse
import contextlib
import io
import re
import shutil
import tempfile
import warnings
from pathlib import Path

import numpy as np
from quality import SHARED, read_rows
from sklearn.metrics import average_precision_score

import dtgui
from dtgui.sources.writing import write_csv

MANUAL = Path(__file__).parents[1] / "docs" / "models.md"


def best_labels(rows: list[dict]) -> dict[str, str]:
    return {Path(row["image"]).name: row["label"] for row in reversed(rows)}


def mean_ap(scores: np.ndarray, queries: list[dict[str, str]], names: list[str]) -> float:
    right = (np.isin(names, query["answers"].split(";")) for query in queries)
    return float(
        np.mean([average_precision_score(*one) for one in zip(right, scores, strict=True)])
    )


def export(data: Path, work: Path) -> dict[str, str]:
    """Write the files. Returns the labels that the project gives the test half beside them."""
    labels = {row["image"]: row["labels"] for row in read_rows(data / "pairs.csv")}
    for side in ("train", "test"):
        rows = [
            (
                data / row["image"],
                row.get("text", ""),
                labels[row["image"]] * (side == "train"),
                side,
            )
            for row in read_rows(data / f"{side}.csv")
        ]
        write_csv(work / f"{side}.csv", ("image", "text", "labels", "split"), rows)
    with dtgui.Project(work / "project", "create") as project:
        dtgui.import_sources(project, [work / "train.csv"])
        dtgui.train(project, dtgui.Recipe("siglip2"))
        dtgui.export(project, work / "shop.npz", "model")
        dtgui.export(project, work / "shop.onnx")
        warnings.simplefilter("ignore", dtgui.DtguiWarning)  # two training pictures have copies
        dtgui.import_sources(project, [work / "test.csv"])
        dtgui.export(project, work / "later.npz", "model")
        return best_labels(dtgui.predict(project))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--onnx-pictures", type=int, default=300)
    parser.add_argument("--shared", type=Path, default=SHARED)
    arguments = parser.parse_args()
    data = arguments.shared.absolute() / "data" / "shop"
    truth = {Path(row["image"]).name: row["labels"] for row in read_rows(data / "test.csv")}
    names = sorted(truth)
    files = [data / "images" / name for name in names]
    queries = [row for row in read_rows(data / "queries.csv") if row["kind"] == "names"]
    sentences = [query["query"] for query in queries]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        work = Path(scratch)
        projects = export(data, work)
        model = dtgui.load_metric("shop.npz")
        labels = best_labels(model.label(files))
        later = best_labels(dtgui.load_metric("later.npz").label(files))
        scores = model.embed_queries(sentences) @ model.embed_for_search(files).T
        print(f"Labelled right: {np.mean([labels[one] == truth[one] for one in names]):.3f}")
        equal = np.mean([later[one] == projects[one] for one in projects])
        print(f"Equal to the project's: {equal:.3f}")
        print(f"Mean AP of the names: {mean_ap(scores, queries, names):.3f}", flush=True)

        some = np.unique(np.linspace(0, len(files) - 1, arguments.onnx_pictures).astype(int))
        (work / "products").mkdir()
        for row in some:
            shutil.copy(files[row], "products")
        code = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[-1]
        with contextlib.redirect_stdout(io.StringIO()):
            exec(code, program := {})
        group, seen, few = (
            model.manifest["groups"][0],
            program["seen"],
            [names[row] for row in some],
        )
        best = [group["categories"][one[f"confidences_{group['name']}"].argmax()] for one in seen]
        agreed = np.mean([label == labels[name] for label, name in zip(best, few, strict=True)])
        asked = np.vstack([program["query_vector"](one) for one in sentences])
        theirs = mean_ap(asked @ np.array([one["search_vector"] for one in seen]).T, queries, few)
        print(f"ONNX, on {len(few)} pictures: {agreed:.3f} of the labels agree with Python's")
        print(f"Mean AP there: {theirs:.3f}; Python's {mean_ap(scores[:, some], queries, few):.3f}")
        print(
            *(f"{one.name} {one.stat().st_size / 1e6:.0f} MB" for one in work.glob("shop.*")),
            sep=", ",
        )


if __name__ == "__main__":
    main()
