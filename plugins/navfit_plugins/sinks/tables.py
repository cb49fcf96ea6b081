"""A line for each task, for programs and spreadsheets. Rows stream, so memory stays flat."""

import csv as csv_module
import io
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from navfit_core import Report, SuiteReport, TaskResult
from navfit_core.kit import Figure, Row, atomic_write
from navfit_plugins.sinks.moves import change_of, measures_of, moves_of
from navfit_plugins.sinks.wording import readable

# Where a formula could start. Much of Europe splits cells at `;`, and then takes a quoted line
# break for a row's end. Spreadsheets skip spaces and quotes, and some take full-width signs.
_FORMULA = re.compile(r'(?:^|(?<=[;\n]))(?=(?:[^\S\n]|")*+[=+\-@＝＋－＠])')


def jsonl(report: Report, *, path: Path = Path("navfit-out/tasks.jsonl")) -> None:
    """A JSON object for each task: its row in the report, with `format` and `suite`."""
    encoder = msgspec.json.Encoder()
    with atomic_write(path) as file:
        file.writelines(encoder.encode(row) + b"\n" for row in _rows(report))


def csv(report: Report, *, path: Path = Path("navfit-out/tasks.csv")) -> None:
    """A spreadsheet row for each task. Lists are JSON, and an unavailable value is empty."""
    columns = dict.fromkeys(["format", "suite", "task_id"])
    for row in _rows(report, compared=True):
        if not row.keys() <= columns.keys():
            columns |= dict.fromkeys(row)
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="", write_through=True)
        try:
            writer = csv_module.writer(text)
            writer.writerow(map(_cell, columns))
            rows = _rows(report, compared=True)
            writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
        finally:
            text.detach()


def _rows(report: Report, compared: bool = False) -> Iterator[Row]:
    for suite in report.suites:
        own, measures = {"format": report.format, "suite": suite.name}, measures_of(suite)
        for task in suite.tasks:
            row: Row = task
            if "format" in row or "suite" in row:  # a user's label of that name
                row = {f"task.{name}" if name in own else name: v for name, v in row.items()}
            yield own | row | (_comparison(task, suite, measures) if compared else {})


def _comparison(task: TaskResult, suite: SuiteReport, measures: dict[str, Figure]) -> Row:
    if not suite.comparison:
        return {}
    earlier = suite.earlier(task)
    before, moves = {} if earlier is None else earlier, moves_of(task, earlier, measures)
    cells = {
        "baseline.change": change_of(task, moves, suite) or "same",
        "baseline.reason": task.change.reason if task.change else None,
        "before.sufficiency_status": before.get("sufficiency_status"),
    }
    for name in measures:
        cells[f"before.{name}"] = before.get(name)
        cells[f"change.{name}"] = moves[name].change if name in moves else None
    return cells


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _FORMULA.sub("'", readable(value))
    if isinstance(value, list | dict | bool):
        text = msgspec.json.encode(value).decode()
        return (text if text.isprintable() else _json_escaped(text)).replace(";", "\\u003b")
    return value


def _json_escaped(text: str) -> str:
    """JSON leaves some control characters as they are; its own escapes keep it JSON."""
    import json

    return json.dumps(json.loads(text), separators=(",", ":"))
