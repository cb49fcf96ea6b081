from collections.abc import Sequence

import click

from navfit_core.base.errors import shown_path
from navfit_core.base.text import counted, printable
from navfit_core.cli.shared import progress_bar, with_project
from navfit_core.engine.workers import Workers
from navfit_core.gate.ledger import entries_for, write_ledger
from navfit_core.run.project import Project


@click.command("accept", short_help="Write today's debt to the ledger.")
@with_project()
def command(project: Project, suites: Sequence[str]) -> int:
    """Write today's debt to the ledger, so that only new debt fails a run."""
    assert project.ledger_path
    old = project.ledger() or {}
    with progress_bar() as progress:
        workers = Workers(jobs=None, progress=progress)
        report = project.run(names=suites, workers=workers, reuse_capture=True)
    ran = {suite.name for suite in report.suites}
    # Another config in the folder may share the ledger, so other suites' entries stay.
    new = {key: entry for key, entry in old.items() if entry.suite not in ran}
    new |= {entry.key: entry for suite in report.suites for entry in entries_for(suite, old)}
    write_ledger(project.ledger_path, list(new.values()))
    changed = sum(old[key] != new[key] for key in old.keys() & new.keys())
    click.echo(
        f"{shown_path(project.ledger_path)}: {counted(len(new), 'debt')} accepted "
        f"({len(new.keys() - old.keys()):,} new, {changed:,} changed, "
        f"{len(old.keys() - new.keys()):,} removed)"
    )
    for entry in new.values():
        if entry.expired:
            click.echo(
                printable(f"warning: {entry.debt_id} expired on {entry.expires}, and still fails"),
                err=True,
            )
    for suite in report.suites:
        if suite.scoring.judgements:
            advice = "relevance judgements have no debt; gate them with a --baseline or a bound"
            click.echo(printable(f"warning: {suite.name}: {advice}"), err=True)
        for check in suite.checks:
            if check.passed is False and check.name != "tasks":
                click.echo(
                    printable(f"warning: {suite.name}: no ledger excuses this: {check.message}"),
                    err=True,
                )
    return 0
