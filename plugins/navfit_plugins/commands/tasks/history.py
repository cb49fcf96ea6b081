"""A repository's commits, each with today's names for the files that it changed."""

import os
import subprocess
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import attrs

from navfit_core import InputError

_CHANGES = ("-z", "--name-status", "--find-renames", "--no-relative")
# With -z, every field ends in NUL. An empty field cannot be a path, so it marks a commit's start.
_LOG = (
    *("log", "--format=%x00%H%x00%P%x00%ct%x00%an%x00%ae%x00%s", *_CHANGES, "--root"),
    *("--date-order", "--no-show-signature", "--encoding=UTF-8"),
)

Change = tuple[str, str, str]
"""Git's status letter, the path before and the path after."""
Fates = dict[str, str | None]
"""For the paths of some commit that hold another file than at HEAD: that file's id, if it lives."""


@attrs.frozen
class Commit:
    id: str
    parents: list[str]
    day: date
    """When it was committed, in UTC."""
    author: str
    email: str
    subject: str
    is_shallow_edge: bool
    """Its parents were not fetched, so it seems to add every file."""
    changes: list[Change] = attrs.Factory(list)


def history(folder: Path, since: date | None) -> Generator[tuple[Commit, list[str]], None, None]:
    """Newest first. Each line of descent has its own names, since a rename is on one only."""
    facts = b"".join(git_fields(folder, "rev-parse", "--is-shallow-repository", "--show-prefix"))
    shallow, _, prefix = os.fsdecode(facts).removesuffix("\n").partition("\n")
    today = _files(folder, prefix)
    period = [f"--since={since}T00:00:00Z"] if since else []
    waiting: dict[str, Fates] = {}
    with closing(git_fields(folder, *_LOG, *period, "HEAD", "--")) as log:
        for commit in _commits(log, shallow == "true"):
            fates = waiting.pop(commit.id, {})
            kept = (path for status, _, path in commit.changes if status != "D")
            yield commit, sorted({id_ for p in kept if (id_ := fates.get(p, today.get(p)))})
            for parent in commit.parents:
                if len(commit.parents) == 1:
                    _step_back(earlier := fates, commit.changes, today)
                else:
                    _step_back(earlier := dict(fates), _diff(folder, parent, commit.id), today)
                known = waiting.setdefault(parent, earlier)
                if known is not earlier:
                    known.update({p: id_ for p, id_ in earlier.items() if not known.get(p)})


def changes_back(folder: Path) -> Iterator[list[Change]]:
    """What is staged, and then each commit's changes, newest first."""
    # Git gives up on edited files in a large move, unless its limit is lifted.
    staged = git_fields(folder, "diff-index", "--cached", *_CHANGES, "-l0", "HEAD", "--")
    yield [_change(status.decode()[:1], staged) for status in staged]
    log = git_fields(folder, *_LOG, "-l0", "--diff-filter=RD", "HEAD", "--")
    yield from (commit.changes for commit in _commits(log, False))


def _files(folder: Path, prefix: str) -> dict[str, str]:
    """The id of each file at HEAD, by its path from the repository's top."""
    entries = (field.partition(b"\t") for field in git_fields(folder, "ls-tree", "-rz", "HEAD"))
    names = [os.fsdecode(name) for about, _, name in entries if b" blob " in about]
    # A name that is not UTF-8 cannot be an id.
    return {prefix + n: n for n in names if n.encode(errors="replace").decode() == n}


def _step_back(fates: Fates, changes: list[Change], today: dict[str, str]) -> None:
    """Makes `fates` hold for the commit before the changes."""
    moved = {old: fates.get(new, today.get(new)) for status, old, new in changes if status == "R"}
    # Whatever had a new file's path earlier on was another file.
    fates.update({new: None for status, _, new in changes if status in "ARC"})
    fates.update(moved)


def _diff(folder: Path, parent: str, commit: str) -> list[Change]:
    fields = git_fields(folder, "diff-tree", "-r", *_CHANGES, parent, commit)
    return [_change(status.decode()[:1], fields) for status in fields]


def _change(status: str, fields: Iterator[bytes]) -> Change:
    old = os.fsdecode(next(fields))
    return status, old, os.fsdecode(next(fields)) if status in "RC" else old


def _commits(fields: Iterator[bytes], shallow: bool) -> Iterator[Commit]:
    commit = None
    for field in fields:
        if status := field.strip().decode()[:1]:
            assert commit
            commit.changes.append(_change(status, fields))
            continue
        if commit:
            yield commit
        id_, parents, time, author, email, subject = (
            next(fields).decode(errors="replace") for _ in range(6)
        )
        day = datetime.fromtimestamp(int(time or 0), UTC).date()
        is_edge = shallow and not parents
        commit = Commit(id_, parents.split(), day, author, email, subject.strip(), is_edge)
    if commit:
        yield commit


def git_fields(folder: Path, *arguments: str) -> Generator[bytes, None, None]:
    """The NUL-separated fields of git's output. A long history is read only as far as needed."""
    with tempfile.TemporaryFile() as errors:
        try:
            argv = ["git", "-C", str(folder), *arguments]
            git = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=errors)
        except FileNotFoundError:
            raise InputError("this needs git; install it") from None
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
