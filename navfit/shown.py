"""What a result and a ranking share: how they are shown, saved and turned into frames."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from navfit_core import InputError, NavfitError, Report
from navfit_core.base.errors import Origin, shown_value
from navfit_core.base.text import printable
from navfit_core.plugins.config import Use
from navfit_core.run.outputs import check_sinks, write_sinks
from navfit_core.run.project import Project

_SINKS = {
    ".json": "json",
    ".jsonl": "jsonl",
    ".csv": "csv",
    ".html": "html",
    ".md": "markdown",
    ".xml": "junit",
}


class Lines(str):
    """Text that a prompt or a notebook shows as it would be printed."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def text_of(report: Report) -> str:
    """What the command prints, with its warnings."""
    import click

    from navfit_plugins.sinks.terminal import terminal_text

    warnings = [f"{suite.name}: {text}" for suite in report.suites for text in suite.warnings]
    if report.choice:
        warnings += report.choice.warnings
    shown = click.unstyle(terminal_text(report, explain="`.explain(TASK_ID)`"))
    return "\n".join([*(printable(f"warning: {text}") for text in warnings), shown])


def save_report(report: Report, project: Project, path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"save: expected a path, found {shown_value(path)}")
    file = Path(os.fsdecode(path)).absolute()
    if (name := _SINKS.get(file.suffix.lower())) is None:
        raise InputError(f"save: end {file.name!r} with one of {', '.join(_SINKS)}")
    sinks = [project.sink(Use(name, {"path": file}), Origin("save"))]
    check_sinks(sinks, project.config, project.registry, ())
    write_sinks(report, sinks)


def frame_of(rows: Iterable[Mapping[str, Any]], index: str) -> Any:
    try:
        import pandas
    except ImportError as error:
        raise NavfitError("to_pandas needs pandas; run: pip install pandas") from error
    return pandas.DataFrame(list(rows)).set_index(index)
