"""The verdict on one task."""

from typing import Any

from navfit_core.model.comparison import Change
from navfit_core.model.trial import Row

TaskKey = tuple[str | None, str]
"""A task's case, if it is in a planted one, and its id."""


class TaskResult(dict[str, Any]):
    """The verdict on one task. As a dict, it is the task's row in the report: `result["RR"]`."""

    change: Change | None = None
    """How it differs from the baseline, if it does."""
    pair: int | None = None
    """Its place among the baseline's tasks."""

    @property
    def key(self) -> TaskKey:
        """What pairs it with a task of another run."""
        return self.get("case_id"), self["task_id"]

    @property
    def passed(self) -> bool:
        """Whether the packet was sufficient. Latency is judged apart."""
        return self.sufficiency_status == "pass"

    @property
    def sufficiency_status(self) -> str:
        """`pass`, `fail` or `unavailable`."""
        return str(self["sufficiency_status"])

    @property
    def latency_status(self) -> str:
        """`pass`, `fail`, `timeout` or `unavailable`."""
        return str(self["latency_status"])

    @property
    def findings(self) -> list[dict[str, Any]]:
        """What each policy has against it, warnings included."""
        return list(self["findings"])

    @property
    def failures(self) -> list[dict[str, Any]]:
        """The findings that keep it from being sufficient, those that failed first."""
        found = [
            finding
            for finding in self["findings"]
            if finding["axis"] == "sufficiency" and finding["status"] != "warning"
        ]
        return sorted(found, key=lambda finding: finding["status"] not in ("fail", "timeout"))

    @property
    def reason(self) -> str:
        """Why it regressed or, failing that, why it is not sufficient."""
        if self.change and self.change.regression:
            return self.change.words
        return "; ".join(finding["message"] for finding in self.failures)

    def __repr__(self) -> str:
        verdict = self.get("sufficiency_failure_kind") or self.sufficiency_status
        return f"<TaskResult {self['task_id']!r}: {verdict}, latency {self.latency_status}>"

    def __bool__(self) -> bool:
        """`assert harness.evaluate(…)` must not hold for a task that failed."""
        return self.passed

    def to_dict(self) -> Row:
        """The row, as a plain dict."""
        return dict(self)
