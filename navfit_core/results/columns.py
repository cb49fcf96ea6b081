"""`Results`: a suite's scored tasks as typed columns, which the gate reads, with their rows."""

import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, repeat
from typing import Any, overload

import attrs
import msgspec
import numpy as np
from numpy.typing import NDArray

from navfit_core.base.errors import NavfitError
from navfit_core.model.comparison import Change
from navfit_core.model.report import SuiteReport
from navfit_core.model.task_result import TaskKey, TaskResult
from navfit_core.model.trial import Figure
from navfit_core.results.findings import PASS, TIMEOUT
from navfit_core.results.spool import Spool

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
UNLABELLED = "(none)"
_decoder = msgspec.json.Decoder(dict[str, Any])


Label = str | tuple[str, ...]
"""A task's value of a label. With several, the task is in the group of each."""


def as_label(value: object) -> Label | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        return tuple(dict.fromkeys(filter(None, map(_label_text, value))))
    return _label_text(value)


def _label_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return msgspec.json.encode(value, enc_hook=str).decode()


def names_in(label: Label | None) -> tuple[str, ...]:
    """The groups that a task with this value is in."""
    if not label:
        return (UNLABELLED,)
    return (label,) if isinstance(label, str) else label


@attrs.frozen(eq=False)
class Labels:
    """One label's value for each task."""

    values: list[Label]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, labels: Iterable[Label | None]) -> "Labels":
        known: dict[Label, int] = {}
        codes = [known.setdefault(label or UNLABELLED, len(known)) for label in labels]
        return cls(list(known), np.array(codes, np.int32))

    @classmethod
    def joined(cls, parts: Iterable["Labels"]) -> "Labels":
        known: dict[Label, int] = {}
        codes = []
        for part in parts:
            shared = [known.setdefault(value, len(known)) for value in part.values]
            codes.append(np.array(shared, np.int32)[part.codes])
        return cls(list(known), np.concatenate(codes))

    @property
    def names(self) -> list[str]:
        """Of the groups."""
        return list(dict.fromkeys(chain.from_iterable(map(names_in, self.values))))

    def groups(self) -> Iterator[tuple[str, Indices]]:
        """Each value in order, with the indices that have it."""
        ends = np.cumsum(np.bincount(self.codes, minlength=len(self.values)))
        members = np.split(np.argsort(self.codes, kind="stable"), ends[:-1])
        groups: dict[str, list[Indices]] = {}
        for value, some in zip(self.values, members, strict=False):
            for name in names_in(value):
                groups.setdefault(name, []).append(some)
        for name, parts in sorted(groups.items()):
            yield name, parts[0] if len(parts) == 1 else np.sort(np.concatenate(parts))


@attrs.frozen(eq=False)
class Calls:
    """The timings of each call, where tasks are repeated: a percentile is over calls."""

    counts: Indices
    """How many calls each task has. They stand side by side."""
    timed_out: Flags
    measures: dict[str, Floats]

    def of_tasks(self, at: Indices) -> Indices:
        starts, counts = (np.cumsum(self.counts) - self.counts)[at], self.counts[at]
        shifts: Indices = np.repeat(starts - (np.cumsum(counts) - counts), counts)
        return shifts + np.arange(len(shifts))


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Results(Sequence[TaskResult]):
    """A value for each task in every column. As a sequence, it decodes the tasks' rows on demand.

    A run that nothing will compare or list has no `identities`, `findings` or `rows`.
    """

    ids: list[str]
    case_ids: list[str | None]
    """Empty outside planted cases."""
    sufficiency: NDArray[np.uint8]
    latency: NDArray[np.uint8]
    unanswered: Flags
    """The router crashed, timed out or left no packet, in every repeat."""
    failing: Floats
    """The share of the task's repeats that were not sufficient."""
    overrun: Floats
    """A slow task's time as a multiple of its own written budget; 0 for the others."""
    severity: NDArray[np.int32]
    """Which tasks to show first."""
    measures: dict[str, Floats]
    """NaN is unavailable."""
    gaps: dict[str, Floats] = attrs.Factory(dict)
    """By measure, the share of the task's repeats that lack it, where others have it."""
    labels: dict[str, Labels] = attrs.Factory(dict)
    calls: Calls | None = None
    repeats: "Repeats | None" = None
    """Under `[suite.runs]`. A stored run has them only if it has seeds."""
    identities: Sequence[str] = attrs.Factory(list)
    findings: Sequence[bytes] = attrs.Factory(list)
    """As `encode_findings` gives them."""
    rows: Spool | None = None
    worst_rows: dict[int, bytes] = attrs.Factory(dict)
    """The rows of the most severe tasks, in a run that keeps no others."""
    detailed: bool = True
    """False for a report of format 1, whose findings have no `hits` or `amount`."""
    accepted: bool = False
    """True for the committed baseline, whose rows are brief and whose timings are only marks."""
    fails_run: Flags | None = None
    """None until the gate has decided."""
    changes: Mapping[int, Change] = attrs.Factory(dict)
    pairs: Indices | None = None
    """Each task's place in the baseline, or -1."""

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{len(self):,} tasks>"

    def __iter__(self) -> Iterator[TaskResult]:
        for indices, block in self.blocks():
            for index, row in zip(indices, _decoder.decode_lines(block), strict=True):
                yield self._result(index, row)

    @overload
    def __getitem__(self, index: int | str) -> TaskResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[TaskResult]: ...
    def __getitem__(self, index: int | str | slice) -> TaskResult | list[TaskResult]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        if isinstance(index, str):
            if index not in self.ids:
                raise KeyError(index)
            return self[self.ids.index(index)]
        index = range(len(self))[index]
        line = self.worst_rows.get(index) or self._spool().line(index)
        return self._result(index, _decoder.decode(line))

    def blocks(self) -> Iterator[tuple[range, bytes]]:
        """The rows as JSON Lines, some at a time, with their indices."""
        return self._spool().blocks() if len(self) else iter(())

    def _spool(self) -> Spool:
        if self.rows is None:
            raise NavfitError("this run kept no rows; a sink that reads them sets needs_tasks")
        return self.rows

    def _result(self, index: int, row: dict[str, Any]) -> TaskResult:
        result = TaskResult(row)
        if self.accepted:
            result.update(result.pop("measures", {}) | result)
            for finding in result.setdefault("findings", []):
                finding["message"] = " ".join([finding["kind"], *finding["missing"][:3]])
        if self.fails_run is not None:
            result["fails_run"] = bool(self.fails_run[index])
        if self.pairs is not None:
            result.change = self.changes.get(index)
            result.pair = int(self.pairs[index]) if self.pairs[index] >= 0 else None
        return result

    def key(self, index: int) -> TaskKey:
        return self.case_ids[index] if self.case_ids else None, self.ids[index]

    def keys(self) -> Iterator[TaskKey]:
        return zip(self.case_ids or repeat(None), self.ids, strict=False)

    def column(self, measure: str) -> Floats:
        return self.measures[measure] if measure in self.measures else np.full(len(self), np.nan)

    def gaps_in(self, measure: str) -> Floats:
        return self.gaps[measure] if measure in self.gaps else np.zeros(len(self))

    def only(self, at: Indices) -> "Results":
        """What the figures of these tasks follow from. It has no rows."""
        calls = self.calls
        if calls:
            theirs = calls.of_tasks(at)
            timings = {name: column[theirs] for name, column in calls.measures.items()}
            calls = Calls(calls.counts[at], calls.timed_out[theirs], timings)
        return Results(
            ids=[self.ids[index] for index in at],
            case_ids=[self.case_ids[index] for index in at] if self.case_ids else [],
            sufficiency=self.sufficiency[at],
            latency=self.latency[at],
            unanswered=self.unanswered[at],
            failing=self.failing[at],
            overrun=self.overrun[at],
            severity=self.severity[at],
            measures={name: column[at] for name, column in self.measures.items()},
            gaps={name: column[at] for name, column in self.gaps.items()},
            calls=calls,
            repeats=self.repeats and self.repeats.only(at),
        )

    def seeds_of(self, figure: Figure) -> "dict[str, Results]":
        """Each seed's own results, where the figure is the mean of theirs."""
        repeats = self.repeats
        if (
            repeats is None
            or figure.measure not in repeats.results.measures.keys() - repeats.totals
        ):
            return {}
        return repeats.by_seed

    def with_extremes(self, figures: Sequence[Figure]) -> "Results":
        """A task that has a measure and no extremes for it has nothing left open."""
        measures = dict(self.measures)
        for figure in figures:
            for name in filter(measures.__contains__, figure.extremes or ()):
                plain = self.column(figure.measure)
                measures[name] = np.where(np.isnan(measures[name]), plain, measures[name])
        repeats = self.repeats and self.repeats.with_extremes(figures)
        return attrs.evolve(self, measures=measures, repeats=repeats)


def no_results() -> Results:
    levels, numbers = np.zeros(0, np.uint8), np.zeros(0)
    return Results(
        ids=[],
        case_ids=[],
        sufficiency=levels,
        latency=levels,
        unanswered=np.zeros(0, bool),
        failing=numbers,
        overrun=numbers,
        severity=np.zeros(0, np.int32),
        measures={},
    )


def joined(parts: Sequence[Results], rows: Spool | None) -> Results:
    if not parts:
        return no_results()
    names = dict.fromkeys(name for part in parts for name in part.measures)
    gapped = dict.fromkeys(name for part in parts for name in part.gaps)
    starts = accumulate(map(len, parts), initial=0)
    case_ids: list[str | None] = []
    if any(part.case_ids for part in parts):
        case_ids = [case_id for part in parts for case_id, _ in part.keys()]  # noqa: SIM118
    repeats = [part.repeats for part in parts if part.repeats]
    return Results(
        ids=list(chain.from_iterable(part.ids for part in parts)),
        case_ids=case_ids,
        sufficiency=np.concatenate([part.sufficiency for part in parts]),
        latency=np.concatenate([part.latency for part in parts]),
        unanswered=np.concatenate([part.unanswered for part in parts]),
        failing=np.concatenate([part.failing for part in parts]),
        overrun=np.concatenate([part.overrun for part in parts]),
        severity=np.concatenate([part.severity for part in parts]),
        measures={name: np.concatenate([part.column(name) for part in parts]) for name in names},
        gaps={name: np.concatenate([part.gaps_in(name) for part in parts]) for name in gapped},
        labels={name: Labels.joined(p.labels[name] for p in parts) for name in parts[0].labels},
        calls=_joined_calls(parts),
        repeats=Repeats.joined(repeats) if repeats else None,
        identities=list(chain.from_iterable(part.identities for part in parts)),
        findings=list(chain.from_iterable(part.findings for part in parts)),
        rows=rows,
        worst_rows={
            start + index: line
            for start, part in zip(starts, parts, strict=False)
            for index, line in part.worst_rows.items()
        },
    )


def _joined_calls(parts: Sequence[Results]) -> Calls | None:
    calls = [part.calls for part in parts if part.calls]
    if len(calls) < len(parts):
        return None
    names = dict.fromkeys(name for each in calls for name in each.measures)
    return Calls(
        np.concatenate([each.counts for each in calls]),
        np.concatenate([each.timed_out for each in calls]),
        {
            name: np.concatenate(
                [each.measures.get(name, np.full(len(each.timed_out), np.nan)) for each in calls]
            )
            for name in names
        },
    )


def values_of(suite: SuiteReport, measure: str, task_ids: Container[str]) -> dict[str, float]:
    """A measure of those of these tasks that have it, by id. It needs no rows."""
    results = results_of(suite)
    places = list(compress(range(len(results)), map(task_ids.__contains__, results.ids)))
    values = zip(places, results.column(measure)[places].tolist(), strict=True)
    return {results.ids[place]: value for place, value in values if not math.isnan(value)}


def results_of(suite: SuiteReport) -> Results:
    """The columns behind a suite's `tasks`."""
    return suite.tasks if isinstance(suite.tasks, Results) else no_results()


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Repeats:
    """Every repeat, kept under `[suite.runs]`. A task's stand side by side, in their order."""

    counts: Indices
    """How many each task has. A task with no packet has one, or one for each seed."""
    results: Results
    """Each repeat, as if it were a task. A measure that no repeat has is left out."""
    attempted: Flags
    """The repeat has a packet."""
    seeds: Labels | None
    totals: frozenset[str] = frozenset()
    """The measures that add up over every repeat, of whichever seed."""

    @cached_property
    def tasks(self) -> Indices:
        """The task of each repeat."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def by_seed(self) -> dict[str, Results]:
        """All the tasks as each seed alone leaves them."""
        groups = dict(self.seeds.groups()) if self.seeds else {}
        return {seed: self._folded(groups[seed]) for seed in sorted_seeds(groups)}

    def picked(self, at: Indices) -> Results:
        """These repeats, each as a task."""
        each = self.results
        return brief(
            [each.ids[index] for index in at.tolist()],
            each.sufficiency[at],
            each.latency[at],
            {name: column[at] for name, column in each.measures.items()},
        )

    def _folded(self, at: Indices) -> Results:
        """`at` has at least one repeat of every task."""
        each = self.picked(at)
        _, starts, counts = np.unique(self.tasks[at], return_index=True, return_counts=True)
        means, gaps = {}, {}
        for name, column in each.measures.items():
            known = np.add.reduceat(1.0 - np.isnan(column), starts)
            with np.errstate(invalid="ignore"):
                means[name] = np.add.reduceat(np.nan_to_num(column), starts) / known
            gaps[name] = np.where(known > 0, (counts - known) / counts, 0)
        for name in self.totals & means.keys():
            total = np.add.reduceat(np.nan_to_num(each.measures[name]), starts)
            means[name] = np.where(np.isnan(means[name]), np.nan, total)
        folded = brief(
            [each.ids[index] for index in starts.tolist()],
            np.maximum.reduceat(each.sufficiency, starts),
            np.maximum.reduceat(each.latency, starts),
            means,
        )
        calls = Calls(counts, each.latency == TIMEOUT, each.measures)
        return attrs.evolve(folded, gaps=gaps, calls=calls)

    def only(self, tasks: Indices) -> "Repeats":
        """Those of these tasks, which are in their order."""
        at = np.flatnonzero(np.isin(self.tasks, tasks))
        seeds = self.seeds and attrs.evolve(self.seeds, codes=self.seeds.codes[at])
        return attrs.evolve(
            self,
            counts=self.counts[tasks],
            results=self.picked(at),
            attempted=self.attempted[at],
            seeds=seeds,
        )

    def with_extremes(self, figures: Sequence[Figure]) -> "Repeats":
        return attrs.evolve(self, results=self.results.with_extremes(figures))

    @staticmethod
    def joined(parts: Sequence["Repeats"]) -> "Repeats":
        seeds = [part.seeds for part in parts if part.seeds]
        return Repeats(
            counts=np.concatenate([part.counts for part in parts]),
            results=joined([part.results for part in parts], None),
            attempted=np.concatenate([part.attempted for part in parts]),
            seeds=Labels.joined(seeds) if seeds else None,
            totals=parts[0].totals,
        )


def brief(ids: list[str], sufficiency: Any, latency: Any, measures: dict[str, Floats]) -> Results:
    """As much of `Results` as a figure and a bound on it read."""
    zeros = np.zeros(len(ids))
    return Results(
        ids=ids,
        case_ids=[],
        sufficiency=sufficiency,
        latency=latency,
        unanswered=zeros.astype(bool),
        failing=np.not_equal(sufficiency, PASS).astype(float),
        overrun=zeros,
        severity=zeros.astype(np.int32),
        measures=measures,
    )


def sorted_seeds(seeds: Iterable[str]) -> list[str]:
    """Whole numbers first, by their value."""
    return sorted(seeds, key=lambda s: (not s.isdecimal(), len(s) if s.isdecimal() else 0, s))
