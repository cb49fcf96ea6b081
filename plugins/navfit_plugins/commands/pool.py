"""`navfit pool`: the results that have no label, as a sheet to grade."""

from collections.abc import Sequence
from pathlib import Path

import click

from navfit_core import Harness
from navfit_core.kit import counted, printable


@click.command("pool")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@click.option(
    "--tasks", metavar="LABELS", help="The tasks with their labels, such as a qrels file."
)
@click.option("-c", "--config", type=Path, help="Pool its suites' results.  [default: navfit.toml]")
@click.option("-s", "--suite", "suites", multiple=True, metavar="NAME", help="Only this suite.")
@click.option(
    "--depth",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="How far down each ranking to go.",
)
@click.option(
    "-o",
    "--out",
    type=Path,
    default="pool.csv",
    show_default=True,
    help="The sheet. One that exists keeps all that it has.",
)
@click.option("--no-exec", is_flag=True, help="Refuse live routers and local plugin files.")
def command(
    runs: Sequence[str],
    tasks: str | None,
    config: Path | None,
    suites: Sequence[str],
    depth: int,
    out: Path,
    no_exec: bool,
) -> int:
    """Write the results that have no label as a sheet to grade, in random order.

    Fill in `grade` from the top, and stop when you like. `--labels`, or the suite key `labels`,
    then adds those grades to the tasks' own.
    """
    if bool(tasks) != bool(runs) or (tasks and (config or suites)):
        raise click.UsageError("give --tasks with one or more runs, or else a config")
    if out.suffix.lower() not in (".csv", ".tsv"):
        raise click.UsageError("--out must end in .csv or .tsv")
    from navfit_plugins.route import write_pool

    parts: list[tuple[Harness, str | None]]
    if runs:
        parts = [(Harness(tasks=tasks, packets=run), None) for run in runs]
    else:
        harness = Harness.from_config(config or "navfit.toml", no_exec=no_exec)
        parts = [(harness, suite) for suite in suites] or [(harness, None)]
    accepted = [each for harness, suite in parts for each in harness.accepted(suite=suite)]
    batches = (batch for harness, suite in parts for batch in harness.batches(suite=suite))
    pool = write_pool(batches, accepted, depth, out)
    rows = (
        f"{counted(pool.row_count, 'row')} ({pool.new_count:,} new, {pool.graded_count:,} graded)"
    )
    click.echo(printable(f"{out}: {rows}"))
    if pool.textless_count:
        lacking = counted(pool.textless_count, "new row")
        click.echo(f"warning: no text to show in {lacking}; give the suite a `corpus`", err=True)
    if pool.row_count > pool.graded_count:
        click.echo(
            "Fill in `grade` from the top and skip no row: 0 is not relevant, and 1 or more is.\n"
            + printable(f"Then compare again, with --labels {out}")
        )
    return 0
