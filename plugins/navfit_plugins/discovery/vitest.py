"""The `vitest` loader: a catalog of behaviours, and Vitest's JSON report of their tests."""

import hashlib
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Literal

import attrs

from navfit_core import Batch, Trial
from navfit_core.kit import Notes, Problems, Source, json_digest, structure
from navfit_plugins.discovery.loader import (
    check_sides,
    config_folder,
    note_conditions,
    task_records,
)
from navfit_plugins.discovery.model import DiscoveryPacket, DiscoveryTask, Entry, Outcome
from navfit_plugins.inputs import peek, read_document
from navfit_plugins.shared import Flag

_OWN_KEY = re.compile(r'"(testResults|numTotalTestSuites)"\s*:')


@attrs.frozen(kw_only=True)
class _Assertion:
    open_keys: ClassVar[bool] = True
    name: str = attrs.field(metadata={"key": "fullName"})
    status: Literal["passed", "failed", "skipped", "pending", "todo", "disabled"]


@attrs.frozen(kw_only=True)
class _File:
    open_keys: ClassVar[bool] = True
    name: str
    status: Literal["passed", "failed"]
    assertions: tuple[_Assertion, ...] = attrs.field(metadata={"key": "assertionResults"})


@attrs.frozen(kw_only=True)
class _Report:
    open_keys: ClassVar[bool] = True
    success: Flag
    files: tuple[_File, ...] = attrs.field(metadata={"key": "testResults"})


def is_vitest(source: Source) -> bool:
    """By the report, or by the catalog where the report is absent or empty. No case has a layer."""
    if source.packets and _OWN_KEY.search(peek(source.packets[0], source)):
        return True
    head = peek(source.tasks[0], source) if source.tasks else ""
    return '"layer"' in head and '"entities"' not in head and '"caseId"' not in head


def vitest(source: Source, *, root: Path | None = None) -> Iterator[Batch]:
    """A catalog as `tasks`, and Vitest's JSON report as `packets`. Test files lie under `root`."""
    check_sides(source, "the catalog", "Vitest's JSON report")
    if source.repeats:
        problem = "does not apply to Vitest's report; remove it, and any [suite.runs]"
        raise source.origin.error(problem, "repeats")
    if not source.packets:
        raise source.origin.error("has no `packets`; give the file of `vitest --reporter=json`")
    document, origin = read_document(source.packets[0], source)
    report = structure(document, _Report, origin, show_values=False)
    root = root or config_folder(source)
    files: dict[str, list[_File]] = {}
    for file in report.files:
        files.setdefault(_relative(file.name, root), []).append(file)
    records, trials, problems = task_records(source), [], Problems()
    for row, place in records:
        with problems.gather():
            entry = structure(row, Entry, place)
            packet = None
            if entry.suite:
                chosen = files.get(_relative(entry.suite, root), [])
                packet = DiscoveryPacket(tests=_outcome(entry, chosen))
            trials.append(Trial(DiscoveryTask(entry=entry), packet, place))
    problems.check()
    catalog = json_digest([row for row, _ in records])
    notes = Notes(details={"catalogDigest": catalog, "success": report.success})
    if files and all(posixpath.isabs(name) or ":" in name for name in files):
        notes.warnings.append(
            "no test file of the report lies under the suite's `root`; "
            "set it to the folder in which Vitest ran"
        )
    note_conditions(source, notes, with_git=True)
    yield Batch(trials, notes=notes)


def _relative(name: str, root: Path) -> str:
    name = posixpath.normpath(name.replace("\\", "/"))
    # Vitest writes real paths, and the root may be named through a link.
    for folder in (root, root.resolve()):
        if name.startswith(prefix := folder.as_posix().rstrip("/") + "/"):
            return name.removeprefix(prefix)
    return name


def _outcome(entry: Entry, files: Sequence[_File]) -> Outcome:
    selectors = entry.assertions
    chosen = [
        each
        for file in files
        for each in file.assertions
        if not selectors or any(selector in each.name for selector in selectors)
    ]
    statuses = [each.status for each in chosen]
    passed, failed = statuses.count("passed"), statuses.count("failed")
    return Outcome(
        passed=passed,
        failed=failed,
        not_run=len(chosen) - passed - failed,
        broken_files=sum(file.status == "failed" and not file.assertions for file in files),
        unmatched_selectors=sum(not any(s in each.name for each in chosen) for s in selectors),
        name_digests=tuple(sorted(hashlib.sha256(a.name.encode()).hexdigest() for a in chosen)),
    )
