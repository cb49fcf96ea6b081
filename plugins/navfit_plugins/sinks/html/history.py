"""A history as one page: a chart for each figure, and a row for each revision."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import attrs

from navfit_core.kit import History, Point, Trend, shown_number
from navfit_plugins.sinks import history as words
from navfit_plugins.sinks.html.page import asset, template

_MOST_DOTS = 60
_LEAST_SPAN = 0.1
"""Of the largest value, so that a small move looks small."""


class Dot(NamedTuple):
    """In percent of the plot, from its lower left corner."""

    x: float
    y: float
    title: str
    tasks_changed: bool


@attrs.frozen(kw_only=True)
class Chart:
    figure: str
    latest: str
    trend: Trend | None
    lines: list[list[Dot]]
    """A revision that lacks the figure breaks the line."""
    dots: list[Dot]
    y_ticks: list[dict[str, object]]


def render_history(history: History) -> str:
    suites = []
    for suite, points in history.by_suite().items():
        trends = {trend.figure: trend for trend in history.trends if trend.suite == suite}
        names = words.figure_names(points)
        charts = [_chart(name, points, trends.get(name)) for name in names]
        suites.append((suite, points, names, charts if len(points) > 1 else []))
    page = template("history.html")
    return page.render(history=history, suites=suites, words=words, style=asset("report.css"))


def _chart(name: str, points: Sequence[Point], trend: Trend | None) -> Chart:
    values = [point.figures[name] for point in points if name in point.figures]
    low, high = min(values), max(values)
    if lacking := max((_LEAST_SPAN * max(abs(low), abs(high)) or 1) - (high - low), 0):
        below = min(lacking / 2, low) if low >= 0 else lacking / 2
        low, high = low - below, high + lacking - below
        if max(values) <= 1 < high:
            low, high = low - (high - 1), 1

    def dot(number: int, point: Point) -> Dot:
        value = point.figures[name]
        title = f"{words.short(point.revision)} {shown_number(value)} {point.subject}"
        changed = not point.changes.keys().isdisjoint(("added", "edited", "removed"))
        x = 100 * number / max(len(points) - 1, 1)
        return Dot(x, 100 * (value - low) / (high - low), title, changed and number > 0)

    runs = groupby(enumerate(points), lambda each: name in each[1].figures)
    lines = [[dot(*each) for each in run] for has, run in runs if has]
    dots = [each for line in lines for each in line]
    ticks = [(at, low + (high - low) * at / 100) for at in (0, 50, 100)]
    return Chart(
        figure=name,
        latest=shown_number(values[-1]),
        trend=trend,
        lines=lines,
        dots=dots if len(dots) <= _MOST_DOTS else [each for each in dots if each.tasks_changed],
        y_ticks=[{"at": at, "text": f"{v:.2f}" if high < 10 else f"{v:,.0f}"} for at, v in ticks],
    )
