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
@click.option("--task", "tasks", multiple=True, metavar="ID", help="Only this task.")
@click.option("--where", multiple=True, metavar="LABEL=VALUE", help="Only tasks with this label.")
@click.option("--failed", is_flag=True, help="Only the tasks that last failed.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N tasks.")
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
    tasks: Sequence[str],
    where: Sequence[str],
    failed: bool,
    limit: int | None,
    sinks: Sequence[str],
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
) -> int:
    """Load, score, judge, gate, and write the sinks.

    With TASKS, no config is read. One file holds both sides; `-` is standard input.
    """
    selection = None
    if tasks or where or failed or limit:
        from navfit_core.run.selection import Selection

        selection = Selection(tasks=tasks, where=_labels(where), failed=failed, limit=limit)
    bound = [*project.sinks(), *asked_sinks(project, sinks)]
    terminal = next((sink for sink in bound if sink.record.name == "terminal"), None)
    with progress_bar() as progress:
        report = project.run(
            names=suites,
            baseline=baseline,
            sinks=[sink for sink in bound if sink.record.name != "terminal"],
            workers=Workers(jobs=jobs, scheduler=scheduler, progress=progress),
            detail=as_json,
            selection=selection,
        )
    return show(report, project, as_json, terminal)


def _labels(written: Sequence[str]) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {}
    for label, _, value in (each.partition("=") for each in written):
        if not (label and value):
            raise click.UsageError("write --where as LABEL=VALUE, such as folder=src")
        labels.setdefault(label, []).append(value)
    return labels
