from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, Literal

import click
import msgspec

from navfit_core.base.text import printable
from navfit_core.cli.shared import json_option, progress_bar, with_baseline, with_project
from navfit_core.engine.workers import Workers
from navfit_core.model.report import SuiteReport
from navfit_core.results.report import Report
from navfit_core.run import diagnosis
from navfit_core.run.explain import earlier_ranks, explanation, find_task
from navfit_core.run.project import Project
from navfit_core.run.side_by_side import can_stand_together, side_by_side

_ROW_FILES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".gz")


def _files_alone(command: Callable[..., int]) -> Callable[..., int]:
    """With no task, the first argument is the first of the files."""

    @wraps(command)
    def sorted_out(task_id: str | None, files: tuple[str, ...], **options: Any) -> int:
        if task_id is not None and not options["config"] and _is_input(task_id, files):
            return command(task_id=None, files=(task_id, *files), **options)
        return command(task_id=task_id, files=files, **options)

    return sorted_out


def _is_input(first: str, others: Sequence[str]) -> bool:
    if len(others) > 1:
        return False
    path = Path(first)
    if not others and Path("navfit.toml").is_file():  # a task may be named after a source file
        return path.suffix in _ROW_FILES and ("*" in first or path.is_file())
    return not others or first == "-" or "*" in first or path.is_file()


@click.command("explain", short_help="Show why a suite, or one task, fell short.")
@click.argument("task_id", required=False)
@_files_alone
@with_project(files=True)
@with_baseline
@click.option("--case", metavar="CASE_ID", help="Only the task in this case.")
@json_option
def command(
    project: Project,
    suites: Sequence[str],
    baseline: str | Literal[False] | None,
    task_id: str | None,
    case: str | None,
    as_json: bool,
) -> int:
    """Why each suite fell short, by cause; or why one task got its verdict.

    A task comes with its evidence and the baseline's ranks, or in several suites side by side.
    Where its id is a hash, the start of that or some words of its prompt name it too.
    """
    if task_id is None and (case or baseline):
        raise click.UsageError("--case and --baseline go with TASK_ID")
    with progress_bar() as progress:
        report = project.run(
            names=suites,
            baseline=False if task_id is None else baseline,
            workers=Workers(jobs=None, progress=progress),
            reuse_capture=True,
        )
    if task_id is None:
        _explain_suites(report.suites, as_json)
    else:
        _explain_task(report, task_id, case, as_json)
    return 0


def _warn_of_captures(suites: Sequence[SuiteReport], said: Sequence[str] = ()) -> None:
    for suite in {suite.name: suite for suite in suites if suite.packets == "live"}.values():
        for warning in suite.warnings:  # such as the age of the capture
            if warning not in said:
                click.echo(printable(f"warning: {suite.name}: {warning}"), err=True)


def _explain_suites(suites: Sequence[SuiteReport], as_json: bool) -> None:
    found = [(suite, diagnosis.diagnosis_of(suite)) for suite in suites]
    _warn_of_captures(suites, [note for _, each in found for note in each.notes])
    if as_json:
        click.echo(msgspec.json.encode([diagnosis.as_json(*each) for each in found]))
    else:
        click.echo("\n\n".join(diagnosis.in_words(*each) for each in found))


def _explain_task(report: Report, task_id: str, case: str | None, as_json: bool) -> None:
    matches = find_task(report, task_id, case)
    _warn_of_captures([suite for suite, _ in matches])
    if as_json:
        rows = [{"suite": suite.name} | row for suite, row in matches]
        for row, match in zip(rows, matches, strict=True):
            if ranks := earlier_ranks(*match):
                row["baseline_ranks"] = ranks
        click.echo(msgspec.json.encode(rows))
    elif len(matches) == 1:
        click.echo(explanation(*matches[0]))
    elif can_stand_together(matches):
        click.echo(side_by_side(matches))
    else:
        click.echo(printable(f"{task_id} is in {len(matches)} places; choose one:"))
        for suite, task in matches:
            choice = f"--suite {suite.name}"
            choice += f" --case {task['case_id']}" if "case_id" in task else ""
            kind = task["sufficiency_failure_kind"] or task.sufficiency_status
            click.echo(printable(f"  {choice}  ({kind})"))
