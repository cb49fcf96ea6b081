"""The few failing tasks that a report puts first, in words."""

import re
from typing import Any

import numpy as np

from navfit_core.base.text import listed
from navfit_core.model.report import Failure, View
from navfit_core.model.task_result import TaskResult
from navfit_core.results.columns import Flags, Results

WORST_SHOWN = 10


def most_severe(results: Results, among: Flags) -> list[int]:
    indices = np.flatnonzero(among)
    worst: list[int] = indices[np.argsort(-results.severity[indices], kind="stable")].tolist()
    return worst


def failure_of(task: TaskResult, view: View, objection: str | None) -> Failure:
    """`objection` is why the ledger does not cover the task."""
    findings, change = task.failures, task.change
    regressed = change if change and change.regression else None
    reason = objection or listed([finding["message"] for finding in findings], 1)
    if regressed or objection:  # a finding that the reason names comes before the known ones
        said = regressed.reason if regressed else reason
        findings.sort(key=lambda finding: not _is_named(finding, said))
    return Failure(
        task["task_id"],
        task.get("case_id"),
        findings[0]["kind"] if findings else regressed.change if regressed else "unavailable",
        regressed.words if regressed else reason,
        view.hint(task) if findings else None,
        view.title(task),
    )


def _is_named(finding: dict[str, Any], reason: str) -> bool:
    names = [finding["kind"], finding["message"], *finding["missing"], *finding.get("hits", ())]
    return any(re.search(rf"(?<!\S){re.escape(name)}(?![^\s,;])", reason) for name in names[:100])
