"""Merges a suite's batches, in input order, and catches what only the whole can show."""

from collections.abc import Callable, Iterable
from functools import partial

import attrs

from navfit_core.base.errors import InputError, Origin, Problems
from navfit_core.engine.batch import BatchResult
from navfit_core.model.report import CaseResult
from navfit_core.model.trial import Notes
from navfit_core.results.columns import Results, joined
from navfit_core.results.later import with_rows_later
from navfit_core.results.spool import Spool


def collect(
    batches: Iterable[BatchResult | InputError], suite: str, origin: Origin
) -> tuple[Results, list[CaseResult], Notes]:
    kept: list[BatchResult] = []
    rows: Spool | None = None
    notes, problems = Notes(), Problems()
    seen: dict[str | None, set[str]] = {}
    for batch in batches:
        if isinstance(batch, InputError):
            problems.add(batch)
            continue
        notes.merge(batch.notes)
        if batch.rows:
            rows = rows or Spool()
            rows.append(batch.rows, len(batch.results))
        kept.append(attrs.evolve(batch, rows=b"", notes=notes))
        _refuse_duplicates(kept, seen, problems)
    problems.check()
    if not any(len(batch.results) for batch in kept):
        raise origin.error(f"suite {suite!r} has no task, and an empty suite never passes")
    cases = [batch.case for batch in kept if batch.case]
    if cases and len(cases) < len(kept):
        plain = next(batch for batch in kept if not batch.case)
        place = plain.origin(0) if len(plain.results) else plain.case_origin
        raise origin.error(
            f"suite {suite!r} mixes planted cases with plain tasks ({place}); "
            "give each a suite of its own"
        )
    results = joined([batch.results for batch in kept], rows)
    if makers := [batch.later for batch in kept if batch.later]:
        results = with_rows_later(results, partial(_in_full, makers))
    return results, cases, notes


def _in_full(makers: list[Callable[[], tuple[Results, bytes]]]) -> Results:
    parts, rows = [], Spool()
    for make in makers:
        results, lines = make()
        parts.append(results)
        if lines:
            rows.append(lines, len(results))
    return joined(parts, rows)


def _refuse_duplicates(
    kept: list[BatchResult], seen: dict[str | None, set[str]], problems: Problems
) -> None:
    """Checks the last batch against itself and the earlier ones."""
    last = kept[-1]
    case_id = last.case.case_id if last.case else None
    if case_id is not None and case_id in seen:
        first = next(batch for batch in kept if batch.case and batch.case.case_id == case_id)
        message = f"case_id: {case_id!r} is also the id of {first.case_origin}; rename one"
        problems.add(InputError(f"{last.case_origin}: {message}"))
        return
    ids = seen.setdefault(case_id, set())
    expected = len(ids) + len(last.results)
    ids.update(last.results.ids)
    if len(ids) == expected:
        return
    suspects = set(last.results.ids)
    firsts: dict[str, Origin] = {}
    for batch in [last] if last.case else kept:
        for index, task_id in enumerate(batch.results.ids):
            if task_id in firsts and batch is last:
                message = f"{task_id!r} is also the id of the task at {firsts[task_id]}; rename one"
                problems.add(batch.origin(index).error(message, "task_id"))
            elif task_id in suspects:
                firsts.setdefault(task_id, batch.origin(index))
