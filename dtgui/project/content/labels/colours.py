"""Choosing a colour that tells a new category from the others of its group."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product

import numpy as np

# Taken first, where they are free and unlike the category's neighbours.
_FAVOURITES = (
    *("#e5484d", "#2f7de1", "#2fa84f", "#e8930c", "#9b51e0"),
    *("#14b8c4", "#f06ab5", "#9a6233", "#a3b81e", "#0f7f73"),
)
# Distances in Oklab, a colour space in which equal distances look alike. Black to white is 1.
_FROM_ANY, _FROM_NEIGHBOURS = 0.08, 0.15
_LIGHTNESS = (0.52, 0.78)  # shows on a light ground and on a dark one
_CHROMA = (0.1, 0.2)  # neither glaring nor grey, which means unlabelled
_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
_TO_OKLAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
)


def distinct_colour(used: Sequence[str], neighbours: Sequence[str]) -> str:
    """Far from all colours in use, and above all from those of the names listed beside it."""
    from_any, from_neighbours = _nearest(used), _nearest(neighbours)
    allowed = from_neighbours >= min(_FROM_NEIGHBOURS, from_neighbours.max())
    favourites = np.flatnonzero((allowed & (from_any >= _FROM_ANY))[: len(_FAVOURITES)])
    best = favourites[0] if len(favourites) else np.where(allowed, from_any, -1).argmax()
    return _candidates()[0][best]


def oklab(colours: Sequence[str]) -> np.ndarray:
    """A row for each colour such as "#e5484d" (Ottosson, 2020)."""
    channels = np.array([list(bytes.fromhex(one[1:7])) for one in colours]) / 255
    linear = np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92)
    return np.cbrt(linear @ _TO_CONES.T) @ _TO_OKLAB.T


def _nearest(colours: Sequence[str]) -> np.ndarray:
    """How far each candidate is from the nearest of these."""
    return np.min([np.ones(len(_candidates()[0])), *map(_distances, colours)], axis=0)


@lru_cache(maxsize=2048)
def _distances(colour: str) -> np.ndarray:
    return np.linalg.norm(_candidates()[1] - oklab([colour]), axis=1)


@cache
def _candidates() -> tuple[list[str], np.ndarray]:
    lattice = ["#" + bytes(channels).hex() for channels in product(range(15, 256, 24), repeat=3)]
    suitable = [
        colour
        for colour, (lightness, a, b) in zip(lattice, oklab(lattice), strict=True)
        if _LIGHTNESS[0] <= lightness <= _LIGHTNESS[1]
        and _CHROMA[0] <= np.hypot(a, b) <= _CHROMA[1]
    ]
    colours = [*_FAVOURITES, *suitable]
    return colours, oklab(colours)
