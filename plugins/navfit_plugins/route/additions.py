"""What only a whole suite's figures can say about how far to trust them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from navfit_core import SuiteReport
from navfit_core.kit import Additions, Change, Notes, counted, listed
from navfit_plugins.route.floor import FLOOR, floor_of, floor_warnings
from navfit_plugins.route.gold.near_misses import NEAR_MISS_COUNT
from navfit_plugins.route.gold.needs import LONGEST
from navfit_plugins.route.labels.told import remarks, unused_grades
from navfit_plugins.route.metrics.answers import CONFUSIONS, MACRO_F1, macro_f1, most_confused
from navfit_plugins.route.metrics.scorers import SELECTED_CHARS, UNTIMED
from navfit_plugins.route.settings import RouteSettings
from navfit_plugins.route.transcripts.plugin import remark as transcript_remark

_MANY_NEAR_MISSES = 0.1
"""A share of the tasks that failed."""
_MUCH_MORE_TEXT = 1.5
_CUTOFF = re.compile(r"@(\d+)$")


def additions(suite: SuiteReport, settings: RouteSettings) -> Additions:
    summary = suite.summary
    moved = {
        figure.name: figure.extremes
        for figure in suite.scoring.figures
        if figure.extremes and figure.extremes[0] in summary
    }
    warnings = [*_warnings(summary, moved), *unused_grades(suite)]
    # What the batches counted gives way to what it comes to.
    figures: dict[str, float | None] = {}
    details: dict[str, Any] = {}
    if FLOOR in suite.details:
        details[FLOOR] = floor_of(suite, settings.ids)
        warnings += floor_warnings(details[FLOOR], suite)
    if LONGEST in suite.details:
        details[LONGEST] = max(suite.details[LONGEST])
    if CONFUSIONS in suite.details:
        details[CONFUSIONS] = most_confused(suite.details[CONFUSIONS])
        if any(scorer["use"] == MACRO_F1 for scorer in suite.scoring.scorers):
            figures[MACRO_F1] = macro_f1(suite.details[CONFUSIONS])
    return Additions(summary=figures, warnings=warnings, details=details)


def remark(suite: SuiteReport) -> str | None:
    lines = transcript_remark(suite), _cutoffs_past(suite), _confusions(suite), *remarks(suite)
    return "; ".join(filter(None, lines)) or None


def _cutoffs_past(suite: SuiteReport) -> str | None:
    longest = suite.details.get(LONGEST)
    cuts = {figure.name: _CUTOFF.search(figure.name) for figure in suite.scoring.figures}
    past = [name for name, cut in cuts.items() if longest and cut and int(cut[1]) > longest]
    return f"the packets end at rank {longest:,}, short of {listed(past)}" if past else None


def _confusions(suite: SuiteReport) -> str | None:
    pairs = [f"{a} → {b} ({count:,})" for a, b, count in suite.details.get(CONFUSIONS, ())[:3]]
    return f"most often confused: {', '.join(pairs)}" if pairs else None


def unasked(suite: SuiteReport) -> Iterator[str]:
    """Scent where no task has a term, and time where none has a budget that could be judged."""
    names = ["scent_coverage"]
    if not suite.details.get(UNTIMED):
        names += ["p50_wall_ms", "p95_wall_ms"]
        if suite.summary["latency_unavailable_count"] == suite.summary["task_count"]:
            yield "latency"
    yield from (name for name in names if suite.summary.get(name) is None)


def comparison_notes(before: SuiteReport, after: SuiteReport, _: Sequence[Change]) -> Notes:
    old, new = before.summary.get(SELECTED_CHARS), after.summary.get(SELECTED_CHARS)
    if not (old and new) or max(old, new) < _MUCH_MORE_TEXT * min(old, new):
        return Notes()
    equal = int(float(f"{min(old, new):.2g}")) or 1
    warning = (
        f"the two sides return very different amounts of text ({old:,.0f} and {new:,.0f} "
        "characters a task), and at equal k larger chunks win; "
        f"SpanR@{equal}chars compares them at equal text"
    )
    return Notes([warning])


def _warnings(summary: dict[str, Any], moved: dict[str, tuple[str, str]]) -> Iterator[str]:
    if moved:
        spans = [f"{name} {_span(summary[a], summary[b])}" for name, (a, b) in moved.items()]
        yield f"some scores are equal, and other orders of them give {listed(spans)}"
    near_misses = summary.get(NEAR_MISS_COUNT, 0)
    if near_misses and near_misses >= _MANY_NEAR_MISSES * summary["sufficiency_fail_count"]:
        yield (
            f"{counted(near_misses, 'task')} missed an id that was selected under another spelling "
            "(a path's form or root, or letter case); see `ids`, and `navfit explain TASK_ID`"
        )
    nothing_found = not summary["recall_at_packet"] and summary["recall_at_packet"] is not None
    if (
        nothing_found
        and summary["task_count"] >= 10
        and not near_misses
        and summary.get("unjudged_id_count")
    ):
        yield "no expected id was found in any task; check that both sides spell their ids alike"


def _span(low: float, high: float) -> str:
    """To four decimals, or as many as it takes to tell the two apart."""
    digits = next((n for n in range(4, 12) if round(low, n) != round(high, n)), 12)
    return f"{low:.{digits}f} to {high:.{digits}f}"
