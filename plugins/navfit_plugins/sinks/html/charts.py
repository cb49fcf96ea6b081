"""The geometry of the charts. Positions are percentages, so text keeps its size on a phone."""

import math
import re
from array import array
from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np

from navfit_core import SuiteReport
from navfit_core.kit import Row, shown_number
from navfit_plugins.sinks.wording import Shift, shifts

_BINS = 36
_DEEPEST_RANK = 1000


@attrs.define
class Observed:
    """What the charts need of every task, gathered in one pass."""

    timing: str = "wall_ms"
    """The field that holds a task's time, in milliseconds."""
    times: "array[float]" = attrs.Factory(lambda: array("d"))
    budgets: "array[float]" = attrs.Factory(lambda: array("d"))
    slow: bytearray = attrs.Factory(bytearray)
    recall_gained: dict[int, float] = attrs.Factory(dict)
    ranked_count: int = 0
    depth: int = 0

    def add(self, row: Row) -> None:
        if isinstance(time := row.get(self.timing), int | float):
            self.times.append(time)
            self.budgets.append(row.get("latency_budget_ms") or 0)
            self.slow.append(row["latency_status"] in ("fail", "timeout"))
        if ranks := row.get("expected_ranks"):
            self.ranked_count += 1
            self.depth = max(self.depth, len(row.get("selected_artifacts") or ()))
            for rank in filter(None, ranks.values()):
                self.recall_gained[rank] = self.recall_gained.get(rank, 0) + 1 / len(ranks)


@attrs.frozen
class Mark:
    at: float
    text: str


@attrs.frozen
class Column:
    at: float
    width: float
    within: float
    over: float
    title: str


@attrs.frozen
class Histogram:
    columns: list[Column]
    x_ticks: list[Mark]
    y_ticks: list[Mark]
    budget: Mark | None
    relative: bool
    """Tasks have budgets of their own, so each time is a multiple of its budget."""
    timing: str
    task_count: int
    slow_count: int


def latency(observed: Observed) -> Histogram | None:
    """Times on a logarithmic axis, with the budget on the edge between two columns."""
    if not observed.times:
        return None
    times, budgets = np.array(observed.times), np.array(observed.budgets)
    slow = np.frombuffer(observed.slow, bool)
    budgeted = bool(budgets.all())
    relative = budgeted and budgets.min() != budgets.max()
    values = times / budgets if relative else times
    limit = float(budgets[0]) if budgeted and not relative else 1.0
    floor = max(values[values > 0].min(initial=limit if budgeted else values.max() or 1), 1e-6)
    logs = np.log10(np.clip(values, floor, 1e12)) - math.log10(limit)
    low, high = (min(logs.min(), 0), max(logs.max(), 0)) if budgeted else (logs.min(), logs.max())
    step = max(high - low, 1) / _BINS
    bins = np.ceil(logs / step).astype(int)  # a time equal to its budget is within it
    first, last = math.ceil(low / step) - 1, math.ceil(max(high, low + 1) / step) + 1
    count = last - first + 1
    within, over = (np.bincount(bins[mask] - first, minlength=count) for mask in (~slow, slow))
    top = _round_top(int((within + over).max()))

    def edge(index: float) -> float:
        return float(limit * 10 ** ((first - 1 + index) * step))

    def place(value: float) -> float:
        return (math.log10(value / limit) / step - first + 1) / count * 100

    def name(value: float) -> str:
        if relative:
            return f"{value:.3g}×"
        return f"{value / 1000:.3g} s" if value >= 999.5 else f"{value:.3g} ms"

    columns = [
        Column(
            index / count * 100,
            100 / count,
            ok / top * 100,
            late / top * 100,
            f"{name(edge(index))} to {name(edge(index + 1))}: {ok + late:,} of the tasks",
        )
        for index, (ok, late) in enumerate(zip(within.tolist(), over.tolist(), strict=True))
        if ok or late
    ]
    budget = "budget" if relative else f"budget {shown_number(limit)} ms"
    return Histogram(
        columns,
        [Mark(place(tick), name(tick)) for tick in _log_ticks(edge(1), edge(count - 1))],
        [Mark(share * 100, f"{round(top * share):,}") for share in (0, 0.5, 1)],
        Mark(place(limit), budget) if budgeted else None,
        relative,
        observed.timing,
        len(times),
        int(slow.sum()),
    )


def _round_top(count: int) -> int:
    """A round, even number that is at least `count`."""
    scale = 10 ** max(len(str(count)) - 2, 0)
    steps = (2, 4, 6, 8, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100)
    return int(next(step * scale for step in steps if step * scale >= count))


def _log_ticks(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        ticks = [
            s * 10.0**power for power in powers for s in steps if low <= s * 10.0**power <= high
        ]
        if len(ticks) <= 4:
            break
    return ticks[:: len(ticks) // 6 + 1]


@attrs.frozen
class Point:
    x: float
    y: float
    rank: int
    recall: float


@attrs.frozen
class Curve:
    points: list[Point]
    marked: list[Point]
    before: list[Point]
    """The baseline's R@k figures, which are all that a comparison holds of its ranks."""
    x_ticks: list[Mark]


def recall_by_rank(observed: Observed, suite: SuiteReport) -> Curve | None:
    """From the rank of each expected id or, where rows have none, from the R@k figures."""
    recall = _cutoffs(suite.summary.items())
    if observed.ranked_count:
        depth = min(max([observed.depth, *observed.recall_gained]), _DEEPEST_RANK)
        gains = np.cumsum([observed.recall_gained.get(rank, 0) for rank in range(1, depth + 1)])
        recall = dict(enumerate((gains / observed.ranked_count).tolist(), 1))
    if len(recall) < 2:
        return None
    depth = max(recall)

    def points(values: Mapping[int, float]) -> list[Point]:
        scale = math.log if depth > 30 else lambda rank: rank - 1
        return [
            Point(scale(rank) / scale(depth) * 100, value * 100, rank, value)
            for rank, value in sorted(values.items())
            if rank <= depth
        ]

    line = points(recall)
    round_ranks = (1, 3, 10, 30, 100, 300) if depth > 30 else (1, 5, 10, 15, 20, 25)
    marked = [p for p in line[:-1] if (len(line) <= 6 or p.rank in round_ranks) and p.x < 90]
    marked.append(line[-1])
    earlier = _cutoffs((s.figure, s.source.before) for s in shifts(suite) if s.source)
    return Curve(line, marked, points(earlier), [Mark(p.x, f"{p.rank:,}") for p in marked])


def _cutoffs(figures: Iterable[tuple[str, object]]) -> dict[int, float]:
    return {
        int(name[2:]): value
        for name, value in figures
        if re.fullmatch(r"R@[1-9]\d*", name) and isinstance(value, int | float)
    }


@attrs.frozen
class Whisker:
    """A difference and its interval, with no change at 50."""

    at: float
    low: float
    high: float


def whiskers(moves: Sequence[Shift]) -> dict[str, Whisker]:
    """Figures between 0 and 1 share a scale; any other has its own."""
    spans, shares = {}, set()
    for each in (move.source for move in moves):
        if each and each.difference is not None:
            if all(0 <= (side or 0) <= 1 for side in (each.before, each.after)):
                shares.add(each.figure)
            elif not each.interval:  # a lone dot on a scale of its own would say nothing
                continue
            spans[each.figure] = (each.difference, *(each.interval or [each.difference] * 2))
    reach = {name: max(map(abs, span)) for name, span in spans.items()}
    reach |= dict.fromkeys(shares, max((reach[name] for name in shares), default=0))
    return {
        name: Whisker(*(50 + 46 * value / (reach[name] or 1) for value in span))
        for name, span in spans.items()
    }
