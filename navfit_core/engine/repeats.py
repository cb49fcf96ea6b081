"""Folds the repeats of each task into one result."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import attrs
import msgspec

from navfit_core.engine.judge import Judged, PolicyFinding
from navfit_core.model.trial import Figure, Finding
from navfit_core.plugins.rubric import Rubric


def fold(judged: Judged, asked: int, rubric: Rubric) -> Judged:
    """A task has the mean of its repeats' measures, and the findings of all of them.

    Its row shows the packet of its first worst repeat. With fewer than `asked`, it is unavailable.
    """
    runs = list(_runs([trial.task.task_id for trial in judged.trials]))
    folded = Judged(
        trials=[judged.trials[max(run, key=judged.sufficiency.__getitem__)] for run in runs],
        measures={
            name: [_total(column[run.start : run.stop]) for run in runs]
            if name in rubric.totals
            else [_mean(column[run.start : run.stop], name in rubric.timings) for run in runs]
            for name, column in judged.measures.items()
        },
        sufficiency=bytearray(max(judged.sufficiency[index] for index in run) for run in runs),
        latency=bytearray(max(judged.latency[index] for index in run) for run in runs),
        unanswered=bytearray(min(judged.unanswered[index] for index in run) for run in runs),
        repeats=runs,
        calls=judged,
    )
    folded.gaps = dict(_gaps(judged, folded, rubric.figures(judged.measures)))
    for number, run in enumerate(runs):
        if findings := _merged([judged.findings.get(index, []) for index in run]):
            folded.findings[number] = findings
        if len(run) < asked and folded.trials[number].packet is not None:
            message = f"has {len(run)} of the {asked} packets that `repeats` asks for"
            short = Finding(
                "missing_repeats", message, amount=asked - len(run), status="unavailable"
            )
            folded.add(number, "repeats", "sufficiency", short)
    return folded


def _gaps(calls: Judged, folded: Judged, figures: list[Figure]) -> Iterator[tuple[str, list[int]]]:
    """A repeat whose `given` is 0 has a miss, and lacks no evidence."""
    optional = {name for figure in figures for name in figure.extremes or ()}
    for figure in figures:
        column = calls.measures[figure.measure]
        if figure.better == "neither" or figure.measure in optional or None not in column:
            continue
        given = calls.measures.get(figure.given or "")
        lacks = [
            value is None and not (given and given[at] == 0) for at, value in enumerate(column)
        ]
        counts = [
            0 if mean is None else sum(lacks[run.start : run.stop])
            for run, mean in zip(folded.repeats, folded.measures[figure.measure], strict=True)
        ]
        if any(counts):
            yield figure.measure, counts


def _runs(ids: list[str]) -> Iterator[range]:
    start = 0
    for _, same in groupby(ids):
        end = start + sum(1 for _ in same)
        yield range(start, end)
        start = end


def _distinct(findings: list[PolicyFinding]) -> dict[object, PolicyFinding]:
    """Those of one repeat that nothing tells apart become one, with the sum of their amounts."""
    distinct: dict[object, PolicyFinding] = {}
    for each in findings:
        found = each.finding
        key = each.policy, found.kind, found.status, tuple(found.missing), tuple(found.hits)
        if first := distinct.get(key):
            total = attrs.evolve(first.finding, amount=_total([first.finding.amount, found.amount]))
            each = msgspec.structs.replace(first, finding=total)
        distinct[key] = each
    return distinct


def _merged(repeats: list[list[PolicyFinding]]) -> list[PolicyFinding]:
    """Each distinct finding once, at its greatest amount, with the share of repeats that had it."""
    greatest: dict[object, PolicyFinding] = {}
    counts: Counter[object] = Counter()
    for findings in repeats:
        distinct = _distinct(findings)
        for key, each in distinct.items():
            if (each.finding.amount or 0) > (greatest.setdefault(key, each).finding.amount or 0):
                greatest[key] = each
        counts.update(distinct.keys())
    return [
        msgspec.structs.replace(each, share=counts[key] / len(repeats))
        if counts[key] < len(repeats)
        else each
        for key, each in greatest.items()
    ]


def _total(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _mean(values: list[float | None], is_timing: bool) -> float | None:
    """The calls that were not timed may be the slow ones, so they leave no mean time."""
    if is_timing and None in values:
        return None
    known = [value for value in values if value is not None]
    if len(set(known)) <= 1:
        return known[0] if known else None
    return math.fsum(known) / len(known)
