"""From revisions to a point for each, and a trend for each figure."""

from collections.abc import Collection, Iterable, Iterator

import attrs
import numpy as np

from navfit_core.base.errors import InputError, choices
from navfit_core.gate.worse import shortfall_of, worse_than
from navfit_core.history.revisions import Revision
from navfit_core.history.states import NO_TASKS, State, Tasks
from navfit_core.model.history import History, Point, Trend
from navfit_core.model.report import Scoring
from navfit_core.model.trial import Figure
from navfit_core.results.columns import Indices, Results, no_results
from navfit_core.results.summary import PASS_RATE, value_of


@attrs.define
class _Series:
    """What is kept of a suite's revisions so far."""

    last: State | None = None
    firsts: dict[str, tuple[str, Tasks]] = attrs.Factory(dict)
    """By figure, the first revision that has it under the present settings."""


def history_of(
    revisions: Iterable[Revision], suites: Collection[str], task_id: str | None, warnings: list[str]
) -> History:
    """Of the `suites`, or of all. Reading the revisions may add to `warnings`."""
    series: dict[str, _Series] = {}
    points = []
    for revision in revisions:
        for state in revision.states:
            own = series.setdefault(state.name, _Series())
            if suites and state.name not in suites:
                continue
            if task_id is None:
                points.append(_suite_point(revision, state, own))
            else:
                state = attrs.evolve(state, tasks=state.tasks.at(state.tasks.ids == hash(task_id)))
                points += _task_point(revision, state, own.last)
            own.last = state
    if not series:
        raise InputError(*warnings, "there is no revision with a task to show")
    for name in suites:
        if name not in series:
            raise InputError(f"no revision has the suite {name!r}; {choices(name, series)}")
    if not points:
        raise InputError(*warnings, f"no revision has the task {task_id!r}")
    trends = [trend for each in series.values() for trend in _trends(each)]
    return History(points=points, trends=trends, task_id=task_id, warnings=warnings)


def _figures(scoring: Scoring) -> list[Figure]:
    """The user's own first. Those of time are left out, since no task's timing is kept."""
    ends = {name for figure in scoring.figures for name in figure.extremes or ()}
    figures = [
        figure
        for figure in (*([] if scoring.judgements else [PASS_RATE]), *scoring.figures)
        if figure.better != "neither" and figure.axis != "latency" and figure.measure not in ends
    ]
    first = [*scoring.named, *scoring.preferred]
    return sorted(figures, key=lambda f: first.index(f.name) if f.name in first else len(first))


def _value(figure: Figure, tasks: Tasks) -> float | None:
    column = tasks.passed.astype(float) if figure is PASS_RATE else tasks.column(figure.measure)
    if figure.penalised_unless:
        worst = -np.inf if figure.better == "higher" else np.inf
        is_penalty = (tasks.column(figure.penalised_unless) < 1) & ~np.isnan(column)
        column = np.where(is_penalty, worst, column)
    value = value_of(figure, column)
    return value if value is not None and np.isfinite(value) else None


def _shared(old: Tasks, new: Tasks) -> tuple[Indices, Indices]:
    if np.array_equal(old.ids, new.ids):
        return np.arange(len(new)), np.arange(len(new))
    _, was, now = np.intersect1d(old.ids, new.ids, assume_unique=True, return_indices=True)
    return was, now


def _changes(old: Tasks, state: State) -> dict[str, int]:
    new = state.tasks
    was, now = _shared(old, new)
    counts = {
        "added": len(new) - len(now),
        "edited": int(np.count_nonzero(old.identities[was] != new.identities[now])),
        "removed": len(old) - len(was),
    }
    if not state.scoring.judgements:
        counts["broken"] = int(np.count_nonzero(old.passed[was] & ~new.passed[now]))
        counts["worse"] = _worse_count(old, was, new, now)
        counts["fixed"] = int(np.count_nonzero(~old.passed[was] & new.passed[now]))
    return {kind: count for kind, count in counts.items() if count}


def _worse_count(old: Tasks, was: Indices, new: Tasks, now: Indices) -> int:
    """Of the unedited tasks that fell short on both sides, by the gate's rule."""
    short = ~old.passed[was] & ~new.passed[now] & (old.identities[was] == new.identities[now])
    was, now = was[short], now[short]
    differs = (old.findings[was] != new.findings[now]) | (old.failing[was] != new.failing[now])
    before, after = _results(old, was[differs]), _results(new, now[differs])
    places = range(len(after.findings))
    return sum(worse_than(shortfall_of(before, at), after, at) is not None for at in places)


def _results(tasks: Tasks, at: Indices) -> Results:
    return attrs.evolve(
        no_results(),
        findings=tasks.findings[at].tolist(),
        failing=tasks.failing[at],
        unanswered=tasks.unanswered[at],
    )


def _point(
    revision: Revision, state: State, figures: dict[str, float], changes: dict[str, int], note: str
) -> Point:
    return Point(
        revision=revision.name,
        date=revision.date,
        subject=revision.subject,
        suite=state.name,
        task_count=len(state.tasks),
        figures=figures,
        changes=changes,
        note=note,
    )


def _suite_point(revision: Revision, state: State, series: _Series) -> Point:
    last, note = series.last, ""
    was, now = last.scoring.settings if last else {}, state.scoring.settings
    if changed := [name for name in now if was.get(name, now[name]) != now[name]]:
        note = f"the setting {', '.join(changed)} changed"
        series.firsts.clear()
    values = {figure.name: _value(figure, state.tasks) for figure in _figures(state.scoring)}
    figures = {name: value for name, value in values.items() if value is not None}
    for name in figures:
        series.firsts.setdefault(name, (revision.name, state.tasks))
    changes = _changes(last.tasks, state) if last else {}
    return _point(revision, state, figures | state.timings, changes, note)


def _measures(state: State) -> dict[str, float]:
    names = [figure.measure for figure in _figures(state.scoring)] if len(state.tasks) else []
    values = {name: float(state.tasks.column(name)[0]) for name in names}
    return {name: value for name, value in values.items() if not np.isnan(value)}


def _task_point(revision: Revision, state: State, last: State | None) -> Iterator[Point]:
    """One, if the task changed. `state` and `last` have that task alone, or none."""
    changes, measures = _changes(last.tasks if last else NO_TASKS, state), _measures(state)
    if not changes and last and len(state.tasks):
        moved = any(measures.get(name, was) != was for name, was in _measures(last).items())
        changes = {"moved": 1} if moved or state.verdict != last.verdict else {}
    if changes:
        yield _point(revision, state, measures, changes, state.verdict if len(state.tasks) else "")


def _trends(series: _Series) -> Iterator[Trend]:
    if (last := series.last) is None:
        return
    for figure in _figures(last.scoring):
        since, first = series.firsts.get(figure.name, ("", last.tasks))
        if first is last.tasks:
            continue
        was, now = _shared(first, last.tasks)
        unedited = first.identities[was] == last.tasks.identities[now]
        before = _value(figure, first.at(was[unedited]))
        after = _value(figure, last.tasks.at(now[unedited]))
        if before is not None and after is not None:
            yield Trend(
                suite=last.name,
                figure=figure.name,
                better=figure.better,
                since=since,
                task_count=int(unedited.sum()),
                before=before,
                after=after,
            )
