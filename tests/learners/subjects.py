"""Made-up pairs whose subject shows faintly in the image and plainly in the text."""

import numpy as np
from scipy import sparse

SUBJECTS, WORDS_EACH = 4, 5


def subject_pairs(count=120, seed=0):
    """Non-negative image features, sparse texts, and each pair's subject."""
    rng = np.random.default_rng(seed)
    subjects = np.arange(count) % SUBJECTS
    images = rng.random((count, 16)) * np.r_[np.full(SUBJECTS, 0.3), np.full(12, 1.5)]
    images[np.arange(count), subjects] += 0.6
    texts = np.zeros((count, SUBJECTS * WORDS_EACH), np.float32)
    for _ in range(3):
        texts[np.arange(count), subjects * WORDS_EACH + rng.integers(WORDS_EACH, size=count)] += 1
    return images.astype(np.float32), sparse.csr_array(texts), subjects


def squared_distances(vectors):
    return np.square(vectors[:, None].astype(float) - vectors).sum(axis=2)


def unseen_precision(estimator):
    """The share of new images' five nearest neighbours that have their subject."""
    images, _, subjects = subject_pairs(seed=1)
    nearest = squared_distances(estimator.transform(images)).argsort(axis=1)[:, 1:6]
    return (subjects[nearest] == subjects[:, None]).mean()
