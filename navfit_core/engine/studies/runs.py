"""`[suite.runs]`: the suite's figures again, over chosen repeats."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from navfit_core.base.errors import choices
from navfit_core.base.text import counted, listed, shown_number
from navfit_core.engine.studies.arrangement import UNORDERED, packet_files
from navfit_core.engine.studies.settings import Runs
from navfit_core.gate.bounds import check_bounds
from navfit_core.model.family import Additions
from navfit_core.model.gate import Check, Gate
from navfit_core.model.report import FIGURE_TABLES, SuiteReport, Summary, figure_table
from navfit_core.model.trial import Figure, Row
from navfit_core.plugins.attempts import attempts_in
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import Indices, Repeats, Results, results_of
from navfit_core.results.findings import EXEMPT
from navfit_core.results.summary import PASS_RATE, by_task, is_censored, value_of, values_of

_NOTHING = np.zeros(0, np.intp)
_OVER_SEEDS = "The suite's own figures are the means of the seeds'. A task must pass in every seed."


@attrs.frozen(eq=False)
class Selection:
    """Some of the repeats, whose figures are named `prefix/F`."""

    prefix: str
    results: Results
    figures: Sequence[Figure]
    with_gaps: Results | None = None
    """Those, and the repeats with no packet that it leaves out, if there are any."""

    def name(self, figure: Figure) -> str:
        return f"{self.prefix}/{figure.name}"


def selections(suite: SuiteReport, runs: Runs, plan: Plan) -> list[Selection]:
    repeats = results_of(suite).repeats
    assert repeats
    figures = [f for f in suite.scoring.figures if not attempts_in(f.measure)]  # not of one repeat
    figures = figures if suite.scoring.judgements else [PASS_RATE, *figures]
    attempts, ordered = np.flatnonzero(repeats.attempted), not suite.summary.get(UNORDERED)
    latest = _last_of_each(repeats, attempts) if ordered else _NOTHING
    gaps = np.flatnonzero(~repeats.attempted & (repeats.results.sufficiency != EXEMPT))
    never = _last_of_each(repeats, gaps[~np.isin(repeats.tasks[gaps], repeats.tasks[attempts])])

    def select(prefix: str, at: Indices, own: Sequence[Figure], left_out: Indices) -> Selection:
        with_gaps = repeats.picked(np.concatenate([at, left_out])) if len(left_out) else None
        return Selection(prefix, repeats.picked(at), own, with_gaps)

    chosen = [select("pooled", attempts, figures, gaps), select("latest", latest, figures, never)]
    if runs.best:
        best = _best(repeats, attempts, _ranking_figure(figures, runs.best, plan))
        chosen.append(select("best", best, figures, never))
    chosen += [Selection(f"seed/{seed}", own, figures) for seed, own in repeats.by_seed.items()]
    if runs.cold:
        timings = [figure for figure in figures if figure.axis == "latency"]
        if not timings:
            raise plan.suite.origin.error("this suite has no timing; remove it", "runs", "cold")
        cold, warm = _cold_and_warm(repeats, attempts) if ordered else (_NOTHING, _NOTHING)
        router = plan.suite.keys.router
        if router and router.options.get("warmup"):
            cold = _NOTHING
        chosen.append(select("cold", cold, timings, gaps))
        chosen.append(select("warm", warm, timings, gaps))
    return chosen


def _last_of_each(repeats: Repeats, at: Indices) -> Indices:
    """`at` lists each task's repeats side by side."""
    last: Indices = at[np.diff(repeats.tasks[at], append=-1) != 0]
    return last


def _ranking_figure(figures: Sequence[Figure], written: str, plan: Plan) -> Figure:
    directed = [figure for figure in figures if figure.better != "neither"]
    known = {f.name: f for f in directed} | {f.measure: f for f in directed}
    if figure := known.get(written) or known.get(plan.figure_name(written)):
        return figure
    problem = f"{written!r} is no measure with a better direction; {choices(written, known)}"
    raise plan.suite.origin.error(problem, "runs", "best")


def _best(repeats: Repeats, at: Indices, figure: Figure) -> Indices:
    """A task with only nulls keeps its last repeat: to drop it would flatter every other figure."""
    values = by_task(figure, repeats.results, at)
    merits = np.where(np.isnan(values), -np.inf, values if figure.better == "higher" else -values)
    return _last_of_each(repeats, at[np.lexsort((at, merits, repeats.tasks[at]))])


def _cold_and_warm(repeats: Repeats, at: Indices) -> tuple[Indices, Indices]:
    seeds = repeats.seeds.codes[at] if repeats.seeds else np.zeros(len(at), np.intp)
    firsts = np.unique(np.column_stack([repeats.tasks[at], seeds]), axis=0, return_index=True)[1]
    return at[firsts], np.delete(at, firsts)


def run_figures(suite: SuiteReport, chosen: Sequence[Selection], plan: Plan) -> Additions:
    results = results_of(suite)
    repeats = results.repeats
    assert repeats
    counts = np.bincount(repeats.tasks[repeats.attempted], minlength=len(results))
    tried = counts[counts > 0].tolist()
    never = [results.ids[at] for at in np.flatnonzero(counts == 0).tolist()]
    summary: Summary = {
        "coverage": len(tried) / len(results),
        "min_repeats": min(tried, default=None),
        "max_repeats": max(tried, default=None),
    }
    censored = []
    for each in chosen:
        for figure in each.figures:
            summary[each.name(figure)] = value_of(figure, values_of(figure, each.results))
            if is_censored(figure, each.results):
                censored.append(each.name(figure))
    if censored:
        summary["censored"] = [*suite.summary["censored"], *censored]
    table = figure_table(
        [each.prefix for each in chosen],
        {
            figure.name: [each.name(figure) if figure in each.figures else None for each in chosen]
            for figure in chosen[0].figures
            if figure.better != "neither" and suite.summary.get(figure.name) is not None
        },
        hidden=[name for name in summary if "/" in name],
        note=_OVER_SEEDS if repeats.seeds else "",
    )
    details = {"seeds": list(repeats.by_seed), "files": _file_names(plan), "never_attempted": never}
    return Additions(
        summary=summary,
        warnings=list(_development_log(tried, never)),
        details={"runs": details, FIGURE_TABLES: {"repeats": table}},
    )


def _file_names(plan: Plan) -> list[str]:
    """Without their folders, which would tell of this machine."""
    return [name.replace("\\", "/").rpartition("/")[2] for name in packet_files(plan)]


def _development_log(tried: Sequence[int], never: list[str]) -> Iterator[str]:
    gaps = []
    if len(set(tried)) > 1:
        gaps.append(f"tasks have from {min(tried):,} to {max(tried):,} repeats")
    if never:
        gaps.append(f"{counted(len(never), 'task')} never attempted: {listed(never)}")
    if gaps:
        yield f"pooled, best and latest describe a development log, not a trial: {'; '.join(gaps)}"


def rechecked(suite: SuiteReport, chosen: Sequence[Selection]) -> dict[str, Check]:
    """A bound on `warm/F` must hold as one on F does, with what is unknown at its worst."""
    checks: dict[str, Check] = {}
    for each in chosen:
        figures = [
            attrs.evolve(
                figure,
                name=each.name(figure),
                extremes=figure.extremes
                and (f"{each.prefix}/{figure.extremes[0]}", f"{each.prefix}/{figure.extremes[1]}"),
            )
            for figure in each.figures
            if figure is not PASS_RATE
        ]
        names = set(map(each.name, each.figures))
        gate = Gate(
            min={name: limit for name, limit in suite.gate.min.items() if name in names},
            max={name: limit for name, limit in suite.gate.max.items() if name in names},
        )
        scoring = attrs.evolve(suite.scoring, figures=figures)
        part = attrs.evolve(suite, tasks=each.results, scoring=scoring, gate=gate)
        checks |= {check.name: check for check in check_bounds(part, ())}
        if each.with_gaps is not None:
            gaps = counted(len(each.with_gaps) - len(each.results), "repeat")
            for check in check_bounds(_over(each.with_gaps, part, each), ()):
                if (met := checks[check.name]).passed and not check.passed:
                    message = f"{met.message} only by leaving out {gaps} with no packet"
                    checks[check.name] = Check(check.name, False, message)
    return checks


def _over(results: Results, suite: SuiteReport, each: Selection) -> SuiteReport:
    summary: Summary = {each.name(f): value_of(f, values_of(f, results)) for f in each.figures}
    summary["censored"] = [each.name(f) for f in each.figures if is_censored(f, results)]
    return attrs.evolve(suite, tasks=results, summary=summary)


def explain_repeats(row: Row, figures: Sequence[Figure]) -> Iterator[tuple[str, str]]:
    measures = list(dict.fromkeys(f.measure for f in figures if f.better != "neither"))
    for number, repeat in enumerate(row.get("repeat_rows", ()), 1):
        seed = f", seed {repeat['seed']}" if "seed" in repeat else ""
        numbers = [f"{name} {shown_number(repeat[name])}" for name in measures if name in repeat]
        words = ", ".join([repeat["sufficiency_status"], *numbers[:4]])
        yield f"repeat {number}{seed}", words if repeat.get("has_packet", True) else "no packet"
