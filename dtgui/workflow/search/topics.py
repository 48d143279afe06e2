"""The latent topics of S, each as words and images."""

from dataclasses import dataclass

import numpy as np

from dtgui.progress import Progress, Step, silent
from dtgui.scoring.neighbours import smallest
from dtgui.workflow.search.text_explainer import TextExplainer

MOST_TOPICS = 40


@dataclass(frozen=True, slots=True)
class Pole:
    words: list[str]
    images: list[int]


@dataclass(frozen=True, slots=True)
class Topic:
    """A topic is an axis: its images and words lie at one end, and their opposites at the other."""

    share: float  # of the variation along all topics
    poles: tuple[Pole, Pole]  # the more marked one first


def find_topics(
    explainer: TextExplainer, images: int = 12, progress: Progress = silent
) -> list[Topic]:
    values, _ = explainer.topics(progress)
    if not len(values):
        return []
    texts = explainer.landmark_topics - explainer.landmark_topics.mean(axis=0)
    strengths = values.std(axis=0) * texts.std(axis=0)
    strongest = [axis for axis in smallest(-strengths, MOST_TOPICS) if strengths[axis] > 0]
    topics = []
    for done, axis in enumerate(strongest):
        progress(Step("Describing topics", done, len(strongest)))
        along = texts[:, axis] / np.linalg.norm(texts[:, axis])
        sign = 1 if (along**3).sum() >= 0 else -1
        first, second = (
            Pole(
                explainer.top_words(side * along @ explainer.landmark_words, 6),
                explainer.index.ids[smallest(-side * values[:, axis], images)].tolist(),
            )
            for side in (sign, -sign)
        )
        topics.append(Topic(float(strengths[axis] / strengths.sum()), (first, second)))
    return topics
