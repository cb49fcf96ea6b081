"""What fails a suite. `run`, `compare`, `accept` and `selftest` all decide here."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from navfit_core.base.text import counted, listed
from navfit_core.gate.failures import WORST_SHOWN, failure_of, most_severe
from navfit_core.gate.partial import PUT_OFF
from navfit_core.model.family import Family
from navfit_core.model.gate import Check, Verdict
from navfit_core.model.report import Failure, SuiteReport
from navfit_core.results.columns import Flags, Results, results_of
from navfit_core.results.findings import UNAVAILABLE, decode_findings

if TYPE_CHECKING:
    from navfit_core.gate.ledger import Ledger

_DECIDED_HERE = (
    "tasks",
    "answered",
    "ledger",
    "baseline",
    "max_drop",
    "tolerance",
    "significant",
    "labels",
)


def decide(
    suite: SuiteReport,
    family: Family,
    *,
    baseline: SuiteReport | None = None,
    ledger: "Ledger | None" = None,
    unmatched: Sequence[str] = (),
    timings_paired: bool = False,
) -> SuiteReport:
    """The suite with its verdict. One that had a verdict keeps only its bounds and its cases.

    `unmatched` names the baseline's suites that this one may have been, if it has none there.
    """
    results = results_of(suite)
    standing = standing_checks(suite)
    every_task = not (
        suite.cases or suite.scoring.judgements or any(c.name == "pass_rate" for c in standing)
    )
    unserved = results.sufficiency >= UNAVAILABLE
    blocking = unserved & every_task
    if results.fails_run is not None:  # a stored run, whose own ledger has spoken
        blocking &= results.fails_run
    suite = attrs.evolve(suite, comparison=None, ledger=None, baseline_tasks=())
    regressed = np.zeros(len(results), bool)
    against: list[Check] = []
    warnings: list[str] = []
    if baseline is not None or suite.gate.max_drop:
        from navfit_core.gate.compare import compare
        from navfit_core.gate.regressions import check_comparison, check_drops

        if baseline is not None:
            comparison, pairing = compare(baseline, suite, family, timings_paired=timings_paired)
            suite = attrs.evolve(suite, comparison=comparison, baseline_tasks=baseline.tasks)
            results = attrs.evolve(results, pairs=pairing.pairs, changes=pairing.changes)
            regressed[[at for at, change in pairing.changes.items() if change.regression]] = True
            blocking &= pairing.unknown
            against += check_drops(suite, comparison)
            against += check_comparison(baseline, suite, comparison)
            if family.labelling and family.labelling.stance(suite):
                from navfit_core.gate.doubts import allow_for_labels

                comparison, against = allow_for_labels(
                    baseline, suite, comparison, pairing, family.labelling, against
                )
                suite = attrs.evolve(suite, comparison=comparison)
            warnings += comparison.warnings
        else:
            against += check_drops(suite, None)
    if unmatched:
        problem = f"the baseline does not have this suite, and has {listed(list(unmatched))}"
        remedy = "if it was renamed, run `navfit accept`"
        against.append(Check("baseline", False, f"{problem}; {remedy}", undecided=True))
    objections: dict[int, str] = {}
    if ledger is not None and not suite.cases:
        from navfit_core.gate.ledger import consult

        answer = consult(ledger, suite.name, results)
        objections = answer.objections
        warnings += [] if suite.partial else answer.warnings
        blocking &= ~answer.covered
        # Where a baseline knows the task, it says what is worse. A date binds in any case.
        lapsed = answer.expired if baseline is not None else answer.expired | answer.outgrown
        if not every_task and (count := int(lapsed.sum())):
            words = f"{counted(count, 'task')} no longer covered by the ledger"
            against.insert(0, Check("ledger", False, words))
        blocking |= lapsed
        suite = attrs.evolve(suite, ledger=answer.result(unserved & ~regressed))
    blocking |= regressed
    checks = [
        *_check_answered(suite, family, results),
        *(_check_tasks(suite, unserved, blocking) if every_task else ()),
        *standing,
        *against,
    ]
    results = attrs.evolve(results, fails_run=blocking)
    suite = attrs.evolve(suite, tasks=results)
    return attrs.evolve(
        suite,
        verdict=_verdict(checks),
        checks=checks,
        failures=_failures(suite, results, blocking, unserved, objections),
        warnings=list(dict.fromkeys([*suite.warnings, *warnings])),
    )


def standing_checks(suite: SuiteReport) -> list[Check]:
    """Those that no baseline or ledger bears on: the bounds, the cases and the family's own."""
    return [check for check in suite.checks if check.name.partition(":")[0] not in _DECIDED_HERE]


def _verdict(checks: Sequence[Check]) -> Verdict:
    unmet = [check for check in checks if check.passed is False]
    if any(check.name == "answered" and check.undecided for check in unmet):
        return "no_verdict"
    if unmet:
        return "no_verdict" if all(check.undecided for check in unmet) else "fail"
    if any(check.name == PUT_OFF for check in checks):
        return "measured"
    return "pass" if any(check.passed for check in checks) else "measured"


def _check_answered(suite: SuiteReport, family: Family, results: Results) -> Iterator[Check]:
    """Nothing excuses these."""
    if suite.cases or not len(results):
        return
    if family.needs_every_packet:
        if silent := [results.ids[at] for at in range(len(results)) if _lacks_answer(results, at)]:
            yield Check("answered", False, f"no answer for {listed(silent)}", undecided=True)
    elif results.unanswered.all():
        yield Check("answered", False, "the router answered no task")


def _lacks_answer(results: Results, index: int) -> bool:
    """In any of the task's repeats."""
    if results.unanswered[index] or results.sufficiency[index] < UNAVAILABLE:
        return bool(results.unanswered[index])
    findings = decode_findings(results.findings[index]) if results.findings else ()
    return any(finding.unanswered for finding in findings)


def _check_tasks(suite: SuiteReport, unserved: Flags, blocking: Flags) -> Iterator[Check]:
    count, passed = suite.summary["task_count"], suite.summary["sufficiency_pass_count"]
    short, unexcused = int(unserved.sum()), int((unserved & blocking).sum())
    excused = f"; {short - unexcused:,} excused as known debt" if short > unexcused else ""
    if unexcused:
        message = f"{short:,} of {counted(count, 'task')} not sufficient{excused}"
        yield Check("tasks", False, f"{message}, {unexcused:,} not" if excused else message)
    elif blocking.any() and suite.comparison is None:
        yield Check("tasks", False, f"{counted(int(blocking.sum()), 'task')} lost its evidence")
    elif not passed and not short:
        yield Check("tasks", None, "no task could be judged")
    else:
        if suite.comparison and suite.gate.regression == "significant" and short:
            excused = f"; {short:,} left to the test"
        message = f"{passed:,} of {counted(count, 'task')} sufficient{excused}"
        if exempt := count - passed - short:
            message += f"; {exempt:,} unavailable, and not required"
        yield Check("tasks", True, message)


def _failures(
    suite: SuiteReport,
    results: Results,
    blocking: Flags,
    unserved: Flags,
    objections: dict[int, str],
) -> list[Failure]:
    # With nothing to blame, a plain run still shows its misses.
    quiet = suite.comparison or suite.ledger or suite.cases or suite.scoring.judgements
    worst = most_severe(results, blocking if blocking.any() or quiet else unserved)[:WORST_SHOWN]
    failures = [failure_of(results[at], suite.view, objections.get(at)) for at in worst]
    if suite.comparison and suite.comparison.counts.get("absent"):
        here = {id(change) for change in results.changes.values()}
        failures += [
            Failure(change.task_id, change.case_id, "absent", change.reason)
            for change in suite.comparison.changes
            if change.regression and id(change) not in here
        ][:WORST_SHOWN]
    return failures[:WORST_SHOWN]
