import shutil
import textwrap
from collections.abc import Iterator, Sequence
from unicodedata import normalize

import click
import msgspec

from navfit_core.base.errors import InputError
from navfit_core.base.text import listed, printable, shown_number
from navfit_core.cli.shared import json_option, progress_bar, with_project
from navfit_core.engine.workers import Workers
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Row
from navfit_core.results.report import Report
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
    task_id = normalize("NFC", task_id)
    matches = [
        (suite, row)
        for suite in report.suites
        for row in suite.tasks
        if row["task_id"] == task_id and case in (None, row.get("case_id"))
    ]
    if not matches:
        raise _no_such_task(task_id, case, report)
    for suite in {suite.name: suite for suite, _ in matches if suite.packets == "live"}.values():
        for warning in suite.warnings:  # such as the age of the capture
            click.echo(printable(f"warning: {suite.name}: {warning}"), err=True)
    if as_json:
        click.echo(msgspec.json.encode([{"suite": suite.name} | row for suite, row in matches]))
    elif len(matches) == 1:
        _print(*matches[0])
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


def _no_such_task(task_id: str, case: str | None, report: Report) -> InputError:
    import difflib
    from itertools import islice

    ids = {row["task_id"] for suite in report.suites for row in islice(suite.tasks, 20_000)}
    near = difflib.get_close_matches(task_id, ids) or sorted(ids)
    return InputError(
        f"no task {task_id!r}{f' in case {case!r}' if case else ''}; try {listed(near)}"
    )


def _print(suite: SuiteReport, row: Row) -> None:
    case = f", case {row['case_id']}" if "case_id" in row else ""
    click.echo(printable(f"{row['task_id']}  (suite {suite.name}{case})"))
    lines = list(_lines(suite, row))
    indent = max(len(heading) for heading, _ in lines) + 4
    width = max(shutil.get_terminal_size((100, 24)).columns, indent + 40)
    for heading, text in lines:
        wrapped = textwrap.wrap(
            printable(text), width - indent, break_long_words=False, break_on_hyphens=False
        )
        click.echo(f"  {printable(heading)}".ljust(indent) + f"\n{'':{indent}}".join(wrapped))


def _lines(suite: SuiteReport, row: Row) -> Iterator[tuple[str, str]]:
    for axis in ("sufficiency", "latency"):
        yield axis, row[f"{axis}_status"]
        for finding in row["findings"]:
            if finding["axis"] == axis:
                yield "", f"{finding['kind']}: {finding['message']}"
    if suite.scoring.judgements and row["sufficiency_status"] != "pass":
        yield "note", "under relevance judgements, a missing id alone fails no run"
    if row.get("repeat_count", 1) > 1:
        yield "repeats", f"{row['repeat_pass_count']} of {row['repeat_count']} were sufficient"
    if hint := suite.view.hint(row):
        yield "hint", hint
    yield from suite.view.explain(row)
    measures = dict.fromkeys(figure.measure for figure in suite.scoring.figures)
    yield "measures", ", ".join(f"{name} {shown_number(row.get(name))}" for name in measures)
