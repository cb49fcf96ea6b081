"""The few failing tasks that a report puts first, in words."""

from collections.abc import Iterator

from navfit_core.base.text import listed
from navfit_core.gate.worse import faults_of
from navfit_core.model.report import Change, Comparison, Failure, SuiteReport
from navfit_core.model.trial import Row


def failure_of(suite: SuiteReport, row: Row, reason: str | None) -> Failure:
    faults = faults_of(row)
    return Failure(
        row["task_id"],
        row.get("case_id"),
        faults[0]["kind"] if faults else "evidence_lost",
        reason or listed([fault["message"] for fault in faults], 1),
        suite.definition.hint(row) if suite.definition and faults else None,
    )


def in_words(change: Change) -> str:
    return f"{change.reason} ({change.change.replace('_', ' ')})"


def absences(comparison: Comparison | None, suite: SuiteReport) -> Iterator[Failure]:
    """The regressions that have no row in this run."""
    if comparison and comparison.counts.get("absent"):
        present = {(row.get("case_id"), row["task_id"]) for row in suite.tasks}
        for change in comparison.changes:
            if (change.case_id, change.task_id) not in present:
                yield Failure(change.task_id, change.case_id, "absent", change.reason)
