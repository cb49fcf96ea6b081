"""Which commits make tasks, and which of their files are expected."""

import re
from collections import Counter
from contextlib import closing
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

import attrs

from navfit_core.kit import counted
from navfit_plugins.commands.tasks.history import Commit, history

_BOT = re.compile(
    r"\[bot\]|(^|[-_. ])(ro)?bot(@|$)|^(dependabot|renovate|pre-commit-ci|github[- ]actions)\b",
    re.IGNORECASE,
)
_CHANGELOG = re.compile(
    r"(^|/)(change-?log|changes|history|news|release[-_]?notes|whats-?new)"
    r"([-_.]v?\d[\d.x]*)?(\.(md|rst|txt|adoc|markdown))?$"
    r"|(^|/)(changelogs?|changelog\.d|changes|\.changeset|news\.d|newsfragments|release[-_]?notes)"
    r"/.*\.(md|rst|txt|ya?ml)$|(^|/)(changelog\.d|newsfragments)/",
    re.IGNORECASE,
)
_LOCK_FILE = re.compile(
    r"(\.lock|\.lockb|\.lockfile|[-.]lock\.(json|ya?ml|hcl))$"
    r"|(^|/)(go\.sum|npm-shrinkwrap\.json|Package\.resolved|pylock\.(\w+\.)?toml)$"
)


@attrs.frozen
class Rules:
    limit: int
    max_files: int
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    since: date | None


@attrs.frozen
class Chosen:
    tasks: list[dict[str, Any]]
    skipped: Counter[str]
    """Commits, by the reason."""
    dropped: Counter[str]
    """Changes to files that are not expected, by the reason."""


def choose(folder: Path, rules: Rules) -> Chosen:
    tasks: dict[str, dict[str, Any]] = {}
    prompts: set[str] = set()
    skipped: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    with closing(history(folder, rules.since)) as commits:
        for commit, files in commits:
            if reason := _why_skipped(commit, files, rules):
                skipped[reason] += 1
                continue
            reasons = {file: _why_dropped(file, rules) for file in files}
            dropped.update(filter(None, reasons.values()))
            expected = [file for file in files if not reasons[file]]
            prompt = " ".join(commit.subject.casefold().split()).rstrip(".")
            if not expected:
                skipped["with no file left"] += 1
            elif prompt in prompts:
                # One prompt with two answers has none, so the first goes too.
                skipped["with a repeated subject"] += 2 if tasks.pop(prompt, None) else 1
            else:
                prompts.add(prompt)
                tasks[prompt] = _task(commit, expected)
            if len(tasks) == rules.limit:
                break
    return Chosen(list(tasks.values()), skipped, dropped)


def _why_skipped(commit: Commit, files: list[str], rules: Rules) -> str | None:
    if len(commit.parents) > 1:
        return "merging branches"
    if commit.is_shallow_edge:
        return "at the edge of a shallow clone"
    if _BOT.search(commit.author) or _BOT.search(commit.email):
        return "by a bot"
    if len(commit.changes) > rules.max_files:
        return f"changing over {counted(rules.max_files, 'file')} (--max-files)"
    if not commit.subject:
        return "with no subject"
    return None if files else "with no file left"


def _why_dropped(file: str, rules: Rules) -> str | None:
    including = [glob for glob in rules.include if _matches(file, glob)]
    if rules.include and not including:
        return "outside --include"
    if any(_matches(file, glob) for glob in rules.exclude):
        return "under --exclude"
    if file.endswith("*"):
        return "ending in *, which would be read as a prefix"
    for kind, reason in ((_CHANGELOG, "in changelogs"), (_LOCK_FILE, "in lock files")):
        asked_for = any(kind.search(glob.rstrip("*.")) for glob in including)
        if kind.search(file) and not asked_for:
            return reason
    return None


def _matches(file: str, glob: str) -> bool:
    """As in .gitignore, a folder stands for its files, and a bare name may be at any depth."""
    glob = glob.removeprefix("./").rstrip("/")
    path = PurePosixPath(file)
    if "/" not in glob:
        return any(fnmatchcase(part, glob) for part in path.parts)
    # A star crosses folders here, so `**/` has only to allow for none.
    globs = {glob.lstrip("/"), glob.lstrip("/").replace("**/", "")}
    return any(fnmatchcase(str(each), g) for each in (path, *path.parents[:-1]) for g in globs)


def _task(commit: Commit, expected: list[str]) -> dict[str, Any]:
    ((folder, _),) = Counter(str(PurePosixPath(file).parent) for file in expected).most_common(1)
    return {
        "task_id": commit.id[:12],
        "task_prompt": commit.subject,
        "expected_artifacts": expected,
        "meta": {"folder": folder, "date": commit.day.isoformat()},
    }
