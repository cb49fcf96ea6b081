from collections.abc import Sequence
from typing import Literal

import click

from navfit_core.cli.shared import (
    asked_sinks,
    json_option,
    progress_bar,
    show,
    sink_option,
    with_baseline,
    with_project,
)
from navfit_core.engine.workers import Workers
from navfit_core.run.project import Project


@click.command("run")
@with_project(files=True)
@with_baseline
@sink_option
@json_option
@click.option(
    "-j", "--jobs", type=click.IntRange(1), help="Processes.  [default: by the input's size]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Score on this Dask cluster.")
def command(
    project: Project,
    suites: Sequence[str],
    baseline: str | Literal[False] | None,
    sinks: Sequence[str],
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
) -> int:
    """Load, score, judge, gate, and write the sinks.

    With TASKS, no config is read. One file holds both sides; `-` is standard input.
    """
    bound = [*project.sinks(), *asked_sinks(project, sinks)]
    terminal = next((sink for sink in bound if sink.record.name == "terminal"), None)
    with progress_bar() as progress:
        report = project.run(
            names=suites,
            baseline=baseline,
            sinks=[sink for sink in bound if sink.record.name != "terminal"],
            workers=Workers(jobs=jobs, scheduler=scheduler, progress=progress),
            detail=as_json,
        )
    return show(report, project, as_json, terminal)
