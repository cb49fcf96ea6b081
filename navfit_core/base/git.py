"""The state of the repository that a folder is in."""

import os
from pathlib import Path
from typing import Any


def git_state(folder: Path) -> dict[str, Any] | None:
    """`{commit, dirty}`, or None where there is no commit."""
    import subprocess

    # Untracked files do not count, or writing the report would make the next one dirty.
    command = ["git", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    lines = done.stdout.decode(errors="replace").splitlines()
    if done.returncode or not lines or lines[0].endswith("(initial)"):
        return None
    return {"commit": lines[0].split()[-1], "dirty": any(line[0] != "#" for line in lines)}
