"""Finds equal ids within each task by sorting their hashes, which needs no compiler."""

import attrs
import numpy as np

from navfit_plugins.route.kernels.texts import WIDEST, Bytes, Ints, Words, padded, words_of

_ODD = 0x9E3779B97F4A7C15
# A table of 2 ** this flags passes over nearly every id that is not wanted.
_SIEVE_BITS = 18


@attrs.frozen
class Keys:
    """Ids as columns of numbers: two are one id of one task where all their columns agree."""

    columns: list[Words]
    hashes: Words

    @classmethod
    def of(cls, data: Bytes, offsets: Ints, tasks: Ints, width: int) -> "Keys":
        """No id is longer than `width`, which is at most `WIDEST`."""
        lengths = np.diff(offsets)
        places = np.repeat(np.arange(len(tasks) - 1) * (WIDEST + 1), np.diff(tasks))
        places += lengths
        columns = [places.view(np.uint64), *words_of(padded(data), offsets[:-1], lengths, width)]
        hashes = columns[0] * _ODD
        for words in columns[1:]:
            hashes ^= hashes >> 32
            hashes += words
            hashes *= _ODD
        return cls(columns, hashes)

    def agree(self, mine: Ints, other: "Keys", theirs: Ints) -> bool:
        pairs = zip(self.columns, other.columns, strict=True)
        return all(np.array_equal(left[mine], right[theirs]) for left, right in pairs)


def repeats(keys: Keys) -> Ints | None:
    """Each id that equals an earlier one. None if two hashes collide."""
    ordered = np.sort(keys.hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    members, _ = _among(keys.hashes, repeated)
    _, firsts, groups = np.unique(keys.hashes[members], return_index=True, return_inverse=True)
    earliest = members[firsts[groups]]
    return members[members != earliest] if keys.agree(members, keys, earliest) else None


def finds(selected: Keys, wanted: Keys) -> tuple[Ints, Ints] | None:
    """Each selected id that is wanted, and which it is. None unless the wanted hashes differ."""
    order = np.argsort(wanted.hashes)
    ordered = wanted.hashes[order]
    items, places = _among(selected.hashes, ordered)
    if (ordered[1:] == ordered[:-1]).any() or not selected.agree(items, wanted, order[places]):
        return None
    return items, order[places]


def _among(hashes: Words, ordered: Words) -> tuple[Ints, Ints]:
    """Which of the hashes are in the sorted ones, and where."""
    if not len(ordered):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    sieve = np.zeros(1 << _SIEVE_BITS, np.bool_)
    sieve[ordered >> 64 - _SIEVE_BITS] = True
    items = np.flatnonzero(sieve.take((hashes >> 64 - _SIEVE_BITS).view(np.int64)))
    places = np.searchsorted(ordered, hashes[items])
    found = ordered.take(places, mode="clip") == hashes[items]
    return items[found], places[found]
