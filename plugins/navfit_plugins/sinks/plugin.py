from collections.abc import Iterator
from pathlib import Path

import msgspec

from navfit_core import Report, Sink, hookimpl
from navfit_core.kit import History, atomic_write
from navfit_plugins.sinks.annotations import annotations, annotations_error
from navfit_plugins.sinks.history import terminal_history
from navfit_plugins.sinks.html import html, html_error, html_history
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


def json_history(history: History, *, path: Path) -> None:
    with atomic_write(path) as file:
        file.write(msgspec.json.encode(history.to_dict()) + b"\n")


def sidecar(report: Report, *, path: Path = Path("navfit-out/sidecar.json")) -> None:
    """What `[suite.declare]` says of each suite, with its seeds, commit and tasks' digest."""
    from navfit_plugins.sinks.sidecar import write_sidecar

    write_sidecar(report, path)


@hookimpl
def navfit_sinks() -> Iterator[Sink]:
    yield Sink("terminal", terminal, needs_tasks=False, history=terminal_history)
    yield Sink("json", json, history=json_history)
    yield Sink("jsonl", jsonl)
    yield Sink("csv", csv)
    yield Sink("markdown", markdown, needs_tasks=False, on_error=markdown_error)
    yield Sink("junit", junit, on_error=junit_error)
    yield Sink("html", html, on_error=html_error, history=html_history)
    yield Sink("annotations", annotations, on_error=annotations_error)
    yield Sink("sidecar", sidecar)
    yield Sink("records", records, files=_RECORD_FILES)
