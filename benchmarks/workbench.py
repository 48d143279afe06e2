"""Search by words and suggestions, on ucm's test images, whose texts the project never gets.

Run: python benchmarks/workbench.py [--features classic] [--shared FOLDER]
"""

import argparse
import random
import re
import tempfile
from pathlib import Path
from statistics import fmean

from quality import SHARED, read_rows

import dtgui
from dtgui.project.content.categories import add_category, delete_category
from dtgui.project.content.edits import add_label, remove_images
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.registry import list_runs
from dtgui.sources.writing import write_csv
from dtgui.workflow.curation.suggestions import suggest
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.finder import Finder
from dtgui.workflow.search.search_query import SearchQuery

EXAMPLES, SUGGESTED, DRAWS = 5, 20, 3


def phrase_for(category: str, captions: str) -> str | None:
    """The category's name as the captions spell it, such as "tennis court", if they do."""
    letters = re.sub(r"[^a-z]", "", category.lower())
    found = re.search(rf"\b{' ?'.join(letters)}\b", captions)
    return found and found.group()


def suggestion_share(index: VectorIndex, truth: dict[int, str]) -> float:
    project, shares = index.project, []
    for name in sorted(set(truth.values())):
        samples = [image for image, label in truth.items() if label == name]
        for draw in range(DRAWS):
            category = add_category(project, name)
            add_label(project, random.Random(draw).sample(samples, EXAMPLES), category)
            shares.append(
                fmean(truth[hit.id] == name for hit in suggest(index, category, SUGGESTED))
            )
            delete_category(project, category)
    return fmean(shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", default="classic")
    parser.add_argument("--shared", type=Path, default=SHARED)
    arguments = parser.parse_args()
    data = arguments.shared.resolve() / "data" / "ucm"
    train, test = read_rows(data / "train.csv"), read_rows(data / "test.csv")
    with (
        tempfile.TemporaryDirectory() as scratch,
        dtgui.Project(Path(scratch, "p"), "create") as project,
    ):
        rows = [(data / row["image"], row["text"], "train") for row in train]
        rows += [(data / row["image"], "", "test") for row in test]
        write_csv(Path(scratch, "pairs.csv"), ("image", "text", "split"), rows)
        dtgui.import_sources(project, [Path(scratch, "pairs.csv")])
        learned = dtgui.train(project, dtgui.Recipe(features=arguments.features))
        indexes, labels = (
            IndexCache(project),
            {Path(row["image"]).name: row["labels"] for row in test},
        )
        names = {one.id: Path(one.path).name for one in indexes.samples()}
        truth = {image: labels[name] for image, name in names.items() if name in labels}
        remove_images(project, [image for image in names if image not in truth])
        finder, captions = (
            Finder(indexes.of(learned)),
            " ".join(row["text"] for row in train).lower(),
        )
        precisions = {}
        for category in sorted(set(truth.values())):
            if phrase := phrase_for(category, captions):
                hits = finder.find(SearchQuery(phrase)).hits(10)
                precisions[phrase] = fmean(truth[hit.id] == category for hit in hits)
        print(f"Search by words: precision at 10 is {fmean(precisions.values()):.3f} over")
        print(", ".join(f"{phrase} {value:.1f}" for phrase, value in precisions.items()))
        for metric in (baseline_of(list_runs(project), learned), learned):
            share = suggestion_share(indexes.of(metric), truth)
            print(f"{metric.title}: {share:.3f} of the first {SUGGESTED} suggestions are right")


if __name__ == "__main__":
    main()
