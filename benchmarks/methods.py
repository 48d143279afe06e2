"""Every method on every set, with the same inputs and the same tuning.

    python benchmarks/methods.py WORK [--sets NAME ...] [--features F] [--captions N] [--tune]

As in quality.py, each gets all the training pictures, and is scored on the test images.
"""

import numpy as np
from quality import Collection, common_arguments, figure, print_row, scorer

from dtgui.learners.catalogue import METHODS

ORDER = sorted(
    METHODS, key=lambda method: (method != "ed", method.startswith("dt"), method == "dt-cos")
)


def print_figures(title: str, figures: np.ndarray) -> None:
    """A row of NN error and mAP for each method. The best of each is bold."""
    figures = figures.round(3)
    best = figures[:, 0].min(), figures[:, 1].max()

    def shown(value: float, best: float) -> str:
        return f"**{figure(value)}**" if value == best else figure(value)

    print_row(title, *(" / ".join(map(shown, own, best)) for own in figures))


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("--captions", type=int, help="use only the first so many")
    parser.add_argument("--tune", action="store_true")
    options = parser.parse_args()
    print_row("NN error / mAP", *(METHODS[one].title for one in ORDER), heading=True)
    rows, score = [], scorer(options.shared)
    for name in options.sets:
        data = Collection(name, options.features, options.work, options.shared)
        learned = (data.vectors(one, options.captions, options.tune) for one in ORDER[1:])
        figures = (score(vectors, data.labels) for vectors in (data.test, *learned))
        rows.append(np.array([(one["nn_error"], one["map"]) for one in figures]))
        print_figures(name, rows[-1])
    print_figures("Mean", np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
