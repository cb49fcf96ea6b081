"""What the page of a ranking shows. Positions are percentages, as in the other charts."""

import math
from collections.abc import Sequence

import attrs

from navfit_core import Report
from navfit_core.kit import Choice, shown_number
from navfit_plugins.sinks import ranking
from navfit_plugins.sinks.html.charts import Mark

_MOST_IN_MATRIX = 12
_NAME_HEIGHT, _NAME_WIDTH = 6, 25
"""About how much of the plot a name beside a point takes."""


@attrs.frozen
class Scale:
    """An axis that ends on round numbers."""

    low: float
    high: float
    step: float

    @classmethod
    def over(cls, values: Sequence[float]) -> "Scale":
        low, high = min(values), max(values)
        span = (high - low) or abs(high) or 1
        power = 10 ** math.floor(math.log10(span / 4))
        step = next(n * power for n in (1, 2, 5, 10) if n * power >= span / 4)
        first, last = math.floor(low / step), math.ceil(high / step)
        return cls(first * step, max(last, first + 1) * step, step)

    def at(self, value: float) -> float:
        return 100 * (value - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> list[Mark]:
        count = round((self.high - self.low) / self.step)
        values = [self.low + number * self.step for number in range(count + 1)]
        return [Mark(self.at(value), f"{value:,.6g}") for value in values]


@attrs.frozen(kw_only=True)
class Line:
    """A system's row, with its interval on the common scale."""

    name: str
    cells: list[str]
    standing: str
    at: float | None
    ends: tuple[float, float] | None


@attrs.frozen(kw_only=True)
class Dot:
    name: str
    x: float
    y: float
    unbeaten: bool
    title: str
    is_named: bool
    """False where its name would cover another's."""


@attrs.frozen(kw_only=True)
class Scatter:
    dots: list[Dot]
    x_ticks: list[Mark]
    y_ticks: list[Mark]


@attrs.frozen(kw_only=True)
class Shown:
    heading: str
    heads: list[str]
    lines: list[Line]
    scale: Scale
    scatter: Scatter | None
    p_values: dict[tuple[str, str], float]
    """Of the figure that ranks; empty where there are too many pairs, or labels are wanting."""
    notes: list[str]


def shown(report: Report, choice: Choice) -> Shown:
    systems = choice.ranking
    values = [system.figures[choice.by] for system in systems]
    ends = [end for system in systems for end in system.interval or ()]
    scale = Scale.over([*ends, *(value for value in values if value is not None)])
    lines = [
        Line(
            name=name,
            cells=cells,
            standing=system.standing,
            at=None if value is None else scale.at(value),
            ends=system.interval and (scale.at(system.interval[0]), scale.at(system.interval[1])),
        )
        for system, value, (name, cells) in zip(systems, values, ranking.rows(choice), strict=True)
    ]
    pairs = (
        choice.pairs if len(systems) <= _MOST_IN_MATRIX and not ranking.needs_labels(choice) else []
    )
    own = [f"{suite.name}: {warning}" for suite in report.suites for warning in suite.warnings]
    return Shown(
        heading=ranking.heading(choice),
        heads=ranking.heads(choice),
        lines=lines,
        scale=scale,
        scatter=_scatter(choice),
        p_values={(pair.a, pair.b): pair.p for pair in pairs if pair.figure == choice.by},
        notes=[*choice.warnings, *ranking.unmet_bounds(report), *own],
    )


def _scatter(choice: Choice) -> Scatter | None:
    timed = [
        (system, system.figures[choice.latency] or 0, system.figures[choice.by] or 0)
        for system in choice.ranking
        if choice.latency and system.unbeaten is not None
    ]
    if not timed:
        return None
    across = Scale.over([0, *(time for _, time, _ in timed)])
    up = Scale.over([value for _, _, value in timed])
    dots: list[Dot] = []
    for system, time, value in sorted(timed, key=lambda each: not each[0].unbeaten):
        x, y = across.at(time), 100 - up.at(value)
        near = (d for d in dots if abs(d.x - x) < _NAME_WIDTH and abs(d.y - y) < _NAME_HEIGHT)
        figures = f"{choice.by} {shown_number(value)}, {choice.latency} {shown_number(time)}"
        dots.append(
            Dot(
                name=system.name,
                x=x,
                y=y,
                unbeaten=bool(system.unbeaten),
                title=f"{system.name}: {figures}",
                is_named=not any(dot.is_named for dot in near),
            )
        )
    return Scatter(dots=sorted(dots, key=lambda d: d.x), x_ticks=across.ticks, y_ticks=up.ticks)
