"""Filling in labels and keywords, on test images whose texts and labels the project never gets.

    python benchmarks/labelling.py WORK [--sets ucm shop] [--only right open queue keywords]

Each set's project is kept in the folder WORK, so that its features are extracted once.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import harmonic_mean

import numpy as np
from quality import SHARED, read_rows
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import dtgui
from dtgui.progress import silent
from dtgui.project.content import edits, predictions
from dtgui.project.content.categories import delete_group, list_categories
from dtgui.project.content.label_groups import choose_group, list_groups
from dtgui.project.runs.choice import choose_run
from dtgui.sources.writing import write_csv
from dtgui.workflow.curation.predicting.group_model import GroupModel
from dtgui.workflow.curation.predicting.keywords import KEYWORDS_EACH, predict_keywords
from dtgui.workflow.curation.predicting.labeller import Labeller
from dtgui.workflow.curation.predicting.outlook import Outlook
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.scorer import scorer_of

SETS = ("ucm", "shop", "corel5k", "biology")
EXAMPLES, DRAWS, SURE = 5, 3, 0.95
SLIDER = (0, 0.5, 0.8, 0.9, 0.95)
FEWEST_ACCEPTED = 100  # with fewer, chance alone moves the share right by more than three points
ANSWERS, REFIT_EVERY = (0, 25, 50, 100, 200), 5


class Collection:
    """A set as a project: the training half with its texts, and the test half with nothing."""

    def __init__(self, project: dtgui.Project, data: Path) -> None:
        self.project, self.name = project, data.name
        if not dtgui.list_runs(project):
            rows = [(data / r["image"], r["text"], "train") for r in read_rows(data / "train.csv")]
            rows += [(data / r["image"], "", "test") for r in read_rows(data / "test.csv")]
            write_csv(table := project.folder.with_suffix(".csv"), ("image", "text", "split"), rows)
            dtgui.import_sources(project, [table])
            dtgui.train(project, dtgui.Recipe(features="siglip2"))
        indexes = IndexCache(project)
        self.runs = {"DT": choose_run(project, "dt-cos"), "ED": choose_run(project, "ed")}
        self.labellers = {method: Labeller(indexes) for method in self.runs}
        self.index = indexes.of(self.runs["ED"])
        pairs = {Path(row["image"]).name: row for row in read_rows(data / "pairs.csv")}
        own = [pairs[Path(sample.path).name] for sample in self.index.samples]
        self.truth, self.texts = np.array([row["labels"] for row in own]), [r["text"] for r in own]
        self.test = np.array([not sample.text for sample in self.index.samples])
        self.names = sorted(set(self.truth.tolist()))

    def draw(self, names: Sequence[str], count: int, seed: int, test: bool) -> np.ndarray:
        """Rows of examples, from the test half or from the training half."""
        rng, side = np.random.default_rng(seed), self.test == test
        members = (np.flatnonzero(side & (self.truth == name)) for name in names)
        return np.concatenate([rng.permutation(rows)[:count] for rows in members])

    @contextmanager
    def labelled(self, names: Sequence[str], examples: np.ndarray) -> Iterator[dict[str, int]]:
        project = self.project
        for group in list_groups(project):
            delete_group(project, group)
        predictions.add_categories(project, "truth", names)
        categories = {one.name: one.id for one in list_categories(project)}
        for name in set(self.truth[examples].tolist()):
            rows = examples[self.truth[examples] == name]
            edits.add_label(project, self.index.ids[rows].tolist(), categories[name])
        yield categories

    def model(self, method: str) -> GroupModel:
        return self.labellers[method].model(self.runs[method], choose_group(self.project))

    def judged(self, model: GroupModel, rows: np.ndarray) -> np.ndarray:
        """For each row: the best label's confidence, whether it is right, and whether any is."""
        confidences = model.confidences(rows, recall=True)
        right = np.array(model.names)[confidences.argmax(axis=1)] == self.truth[rows]
        return np.array([confidences.max(axis=1), right, np.isin(self.truth[rows], model.names)])

    def rest(self, examples: np.ndarray) -> np.ndarray:
        return np.setdiff1d(np.flatnonzero(self.test), examples)

    def baseline(self, examples: np.ndarray) -> float:
        """Zero-shot or, given examples, logistic regression on the standardised features."""
        rows = self.rest(examples)
        features = self.index.vectors(np.arange(len(self.test)))
        if len(examples):
            features = (features - features.mean(axis=0)) / features.std(axis=0)
            fitted = LogisticRegression(max_iter=500).fit(features[examples], self.truth[examples])
            return fitted.score(features[rows], self.truth[rows])
        cosines = features[rows] @ scorer_of(self.index).phrase_vectors(self.names, silent).T
        return (np.array(self.names)[cosines.argmax(axis=1)] == self.truth[rows]).mean()


def honesty(sure: np.ndarray, right: np.ndarray) -> list[str]:
    """The share called sure, how much of that is right, and the slider's largest error."""
    accepted = [sure >= least for least in SLIDER if (sure >= least).sum() >= FEWEST_ACCEPTED]
    error = max(((sure[kept] - right[kept]).mean() for kept in accepted), key=abs)
    among_sure = f"{right[sure >= SURE].mean():.3f}" if (sure >= SURE).any() else ""
    return [f"{(sure >= SURE).mean():.2f}", among_sure, f"{100 * error:+.1f}"]


def right(one: Collection) -> Iterator[list[str]]:
    """Set | Given | Baseline | ED | DT | DT: 95% sure | Right among those | Slider's error"""
    cases = [("names", 0, True), ("5 examples", EXAMPLES, True), ("5 trained on", EXAMPLES, False)]
    for given, count, test in cases[one.name == "corel5k" :]:  # whose names mean nothing
        found: dict[str, list[np.ndarray]] = {"ED": [], "DT": []}
        baselines = []
        for seed in range(DRAWS if count else 1):
            examples = one.draw(one.names, count, seed, test)
            baselines.append(one.baseline(examples))
            with one.labelled(one.names, examples):
                for method, results in found.items():
                    results.append(one.judged(one.model(method), one.rest(examples)))
        ed, dt = map(np.hstack, found.values())
        shares = (f"{np.mean(values):.3f}" for values in (baselines, ed[1], dt[1]))
        yield [given, *shares, *honesty(dt[0], dt[1])]


def open_set(one: Collection) -> Iterator[list[str]]:
    """Set | Given, for 3/4 of the categories | 95% sure: named | Unnamed | Right among the sure"""
    for given, count in [("names", 0), ("5 examples", EXAMPLES)][one.name == "corel5k" :]:
        results = []
        for quarter in range(4):
            names = [name for at, name in enumerate(one.names) if at % 4 != quarter]
            with one.labelled(names, examples := one.draw(names, count, quarter, test=True)):
                results.append(one.judged(one.model("DT"), one.rest(examples)))
        sure, is_right, named = np.hstack(results)
        shares = (f"{(sure[named == kind] >= SURE).mean():.2f}" for kind in (True, False))
        yield [given, *shares, honesty(sure, is_right)[1]]


def queue(one: Collection) -> Iterator[list[str]]:
    """Set | Order | After 0 answers | 25 | 50 | 100 | 200 | CPU seconds to follow an answer"""
    for order in ("queue", "random"):
        curves, seconds = zip(*(_answering(one, order, seed) for seed in range(2)), strict=True)
        yield [order, *(f"{one:.3f}" for one in np.mean(curves, axis=0)), f"{max(seconds):.2f}"]


def _answering(one: Collection, order: str, seed: int) -> tuple[list[float], float]:
    """The share of the test half that is right, by prediction or by answer, as yes and no come."""
    start = one.draw(one.names, one.name == "corel5k", seed, test=False)
    rng, rows, curve, seconds = np.random.default_rng(seed), one.rest(start), [], []
    row_of = {image: row for row, image in enumerate(one.index.ids.tolist())}
    chance, current = rng.permutation(one.index.ids[rows]).tolist(), None
    with one.labelled(one.names, start) as categories:
        for answers in range(0, ANSWERS[-1] + 1, REFIT_EVERY):
            started = time.process_time()
            outlook = Outlook.of(model := one.model("DT"))
            seconds.append(time.process_time() - started)
            if answers in ANSWERS:
                curve.append(np.where(model.open[rows], one.judged(model, rows)[1], 1).mean())
            waiting = (image for image in (outlook.queue if order == "queue" else chance))
            waiting = (i for i in waiting if one.test[row_of[i]] and i in outlook and i != current)
            for _ in range(REFIT_EVERY):
                if current is None:  # as in the window, a “no” brings up the next likeliest
                    current = next(waiting)
                    candidates = list(outlook.candidates(current, 5))
                if (asked := candidates.pop(0)) == categories[one.truth[row_of[current]]]:
                    predictions.answer_yes(one.project, current, asked)
                    candidates = []
                else:
                    predictions.answer_no(one.project, current, [asked])
                current = current if candidates else None
    return curve, float(np.median(seconds))


def keywords(one: Collection) -> Iterator[list[str]]:
    """Set | Method | Precision per word | Recall per word | F1 | Slider's error"""
    if one.name != "corel5k":
        return
    words = sorted({word for text in np.array(one.texts)[~one.test] for word in text.split()})
    has = np.array([np.isin(words, text.split()) for text in one.texts])
    features = one.index.vectors(np.arange(len(has)))
    towards = scorer_of(one.index).phrase_vectors(words, silent)
    points = normalize(features - features[~one.test].mean(axis=0))
    ridge = KernelRidge(alpha=0.3, kernel="rbf", gamma=1).fit(points[~one.test], has[~one.test])
    for rival, scores in (
        ("Zero-shot", features @ towards.T),
        ("Kernel ridge", ridge.predict(points)),
    ):
        given = scores >= np.sort(scores)[:, [-KEYWORDS_EACH]]
        yield [rival, *_per_word(given[one.test], has[one.test]), ""]
    for method in ("ED", "DT"):
        found = predict_keywords(one.labellers[method].views(one.runs[method]))
        rows = np.searchsorted(one.index.ids, found.images)
        named = np.array([each.label for each in found])[:, None] == np.array(words)
        np.logical_or.at(given := np.zeros_like(has), rows, named)
        error = honesty(found.confidences, (named & has[rows]).any(axis=1))[2]
        yield [method, *_per_word(given[one.test], has[one.test]), error]


def _per_word(given: np.ndarray, has: np.ndarray) -> list[str]:
    """Over every training word that a test image has. One that is never proposed counts as 0."""
    given, has = given[:, has.any(axis=0)], has[:, has.any(axis=0)]
    hits = (given & has).sum(axis=0)
    precision, recall = ((hits / np.maximum(one.sum(axis=0), 1)).mean() for one in (given, has))
    return [f"{one:.3f}" for one in (precision, recall, harmonic_mean([precision, recall]))]


TABLES = {"right": right, "open": open_set, "queue": queue, "keywords": keywords}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--shared", type=Path, default=SHARED)
    arguments = parser.parse_args()
    for table in map(TABLES.__getitem__, arguments.only):
        header = table.__doc__ or ""
        print(f"\n| {header} |\n" + "|---" * (header.count("|") + 1) + "|")
        for name in arguments.sets:
            with dtgui.Project(arguments.work / name, "create") as project:
                for cells in table(Collection(project, arguments.shared.resolve() / "data" / name)):
                    print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
