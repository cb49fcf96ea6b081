"""Ranked metrics, from where each task's judged ids stand in its ranking."""

import math
from enum import Enum, auto
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Formula(Enum):
    P = auto()
    R = auto()
    SUCCESS = auto()
    COMPLETE = auto()
    RR = auto()
    AP = auto()
    NDCG = auto()
    RPREC = auto()
    BPREF = auto()
    JUDGED = auto()
    SET_P = auto()
    SET_F = auto()
    RBP = auto()


@attrs.frozen
class Hits:
    """The selected ids that fit a judged one. Task `t` has hits `tasks[t]` up to `tasks[t + 1]`."""

    tasks: Ints
    rank: Ints
    """Never falling within a task. An id that meets several needs has a hit for each."""
    grade: Floats
    credited: NDArray[np.bool_]
    """False for a further id under a prefix that an earlier one was credited with."""
    repeated: NDArray[np.bool_]
    """True where the id was selected before, at a better rank."""
    distinct: Ints
    """By task: how many different ids it selected."""
    lengths: Ints
    """By task: how many places its ranking has."""
    ideal_tasks: Ints
    ideal: Floats
    """Each task's grades, highest first."""


def evaluate(
    hits: Hits, formula: Formula, cutoff: int | None, level: float, persistence: float = 0.8
) -> Floats:
    """Each task's value, where grades from `level` up are relevant."""
    task, ideal_task, size = _owners(hits.tasks), _owners(hits.ideal_tasks), len(hits.lengths)
    depth = min(cutoff or 1 << 62, 1 << 62)
    relevant = np.bincount(ideal_task[hits.ideal >= level], minlength=size)
    within = hits.rank <= (relevant[task] if formula is Formula.RPREC else depth)
    fitting = within & (hits.grade >= level)
    finding = fitting & hits.credited
    finder, rank = task[finding], hits.rank[finding]
    found, at_least_one = np.bincount(finder, minlength=size), np.maximum(relevant, 1)

    def places(flags: Flags) -> Ints:
        """How many of each task's ranks have a flagged hit."""
        owners, ranks = task[flags], hits.rank[flags]
        opens = np.ones(len(owners), np.bool_)
        opens[1:] = (owners[1:] != owners[:-1]) | (ranks[1:] != ranks[:-1])
        return np.bincount(owners[opens], minlength=size)

    match formula:
        case Formula.P:
            return places(finding) / depth
        case Formula.R | Formula.RPREC:
            return found / at_least_one
        case Formula.SUCCESS:
            return np.where(found > 0, 1.0, 0.0)
        case Formula.COMPLETE:
            return np.where(found == at_least_one, 1.0, 0.0)
        case Formula.RR:
            return _sums(finder, np.where(_ordinals(finder) == 1, 1 / rank, 0.0), size)
        case Formula.AP:
            # Where one id meets several needs, the nth need counts as no better than rank n.
            nth = _ordinals(finder)
            return _sums(finder, nth / np.maximum(rank, nth), size) / at_least_one
        case Formula.NDCG:
            gaining = within & hits.credited & (hits.grade > 0)
            gain = _discounted(task[gaining], hits.grade[gaining], hits.rank[gaining], size)
            place = _ordinals(ideal_task)
            best = (hits.ideal > 0) & (place <= depth)
            ideal = _discounted(ideal_task[best], hits.ideal[best], place[best], size)
            return np.minimum(_shares(gain, ideal), 1.0)
        case Formula.BPREF:
            # trec_eval reads a negative grade as "pooled, not judged".
            rejected = (hits.ideal >= 0) & (hits.ideal < level)
            most = np.minimum(np.bincount(ideal_task[rejected], minlength=size), relevant)
            passing = within & hits.credited & (hits.grade >= 0) & (hits.grade < level)
            running = np.concatenate([[0], np.cumsum(passing)])
            passed = np.minimum(
                running[1:][finding] - running[hits.tasks[finder]], relevant[finder]
            )
            return _sums(finder, 1 - passed / np.maximum(most[finder], 1), size) / at_least_one
        case Formula.JUDGED:
            return _shares(places(within), np.minimum(hits.lengths, depth))
        case Formula.RBP:
            opens = np.ones(len(finder), np.bool_)
            opens[1:] = (finder[1:] != finder[:-1]) | (rank[1:] != rank[:-1])
            worth = [(1 - persistence) * persistence ** (at - 1) for at in rank[opens].tolist()]
            return _sums(finder[opens], np.array(worth), size)
        case Formula.SET_P:
            return _shares(places(fitting & ~hits.repeated), hits.distinct)
        case Formula.SET_F:
            precision = _shares(places(fitting & ~hits.repeated), hits.distinct)
            recall = found / at_least_one
            return _shares(2 * precision * recall, precision + recall)


def _owners(bounds: Ints) -> Ints:
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def _ordinals(owners: Ints) -> Ints:
    """Each item's place among those of its owner, from 1."""
    counts = np.bincount(owners)
    firsts: Ints = np.repeat(counts.cumsum() - counts, counts)
    return np.arange(1, len(owners) + 1) - firsts


def _sums(owners: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(owners, values, size).astype(np.float64)


def _shares(parts: NDArray[Any], wholes: NDArray[Any]) -> Floats:
    shares: Floats = np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)
    return shares


def _discounted(owners: Ints, grades: Floats, ranks: Ints, size: int) -> Floats:
    # numpy's logarithm differs in its last bit from one processor to another.
    places = (np.maximum(ranks, _ordinals(owners)) + 1).tolist()
    return _sums(owners, grades / np.fromiter(map(math.log2, places), float, len(places)), size)


def tie_extremes(hits: Hits, scores: Floats) -> tuple[Hits, Hits]:
    """The hits in the worst and in the best order that equal scores allow.

    `scores` has one value for each place, task after task.
    """
    if not (scores[1:] == scores[:-1]).any():
        return hits, hits
    task = _owners(hits.tasks)
    first, last = _tie_spans(scores, hits.lengths, task, hits.rank)
    # The hits of one selected id move together.
    opens = np.ones(len(task), bool)
    opens[1:] = (task[1:] != task[:-1]) | (hits.rank[1:] != hits.rank[:-1])
    item_of = np.cumsum(opens) - 1
    gain = np.bincount(item_of, hits.grade)
    first, last = first[opens], last[opens]
    tie = task[opens] * (len(scores) + 1) + first
    position = np.arange(len(tie))
    before = position - np.searchsorted(tie, tie, "left")
    after = np.searchsorted(tie, tie, "right") - 1 - position

    def reordered(key: NDArray[Any], ranks: Ints) -> Hits:
        moved = np.empty_like(ranks)
        moved[np.lexsort((key, tie))] = ranks
        order = np.lexsort((moved[item_of], task))
        return attrs.evolve(
            hits,
            rank=moved[item_of][order],
            grade=hits.grade[order],
            credited=hits.credited[order],
            repeated=hits.repeated[order],
        )

    # In the best order, an id that earns nothing comes after all that do.
    earned = np.bincount(item_of, np.where(hits.credited, hits.grade, 0))
    worst = reordered(gain, last - after)
    return worst, reordered(np.where(earned > 0, -earned, -np.minimum(gain, 0)), first + before)


def _tie_spans(scores: Floats, lengths: Ints, task: Ints, rank: Ints) -> tuple[Ints, Ints]:
    """The first and last rank that share each hit's score."""
    starts = np.cumsum(lengths) - lengths
    opens = np.ones(len(scores) + 1, np.bool_)
    np.not_equal(scores[1:], scores[:-1], out=opens[1:-1])
    opens[starts] = True
    edges, before = np.flatnonzero(opens), starts[task] - 1
    after = np.searchsorted(edges, before + rank, "right")
    return edges[after - 1] - before, edges[after] - 1 - before
