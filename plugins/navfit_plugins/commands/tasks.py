"""`navfit tasks --from-git`: starter tasks from a repository's history."""

import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import attrs
import click

from navfit_core import InputError
from navfit_core.kit import atomic_write, counted, printable

# With -z, every field ends in NUL. An empty field cannot be a path, so it marks a commit's start.
_LOG = (
    *("log", "-z", "--format=%x00%H%x00%P%x00%s", "--name-status", "--find-renames", "--root"),
    *("--topo-order", "--no-relative", "--no-show-signature", "--encoding=UTF-8", "HEAD", "--"),
)


@attrs.frozen
class Commit:
    id: str
    parent_count: int
    subject: str
    changes: list[tuple[str, str, str]] = attrs.Factory(list)
    """Git's status letter, the path before and the path after."""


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
def command(repository: Path, output: Path | None, limit: int, max_files: int) -> int:
    """Write starter tasks from git history, newest first, as JSON Lines.

    The prompt is a commit's subject, and the expected ids are its files that still exist.
    """
    if output and output.is_file():
        raise InputError(f"{output}: exists already; remove it, or name another file")
    tasks, skipped = _tasks(repository, limit, max_files)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in sorted(skipped.items()))
    passed_over = f"; commits skipped: {reasons}" if reasons else ""
    if not tasks:
        raise InputError(f"{repository}: no commit makes a task{passed_over}")
    data = "".join(json.dumps(task, ensure_ascii=False) + "\n" for task in tasks).encode()
    if output:
        with atomic_write(output) as file:
            file.write(data)
    else:
        click.echo(data, nl=False)
    where = f" in {output}" if output else ""
    click.echo(printable(f"{counted(len(tasks), 'task')}{where}{passed_over}"), err=True)
    return 0


def _tasks(folder: Path, limit: int, max_files: int) -> tuple[list[dict[str, Any]], Counter[str]]:
    facts = b"".join(_git(folder, "rev-parse", "--is-shallow-repository", "--show-prefix"))
    shallow, _, prefix = os.fsdecode(facts).removesuffix("\n").partition("\n")
    today = _files(folder, prefix)
    tasks: list[dict[str, Any]] = []
    skipped: Counter[str] = Counter()
    with closing(_git(folder, *_LOG)) as log:
        for commit in _commits(log):
            expected = sorted({today[path] for _, _, path in commit.changes if path in today})
            if commit.parent_count > 1:
                skipped["merging branches"] += 1
            elif not commit.parent_count and shallow == "true":
                skipped["at the edge of a shallow clone"] += 1
            elif len(commit.changes) > max_files:
                skipped[f"changing over {counted(max_files, 'file')} (--max-files)"] += 1
            elif not expected or not commit.subject:
                skipped["with no file left" if commit.subject else "with no subject"] += 1
            else:
                task = {"task_id": commit.id[:12], "task_prompt": commit.subject}
                tasks.append(task | {"expected_artifacts": expected})
            if len(tasks) == limit:
                break
            _step_back(today, commit)
    return tasks, skipped


def _files(folder: Path, prefix: str) -> dict[str, str]:
    """The id of each file at HEAD, by its path from the repository's top."""
    entries = (field.partition(b"\t") for field in _git(folder, "ls-tree", "-rz", "HEAD"))
    names = [os.fsdecode(name) for about, _, name in entries if b" blob " in about]
    # Neither a name that is not UTF-8 nor a bare * can be an expected id.
    return {prefix + n: n for n in names if n.encode(errors="replace").decode() == n != "*"}


def _step_back(today: dict[str, str], commit: Commit) -> None:
    """Makes `today` hold the paths that its files had before the commit."""
    renames = [(old, new) for status, old, new in commit.changes if status == "R"]
    today.update({old: today.pop(new) for old, new in renames if new in today})


def _commits(fields: Iterator[bytes]) -> Iterator[Commit]:
    commit = None
    for field in fields:
        if status := field.strip().decode()[:1]:
            old = os.fsdecode(next(fields))
            new = os.fsdecode(next(fields)) if status in "RC" else old
            assert commit
            commit.changes.append((status, old, new))
            continue
        if commit:
            yield commit
        id_, parents, subject = (next(fields).decode(errors="replace") for _ in range(3))
        commit = Commit(id_, len(parents.split()), subject.strip())
    if commit:
        yield commit


def _git(folder: Path, *arguments: str) -> Generator[bytes, None, None]:
    """The NUL-separated fields of git's output. A long history is read only as far as needed."""
    with tempfile.TemporaryFile() as errors:
        try:
            argv = ["git", "-C", str(folder), *arguments]
            git = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=errors)
        except FileNotFoundError:
            raise InputError("--from-git needs git; install it") from None
        with git:
            assert git.stdout
            rest = b""
            while chunk := os.read(git.stdout.fileno(), 1 << 16):
                *fields, rest = (rest + chunk).split(b"\0")
                yield from fields
        if git.returncode:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip().partition("\n")[0]
            raise InputError(f"{folder}: expected a git repository with commits; git says: {said}")
        if rest:
            yield rest
