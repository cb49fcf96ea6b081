"""The repository that a folder is in."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple


def _git(folder: Path, *arguments: str) -> bytes | None:
    """What the command printed, or None if it failed."""
    import subprocess

    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, capture_output=True, timeout=60
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout


def git_state(folder: Path) -> dict[str, Any] | None:
    """`{commit, dirty}`, or None where there is no commit."""
    # Untracked files do not count, or writing the report would make the next one dirty.
    status = _git(folder, "status", "--porcelain=v2", "--branch", "--untracked-files=no")
    lines = (status or b"").decode(errors="replace").splitlines()
    if not lines or lines[0].endswith("(initial)"):
        return None
    return {"commit": lines[0].split()[-1], "dirty": any(line[0] != "#" for line in lines)}


def committed_file(folder: Path, revision: str, name: str) -> bytes | None:
    """A file of the folder as it was at a revision. Raises LookupError if there is no such one."""
    commit = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None:
        raise LookupError(revision)
    return _git(folder, "cat-file", "blob", f"{commit.decode().strip()}:./{name}")


class Version(NamedTuple):
    """A file as one commit left it."""

    commit: str
    date: str
    subject: str
    blob: str


def is_shallow(folder: Path) -> bool:
    return _git(folder, "rev-parse", "--is-shallow-repository") == b"true\n"


def file_versions(path: Path) -> list[Version] | None:
    """Oldest first, along HEAD's first parents and through renames. None outside a repository."""
    if _git(path.parent, "rev-parse", "--git-dir") is None:
        return None
    log = _git(
        path.parent,
        *("log", "--follow", "--first-parent", "-m", "--root", "--raw", "--no-abbrev"),
        *("--no-color", "--no-show-signature", "--encoding=UTF-8", "--format=%x00%H %cI %s"),
        *("HEAD", "--", path.name),
    )
    versions = []
    for entry in (log or b"").decode(errors="replace").split("\0")[1:]:
        heading, _, change = entry.partition("\n")
        commit, date, subject = heading.split(" ", 2)
        if not change.strip():
            continue
        *_, blob, status = change.partition("\t")[0].split()
        if status != "D":
            versions.append(Version(commit, date, subject, blob))
        if status.startswith("C"):  # what came before is another file's
            break
    return versions[::-1]


def blobs(folder: Path, names: Sequence[str]) -> Iterator[bytes | None]:
    """The content of each, or None for one that git cannot give."""
    import subprocess
    import tempfile

    while names:  # git stops at a corrupt object, and is started again after it
        with tempfile.TemporaryFile() as asked:
            asked.write("\n".join([*names, ""]).encode())
            asked.seek(0)
            with subprocess.Popen(
                ["git", "cat-file", "--batch"],
                cwd=folder,
                stdin=asked,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as git:
                assert git.stdout
                done = 0
                for heading in git.stdout:
                    done += 1
                    size = heading.split()[-1]
                    yield git.stdout.read(int(size) + 1)[:-1] if size.isdigit() else None
        if done < len(names):
            yield None
        names = names[done + 1 :]
