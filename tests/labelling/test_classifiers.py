"""The classifiers, on clouds of points whose categories are known."""

import numpy as np
import pytest
from scipy import sparse

from dtgui.encoders.text.keywords import keyword_table
from dtgui.learners.transform_graph import unit
from dtgui.scoring.labelling.clues import Answers, Clues
from dtgui.scoring.labelling.clusters import cluster_centres
from dtgui.scoring.labelling.keywords import KeywordModel
from dtgui.scoring.labelling.multi_label import MultiLabelModel
from dtgui.scoring.labelling.questions import question_order
from dtgui.scoring.labelling.single_label import SingleLabelModel


def clouds(truth, noise):
    rng = np.random.default_rng(0)
    points = truth @ unit(rng.normal(size=(truth.shape[1], 32)))
    points += noise * rng.normal(size=points.shape)
    return unit(points - points.mean(axis=0)).astype(np.float32)


def one_of(kinds, each=150):
    return np.tile(np.eye(kinds, dtype=bool), (each, 1))


def predicted(kind, points, truth, examples, no=None, names=None):
    """The confidences and the truth of the rows that are no examples."""
    names = np.zeros((*truth.shape, 2), np.float32) if names is None else names
    clues, rest = Clues(points, names, np.zeros_like(truth)), np.ones(len(truth), bool)
    rest[examples] = False
    own, yes = clues.take(examples), truth[examples]
    no = np.zeros_like(yes) if no is None else no
    answers = Answers(own, own, yes, no, np.zeros(len(yes), bool))
    model = kind(clues.take(rest), answers, lambda: None)
    return model.confidences(clues.take(rest), np.zeros_like(truth[rest])), truth[rest]


def best(confidences, truth):
    return confidences.max(axis=1), truth[np.arange(len(truth)), confidences.argmax(axis=1)]


@pytest.mark.parametrize("noise", [0.2, 0.35, 0.6])
def test_the_confidence_follows_how_hard_the_categories_are(noise):
    truth = one_of(6, 250)
    sure, right = best(*predicted(SingleLabelModel, clouds(truth, noise), truth, np.arange(300)))
    # Clouds have none of the surprises of real pictures, for which the confidence allows.
    assert right.mean() - 0.1 < sure.mean() < right.mean() + 0.02
    assert right[sure >= 0.95].sum() >= 0.93 * (sure >= 0.95).sum()


def test_images_of_categories_that_nobody_named_are_not_sure():
    truth = one_of(8)
    examples = np.flatnonzero(truth[:, :4].any(axis=1))[:20]
    confidences, named = predicted(SingleLabelModel, clouds(truth, 0.12), truth[:, :4], examples)
    sure, has_category = confidences.max(axis=1), named.any(axis=1)
    assert (sure[has_category] > 0.8).mean() > 0.9
    assert (sure[~has_category] > 0.8).mean() < 0.02


def test_a_category_with_one_example_holds_its_own_beside_one_with_hundreds():
    truth = one_of(3, 600)
    examples = np.r_[np.arange(0, 1500, 3), 1, 2]
    confidences, rest = predicted(SingleLabelModel, clouds(truth, 0.12), truth, examples)
    assert best(confidences, rest)[1].mean() > 0.97


def test_a_category_without_examples_is_found_by_its_name():
    truth = one_of(4)
    names = (2 * truth - 0.5)[..., None] + np.random.default_rng(1).normal(
        0, 0.6, (*truth.shape, 2)
    )
    examples = np.flatnonzero(~truth[:, 3])[:30]
    confidences, rest = predicted(
        SingleLabelModel, clouds(truth, 0.2), truth, examples, names=names.astype(np.float32)
    )
    assert best(confidences, rest)[1][rest[:, 3]].mean() > 0.9


def test_names_that_mislead_give_way_to_examples():
    truth = one_of(4)
    names = np.dstack([3 * np.roll(truth, 1, axis=1) - 0.75] * 2).astype(np.float32)
    found = predicted(SingleLabelModel, clouds(truth, 0.15), truth, np.arange(40), names=names)
    assert best(*found)[1].mean() > 0.95


def test_each_of_several_labels_has_its_own_confidence():
    truth = np.random.default_rng(1).random((900, 5)) < 0.35
    truth = truth[truth.any(axis=1)]
    confidences, rest = predicted(MultiLabelModel, clouds(truth, 0.25), truth, np.arange(150))
    assert ((confidences > 0.5) == rest).mean() > 0.9
    assert confidences[confidences > 0.5].mean() == pytest.approx(
        rest[confidences > 0.5].mean(), abs=0.05
    )


def test_keywords_are_as_often_right_as_their_confidence_says():
    truth = np.random.default_rng(1).random((900, 20)) < 0.12
    points = clouds(truth, 0.25)
    model = KeywordModel(points[:500], points[:500], sparse.csr_array(truth[:500]), lambda: None)
    columns, confidences = model.propose(points[500:], 3)
    right = np.take_along_axis(truth[500:], columns, axis=1)
    assert right[:, 0].mean() > 0.75 and (np.diff(confidences) <= 0).all()
    assert confidences.mean() == pytest.approx(right.mean(), abs=0.04)


def test_a_rare_keyword_is_proposed_for_its_like_and_pads_no_other_list():
    truth = np.repeat(np.eye(4, dtype=bool), 50, axis=0)
    points, has = clouds(truth, 0.15), np.hstack([truth, np.eye(200, 40, dtype=bool)])
    model = KeywordModel(points, points, sparse.csr_array(has), lambda: None)
    assert set(model.propose(points[7:8], 2)[0][0]) == {0, 4 + 7}
    assert (model.propose(points[50:], 3)[0] < 4).all()


def test_a_doubt_that_many_images_share_is_asked_first():
    points = np.eye(3, dtype=np.float32)[[0, 1, 2, 2, 2]]
    confidences = np.array([[0.99, 0.01], [0.5, 0.5], *[[0.55, 0.45]] * 3])
    assert question_order(points, confidences).tolist() == [2, 3, 4, 1, 0]


def test_the_number_of_clusters_is_found():
    assert len(cluster_centres(clouds(one_of(6, 30), 0.1), None, lambda: None)) == 6
    assert len(cluster_centres(np.ones((40, 3), np.float32), None, lambda: None)) == 1


@pytest.mark.parametrize(
    ("texts", "keywords"),
    [
        (["New York, iPhone; the", "new york, iPhone", "New York"], ["iPhone", "New York"]),
        (
            ["Running dogs in Paris.", "The dog is running, and so is Paris"],
            ["dogs", "Paris", "Running"],
        ),
        (["A red T-shirt, size 12", "T-shirt 12", "Tshirts for sale"], ["T-shirt"]),
        (["At sea\nSt. Ives, Łódź", "Łódź, St. Ives"], ["St. Ives", "Łódź"]),
        (["猫、海滩", "海滩，日落"], ["海滩"]),
        (["一个男人骑自行车，天气很好", "男人把自行车停在街道旁"], ["男人", "自行车"]),
        (["公園で犬がボールを追う", "海辺を走る犬とボール"], ["ボール", "犬"]),
    ],
)
def test_keywords_keep_their_spelling(texts, keywords):
    words, has = keyword_table(texts, [()] * len(texts), {"the", "a", "in", "is", "and", "so"})
    assert words == keywords
    assert has.sum(axis=0).min() >= 2 and has.sum(axis=1)[1:].all()
