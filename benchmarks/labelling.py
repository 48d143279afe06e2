"""Filling in labels and keywords, on test images whose texts and labels the project never gets.

    python benchmarks/labelling.py WORK [--sets ucm shop] [--only right checks] [--draws 10]

Each set's project is kept in the folder WORK, so that its features are extracted once. The true
labels stand in for the person who checks and answers.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import harmonic_mean

import numpy as np
from quality import SETS, SHARED, read_rows
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import dtgui
from dtgui.project.content import edits, predictions
from dtgui.project.content.categories import delete_group, list_categories
from dtgui.project.content.label_groups import choose_group, list_groups
from dtgui.project.content.predictions import Verdict
from dtgui.project.content.scope import Scope
from dtgui.project.runs.choice import choose_run
from dtgui.sources.writing import write_csv
from dtgui.workflow.curation.predicting.groups import GroupModel, PredictionPreview, Predictor
from dtgui.workflow.curation.predicting.keywords import KEYWORDS_EACH, KeywordProposer
from dtgui.workflow.curation.predicting.proposals import Predictions
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.scorer import scorer_of

EXAMPLES, EXAMPLE_DRAWS, CHECKS, SURE = 5, 3, 96, 0.95
SLIDER = (0, 0.5, 0.8)  # where the range is tested, beside where 95% are promised
ANSWERS, REFIT_EVERY = (0, 50, 100, 200), 5
NO_EXAMPLES = np.empty((0, 2), int)


class Collection:
    """A set as a project: the training half with its texts, and the test half with nothing."""

    def __init__(self, project: dtgui.Project, data: Path, draws: int) -> None:
        self.project, self.data, self.name, self.draws = project, data, data.name, draws
        if not dtgui.list_runs(project):
            rows = [(data / r["image"], r["text"], "train") for r in read_rows(data / "train.csv")]
            rows += [(data / r["image"], "", "test") for r in read_rows(data / "test.csv")]
            write_csv(table := project.folder.with_suffix(".csv"), ("image", "text", "split"), rows)
            dtgui.import_sources(project, [table])
            dtgui.train(project, dtgui.Recipe(features="siglip2"))
        indexes = IndexCache(project)
        self.runs = {"DT": choose_run(project, "dt-cos"), "ED": choose_run(project, "ed")}
        self.predictors = {method: Predictor(indexes) for method in self.runs}
        self.index = indexes.of(self.runs["ED"])
        self.features = self.index.features(np.arange(len(self.index.ids)))
        self.test = ~self.index.samples.has_text
        self.scope = Scope.of(self.index.ids[self.test].tolist())
        self.judge_by("pairs.csv", "labels")
        self.has_names = self.name != "corel5k"  # whose categories are the numbers of CDs

    def column(self, table: str, name: str) -> list[str]:
        cells = {Path(row["image"]).name: row[name] for row in read_rows(self.data / table)}
        return [cells[Path(path).name] for path in self.index.samples.paths]

    def judge_by(self, table: str, name: str) -> None:
        own = [cell.split(";") for cell in self.column(table, name)]
        self.names = sorted({label for labels in own for label in labels} - {""})
        self.truth = np.array([[label in labels for label in self.names] for labels in own])

    def examples(self, names: Sequence[str], count: int, seed: int) -> np.ndarray:
        """Rows of the test half, each with its column. Half of a small category is left to test."""
        rng, pairs = np.random.default_rng(seed), {}
        for column in map(self.names.index, names):
            rows = rng.permutation(np.flatnonzero(self.test & self.truth[:, column]))
            pairs |= dict.fromkeys(rows[: min(count, len(rows) // 2)], column)
        return np.array(list(pairs.items()), int).reshape(-1, 2)

    def albums(self, seed: int) -> np.ndarray:
        """As alike as one album: the third of a category that is nearest to one of its images.

        One category gets such examples or, where the names mean nothing, each does.
        """
        rng, pairs = np.random.default_rng(seed), []
        largest = np.argsort(-self.truth[self.test].sum(axis=0), kind="stable")
        for column in [largest[seed % 5]] if self.has_names else largest:
            rows = np.flatnonzero(self.test & self.truth[:, column])
            nearest = np.argsort(-self.features[rows] @ self.features[rng.choice(rows)])
            pairs += [(row, column) for row in rows[nearest[: len(rows) // 3]]]
        return np.array(pairs)

    @contextmanager
    def labelled(
        self, names: Sequence[str], examples: np.ndarray = NO_EXAMPLES, multiple: bool = False
    ) -> Iterator[dict[str, int]]:
        project = self.project
        predictions.add_categories(project, "truth", names, multiple)
        categories = {one.name: one.id for one in list_categories(project)}
        for column in set(examples[:, 1]):
            ids = self.index.ids[examples[examples[:, 1] == column, 0]]
            edits.add_label(project, ids.tolist(), categories[self.names[column]])
        try:
            yield categories
        finally:
            delete_group(project, *list_groups(project))

    def model(self, method: str = "DT") -> GroupModel:
        return self.predictors[method].model(self.runs[method], choose_group(self.project))

    def is_right(self, image: int, label: str) -> bool:
        return bool(self.truth[self.index.ids.searchsorted(image), self.names.index(label)])

    def judged(self, found: Predictions) -> np.ndarray:
        return np.array([self.is_right(one.image, one.label) for one in found], bool)

    def check(self, seed: int) -> None:
        sample = self.model().draw(self.scope, CHECKS, seed)
        verdicts = [
            Verdict(image, label, self.is_right(image, label)) for image, label, _ in sample.labels
        ]
        predictions.store_checks(self.project, sample.target, verdicts, [sample])

    def rival(self, examples: np.ndarray) -> float:
        """Zero-shot or, given examples, logistic regression on the standardised features."""
        rows, features = np.setdiff1d(np.flatnonzero(self.test), examples[:, 0]), self.features
        if len(examples):
            features = (features - features.mean(axis=0)) / features.std(axis=0)
            fitted = LogisticRegression(max_iter=500).fit(features[examples[:, 0]], examples[:, 1])
            return self.truth[rows, fitted.predict(features[rows])].mean()
        cosines = features[rows] @ scorer_of(self.index).phrase_vectors(self.names).T
        return self.truth[rows, cosines.argmax(axis=1)].mean()


def right(one: Collection) -> Iterator[list[str]]:
    """Set | Given | Rival | ED | DT"""
    for given, count in [("names", 0), ("5 examples", EXAMPLES)][not one.has_names :]:
        shares = []
        for seed in range(EXAMPLE_DRAWS if count else 1):
            with one.labelled(one.names, examples := one.examples(one.names, count, seed)):
                found = (one.model(method).predict(one.scope) for method in ("ED", "DT"))
                shares.append([one.rival(examples), *(one.judged(each).mean() for each in found)])
        yield [given, *(f"{share:.3f}" for share in np.mean(shares, axis=0))]


def checks(one: Collection) -> Iterator[list[str]]:
    """Set | Given | Unchecked: 95% sure | Right | Checked: accepted | Right | Range holds"""
    count = 0 if one.has_names else EXAMPLES
    for given in ("names" if one.has_names else "5 examples", "a quarter missing", "an album"):
        before, after, held = [], [], []
        for seed in range(one.draws):
            missing = one.names[seed % 4 :: 4] if "missing" in given else ()
            names = [name for name in one.names if name not in missing]
            examples = one.albums(seed) if "album" in given else one.examples(names, count, seed)
            with one.labelled(names, examples):
                before.append(_accepted(one, one.model().predict(one.scope)))
                one.check(seed)
                after.append(_accepted(one, found := one.model().predict(one.scope)))
            for least in (found.confidence_for(SURE), *SLIDER):
                if accuracy := (taken := found.at_least(least)).accuracy:
                    low, high = np.floor(100 * accuracy.low), np.ceil(100 * accuracy.high)
                    held.append(low <= 100 * one.judged(taken).mean() <= high)
        yield [given, *_pooled(before), *_pooled(after), f"{np.mean(held):.2f}"]


def _accepted(one: Collection, found: Predictions) -> tuple[int, int, int]:
    """Of the open images: all, those that accepting at 95% takes, and the right ones."""
    taken = found.at_least(found.confidence_for(SURE))
    return found.image_count, len(taken), one.judged(taken).sum()


def _pooled(draws: list[tuple[int, int, int]]) -> list[str]:
    images, taken, hits = np.sum(draws, axis=0)
    return [f"{taken / images:.2f}", f"{hits / taken:.3f}" if taken else ""]


def themes(one: Collection) -> Iterator[list[str]]:
    """Set | Kind | Theme | Found at 0.5 | Right | Found after confirming those of 0.8"""
    if one.name != "corel5k":
        return
    one.judge_by("themes.csv", "themes")

    def labels_of(found: Predictions) -> np.ndarray:
        given, columns = np.zeros_like(one.truth), [one.names.index(each.label) for each in found]
        given[one.index.ids.searchsorted(found.images), columns] = True
        return given

    for multiple in (False, True):
        with one.labelled(one.names, multiple=multiple):
            found = one.model().predict(one.scope)
            found.at_least(0.8).store(one.project)
            predictions.confirm_predictions(one.project)
            later = labels_of(one.model().predict(one.scope).at_least(0.5))
        given, truth = labels_of(found.at_least(0.5)), one.truth & one.test[:, None]
        later |= labels_of(found.at_least(0.8))
        for name, columns in [*zip(one.names, range(len(one.names)), strict=True), ("all", ...)]:
            has, got, gets = truth[:, columns], given[:, columns], later[:, columns]
            shares = (f"{share.mean():.2f}" for share in (got[has], has[got], gets[has]))
            yield ["several labels" if multiple else "one label", name, *shares]


def queue(one: Collection) -> Iterator[list[str]]:
    """Set | Order | After 0 answers | 50 | 100 | 200 | CPU seconds to follow an answer"""
    for order in ("queue", "random"):
        curve, seconds = _answering(one, order)
        yield [order, *(f"{share:.3f}" for share in curve), f"{seconds:.2f}"]


def _answering(one: Collection, order: str) -> tuple[list[float], float]:
    """The share of the test half that is right, by prediction or by answer, as yes and no come."""
    start, curve, seconds = one.examples(one.names, not one.has_names, 0), [], []
    chance, current = np.random.default_rng(0).permutation(one.scope.images).tolist(), None
    with one.labelled(one.names, start) as categories:
        names = {category: name for name, category in categories.items()}
        for answers in range(0, ANSWERS[-1] + 1, REFIT_EVERY):
            started = time.process_time()
            preview = PredictionPreview.of(one.model(), one.scope)
            seconds.append(time.process_time() - started)
            if answers in ANSWERS:
                wrong = (~one.judged(preview.predictions)).sum()
                curve.append(1 - wrong / (len(chance) - len(start)))
            waiting = iter(preview.queue if order == "queue" else chance)
            waiting = (image for image in waiting if image in preview and image != current)
            for _ in range(REFIT_EVERY):
                if current is None:  # as in the window, a “no” brings up the next likeliest
                    current = next(waiting)
                    candidates = list(preview.candidates(current, 5))
                if one.is_right(current, names[asked := candidates.pop(0)]):
                    predictions.answer_yes(one.project, current, asked)
                    candidates = []
                else:
                    predictions.answer_no(one.project, current, [asked])
                current = current if candidates else None
    return curve, float(np.median(seconds))


def keywords(one: Collection) -> Iterator[list[str]]:
    """Set | Method | Precision per word | Recall per word | F1 | Proposals that are right"""
    if one.name != "corel5k":
        return
    texts = one.column("pairs.csv", "text")
    words = sorted({word for text in np.array(texts)[~one.test] for word in text.split()})
    has = np.array([np.isin(words, text.split()) for text in texts])
    points = normalize(one.features - one.features[~one.test].mean(axis=0))
    ridge = KernelRidge(alpha=0.3, kernel="rbf", gamma=1).fit(points[~one.test], has[~one.test])
    for rival, scores in (
        ("Zero-shot", one.features @ scorer_of(one.index).phrase_vectors(words).T),
        ("Kernel ridge", ridge.predict(points)),
    ):
        given = scores >= np.sort(scores)[:, [-KEYWORDS_EACH]]
        yield [rival, *_per_word(given[one.test], has[one.test])]
    found = KeywordProposer(one.index).predict()
    named = np.array([each.label for each in found])[:, None] == np.array(words)
    np.logical_or.at(given := np.zeros_like(has), one.index.ids.searchsorted(found.images), named)
    yield ["dtgui", *_per_word(given[one.test], has[one.test])]


def _per_word(given: np.ndarray, has: np.ndarray) -> list[str]:
    """Over every training word that a test image has. One that is never proposed counts as 0."""
    share_right = has[given].mean()
    given, has = given[:, has.any(axis=0)], has[:, has.any(axis=0)]
    hits = (given & has).sum(axis=0)
    precision, recall = ((hits / np.maximum(one.sum(axis=0), 1)).mean() for one in (given, has))
    figures = (precision, recall, harmonic_mean([precision, recall]), share_right)
    return [f"{one:.3f}" for one in figures]


TABLES = {table.__name__: table for table in (right, checks, themes, queue, keywords)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--draws", type=int, default=24, help="of the checks")
    parser.add_argument("--shared", type=Path, default=SHARED)
    arguments = parser.parse_args()
    for table in map(TABLES.__getitem__, arguments.only):
        header = table.__doc__ or ""
        print(f"\n| {header} |\n" + "|---" * (header.count("|") + 1) + "|")
        for name in arguments.sets:
            with dtgui.Project(arguments.work / name, "create") as project:
                data = arguments.shared.resolve() / "data" / name
                for cells in table(Collection(project, data, arguments.draws)):
                    print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
