"""The counts and figures that follow from a suite's results."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from navfit_core.base.percentile import Weights, interpolated, nearest_rank
from navfit_core.model.report import Summary
from navfit_core.model.trial import Figure
from navfit_core.results.columns import Floats, Indices, Results
from navfit_core.results.findings import EXEMPT, FAIL, PASS, TIMEOUT, UNAVAILABLE

Percentile = Callable[[Floats, Weights, float], Floats]
"""`(sorted values, weights[draw, value], percent)` to that percentile in each draw."""

PASS_RATE = Figure("pass_rate", "pass_rate")
"""Every suite has it, with no scorer."""


def summarise(results: Results, figures: Sequence[Figure], at: Indices | None = None) -> Summary:
    """Over the tasks at these indices, or all."""
    chosen = slice(None) if at is None else at
    sufficiency = np.bincount(results.sufficiency[chosen], minlength=5).tolist()
    latency = np.bincount(results.latency[chosen], minlength=5).tolist()
    count, slow = sum(sufficiency), latency[FAIL] + latency[TIMEOUT]
    summary = {
        "task_count": count,
        "sufficiency_pass_count": sufficiency[PASS],
        "sufficiency_fail_count": sufficiency[FAIL],
        "sufficiency_unavailable_count": sufficiency[UNAVAILABLE] + sufficiency[EXEMPT],
        "pass_rate": sufficiency[PASS] / count if count else None,
        "latency_pass_count": latency[PASS],
        "latency_fail_count": slow,
        "latency_unavailable_count": latency[UNAVAILABLE] + latency[EXEMPT],
        "debt_candidate_count": sufficiency[FAIL] + slow,
        **{figure.name: figure_value(figure, results, at) for figure in figures},
    }
    if penalised := [figure for figure in figures if figure.penalised_unless]:
        summary["censored"] = [each.name for each in penalised if is_censored(each, results, at)]
    return summary


def summarise_groups(results: Results, figures: Sequence[Figure]) -> dict[str, dict[str, Summary]]:
    return {
        name: {value: summarise(results, figures, at) for value, at in labels.groups()}
        for name, labels in results.labels.items()
    }


def figure_value(figure: Figure, results: Results, at: Indices | None = None) -> float | None:
    """Where the suite has seeds, the mean of theirs. One seed without it leaves it unavailable."""
    if not (seeds := results.seeds_of(figure)):
        return value_of(figure, values_of(figure, results, at))
    values = [figure_value(figure, seed, at) for seed in seeds.values()]
    if None in values or len(set(values)) == 1:
        return None if None in values else values[0]
    return math.fsum(filter(None, values)) / len(values)


def by_task(figure: Figure, results: Results, at: Indices | None = None) -> Floats:
    """The figure's measure for each task."""
    chosen = slice(None) if at is None else at
    if figure is PASS_RATE:
        return np.equal(results.sufficiency[chosen], PASS).astype(float)
    if figure.measure not in results.measures:
        return np.full(len(results.sufficiency[chosen]), np.nan)
    return results.measures[figure.measure][chosen]


def values_of(figure: Figure, results: Results, at: Indices | None = None) -> Floats:
    """What the figure is a statistic of: a timing of each call, or a measure of each task."""
    calls = results.calls
    if calls is None or figure.axis != "latency" or figure.measure not in calls.measures:
        return by_task(figure, results, at)
    return calls.measures[figure.measure][slice(None) if at is None else calls.of_tasks(at)]


def without_penalties(figure: Figure, results: Results, at: Indices | None = None) -> Floats:
    """The figure's measure for each task, with infinity in place of a penalty."""
    values = by_task(figure, results, at)
    if not figure.penalised_unless:
        return values
    sound = by_task(Figure("", figure.penalised_unless), results, at)
    worst = -np.inf if figure.better == "higher" else np.inf
    return np.where((sound < 1) & ~np.isnan(values), worst, values)


def is_censored(figure: Figure, results: Results, at: Indices | None = None) -> bool:
    """Whether the figure depends on a penalty."""
    if not figure.penalised_unless:
        return False
    if seeds := results.seeds_of(figure):
        return any(is_censored(figure, seed, at) for seed in seeds.values())
    value = value_of(figure, without_penalties(figure, results, at))
    return value is not None and not math.isfinite(value)


def percentile_of(figure: Figure) -> Percentile:
    return interpolated if figure.method == "interpolated" else nearest_rank


def value_of(figure: Figure, column: Floats) -> float | None:
    # Sorted, so that the sum does not depend on the order of the input.
    values = np.sort(column[~np.isnan(column)])
    if not len(values):
        return None
    if figure.statistic == "mean":
        return float(values.mean())
    if figure.statistic == "percentile":
        weights = np.ones((1, len(values)), np.int32)
        with np.errstate(invalid="ignore"):
            value = percentile_of(figure)(values, weights, figure.percent or 0)[0]
    else:
        value = values.sum() if figure.statistic == "sum" else values[-1]
    return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)
