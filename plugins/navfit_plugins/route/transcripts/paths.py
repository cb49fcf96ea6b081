"""Paths in a log, as text: the machine that they name is not this one."""

import posixpath
import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_VERBATIM = re.compile(r"^[\\/]{2}[?.][\\/](?=[A-Za-z]:)")
_MOUNTED_DRIVE = re.compile(r"^(?:/mnt|/cygdrive)?/([A-Za-z])(?:/|$)")
_WORKTREE = re.compile(r"(^|/)\.claude/worktrees/[^/]+(?:/|$)")
_LONGEST = 4096

NOWHERE = "$"
"""A folder that the log does not reveal, as after `cd "$DIR"`."""


def is_windows(path: str) -> bool:
    return _DRIVE.match(path) is not None


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~/")) or is_windows(path)


def join(folder: str, path: str) -> str:
    if path.startswith("file://"):
        path = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(path.removeprefix("file://")))
    path = _VERBATIM.sub("", path)
    if is_windows(path) or is_windows(folder):
        path = _on_its_drive(path.replace("\\", "/"))
    if is_windows(path):
        path = path[0].upper() + path[1:]
    elif not is_absolute(path):
        if folder == NOWHERE:
            return NOWHERE
        path = posixpath.join(folder, path)
    path = posixpath.normpath(re.sub("^//+", "/", path))
    return path if len(path) <= _LONGEST else NOWHERE


def _on_its_drive(path: str) -> str:
    """Git Bash, Cygwin and WSL each have a name of their own for `C:/`."""
    return _MOUNTED_DRIVE.sub(lambda hit: f"{hit[1].upper()}:/", path)


def below(root: str | None, path: str) -> str:
    """The path from the root, if it is inside. An agent's worktree stands for its repository."""
    path = _WORKTREE.sub(r"\1", path) or "."
    if not root:
        return path
    root = _WORKTREE.sub(r"\1", root).removesuffix("/") + "/"
    if not is_windows(root) and not is_windows(path):
        return path.removeprefix(root) or "."
    root, whole = _on_its_drive(root), _on_its_drive(path)
    return (whole[len(root) :] or ".") if whole[: len(root)].lower() == root.lower() else path


def could_be(pattern: str, expected: str) -> bool:
    """Whether a path with wildcards could name this id, from whichever folder either begins."""
    if expected.endswith("*"):
        return "*" in pattern or expected[:-1].removeprefix("./") in pattern
    file = re.sub(r"(?<=..)[:#].*", "", join("", expected.replace("\\", "/")))
    parts = filter(None, reversed(pattern.lower().split("/")))
    pairs = zip(parts, reversed(file.lower().split("/")), strict=False)
    return all(part == name or fnmatchcase(name, part) for part, name in pairs)


def has_extension(path: str) -> bool:
    return re.search(r"[^/]\.(?=\w{0,3}[A-Za-z])\w{1,15}$", path[-20:]) is not None
