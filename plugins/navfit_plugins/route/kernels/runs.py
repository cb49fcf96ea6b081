"""Reads the lines of a TREC run, and orders each query's documents as trec_eval does."""

import math
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.kit import Kernel
from navfit_plugins.route.kernels.matching import Offsets, Packed

_NEWLINE, _SPACE, _HASH, _COMMA, _MINUS, _DOT, _ZERO = b"\n #,-.0"
_SHORTEST_LINE = len("q 0 d 1 1 r\n")
# Up to here a double holds the digits and the power of ten exactly, so one division rounds right.
_MOST_DIGITS = 15
_TENS = np.array([float(10**power) for power in range(_MOST_DIGITS + 1)])


@attrs.frozen
class Lines:
    """Lines of a run, as columns. Line `i` names `data[offsets[i]:offsets[i + 1]]`."""

    data: NDArray[np.uint8]
    offsets: Offsets
    ranks: NDArray[np.float32]
    scores: NDArray[np.float64]


@attrs.frozen
class Scanned:
    lines: Lines
    """A score that is not a short decimal is NaN, and its text is next in `long_scores`."""
    long_scores: bytes
    """Joined by commas."""
    queries: list[bytes]
    starts: Offsets
    """A stretch of lines about one query begins at each."""
    overfull: int
    """How many lines have more than six fields."""


def scan(block: bytes, work: int) -> Scanned | None:
    """None where a line has under six fields, or a rank that is no short decimal."""
    text = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
    most = len(text) // _SHORTEST_LINE + 2
    data, names, spill = (np.empty(len(text), np.uint8) for _ in range(3))
    offsets, starts = np.empty(most, np.int64), np.empty(most, np.int64)
    ranks, scores = np.empty(most, np.float32), np.empty(most)
    count, stretches, named, spilt, overfull = _scan.run(
        work, text, _TENS, data, offsets, ranks, scores, names, starts, spill
    )
    if count < 0:
        return None
    lines = Lines(data[: offsets[count]], offsets[: count + 1], ranks[:count], scores[:count])
    queries = names[:named].tobytes().split()
    return Scanned(lines, spill[:spilt].tobytes()[:-1], queries, starts[:stretches], overfull)


def in_order(
    lines: Lines, starts: Offsets, ends: Offsets, queries: Offsets
) -> tuple[Packed, NDArray[np.float64], int]:
    """Each query's ids and scores, best first, and how many queries' ranks contradict that.

    Query `q` has the stretches of lines from `queries[q]` up to `queries[q + 1]`.
    """
    tasks = np.concatenate([[0], np.cumsum(ends - starts)])[queries]
    data = np.empty((lines.offsets[ends] - lines.offsets[starts]).sum(), np.uint8)
    offsets, scores = np.zeros(tasks[-1] + 1, np.int64), np.empty(tasks[-1])
    order, spare = (np.empty(np.diff(tasks).max(initial=0), np.int64) for _ in range(2))
    contradicted = _order.run(
        8 * len(lines.data),
        *(lines.data, lines.offsets, lines.ranks, lines.scores, starts, ends, queries),
        *(order, spare, data, offsets, scores),
    )
    return Packed(data, offsets, tasks), scores, contradicted


def _index(at: int) -> int:
    """Shows the compiler that an index is not negative, which saves a test at each step."""
    return max(at, 0)


def _in_field(byte: int) -> bool:
    return byte > _SPACE or not (byte == _SPACE or 9 <= byte <= 13)


def _field_end(text: Any, at: int) -> int:
    at = _index(at)
    while _in_field(text[at]):
        at += 1
    return at


def _next_field(text: Any, at: int) -> int:
    """Where the next field starts, or else the line's end."""
    at = _index(at)
    while not _in_field(text[at]) and text[at] != _NEWLINE:
        at += 1
    return at


def _decimal(text: Any, at: int, tens: Any) -> tuple[float, int]:
    """The number here, or NaN, and where its field ends."""
    negative = text[at] == _MINUS
    at = _index(at + negative)
    start, whole, point = at, 0, -1
    while at - start <= _MOST_DIGITS:
        if _ZERO <= text[at] <= _ZERO + 9:
            whole = whole * 10 + (text[at] - _ZERO)
        elif text[at] == _DOT and point < 0:
            point = at
        else:
            break
        at += 1
    if _in_field(text[at]) or not 0 < at - start - (point >= 0) <= _MOST_DIGITS:
        return math.nan, _field_end(text, at)
    value = whole / tens[at - point - 1] if point >= 0 else float(whole)
    return -value if negative else value, at


def _copied(source: Any, start: int, end: int, target: Any, at: int) -> int:
    start, at = _index(start), _index(at)
    while start < end:
        target[at] = source[start]
        start, at = start + 1, at + 1
    return at


@Kernel
def _scan(
    text: Any, tens: Any,
    data: Any, offsets: Any, ranks: Any, scores: Any, names: Any, starts: Any, spill: Any,
) -> tuple[int, int, int, int, int]:  # fmt: skip
    at = count = stretches = named = spilt = overfull = filled = previous = length = 0
    offsets[0] = 0
    while at < len(text):
        at = _next_field(text, at)
        if text[at] != _NEWLINE and text[at] != _HASH:
            start, same = at, 0
            while same < length and text[start + same] == text[previous + same]:
                same += 1
            at = _field_end(text, start + same)
            if same < length or at - start != length:
                previous, length = start, at - start
                named = _copied(text, start, at + 1, names, named)
                starts[stretches] = count
                stretches += 1
            at = _next_field(text, _field_end(text, _next_field(text, at)))
            at, filled = _index(at), _index(filled)
            while _in_field(text[at]):
                data[filled] = text[at]
                filled += 1
                at += 1
            rank, at = _decimal(text, _next_field(text, at), tens)
            start = _next_field(text, at)
            score, end = _decimal(text, start, tens)
            at = _next_field(text, end)
            if text[at] == _NEWLINE or rank != rank:
                return -1, 0, 0, 0, 0
            if score != score:
                spilt = _copied(text, start, end, spill, spilt) + 1
                spill[spilt - 1] = _COMMA
            ranks[count], scores[count], offsets[count + 1] = rank, score, filled
            count += 1
            at = _next_field(text, _field_end(text, at))
            overfull += text[at] != _NEWLINE
        while text[at] != _NEWLINE:
            at += 1
        at += 1
    return count, stretches, named, spilt, overfull


def _greater(data: Any, offsets: Any, left: int, right: int) -> bool:
    """Whether one line's id comes after another's in byte order."""
    here, there = offsets[left], offsets[right]
    while here < offsets[left + 1] and there < offsets[right + 1]:
        if data[here] != data[there]:
            return bool(data[here] > data[there])
        here += 1
        there += 1
    return bool(here < offsets[left + 1])


def _sort(data: Any, offsets: Any, scores: Any, order: Any, spare: Any, count: int) -> None:
    """A merge sort that moves nothing where two halves are in order, as most runs' are."""
    width = 1
    while width < count:
        for middle in range(width, count, 2 * width):
            if scores[order[middle - 1]] > scores[order[middle]]:
                continue
            size = _copied(order, middle, min(middle + width, count), spare, 0)
            left, right = middle - 1, size - 1
            while right >= 0:
                late, move = spare[right], False
                if left >= middle - width:
                    early = order[left]
                    move = scores[late] > scores[early] or (
                        scores[late] == scores[early] and _greater(data, offsets, late, early)
                    )
                order[left + right + 1] = order[left] if move else late
                left, right = (left - 1, right) if move else (left, right - 1)
        width *= 2


@Kernel
def _order(
    data: Any, offsets: Any, ranks: Any, scores: Any, starts: Any, ends: Any, queries: Any,
    order: Any, spare: Any, out: Any, out_offsets: Any, out_scores: Any,
) -> int:  # fmt: skip
    item = filled = contradicted = 0
    for query in range(len(queries) - 1):
        count = 0
        for stretch in range(queries[query], queries[query + 1]):
            for line in range(starts[stretch], ends[stretch]):
                order[count] = line
                count += 1
        _sort(data, offsets, scores, order, spare, count)
        # The highest rank so far, and the highest among strictly better scores.
        highest = above = -math.inf
        wrong = False
        for place in range(count):
            line = _index(order[place])
            if place and scores[line] != out_scores[item - 1]:
                above = highest
            highest = max(highest, ranks[line])
            wrong = wrong or ranks[line] < above
            filled = _copied(data, offsets[line], offsets[line + 1], out, filled)
            out_scores[item], out_offsets[item + 1] = scores[line], filled
            item += 1
        contradicted += wrong
    return contradicted
