"""What only a whole suite's figures can say about how far to trust them."""

from collections.abc import Iterator
from typing import Any

from navfit_core import SuiteReport
from navfit_core.kit import Additions, counted, listed
from navfit_plugins.route.gold.near_misses import MENDABLE

_MANY_NEAR_MISSES = 0.1
"""A share of the tasks that failed."""


def additions(suite: SuiteReport, _: Any) -> Additions:
    summary = suite.summary
    moved = {
        figure.name: figure.extremes
        for figure in suite.scoring.figures
        if figure.extremes and figure.extremes[0] in summary
    }
    return Additions(warnings=list(_warnings(summary, moved)))


def _warnings(summary: dict[str, Any], moved: dict[str, tuple[str, str]]) -> Iterator[str]:
    if moved:
        spans = [f"{name} {_span(summary[a], summary[b])}" for name, (a, b) in moved.items()]
        yield f"equal scores were ordered by id, as in trec_eval; other orders give {listed(spans)}"
    mendable = summary.get(MENDABLE, 0)
    if mendable and mendable >= _MANY_NEAR_MISSES * summary["sufficiency_fail_count"]:
        yield (
            f"{counted(mendable, 'task')} missed an id that was selected under another spelling "
            "(a path's form or root, or letter case); see `ids`, and `navfit explain TASK_ID`"
        )
    nothing_found = not summary["recall_at_packet"] and summary["recall_at_packet"] is not None
    if (
        nothing_found
        and summary["task_count"] >= 10
        and not mendable
        and summary.get("unjudged_id_count")
    ):
        yield "no expected id was found in any task; check that both sides spell their ids alike"


def _span(low: float, high: float) -> str:
    """To four decimals, or as many as it takes to tell the two apart."""
    digits = next((n for n in range(4, 12) if round(low, n) != round(high, n)), 12)
    return f"{low:.{digits}f} to {high:.{digits}f}"
