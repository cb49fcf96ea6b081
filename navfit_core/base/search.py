"""Looks for many byte strings in one pass."""

from collections.abc import Iterable, Iterator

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
        self._by_word: dict[int, list[tuple[bytes, int]]] = {}
        self._all = set(needles)
        for needle in self._all:
            if len(needle) < _SHORTEST:
                self._by_pair.setdefault(needle[:2], []).append(needle)
                continue
            for start in range(_WORD):
                word = int.from_bytes(needle[start : start + _WORD], "little")
                self._by_word.setdefault(word, []).append((needle, start))
        self._slots = np.zeros(1 << _BITS, bool)
        self._slots[_slots_of(np.array(list(self._by_word), np.uint32))] = True

    def any_in(self, data: bytes) -> bool:
        if len(data) < _FEW_BYTES:
            return any(map(data.__contains__, self._all))
        return any(_stands_at(data, needle, starts) for needle, starts in self._candidates(data))

    def _candidates(self, data: bytes) -> Iterator[tuple[bytes, NDArray[np.intp]]]:
        """Needles, each with places where it may start."""
        words = np.frombuffer(data, "<u4", len(data) // _WORD)
        places = np.flatnonzero(self._slots.take(_slots_of(words)))
        seen = words[places]
        for word in self._by_word.keys() & seen.tolist():
            for needle, start in self._by_word[word]:
                yield needle, _WORD * places[seen == word] - start
        for pair, needles in self._by_pair.items():
            for shift in (0, 1):
                pairs = np.frombuffer(data, "<u2", (len(data) - shift) // 2, shift)
                starts = 2 * np.flatnonzero(pairs == int.from_bytes(pair, "little")) + shift
                yield from ((needle, starts) for needle in needles)


def _stands_at(data: bytes, needle: bytes, starts: NDArray[np.intp]) -> bool:
    every = np.frombuffer(data, np.uint8)
    starts = starts[(starts >= 0) & (starts + len(needle) <= len(data))]
    for at, byte in enumerate(needle):
        starts = starts[every[starts + at] == byte]
        if not len(starts):
            return False
    return True


def _slots_of(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Fibonacci hashing."""
    hashes = words * np.uint32(0x9E3779B1)
    hashes >>= np.uint32(32 - _BITS)
    return hashes
