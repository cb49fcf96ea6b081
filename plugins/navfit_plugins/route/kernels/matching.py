"""Matches each task's selected ids to its wanted ones, in time linear in their bytes."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby, pairwise
from operator import itemgetter
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.kit import Kernel
from navfit_plugins.route.kernels.equals import Keys, fits, repeats
from navfit_plugins.route.kernels.texts import WIDEST

Offsets = NDArray[np.int64]

# Under this many selected ids, numpy's calls take longer than the kernel does uncompiled.
_FEW = 50
# Sparse tables, since each collision is a mispredicted branch.
_ROOM = 6
# A polynomial hash, kept to 31 bits so that Python's integers and numba's agree.
_BASIS, _MASK = 1, 0x7FFFFFFF
_P1, _P2, _P3, _P4 = (pow(0x5BD1E995, power, _MASK + 1) for power in (1, 2, 3, 4))


@attrs.define(eq=False)
class Ranking(Sequence[str]):
    """One task's ids with their scores, best first. The ids stay bytes until someone reads them."""

    data: NDArray[np.uint8]
    offsets: Offsets
    """Into `data`, which other rankings may share."""
    scores: NDArray[np.float64]

    @classmethod
    def of(cls, ids: Sequence[str], scores: NDArray[np.float64]) -> "Ranking":
        packed = Packed.of([ids])
        return cls(packed.data, packed.offsets, scores)

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[str]:
        data = self.data[self.offsets[0] : self.offsets[-1]].tobytes()
        spans = pairwise((self.offsets - self.offsets[0]).tolist())
        if data.isascii():
            text = data.decode()
            return iter([text[start:end] for start, end in spans])
        return iter([data[start:end].decode() for start, end in spans])

    def __contains__(self, id_: object) -> bool:
        data = self.data[self.offsets[0] : self.offsets[-1]].tobytes()
        return isinstance(id_, str) and id_.encode() in data and id_ in iter(self)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        index = range(len(self))[index]
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes().decode()


@attrs.frozen
class Packed:
    """The ids of a batch of tasks, as UTF-8.

    Id `i` is `data[offsets[i]:offsets[i + 1]]`; task `t` has ids `tasks[t]` up to `tasks[t + 1]`.
    """

    data: NDArray[np.uint8]
    offsets: Offsets
    tasks: Offsets

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]]) -> "Packed":
        tasks = np.fromiter(accumulate(map(len, lists), initial=0), np.int64, len(lists) + 1)
        if Ranking in set(map(type, lists)):
            return cls._joined(lists, tasks)
        ids: list[Any] = list(chain.from_iterable(lists))
        text = "".join(ids)
        if not text.isascii():
            ids = list(map(str.encode, ids))
        offsets = np.zeros(len(ids) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, ids), np.int64, len(ids)), out=offsets[1:])
        return cls(np.frombuffer(text.encode(), np.uint8), offsets, tasks)

    @classmethod
    def _joined(cls, lists: Sequence[Sequence[str]], tasks: Offsets) -> "Packed":
        if stretch := _one_stretch(lists):
            return cls(*stretch, tasks)
        offsets, pieces = np.zeros(tasks[-1] + 1, np.int64), []
        for ids, (start, end) in zip(lists, pairwise(tasks.tolist()), strict=True):
            each = ids if isinstance(ids, Ranking) else cls.of([ids])
            pieces.append(each.data[each.offsets[0] : each.offsets[-1]])
            np.add(each.offsets, offsets[start] - each.offsets[0], out=offsets[start : end + 1])
        data = np.concatenate(pieces)
        data.flags.writeable = False  # as frombuffer's is, so that one compiled kernel serves both
        return cls(data, offsets, tasks)

    def __len__(self) -> int:
        return len(self.offsets) - 1


def _one_stretch(lists: Sequence[Sequence[str]]) -> tuple[NDArray[np.uint8], Offsets] | None:
    """The data and offsets of rankings that lie end to end already, as a run's do."""
    rankings = [each for each in lists if type(each) is Ranking]
    data = rankings[0].data
    if any(each.data is not data for each in rankings):
        return None
    if any(each for each in lists if type(each) is not Ranking):
        return None
    starts = [each.offsets.item(0) for each in rankings]
    ends = [each.offsets.item(-1) for each in rankings]
    if starts[1:] != ends[:-1]:
        return None
    offsets = np.concatenate([starts[:1], *(each.offsets[1:] for each in rankings)])
    offsets -= starts[0]
    stretch = data[starts[0] : ends[-1]]
    stretch.flags.writeable = False
    return stretch, offsets


@attrs.frozen
class Matches:
    """Ranks count from 1; 0 is none. A repeated id keeps its place, unless repeats are folded."""

    distinct: Offsets
    """By task: how many different ids it selected."""
    lengths: Offsets
    """By task: how many places its ranking has."""
    rank: Offsets
    """By selected id: its rank, or 0 if it repeats an earlier one."""
    match: Offsets
    """By selected id: the wanted id that it credits, or else the closest that it fits, or -1."""
    first: Offsets
    """By wanted id: the rank of the first selected id that fits it."""
    credit: Offsets
    """By wanted id: the rank that credits it. A selected id credits one: exact, then longest."""


def match(selected: Packed, wanted: Packed, is_prefix: NDArray[np.bool_], fold: bool) -> Matches:
    """A wanted id with `is_prefix` fits whatever starts with all but its last byte, the `*`."""
    if len(selected) >= _FEW and (found := _at_once(selected, wanted, is_prefix, fold)):
        return found
    distinct = np.zeros(len(selected.tasks) - 1, np.int64)
    rank, fit = np.zeros(len(selected), np.int64), np.full(len(selected), -1, np.int64)
    first, credit = np.zeros(len(wanted), np.int64), np.zeros(len(wanted), np.int64)
    # Scratch: a hash table for each side, and the last task that had a prefix of each length.
    seen, known = (
        np.empty(2 * _ROOM * _longest(side.tasks) + 2, np.int64) for side in (selected, wanted)
    )
    prefix_task = np.full(_longest(wanted.offsets) + 1, -1, np.int64)
    _match.run(
        4 * (len(selected.data) + len(wanted.data)),  # hashing a byte takes Python four steps
        *(selected.data, selected.offsets, selected.tasks),
        *(wanted.data, wanted.offsets, wanted.tasks, is_prefix, fold),
        *(seen, known, prefix_task),
        *(distinct, rank, fit, first, credit),
    )
    lengths = distinct if fold else np.diff(selected.tasks)
    return Matches(distinct, lengths, rank, fit, first, credit)


def _at_once(
    selected: Packed, wanted: Packed, is_prefix: NDArray[np.bool_], fold: bool
) -> Matches | None:
    """As the kernel would, with nothing to compile. None leaves the batch to it."""
    if (width := max(_longest(selected.offsets), _longest(wanted.offsets))) > WIDEST:
        return None
    ids, judged = (Keys.of(s.data, s.offsets, s.tasks, width) for s in (selected, wanted))
    repeated, pairs = repeats(ids), fits(ids, judged, is_prefix)
    if repeated is None or pairs is None:
        return None
    (later, earliest), (items, wants) = repeated, pairs
    counts, passed = np.diff(selected.tasks), np.searchsorted(later, selected.tasks)
    rank = np.arange(1, len(selected) + 1)
    rank -= np.repeat(selected.tasks[:-1], counts)
    if fold and len(later):
        rank -= np.searchsorted(later, np.arange(len(rank))) - np.repeat(passed[:-1], counts)
    rank[later] = 0
    items, wants = items[rank[items] > 0], wants[rank[items] > 0]
    fit, first = np.full(len(selected), -1, np.int64), np.zeros(len(wanted), np.int64)
    found, firsts = np.unique(wants, return_index=True)
    fit[items], first[found] = wants, rank[items[firsts]]
    credit = first.copy()
    # Only where an id fits several wanted ones does the order of crediting matter.
    contested = np.isin(wants, wants[np.isin(items, items[1:][items[1:] == items[:-1]])])
    credit[wants[contested]] = 0
    rivals = zip(items[contested].tolist(), wants[contested].tolist(), strict=True)
    for item, group in groupby(rivals, itemgetter(0)):
        closest = [want for _, want in group]
        fit[item] = want = next((want for want in closest if not credit[want]), closest[0])
        credit[want] = credit[want] or rank[item]
    if not fold:
        fit[later] = fit[earliest]
    distinct = counts - np.diff(passed)
    return Matches(distinct, distinct if fold else counts, rank, fit, first, credit)


def _longest(offsets: Offsets) -> int:
    return int((offsets[1:] - offsets[:-1]).max(initial=0))


def _cleared(table: Any, count: int) -> int:
    """Empties a table for `count` entries, with _ROOM slots for each, and gives its mask."""
    size = 2
    while size < _ROOM * count:
        size *= 2
    for slot in range(size):
        table[slot] = -1
    return size - 1


def _hashed(code: int, data: Any, start: int, end: int) -> int:
    """Four bytes a step, since each step waits for the last one's product."""
    rest = end - (end - start) % 4
    for at in range(start, rest, 4):
        word = data[at] * _P3 + data[at + 1] * _P2 + data[at + 2] * _P1 + data[at + 3]
        code = (code * _P4 + word) & _MASK
    for at in range(rest, end):
        code = (code * _P1 + data[at]) & _MASK
    return code


def _slot(code: int, mask: int) -> int:
    """Scatters codes that differ by one, as those of `doc1` and `doc2` do."""
    return ((code * _P1) >> 20) & mask


def _same(left: Any, left_start: int, right: Any, right_start: int, length: int) -> bool:
    # From the end, since paths share their beginnings.
    while length > 0 and left[left_start + length - 1] == right[right_start + length - 1]:
        length -= 1
    return length == 0


@Kernel
def _match(
    data: Any, offsets: Any, tasks: Any,
    want: Any, want_offsets: Any, want_tasks: Any, is_prefix: Any, fold: bool,
    seen: Any, known: Any, prefix_task: Any,
    distinct: Any, rank: Any, fit: Any, first: Any, credit: Any,
) -> None:  # fmt: skip
    for task in range(len(distinct)):
        known_mask = _cleared(known, want_tasks[task + 1] - want_tasks[task])
        longest_prefix = 0
        for index in range(want_tasks[task], want_tasks[task + 1]):
            start, end = want_offsets[index], want_offsets[index + 1]
            if is_prefix[index]:
                end -= 1
                prefix_task[end - start] = task
                longest_prefix = max(longest_prefix, end - start)
            code = _hashed(_BASIS, want, start, end)
            slot = _slot(code, known_mask)
            while known[slot] >= 0:
                slot = (slot + 1) & known_mask
            known[slot] = index

        seen_mask = _cleared(seen, tasks[task + 1] - tasks[task])
        for item in range(tasks[task], tasks[task + 1]):
            start, length = offsets[item], offsets[item + 1] - offsets[item]
            whole = _hashed(_BASIS, data, start, start + length)
            slot = _slot(whole, seen_mask)
            while seen[slot] >= 0:
                other = offsets[seen[slot]]
                if offsets[seen[slot] + 1] - other == length and _same(
                    data, start, data, other, length
                ):
                    break
                slot = (slot + 1) & seen_mask
            if seen[slot] >= 0:
                if not fold:
                    fit[item] = fit[seen[slot]]
                continue
            seen[slot] = item
            distinct[task] += 1
            rank[item] = distinct[task] if fold else item - tasks[task] + 1

            # Each length that some prefix has, shortest first; then the whole id, exactly.
            code, hashed, free = _BASIS, 0, -1
            last = min(length, longest_prefix) + 1
            for step in range(1, last + 1):
                size, star = (step, 1) if step < last else (length, 0)
                if not star:
                    code = whole
                elif prefix_task[size] == task:
                    code, hashed = _hashed(code, data, start + hashed, start + size), size
                else:
                    continue
                slot, taken = _slot(code, known_mask), False
                while known[slot] >= 0:
                    index = known[slot]
                    slot = (slot + 1) & known_mask
                    other = want_offsets[index]
                    if (
                        want_offsets[index + 1] - other == size + star
                        and is_prefix[index] == (star == 1)
                        and _same(data, start, want, other, size)
                    ):
                        fit[item] = index
                        if not first[index]:
                            first[index] = rank[item]
                        if not credit[index] and not taken:
                            free, taken = index, True
            if free >= 0:
                fit[item], credit[free] = free, rank[item]
