"""The repository that a folder is in."""

import os
from pathlib import Path
from typing import Any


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
