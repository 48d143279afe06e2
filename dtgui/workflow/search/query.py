"""What a search asks for, and what it finds."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dtgui.errors import DtguiError
from dtgui.project.content.scope import EVERYTHING, Scope
from dtgui.scoring.neighbours import smallest
from dtgui.workflow.index.vector_index import Hit
from dtgui.workflow.search.sentence import Filter

MOST_CHARACTERS = 2000


class Region(NamedTuple):
    """A box on an upright image: its left, top, right and bottom, as shares from 0 to 1."""

    image: int | Path
    box: tuple[float, float, float, float]


Example = int | Path | bytes | Region  # an image of the project by its id, a file, or its bytes


@dataclass(frozen=True, slots=True)
class Query:
    """Words, examples or both.

    Parameters
    ----------
    text : str
        A sentence, which may name dates, places and categories, and things to exclude.
    like, unlike : tuple of examples
        What the results should resemble, and should not. These images are not among them.
    scope : Scope
        The images to search.
    held_out : bool
        A fair test: search only held-out images, and `by_looks`.
    by_looks : bool
        Pay no heed to the images' own texts, names and labels.
    by_distance : bool
        Give the distances to the mean of `like`, and not scores. The rest is then ignored.
    same : tuple of str
        Columns or label groups that the results must share with the images in `like`.
    """

    text: str = ""
    like: tuple[Example, ...] = ()
    unlike: tuple[Example, ...] = ()
    scope: Scope = EVERYTHING
    held_out: bool = False
    by_looks: bool = False
    by_distance: bool = False
    same: tuple[str, ...] = ()
    typical: bool = field(default=False, compare=False)  # chosen by `typical_query`

    @property
    def ids(self) -> tuple[int, ...]:
        """The images of the project that are in `like`, whole."""
        return tuple(int(one) for one in self.like if isinstance(one, int | np.integer))

    @property
    def reads_texts(self) -> bool:
        return not (self.held_out or self.by_looks)

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.like or self.unlike)

    def check(self) -> None:
        if self.is_empty:
            raise DtguiError("There is nothing to search for. Give some words, or an image.")
        if len(self.text) > MOST_CHARACTERS:
            raise DtguiError(f"A search takes at most {MOST_CHARACTERS:,} characters.")
        for box in (one.box for one in self.like + self.unlike if isinstance(one, Region)):
            if len(box) != 4 or not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
                raise DtguiError(
                    "A box is its left, top, right and bottom, as shares of the image from 0 to 1. "
                    "The upper left quarter is 0,0,0.5,0.5."
                )

    def refined(self, examples: tuple[Example, ...], liked: bool) -> "Query":
        """With these as examples of what is wanted, or of what is not."""
        rest = self.without(examples)
        if liked:
            return replace(rest, like=rest.like + examples)
        return replace(rest, unlike=rest.unlike + examples)

    def without(self, examples: tuple[Example, ...]) -> "Query":
        gone = set(examples)
        like, unlike = (
            tuple(one for one in side if one not in gone) for side in (self.like, self.unlike)
        )
        return replace(self, like=like, unlike=unlike)


@dataclass(frozen=True, eq=False)
class Ranking:
    """The images that were searched, or the best of a large collection, with a value for each.

    Parameters
    ----------
    ids, values : ndarray
        In no order. A value is a score from 0 to 1 or, `by_distance`, a distance.
    searched : int
        How many images could have been found.
    matches : int
        How many of the best are relevant.
    sure : int
        How many of those say what was typed, or just pass the filters. They come first.
    filters : tuple of Filter
        What narrowed the search in its sentence.
    unknown : tuple of str
        The words that played no part.
    """

    ids: np.ndarray
    values: np.ndarray
    searched: int
    matches: int = 0
    sure: int = 0
    filters: tuple[Filter, ...] = ()
    unknown: tuple[str, ...] = ()
    by_distance: bool = False

    def hits(self, count: int) -> list[Hit]:
        """The best, in order."""
        best = smallest(self._order_keys, count)
        return list(map(Hit, self.ids[best].tolist(), self.values[best].tolist()))

    def rank_of(self, image: int) -> int | None:
        """An image's place, from 1. A large collection has one only for its best images."""
        keys = self._order_keys
        for at in np.flatnonzero(self.ids == image):
            return int((keys < keys[at]).sum() + (keys[:at] == keys[at]).sum()) + 1
        return None

    @property
    def _order_keys(self) -> np.ndarray:
        return self.values if self.by_distance else -self.values
