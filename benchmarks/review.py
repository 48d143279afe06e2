"""What the Review page finds, on the training files alone: swapped captions and altered copies.

Run: python benchmarks/review.py {captions,copies} [--sets shop ucm] [--features siglip2]
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from quality import SHARED, read_rows
from sklearn.metrics import roc_auc_score

import dtgui
from dtgui.learners.preparation import caption_fits
from dtgui.scoring.review import caption_scores
from dtgui.workflow.curation import copies
from dtgui.workflow.index.extraction import tower_vectors
from dtgui.workflow.index.index_cache import IndexCache

SWAPPED, SCORED, OF_EACH_KIND = 0.3, 150, 20
KINDS = ("mirrored", "cropped", "mirrored and cropped")


def check_captions(project: dtgui.Project, data: Path, scratch: Path, features: str) -> None:
    """All pairs judge one another, wrong ones included. A sample of them is scored."""
    index = IndexCache(project).of(dtgui.train(project, dtgui.Recipe(features, "ed")))
    rng, own = np.random.default_rng(0), np.array([one.text for one in index.samples])
    swapped = rng.permutation(len(own))[: round(SWAPPED * len(own))]
    texts, scored = own.copy(), rng.permutation(len(own))[:SCORED]
    texts[swapped] = np.roll(own[swapped], 1)
    images = index.vectors(np.arange(len(own)))
    encoded = dtgui.TextEncoder().fit(texts.tolist()).encode(texts.tolist())
    fits = caption_fits(images, encoded, histograms=index.metric.extractor.histograms)
    middle = np.nanmedian(fits)
    scores = {"own words": np.nan_to_num(fits[scored], nan=middle)}
    if tower := index.metric.extractor.text_tower():
        read, seen = (
            tower_vectors(index.project, index.metric.extractor, texts[scored].tolist()),
            images[:, tower.columns],
        )
        scores["zero-shot"] = (read * seen[scored]).sum(axis=1)
        scores["both"] = caption_scores(fits[scored], (read, seen[scored], seen), middle)
    right = (texts == own)[scored]
    figures = (f"{name} {roc_auc_score(right, score):.3f}" for name, score in scores.items())
    print(f"{data.name}: AUROC with {(~right).sum()} of {SCORED} swapped:", ", ".join(figures))


def altered(image: Image.Image, kind: str, rng: np.random.Generator) -> Image.Image:
    if "cropped" in kind:
        kept = rng.uniform(0.6, 0.9, 2) * image.size
        corner = rng.uniform(0, image.size - kept)
        image = image.crop(tuple(np.rint([*corner, *(corner + kept)]).astype(int).tolist()))
    return ImageOps.mirror(image) if "mirrored" in kind else image


def find_copies(project: dtgui.Project, data: Path, scratch: Path, features: str) -> None:
    rng, rows = np.random.default_rng(1), read_rows(data / "train.csv")
    (folder := scratch / f"{data.name} altered").mkdir(exist_ok=True)
    made = {}
    for row, kind in zip(rng.permutation(rows), KINDS * OF_EACH_KIND, strict=False):
        original = Path(row["image"])
        with Image.open(data / original) as image:
            name = f"altered {original.stem}.jpg"
            altered(image.convert("RGB"), kind, rng).save(folder / name, quality=80)
        made[frozenset((original.name, name))] = kind
    dtgui.import_sources(project, [folder])
    run, indexes = dtgui.train(project, dtgui.Recipe(features, "ed")), IndexCache(project)
    names = {one.id: Path(one.path).name for one in indexes.samples()}
    indexes.of(run)
    started = time.process_time()
    for title, chosen in (("no run", None), (features, run)):
        links = copies.plain_copies(indexes) + copies.altered_copies(indexes, chosen)
        pairs = {frozenset((names[one.original], names[one.copy])) for one in links}
        found = Counter(made[pair] for pair in pairs & made.keys())
        print(
            f"{data.name}, {title}: of {OF_EACH_KIND} each,",
            ", ".join(f"{found[kind]} {kind}" for kind in KINDS),
            f"in {1000 * (time.process_time() - started) / len(names):.0f} CPU-ms an image;",
            f"other pairs: {sorted(map(sorted, pairs - made.keys()))}",
        )


def main() -> None:
    checks = {"captions": check_captions, "copies": find_copies}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--sets", nargs="+", default=["shop", "ucm", "biology"])
    parser.add_argument("--features", default="siglip2")
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--keep", type=Path, help="a folder for the projects and their caches")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.keep or Path(temporary)
        for name in arguments.sets:
            data = arguments.shared.resolve() / "data" / name
            with dtgui.Project(scratch / f"{name}-{arguments.check}", "create") as project:
                dtgui.import_sources(project, [data / "train.csv"])
                checks[arguments.check](project, data, scratch, arguments.features)


if __name__ == "__main__":
    main()
