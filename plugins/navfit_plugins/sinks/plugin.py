from collections.abc import Iterator
from pathlib import Path

from navfit_core import Report, Sink, hookimpl
from navfit_core.kit import atomic_write
from navfit_plugins.sinks.html import html, html_error
from navfit_plugins.sinks.junit import junit, junit_error
from navfit_plugins.sinks.markdown import markdown, markdown_error
from navfit_plugins.sinks.records import records
from navfit_plugins.sinks.tables import csv, jsonl
from navfit_plugins.sinks.terminal import terminal

_RECORD_FILES = ("result.json", "board.json", "sign-off.json", "validation.json")


def json(report: Report, *, path: Path = Path("navfit-out/report.json")) -> None:
    """The whole report, which is also what a baseline is."""
    with atomic_write(path) as file:
        report.write_json(file)


@hookimpl
def navfit_sinks() -> Iterator[Sink]:
    yield Sink("terminal", terminal, needs_tasks=False)
    yield Sink("json", json)
    yield Sink("jsonl", jsonl)
    yield Sink("csv", csv)
    yield Sink("markdown", markdown, needs_tasks=False, on_error=markdown_error)
    yield Sink("junit", junit, on_error=junit_error)
    yield Sink("html", html, on_error=html_error)
    yield Sink("records", records, files=_RECORD_FILES)
