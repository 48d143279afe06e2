"""A category's colour: the one that it is named for, or one that tells it from its neighbours."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product

import numpy as np

from dtgui.sources.record import label_key

# In English, and the commonest in German, French, Spanish, Italian and heraldry.
_NAMED = {
    "#111111": "black schwarz noir negro nero sable",
    "#ffffff": "white weiss blanc blanco bianco",
    "#707070": "grey gray grau gris grigio",
    "#3c4148": "charcoal anthracite",
    "#c4c8cc": "silver steel argent silber",
    "#e02424": "red scarlet crimson rot rouge rojo rosso gules",
    "#7d1a2b": "maroon burgundy bordeaux",
    "#f28fb8": "pink rosa",
    "#d81b9a": "magenta fuchsia",
    "#ff7f66": "coral",
    "#ffc2a0": "peach",
    "#f5861f": "orange naranja arancione",
    "#b5562a": "rust copper terracotta",
    "#f7d51d": "yellow gelb jaune amarillo giallo",
    "#d1a224": "gold golden mustard",
    "#a8792e": "bronze",
    "#7b4a26": "brown braun marron marrón marrone",
    "#c9a574": "tan khaki",
    "#8f7f71": "taupe",
    "#e6d5b3": "beige nude",
    "#faf3dc": "cream ivory",
    "#2a9d42": "green grün vert verde",
    "#9bd62b": "lime",
    "#76782a": "olive",
    "#118080": "teal",
    "#2fcfd0": "turquoise cyan aqua",
    "#2563eb": "blue blau bleu azul blu azure",
    "#182a66": "navy",
    "#4b3aa8": "indigo",
    "#8438c9": "purple violet lila violett morado viola purpure",
    "#bfa3e6": "lavender lilac mauve",
}
_BY_WORD = {word: colour for colour, words in _NAMED.items() for word in words.split()}
# How far a word moves a colour towards white, or towards black.
_SHADES = {
    **dict.fromkeys(("light", "pale", "pastel", "sky", "baby"), 0.45),
    **dict.fromkeys(("dark", "deep", "forest"), -0.4),
    "off": -0.06,
    "melange": 0.0,
}


def named_colour(name: str) -> str | None:
    """Of “Black” or “Navy blue”, but not of “Red fox” or “Black and white”."""
    words = re.split(r"[\s_-]+", label_key(name.rpartition("|")[2]))
    colours = [_BY_WORD[word] for word in words if word in _BY_WORD]
    is_a_shade = len(words) == 2 and words[1] in _BY_WORD  # such as “Coffee brown”
    if not colours or not (is_a_shade or all(one in _BY_WORD or one in _SHADES for one in words)):
        return None
    shade = sum(_SHADES.get(word, 0) for word in set(words))
    channels, target = np.array(list(bytes.fromhex(colours[0][1:]))), 255 * (shade > 0)
    mixed = channels + min(abs(shade), 0.8) * (target - channels)
    return "#" + bytes(mixed.round().astype(np.uint8)).hex()


# Choosing a colour that tells a new category from the others of its group.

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
