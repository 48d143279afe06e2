"""What all methods share as scikit-learn transformers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from dtgui.batches import chunks
from dtgui.errors import DtguiError
from dtgui.learners.catalogue import settings_of
from dtgui.learners.linalg import row_lengths, sample
from dtgui.learners.transform_graph import TransformGraph
from dtgui.parallel import single_threaded_libraries
from dtgui.progress import Progress, Step, silent
from dtgui.wording import counted

FEWEST_IMAGES = 2

PREPARING = "Preparing features"
LEARNING = "Learning the metric"
UNRELATED = "Nothing in the training images varies with their texts, so nothing can be learned."


class CannotLearn(DtguiError, ValueError):
    """The data or a setting rules a metric out. scikit-learn expects a ValueError."""


@dataclass
class Training:
    """One run of `fit`: its inputs, its random numbers, its progress and its notes."""

    images: np.ndarray
    all_texts: Any  # One for each image, all zeros if it has none; then those without an image.
    rng: np.random.Generator
    progress: Progress
    notes: list[str] = field(default_factory=list)
    step: Step = field(default_factory=lambda: Step(PREPARING))

    @property
    def texts(self) -> Any:
        return self.all_texts[: len(self.images)]

    @cached_property
    def has_text(self) -> np.ndarray:
        """For each row of `all_texts`."""
        return row_lengths(self.all_texts) > 0

    @property
    def pairs(self) -> np.ndarray:
        """The rows of the images that have a text."""
        return np.flatnonzero(self.has_text[: len(self.images)])

    def learning(self, done: int, total: int, objective: float | None = None) -> None:
        self.step = Step(LEARNING, done, total, objective)
        self.progress(self.step)

    def tick(self) -> None:
        """Say that work goes on, which lets the watcher cancel it."""
        self.progress(Step(self.step.stage, self.step.done, self.step.total))

    def capped(self, count: int, most: int, method: str) -> np.ndarray:
        """Those of `count` images that a quadratic method learns from. A sample is disclosed."""
        if count > most:
            self.notes.append(
                f"{method} compares every image with every other, so it learned from "
                f"a random {most:,} of the {count:,} images."
            )
        return sample(count, most, self.rng)


class MetricLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The base of all methods. Euclidean distance between rows of `transform` is the metric.

    After `fit`, `embedding_` holds the transform and `notes_` what the user should know of it.
    A method of your own writes `_learn`, which gets `training.images` and `training.texts` and
    returns what a `GraphBuilder` has finished. Its constructor takes these parameters too. It gets
    only the images that have a text, unless its class sets `needs_text = False`.

    Parameters
    ----------
    histograms : bool, default=False
        Whether the image features are counts, whose square roots are then used.
    progress : callable, optional
        Gets a step with `stage`, `done` and `total`, and raises to stop.
    random_state : int, optional
        The same seed gives the same metric.
    """

    needs_text = True

    def __init__(
        self,
        *,
        histograms: bool = False,
        progress: Progress | None = None,
        random_state: Any = None,
    ) -> None:
        self.histograms = histograms
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, landmarks: Any = None) -> Self:
        """Learn from image features `X` and text features `y`. `landmarks` are further texts.

        An image without text has a row of zeros in `y`. If none has text, leave `y` out.
        """
        self._check_settings()
        if y is None and self.needs_text:
            raise CannotLearn(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        images = self._checked_images(X, reset=True)
        if y is None:
            y, landmarks = np.zeros((len(images), 1)), None
        texts = checked_texts(y)
        if texts.shape[0] != len(images):
            raise CannotLearn(f"There are {len(images)} images but {texts.shape[0]} texts.")
        if self.needs_text and not (paired := row_lengths(texts) > 0).all():
            images, texts = images[paired], texts[paired]
        if len(images) < FEWEST_IMAGES:
            raise CannotLearn(
                f"Training needs at least {FEWEST_IMAGES} images{' with text' * self.needs_text}, "
                f"and has {counted(len(images), 'sample')}."
            )
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        training = Training(
            images, _stacked(texts, landmarks), np.random.default_rng(seed), self.progress or silent
        )
        self._check_values(training)
        # An eigenproblem has BLAS's threads meet thousands of times. On a busy machine each
        # meeting waits for a thread that has lost its core, and a fit takes 15 times as long.
        with single_threaded_libraries:
            self.embedding_ = self._learn(training)
        self.notes_ = training.notes
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A vector for each row of image features in `X`."""
        check_is_fitted(self, "embedding_")
        images = validate_data(self, X, dtype=[np.float32, np.float64], reset=False)
        return self.embedding_.apply(images, dtype=images.dtype)

    def _learn(self, training: Training) -> TransformGraph:
        raise NotImplementedError

    def _checked_images(self, X: Any, reset: bool) -> np.ndarray:
        try:
            return validate_data(self, X, dtype=np.float32, reset=reset, ensure_all_finite=False)
        except ValueError as error:
            raise CannotLearn(f"The image features cannot be used. {error}") from error

    def _check_values(self, training: Training) -> None:
        # In pieces, as the features may be a file that takes seconds to read.
        for part in chunks(len(training.images)):
            training.tick()
            rows = training.images[part]
            if not np.isfinite(rows).all():
                raise CannotLearn("The image features hold NaN or infinity.")
            if self.histograms and rows.min() < 0:
                raise CannotLearn("These image features are not histograms: some are negative.")

    def _check_settings(self) -> None:
        for setting in settings_of(type(self)):
            if problem := setting.problem(getattr(self, setting.name, setting.default)):
                raise CannotLearn(problem)

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.dimensions

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required, tags.target_tags.multi_output = self.needs_text, True
        tags.transformer_tags.preserves_dtype = ["float32", "float64"]
        return tags


def checked_texts(y: Any) -> Any:
    """Text features as float32 rows. One value for each text is a class, and becomes one word."""
    try:
        if not sparse.issparse(y) and (y := np.asarray(y)).ndim == 1:
            if y.dtype.kind == "f":
                check_array(y, ensure_2d=False)
            words = np.unique(y, return_inverse=True)[1]
            return sparse.csr_array((np.ones(len(y), np.float32), (np.arange(len(y)), words)))
        texts = check_array(y, accept_sparse="csr", dtype=np.float32)
    except ValueError as error:
        raise CannotLearn(f"The text features cannot be used. {error}") from error
    return sparse.csr_array(texts) if sparse.issparse(texts) else texts


def _stacked(texts: Any, landmarks: Any) -> Any:
    if landmarks is None or not np.shape(landmarks)[0]:
        return texts
    landmarks = checked_texts(landmarks)
    if landmarks.shape[1] != texts.shape[1]:
        raise CannotLearn(
            f"The landmarks have {landmarks.shape[1]} features, but the texts {texts.shape[1]}."
        )
    if sparse.issparse(texts) or sparse.issparse(landmarks):
        return sparse.vstack([sparse.csr_array(texts), sparse.csr_array(landmarks)], format="csr")
    return np.vstack([texts, landmarks])
