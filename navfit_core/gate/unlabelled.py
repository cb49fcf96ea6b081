"""How far results with no label could move a comparison, and what a sample of them says."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import attrs
import msgspec
import numpy as np

from navfit_core.base.errors import InputError
from navfit_core.gate.changes import NOISE
from navfit_core.gate.estimate import Stratum, estimate_of
from navfit_core.model.comparison import Estimate
from navfit_core.model.labelling import Labelling, Stake, Stance, Unknowns
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Figure, Row
from navfit_core.results.columns import Flags, Indices, Results, results_of

ALMOST_NONE, MANY = 0.05, 0.10
"""Shares of a side's results that have no label."""
LEAST_DEPTH = 20
TOP = 10

_NONE = Unknowns(length=0, depth=0)


@attrs.frozen(eq=False)
class _Side:
    """One task on one side."""

    index: int
    unknowns: Unknowns
    repeated: bool
    """Its measures are means over packets, of which `unknowns` has one."""


@attrs.frozen(eq=False, slots=False)
class _Task:
    id: str
    before: _Side
    after: _Side

    @cached_property
    def grades(self) -> dict[str, float]:
        """One side may have been scored before the pool was graded."""
        return self.before.unknowns.grades | self.after.unknowns.grades

    def unlabelled(self, side: _Side, reach: int | None) -> dict[str, int]:
        ranks = side.unknowns.ranks.items()
        return {id_: at for id_, at in ranks if id_ not in self.grades and at <= (reach or at)}


@attrs.frozen(kw_only=True)
class Count:
    """Of one side's results within a figure's reach."""

    unlabelled: int
    results: int


@attrs.frozen(kw_only=True)
class Doubt:
    """What the labels leave open about one figure."""

    figure: str
    stake: Stake
    before: Count
    after: Count
    is_open: bool
    """A label that is missing, or that one side was scored without, bears on it."""
    range: tuple[float, float] | None = None
    """The least and the most that after minus before could come to."""
    estimate: Estimate | None = None

    @property
    def ends(self) -> tuple[float, float] | None:
        """The estimate's interval, or else the range."""
        return (self.estimate.low, self.estimate.high) if self.estimate else self.range

    @property
    def can_be_estimated(self) -> bool:
        return _is_flat(self.stake)


@attrs.frozen(kw_only=True)
class Doubts:
    """Of a comparison."""

    stance: Stance
    figures: dict[str, Doubt]
    has_pool: bool
    is_stale: bool
    """The two sides were scored with different grades of the pool."""
    caveat: str | None = None
    """Where the labels are thin and favour neither side, so that `figures` is empty."""


def depth_of(suite: SuiteReport, labelling: Labelling, stance: Stance) -> int | None:
    """How far down results are told apart. A long run's every id would cost more than it tells."""
    if stance == "unknown":
        return None
    stakes = filter(None, (labelling.stake(figure.name) for figure in suite.scoring.figures))
    return max([LEAST_DEPTH, *(stake.reach or 0 for stake in stakes if stake.worth)])


def doubts_of(
    before: SuiteReport, after: SuiteReport, labelling: Labelling, pairs: Indices, same: Flags
) -> Doubts | None:
    """None where the labels can be taken at their word, or the baseline does not say.

    `pairs` has each task's place in `before`, and `same` flags those that ask the same on both.
    """
    old, new = results_of(before), results_of(after)
    stance = labelling.stance(after)
    if stance is None or not (old.accepted or labelling.stance(before)):
        return None
    depth = depth_of(after, labelling, stance)
    earlier, later = _sides(old, labelling, depth), _sides(new, labelling, depth)
    if all(side.unknowns is _NONE for side in earlier):
        return None
    tasks, is_stale = [], False
    for at in np.flatnonzero(pairs >= 0).tolist():
        task = _Task(new.ids[at], earlier[pairs[at]], later[at])
        regraded = task.before.unknowns.grades != task.after.unknowns.grades
        is_stale |= regraded
        if same[at] or regraded:
            tasks.append(task)
    has_pool = any(task.grades or task.after.unknowns.waiting for task in tasks)
    if not (stance == "unknown" or has_pool or _is_lopsided(tasks, depth or LEAST_DEPTH)):
        if not (caveat := _thinness(tasks, labelling.remedy)):
            return None
        return Doubts(stance=stance, figures={}, has_pool=False, is_stale=False, caveat=caveat)
    in_stretch = _stretch(tasks, labelling)
    known = {figure.name for figure in before.scoring.figures}
    figures = {
        figure.name: _doubt(figure, stake, tasks, old, new, is_stale, in_stretch)
        for figure in after.scoring.figures
        if figure.name in known and (stake := labelling.stake(figure.name))
    }
    if not any(doubt.is_open for doubt in figures.values()):
        return None
    return Doubts(stance=stance, figures=figures, has_pool=has_pool, is_stale=is_stale)


def _sides(results: Results, labelling: Labelling, depth: int | None) -> list[_Side]:
    return [
        _Side(
            index,
            (_read(row) if results.accepted else labelling.unknowns(row, depth)) or _NONE,
            row.get("repeat_count", 1) > 1,
        )
        for index, row in enumerate(results)
    ]


def _stretch(tasks: Sequence[_Task], labelling: Labelling) -> Callable[[str, str], bool]:
    """Tells whether a task's result would stand among the sample's rows, if the pool listed it."""
    places = (labelling.place(t.id, id_) for t in tasks for id_ in t.after.unknowns.sample)
    last = max(places, default=b"")
    return lambda task_id, id_: labelling.place(task_id, id_) < last


def _read(row: Row) -> Unknowns | None:
    try:
        unknowns: Unknowns | None = msgspec.convert(row.get("unlabelled"), Unknowns | None)
    except msgspec.ValidationError as error:
        problem = f"the baseline's line of task {row['task_id']!r} is damaged ({error})"
        raise InputError(f"{problem}; restore it from git") from None
    return unknowns


def _is_lopsided(tasks: Sequence[_Task], depth: int) -> bool:
    """As deep as one side has almost no unlabelled results, the other has many."""
    ranks = np.arange(1, depth + 1)
    shares = []
    for sides in ([task.before for task in tasks], [task.after for task in tasks]):
        unlabelled = [
            rank
            for task, side in zip(tasks, sides, strict=True)
            for rank in task.unlabelled(side, depth).values()
        ]
        told = np.bincount([min(side.unknowns.depth, depth) for side in sides], minlength=depth + 1)
        results = np.maximum(np.minimum.outer(ranks, np.arange(depth + 1)) @ told, 1)
        shares.append(np.bincount(unlabelled, minlength=depth + 1).cumsum()[1:] / results)
    for labelled, other in (shares, shares[::-1]):
        covered = np.flatnonzero(labelled <= ALMOST_NONE)
        if len(covered) and other[covered[-1]] >= MANY:
            return True
    return False


def _thinness(tasks: Sequence[_Task], remedy: str) -> str | None:
    """Labels from some third system favour neither side, and may still misjudge the two."""
    results = sum(min(side.unknowns.depth, TOP) for t in tasks for side in (t.before, t.after))
    unshared = sum(
        len(task.unlabelled(task.before, TOP).keys() ^ task.unlabelled(task.after, TOP).keys())
        for task in tasks
    )
    if not unshared or unshared < MANY * results:
        return None
    return (
        f"{unshared / results:.0%} of the results down to rank {TOP} have no label and are one "
        f"side's alone; they count as wrong, so full labels could show otherwise; {remedy}"
    )


def _untold(unknowns: Unknowns, reach: int | None) -> range:
    """The ranks in reach of which nothing is recorded."""
    return range(unknowns.depth + 1, min(unknowns.length, reach or unknowns.length) + 1)


def _doubt(
    figure: Figure,
    stake: Stake,
    tasks: Sequence[_Task],
    old: Results,
    new: Results,
    is_stale: bool,
    in_stretch: Callable[[str, str], bool],
) -> Doubt:
    was, now = old.column(figure.measure), new.column(figure.measure)
    tasks = [t for t in tasks if not np.isnan(was[t.before.index] + now[t.after.index])]
    counts, untold = [], False
    for sides in ([task.before for task in tasks], [task.after for task in tasks]):
        unlabelled = results = 0
        for task, side in zip(tasks, sides, strict=True):
            unlabelled += len(task.unlabelled(side, stake.reach))
            results += min(side.unknowns.length, stake.reach or side.unknowns.length)
            untold |= bool(_untold(side.unknowns, stake.reach))
        counts.append(Count(unlabelled=unlabelled, results=results))
    doubt = Doubt(
        figure=figure.name,
        stake=stake,
        before=counts[0],
        after=counts[1],
        is_open=is_stale or untold or any(count.unlabelled for count in counts),
    )
    if stake.worth is None or not tasks:
        return doubt
    low = high = 0.0
    for task in tasks:
        before, after = (
            _Open.of(task, side, stake, results, figure)
            for side, results in ((task.before, old), (task.after, new))
        )
        low -= before.most_ahead_of(after, stake.adds)
        high += after.most_ahead_of(before, stake.adds)
    low, high = (0.0 if abs(end) <= NOISE * len(tasks) else end / len(tasks) for end in (low, high))
    doubt = attrs.evolve(doubt, range=(low, high), is_open=doubt.is_open or high - low > NOISE)
    if not _is_flat(stake) or any(t.before.repeated or t.after.repeated for t in tasks):
        return doubt
    estimate = estimate_of(
        figure.name,
        (low, high),
        _strata(tasks, stake, in_stretch),
        step=stake.worth(1) / len(tasks),
        sampled=sum(len(task.after.unknowns.sample) for task in tasks),
        waiting=sum(len(task.after.unknowns.waiting) for task in tasks),
    )
    return attrs.evolve(doubt, estimate=estimate)


def _is_flat(stake: Stake) -> bool:
    """Every relevant result in reach adds the same, so the figure is a count."""
    if stake.worth is None or stake.reach is None:
        return False
    return stake.adds and stake.worth(1) == stake.worth(stake.reach)


@attrs.frozen
class _Open:
    """One task's figure on one side, and what may yet raise it."""

    value: float
    """Under all the grades that either side has."""
    named: dict[str, float]
    """The worth of each result with no label."""
    ceiling: float
    """The value if the results that are not named were relevant."""

    @classmethod
    def of(
        cls, task: _Task, side: _Side, stake: Stake, results: Results, figure: Figure
    ) -> "_Open":
        assert stake.worth
        value, own = results.measures[figure.measure].item(side.index), side.unknowns
        if side.repeated:
            if stake.ceiling in results.measures and own.grades == task.grades:
                return cls(value, {}, results.measures[stake.ceiling].item(side.index))
            return cls(value, {}, 1.0)
        for id_, rank in own.ranks.items():
            if id_ in task.grades and rank <= (stake.reach or rank):
                was, now = own.grades.get(id_, 0) >= stake.level, task.grades[id_] >= stake.level
                if now and not was:
                    worth = stake.worth(rank)
                    value = value + worth if stake.adds else max(value, worth)
                elif was and not now and stake.adds:
                    value -= stake.worth(rank)
        named = {id_: stake.worth(at) for id_, at in task.unlabelled(side, stake.reach).items()}
        untold = _untold(own, stake.reach)
        if stake.adds:
            return cls(value, named, value + sum(map(stake.worth, untold)))
        return cls(value, named, max([value, *map(stake.worth, untold[:1])]))

    def most_ahead_of(self, other: "_Open", adds: bool) -> float:
        """A result that both sides have is the same unknown in both."""
        if adds:
            gains = (worth - other.named.get(id_, 0) for id_, worth in self.named.items())
            return self.ceiling - other.value + sum(gain for gain in gains if gain > 0)
        # One relevant result gives a side its value, and any further one could only help the other.
        leads = (
            max(self.ceiling, worth) - max(other.value, other.named.get(id_, 0))
            for id_, worth in self.named.items()
        )
        return max([self.ceiling - other.value, *leads])


def _strata(
    tasks: Sequence[_Task], stake: Stake, in_stretch: Callable[[str, str], bool]
) -> Iterator[Stratum]:
    """The results in reach that only the first side has, then those that only the second has."""
    reach = stake.reach or 0
    for is_after in (False, True):
        sampled = relevant = waiting = outside = skipped = 0
        for task in tasks:
            before, after = (
                {id_ for id_, rank in side.unknowns.ranks.items() if rank <= reach}
                for side in (task.before, task.after)
            )
            own, pool = after - before if is_after else before - after, task.after.unknowns
            drawn, listed = own.intersection(pool.sample), own.intersection(pool.waiting)
            sampled += len(drawn)
            relevant += sum(task.grades[id_] >= stake.level for id_ in drawn)
            waiting += len(listed.difference(task.grades))
            unlisted = own.difference(task.grades, listed)
            outside += len(unlisted)
            skipped += sum(in_stretch(task.id, id_) for id_ in unlisted)
        yield Stratum(
            sampled=sampled, relevant=relevant, waiting=waiting, outside=outside, skipped=skipped
        )
