"""The user's own keywords, for the images that have no words."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from dtgui.encoders.text.keywords import keyword_table
from dtgui.encoders.text.languages import AUTO, detect_language, stop_words
from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent
from dtgui.project.cache.vector_store import open_store
from dtgui.project.content.categories import list_categories
from dtgui.project.content.label_groups import keyword_group
from dtgui.project.content.predictions import Target, group_labels
from dtgui.project.project import Project
from dtgui.project.settings import setting
from dtgui.scoring.labelling.calibration import Calibration
from dtgui.scoring.labelling.keywords import FEWEST_PICTURES, KeywordModel
from dtgui.scoring.word_model import MOST_PAIRS
from dtgui.sources.record import KEYWORD_GROUP, LEVELS, label_key
from dtgui.workflow.curation.predicting.proposals import Proposer
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.scorer import scorer_of

KEYWORDS_EACH = 5
_LONGEST_LIST = 5  # words. A longer text is a caption, which counts once however many share it


class NoKeywords(DtguiError):
    def __init__(self) -> None:
        super().__init__(
            "There are no keywords to learn from. Give some images a text, or labels in a group "
            f"“{KEYWORD_GROUP}”. A word must be on two images at least."
        )


class KeywordProposer(Proposer):
    """Checks calibrate it, but teach it nothing: they give an image only some of its keywords."""

    unchecked = Calibration(1.0, 0.0, 0.97)
    usual_count, fixed_names = KEYWORDS_EACH, False

    def __init__(self, index: VectorIndex, progress: Progress = silent) -> None:
        project, samples = index.project, index.samples
        group = keyword_group(project)
        labels = group_labels(project, group_id := group.id if group else 0)
        stored = {one.id: one.name for one in list_categories(project, group_id)}
        tags: dict[int, list[str]] = {}
        known = {*zip(*labels.given, strict=True), *zip(*labels.confirmed, strict=True)}
        for image, category in sorted(known.difference(zip(*labels.checked, strict=True))):
            tags.setdefault(image, []).append(stored[category])
        tagged = np.isin(index.ids, list(tags))
        rows = _distinct(
            index, samples.first_by_content(samples.has_text | tagged, MOST_PAIRS), tags
        )
        own_tags = [tags.get(image, []) for image in index.ids[rows].tolist()]
        words, has = _vocabulary(project, samples.texts[rows].tolist(), own_tags)
        if not (has.sum(axis=0) >= FEWEST_PICTURES).any():
            raise NoKeywords
        self._model = KeywordModel(
            index.features(rows, progress),
            has,
            index.metric.extractor.histograms,
            lambda some: _read(index, [words[at] for at in some], progress),
            lambda: progress(Step("Learning the keywords")),
        )
        ids = {label_key(name): category for category, name in stored.items()}
        categories = {word: ids.get(label_key(word), 0) for word in words}
        target = Target(group.name if group else KEYWORD_GROUP, multiple=True)
        super().__init__(index, target, group_id, categories, labels, progress)
        self.unlabelled = ~(samples.has_text | tagged)
        self.open = self.unlabelled & ~np.isin(index.ids, labels.predicted[0])

    @property
    def notes(self) -> list[str]:
        if self._model.visible.any():
            return []
        return ["None of your words can be told from the pictures, so none is proposed."]

    def log_odds(self, rows: np.ndarray, count: int | None = None) -> np.ndarray:
        return self._model.log_odds(self.index.features(rows), count)

    def left_out(self, rows: np.ndarray) -> np.ndarray:
        return self.log_odds(rows)


def keywords_of(
    project: Project, texts: Sequence[str], tags: Sequence[Iterable[str]], fewest: int = 2
) -> tuple[list[str], sparse.csr_array]:
    """`keyword_table`, in the project's language."""
    language = setting(project, "language")
    language = detect_language(texts) if language == AUTO else language
    return keyword_table(texts, tags, set(stop_words(language)), fewest)


def _vocabulary(
    project: Project, texts: Sequence[str], tags: Sequence[Iterable[str]]
) -> tuple[list[str], sparse.csr_array]:
    """A word of one image alone must stand in a list of keywords, and not look like a name."""
    words, has = keywords_of(project, texts, tags, fewest=1)
    lists = [len(text.split()) for text in texts] <= has.sum(axis=1).clip(max=_LONGEST_LIST)
    listed = (lists @ has > 0) & np.array([word.islower() for word in words], bool)
    kept = np.flatnonzero(listed | (has.sum(axis=0) >= FEWEST_PICTURES))
    return [words[at] for at in kept], has[:, kept]


def _read(index: VectorIndex, words: list[str], progress: Progress) -> np.ndarray:
    """The general model's vectors, which are kept in the cache as hundreds take a while."""
    scorer, width = scorer_of(index), index.metric.extractor.dimensions
    if not scorer.has_zero_shot or not words:
        return np.zeros((len(words), width), np.float32)
    store = open_store(index.project, f"words/{index.run.features_key}", width)
    keys = np.array([hashlib.sha256(word.encode()).hexdigest() for word in words], "S32")
    if len(due := store.lacking(keys)):
        leaves = [words[at].rpartition(LEVELS)[2] for at in due]
        store.add(keys[due], scorer.phrase_vectors(leaves, progress))
    return store.rows_for(keys)


def _distinct(index: VectorIndex, rows: np.ndarray, tags: dict[int, list[str]]) -> np.ndarray:
    """One of those that share a caption, or are copies: they would vouch for each other's words."""
    kept = {}
    for row, sample in zip(rows.tolist(), index.samples[rows], strict=True):
        caption = sample.id not in tags and len(sample.text.split()) > _LONGEST_LIST
        kept[sample.text, None if caption else sample.family] = row
    return np.sort(np.fromiter(kept.values(), int))
