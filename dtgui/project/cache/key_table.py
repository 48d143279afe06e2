"""Finding keys among a million others, in 16 bytes each where a dict takes 150."""

from collections.abc import Sequence

import numpy as np

Keys = Sequence[str] | np.ndarray


def key_numbers(keys: Keys) -> np.ndarray:
    """A 64-bit hash of each key's first 32 letters, which is the whole of a content hash."""
    numbers = np.zeros(len(keys), np.uint64)
    for word in np.ascontiguousarray(keys, "S32").view("<u8").reshape(-1, 4).T:
        numbers ^= word
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            numbers *= np.uint64(factor)
            numbers ^= numbers >> np.uint64(31)
    return numbers


class KeyTable:
    def __init__(self, numbers: np.ndarray) -> None:
        self._order = np.argsort(numbers, kind="stable")
        self._sorted = numbers[self._order]

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        """Where each was last listed, or −1."""
        found = np.full(len(numbers), -1)
        if len(self._order):
            rising = np.argsort(numbers)  # searching in order is several times faster
            at = np.searchsorted(self._sorted, numbers[rising], "right") - 1
            found[rising] = np.where(self._sorted[at] == numbers[rising], self._order[at], -1)
        return found
