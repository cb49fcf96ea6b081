"""Where a repository's files went, for those whose old paths are now empty."""

import os
from pathlib import Path, PurePosixPath

from navfit_plugins.commands.tasks.history import Change, changes_back, git_fields


def moved_ids(folder: Path) -> dict[str, str]:
    """Today's id for each old one, and for each prefix such as `src/old/*` that moved whole.

    A path that holds a file again is left alone, since a task may mean either one.
    """
    prefix = os.fsdecode(b"".join(git_fields(folder, "rev-parse", "--show-prefix"))).rstrip("\n")
    today = {prefix + os.fsdecode(name) for name in git_fields(folder, "ls-files", "-z")}
    fates: dict[str, str | None] = {path: path for path in today}
    last: dict[str, str | None] = {}
    for changes in changes_back(folder):
        ends = _ends(changes, fates)
        fates.update(ends)
        last = ends | last
    moved = {
        old.removeprefix(prefix): new.removeprefix(prefix)
        for old, new in last.items()
        if new and old.startswith(prefix) and old not in today
    }
    return moved | _prefixes(moved, {path.removeprefix(prefix) for path in today})


def _ends(changes: list[Change], fates: dict[str, str | None]) -> dict[str, str | None]:
    """For each path that a commit emptied, where its file is today."""
    return {
        old: fates.get(new) if status == "R" else None
        for status, old, new in changes
        if status in "RD"
    }


def _prefixes(moved: dict[str, str], today: set[str]) -> dict[str, str]:
    living = {folder for path in today for folder in PurePosixPath(path).parents}
    targets: dict[PurePosixPath, set[str]] = {}
    for old, new in moved.items():
        for folder in set(PurePosixPath(old).parents) - living:
            if new.endswith(rest := old.removeprefix(str(folder))):
                targets.setdefault(folder, set()).add(new.removesuffix(rest))
    return {f"{old}/*": f"{min(new)}/*" for old, new in targets.items() if len(new) == 1}
