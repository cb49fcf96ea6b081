"""`navfit tasks`: its options, and what it prints."""

import json
from collections import Counter
from datetime import datetime
from pathlib import Path

import click

from navfit_core import InputError
from navfit_core.kit import atomic_write, counted, printable, rename_ids, shown_path


@click.command("tasks", short_help="Write starter tasks from git history, or follow its renames.")
@click.option(
    "--from-git",
    "repository",
    type=Path,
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
@click.option(
    "--follow-renames",
    "renamed_in",
    type=Path,
    metavar="REPO",
    help="Instead, give files that git renamed their new ids. Ids are relative to it.",
)
@click.option("--dry-run", is_flag=True, help="Show what --follow-renames would change.")
@click.option("-c", "--config", type=Path, help="For --follow-renames.  [default: navfit.toml]")
def command(
    repository: Path | None,
    output: Path | None,
    limit: int,
    max_files: int,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    since: datetime | None,
    renamed_in: Path | None,
    dry_run: bool,
    config: Path | None,
) -> int:
    """Write starter tasks from git history, newest first, as JSON Lines.

    The prompt is a commit's subject, and the expected ids are its files that still exist. Bots'
    commits, repeated subjects, changelogs and lock files are left out.

    --follow-renames edits the config's task files, its baseline and its ledger.
    """
    if renamed_in and (repository or output or include or exclude or since):
        raise click.UsageError("--follow-renames takes only --dry-run and --config")
    if renamed_in:
        return _follow(renamed_in, config or Path("navfit.toml"), dry_run)
    if not repository:
        raise click.UsageError("give --from-git REPO, or --follow-renames REPO")
    if dry_run or config:
        raise click.UsageError("--dry-run and --config go with --follow-renames")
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


def _follow(repository: Path, config: Path, dry_run: bool) -> int:
    from navfit_plugins.commands.tasks.renames import moved_ids

    done = rename_ids(config, moved_ids(repository), dry_run=dry_run)
    for old, (new, count) in done.renamed.items():
        click.echo(printable(f"{old} → {new}  ({counted(count, 'task')})"))
    for old, (new, count) in done.left.items():
        problem = f"{old} is now {new}, and is not plain text in a task file"
        click.echo(
            printable(f"warning: {problem}; edit {counted(count, 'task')} by hand"), err=True
        )
    if done.files:
        files = ", ".join(map(shown_path, done.files))
        click.echo(printable(f"{'Would change' if dry_run else 'Changed'} {files}"))
    elif not done.left:
        click.echo("No task names a file that git has seen renamed.")
    return 1 if done.left else 0


def _reasons(title: str, counts: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in sorted(counts.items()))
    return f"; {title}: {reasons}" if reasons else ""
