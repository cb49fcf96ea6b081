"""Merges a suite's tallies, in input order, and catches what only the whole can show."""

import heapq
from collections.abc import Iterable

import attrs
import numpy as np

from navfit_core.base.errors import Faults, InputError, Origin
from navfit_core.base.text import counted, listed
from navfit_core.engine.batch import WORST_SHOWN, Tally
from navfit_core.model.report import CaseResult
from navfit_core.model.trial import Notes, Row
from navfit_core.results.columns import Table
from navfit_core.results.rows import RowSpool


@attrs.frozen(kw_only=True, eq=False)
class Collected:
    table: Table
    severity: np.ndarray
    rows: RowSpool
    worst: dict[int, Row]
    cases: list[CaseResult]
    notes: Notes

    def row(self, index: int) -> Row:
        return self.worst.get(index) or self.rows[index]


def collect(tallies: Iterable[Tally | InputError], suite: str, origin: Origin) -> Collected:
    kept: list[Tally] = []
    rows, notes, faults = RowSpool(), Notes(), Faults()
    worst: list[tuple[int, int, Row]] = []
    seen: dict[str | None, set[str]] = {}
    count = 0
    for tally in tallies:
        if isinstance(tally, InputError):
            faults.add(tally)
            continue
        notes.merge(tally.notes)
        if tally.rows:
            rows.append(tally.rows, len(tally.ids))
        candidates = [(int(tally.severity[i]), -count - i, row) for i, row in tally.worst.items()]
        worst = heapq.nlargest(WORST_SHOWN, worst + candidates)
        count += len(tally.ids)
        kept.append(attrs.evolve(tally, rows=b"", worst={}, notes=notes))
        _refuse_duplicates(kept, seen, faults)
    faults.check()
    if not count:
        raise origin.error(f"suite {suite!r} has no task, and an empty suite never passes")
    cases = [tally.case for tally in kept if tally.case]
    if cases and len(cases) < len(kept):
        plain = next(tally for tally in kept if not tally.case)
        raise origin.error(
            f"suite {suite!r} mixes planted cases with plain tasks "
            f"({plain.origin(0) if plain.ids else plain.case_origin}); give each a suite of its own"
        )
    if flaky := [task_id for tally in kept for task_id in tally.flaky]:
        notes.count("flaky_count", len(flaky))
        notes.warnings.append(
            f"{counted(len(flaky), 'task')} passed only some repeats: {listed(flaky)}"
        )
    return Collected(
        table=Table.joined([tally.table for tally in kept]),
        severity=np.concatenate([tally.severity for tally in kept]),
        rows=rows,
        worst={-position: row for _, position, row in worst},
        cases=cases,
        notes=notes,
    )


def _refuse_duplicates(kept: list[Tally], seen: dict[str | None, set[str]], faults: Faults) -> None:
    """Checks the last tally against itself and the earlier ones."""
    last = kept[-1]
    case_id = last.case.case_id if last.case else None
    if case_id is not None and case_id in seen:
        first = next(tally for tally in kept if tally.case and tally.case.case_id == case_id)
        message = f"case_id: {case_id!r} is also the id of {first.case_origin}; rename one"
        faults.add(InputError(f"{last.case_origin}: {message}"))
        return
    ids = seen.setdefault(case_id, set())
    expected = len(ids) + len(last.ids)
    ids.update(last.ids)
    if len(ids) == expected:
        return
    suspects = set(last.ids)
    firsts: dict[str, Origin] = {}
    for tally in [last] if last.case else kept:
        for index, task_id in enumerate(tally.ids):
            if task_id in firsts and tally is last:
                message = f"{task_id!r} is also the id of the task at {firsts[task_id]}; rename one"
                faults.add(tally.origin(index).error(message, "task_id"))
            elif task_id in suspects:
                firsts.setdefault(task_id, tally.origin(index))
