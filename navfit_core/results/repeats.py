"""Every repeat of every task, which a suite keeps under `[suite.runs]`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from navfit_core.model.trial import Figure
from navfit_core.results.columns import Calls, Flags, Floats, Indices, Labels, Results, joined
from navfit_core.results.findings import FAIL, PASS, TIMEOUT


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Repeats:
    """A task's repeats stand side by side, in their order."""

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
        return _brief(
            [each.ids[index] for index in at.tolist()],
            each.sufficiency[at],
            each.latency[at],
            {name: column[at] for name, column in each.measures.items()},
        )

    def _folded(self, at: Indices) -> Results:
        """`at` has at least one repeat of every task."""
        each = self.picked(at)
        _, starts, counts = np.unique(self.tasks[at], return_index=True, return_counts=True)
        with np.errstate(invalid="ignore"):
            means = {
                name: np.add.reduceat(np.nan_to_num(column), starts)
                / np.add.reduceat(1.0 - np.isnan(column), starts)
                for name, column in each.measures.items()
            }
        for name in self.totals & means.keys():
            total = np.add.reduceat(np.nan_to_num(each.measures[name]), starts)
            means[name] = np.where(np.isnan(means[name]), np.nan, total)
        folded = _brief(
            [each.ids[index] for index in starts.tolist()],
            np.maximum.reduceat(each.sufficiency, starts),
            np.maximum.reduceat(each.latency, starts),
            means,
        )
        return attrs.evolve(folded, calls=Calls(counts, each.latency == TIMEOUT, each.measures))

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


def _brief(ids: list[str], sufficiency: Any, latency: Any, measures: dict[str, Floats]) -> Results:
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


def stored_repeats(
    tasks: Mapping[int, Sequence[Mapping[str, Any]]], ids: Sequence[str], measures: Iterable[str]
) -> Repeats:
    """From each task's `repeat_rows`, which have seeds. Raises ValueError if they are misshapen."""
    if len(tasks) != len(ids):
        raise ValueError("only some of its tasks have seeds")
    rows = [row for own in tasks.values() for row in own]
    seeds = [row.get("seed") for row in rows]
    per_task = {frozenset(str(row.get("seed")) for row in own) for own in tasks.values()}
    if len(per_task) > 1 or not all(isinstance(seed, str) for seed in seeds):
        raise ValueError("its tasks do not all have the same seeds")
    try:
        columns = {name: np.array([row.get(name) for row in rows], float) for name in measures}
    except TypeError:
        raise ValueError("a repeat's measure is not a number") from None
    if any(column.ndim != 1 for column in columns.values()):
        raise ValueError("a repeat's measure is not a number")
    passed = np.array([row.get("sufficiency_status") == "pass" for row in rows])
    return Repeats(
        counts=np.array([len(own) for own in tasks.values()], np.intp),
        results=_brief(
            [ids[index] for index, own in tasks.items() for _ in own],
            np.where(passed, PASS, FAIL).astype(np.uint8),
            np.zeros(len(rows), np.uint8),
            {name: column for name, column in columns.items() if not np.isnan(column).all()},
        ),
        attempted=np.array([row.get("has_packet") is not False for row in rows]),
        seeds=Labels.of(seeds),
    )
