"""Reads the lines of a run, and orders each query's documents as trec_eval does.

All in numpy: in CI every run is a first one, and would wait for a compiler.
"""

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_plugins.route.kernels.decimals import LONGEST, decimals
from navfit_plugins.route.kernels.matching import Packed
from navfit_plugins.route.kernels.texts import (
    EACH_BYTE,
    WIDEST,
    WORD,
    Bytes,
    Ints,
    joined,
    offsets_of,
    padded,
    places_of,
    spans_of,
    words_at,
    words_of,
)

Floats = NDArray[np.float64]

_TAB, _NEWLINE, _RETURN, _SPACE, _HASH, _COMMA = b"\t\n\r #,"


@attrs.frozen
class Columns:
    """Which field of a line is which. The query is the first."""

    names: tuple[str, ...]
    document: int
    rank: int
    score: int | None


TREC = Columns(("query", "Q0", "document", "rank", "score", "run name"), 2, 3, 4)
MS_MARCO = Columns(("query", "document", "rank"), 1, 2, None)


@attrs.frozen
class Lines:
    """Lines of a run, as columns. Line `i` names `data[offsets[i]:offsets[i + 1]]`."""

    data: Bytes
    offsets: Ints
    ranks: NDArray[np.float32]
    scores: Floats


@attrs.frozen
class Scanned:
    lines: Lines
    """A score that is not a short decimal is NaN, and its text is next in `long_scores`."""
    long_scores: bytes
    """Joined by commas."""
    queries: list[bytes]
    starts: Ints
    """A stretch of lines about one query begins at each."""
    overfull: int
    """How many lines have more fields than the columns."""


@attrs.frozen
class _Fields:
    """Where each line's fields start and end: an array for each column."""

    starts: list[Ints]
    ends: list[Ints]
    overfull: int = 0


def scan(block: bytes, columns: Columns = TREC) -> Scanned | None:
    """None where a line has too few fields, or a rank that is no short decimal."""
    data = padded(block, b"x" * LONGEST, b"" if block.endswith(b"\n") else b"\n")
    count = len(columns.names)
    fields = _regular_fields(data[:-WIDEST], count) or _any_fields(data[:-WIDEST], count)
    if fields is None:
        return None
    starts, ends = fields.starts, fields.ends
    ranks = decimals(data, starts[columns.rank], ends[columns.rank])
    if np.isnan(ranks).any():
        return None
    if columns.score is None:
        scores, long_scores = -ranks, b""
    else:
        scores = decimals(data, starts[columns.score], ends[columns.score])
        left = np.flatnonzero(np.isnan(scores))
        long_scores = _listed(data, starts[columns.score][left], ends[columns.score][left], _COMMA)
    lengths = ends[columns.document] - starts[columns.document]
    ids = joined(data, starts[columns.document], lengths)
    lines = Lines(ids, offsets_of(lengths), ranks.astype(np.float32), scores)
    firsts = _changes(data, starts[0], ends[0] - starts[0])
    queries = _listed(data, starts[0][firsts], ends[0][firsts], _SPACE).split()
    return Scanned(lines, long_scores, queries, firsts, fields.overfull)


def _regular_fields(text: Bytes, count: int) -> _Fields | None:
    """Of lines as programs write them, with one blank after each field and no comment."""
    blank = text <= _SPACE
    gaps = np.flatnonzero(blank)
    breaks = np.count_nonzero(text == _NEWLINE)
    controls = np.count_nonzero(text < _SPACE) - breaks
    if len(gaps) != count * breaks or blank[LONGEST] or (blank[1:] & blank[:-1]).any():
        return None
    if controls and controls != np.count_nonzero(text == _TAB):
        return None
    ends = gaps.reshape(breaks, count).T.copy()
    firsts = np.concatenate([[LONGEST], ends[-1][:-1] + 1])
    if (text.take(ends[-1]) != _NEWLINE).any() or (text.take(firsts) == _HASH).any():
        return None
    return _Fields([firsts, *(ends[:-1] + 1)], list(ends))


def _any_fields(text: Bytes, count: int) -> _Fields | None:
    blank = (text == _SPACE) | ((text >= _TAB) & (text <= _RETURN))
    blank[:LONGEST] = True
    edges = np.flatnonzero(blank[1:] != blank[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    passed = np.searchsorted(starts, np.flatnonzero(text == _NEWLINE))
    counts = np.diff(passed, prepend=0)
    firsts, counts = (passed - counts)[counts > 0], counts[counts > 0]
    kept = text[starts[firsts]] != _HASH
    firsts, counts = firsts[kept], counts[kept]
    if (counts < count).any():
        return None
    places = [firsts + column for column in range(count)]
    overfull = int(np.count_nonzero(counts > count))
    return _Fields([starts[each] for each in places], [ends[each] for each in places], overfull)


def _listed(data: Bytes, starts: Ints, ends: Ints, mark: int) -> bytes:
    lengths = ends - starts + 1
    text = joined(data, starts, lengths)
    text[np.cumsum(lengths) - 1] = mark
    return text[:-1].tobytes()


def _changes(data: Bytes, starts: Ints, lengths: Ints) -> Ints:
    """The texts that differ from the one before, or are too long to tell."""
    changed = lengths > WIDEST
    changed[:1] = True
    changed[1:] |= lengths[1:] != lengths[:-1]
    for words in words_of(data, starts, lengths, min(int(lengths.max(initial=0)), WIDEST)):
        changed[1:] |= words[1:] != words[:-1]
    return np.flatnonzero(changed)


def query_changes(data: Bytes, starts: Ints) -> Ints:
    """The lines that differ from the one before, up to and with their first blank."""
    changed, unended = np.zeros(len(starts), np.bool_), np.ones(len(starts), np.bool_)
    changed[:1] = True
    for skipped in range(0, WIDEST, WORD):
        words = words_at(data[skipped:], starts)
        # The lowest bit that is set is the top one of the first byte up to a space.
        blanks = (words - (_SPACE + 1) * EACH_BYTE) & ~words & 0x80 * EACH_BYTE
        words &= blanks ^ (blanks - 1)
        changed[1:] |= (words[1:] != words[:-1]) & unended[1:]
        unended &= blanks == 0
        if not unended.any():
            break
    return np.flatnonzero(changed | unended)


def in_order(lines: Lines, starts: Ints, ends: Ints, queries: Ints) -> tuple[Packed, Floats, int]:
    """Each query's ids and scores, best first, and how many queries' ranks contradict that.

    Query `q` has the stretches of lines from `queries[q]` up to `queries[q + 1]`.
    """
    counts, first_bytes = ends - starts, lines.offsets[starts]
    tasks = offsets_of(counts)[queries]
    scores, ranks = spans_of(lines.scores, starts, counts), spans_of(lines.ranks, starts, counts)
    data = spans_of(lines.data, first_bytes, lines.offsets[ends] - first_bytes)
    offsets = np.zeros(len(scores) + 1, np.int64)
    shifts = offsets_of(lines.offsets[ends] - first_bytes)[:-1] - first_bytes
    np.add(spans_of(lines.offsets[1:], starts, counts), np.repeat(shifts, counts), out=offsets[1:])
    # By each line but the last: whether the next is about the same query.
    continues = np.ones(len(scores) + 1, np.bool_)
    continues[tasks] = False
    continues = continues[1:-1]
    if (continues & (scores[1:] >= scores[:-1])).any():  # lines will move, and the run's must not
        data, scores, ranks = data.copy(), scores.copy(), ranks.copy()
    ids = Packed(data, offsets, tasks)

    if unsorted := _tasks_with(continues & (scores[1:] > scores[:-1]), tasks):
        places = np.concatenate([np.arange(start, end) for start, end in unsorted])
        order = np.concatenate([np.argsort(-scores[start:end]) + start for start, end in unsorted])
        scores[places], ranks[places] = scores[order], ranks[order]
        _move(ids, order, places)
    doubted = _tasks_with(continues & (ranks[1:] < ranks[:-1]), tasks)
    contradicted = sum(_contradicts(ranks[start:end], scores[start:end]) for start, end in doubted)
    _order_ties(ids, continues & (scores[1:] == scores[:-1]))
    return ids, scores, contradicted


def _tasks_with(flags: NDArray[np.bool_], tasks: Ints) -> list[tuple[int, int]]:
    """The first line and the end of each task that has a flagged line."""
    found = np.flatnonzero(np.diff(np.searchsorted(np.flatnonzero(flags), tasks)))
    return list(zip(tasks[found].tolist(), tasks[found + 1].tolist(), strict=True))


def _contradicts(ranks: NDArray[np.float32], scores: Floats) -> bool:
    """Whether a line is ranked before one with a strictly better score."""
    ties = np.flatnonzero(np.concatenate([[True], scores[1:] != scores[:-1]]))
    lowest, highest = np.minimum.reduceat(ranks, ties), np.maximum.reduceat(ranks, ties)
    return bool((lowest[1:] < highest[:-1]).any())


def _order_ties(ids: Packed, ties_with_next: NDArray[np.bool_]) -> None:
    """Puts the ids of equal scores in descending order of their bytes."""
    if not ties_with_next.any():
        return
    follows = np.concatenate([[False], ties_with_next, [False]])
    places = np.flatnonzero(follows[1:] | follows[:-1])
    ties = np.cumsum(~follows[places])
    starts = ids.offsets[places]
    lengths = ids.offsets[places + 1] - starts
    data = padded(ids.data)
    if lengths.max() <= WIDEST:
        words = [~each.byteswap() for each in words_of(data, starts, lengths, int(lengths.max()))]
        order = np.lexsort([-lengths, *reversed(words), ties])
    else:
        texts = [data[a:b].tobytes() for a, b in zip(starts, starts + lengths, strict=True)]
        keys = list(zip((-ties).tolist(), texts, strict=True))
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__, reverse=True))
    _move(ids, places[order], places)


def _move(ids: Packed, sources: Ints, places: Ints) -> None:
    """Rearranges the ids within each stretch of neighbouring `places`."""
    starts, held = ids.offsets[sources], ids.offsets[places]
    lengths, room = ids.offsets[sources + 1] - starts, ids.offsets[places + 1] - held
    ids.data[places_of(held, room)] = joined(padded(ids.data), starts, lengths)
    ids.offsets[places + 1] += np.cumsum(lengths - room)
