"""Ranked metrics, from where each task's judged ids stand in its ranking."""

import math
from enum import IntEnum
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.kit import Kernel

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# Plain integers, since the kernel compares them.
_P, _R, _SUCCESS, _COMPLETE, _RR, _AP, _NDCG, _RPREC, _BPREF, _JUDGED, _SET_P, _SET_F = range(12)


class Formula(IntEnum):
    P = _P
    R = _R
    SUCCESS = _SUCCESS
    COMPLETE = _COMPLETE
    RR = _RR
    AP = _AP
    NDCG = _NDCG
    RPREC = _RPREC
    BPREF = _BPREF
    JUDGED = _JUDGED
    SET_P = _SET_P
    SET_F = _SET_F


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
    work: int
    """The size of the whole job, so that these kernels compile when the matching kernel does."""


def evaluate(hits: Hits, formula: Formula, cutoff: int | None, level: float) -> Floats:
    """Each task's value, where grades from `level` up are relevant."""
    out = np.zeros(len(hits.lengths))
    _evaluate.run(
        hits.work,
        *(int(formula), cutoff or 1 << 62, float(level)),
        *(hits.tasks, hits.rank, hits.grade, hits.credited, hits.repeated),
        *(hits.distinct, hits.lengths),
        *(hits.ideal_tasks, hits.ideal, out),
    )
    return out


def tie_extremes(hits: Hits, scores: Floats) -> tuple[Hits, Hits]:
    """The hits in the worst and in the best order that equal scores allow.

    `scores` has one value for each place, task after task.
    """
    first, last = np.empty_like(hits.rank), np.empty_like(hits.rank)
    _tie_spans.run(hits.work, scores, hits.lengths, hits.tasks, hits.rank, first, last)
    task = np.repeat(np.arange(len(hits.lengths)), np.diff(hits.tasks))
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


@Kernel
def _tie_spans(scores: Any, lengths: Any, tasks: Any, rank: Any, first: Any, last: Any) -> None:
    """The first and last rank that share each hit's score."""
    base = -1
    for task in range(len(lengths)):
        low = high = 0
        for hit in range(tasks[task], tasks[task + 1]):
            if rank[hit] > high:
                low = high = rank[hit]
                while low > 1 and scores[base + low - 1] == scores[base + low]:
                    low -= 1
                while high < lengths[task] and scores[base + high + 1] == scores[base + high]:
                    high += 1
            first[hit], last[hit] = low, high
        base += lengths[task]


@Kernel
def _evaluate(
    formula: int, cutoff: int, level: float,
    tasks: Any, rank: Any, grade: Any, credited: Any, repeated: Any, distinct: Any, lengths: Any,
    ideal_tasks: Any, ideal: Any, out: Any,
) -> None:  # fmt: skip
    for task in range(len(out)):
        relevant, irrelevant, ideal_gain = 0, 0, 0.0
        for index in range(ideal_tasks[task], ideal_tasks[task + 1]):
            place = index - ideal_tasks[task] + 1
            if ideal[index] >= level:
                relevant += 1
            elif ideal[index] >= 0:  # trec_eval reads a negative grade as "pooled, not judged"
                irrelevant += 1
            if formula == _NDCG and ideal[index] > 0 and place <= cutoff:
                ideal_gain += ideal[index] / math.log2(place + 1)

        depth = relevant if formula == _RPREC else cutoff
        # Places, each counted once: the judged, the relevant, and those that found something new.
        judged, fitting, finding = 0, 0, 0
        last_judged, last_fitting, last_finding = 0, 0, 0
        found, passed, gained, total = 0, 0, 0, 0.0
        for hit in range(tasks[task], tasks[task + 1]):
            if rank[hit] > depth:
                break
            if rank[hit] > last_judged:
                judged, last_judged = judged + 1, rank[hit]
            if grade[hit] >= level and not repeated[hit] and rank[hit] > last_fitting:
                fitting, last_fitting = fitting + 1, rank[hit]
            if not credited[hit]:
                continue
            # Where one id meets several needs, the nth need counts as no better than rank n.
            if formula == _NDCG and grade[hit] > 0:
                gained += 1
                total += grade[hit] / math.log2(max(rank[hit], gained) + 1)
            if grade[hit] < level:
                if grade[hit] >= 0:
                    passed += 1
                continue
            found += 1
            if rank[hit] > last_finding:
                finding, last_finding = finding + 1, rank[hit]
            if formula == _AP or (formula == _RR and found == 1):
                total += found / max(rank[hit], found)
            elif formula == _BPREF:
                total += 1 - min(passed, relevant) / max(min(irrelevant, relevant), 1)

        recall = found / max(relevant, 1)
        precision = fitting / max(distinct[task], 1)
        if formula == _P:
            out[task] = finding / cutoff
        elif formula in (_R, _RPREC):
            out[task] = recall
        elif formula == _SUCCESS:
            out[task] = 1.0 if found else 0.0
        elif formula == _COMPLETE:
            out[task] = 1.0 if found and found == relevant else 0.0
        elif formula == _RR:
            out[task] = total
        elif formula in (_AP, _BPREF):
            out[task] = total / max(relevant, 1)
        elif formula == _NDCG:
            out[task] = min(total / ideal_gain, 1.0) if total else 0.0
        elif formula == _JUDGED:
            out[task] = judged / max(min(lengths[task], cutoff), 1)
        elif formula == _SET_P:
            out[task] = precision
        elif found:
            out[task] = 2 * precision * recall / (precision + recall)
