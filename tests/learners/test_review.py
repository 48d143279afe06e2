import numpy as np

from dtgui.progress import silent
from dtgui.scoring.review import Doubt, doubtful_labels


def _line(*places):
    return np.array(places, np.float32).reshape(-1, 1)


def test_only_a_label_that_all_its_neighbours_lack_is_doubted():
    vectors = _line(*range(10), *range(100, 110), 100.9)
    labels = [{1}] * 10 + [{2}] * 10 + [{1}]
    assert doubtful_labels(vectors, labels, np.arange(21), silent) == [Doubt(20, 2, 7, 11)]
    labels[20] = {1, 2}
    assert doubtful_labels(vectors, labels, np.arange(21), silent) == []


def test_neighbours_that_disagree_or_are_few_raise_no_doubt():
    assert doubtful_labels(_line(*range(9)), [{n} for n in range(9)], np.arange(9), silent) == []
    assert doubtful_labels(_line(0, 1, 2), [{1}, {2}, {2}], np.arange(3), silent) == []
