from collections import Counter
from collections.abc import Sequence

import click

from navfit_core.base.errors import shown_path
from navfit_core.base.text import counted, printable, shown_number
from navfit_core.cli.shared import progress_bar, with_project
from navfit_core.run.project import Project


@click.command("capture")
@with_project()
@click.option("--fresh", is_flag=True, help="Start again, and do not resume.")
def command(project: Project, suites: Sequence[str], fresh: bool) -> int:
    """Ask each live router, and record its packets to be scored later.

    An interrupted capture is resumed. A failed call is recorded too, so the exit status is 0
    unless the router answers nothing.
    """
    from navfit_core.live.capture import capture

    names = suites or [suite.keys.name for suite in project.config.suites if suite.keys.router]
    if not names:
        raise project.config.origin.error("no suite has a `router` to ask; add one")
    for plan in project.plans(names):
        with progress_bar() as progress:
            result = capture(plan, progress=progress, resume=not fresh)
        for warning in result.warnings:
            click.echo(printable(f"warning: {plan.name}: {warning}"), err=True)
        faults = Counter(entry.stamp.fault for entry in result.entries if entry.stamp.fault)
        parts = [f"{counted(len(result.entries), 'packet')} in {shown_path(result.path)}"]
        parts += [counted(count, fault) for fault, count in sorted(faults.items())]
        if result.startup_ms is not None:
            parts.append(f"start-up {shown_number(round(result.startup_ms))} ms")
        click.echo(printable(f"{plan.name}: {', '.join(parts)}"))
    return 0
