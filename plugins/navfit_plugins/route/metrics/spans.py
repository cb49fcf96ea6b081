"""The measures of passages: by characters, and the ranked metrics from the needs' ranks."""

import re
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core import Batch, InputError, Scorer
from navfit_core.kit import Figure
from navfit_plugins.route.gold.needs import needs, note_longest
from navfit_plugins.route.gold.passages import Passages
from navfit_plugins.route.kernels.ranked import Formula
from navfit_plugins.route.kernels.spans import NO_LIMIT, Ints
from navfit_plugins.route.metrics.metric_names import Metric

Floats = NDArray[np.float64]

_ABOUT = {
    "SpanR": "The share of the expected characters that the chunks cover.",
    "SpanP": "The share of the chunks' characters that were expected.",
    "SpanIoU": "The expected characters that are covered, over all expected or returned.",
}
_KINDS = {name.lower(): name for name in _ABOUT}
_NAME = re.compile(r"(spanr|spanp|spaniou)(?:@(.*))?")
_CUTOFF = re.compile(r"([1-9][0-9]{0,11})(chars)?")
BY_CHUNKER = (Formula.AP, Formula.RPREC, Formula.BPREF, Formula.JUDGED, Formula.RBP)
"""They count relevant or judged chunks, and how many there are depends on the chunker."""


def _scorer(kind: str, cutoff: str = "", ranks: int = NO_LIMIT, chars: int = NO_LIMIT) -> Scorer:
    name = f"{kind}@{cutoff}" if cutoff else kind

    def columns(batch: Batch) -> dict[str, Any]:
        found = batch.shared(needs)
        if found.spans is None:
            return {name: [None] * len(batch.trials)}
        if ranks != NO_LIMIT:
            batch.shared(note_longest)
        wanted, hit, length = found.spans.characters(ranks, chars)
        whole = {"SpanR": wanted, "SpanP": length, "SpanIoU": length + wanted - hit}[kind]
        values = np.where(found.spans.asked, hit / np.maximum(whole, 1), np.nan)
        values[found.unmeasured] = np.nan
        return {name: values}

    columns.__doc__ = _ABOUT[kind]
    return Scorer(name, columns, figures=[Figure(name, name, share=True)])


def _parse(name: str) -> Scorer | None:
    if not (parts := _NAME.fullmatch("".join(name.lower().split()))):
        return None
    kind = _KINDS[parts[1]]
    if parts[2] is None:
        return _scorer(kind)
    if not (cutoff := _CUTOFF.fullmatch(parts[2])):
        forms = f"{kind}@5, or characters, as in {kind}@4000chars"
        raise InputError(f"metric {name!r}: the cutoff counts chunks, as in {forms}")
    if cutoff[2]:
        return _scorer(kind, parts[2], chars=int(cutoff[1]))
    return _scorer(kind, parts[2], ranks=int(cutoff[1]))


_FIRST, *_OTHERS = map(_scorer, _ABOUT)
SPAN_METRICS = (attrs.evolve(_FIRST, parse=_parse), *_OTHERS)


@attrs.frozen
class NeedRanks:
    """One order of a batch's chunks."""

    task: Ints
    """By need."""
    rank: Ints
    """By need; 0 where it is not met."""
    useful_task: Ints
    """By chunk that overlaps a passage."""
    useful_rank: Ints
    lengths: Ints
    """By task: its chunks."""


def need_ranks(batch: Batch) -> tuple[NeedRanks, ...]:
    """For the order given, then where chunks' scores tie for the worst and the best order."""
    found = batch.shared(needs)
    if found.spans is None:
        return ()
    ids, spans = found.ids, found.spans
    id_task = np.repeat(np.arange(len(batch.trials)), np.diff(ids.wanted.tasks))
    counted = (ids.gains >= 1) & spans.asked[id_task]
    task = np.concatenate([spans.need_task, id_task[counted]])
    rank = np.concatenate([spans.cover.rank, ids.matches.first[counted]])
    given = NeedRanks(task, rank, *spans.useful_chunks, np.diff(spans.layout.chunk_tasks))
    return given, *(_moved(given, spans, ends) for ends in _tie_ends(spans))


def _tie_ends(spans: Passages) -> tuple[Ints, ...]:
    """For each chunk, the last and the first of the batch's chunks that it ties with."""
    given = [chunk.score for chunks in spans.returned for chunk in chunks]
    if given.count(None) == len(given):
        return ()
    scores = np.array(given, float)
    opens = np.ones(len(scores) + 1, bool)
    opens[1:-1] = scores[1:] != scores[:-1]
    opens[spans.layout.chunk_tasks] = True
    if opens.all():
        return ()
    starts, tie = np.flatnonzero(opens), np.cumsum(opens[:-1]) - 1
    return starts[tie + 1] - 1, starts[tie]


def _moved(given: NeedRanks, spans: Passages, ends: Ints) -> NeedRanks:
    """Each rank at one end of its tie. That bounds every order, though none may reach it."""
    starts = spans.layout.chunk_tasks

    def moved(task: Ints, rank: Ints) -> Ints:
        inside, result = (rank > 0) & (rank <= given.lengths[task]), rank.copy()
        first = starts[task[inside]]
        result[inside] = ends[first + rank[inside] - 1] - first + 1
        return result

    useful_rank = moved(given.useful_task, given.useful_rank)
    return attrs.evolve(given, rank=moved(given.task, given.rank), useful_rank=useful_rank)


def of_needs(ranks: NeedRanks, metric: Metric) -> Floats:
    """Each task's value. One chunk may meet several needs, and each need has the grade 1."""
    formula, cutoff, size = metric.kind.formula, metric.cutoff or NO_LIMIT, len(ranks.lengths)
    if formula in BY_CHUNKER or metric.level > 1:
        return np.full(size, np.nan)
    met = (ranks.rank > 0) & (ranks.rank <= cutoff)
    task, rank = ranks.task[met], ranks.rank[met]
    counts = np.maximum(np.bincount(ranks.task, minlength=size), 1)
    recall: Floats = np.bincount(task, minlength=size) / counts
    useful = np.bincount(ranks.useful_task[ranks.useful_rank <= cutoff], minlength=size)
    precision: Floats = useful / np.maximum(ranks.lengths, 1)
    values = np.zeros(size)
    match formula:
        case Formula.R:
            values = recall
        case Formula.SUCCESS:
            values[recall > 0] = 1
        case Formula.COMPLETE:
            values[recall == 1] = 1
        case Formula.RR:
            np.maximum.at(values, task, 1 / rank)
        case Formula.NDCG:
            values = np.bincount(task, 1 / np.log2(1 + rank), size) / counts
        case Formula.P:
            values = np.minimum(useful / cutoff, 1)
        case Formula.SET_P:
            values = precision
        case _:
            np.divide(2 * precision * recall, precision + recall, out=values, where=recall > 0)
    return values
