"""A suite as a list of tests, for JUnit XML and for pytest."""

from collections.abc import Iterator
from typing import Literal

import attrs

from navfit_core import SuiteReport
from navfit_core.kit import Row, printable
from navfit_plugins.sinks import wording

Status = Literal["passed", "failed", "excused", "skipped"]

# Evidence is slow to word and long to read; later failures keep their reason alone.
_MOST_EXPLAINED = 1000


@attrs.frozen
class Outcome:
    """`excused` fell short without failing the run; `skipped` could not be judged."""

    group: Literal["tasks", "cases", "gate"]
    name: str
    status: Status
    message: str = ""
    kind: str = ""
    evidence: str = ""
    seconds: float | None = None


def outcomes(suite: SuiteReport) -> Iterator[Outcome]:
    """Some outcome is `failed` exactly when the suite's verdict fails the run."""
    yield from _cases(suite) if suite.cases else _tasks(suite)
    for check in suite.checks:
        status: Status = "skipped" if check.passed is None else _status(check.passed)
        kind = "no_verdict" if check.undecided else "gate"
        yield Outcome("gate", check.name, status, check.message, kind)
    if suite.verdict == "measured":
        yield Outcome("gate", "verdict", "skipped", "nothing was gated", "measured")


def _status(passed: bool) -> Status:
    return "passed" if passed else "failed"


def _cases(suite: SuiteReport) -> Iterator[Outcome]:
    for case in suite.cases:
        status, evidence = _status(case.observed_ok), "\n".join(case.failed_checks)
        yield Outcome("cases", case.case_id, status, case.reason, "case", evidence)


def _tasks(suite: SuiteReport) -> Iterator[Outcome]:
    hints = {(failure.case_id, failure.task_id): failure.hint for failure in suite.failures}
    failed = 0
    for row in suite.tasks:
        key, change, status = row.key, row.change, _task_status(row)
        message = "" if status == "passed" else row.reason
        failed += status == "failed"
        explained = status == "failed" and (failed <= _MOST_EXPLAINED or key in hints)
        time = row.get("wall_ms")
        yield Outcome(
            "tasks",
            row["task_id"],
            status,
            f"does not fail the run: {message}" if status == "excused" else message,
            row["sufficiency_failure_kind"] or (change.change if change else "unavailable"),
            _evidence(row, suite, hints.get(key)) if explained else "",
            time / 1000 if isinstance(time, int | float) else None,
        )
    for absent in wording.departed(suite):
        name = wording.task_name(absent.case_id, absent.task_id)
        yield Outcome(
            "tasks",
            name,
            "failed" if absent.regression else "skipped",
            absent.reason,
            absent.change,
        )


def _task_status(row: Row) -> Status:
    if row.get("fails_run"):
        return "failed"
    statuses: dict[str, Status] = {"pass": "passed", "fail": "excused", "unavailable": "skipped"}
    return statuses[row["sufficiency_status"]]


def _evidence(row: Row, suite: SuiteReport, hint: str | None) -> str:
    parts = wording.explanation(row, suite) + ([("hint", [hint])] if hint else [])
    lines = (f"{heading}: {'; '.join(texts)}" for heading, texts in parts)
    return "\n".join(printable(wording.clipped(line, 2000)) for line in lines)
