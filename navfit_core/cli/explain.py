from collections.abc import Sequence

import click
import msgspec

from navfit_core.base.text import printable
from navfit_core.cli.shared import json_option, progress_bar, with_project
from navfit_core.engine.workers import Workers
from navfit_core.run.explain import explanation, find_task
from navfit_core.run.project import Project


@click.command("explain", short_help="Show why one task got its verdict.")
@click.argument("task_id")
@with_project(files=True)
@click.option("--case", metavar="CASE_ID", help="Only the task in this case.")
@json_option
def command(
    project: Project, suites: Sequence[str], task_id: str, case: str | None, as_json: bool
) -> int:
    """Why one task got its verdict, with the evidence and the nearest miss."""
    with progress_bar() as progress:
        workers = Workers(jobs=None, progress=progress)
        report = project.run(names=suites, workers=workers, reuse_capture=True)
    matches = find_task(report, task_id, case)
    for suite in {suite.name: suite for suite, _ in matches if suite.packets == "live"}.values():
        for warning in suite.warnings:  # such as the age of the capture
            click.echo(printable(f"warning: {suite.name}: {warning}"), err=True)
    if as_json:
        click.echo(msgspec.json.encode([{"suite": suite.name} | row for suite, row in matches]))
    elif len(matches) == 1:
        click.echo(explanation(*matches[0]))
    else:
        click.echo(printable(f"{task_id} is in {len(matches)} places; choose one:"))
        for suite, row in matches:
            choice = f"--suite {suite.name}" + (
                f" --case {row['case_id']}" if "case_id" in row else ""
            )
            click.echo(
                printable(
                    f"  {choice}  ({row['sufficiency_failure_kind'] or row['sufficiency_status']})"
                )
            )
    return 0
