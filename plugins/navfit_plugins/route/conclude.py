"""What only a whole suite's figures can say about how far to trust them."""

from collections.abc import Iterator
from typing import Any

import attrs

from navfit_core import SuiteReport
from navfit_core.kit import counted, listed
from navfit_plugins.route.gold.near_misses import MENDABLE
from navfit_plugins.route.metrics.ranked import TIE_ENDS

_MANY_NEAR_MISSES = 0.1
"""A share of the tasks that failed."""


def conclude(suite: SuiteReport, _: Any) -> SuiteReport:
    """Keeps a metric's tie range only where ties move it, and adds the warnings."""
    summary = suite.summary
    ranges = {
        name: [name + end for end in TIE_ENDS] for name in summary if name + TIE_ENDS[0] in summary
    }
    moved = {name: ends for name, ends in ranges.items() if summary[ends[0]] != summary[ends[1]]}
    idle = {end for name, ends in ranges.items() if name not in moved for end in ends}

    def trimmed(table: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in table.items() if name not in idle}

    figures = [figure for figure in suite.scoring.figures if figure.name not in idle]
    return attrs.evolve(
        suite,
        summary=trimmed(summary),
        groups={
            label: {value: trimmed(each) for value, each in group.items()}
            for label, group in suite.groups.items()
        },
        scoring=attrs.evolve(suite.scoring, figures=figures),
        warnings=[*suite.warnings, *_warnings(summary, moved)],
    )


def _warnings(summary: dict[str, Any], moved: dict[str, list[str]]) -> Iterator[str]:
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
