import numpy as np
import pytest
from scipy import sparse

from dtgui.scoring.word_model import WordModel


@pytest.mark.parametrize("count", [3, 30])
def test_a_left_out_prediction_is_that_of_a_fit_without_the_pair(count):
    rng = np.random.default_rng(0)
    features, target = rng.standard_normal((count, 40)).astype("f4"), rng.random(count)
    model = WordModel.fit(features, sparse.csr_array((count, 1)), False, lambda: None)
    codes = model.pair_codes.astype(float)
    penalty = np.eye(model.width) - codes.T @ codes
    expected = []
    for pair in range(count):
        others, values = np.delete(codes, pair, axis=0), np.delete(target, pair)
        centred = others - others.mean(axis=0)
        slopes = np.linalg.solve(centred.T @ centred + penalty, centred.T @ values)
        expected.append(values.mean() + (codes[pair] - others.mean(axis=0)) @ slopes)
    assert np.allclose(model.left_out(target) + target.mean(), expected, atol=1e-3)
