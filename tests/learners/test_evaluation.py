import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

from dtgui.scoring import protocol as evaluation
from dtgui.scoring.protocol import classify, draws_for, retrieve
from dtgui.scoring.uncertainty import GROUPS, Estimate, groups_of, means_without_group


def _keys(count):
    return np.random.default_rng(1).integers(0, 2**64, count, np.uint64)


def _world(seed, count=90):
    """Vectors, and which of four overlapping categories each row is in."""
    rng = np.random.default_rng(seed)
    member = rng.random((count, 4)) < (0.12, 0.25, 0.4, 0.7)
    vectors = member @ rng.normal(size=(4, 6)) + rng.normal(size=(count, 6))
    return vectors.astype(np.float32), member


@pytest.mark.parametrize(
    ("members", "others", "known", "asked"),
    [(4, 50, 2, 2), (5, 50, 2, 3), (19, 50, 9, 10), (35, 50, 10, 25), (50, 7, 3, 4)],
)
def test_each_draw_is_balanced_and_asks_no_known_row(members, others, known, asked):
    draws = draws_for(np.arange(members), _keys(members + others), seed=3)
    assert len({tuple(draw.known) for draw in draws}) == 5
    for draw in draws:
        assert (draw.known < members).tolist() == [True] * known + [False] * known
        assert (draw.asked < members).tolist() == [True] * asked + [False] * asked
        assert len({*draw.known, *draw.asked}) == 2 * (known + asked)


@pytest.mark.parametrize(("members", "others"), [(0, 9), (1, 9), (3, 9), (9, 3), (9, 0)])
def test_under_four_on_either_side_is_too_few(members, others):
    assert draws_for(np.arange(members), _keys(members + others), seed=0) == []


def test_draws_follow_the_pictures_and_not_their_rows():
    keys, order = _keys(60), np.random.default_rng(0).permutation(60)
    plain = draws_for(np.arange(25), keys, 0)
    mixed = draws_for(np.flatnonzero(order < 25), keys[order], 0)
    assert [one.known.tolist() for one in plain] == [order[one.known].tolist() for one in mixed]


@pytest.mark.parametrize("seed", range(5))
def test_errors_and_mistakes_equal_a_loop_over_every_image(seed, monkeypatch):
    monkeypatch.setattr(evaluation, "_ROWS_AT_ONCE", 7)
    vectors, member = _world(seed)
    distances = cdist(vectors, vectors)
    for inside in member.T:
        draws = draws_for(np.flatnonzero(inside), _keys(len(vectors)), seed)
        errors, mistakes = [], []
        for draw in draws:
            pairs = [(row, draw.known[distances[row, draw.known].argmin()]) for row in draw.asked]
            wrong = [(row, nearest) for row, nearest in pairs if inside[row] != inside[nearest]]
            errors.append(len(wrong) / len(pairs))
            mistakes += wrong
        result = classify(vectors, draws)
        assert result.errors.tolist() == pytest.approx(errors)
        assert sorted(result.mistakes.elements()) == sorted(mistakes)


@pytest.mark.parametrize("seed", range(3))
def test_retrieval_equals_scikit_learns_average_precision(seed):
    vectors, member = _world(seed, 50)
    found = retrieve(vectors, [np.flatnonzero(one) for one in member.T], _keys(50), lambda: None)
    assert sorted(found.queries) == np.flatnonzero(member.any(axis=1)).tolist()
    for at, row in enumerate(found.queries):
        hits = np.delete((member & member[row]).any(axis=1), row)
        distances = np.delete(cdist(vectors, vectors)[row], row)
        expected = average_precision_score(hits, -distances)
        assert found.average_precision[at] == pytest.approx(expected)
        assert found.precision_at_10[at] == pytest.approx(hits[distances.argsort()[:10]].mean())


def test_a_collapsed_metric_scores_no_better_than_guessing():
    vectors, keys, members = np.ones((40, 3), np.float32), _keys(40), np.arange(10)
    assert classify(vectors, draws_for(members, keys, 0)).errors.tolist() == [0.5] * 5
    found = retrieve(vectors, [members], keys, lambda: None)
    assert found.average_precision.max() < 9 / 39
    assert not found.precision_at_10.any()


def test_the_only_image_of_a_category_is_no_query():
    found = retrieve(_world(0, 3)[0], [np.array([0]), np.array([1, 2])], _keys(3), lambda: None)
    assert sorted(found.queries) == [1, 2]


def test_more_draws_add_to_the_first():
    few, many = (draws_for(np.arange(25), _keys(60), 3, count) for count in (5, 12))
    assert [one.known.tolist() for one in many[:5]] == [one.known.tolist() for one in few]
    neighbours = draws_for(np.arange(25), _keys(60), 4, 12)
    assert len({tuple(one.known) for one in (*many, *neighbours)}) == 24


def test_map_without_a_group_is_map_of_the_other_pictures():
    (vectors, member), keys = _world(0, 60), _keys(60)

    def found(rows):
        categories = [np.flatnonzero(one) for one in member[rows].T]
        return retrieve(vectors[rows], categories, keys[rows], lambda: None).map

    expected = [found(groups_of(keys) != group).value for group in range(GROUPS)]
    assert found(slice(None)).without_group == pytest.approx(expected)


def test_without_draws_the_interval_and_the_p_value_are_students():
    values = np.random.default_rng(0).normal(0.3, size=GROUPS)
    estimate = Estimate(values.mean(), means_without_group(values, np.arange(GROUPS)))
    expected = stats.ttest_1samp(values, 0)
    assert estimate.interval() == pytest.approx(tuple(expected.confidence_interval()))
    assert estimate.p_value() == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("count", [2, 8])
def test_the_interval_covers_other_pictures_and_other_draws(count):
    """Two distances that are equally good, so that the true gain is 0."""
    rng, inside, gains = np.random.default_rng(0), np.arange(160)[:, None] < 80, []
    for _ in range(150):
        draws = draws_for(np.arange(80), rng.integers(0, 2**64, 160, np.uint64), 0, count)
        first, second = (classify(inside + rng.normal(size=(160, 4)), draws).error for _ in "ab")
        gains.append(first - second)
    low, high = np.transpose([gain.interval() for gain in gains])
    assert ((low <= 0) & (high >= 0)).mean() >= 0.9
    assert np.median(high - low) < 2 * 3.92 * np.std([gain.value for gain in gains])
