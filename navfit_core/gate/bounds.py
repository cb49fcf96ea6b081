"""Bounds on a suite's figures, from `[suite.gate]` or from its family. They need no baseline."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

import attrs
import numpy as np

from navfit_core.base.errors import choices
from navfit_core.base.text import counted, shown_number
from navfit_core.model.gate import Check, FigureBound, Gate, Slice
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Figure
from navfit_core.plugins.attempts import attempts_in
from navfit_core.plugins.own_numbers import is_own_number
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import Results, no_results, results_of
from navfit_core.results.findings import EXEMPT, TIMEOUT, UNAVAILABLE
from navfit_core.results.summary import summarise, value_of, values_of

# A mean of exactly 0.3 may come out as 0.29999999999999993.
ROUNDING = 1e-12


def canonical_gate(suite: SuiteReport, gate: Gate, plan: Plan) -> Gate:
    """The gate with each figure under the summary's name for it."""

    def known(written: str, names: list[str], *key: str) -> str:
        name = written if written in names else plan.figure_name(written)
        if name not in names:
            message = f"no such figure; add it to `metrics`, or {choices(written, names)}"
            raise plan.suite.origin.error(message, "gate", *key)
        return name

    numbers = [name for name, v in suite.summary.items() if v is None or isinstance(v, int | float)]
    figures = [figure for figure in suite.scoring.figures if figure.better != "neither"]
    directed = ["pass_rate", *(figure.name for figure in figures)]
    steady = ["pass_rate", *(figure.name for figure in figures if figure.axis != "latency")]
    # What a family or a loader adds to the summary is known only of the whole suite.
    of_tasks = list(summarise(no_results(), suite.scoring.figures).keys() - {"censored"})
    slices = (
        attrs.evolve(
            each,
            min={known(name, of_tasks, "slice", "min", name): v for name, v in each.min.items()},
            max={known(name, of_tasks, "slice", "max", name): v for name, v in each.max.items()},
        )
        for each in gate.slice
    )
    return attrs.evolve(
        gate,
        slice=tuple(slices),
        min={known(name, numbers, "min", name): v for name, v in gate.min.items()},
        max={known(name, numbers, "max", name): v for name, v in gate.max.items()},
        max_drop={known(name, directed, "max_drop", name): v for name, v in gate.max_drop.items()},
        decide_on=gate.decide_on and known(gate.decide_on, steady, "decide_on"),
    )


def check_bounds(suite: SuiteReport, own: Iterable[FigureBound]) -> Iterator[Check]:
    """`own` are the family's."""
    gate, summary = suite.gate, suite.summary
    if gate.pass_rate is not None and suite.cases:
        yield Check("pass_rate", None, "pass_rate does not apply to planted cases")
    elif gate.pass_rate is not None:
        passed, count = summary["sufficiency_pass_count"], summary["task_count"]
        met = Fraction(passed, count) >= Fraction(str(gate.pass_rate))
        message = f"pass_rate {passed / count:.4f} ({passed:,} of {count:,})"
        yield Check(
            "pass_rate", met, f"{message} {'meets' if met else 'is below'} {gate.pass_rate}"
        )
    for bound in (*own, *_written(gate)):
        yield check_bound(bound, suite)
    for each in gate.slice:
        yield from _check_slice(each, suite)


def _written(holder: Gate | Slice) -> Iterator[FigureBound]:
    yield from (FigureBound(f"min:{name}", name, "min", v) for name, v in holder.min.items())
    yield from (FigureBound(f"max:{name}", name, "max", v) for name, v in holder.max.items())


def _check_slice(part: Slice, suite: SuiteReport) -> Iterator[Check]:
    """By the suite's own rules, as if it had only these tasks."""
    results = results_of(suite)
    inside = np.ones(len(results), bool)
    remedy = ""
    for label, value in part.where.items():
        groups = dict(results.labels[label].groups())
        inside &= np.isin(np.arange(len(results)), groups.get(value, ()))
        if value not in groups:
            remedy = f"; for {label}, {choices(value, groups)}"
    results = results.only(np.flatnonzero(inside))
    sliced = attrs.evolve(suite, summary=summarise(results, suite.scoring.figures), tasks=results)
    for bound in _written(part):
        check = Check(bound.name, False, f"no task, so {bound.figure} is unavailable{remedy}")
        if len(results):
            check = check_bound(bound, sliced)
        name, message = f"{bound.name} where {part}", f"where {part}: {check.message}"
        yield attrs.evolve(check, name=name, message=message)


def _holds(bound: FigureBound, value: float) -> bool:
    slack = ROUNDING * max(1, abs(bound.limit))
    return value >= bound.limit - slack if bound.side == "min" else value <= bound.limit + slack


def check_bound(bound: FigureBound, suite: SuiteReport) -> Check:
    """What the gate will make of a bound, for a family whose own checks depend on that."""
    results = results_of(suite)
    name, value = bound.figure, suite.summary.get(bound.figure)
    figure = next((each for each in suite.scoring.figures if each.name == name), None)
    behind = _tasks_behind(name, figure, results)
    if value is None or not behind:
        remedy = bound.remedy or "no task has the evidence for it"
        return Check(bound.name, False, f"{name} is unavailable: {remedy}")
    if name in suite.summary.get("censored", ()):
        return Check(bound.name, False, f"{name} falls among failed tasks, so it cannot be bounded")
    limit = f"the {bound.side} of {bound.limit}"
    if not _holds(bound, value):
        beyond = "is below" if bound.side == "min" else "is above"
        return Check(bound.name, False, f"{name} {shown_number(value)} {beyond} {limit}")
    meets = f"{name} {shown_number(value)} meets {limit}"
    worst, unknown = _at_worst(bound, figure, value, results)
    if not _holds(bound, worst):
        return Check(bound.name, False, f"{meets} only by leaving out {unknown}")
    for end in figure.extremes or () if figure else ():
        if end in suite.summary and not _holds(bound, suite.summary[end]):
            luck = f"only by the order of tied scores, which could give {suite.summary[end]:.4f}"
            return Check(bound.name, False, f"{meets} {luck}", undecided=True)
    if behind < len(results):
        meets += f" (only {behind:,} of {len(results):,} tasks have it)"
    return Check(bound.name, True, meets)


def _tasks_behind(name: str, figure: Figure | None, results: Results) -> int:
    """How many tasks have the evidence for a figure. No slow task among none timed is no pass."""
    if name in ("latency_pass_count", "latency_fail_count"):
        return len(results) - int(np.isin(results.latency, (UNAVAILABLE, EXEMPT)).sum())
    if figure:
        return min(len(results), int(np.count_nonzero(~np.isnan(values_of(figure, results)))))
    return len(results)


def _at_worst(
    bound: FigureBound, figure: Figure | None, value: float, results: Results
) -> tuple[float, str]:
    """The figure if all that is not known were as bad as it can be, and what that is."""
    unbounded = -math.inf if bound.side == "min" else math.inf
    if figure and is_own_number(figure.measure) and results.gaps_in(figure.measure).any():
        gapped = int(np.count_nonzero(results.gaps[figure.measure]))
        return unbounded, f"the repeats without it, in {counted(gapped, 'task')}"
    if figure and (seeds := results.seeds_of(figure)):
        each = {seed: _at_worst(bound, figure, value, own) for seed, own in seeds.items()}
        extreme = max if bound.side == "max" else min
        seed = extreme(each, key=lambda seed: each[seed][0])
        return sum(at for at, _ in each.values()) / len(each), f"{each[seed][1]} in seed {seed}"
    required = results.sufficiency != EXEMPT
    if bound.figure == "latency_fail_count" and bound.side == "max":
        untimed = int((np.equal(results.latency, UNAVAILABLE) & required).sum())
        return value + untimed, f"{counted(untimed, 'task')} with no verdict on time"
    if figure and figure.axis == "latency" and bound.side == "max":
        times, timed_out = values_of(figure, results), results.latency == TIMEOUT
        if results.calls and figure.measure in results.calls.measures:
            timed_out, required = results.calls.timed_out, np.repeat(required, results.calls.counts)
        slowest = timed_out | (np.isnan(times) & required)
        worst = value_of(figure, np.where(slowest, np.inf, times))
        calls = counted(int(slowest.sum()), "call")
        return math.inf if worst is None else worst, f"{calls} that timed out or had no time"
    if figure and is_own_number(figure.measure):  # of which nothing says how bad it can be
        lacking = int((np.isnan(values_of(figure, results)) & required).sum())
        return unbounded if lacking else value, f"{counted(lacking, 'task')} without it"
    if figure and attempts_in(figure.measure) and bound.side == "min":
        chances = values_of(figure, results)
        short = np.isnan(chances) & required
        worst = value_of(figure, np.where(short, 0, chances))
        return worst or 0, f"{counted(int(short.sum()), 'task')} with too few attempts"
    if figure and figure.share and bound.side == "min":
        shares = values_of(figure, results)
        gaps = np.where(np.isnan(shares), 1, results.gaps_in(figure.measure))
        unknown = (gaps > 0) & (results.sufficiency == UNAVAILABLE)
        worst = value_of(figure, np.where(unknown, np.nan_to_num(shares) * (1 - gaps), shares))
        return worst or 0, f"{counted(int(unknown.sum()), 'unavailable task')}"
    return value, ""
