"""The metric `misses`: how clauses were lost, counted over every repeat."""

from typing import Any

import attrs

from navfit_core import Batch, Scorer, SuiteReport
from navfit_core.kit import Additions, Figure
from navfit_plugins.shared import bounds_over_gaps
from navfit_plugins.trajectory.course import Plan
from navfit_plugins.trajectory.following import Following
from navfit_plugins.trajectory.geometry import SLACK
from navfit_plugins.trajectory.scorers import instruction_following

_FAULTS = ("near_miss_count", "far_miss_count", "out_of_order_count", "violated_count")
RATES = {
    "steps_met_rate": ("steps_met_count", "step_count"),
    "passages_met_rate": ("passages_met_count", "passage_count"),
}
_COUNTS = (*_FAULTS, *(name for pair in RATES.values() for name in pair))
_UNJUDGED = "unjudged_repeat_count"


def misses(batch: Batch) -> dict[str, list[Any]]:
    """Near and far misses, and the share of steps met, over every repeat."""
    batch.notes.settings["far_m"] = far_m = batch.settings.far_m
    scored = batch.shared(instruction_following)
    tallies = [
        {} if score is None else _tally(course.plan, following, far_m)
        for score, course, following in zip(
            scored["if_score"], scored["course"], scored["following"], strict=True
        )
    ]
    batch.notes.count(
        _UNJUDGED,
        sum("violated_count" not in tally for tally in tallies),
        "runs with no track or no score, which the counts of misses leave out: {}",
    )
    return {name: [tally.get(name) for tally in tallies] for name in _COUNTS}


def _tally(plan: Plan, following: Following | None, far_m: float) -> dict[str, int]:
    """With no track, no step is met, and nothing is known of how."""
    kinds = [target.clause.kind for target in plan.steps]
    outcomes = following.outcomes if following else ()
    steps = list(zip(kinds, outcomes, strict=False))
    met = [kind for kind, outcome in steps if outcome.status != "missed"]
    tally = {
        "step_count": len(kinds),
        "steps_met_count": len(met),
        "passage_count": sum(kind != "goto" for kind in kinds),
        "passages_met_count": sum(kind != "goto" for kind in met),
    }
    if following is None:
        return tally
    distances = [o.closest_m for kind, o in steps if kind == "goto" and o.status == "missed"]
    near = sum(metres is not None and metres <= far_m + SLACK for metres in distances)
    return tally | {
        "near_miss_count": near,
        "far_miss_count": len(distances) - near,
        "out_of_order_count": sum(outcome.status == "out_of_order" for outcome in outcomes),
        "violated_count": sum(outcome.status == "violated" for outcome in outcomes),
    }


def additions(suite: SuiteReport, _: object) -> Additions:
    """Each rate is of all steps together, and so no mean of the tasks'."""
    summary = suite.summary
    if _UNJUDGED not in summary:
        return Additions()
    rates = {
        name: summary[met] / summary[asked] if summary[asked] else None
        for name, (met, asked) in RATES.items()
    }
    checks = bounds_over_gaps(
        attrs.evolve(suite, summary=summary | rates),
        (*_COUNTS, *RATES),
        summary[_UNJUDGED],
        "run",
        "no track or no score",
    )
    return Additions(summary=rates, checks=checks)


MISSES = Scorer(
    "misses",
    misses,
    figures=[
        *(Figure(name, name, "sum", better="lower") for name in _FAULTS),
        *(Figure(met, met, "sum") for met, _ in RATES.values()),
        *(Figure(asked, asked, "sum", better="neither") for _, asked in RATES.values()),
    ],
    totals=_COUNTS,
)
