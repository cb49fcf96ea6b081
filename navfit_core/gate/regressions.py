"""What a comparison with the baseline means for the gate."""

from collections import Counter
from collections.abc import Iterator

import attrs

from navfit_core.base.text import counted, shown_number
from navfit_core.engine.batch import WORST_SHOWN
from navfit_core.gate.compare import compare
from navfit_core.gate.failures import absences, failure_of, in_words
from navfit_core.gate.verdict import UNPAIRED, by_task, verdict_of
from navfit_core.model.report import Check, Comparison, SuiteReport
from navfit_core.plugins.config import Gate


def check_baseline(
    before: SuiteReport, after: SuiteReport, gate: Gate
) -> tuple[Comparison, list[Check]]:
    assert after.definition
    single = by_task(after, gate)
    comparison = compare(before, after, after.definition, by_task=single, blocks=gate.blocks)
    kinds = Counter(c.change.replace("_", " ") for c in comparison.changes if c.regression)
    message = "no task regressed" if single else "no task is absent or lost its evidence"
    if kinds:
        tally = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        message = f"{counted(kinds.total(), 'regression')} against the baseline: {tally}"
    tests = [] if single else list(_significant_falls(comparison, after))
    if not single and not tests:
        tests = [Check("significant", True, "timings apart, no figure is significantly worse")]
    return comparison, [Check("baseline", not kinds, message), *tests]


def _significant_falls(comparison: Comparison, suite: SuiteReport) -> Iterator[Check]:
    if not comparison.differences:
        yield Check("significant", False, "no task pairs with the baseline, so nothing was tested")
    timings = {figure.name for figure in suite.scoring.figures if figure.axis == "latency"}
    for each in comparison.differences:
        if each.fell and each.outcome in ("worse", "too_few_tasks") and each.figure not in timings:
            why = f"corrected p = {each.p_corrected:.4f}"
            why = why if each.outcome == "worse" else "too few tasks to put it down to chance"
            moved = f"went from {shown_number(each.before)} to {shown_number(each.after)}"
            yield Check(f"significant:{each.figure}", False, f"{each.figure} {moved} ({why})")


def regressions_only(before: SuiteReport, after: SuiteReport, gate: Gate) -> SuiteReport:
    """A finished run, gated anew on its comparison. A task with no pair keeps its own outcome."""
    comparison, checks = check_baseline(before, after, gate)
    changes = {(change.case_id, change.task_id): change for change in comparison.changes}
    rows, failures, unpaired = [], list(absences(comparison, after)), 0
    for row in after.tasks:
        change = changes.get((row.get("case_id"), row["task_id"]))
        alone = bool(change and change.change in UNPAIRED and row.get("fails_run"))
        unpaired += alone
        rows.append(row | {"fails_run": alone or bool(change and change.regression)})
        if change and rows[-1]["fails_run"] and len(failures) < WORST_SHOWN:
            failures.append(failure_of(after, row, None if alone else in_words(change)))
    if unpaired:
        message = f"{counted(unpaired, 'new or redefined task')} not sufficient"
        checks.append(Check("tasks", False, message))
    return attrs.evolve(
        after,
        verdict=verdict_of(after, checks),
        checks=checks,
        failures=failures[:WORST_SHOWN],
        comparison=comparison,
        ledger=None,
        warnings=after.warnings + comparison.warnings,
        tasks=rows,
    )
