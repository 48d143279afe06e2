"""Answering a query: first the images that say what was typed, then those that look like it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path

import numpy as np

from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError, ImageSource, load_image
from dtgui.progress import Progress, silent
from dtgui.project.content.choosing import by_what_they_share
from dtgui.project.content.conditions import TAKEN, Cell, Condition
from dtgui.project.content.files import hash_of
from dtgui.project.content.scope import EVERYTHING, Order, Scope, scope_ids
from dtgui.project.content.words import Names, ids_saying, list_names
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.scoring.relevance import MATCH, put_first
from dtgui.wording import quoted
from dtgui.workflow.index.vector_index import VectorIndex, nearest_images
from dtgui.workflow.search.looks import Looks
from dtgui.workflow.search.query import Example, Query, Ranking, Region
from dtgui.workflow.search.scorer import scorer_of
from dtgui.workflow.search.sentence import Filter, Sentence, read_sentence

GONE = "That image is missing from disk, or no longer in the project."

_REGION_SOURCE_SIDE = 2048  # pixels of the image that a box is cut from
_NO_IDS = np.empty(0, int)


class UnknownWords(DtguiError):
    """No image says the words, the run has no general model, and its training texts lack them."""


def rank(index: VectorIndex, query: Query, count: int, progress: Progress = silent) -> Ranking:
    """One query's best `count` images, at the least."""
    return Searcher(index.project, progress).rank(index, query, count)


class Searcher:
    """Answers any number of queries about a project that does not change meanwhile."""

    def __init__(self, project: Project, progress: Progress = silent) -> None:
        self._project, self._progress = project, progress
        self._scopes: dict[Scope, np.ndarray] = {}

    def read(self, query: Query) -> Sentence:
        query.check()
        if not query.text:
            return Sentence("", ())
        names = self._names if query.reads_texts else replace(self._names, categories=[])
        return read_sentence(storable(query.text), names)

    def rank(
        self, index: VectorIndex | None, query: Query, count: int = 0, every_match: bool = False
    ) -> Ranking:
        """The best `count` images at the least, or `every_match` and that many more.

        Without an index, only the images' own words and facts are searched.
        """
        sentence = self.read(query)
        query = replace(query, scope=self._alike(index, query)) if query.same else query
        passing = self._passing(query, sentence.filters)
        if index is not None and query.by_distance:
            return self._nearest(index, query, passing, count)
        barred = self._saying_any(query, sentence.excluded)
        sure = _without(self._sure(query, sentence, passing), barred)
        ids, values, searched, unknown = _NO_IDS, np.zeros(0), 0, list[str]()
        if index and len(index.ids) and (sentence.phrases or query.like or query.unlike):
            looks, own = self._looks(index, query, sentence)
            unfound = sentence.excluded if len(sure) else sentence.phrases
            unknown = scorer_of(index).unknown_words(" ".join(unfound))
            if not (looks.understood or len(sure)):
                raise _nothing_to_go_by(sentence, unknown)
            allowed = self._allowed(index, query, passing, own)
            rows, values, unwanted = looks.relevance(
                allowed, index.rows_of(sure), count, every_match
            )
            ids, searched = index.ids[rows], int(np.count_nonzero(allowed))
            sure = _without(sure, np.r_[index.ids[own], ids[unwanted]])
            values[np.isin(ids, barred)] *= MATCH
        unscored = _without(sure, ids)
        ids, values = np.r_[ids, unscored], np.r_[values, np.zeros(len(unscored))]
        put_first(values, np.isin(ids, sure))
        counts = max(searched, len(ids)), int(np.count_nonzero(values >= MATCH)), len(sure)
        return Ranking(ids, values, *counts, sentence.filters, tuple(unknown))

    def _alike(self, index: VectorIndex | None, query: Query) -> Scope:
        """The part of the scope that shares what it must with the examples."""
        images = [one.image if isinstance(one, Region) else one for one in query.like]
        rows, outside = split_examples(index, images) if index else (_NO_IDS, [])
        names = quoted(query.same)
        if index is None or outside or not len(rows):
            raise DtguiError(
                f"To find images with the same {names}, search by one of the project's own."
            )
        shared, *others = by_what_they_share(self._project, index.ids[rows].tolist(), query.same)
        if others:
            raise DtguiError(f"The examples differ in {names}, so no image can share it with all.")
        return query.scope.narrowed(*shared)

    def _nearest(
        self, index: VectorIndex, query: Query, passing: np.ndarray | None, count: int
    ) -> Ranking:
        vector, own = mean_vector(index, query.like, self._progress)
        if vector is None:
            raise DtguiError(GONE)
        allowed = self._allowed(index, query, passing, own)
        rows, distances = nearest_images(index, vector, count, allowed, self._progress)
        return Ranking(index.ids[rows], distances, int(allowed.sum()), by_distance=True)

    def _looks(
        self, index: VectorIndex, query: Query, sentence: Sentence
    ) -> tuple[Looks, np.ndarray]:
        """With the rows of the query's own examples."""
        like, liked = mean_vector(index, query.like, self._progress)
        unlike, unliked = mean_vector(index, query.unlike, self._progress)
        looks = Looks(index, sentence.wanted, sentence.excluded, like, unlike, self._progress)
        return looks, np.r_[liked, unliked]

    def _allowed(
        self, index: VectorIndex, query: Query, passing: np.ndarray | None, own: np.ndarray
    ) -> np.ndarray:
        allowed = np.ones(len(index.ids), bool) if passing is None else np.isin(index.ids, passing)
        allowed[own] = False
        return allowed & index.held_out if query.held_out else allowed

    def _passing(self, query: Query, filters: Sequence[Filter]) -> np.ndarray | None:
        """The ids that the scope and the sentence's filters let through, or None for all.

        Two dates, two places, or two categories of a group let through the images of either.
        """
        kinds: dict[object, list[np.ndarray]] = {}
        for one in filters:
            if one.negated:
                others = (
                    replace(cell, operator="!=") for cell in one.any_of if isinstance(cell, Cell)
                )
                kinds[one] = [self._ids(Scope(conditions=tuple(others)))]
            elif one.unknown is not None:
                kinds.setdefault(one.unknown, []).extend(self._let_through(query, one, one.unknown))
        sets = [np.unique(np.concatenate(some)) for some in kinds.values()]
        sets += [] if query.scope.is_everything else [self._ids(query.scope)]
        return reduce(np.intersect1d, sets) if sets else None

    def _let_through(self, query: Query, one: Filter, lacking: Condition) -> list[np.ndarray]:
        """An image without a date or place passes if it says it. Any without a label passes."""
        found = [self._ids(Scope(conditions=(condition,))) for condition in one.any_of]
        unknown = Scope(conditions=(lacking,))
        if not isinstance(lacking, Cell):
            return [*found, self._ids(unknown), self._saying_any(query, [one.words])]
        return [*found, self._saying_any(query, [one.words], unknown)]

    def _sure(self, query: Query, sentence: Sentence, passing: np.ndarray | None) -> np.ndarray:
        """The images that say what is sought or, if nothing is, all that pass, by their dates."""
        if sentence.wanted and query.reads_texts:
            ids = ids_saying(self._project, sentence.typed, query.scope)
        elif not (sentence.wanted or query.like or query.unlike) and sentence.filters:
            listed = query.scope if passing is None else replace(query.scope, images=tuple(passing))
            ids = self._ids(listed, Order("column", TAKEN))
            ids = ids[np.isin(ids, self._ids(Scope("held_out")))] if query.held_out else ids
        else:
            return _NO_IDS
        if query.scope.show != "missing":
            ids = _without(ids, self._ids(Scope("missing")))
        return ids if passing is None else ids[np.isin(ids, passing)]

    def _saying_any(
        self, query: Query, phrases: Sequence[str], scope: Scope = EVERYTHING
    ) -> np.ndarray:
        read = phrases if query.reads_texts else ()
        found = (ids_saying(self._project, f'"{phrase}"', scope) for phrase in read)
        return np.concatenate([_NO_IDS, *found])

    def _ids(self, scope: Scope, order: Order | None = None) -> np.ndarray:
        if order or scope not in self._scopes:
            ids = scope_ids(self._project, scope, order, progress=self._progress)
            self._scopes[scope] = np.array(ids, int)
        return self._scopes[scope]

    @cached_property
    def _names(self) -> Names:
        return list_names(self._project)


def _without(ids: np.ndarray, others: np.ndarray) -> np.ndarray:
    return ids[~np.isin(ids, others)]


def _nothing_to_go_by(sentence: Sentence, unknown: Sequence[str]) -> DtguiError:
    if unknown:
        return UnknownWords(
            f"The metric does not know {quoted(unknown)}. It knows the words that occur in "
            "several training texts. The features SigLIP 2 understand any sentence."
        )
    if sentence.typed or sentence.filters:
        return UnknownWords(f"No training text has a word of “{sentence.wanted}”. Try other words.")
    return DtguiError(GONE)


# The examples of a query.


def mean_vector(
    index: VectorIndex, examples: Sequence[Example], progress: Progress
) -> tuple[np.ndarray | None, np.ndarray]:
    """Of the examples that still exist. With the rows of the project's images among them."""
    rows, outside = split_examples(index, examples)
    vectors = [index.vectors(rows, progress)]
    if outside:
        index.metric.extractor.prepare(progress)
        vectors.append(index.metric.embed(outside))
    cut_from = split_examples(index, [one.image for one in examples if isinstance(one, Region)])[0]
    return np.vstack(vectors).mean(axis=0) if len(rows) or outside else None, np.r_[rows, cut_from]


def split_examples(
    index: VectorIndex, examples: Sequence[Example]
) -> tuple[np.ndarray, list[ImageSource]]:
    """The rows of those that are in the index, which spares a network, and the others' pixels."""
    ids, outside = [], list[ImageSource]()
    for one in examples:
        if isinstance(one, Region):
            outside += _cut_out(index, one)
        elif not isinstance(one, Path | bytes):
            ids.append(one)
        elif own := _ids_of_file(index, one):
            ids += own
        else:
            outside.append(one)
    return index.rows_of(ids), outside


def _cut_out(index: VectorIndex, region: Region) -> list[ImageSource]:
    """Nothing, if its image has left the project."""
    if isinstance(region.image, Path):
        path = region.image
    elif len(rows := index.rows_of([region.image])):
        path = index.project.locate(index.samples[rows[0]].path)
    else:
        return []
    try:
        image = load_image(path, _REGION_SOURCE_SIDE)
    except ImageError as error:
        raise ImageError(f"Cannot use {path}: {error}.") from error
    left, top, right, bottom = np.multiply(region.box, image.size * 2)
    return [image.crop((int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))))]


def _ids_of_file(index: VectorIndex, source: Path | bytes) -> list[int]:
    """Of the project's image that is this very file, if there is one."""
    if isinstance(source, Path):
        with suppress(OSError):
            twins = index.samples[index.samples.hashes == hash_of(index.project, source).encode()]
            return [one.id for one in twins if source.samefile(index.project.locate(one.path))]
    return []
