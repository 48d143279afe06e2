import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.manifold import trustworthiness

from dtgui.errors import Cancelled
from dtgui.projection import _repulsion, affinities, arrange, extend, framed, gap_for


def clusters(count, kinds=6, width=40):
    rng = np.random.default_rng(0)
    kind = np.arange(count) % kinds
    vectors = 2 * rng.normal(size=(kinds, width))[kind] + rng.normal(size=(count, width))
    return vectors.astype(np.float32), kind


def arranged(vectors, **options):
    return arrange(vectors.__getitem__, len(vectors), **options)


def nearest_other(points):
    distances, rows = KDTree(points).query(points, 2)
    return distances[:, 1], rows[:, 1]


def test_clusters_stay_apart_and_fill_the_square():
    vectors, kind = clusters(300)
    points = arranged(vectors)
    assert points.dtype == np.float32 and points.min() >= 0 and points.max() <= 1
    assert np.ptp(points, axis=0).max() > 0.9
    same = kind[:, None] == kind
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    assert apart[~same].min() > 3 * gap_for(300)
    assert np.array_equal(points, arranged(vectors))


def test_a_curved_sheet_keeps_its_neighbourhoods():
    turn, height = np.random.default_rng(0).uniform([0, 0], [5, 3], (400, 2)).T
    vectors = np.column_stack([np.cos(turn), np.sin(turn), height]).astype(np.float32)
    assert trustworthiness(vectors, arranged(vectors), n_neighbors=10) > 0.98


def test_rows_outside_the_sample_join_their_cluster_and_get_room():
    vectors, kind = clusters(6000)
    sizes = []
    points = arrange(lambda rows: sizes.append(len(rows)) or vectors[rows], 6000, most_anchors=300)
    distances, rows = nearest_other(points)
    assert (kind[rows] == kind).all()
    assert np.quantile(distances, 0.05) > 0.6 * gap_for(6000)
    assert max(sizes) <= 256


def test_far_outliers_do_not_squash_the_rest():
    vectors, _ = clusters(200)
    vectors[:2] *= 1e4
    assert np.ptp(arranged(vectors)[2:], axis=0).max() > 0.7
    blob = np.r_[np.random.default_rng(0).normal(size=(200, 2)), [[500, 0]]]
    assert np.ptp(framed(blob)[:-1], axis=0).max() > 0.7


@pytest.mark.parametrize("width", [1, 700])
@pytest.mark.parametrize("identical", [False, True])
@pytest.mark.parametrize("count", [0, 1, 2, 3, 40])
def test_few_or_identical_rows_get_places_of_their_own(count, identical, width):
    vectors = np.ones((count, width), np.float32) if identical else clusters(count, 2, width)[0]
    points = arranged(vectors)
    assert points.shape == (count, 2) and ((points >= 0) & (points <= 1)).all()
    assert count < 2 or nearest_other(points)[0].min() > 0.5 * gap_for(count)


def test_extending_moves_nothing_and_places_rows_by_their_kind():
    vectors, kind = clusters(240)
    before = arranged(vectors[:200])
    after = extend(vectors.__getitem__, np.r_[before, np.full((40, 2), np.nan)])
    assert np.array_equal(after[:200], before)
    distances, rows = KDTree(before).query(after[200:])
    assert (kind[rows] == kind[200:]).all() and distances.min() > 0.2 * gap_for(240)


def test_one_known_point_is_enough_to_extend():
    points = extend(clusters(2)[0].__getitem__, np.array([[0.5, 0.5], [np.nan, np.nan]]))
    assert 0 < np.linalg.norm(points[0] - points[1]) < 0.1


def test_the_grid_gives_the_exact_repulsion_closely():
    points = (np.random.default_rng(0).normal(0, 8, (500, 2)) @ [1, 1j]).astype(np.complex64)
    apart = points[:, None] - points
    nearness = 1 / (1 + np.abs(apart) ** 2)
    exact = (nearness**2 * apart).sum(axis=1) / (nearness.sum() - 500)
    assert np.linalg.norm(_repulsion(points) - exact) < 0.15 * np.linalg.norm(exact)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_shares_have_the_perplexity_asked_for_at_any_scale(scale):
    squared = scale * np.sort(np.random.default_rng(0).random((5, 60), np.float32))
    shares = affinities(squared, 20)
    assert np.exp(-(shares * np.log(shares)).sum(axis=1)) == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize("stage", ["Reading", "Finding", "Laying", "Placing", "Spacing"])
def test_every_stage_can_be_cancelled(stage):
    def progress(step):
        if step.stage.startswith(stage):
            raise Cancelled

    with pytest.raises(Cancelled):
        arranged(clusters(30)[0], progress=progress, most_anchors=20)
