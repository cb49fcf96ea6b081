"""A history in words, and on the terminal."""

import os
import shutil
from collections.abc import Iterator, Sequence

import click

from navfit_core.kit import History, Point, Trend, counted, printable, shown_number
from navfit_plugins.sinks import wording
from navfit_plugins.sinks.terminal import table_lines

_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 40
_MOST_ROWS = 40
_MOST_COLUMNS = 3


def short(revision: str) -> str:
    """A commit by its first digits."""
    is_commit = len(revision) in (40, 64) and revision.isalnum()
    return revision[:8] if is_commit else revision


def figure_names(points: Sequence[Point]) -> list[str]:
    """In the order of the latest revision."""
    return list(dict.fromkeys(name for point in reversed(points) for name in point.figures))


def changes(point: Point, of_task: bool) -> str:
    kinds = [kind if of_task else f"{count:,} {kind}" for kind, count in point.changes.items()]
    return "; ".join(filter(None, [", ".join(kinds), point.note]))


def movement(trend: Trend) -> str:
    return f"{shown_number(trend.before)} → {shown_number(trend.after)}"


def basis(trend: Trend) -> str:
    return f"on the {counted(trend.task_count, 'task')} shared with {short(trend.since)}"


def direction(trend: Trend) -> str:
    if trend.after == trend.before:
        return "level"
    return "rose" if (trend.after > trend.before) == (trend.better == "higher") else "fell"


def sparkline(values: Sequence[float | None]) -> str:
    """From the lowest value to the highest. A long series is sampled, with both its ends."""
    known = [value for value in values if value is not None]
    low, span = min(known), max(known) - min(known)
    if len(values) > _MOST_BARS:
        values = [values[n * (len(values) - 1) // (_MOST_BARS - 1)] for n in range(_MOST_BARS)]
    heights = (v if v is None else (v - low) / span if span else 0.5 for v in values)
    return "".join(" " if h is None else _BARS[round(h * (len(_BARS) - 1))] for h in heights)


def terminal_history(history: History, **_: object) -> None:
    suites = [_suite(history, name, points) for name, points in history.by_suite().items()]
    text = "\n\n".join("\n".join(lines) for lines in suites)
    click.echo(text, color=False if os.environ.get("NO_COLOR") else None)


def _suite(history: History, name: str, points: Sequence[Point]) -> Iterator[str]:
    of_task, names = history.task_id is not None, figure_names(points)
    about = f"task {history.task_id}" if of_task else counted(len(points), "revision")
    yield f"{click.style(printable(name), bold=True)}  {printable(about)}"
    if not of_task and len(points) > _MOST_ROWS:
        yield f"  the last {_MOST_ROWS}; --json and --sink html have all"
    shown, columns = points if of_task else points[-_MOST_ROWS:], names[:_MOST_COLUMNS]
    rows = [["revision", "date", *([] if of_task else ["tasks"]), *columns]]
    for point in shown:
        count = [] if of_task else [f"{point.task_count:,}"]
        values = [shown_number(point.figures[n]) if n in point.figures else "" for n in columns]
        rows.append([short(point.revision), (point.date or "")[:10], *count, *values])
    head, *lines = table_lines(rows, left=2)
    yield head
    width = max(shutil.get_terminal_size((100, 24)).columns, len(head) + 30)
    for line, point in zip(lines, shown, strict=True):
        said = f"{line.ljust(len(head))}  {printable(changes(point, of_task))}".rstrip()
        subject = wording.clipped(printable(point.subject), max(width - len(said) - 2, 30))
        yield f"{said.ljust(len(head))}  {click.style(subject, dim=True)}" if subject else said
    if not of_task and len(points) > 1:
        yield ""
        yield from _trends(history, name, points)


def _trends(history: History, suite: str, points: Sequence[Point]) -> Iterator[str]:
    trends = {trend.figure: trend for trend in history.trends if trend.suite == suite}
    rows = []
    for name in figure_names(points):
        trend = trends.get(name)
        words = [movement(trend), basis(trend)] if trend else ["", ""]
        rows.append([name, sparkline([point.figures.get(name) for point in points]), *words])
    return table_lines(rows, left=4)
