"""Agents' logs, sorted into the arms of an experiment by how they are named."""

import glob
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from navfit_plugins.commands.init.inputs import Input, names_of, together

Frame = tuple[str, str]
"""What a log's path has before its task's id, and after it."""


def arms(logs: Sequence[Input], task_ids: Collection[str]) -> list[tuple[str, dict[str, Any]]]:
    """The name and keys of each suite. Logs whose paths differ only in a task's id share one."""
    framed: dict[Frame | None, list[str]] = {}
    for path in dict.fromkeys(path for each in logs for path in _paths(each)):
        framed.setdefault(_frame(path, task_ids), []).append(path)
    frames = {frame: paths for frame, paths in framed.items() if frame}
    answered = {path[len(a) : len(path) - len(b)] for (a, b), of in frames.items() for path in of}
    # Names that also hold a date or a random part would make an arm of each log.
    fewest = max(len(answered) // 2 + 1, min(len(task_ids), 2))
    if None in framed or any(len(paths) < fewest for paths in frames.values()):
        keys = {"packets": together([each.pattern for each in logs])}
        patterns = {_pattern(frame, any_number=True) for frame in frames}
        if len(patterns) == 1 and (pattern := patterns.pop()):
            keys["task_id_pattern"] = pattern
        return [("agent", keys)]
    folders = [before.rpartition("/")[0] for before, _ in frames]
    apart = folders if len(set(folders)) == len(folders) else ["*".join(f) for f in frames]
    names = names_of(apart, ["agent"] * len(apart))
    return [(name, _keys(*arm)) for name, arm in zip(names, frames.items(), strict=True)]


def _paths(log: Input) -> list[str]:
    if Path(log.pattern).exists():
        return [log.pattern]
    return sorted(Path(hit).as_posix() for hit in glob.glob(log.pattern, recursive=True))  # noqa: PTH207


def _frame(path: str, task_ids: Collection[str]) -> Frame | None:
    """Around the longest id that stands as whole words, in the last name that holds one."""
    for part in reversed(list(re.finditer("[^/]+", path))):
        words = list(re.compile(r"[^\W_]+").finditer(path, *part.span()))
        spans = [(a.start(), b.end()) for n, a in enumerate(words) for b in words[n:]]
        if hits := [(start, end) for start, end in spans if path[start:end] in task_ids]:
            start, end = max(hits, key=lambda span: span[1] - span[0])
            return path[:start], path[end:]
    return None


def _keys(frame: Frame, paths: list[str]) -> dict[str, Any]:
    before, after = frame
    keys = {"packets": together(paths, f"{glob.escape(before)}*{glob.escape(after)}")}
    pattern = _pattern(frame, any_number=False)
    return keys | {"task_id_pattern": pattern} if pattern else keys


def _pattern(frame: Frame, *, any_number: bool) -> str | None:
    """With `any_number`, a word that holds a digit stands for every word."""
    before, after = frame
    if "/" not in after:  # the id is in the stem, which the loader tries first
        before, after = before.rpartition("/")[2], Path(f"x{after}".removesuffix(".gz")).stem[1:]
    if not before and not after:
        return None
    before, after = (re.escape(text).replace(r"\-", "-") for text in (before, after))
    pattern = f"^{before}(.+){after}$"
    return re.sub(r"[A-Za-z\d]*\d[A-Za-z\d]*", "[A-Za-z0-9]+", pattern) if any_number else pattern
