"""Ranks several systems on the tasks that they share, and says which can be told apart."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import attrs
import numpy as np

from navfit_core.base.errors import InputError, choices
from navfit_core.base.text import counted, listed, shown_number
from navfit_core.gate.changes import places_in
from navfit_core.gate.compare import incomparable, outages
from navfit_core.gate.regressions import rounded_up
from navfit_core.gate.statistics import ALPHA, interval_of
from navfit_core.gate.tukey import Ranges, held_out, ranges_of
from navfit_core.gate.unlabelled import Doubts, doubts_of
from navfit_core.model.choice import Choice, Pair, Standing, System
from navfit_core.model.family import Family
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Figure
from navfit_core.results.columns import UNLABELLED, Flags, Floats, Indices, results_of
from navfit_core.results.summary import PASS_RATE, by_task, figure_value, is_censored


@attrs.frozen(eq=False)
class _Shared:
    """The systems, on the tasks that all of them have."""

    suites: Sequence[SuiteReport]
    at: Sequence[Indices]
    """Where each suite has those tasks."""
    units: Indices
    """Each task's block, or the task itself."""

    def columns(self, figure: Figure) -> Floats:
        """`[task, system]`."""
        sides = zip(self.suites, self.at, strict=True)
        return np.column_stack([by_task(figure, results_of(suite), at) for suite, at in sides])

    def counted_in(self, figure: Figure) -> Flags:
        """A mean is over the tasks where every system has the measure, so that it is paired."""
        known = ~np.isnan(self.columns(figure))
        return np.asarray(known.all(axis=1) if _has_test(figure) else known.any(axis=1))

    def values(self, figure: Figure) -> list[float | None]:
        kept, values = self.counted_in(figure), []
        for suite, at in zip(self.suites, self.at, strict=True):
            results = results_of(suite)
            value = figure_value(figure, results, at[kept])
            values.append(None if is_censored(figure, results, at[kept]) else value)
        return values

    def totals(self, figure: Figure) -> Floats:
        """`[unit, system]`."""
        columns = np.where(self.counted_in(figure)[:, None], self.columns(figure), 0)
        return np.column_stack([np.bincount(self.units, column) for column in columns.T])


def rank(
    suites: Sequence[SuiteReport],
    family: Family,
    *,
    by: str | None = None,
    blocks: str | None = None,
    is_sweep: bool = False,
) -> Choice:
    """A sweep's settings differ on purpose. Other systems must have been scored alike."""
    if not is_sweep:
        _refuse_incomparable(suites)
    blocks = blocks or suites[0].gate.blocks or family.blocks
    shared, blocks, warnings = _shared(suites, blocks)
    figures = _common_figures(suites)
    values = {name: shared.values(figure) for name, figure in figures.items()}
    known = [name for name in figures if any(value is not None for value in values[name])]
    if by in _suite_figures(suites[0], shared):
        raise InputError(f"--by: only a whole suite has {by}, and a ranking needs it for each task")
    ranks = _ranking_figure(suites[0], figures, known, by)
    warnings += _unranked(shared, figures, known, None if by else ranks.name)
    sign = 1 if ranks.better == "higher" else -1
    merits = [-math.inf if value is None else sign * value for value in values[ranks.name]]
    order = sorted(range(len(suites)), key=lambda number: -merits[number])
    timings = [figures[name] for name in known if figures[name].axis == "latency"]
    latency = min(timings, key=lambda figure: figure.percent != 95).name if timings else None
    shown = _shown(suites[0], figures, known, ranks.name, latency)

    tested = [figures[name] for name in shown if _has_test(figures[name])]
    totals = {figure.name: shared.totals(figure) for figure in tested}
    by_name = np.argsort([suite.name for suite in suites])  # the same draws in any order
    drawn = ranges_of(np.stack(list(totals.values()), axis=2)[:, by_name]) if totals else []
    ranges = dict(zip(totals, drawn, strict=True))
    pairs = [
        Pair(
            a=suites[a].name,
            b=suites[b].name,
            figure=name,
            difference=(values[name][a] or 0) - (values[name][b] or 0),
            p=ranges[name].p(totals[name][:, a].sum() - totals[name][:, b].sum()),
        )
        for name in totals
        for a, b in combinations(order, 2)
    ]
    best = suites[order[0]]
    to_best = {
        pair.b: pair.p for pair in pairs if pair.figure == ranks.name and pair.a == best.name
    }

    kept, columns, ranking = shared.counted_in(ranks), shared.columns(ranks), []
    thinly_labelled, overtaking = [], []
    for number in order:
        suite, interval = suites[number], None
        if _has_test(ranks) and np.ptp(shared.units[kept]):
            interval = interval_of(ranks, columns[kept, number], shared.units[kept])
        standing = (
            _lead(best, suites, ranks) if suite is best else _standing(to_best.get(suite.name))
        )
        doubts = None if suite is best else _doubts(best, suite, family)
        if doubts and doubts.caveat:
            thinly_labelled.append(suite.name)
        if doubts and (doubt := doubts.figures.get(ranks.name)) and doubt.is_open:
            low, high = doubt.ends or (-1, 1)
            if low > 0:
                overtaking.append(suite.name)
            if low > 0 or (standing == "worse" and high >= 0):
                standing = "unlabelled"
        own = {name: values[name][number] for name in figures}
        ranking.append(
            System(
                name=suite.name,
                figures=own | _suite_figures(suite, shared),
                interval=interval,
                standing=standing,
                p=to_best.get(suite.name),
                unbeaten=_is_unbeaten(number, merits, values[latency])
                if latency and ranks.axis != "latency"
                else None,
            )
        )
    remedy = family.labelling.remedy if family.labelling else ""
    if thinly_labelled:
        warnings.append(
            f"{best.name} differs from {listed(thinly_labelled)} in many results that have no "
            f"label; they count as wrong, so full labels could change the order; {remedy}"
        )
    choice = Choice(
        by=ranks.name,
        better=ranks.better,
        shown=[*shown, *_suite_figures(best, shared)],
        latency=latency,
        task_count=int(kept.sum()),
        resampled=blocks or "tasks",
        ranking=ranking,
        pairs=pairs,
        conclusion="",
        warnings=[*warnings, *_gaps(shared, tested)],
    )
    if ranks.name in totals:
        counts = np.bincount(shared.units, kept).astype(float)
        sums, counts = totals[ranks.name][counts > 0], counts[counts > 0]
        if all(system.standing == "tied" for system in ranking[1:]) and len(counts) > 1:
            choice = _with_power(choice, ranges[ranks.name], sums[:, order[0]] - sums[:, order[1]])
        if is_sweep:
            choice = attrs.evolve(choice, held_out=held_out(sums, counts, sign))
    return attrs.evolve(choice, conclusion=" ".join(_conclusion(choice, overtaking, remedy)))


def _has_test(figure: Figure) -> bool:
    """Timings from separate runs met different loads."""
    return figure.statistic == "mean" and figure.axis != "latency"


def _lead(best: SuiteReport, suites: Sequence[SuiteReport], ranks: Figure) -> Standing:
    """To give no answer takes the least time and costs the least."""
    fewest = min(outages(results_of(suite)) for suite in suites)
    flatters = ranks.better == "lower" and not ranks.penalised_unless
    return "unanswered" if flatters and outages(results_of(best)) > fewest else "best"


def _standing(p: float | None) -> Standing:
    if p is None:
        return "untested"
    return "worse" if p <= ALPHA else "tied"


def _doubts(best: SuiteReport, other: SuiteReport, family: Family) -> Doubts | None:
    if family.labelling is None or family.labelling.stance(other) is None:
        return None
    pairs = places_in(results_of(best), results_of(other))
    return doubts_of(best, other, family.labelling, pairs, pairs >= 0)


def _refuse_incomparable(suites: Sequence[SuiteReport]) -> None:
    first, *others = suites
    for other in others:
        if obstacles := list(incomparable(first, other)):
            raise InputError(
                *(f"{other.name} cannot be ranked after {first.name}: {each}" for each in obstacles)
            )


def _shared(
    suites: Sequence[SuiteReport], blocks: str | None
) -> tuple[_Shared, str | None, list[str]]:
    """Also the blocks that can be used, and warnings."""
    first, warnings = results_of(suites[0]), []
    places = [places_in(results_of(suite), first) for suite in suites]
    common = np.ones(len(first), bool)
    for suite, at in zip(suites, places, strict=True):
        identities = np.array(results_of(suite).identities)
        common &= (at >= 0) & (identities[at] == np.array(first.identities))
    if not common.any():
        raise InputError("no task is the same for all the systems; score them on the same tasks")
    if (most := max(len(suite.tasks) for suite in suites)) > common.sum():
        warnings.append(
            f"only {int(common.sum()):,} of {counted(most, 'task')} are the same for all the "
            "systems, and the rest are left out"
        )
    if blocks and (blocks not in first.labels or UNLABELLED in first.labels[blocks].values):
        warnings.append(f"not every task has a {blocks}, so single tasks were resampled")
        blocks = None
    units = first.labels[blocks].codes[common] if blocks else np.flatnonzero(common)
    shared = _Shared(suites, [at[common] for at in places], np.unique_inverse(units)[1])
    return shared, blocks, warnings


def _common_figures(suites: Sequence[SuiteReport]) -> dict[str, Figure]:
    names = set.intersection(*({f.name for f in suite.scoring.figures} for suite in suites))
    return {
        f.name: f
        for f in (PASS_RATE, *suites[0].scoring.figures)
        if f.name in names or f is PASS_RATE
    }


def _ranking_figure(
    first: SuiteReport, figures: dict[str, Figure], known: Sequence[str], by: str | None
) -> Figure:
    directed = [name for name in known if figures[name].better != "neither"]
    if by is None:
        wanted = [first.gate.decide_on, *first.scoring.named, *first.scoring.preferred]
        return figures[next((name for name in wanted if name in directed), PASS_RATE.name)]
    if by not in directed:
        problem = f"{by!r} is no figure that each system has for each task"
        raise InputError(f"--by: {problem}; add it with -m, or {choices(by, directed)}")
    return figures[by]


def _unranked(
    shared: _Shared, figures: dict[str, Figure], known: Sequence[str], chosen: str | None
) -> Iterator[str]:
    """The named metrics that the table lacks. `chosen` ranks, where nobody said what should."""
    first = shared.suites[0]
    for name in first.scoring.named:
        if name in figures and name not in known:
            empty = np.isnan(shared.columns(figures[name])).all(axis=0)
            names = [shared.suites[at].name for at in np.flatnonzero(empty).tolist()]
            why = f"unavailable for {listed(names)}" if names else "on no task for every system"
            yield f"{name} is left out, being {why}" + (f"; {chosen} ranks" if chosen else "")


def _shown(
    first: SuiteReport,
    figures: dict[str, Figure],
    known: Sequence[str],
    by: str,
    latency: str | None,
) -> list[str]:
    """The metrics that were named, or else the means that have a better direction."""
    means = [n for n in known if _has_test(figures[n]) and figures[n].better != "neither"]
    if first.scoring.judgements:
        means.remove(PASS_RATE.name)
    named = [name for name in first.scoring.named if name in known]
    return list(dict.fromkeys([by, *(named or means), *([latency] if latency else [])]))


def _suite_figures(suite: SuiteReport, shared: _Shared) -> dict[str, float | None]:
    """The metrics that only a whole suite has a number for, where no task was left out."""
    if any(len(each.tasks) > len(shared.units) for each in shared.suites):
        return {}
    per_task = {figure.name for figure in suite.scoring.figures}
    return {
        name: suite.summary[name]
        for name in (use["use"] for use in suite.scoring.scorers)
        if name not in per_task and all(name in each.summary for each in shared.suites)
    }


def _is_unbeaten(
    number: int, merits: Sequence[float], times: Sequence[float | None]
) -> bool | None:
    if (time := times[number]) is None or merits[number] == -math.inf:
        return None
    return not any(
        merit >= merits[number] and other <= time and (merit, other) != (merits[number], time)
        for merit, other in zip(merits, times, strict=True)
        if other is not None
    )


def _gaps(shared: _Shared, tested: Sequence[Figure]) -> Iterator[str]:
    """Said beside the figures, since a router that is down looks like one that ranks badly."""
    for suite in shared.suites:
        if count := outages(results_of(suite)):
            yield f"{suite.name}: an error, a timeout or no packet in {counted(count, 'task')}"
    for figure in tested:
        unknown = np.isnan(shared.columns(figure))
        lacking = unknown[~unknown.all(axis=1)]
        if count := int(lacking.any(axis=1).sum()):
            names = [shared.suites[at].name for at in np.flatnonzero(lacking.any(axis=0)).tolist()]
            yield (
                f"{figure.name} leaves out {counted(count, 'task')} for every system, "
                f"being unavailable there for {listed(names)}"
            )


def _with_power(choice: Choice, ranges: Ranges, gaps: Floats) -> Choice:
    """The detectable gap shrinks with the root of the tasks."""
    count, observed = choice.task_count, abs(float(gaps.sum()))
    if not (detectable := ranges.detectable(gaps)):
        return choice
    needed = None
    if observed > 1e-9:
        needed = rounded_up(max(count * (detectable / observed) ** 2, count * 1.2))
    return attrs.evolve(choice, detectable=detectable / count, tasks_needed=needed)


def _conclusion(choice: Choice, overtaking: list[str], remedy: str) -> Iterator[str]:
    best, *others = choice.ranking
    lead = f"{best.name} is best on {choice.by}"
    tied = [system.name for system in others if system.standing == "tied"]
    value = best.figures[choice.by]
    level = [
        system.name
        for system in others
        if value is not None
        and (own := system.figures[choice.by]) is not None
        and math.isclose(own, value)
    ]
    if unlabelled := [system.name for system in others if system.standing == "unlabelled"]:
        yield (
            f"The labels cannot tell which is best on {choice.by}: results that have none could "
            f"explain {best.name}'s lead over {listed(unlabelled)}; {remedy}."
        )
        if overtaking:
            yield f"By the grades so far, full labels would put {listed(overtaking)} ahead of it."
    elif best.standing == "unanswered":
        yield (
            f"These runs cannot tell which is best on {choice.by}: {best.name} leads, but left "
            "more tasks unanswered than another, which can lower that figure; mend it first."
        )
    elif level:
        rest = [name for name in tied if name not in level]
        close = f"; {listed(rest)} cannot be told from them" if rest else ""
        yield f"{listed([best.name, *level])} share first place on {choice.by}{close}."
    elif others[0].standing == "untested":
        yield f"{lead}, which has no test: it is a timing, or no mean."
    elif len(tied) == len(others):
        yield f"{lead}, but no other can be told from it."
    elif tied:
        yield f"{lead}; {listed(tied)} cannot be told from it."
    else:
        yield f"{lead}, and clearly ahead of all the others."
    if choice.detectable is not None:
        shows = f"{counted(choice.task_count, 'task')} can show a gap of {choice.detectable:.2g}"
        needed = choice.tasks_needed
        more = f"; its lead over {others[0].name} would take about {needed:,}" if needed else ""
        yield f"These {shows}{more}."
    if choice.held_out is not None:
        yield (
            "Chosen on half of the tasks and measured on the other half, "
            f"the best setting has {shown_number(choice.held_out)}."
        )
