"""Finds equal ids and prefixes within each task in numpy, which needs no compiler."""

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_plugins.route.kernels.texts import (
    FIRST_BYTES,
    WIDEST,
    WORD,
    Bytes,
    Ints,
    Words,
    padded,
    places_of,
    words_of,
)

_ODD = 0x9E3779B97F4A7C15
# A table of 2 ** this flags passes over nearly every id that is not wanted.
_SIEVE_BITS = 18
# Each prefix is tried on each id of its task. Past this many tries an id, the kernel is quicker.
_MOST_TRIES = 8


@attrs.frozen
class Keys:
    """Ids as columns of numbers: two are one id of one task where all their columns agree."""

    columns: list[Words]
    """The task with the length, and then the words."""
    hashes: Words
    lengths: Ints
    tasks: Ints
    """Task `t` has ids `tasks[t]` up to `tasks[t + 1]`."""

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
        return cls(columns, hashes, lengths, tasks)

    def agree(self, mine: Ints, other: "Keys", theirs: Ints) -> bool:
        pairs = zip(self.columns, other.columns, strict=True)
        return all(np.array_equal(left[mine], right[theirs]) for left, right in pairs)


def repeats(keys: Keys) -> tuple[Ints, Ints] | None:
    """Each id that equals an earlier one, and the first such. None if two hashes collide."""
    ordered = np.sort(keys.hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    members, _ = _among(keys.hashes, repeated)
    _, firsts, groups = np.unique(keys.hashes[members], return_index=True, return_inverse=True)
    earliest = members[firsts[groups]]
    later = members != earliest
    return (members[later], earliest[later]) if keys.agree(members, keys, earliest) else None


def fits(selected: Keys, wanted: Keys, is_prefix: NDArray[np.bool_]) -> tuple[Ints, Ints] | None:
    """Each selected id with each wanted one that it fits: the equal one, then the longest prefix.

    None where two hashes collide, or a task has very many prefixes.
    """
    if (equal := _equal(selected, wanted)) is None or not is_prefix.any():
        return equal
    if (under := _under(selected, wanted, np.flatnonzero(is_prefix))) is None:
        return None
    literal = ~is_prefix[equal[1]]
    items, wants = (np.concatenate([a[literal], b]) for a, b in zip(equal, under, strict=True))
    order = np.lexsort((-wanted.lengths[wants], is_prefix[wants], items))
    return items[order], wants[order]


def _under(selected: Keys, wanted: Keys, prefixes: Ints) -> tuple[Ints, Ints] | None:
    task = np.searchsorted(wanted.tasks, prefixes, "right") - 1
    counts = np.diff(selected.tasks)[task]
    if counts.sum() > _MOST_TRIES * len(selected.lengths):
        return None
    items, wants = places_of(selected.tasks[task], counts), np.repeat(prefixes, counts)
    lengths = wanted.lengths[wants] - 1
    kept = selected.lengths[items] >= lengths
    for mine, theirs in zip(selected.columns[1:], wanted.columns[1:], strict=True):
        kept &= (mine[items] ^ theirs[wants]) & FIRST_BYTES.take(lengths, mode="clip") == 0
        lengths -= WORD
    return items[kept], wants[kept]


def _equal(selected: Keys, wanted: Keys) -> tuple[Ints, Ints] | None:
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
