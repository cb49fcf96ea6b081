"""One suite, from its batches to its report, with the checks that need no baseline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from unicodedata import normalize

import attrs
import numpy as np

from navfit_core.base.errors import InputError
from navfit_core.base.secrets import Secrets
from navfit_core.base.text import counted, listed
from navfit_core.engine.batch import BatchResult
from navfit_core.engine.collect import collect
from navfit_core.engine.origins import Origins
from navfit_core.engine.workers import Workers, outcomes
from navfit_core.gate.bounds import canonical_gate, check_bounds
from navfit_core.gate.cases import check_cases
from navfit_core.gate.partial import for_a_part
from navfit_core.model.family import Additions, Family
from navfit_core.model.report import SuiteReport
from navfit_core.model.source import Part
from navfit_core.model.trial import Batch, Figure, Notes
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import UNLABELLED, Results
from navfit_core.results.hiding import hide_in_batch, hide_in_summary
from navfit_core.results.summary import summarise, summarise_groups, value_of


def score_suite(
    plan: Plan,
    items: Iterable[Batch | Part],
    *,
    keep_rows: bool = True,
    workers: Workers = Workers(),
) -> tuple[SuiteReport, set[Path]]:
    """The suite before the gate decides on it, and the files that were read besides its own."""
    rubric, keys, family = plan.rubric, plan.suite.keys, plan.rubric.family
    keep_rows = keep_rows or (family.additions is not None and family.additions_read_tasks)
    study = None
    if keys.has_studies:
        from navfit_core.engine.studies.study import prepare

        study = prepare(plan, items)
        plan, items, keep_rows = study.plan, study.items, keep_rows or bool(keys.removal)
    secrets = Secrets.of(keys.router.options if keys.router else None)
    batches = _hidden(outcomes(plan, items, keep_rows, workers), secrets, family)
    origins = Origins()
    results, cases, notes = collect(origins.noting(batches), plan.name, plan.suite.origin)
    figures = rubric.figures(results.measures)
    results = results.with_extremes(figures)
    figures = _without_idle_extremes(figures, results)
    warnings = list(_warnings(results, notes, plan))
    suite = SuiteReport(
        name=plan.name,
        family=family.name,
        verdict="measured",
        packets="live" if plan.source.live else "recorded",
        partial=plan.suite.subset.partial if plan.suite.subset else None,
        summary=summarise(results, figures) | notes.counts | _flaky_count(results, plan),
        groups=summarise_groups(results, figures),
        cases=cases,
        warnings=warnings,
        scoring=rubric.scoring(figures, plan.loader, notes.settings),
        gate=keys.gate,
        retired=list(keys.retired),
        details=notes.details,
        tasks=results,
        view=family.view,
        origin_of=origins,
    )
    with rubric.plugin.wrapping_errors(f"family {family.name!r}"):
        added = family.additions(suite, rubric.settings) if family.additions else Additions()
    unfilled = {name: v for name, v in added.summary.items() if suite.summary.get(name) is None}
    suite = attrs.evolve(
        suite,
        summary=suite.summary | unfilled,
        warnings=[*warnings, *added.warnings],
        details=suite.details | dict(added.details),
    )
    if study:
        suite = study.added_to(suite, workers)
        notes.inputs.update(study.inputs)
    suite = attrs.evolve(suite, gate=canonical_gate(suite, keys.gate, plan))
    checks = [
        *check_cases(cases, keys.required_negatives),
        *added.checks,
        *check_bounds(suite, added.bounds),
    ]
    if study:
        checks = study.with_checks(suite, checks)
    if suite.partial:
        suite, checks = for_a_part(suite, checks)
    return hide_in_summary(attrs.evolve(suite, checks=checks), secrets), notes.inputs


def _hidden(
    batches: Iterable[BatchResult | InputError], secrets: Secrets, family: Family
) -> Iterator[BatchResult | InputError]:
    """In navfit's own process, so that no secret need be sent to a cluster's workers."""
    for batch in batches:
        if isinstance(batch, BatchResult):
            results, rows = hide_in_batch(batch.results, batch.rows, secrets, family)
            later = batch.later and partial(_hidden_later, batch.later, secrets, family)
            batch = attrs.evolve(batch, results=results, rows=rows, later=later)
        yield batch


def _hidden_later(
    make: Callable[[], tuple[Results, bytes]], secrets: Secrets, family: Family
) -> tuple[Results, bytes]:
    return hide_in_batch(*make(), secrets, family)


def _without_idle_extremes(figures: list[Figure], results: Results) -> list[Figure]:
    idle: set[str] = set()
    for figure in figures:
        ends = figure.extremes or ()
        if len({value_of(figure, results.column(name)) for name in ends}) == 1:
            idle.update(ends)
    return [figure for figure in figures if figure.measure not in idle]


def _flaky(results: Results) -> list[int]:
    flaky: list[int] = np.flatnonzero((results.failing > 0) & (results.failing < 1)).tolist()
    return flaky


def _flaky_count(results: Results, plan: Plan) -> dict[str, int]:
    count = len(_flaky(results))
    return {"flaky_count": count} if count or plan.suite.keys.repeats else {}


def _warnings(results: Results, notes: Notes, plan: Plan) -> Iterator[str]:
    yield from notes.warnings
    if flaky := [results.ids[index] for index in _flaky(results)]:
        yield f"{counted(len(flaky), 'task')} passed only some repeats: {listed(flaky)}"
    for label, labels in results.labels.items():
        is_asked = label in plan.suite.keys.grouping and label not in plan.rubric.family.labels
        if labels.values == [UNLABELLED] and is_asked and not plan.suite.subset:
            raise plan.suite.origin.error(
                f"no task has the label {label!r}; it must be a task's field, a key of its `meta`, "
                "or a column of the file",
                "group_by",
            )
        if label != "task_id" and (alike := _look_alikes(labels.names)):
            spellings = listed([repr(value) for value in alike])
            yield f"values of {label} that look alike are grouped apart: {spellings}"
    for name, text in notes.count_warnings.items():
        if count := notes.counts[name]:
            yield text.replace("{}", f"{count:,}")


def _look_alikes(values: Sequence[str]) -> list[str]:
    """Values that differ only in letter case, width, outer spaces or a full stop."""
    spellings: dict[str, list[str]] = {}
    for value in sorted(values):
        spellings.setdefault(normalize("NFKC", value).casefold().strip(" ."), []).append(value)
    return [value for alike in spellings.values() if len(alike) > 1 for value in alike]
