"""A partial run: which tasks of each suite it takes."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from unicodedata import normalize

import attrs
import numpy as np

from navfit_core.base.errors import InputError, choices
from navfit_core.base.text import listed
from navfit_core.engine.suite import score_suite
from navfit_core.engine.task_rows import label_of
from navfit_core.model.report import Partial, SuiteReport
from navfit_core.plugins.config import Subset
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import names_in, results_of
from navfit_core.results.findings import UNAVAILABLE
from navfit_core.run.baselines import Baseline

_MOST_COMPARED = 20_000


def _normalised(ids: Sequence[str]) -> list[str]:
    return [normalize("NFC", id_) for id_ in ids]


@attrs.frozen(kw_only=True)
class Selection:
    """A task is taken if it meets all that is given."""

    tasks: Sequence[str] = attrs.field(default=(), converter=_normalised)
    """Ids, of which it has one."""
    where: Mapping[str, Sequence[str]] = attrs.Factory(dict)
    """For each label, values of which it has one."""
    failed: bool = False
    limit: int | None = None
    """Of the tasks that meet the rest, so many of each suite's first."""

    def __bool__(self) -> bool:
        return bool(self.tasks or self.where or self.failed or self.limit)

    def __str__(self) -> str:
        flags = [f"--task {id_}" for id_ in self.tasks]
        flags += [f"--where {name}={v}" for name, values in self.where.items() for v in values]
        if self.failed:
            flags.append("--failed")
        if self.limit:
            flags.append(f"--limit {self.limit}")
        return " ".join(flags)


@attrs.frozen
class _Contents:
    ids: list[str]
    matching: list[str]
    """The ids that meet `where`."""
    values: dict[str, set[str]]
    """Of each label in `where`."""


def selected_plans(
    plans: Sequence[Plan], selection: Selection, baseline: Baseline | None
) -> list[Plan]:
    """A suite with no chosen task is left out, and so are planted cases."""
    plans = [_labelled(plan, selection.where) for plan in plans]
    contents = [_contents(plan, selection.where) for plan in plans]
    _refuse_unknown(selection, contents)
    chosen, named = [], set(selection.tasks)
    for plan, content in zip(plans, contents, strict=True):
        ids = [id_ for id_ in content.matching if not named or id_ in named]
        if selection.failed and ids:
            failed = _failed(plan, baseline.suites.get(plan.name) if baseline else None)
            ids = [id_ for id_ in ids if id_ in failed]
        if ids:
            partial = Partial(str(selection), len(content.ids))
            subset = Subset(frozenset(ids[: selection.limit]), partial)
            chosen.append(attrs.evolve(plan, suite=attrs.evolve(plan.suite, subset=subset)))
    if not chosen:
        raise InputError(f"{selection} leaves no task to run")
    return chosen


def _labelled(plan: Plan, labels: Collection[str]) -> Plan:
    """A loader keeps a file's other columns only where it is told that they are labels."""
    wanted = tuple(dict.fromkeys([*plan.source.labels, *labels]))
    return attrs.evolve(plan, source=attrs.evolve(plan.source, labels=wanted))


def _contents(plan: Plan, where: Mapping[str, Sequence[str]]) -> _Contents:
    meets: dict[str, bool] = {}
    values: dict[str, set[str]] = {label: set() for label in where}
    for batch in map(plan.read, plan.load()):
        for trial in () if batch.case else batch.trials:
            own = {label: set(names_in(label_of(trial, label))) for label in where}
            for label, names in own.items():
                values[label] |= names
            meets.setdefault(trial.task.task_id, all(own[n].intersection(where[n]) for n in where))
    return _Contents(list(meets), [id_ for id_, met in meets.items() if met], values)


def _refuse_unknown(selection: Selection, contents: Sequence[_Contents]) -> None:
    """A typo would otherwise run less than was meant, and pass."""
    ids = {id_: None for content in contents for id_ in content.ids}
    if not ids:
        raise InputError(f"{selection}: planted cases are run whole, and there is no other task")
    for id_ in selection.tasks:
        if id_ not in ids:
            some = list(ids)[:_MOST_COMPARED]
            near = difflib.get_close_matches(id_, some) or some
            raise InputError(f"--task: no task {id_!r}; try {listed(near)}")
    for label, wanted in selection.where.items():
        known = set().union(*(content.values[label] for content in contents))
        for value in wanted:
            if known == set(names_in(None)):
                raise InputError(f"--where: no task has the label {label!r}")
            if value not in known:
                raise InputError(
                    f"--where: no task's {label} is {value!r}; {choices(value, known)}"
                )


def _failed(plan: Plan, accepted: SuiteReport | None) -> set[str]:
    """In a live router's last whole capture; else in the packets, or in the baseline."""
    if plan.suite.keys.router is None:
        return _insufficient(score_suite(plan, plan.load(), keep_rows=False)[0]) | (
            _insufficient(accepted) if accepted else set()
        )
    from navfit_core.live.capture import capture_path

    if (path := capture_path(plan)).is_file():
        last = attrs.evolve(plan, source=attrs.evolve(plan.source, packets=(path,)))
        return _insufficient(score_suite(last, last.load(), keep_rows=False)[0])
    if accepted is None:
        raise InputError(f"--failed: suite {plan.name!r} has not been run; run it whole first")
    return _insufficient(accepted)


def _insufficient(suite: SuiteReport) -> set[str]:
    results = results_of(suite)
    return {results.ids[at] for at in np.flatnonzero(results.sufficiency >= UNAVAILABLE)}
