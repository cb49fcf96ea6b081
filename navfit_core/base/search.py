"""Looks for many byte strings in one pass."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_WORD = 4
_SHORTEST = 2 * _WORD - 1
"""Wherever so long a needle stands, one of its first words is on a word's boundary."""
_BITS = 16
_FEW_BYTES = 2048
"""In less, a search for each needle is over before numpy has begun."""


class Needles:
    """Each has two bytes or more. Those of seven or more cost about one `in` between them."""

    def __init__(self, needles: Iterable[bytes]) -> None:
        self._by_pair: dict[bytes, list[bytes]] = {}
        self._by_word: dict[int, list[bytes]] = {}
        self._all = set(needles)
        for needle in self._all:
            if len(needle) < _SHORTEST:
                self._by_pair.setdefault(needle[:2], []).append(needle)
                continue
            for start in range(_WORD):
                word = int.from_bytes(needle[start : start + _WORD], "little")
                self._by_word.setdefault(word, []).append(needle)
        self._slots = np.zeros(1 << _BITS, bool)
        self._slots[_slots_of(np.array(list(self._by_word), np.uint32))] = True

    def any_in(self, data: bytes) -> bool:
        if len(data) < _FEW_BYTES:
            return any(map(data.__contains__, self._all))
        words = np.frombuffer(data, "<u4", len(data) // _WORD)
        seen = set(words[self._slots.take(_slots_of(words))].tolist())
        likely = {needle for word in seen for needle in self._by_word.get(word, ())}
        return any(needle in data for needle in likely) or any(
            _short_in(data, needles) for needles in self._by_pair.values()
        )


def _short_in(data: bytes, needles: list[bytes]) -> bool:
    """The needles start with the same two bytes."""
    pair, every = int.from_bytes(needles[0][:2], "little"), np.frombuffer(data, np.uint8)
    for shift in (0, 1):
        pairs = every[shift:][: (len(data) - shift) // 2 * 2].view("<u2")
        starts = 2 * np.flatnonzero(pairs == pair) + shift
        for needle in needles:
            left = starts[starts + len(needle) <= len(data)]
            for at in range(2, len(needle)):
                left = left[every[left + at] == needle[at]]
            if len(left):
                return True
    return False


def _slots_of(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Fibonacci hashing."""
    hashes = words * np.uint32(0x9E3779B1)
    hashes >>= np.uint32(32 - _BITS)
    return hashes
