"""What fails a suite."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from navfit_core.base.errors import Origin
from navfit_core.base.text import counted, listed
from navfit_core.engine.batch import WORST_SHOWN
from navfit_core.engine.collect import Collected
from navfit_core.engine.judge import UNAVAILABLE
from navfit_core.gate.bounds import Spelling, check_bounds, check_drops
from navfit_core.gate.cases import check_cases
from navfit_core.gate.failures import absences, failure_of, in_words
from navfit_core.gate.ledger import Ledger, key_of
from navfit_core.gate.worse import kinds_of
from navfit_core.model.report import (
    Check,
    Comparison,
    LedgerResult,
    SuiteReport,
    Verdict,
)
from navfit_core.plugins.config import Gate

UNPAIRED = ("new", "redefined")


@attrs.frozen(kw_only=True, eq=False)
class Rules:
    """A suite's gate, as configured."""

    gate: Gate = Gate()
    required_negatives: Mapping[Any, Any] = attrs.Factory(dict)
    origin: Origin = Origin("")
    spell: Spelling = str
    ledger: Ledger | None = None


def by_task(suite: SuiteReport, gate: Gate) -> bool:
    """Whether single tasks regress, or only the corrected test."""
    return (gate.regression or ("significant" if suite.scoring.judgements else "tasks")) == "tasks"


def gated(
    suite: SuiteReport, collected: Collected, rules: Rules, baseline: SuiteReport | None = None
) -> SuiteReport:
    gate, comparison = rules.gate, None
    against: list[Check] = []
    if baseline:
        from navfit_core.gate.regressions import check_baseline

        comparison, against = check_baseline(baseline, suite, gate)
    every_task = not (suite.cases or suite.scoring.judgements or gate.pass_rate is not None)
    unserved = collected.table.sufficiency >= UNAVAILABLE
    blocking = unserved & every_task
    reasons: dict[int, str] = {}
    ledger = None
    if comparison or (rules.ledger is not None and not suite.cases):
        ledger = _excuse(suite, comparison, rules.ledger, blocking, reasons)
    checks = list(check_cases(suite.cases, rules.required_negatives))
    unexcused = int((blocking & unserved).sum())
    if every_task and (unexcused or not baseline or by_task(suite, gate)):
        checks.append(_check_tasks(suite, int(unserved.sum()), unexcused))
    checks += [
        *suite.checks,
        *check_bounds(suite, collected.table, gate, rules.spell, rules.origin),
        *check_drops(suite, comparison, gate, rules.spell, rules.origin),
        *against,
    ]
    collected.rows.fails_run = blocking.tolist() if len(collected.rows) else ()
    # With nothing to blame, a plain run still shows its misses.
    quiet = comparison or ledger or suite.cases or suite.scoring.judgements
    shown = np.flatnonzero(blocking if blocking.any() or quiet else unserved)
    worst = shown[np.argsort(-collected.severity[shown], kind="stable")[:WORST_SHOWN]]
    failures = [failure_of(suite, collected.row(at), reasons.get(at)) for at in worst.tolist()]
    return attrs.evolve(
        suite,
        verdict=verdict_of(suite, checks),
        checks=checks,
        failures=[*failures, *absences(comparison, suite)][:WORST_SHOWN],
        comparison=comparison,
        ledger=ledger,
        warnings=suite.warnings + (comparison.warnings if comparison else []),
    )


def verdict_of(suite: SuiteReport, checks: list[Check]) -> Verdict:
    if suite.verdict == "no_verdict":
        return "no_verdict"
    outcomes = {check.passed for check in checks}
    return "fail" if False in outcomes else "pass" if True in outcomes else "measured"


def _excuse(
    suite: SuiteReport,
    comparison: Comparison | None,
    ledger: Ledger | None,
    blocking: np.ndarray,
    reasons: dict[int, str],
) -> LedgerResult | None:
    """Clears `blocking` where the baseline or the ledger excuses; sets it on each regression."""
    changes = {(c.case_id, c.task_id): c for c in comparison.changes} if comparison else {}
    excuses = comparison and suite.definition and suite.definition.baseline_excuses
    entries = {
        key: entry
        for key, entry in (ledger or {}).items()
        if entry.suite == suite.name and not suite.cases
    }
    accepted, paid = 0, []
    for index, row in enumerate(suite.tasks):
        change = changes.get((row.get("case_id"), row["task_id"]))
        entry = entries.pop(key_of(suite.name, row), None)
        if entry and not kinds_of(row):
            paid.append(entry.debt_id)
        if change and change.regression:
            blocking[index] = True
            reasons[index] = in_words(change)
        elif blocking[index]:
            objection = entry.objection(row) if entry else None
            covered = entry is not None and objection is None
            known = excuses and not (change and change.change in UNPAIRED)
            accepted += covered
            blocking[index] = not (covered or known) or bool(entry and entry.expired)
            if objection:
                reasons[index] = objection
    if entries:
        gone = listed([entry.debt_id for entry in entries.values()])
        suite.warnings.append(f"the ledger lists tasks that the suite no longer has: {gone}")
    return None if ledger is None else LedgerResult(accepted, paid)


def _check_tasks(suite: SuiteReport, unserved: int, blocking: int) -> Check:
    count, passed = suite.summary["task_count"], suite.summary["sufficiency_pass_count"]
    excused = f"{unserved - blocking:,} excused as known debt"
    if blocking:
        message = f"{unserved:,} of {counted(count, 'task')} not sufficient"
        beyond = f"; {excused}, {blocking:,} not"
        return Check("tasks", False, message + beyond * (unserved > blocking))
    if not passed and not unserved:
        return Check("tasks", None, "no task could be judged")
    message = f"{passed:,} of {counted(count, 'task')} sufficient"
    message += f"; {excused}" if unserved else ""
    exempt = count - passed - unserved
    return Check(
        "tasks", True, message + (f"; {exempt:,} unavailable, and not required" if exempt else "")
    )
