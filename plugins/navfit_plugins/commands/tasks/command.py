"""`navfit tasks --from-git`: its options, and what it prints."""

import json
from collections import Counter
from datetime import datetime
from pathlib import Path

import click

from navfit_core import InputError
from navfit_core.kit import atomic_write, counted, printable


@click.command("tasks", short_help="Write starter tasks from git history.")
@click.option(
    "--from-git",
    "repository",
    type=Path,
    required=True,
    metavar="REPO",
    help="A repository, or a folder in one. Ids are relative to it.",
)
@click.option("-o", "--output", type=Path, help="A new file.  [default: standard output]")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True, help="Most tasks.")
@click.option(
    "--max-files",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    help="Skip a commit that changes more.",
)
@click.option("--include", multiple=True, metavar="GLOB", help="Expect only such files.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Never expect such files.")
@click.option(
    "--since",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Take no commit from before this day.",
)
def command(
    repository: Path,
    output: Path | None,
    limit: int,
    max_files: int,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    since: datetime | None,
) -> int:
    """Write starter tasks from git history, newest first, as JSON Lines.

    The prompt is a commit's subject, and the expected ids are its files that still exist. Bots'
    commits, repeated subjects, changelogs and lock files are left out.
    """
    from navfit_plugins.commands.tasks.choice import Rules, choose

    if output and output.is_file():
        raise InputError(f"{output}: exists already; remove it, or name another file")
    day = since.date() if since else None
    chosen = choose(repository, Rules(limit, max_files, include, exclude, day))
    left_out = _reasons("commits skipped", chosen.skipped)
    left_out += _reasons("files not expected", chosen.dropped)
    if not chosen.tasks:
        period = f" since {day}" if day else ""
        raise InputError(f"{repository}: no commit{period} makes a task{left_out}")
    data = "".join(json.dumps(task, ensure_ascii=False) + "\n" for task in chosen.tasks).encode()
    if output:
        with atomic_write(output) as file:
            file.write(data)
    else:
        click.echo(data, nl=False)
    where = f" in {output}" if output else ""
    click.echo(printable(f"{counted(len(chosen.tasks), 'task')}{where}{left_out}"), err=True)
    return 0


def _reasons(title: str, counts: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in sorted(counts.items()))
    return f"; {title}: {reasons}" if reasons else ""
