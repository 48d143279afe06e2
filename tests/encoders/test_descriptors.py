import cv2
import numpy as np

from dtgui.encoders.image.handcrafted import (
    SIFT_CELLS,
    STEP,
    CodebookLearner,
    VisualWords,
    as_points,
    colour_statistics,
    dense_sift,
    principal_axes,
)
from dtgui.progress import silent


def test_dense_sift_agrees_with_opencv_on_the_same_patches(photo):
    grey = np.asarray(photo(0, (94, 94)).convert("L"))
    cell = SIFT_CELLS[0]
    centres = range(2 * cell, 94 - 2 * cell + 1, STEP)
    points = [cv2.KeyPoint(x, y, cell / 1.5, 0) for y in centres for x in centres]
    theirs = cv2.SIFT.create().compute(grey, points)[1]
    theirs = np.sqrt(theirs / theirs.sum(axis=1, keepdims=True))
    # OpenCV counts orientations the other way round.
    theirs = theirs.reshape(-1, 16, 8)[:, :, -np.arange(8)].reshape(-1, 128)
    ours = dense_sift(grey)[: len(points)]
    assert ((ours @ theirs.T).argmax(axis=1) == np.arange(len(points))).mean() > 0.95


def test_dense_sift_ignores_brightness_and_fades_in_flat_areas(photo):
    grey = np.asarray(photo(0).convert("L")) // 2
    np.testing.assert_allclose(dense_sift(grey + 60), dense_sift(grey), atol=1e-3)
    assert not dense_sift(np.full((40, 40), 99, np.uint8)).any()


def test_colour_statistics_tell_a_mixture_from_its_average():
    stripes = np.zeros((32, 32, 3), np.uint8)
    stripes[::2] = 255
    mixed, flat = (
        colour_statistics(rgb).reshape(-1, 6).mean(axis=0)
        for rgb in (stripes, np.full_like(stripes, 119))
    )
    np.testing.assert_allclose(mixed, [0, 0, 0, 1, 0, 0], atol=0.02)
    np.testing.assert_allclose(flat, 0, atol=0.02)


def test_nearest_and_vlad_match_their_definitions():
    rng = np.random.default_rng(0)
    rows, centres = (rng.standard_normal((n, 6), np.float32) for n in (700, 9))
    owner = np.linalg.norm(rows[:, None] - centres, axis=2).argmin(axis=1)
    words, points = VisualWords(centres), as_points(rows)
    np.testing.assert_array_equal(words.nearest(points), owner)
    offsets = [(rows[owner == k] - centres[k]).sum(axis=0) for k in range(9)]
    np.testing.assert_allclose(words.vlad(points), np.ravel(offsets), atol=1e-3)


def test_k_means_and_principal_axes_find_two_clusters():
    rng = np.random.default_rng(0)
    rows = rng.normal(0, 0.1, (400, 3)).astype(np.float32)
    rows[:200, 1] += 5
    centres = CodebookLearner([], 1, rng, silent).k_means(rows, 2)
    np.testing.assert_allclose(np.sort(centres[:, 1]), [0, 5], atol=0.05)
    np.testing.assert_allclose(np.abs(principal_axes(rows, 1)).ravel(), [0, 1, 0], atol=0.02)
