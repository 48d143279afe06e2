"""The classifiers, on clouds of points whose categories are known."""

import io

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logit

from dtgui.encoders.text.keywords import keyword_table
from dtgui.errors import DtguiError
from dtgui.learners.transform_graph import GraphBuilder, unit
from dtgui.scoring.labelling import fitting
from dtgui.scoring.labelling.calibration import Accuracy, Calibration, Checks
from dtgui.scoring.labelling.clusters import cluster_centres
from dtgui.scoring.labelling.fitting import Fitter, levelling, linear_prior, question_order
from dtgui.scoring.labelling.keywords import KeywordModel
from dtgui.scoring.labelling.labeller import Labeller, Space, log_odds, unchecked


def clouds(truth, noise):
    rng = np.random.default_rng(0)
    points = truth @ unit(rng.normal(size=(truth.shape[1], 32)))
    points += noise * rng.normal(size=points.shape)
    return unit(points - points.mean(axis=0)).astype(np.float32)


def one_of(kinds, each=150):
    return np.tile(np.eye(kinds, dtype=bool), (each, 1))


def fitter(points, names, multiple=False):
    return Fitter(points, [linear_prior(points, names)], multiple, lambda: None)


def predicted(points, truth, examples, names=None, multiple=False):
    """The unchecked confidences and the truth of the rows that are no examples."""
    yes = np.zeros_like(truth)
    yes[examples] = truth[examples]
    names = np.zeros(truth.shape) if names is None else names
    scores = fitter(points, names, multiple).fit(yes, np.zeros_like(yes)).scores(points)
    confidences = unchecked(scores).apply(log_odds(scores, multiple))
    return np.delete(confidences, examples, 0), np.delete(truth, examples, 0)


def best(confidences, truth):
    return confidences.max(axis=1), truth[np.arange(len(truth)), confidences.argmax(axis=1)]


@pytest.mark.parametrize("noise", [0.2, 0.35, 0.6])
def test_what_is_called_sure_before_any_check_is_right(noise):
    truth = one_of(6, 250)
    sure, right = best(*predicted(clouds(truth, noise), truth, np.arange(300)))
    assert right.mean() - 0.15 < sure.mean() < right.mean()  # it errs low, but not by far
    assert right[sure >= 0.95].sum() >= 0.93 * (sure >= 0.95).sum()
    assert (sure >= 0.95).any() == (noise == 0.2)


def test_labels_that_are_pure_luck_are_never_sure():
    truth = np.eye(2, dtype=bool)[np.random.default_rng(1).integers(2, size=600)]
    assert predicted(clouds(one_of(20, 30), 0.2), truth, np.arange(40))[0].max() < 0.9


@pytest.mark.parametrize("truth", [(1, 0, 1), (2, -3, 0.99)])
def test_the_range_holds_the_share_right_nine_times_in_ten(truth):
    rng, held, shares = np.random.default_rng(0), [], []
    for _ in range(60):
        odds = rng.normal(2, 2.5, 1096)
        right = rng.random(len(odds)) < Calibration(*truth).apply(odds)
        checks, odds, right = (
            Checks(odds[:96], right[:96], right[:96] & False, np.ones(96)),
            odds[96:],
            right[96:],
        )
        confidences = checks.calibration.apply(odds)
        taken = confidences >= checks.least_confidence(odds, confidences, 0.9)
        accuracy = checks.accuracy(odds[taken], taken.sum())
        assert accuracy.share >= 0.9
        held.append(accuracy.low <= right[taken].mean() <= accuracy.high)
        shares.append(right[taken].mean())
    assert np.mean(held) >= 0.87 and np.mean(shares) > 0.885


def test_an_unknown_verdict_lowers_the_figure_and_widens_the_range():
    odds, right, unknown = np.full(96, 2.0), np.arange(96) < 72, np.arange(96) >= 80
    wrong, doubted = (
        Checks(odds, right, one, np.ones(96)).accuracy(odds, 1000)
        for one in (right & False, unknown)
    )
    assert doubted[:2] == wrong[:2] and doubted.high > wrong.high + 0.08
    assert str(Accuracy(0.952, 0.918, 0.971, 96)) == "95% right (91 to 98), from your 96 checks"


def test_a_left_out_score_owes_nothing_to_its_own_answer():
    truth = one_of(3, 20)
    fit, rows = fitter(clouds(truth, 0.4), np.zeros(truth.shape)), np.arange(10)
    other = truth.copy()
    other[0] = truth[1]
    own, flipped = (fit.left_out(one, truth & False, rows) for one in (truth, other))
    assert np.array_equal(own[0], flipped[0]) and not np.array_equal(own[1], flipped[1])


def test_the_examples_gradient_matches_finite_differences(monkeypatch):
    def minimize(objective, start, **_):
        at, step = np.random.default_rng(0).normal(0, 0.2, (2, len(start)))
        ahead, behind = (objective(at + sign * 0.01 * step)[0] for sign in (1, -1))
        assert (ahead - behind) / 0.02 == pytest.approx(objective(at)[1] @ step, rel=0.01)
        raise StopIteration

    monkeypatch.setattr(fitting, "minimize", minimize)
    truth, answered = one_of(3, 20), (np.arange(60) % 4 == 0)[:, None]
    with pytest.raises(StopIteration):
        fitter(clouds(truth, 0.3), truth + 0.5).fit(
            truth & ~answered, ~truth & answered & truth[::-1]
        )


@pytest.mark.parametrize(("multiple", "views"), [(False, 2), (True, 2), (False, 1)])
def test_a_labeller_gives_the_same_from_its_arrays_and_as_a_graph(multiple, views):
    rng = np.random.default_rng(0)
    features, to_vector = rng.random((50, 6), np.float32), rng.random((6, 4), np.float32)
    vectors = features @ to_vector
    space = Space.fit([features, vectors][:views], True, lambda: None)
    space = space._replace(axes=space.axes @ rng.normal(0, 9, (space.axes.shape[1], 3)))
    checked = Calibration(1.3, -0.4, 0.97), 0.6, Accuracy(0.9, 0.8, 0.95, 96)
    labeller = Labeller(("a", "b", "ç"), multiple, space, rng.normal(size=3), *checked)
    np.savez(file := io.BytesIO(), **labeller.arrays())
    arrays = dict(np.load(io.BytesIO(file.getvalue()), allow_pickle=False))
    restored = Labeller.restore(arrays)
    assert list(restored.labels(features, vectors)) == list(labeller.labels(features, vectors))
    assert (restored.calibration, restored.least_confidence, restored.accuracy) == checked
    builder = GraphBuilder()
    labeller.add_steps(builder, "features", builder.step("matmul", "features", to_vector), "vector")
    expected = labeller.confidences(features, vectors)
    assert builder.finished().apply(features) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(DtguiError, match="damaged"):
        Labeller.restore(arrays | {"bias": np.zeros(2)})


def test_images_of_categories_that_nobody_named_are_not_sure():
    truth = one_of(8)
    examples = np.flatnonzero(truth[:, :4].any(axis=1))[:20]
    confidences, named = predicted(clouds(truth, 0.12), truth[:, :4], examples)
    sure, has_category = confidences.max(axis=1), named.any(axis=1)
    assert (sure[has_category] > 0.8).mean() > 0.9
    assert (sure[~has_category] > 0.5).mean() < 0.02


def test_a_category_with_one_example_holds_its_own_beside_one_with_hundreds():
    truth = one_of(3, 600)
    examples = np.r_[np.arange(0, 1500, 3), 1, 2]
    confidences, rest = predicted(clouds(truth, 0.12), truth, examples)
    assert best(confidences, rest)[1].mean() > 0.97


def test_a_category_without_examples_is_found_by_its_name():
    truth = one_of(4)
    names = 3 * truth - 0.75 + np.random.default_rng(1).normal(0, 0.6, truth.shape)
    examples = np.flatnonzero(~truth[:, 3])[:30]
    confidences, rest = predicted(
        clouds(truth, 0.2), truth, examples, names=names.astype(np.float32)
    )
    assert best(confidences, rest)[1][rest[:, 3]].mean() > 0.9


def test_names_that_mislead_give_way_to_examples():
    truth = one_of(4)
    names = 3 * np.roll(truth, 1, axis=1) - 0.75
    found = predicted(clouds(truth, 0.15), truth, np.arange(40), names=names)
    assert best(*found)[1].mean() > 0.95


def test_each_of_several_labels_has_its_own_confidence():
    truth = np.random.default_rng(1).random((900, 5)) < 0.35
    truth = truth[truth.any(axis=1)]
    confidences, rest = predicted(clouds(truth, 0.25), truth, np.arange(150), multiple=True)
    sure = confidences > 0.5
    assert rest[sure].mean() > confidences[sure].mean() and (sure.sum(axis=1) > 1).mean() > 0.1
    drawn, odds = np.random.default_rng(0).choice(rest.size, 96, False), logit(confidences)
    right = rest.flat[drawn]
    checked = Checks(odds.flat[drawn], right, right & False, np.ones(96)).calibration.apply(odds)
    assert ((checked > 0.5) == rest).mean() > 0.9
    assert checked[checked > 0.5].mean() == pytest.approx(rest[checked > 0.5].mean(), abs=0.05)


def test_a_rare_name_and_a_broad_one_are_brought_nearer_and_an_unknown_one_is_left():
    truth = np.arange(1000)[:, None] % [3, 50] == 1
    scores = np.c_[(truth - truth.mean(axis=0)) / truth.std(axis=0), np.zeros(1000)]
    broad, rare, unknown = levelling(scores)
    assert rare < unknown == 0 < broad


def keyword_chances(points, has, asked, count, vectors=None):
    vectors = np.zeros((has.shape[1], points.shape[1])) if vectors is None else vectors
    model = KeywordModel(points, sparse.csr_array(has), False, vectors.__getitem__, lambda: None)
    return Calibration(1, 0, 1).apply(model.log_odds(asked, count))


def test_keywords_are_as_often_right_as_their_confidence_says():
    truth = np.random.default_rng(1).random((900, 20)) < 0.12
    points = clouds(truth, 0.25)
    chances, truth = keyword_chances(points[:500], truth[:500], points[500:], 3), truth[500:]
    assert best(chances, truth)[1].mean() > 0.75 and (chances > 0).sum(axis=1).max() == 3
    assert chances[chances > 0].mean() == pytest.approx(truth[chances > 0].mean(), abs=0.04)


def test_the_general_model_helps_only_with_keywords_that_it_understands():
    truth = np.random.default_rng(1).random((900, 20)) < 0.12
    points = clouds(truth, 0.25)
    meant = truth.T @ points
    alone, helped, misled = (
        best(keyword_chances(points[:80], truth[:80], points[80:], 1, vectors), truth[80:])[
            1
        ].mean()
        for vectors in (None, meant, -meant)
    )
    assert helped > alone + 0.03 and misled == alone


def test_only_keywords_that_can_be_seen_are_proposed():
    """Beside four that can, words on one picture each, and names on any pictures."""
    truth = np.repeat(np.eye(4, dtype=bool), 100, axis=0)
    names = np.random.default_rng(1).random((400, 3)) < [0.03, 0.15, 0.6]
    points, has = clouds(truth, 0.15), np.hstack([truth, np.eye(400, 40, dtype=bool), names])
    assert np.flatnonzero(keyword_chances(points, has, points, 5).any(axis=0)).tolist() == [
        0,
        1,
        2,
        3,
    ]


def test_a_name_on_some_horses_goes_to_no_others():
    truth = np.repeat(np.eye(20, dtype=bool), 30, axis=0)
    points, named = clouds(truth, 0.15), np.arange(600) < 4
    vectors = np.r_[truth.T @ points, np.ones((1, 32))]
    chances = keyword_chances(points[::2], np.c_[truth[::2], named[:300]], points[1::2], 5, vectors)
    assert (chances[:15, 0] > 0.5).all() and not chances[:, -1].any()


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


def test_the_levels_of_a_keyword_are_no_keywords_of_their_own():
    texts = ["Tree, sky, Plants", "Tree, Plants", "a tree under the sky"]
    words, has = keyword_table(texts, [["Plants|Tree", "sky"], ["Plants|Tree"], []], {"the"})
    assert words == ["Plants|Tree", "sky"] and has.sum(axis=0).tolist() == [3, 2]
