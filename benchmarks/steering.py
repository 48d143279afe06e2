"""How far learning from a label group moves the neighbours, on shop's held-out products.

Run: python benchmarks/steering.py [--features siglip2] [--work FOLDER] [--shared FOLDER]
Each figure is the share of a product's ten nearest that have its colour, or its type.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from quality import SHARED, read_rows
from sklearn.neighbors import NearestNeighbors

import dtgui
from dtgui.project.content.split import set_held_out_share
from dtgui.sources.record import Columns, Options
from dtgui.workflow.index.index_cache import IndexCache

GROUPS = ("colour", "type")
RECIPES = {
    "Nothing (ED)": {"method": "ed"},
    "Text": {},
    "Colour": {"learn_from": {"colour": 1}},
    "Text and colour, equally": {"learn_from": {"text": 1, "colour": 1}},
}


def shares(
    project: dtgui.Project, run: dtgui.Run, fields: dict[str, dict[str, str]]
) -> list[float]:
    index = IndexCache(project).of(run)
    rows = np.flatnonzero(index.held_out & ~index.seen)
    nearest = NearestNeighbors(n_neighbors=10).fit(index.vectors(rows)).kneighbors()[1]
    products = [fields[Path(index.samples[row].path).name] for row in rows]
    values = (np.array([product[group] for product in products]) for group in GROUPS)
    return [float((own[nearest] == own[:, None]).mean()) for own in values]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", default="siglip2")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--shared", type=Path, default=SHARED)
    arguments = parser.parse_args()
    data = arguments.shared / "data" / "shop"
    fields = {Path(row["image"]).name: row for row in read_rows(data / "fields.csv")}
    with (
        tempfile.TemporaryDirectory() as scratch,
        dtgui.Project((arguments.work or Path(scratch)) / "shop", "create") as project,
    ):
        set_held_out_share(
            project, 0
        )  # the test images have labels and no text, which holds them out
        dtgui.import_sources(project, [data / "train.csv", data / "test.csv"])
        columns = Columns(text=(), labels=GROUPS)
        dtgui.import_sources(project, data / "fields.csv", Options(columns=columns))
        print("| Learned from | Colour | Type |\n|---|---|---|")
        for title, asked in RECIPES.items():
            run = dtgui.train(project, dtgui.Recipe(arguments.features, **asked))
            print("|", title, *(f"| {share:.3f}" for share in shares(project, run, fields)), "|")


if __name__ == "__main__":
    main()
