"""`[suite.trust]`: four figures on how far a result can be relied on. Their flags only warn."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from navfit_core.base.errors import Origin, choices, shown_value
from navfit_core.base.text import shown_number
from navfit_core.engine.studies.arrangement import number_in
from navfit_core.engine.studies.settings import Trust
from navfit_core.engine.task_rows import label_of
from navfit_core.model.family import Additions
from navfit_core.model.report import FIGURE_TABLES, SuiteReport, figure_table
from navfit_core.model.trial import Figure, Trial
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import Floats, Results, results_of
from navfit_core.results.stored import read_document, report_from
from navfit_core.results.summary import (
    is_censored,
    value_of,
    values_of,
    without_penalties,
)

MOST_CV = 0.25
EDGE_QUANTILE = 0.9
_NOISE = 1e-12
_WARNINGS = {
    "stability_cv": "{figure} varies from seed to seed",
    "geographic_generalisation": "{measure} is worse than on the random split",
    "odd_boundary_delta": "{measure} is worse at the edge than overall",
    "oracle_relative_efficiency": "the system is slower than the oracle",
}


@attrs.frozen
class Labelled:
    """What the tasks say of themselves, by id."""

    edges: dict[str, float] = attrs.Factory(dict)
    oracle_ms: dict[str, float] = attrs.Factory(dict)

    def note(self, trial: Trial, trust: Trust) -> None:
        task_id = trial.task.task_id
        if (time := number_in(getattr(trial.task, "meta", {}).get("oracle_ms"))) is not None:
            self.oracle_ms[task_id] = time
        if trust.edge and (label := label_of(trial, trust.edge)) not in (None, ""):
            if (edge := number_in(label)) is None:
                problem = f"{shown_value(label)} is no number, and `trust.edge` needs one"
                raise (trial.origin or Origin("task")).error(problem, trust.edge)
            self.edges[task_id] = edge


def trust_figures(suite: SuiteReport, trust: Trust, labelled: Labelled, plan: Plan) -> Additions:
    results = results_of(suite)
    steady, measured = _chosen(suite, trust, plan)
    if trust.edge and not labelled.edges:
        raise plan.suite.origin.error(f"no task has the label {trust.edge!r}", "trust", "edge")
    values = without_penalties(measured, results)
    stability = _stability(steady, results)
    split = None
    if trust.random_split:
        other = without_penalties(measured, results_of(_random_split(suite, trust, plan)))
        split = _less(_mean(values), _mean(other))
    edge = _less(_mean(_at_edge(values, results.ids, labelled.edges)), _mean(values))
    efficiency = _efficiency(results, labelled.oracle_ms)
    sign = 1 if measured.better == "lower" else -1
    found = {
        "stability_cv": (stability, (stability or 0) > MOST_CV + _NOISE),
        "geographic_generalisation": (split, sign * (split or 0) > _NOISE),
        "odd_boundary_delta": (edge, sign * (edge or 0) > _NOISE),
        "oracle_relative_efficiency": (efficiency, (efficiency or 1) < 1),
    }
    summary: dict[str, Any] = {}
    warnings = []
    for name, (value, flagged) in found.items():
        summary |= {name: value, f"{name}_flag": None if value is None else flagged}
        if flagged:
            words = _WARNINGS[name].format(figure=steady.name, measure=measured.measure)
            warnings.append(f"{name} is {shown_number(value)}: {words}")
    table = figure_table(
        ["value", "flagged"],
        {name: [name, f"{name}_flag"] for name in found},
        note=f"Stability is of {steady.name}; the two differences are of {measured.measure}.",
    )
    return Additions(summary=summary, warnings=warnings, details={FIGURE_TABLES: {"trust": table}})


def _tail(figures: Iterable[Figure]) -> Figure | None:
    """The highest percentile that is not of time."""
    tails = [f for f in figures if f.statistic == "percentile" and f.axis != "latency"]
    return max(tails, key=lambda figure: figure.percent or 0, default=None)


def _chosen(suite: SuiteReport, trust: Trust, plan: Plan) -> tuple[Figure, Figure]:
    """The figure that must be steady, and a figure of the measure.

    Each defaults to the family's tail, which moves first; else to the other; else to the figure
    that would decide a comparison.
    """
    scoring, origin = suite.scoring, plan.suite.origin
    by_name = {figure.name: figure for figure in scoring.figures if figure.better != "neither"}
    by_measure = {figure.measure: figure for figure in reversed(by_name.values())}

    def named(written: str | None, known: Mapping[str, Figure], key: str) -> Figure | None:
        if written is None:
            return _tail(by_name.values())
        if figure := known.get(written) or known.get(plan.figure_name(written)):
            return figure
        raise origin.error(f"no such {key}; {choices(written, known)}", "trust", key)

    figure = named(trust.figure, by_name, "figure")
    measure = named(trust.measure, by_measure, "measure")
    steady = {name: each for name, each in by_name.items() if each.axis != "latency"}
    usual = (steady[n] for n in (*scoring.named, *scoring.preferred, *steady) if n in steady)
    if first := figure or measure or next(usual, None):
        return first, measure or first
    raise origin.error(f"needs a `measure`; {choices('', by_measure)}", "trust")


def _mean(values: Floats) -> float | None:
    """A penalty stands as infinity."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) and np.isfinite(known).all() else None


def _less(value: float | None, other: float | None) -> float | None:
    return None if value is None or other is None else value - other


def _stability(figure: Figure, results: Results) -> float | None:
    seeds = list(results.seeds_of(figure).values())
    values = [v for seed in seeds if (v := value_of(figure, values_of(figure, seed))) is not None]
    if len(values) < 2 or is_censored(figure, results) or not (mean := statistics.fmean(values)):
        return None
    return statistics.pstdev(values) / abs(mean)


def _random_split(suite: SuiteReport, trust: Trust, plan: Plan) -> SuiteReport:
    assert trust.random_split
    suites = report_from(read_document(trust.random_split), plan.registry).suites
    alike = [each for each in suites if each.family == suite.family and not each.cases]
    if len(alike) > 1:
        alike = [each for each in alike if each.name == suite.name]
    if len(alike) != 1:
        raise Origin(str(trust.random_split)).error(
            f"`trust.random_split` needs a report with one {suite.family} suite, or with one "
            f"named {suite.name!r}"
        )
    return alike[0]


def _at_edge(values: Floats, ids: Sequence[str], edges: Mapping[str, float]) -> Floats:
    labels = np.array([edges.get(task_id, np.nan) for task_id in ids])
    known = ~np.isnan(labels) & ~np.isnan(values)
    if not known.any():
        return np.zeros(0)
    chosen: Floats = values[known & (labels >= np.quantile(labels[known], EDGE_QUANTILE))]
    return chosen


def _efficiency(results: Results, oracle_ms: Mapping[str, float]) -> float | None:
    walls = values_of(Figure("wall_ms", "wall_ms", axis="latency"), results)
    oracle, own = [time for time in oracle_ms.values() if time > 0], walls[walls > 0].tolist()
    return float(statistics.median(oracle) / statistics.median(own)) if oracle and own else None
