"""Carries new names for ids through the task files, the baseline and the ledger.

A task file is edited as text, so that all else in it stays, whatever its format. An old name may
also stand in a prompt, a comment or a packet. So each place is first marked in a copy, and the
suite's own loader tells which of the marks are in something that a task asks.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import attrs
import msgspec

from navfit_core.base.errors import InputError, shown_path
from navfit_core.base.files import atomic_write, check_writable, read_bytes
from navfit_core.base.text import sniff_encoding
from navfit_core.engine.suite import score_suite
from navfit_core.gate.ledger import Entry, ledger_text
from navfit_core.model.renaming import Renaming
from navfit_core.plugins.config import BASELINE_NAME, LEDGER_NAME, load_config
from navfit_core.plugins.plan import Plan
from navfit_core.run.accept import locked
from navfit_core.run.baselines import accepted_in
from navfit_core.run.project import Project

_MARK = re.compile(r"navfitmark(\d+)x")

Key = tuple[str, str]
"""A suite, and a task's id."""


@attrs.frozen
class _Task:
    identity: str
    asks: list[str]


@attrs.frozen
class _Names:
    """Old names and their new ones, as they are found in a text."""

    new: Mapping[str, str]
    pattern: re.Pattern[str]

    @classmethod
    def of(cls, new: Mapping[str, str]) -> "_Names":
        """A name is found whole, but may have `./` before it and a line or a symbol after."""
        olds = "|".join(map(re.escape, sorted(new, key=len, reverse=True))) or "(?!)"
        return cls(new, re.compile(rf"(?<![\w./-])(\./)?({olds})(?![\w/*-]|\.\w)"))

    def in_text(self, text: str, prefix: Callable[[], str | None] = lambda: "") -> str:
        """`prefix` is asked at each name, for what to put before the new one; None leaves it."""

        def replace(hit: re.Match[str]) -> str:
            before = prefix()
            return hit[0] if before is None else f"{hit[1] or ''}{before}{self.new[hit[2]]}"

        return self.pattern.sub(replace, text)


def rename_ids(config: Path, moved: Mapping[str, str], *, dry_run: bool) -> Renaming:
    project = Project.open(load_config(config))
    folder, plans = project.config.folder, project.plans()
    if (folder / BASELINE_NAME).exists():  # a damaged one is told before anything is written
        accepted_in(folder / BASELINE_NAME, expected=True)
    before = _tasks(plans, {})
    asked = "\n".join({name for task in before.values() for name in task.asks})
    wanted = _Names.of({old: new for old, new in moved.items() if old in asked})
    edits = _edited_files(plans, wanted) if wanted.new else {}
    try:
        after = _tasks(plans, edits) if edits else before
    except InputError as error:
        raise InputError(
            *error.problems,
            "that would be so with the new ids, so nothing was changed; edit those tasks by hand, "
            "and run this again",
        ) from None
    _check(before, after, wanted)
    with locked(folder):
        # The stored files may be behind tasks that were mended by hand.
        stored = [folder / BASELINE_NAME, folder / LEDGER_NAME]
        text = b"".join(read_bytes(p) for p in stored if p.exists()).decode(errors="replace")
        names = _Names.of({old: new for old, new in moved.items() if old in text})
        edits |= _edited_baseline(folder / BASELINE_NAME, names, before, after)
        edits |= _edited_ledger(project, names, after)
        for path in () if dry_run else edits:
            check_writable(path)
        for path, data in () if dry_run else edits.items():
            with atomic_write(path) as file:
                file.write(data)
    left = _uses(after, wanted)
    done = _uses(before, wanted) - left
    return Renaming(
        renamed={old: (moved[old], done[old]) for old in sorted(done)},
        left={old: (moved[old], left[old]) for old in sorted(left)},
        files=list(edits),
    )


def _uses(tasks: Mapping[Key, _Task], names: _Names) -> Counter[str]:
    """How many tasks ask for each old name. A task of several suites counts once."""
    uses = {
        (task_id, hit[2])
        for (_, task_id), task in tasks.items()
        for name in task.asks
        for hit in names.pattern.finditer(name)
    }
    return Counter(old for _, old in uses)


@contextmanager
def _copied(edits: Mapping[Path, bytes]) -> Iterator[dict[Path, Path]]:
    """An edited copy of each file. An error in a copy is told as the file's."""
    with tempfile.TemporaryDirectory(prefix="navfit-") as folder:
        copies = {path: Path(folder, str(n), path.name) for n, path in enumerate(edits)}
        for path, copy in copies.items():
            copy.parent.mkdir()
            copy.write_bytes(edits[path])
        try:
            yield copies
        except InputError as error:
            problems = list(error.problems)
            for path, copy in copies.items():
                problems = [each.replace(shown_path(copy), shown_path(path)) for each in problems]
            raise InputError(*problems) from None


def _tasks(plans: Sequence[Plan], edits: Mapping[Path, bytes]) -> dict[Key, _Task]:
    """As they would be with these edits. No router is asked, and planted cases are left out."""
    tasks = {}
    with _copied(edits) as copies:
        for plan in plans:
            source = attrs.evolve(
                plan.source,
                paths=tuple(copies.get(path, path) for path in plan.source.paths),
                tasks=tuple(copies.get(path, path) for path in plan.source.tasks),
            )
            plan = attrs.evolve(plan, source=source)
            for row in score_suite(plan, plan.load())[0].tasks:
                if "case_id" not in row:
                    asks = list(plan.rubric.family.asks(row))
                    tasks[plan.name, row["task_id"]] = _Task(row["task_digest"], asks)
    return tasks


def _edited_files(plans: Sequence[Plan], names: _Names) -> dict[Path, bytes]:
    texts, written = dict(_texts(plans)), _Names.of(dict(_spellings(names.new)))
    same = _Names({old: old for old in written.new}, written.pattern)
    numbers = count()
    marked = {
        path: same.in_text(text, lambda: f"navfitmark{next(numbers)}x").encode(encoding)
        for path, (text, encoding) in texts.items()
        if written.pattern.search(text)
    }
    asks = (name for task in _tasks(plans, marked).values() for name in task.asks)
    asked = {int(number) for name in asks for number in _MARK.findall(name)}
    numbers, edits = count(), {}
    for path in marked:
        text, encoding = texts[path]
        edited = written.in_text(text, lambda: "" if next(numbers) in asked else None)
        try:
            if edited != text:
                edits[path] = edited.encode(encoding)
        except UnicodeError:
            raise InputError(
                f"{shown_path(path)}: cannot hold a new name; save it as UTF-8"
            ) from None
    return edits


def _texts(plans: Sequence[Plan]) -> Iterator[tuple[Path, tuple[str, str]]]:
    """Each task file that is text, with the encoding that gives its bytes back."""
    for plan in plans:
        for path in filter(Path.is_file, (*plan.source.paths, *plan.source.tasks)):
            data = read_bytes(path)
            encoding = plan.source.encoding or sniff_encoding(data)
            with suppress(UnicodeError):
                text = data.decode(encoding)
                if "\0" not in text and text.encode(encoding) == data:
                    yield path, (text, encoding)


def _spellings(new: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """As JSON may write a name, and then as it is."""
    import json

    for old, now in new.items():
        escaped = json.dumps(old)[1:-1], json.dumps(now)[1:-1]
        yield escaped[0].replace("/", "\\/"), escaped[1].replace("/", "\\/")
        yield escaped
        yield old, now


def _words(name: str) -> tuple[str, ...]:
    """A family may make a name of several ids, in their sorted order."""
    return tuple(sorted(name.split(" ")))


def _check(before: Mapping[Key, _Task], after: Mapping[Key, _Task], names: _Names) -> None:
    """A new name may hold what its file would need to quote, such as a comma."""
    for key in before.keys() | after.keys():
        was, now = (
            {_words(names.in_text(name)) for name in tasks[key].asks} if key in tasks else None
            for tasks in (before, after)
        )
        if was != now:
            raise InputError(
                f"suite {key[0]!r}: task {key[1]!r} would be misread with its new ids, so nothing "
                "was changed; edit that task by hand, and run this again"
            )


def _renamer(names: _Names, task: _Task) -> Callable[[str], str]:
    """To the name that the task now asks for, if it does."""
    present = {_words(name): name for name in task.asks}
    return lambda name: present.get(_words(names.in_text(name)), name)


def _edited_baseline(
    path: Path, names: _Names, before: Mapping[Key, _Task], after: Mapping[Key, _Task]
) -> dict[Path, bytes]:
    lines = read_bytes(path).splitlines(keepends=True) if path.exists() else []
    edited = list(lines)
    for number, line in enumerate(lines):
        if b'"task_id"' not in line:
            continue
        row: dict[str, Any] = msgspec.json.decode(line)
        key = row["suite"], row.get("task_id", "")
        if key not in after or "case_id" in row:
            continue
        rename = _renamer(names, after[key])
        if row.get("task_digest") == before[key].identity:  # or an edit would go unseen
            row["task_digest"] = after[key].identity
        if "asks" in row:
            asks = {rename(name): rank for name, rank in row["asks"].items()}
            row["asks"] = dict(sorted(asks.items()))
        for finding in row.get("findings", ()):
            finding["missing"] = _renamed(finding["missing"], rename)
            if "hits" in finding:
                finding["hits"] = _renamed(finding["hits"], names.in_text)
        if row != msgspec.json.decode(line):
            edited[number] = msgspec.json.encode(row) + line[len(line.rstrip()) :]
    return {} if edited == lines else {path: b"".join(edited)}


def _renamed(items: Sequence[str], rename: Callable[[str], str]) -> list[str]:
    old, new = list(items), list(dict.fromkeys(map(rename, items)))
    return sorted(new) if old == sorted(old) else new


def _edited_ledger(
    project: Project, names: _Names, after: Mapping[Key, _Task]
) -> dict[Path, bytes]:
    def carried(entry: Entry) -> Entry:
        task = after.get((entry.suite, entry.debt_id.partition(":")[2]))
        if task is None:
            return entry
        rename = _renamer(names, task)
        return attrs.evolve(
            entry,
            missing={by: tuple(_renamed(ids, rename)) for by, ids in entry.missing.items()},
            hits={by: tuple(_renamed(ids, names.in_text)) for by, ids in entry.hits.items()},
            shares={rename(name): share for name, share in entry.shares.items()},
        )

    old, path = project.ledger() or {}, project.config.folder / LEDGER_NAME
    new = {key: carried(entry) for key, entry in old.items()}
    return {} if new == old else {path: ledger_text(path, new).encode()}
