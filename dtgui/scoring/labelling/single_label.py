"""Choosing one of a group's categories for an image, or none."""

import numpy as np
from scipy.special import softmax

from dtgui.learners.linalg import Tick
from dtgui.scoring.labelling.calibration import tempered, weigh_one_of
from dtgui.scoring.labelling.clues import Answers, Clues
from dtgui.scoring.labelling.examples import (
    LEAST_CONFIDENCE,
    LeftOut,
    Likeness,
    Ridge,
    balancing_weights,
)
from dtgui.scoring.labelling.familiarity import Familiarity
from dtgui.scoring.labelling.trust import skills, usual_weights

CAPTIONS_WORTH = 40  # in testing the names, all captions together count as this many examples
CONSENSUS_RIDGE = 3.0
SHARPENING = 1.5
# The usual weights of the first round and of the consensus. The latter falls with the first
# round's mean confidence, to this power.
SECOND_ROUND, CONSENSUS_POWER = (0.57, 4.4), 0.8
MENTION, MENTION_POWER = 6.0, 2.5  # the same for an image's own text, and the skill of the names


class SingleLabelModel:
    """A first round weighs names and examples. A second adds what it made of similar images.

    All weights are fitted on answers that were left out of the evidence about them.
    """

    def __init__(self, sample: Clues, answers: Answers, tick: Tick) -> None:
        """`sample` holds images of the collection that are not among the answers."""
        self._answers, self._crowd = answers, sample.joined(answers.clues)
        given, yes = ~answers.from_caption, answers.yes
        counts = np.where(given, balancing_weights(yes & given[:, None]), 1)
        every = np.r_[np.ones(len(sample.points)), counts]
        self._ridge = Ridge(self._crowd.points, every, CONSENSUS_RIDGE)
        self._likeness = Likeness.fit(answers, given, self._crowd)
        evidence = self._likeness.evidence(self._crowd)
        left_out = LeftOut(answers, self._crowd, tick)

        possible = np.where(yes.any(axis=1, keepdims=True), yes, ~answers.no)
        tests = left_out.fair & possible.any(axis=1)
        present = np.count_nonzero(evidence, axis=0) > 0  # categories by kinds
        skill = self._skills(left_out, counts, present)
        usual = usual_weights(skill, present.mean(axis=0))
        self._first = weigh_one_of(left_out.evidence[tests], possible[tests], counts[tests], usual)
        scores, left_out_scores = evidence @ self._first, left_out.evidence @ self._first

        second = np.dstack([left_out_scores, np.zeros_like(left_out_scores)])
        for inside, likeness in left_out.folds if tests.any() else ():
            tick()
            partial = likeness.evidence(self._crowd) @ self._first
            partial[len(sample.points) :][inside] = left_out_scores[inside]
            consensus = self._consensus_of(partial, given & ~inside)
            second[inside, :, 1] = answers.as_unseen.points[inside] @ consensus
        sureness = softmax(scores, axis=1).max(axis=1).mean()
        usual = np.array(SECOND_ROUND) * (1, sureness**CONSENSUS_POWER)
        self._second = weigh_one_of(second[tests], possible[tests], counts[tests], usual)
        self._consensus = self._consensus_of(scores, given)
        shares = softmax(self._logits(self._crowd.points, scores), axis=1)
        self._doubt = 1 - float(shares.max(axis=1).mean())

        # Last and apart, or examples with texts would spoil the weights for images without.
        third = np.dstack([second @ self._second, answers.clues.mentions])
        tests &= answers.clues.mentions.any(axis=1)
        of_names = (skill * present.any(axis=0))[:2].max()
        usual = np.array([1, MENTION * of_names**MENTION_POWER])
        self._third = weigh_one_of(third[tests], possible[tests], counts[tests], usual)
        named = left_out_scores[(left_out.fair | ~given) & yes.any(axis=1)]
        self._familiarity = Familiarity.fit(self._crowd.points, scores, self._ridge, named)

    def confidences(self, clues: Clues, rejected: np.ndarray) -> np.ndarray:
        """Images by categories. What a row lacks of 1 is the chance that none of them fits."""
        scores = self._likeness.evidence(clues) @ self._first
        shares = softmax(np.where(rejected, -1e4, self._logits(clues.points, scores)), axis=1)
        confidences = tempered(shares, self._doubt) * self._familiarity.of(clues.points, scores)
        raised = confidences * np.exp(self._third[1] / self._third[0] * clues.mentions)
        confidences = raised / (1 + (raised - confidences).sum(axis=1, keepdims=True))
        return np.maximum(confidences, LEAST_CONFIDENCE) * ~rejected

    def _logits(self, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self._second[0] * scores + self._second[1] * (points @ self._consensus)

    def _skills(self, left_out: LeftOut, counts: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Captions that name a category test the names, but only a person's labels fit weights."""
        captions, yes = self._answers.from_caption, self._answers.yes
        of_names = np.where(captions, min(CAPTIONS_WORTH / max(captions.sum(), 1), 1), counts)
        tests = np.column_stack([of_names, of_names, counts * left_out.fair])
        return skills(left_out.evidence, yes, tests * (yes @ present))

    def _consensus_of(self, scores: np.ndarray, told: np.ndarray) -> np.ndarray:
        """Ridge from the crowd's points to their likely categories, or those that are `told`."""
        guesses = softmax(SHARPENING * scores, axis=1)
        answered = guesses[len(guesses) - len(told) :]
        yes, no = self._answers.yes[told], self._answers.no[told]
        answered[told] = np.where(yes.any(axis=1, keepdims=True), yes, answered[told] * ~no)
        return self._ridge.coefficients(guesses)
