"""The HTML report. Only `page` imports Jinja2, and only when a report is written."""

from collections.abc import Sequence
from pathlib import Path

from navfit_core import Report
from navfit_core.kit import Count, History, atomic_write
from navfit_plugins.sinks.earlier import is_replaceable


def html(
    report: Report,
    *,
    path: Path = Path("navfit-out/report.html"),
    tasks: Count = 50_000,
    drawings: Count = 200,
) -> None:
    """One page that works offline. A suite lists at most `tasks` tasks and draws `drawings`."""
    from navfit_plugins.sinks.html.page import render

    with atomic_write(path) as file:
        file.writelines(piece.encode() for piece in render(report, tasks, drawings))


def html_error(lines: Sequence[str], *, path: Path, **_: object) -> None:
    from navfit_plugins.sinks.html.page import render_error

    if is_replaceable(path, b'<meta name="navfit-format"'):
        with atomic_write(path) as file:
            file.write(render_error(lines).encode())


def html_history(history: History, *, path: Path, **_: object) -> None:
    from navfit_plugins.sinks.html.history import render_history

    with atomic_write(path) as file:
        file.write(render_history(history).encode())
