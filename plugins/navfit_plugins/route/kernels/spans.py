"""How much of each wanted interval the returned ones cover."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.kit import Kernel

Ints = NDArray[np.int64]

NO_LIMIT = 1 << 60
MOST_OFFSET = 1 << 36
"""It leaves room in one number for a task's frame and an offset in it."""


@attrs.frozen
class Intervals:
    """Task `t` has intervals `tasks[t]` up to `tasks[t + 1]`."""

    tasks: Ints
    frame: Ints
    """What the offsets count in, such as a document. Only intervals of one frame can overlap."""
    start: Ints
    end: Ints


@attrs.frozen
class Pieces(Intervals):
    """Where the chunks lie, in rank order. A chunk may lie in several places, or in none."""

    rank: Ints
    """That of the piece's chunk."""
    before: Ints
    """How many characters the packet has before the piece's first."""


@attrs.frozen
class Cover:
    rank: Ints
    """By need: the first rank at which enough of it is covered, or 0."""
    covered: Ints
    """By need: how many of its characters are covered at that rank, or else by all the chunks."""


def touching(needs: Intervals, pieces: Pieces) -> Pieces:
    """Only the pieces that overlap a need. Most do not, and the kernels need not see them."""
    if not len(needs.start):
        at = np.zeros(0, np.intp)
    else:
        # Each frame that a task has a need in gets a stretch of one long line.
        width = int(
            max(needs.frame.max(), pieces.frame.max(initial=0)) + 1 - min(needs.frame.min(), 0)
        )
        need_keys, keys = (_task_of(side) * width + side.frame for side in (needs, pieces))
        known, stretch = np.unique(need_keys, return_inverse=True)
        order = np.argsort(stretch * MOST_OFFSET + needs.start)
        starts = (stretch * MOST_OFFSET + needs.start)[order]
        reach = np.maximum.accumulate((stretch * MOST_OFFSET + needs.end)[order])
        own = np.searchsorted(known, keys).clip(max=len(known) - 1)
        at = np.flatnonzero(known[own] == keys)
        start, end = (
            own[at] * MOST_OFFSET + each[at].clip(0) for each in (pieces.start, pieces.end)
        )
        last = np.searchsorted(starts, end) - 1
        at = at[(last >= 0) & (reach[last] > start) & (start < end)]
    columns = pieces.frame, pieces.start, pieces.end, pieces.rank, pieces.before
    return Pieces(np.searchsorted(at, pieces.tasks), *(column[at] for column in columns))


def _task_of(intervals: Intervals) -> Ints:
    return np.repeat(np.arange(len(intervals.tasks) - 1), np.diff(intervals.tasks))


def cover(needs: Intervals, pieces: Pieces, share: float) -> Cover:
    """A need is met once `share` of it is covered."""
    rank, covered = np.zeros(len(needs.start), np.int64), np.zeros(len(needs.start), np.int64)
    _cover.run(
        _work(needs, pieces),
        *(float(share), needs.tasks, needs.frame, needs.start, needs.end),
        *(pieces.tasks, pieces.frame, pieces.start, pieces.end, pieces.rank),
        *(*_scratch(pieces), rank, covered),
    )
    return Cover(rank, covered)


def overlap(needs: Intervals, pieces: Pieces, ranks: int, chars: int) -> tuple[Ints, Ints]:
    """By task: the wanted characters, each once, and how many of them are covered.

    Only the first `ranks` chunks count, and only their first `chars` characters.
    """
    count = len(needs.tasks) - 1
    order = np.lexsort((needs.start, needs.frame, _task_of(needs)))
    wanted, hit = np.zeros(count, np.int64), np.zeros(count, np.int64)
    _overlap.run(
        _work(needs, pieces),
        *(ranks, chars, needs.tasks, needs.frame[order], needs.start[order], needs.end[order]),
        *(pieces.tasks, pieces.frame, pieces.start, pieces.end, pieces.rank, pieces.before),
        *(*_scratch(pieces), wanted, hit),
    )
    return wanted, hit


def _work(needs: Intervals, pieces: Pieces) -> int:
    return 8 * int(np.diff(needs.tasks) @ (np.diff(pieces.tasks) + 1))


def _scratch(pieces: Pieces) -> tuple[Ints, Ints]:
    most = int(np.diff(pieces.tasks).max(initial=0)) + 1
    return np.empty(most, np.int64), np.empty(most, np.int64)


def _add(lows: Any, highs: Any, count: int, low: int, high: int) -> tuple[int, int]:
    """Adds an interval to `count` disjoint ones. Gives their new count, and the length gained."""
    gained, kept, merged_low, merged_high = high - low, 0, low, high
    for at in range(count):
        if lows[at] <= high and low <= highs[at]:
            gained -= min(high, highs[at]) - max(low, lows[at])
            merged_low, merged_high = min(merged_low, lows[at]), max(merged_high, highs[at])
        else:
            lows[kept], highs[kept] = lows[at], highs[at]
            kept += 1
    lows[kept], highs[kept] = merged_low, merged_high
    return kept + 1, gained


@Kernel
def _cover(
    share: float, need_tasks: Any, need_frame: Any, need_start: Any, need_end: Any,
    tasks: Any, frame: Any, start: Any, end: Any, rank: Any,
    lows: Any, highs: Any, met_at: Any, covered: Any,
) -> None:  # fmt: skip
    for task in range(len(tasks) - 1):
        for need in range(need_tasks[task], need_tasks[task + 1]):
            # A product such as 0.7 * 10 may come out a hair over the whole number.
            enough, count = share * (need_end[need] - need_start[need]) - 1e-9, 0
            for piece in range(tasks[task], tasks[task + 1]):
                if frame[piece] != need_frame[need]:
                    continue
                if start[piece] < need_end[need] and need_start[need] < end[piece]:
                    low, high = max(start[piece], need_start[need]), min(end[piece], need_end[need])
                    count, gained = _add(lows, highs, count, low, high)
                    covered[need] += gained
                    if covered[need] >= enough:
                        met_at[need] = rank[piece]
                        break


@Kernel
def _overlap(
    ranks: int, chars: int, need_tasks: Any, need_frame: Any, need_start: Any, need_end: Any,
    tasks: Any, frame: Any, start: Any, end: Any, rank: Any, before: Any,
    lows: Any, highs: Any, wanted: Any, hit: Any,
) -> None:  # fmt: skip
    """A task's needs are in order of frame and start."""
    for task in range(len(wanted)):
        reached = 0
        for need in range(need_tasks[task], need_tasks[task + 1]):
            if need == need_tasks[task] or need_frame[need] != need_frame[need - 1]:
                reached = 0
            first, last, count = max(need_start[need], reached), need_end[need], 0
            if first >= last:
                continue
            reached = last
            wanted[task] += last - first
            for piece in range(tasks[task], tasks[task + 1]):
                if frame[piece] != need_frame[need] or rank[piece] > ranks:
                    continue
                low = max(start[piece], first)
                high = min(end[piece], last, start[piece] + chars - before[piece])
                if low < high:
                    count, gained = _add(lows, highs, count, low, high)
                    hit[task] += gained
