"""The map's t-SNE beside openTSNE, on the same vectors and one thread.

Run: python benchmarks/map_layout.py VECTORS.npz ...   (needs `pip install openTSNE`)
Each file has an array `vectors`, with a row for each image.
"""

import sys
import time
from pathlib import Path

import numpy as np
from openTSNE import TSNE
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from dtgui.progress import silent
from dtgui.projection import _laid_out, _reduced

NEIGHBOURS = 10
OUR_SCHEDULE = {
    "perplexity": 25,
    "early_exaggeration_iter": 120,
    "n_iter": 330,
    "exaggeration": 1.3,
    "neighbors": "exact",
}
METHODS = {
    "dtgui": lambda rows: _laid_out(rows, np.random.default_rng(0), silent),
    "openTSNE": lambda rows: TSNE(random_state=0).fit(rows),
    "openTSNE, with dtgui's settings": lambda rows: TSNE(random_state=0, **OUR_SCHEDULE).fit(rows),
}


def nearest(points: np.ndarray) -> np.ndarray:
    return NearestNeighbors(n_neighbors=NEIGHBOURS).fit(points).kneighbors(return_distance=False)


def main() -> None:
    print("| Vectors | Method | CPU | Kept |\n|---|---|---|---|")
    for path in map(Path, sys.argv[1:]):
        vectors = np.load(path)["vectors"]
        rows = np.arange(len(vectors))
        reduced = _reduced(vectors.__getitem__, rows, np.random.default_rng(0), silent)
        true = nearest(vectors)
        for name, method in METHODS.items():
            started = time.process_time()
            points = np.asarray(method(reduced))
            seconds = time.process_time() - started
            kept = (true[:, :, None] == nearest(points)[:, None]).any(axis=2).mean()
            print(f"| {path.stem}, {len(rows):,} | {name} | {seconds:.1f} s | {kept:.3f} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
