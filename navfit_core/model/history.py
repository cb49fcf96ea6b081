"""How the accepted state, or a series of reports, moved over time."""

from typing import Any

import attrs
import msgspec

HISTORY_FORMAT = 1


@attrs.frozen(kw_only=True)
class Point:
    """One suite at one revision."""

    revision: str
    """A commit's hash, `uncommitted`, or a report's path."""
    date: str | None
    """In ISO 8601."""
    subject: str
    """The commit's."""
    suite: str
    """The suite's name."""
    task_count: int
    """How many tasks it had."""
    figures: dict[str, float]
    """Over the tasks of this revision. In one task's history, its measures."""
    changes: dict[str, int]
    """Tasks since the last revision: `added`, `edited`, `removed`, `broken`, `worse`, `fixed`."""
    note: str = ""
    """That the scoring changed; in one task's history, its status and what was wrong with it."""


@attrs.frozen(kw_only=True)
class Trend:
    """A figure from the first revision that has it to the last."""

    suite: str
    """The suite's name."""
    figure: str
    """Its key in the summary."""
    better: str
    """`higher` or `lower`."""
    since: str
    """That first revision."""
    task_count: int
    """The tasks that both ends have, unedited. The two values are over these alone."""
    before: float
    """Its value at the first revision."""
    after: float
    """Its value at the last."""


@attrs.frozen(kw_only=True)
class History:
    """What `navfit history` finds."""

    points: list[Point]
    """Oldest first. In one task's history, only where the task changed."""
    trends: list[Trend]
    """For each figure of each suite, its first and last value."""
    task_id: str | None
    """The task, if this is one task's history."""
    warnings: list[str]
    """What could not be read."""

    def by_suite(self) -> dict[str, list[Point]]:
        """Each suite's points."""
        suites: dict[str, list[Point]] = {}
        for point in self.points:
            suites.setdefault(point.suite, []).append(point)
        return suites

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return {
            "format": HISTORY_FORMAT,
            "task_id": self.task_id,
            "history": msgspec.to_builtins(self.points),
            "trends": msgspec.to_builtins(self.trends),
            "warnings": self.warnings,
        }
