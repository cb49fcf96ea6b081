"""Where a history's revisions come from: git, or files that are named."""

import datetime
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from navfit_core.base.errors import InputError, NavfitError, Origin, shown_path
from navfit_core.base.files import read_bytes
from navfit_core.base.git import blobs, file_versions, is_shallow
from navfit_core.history.states import BaselineReader, State, state_of
from navfit_core.plugins.registry import Registry
from navfit_core.results.stored import read_document, report_from
from navfit_core.run.baselines import accepted_in

UNCOMMITTED = "uncommitted"


@attrs.frozen(eq=False)
class Revision:
    name: str
    date: str | None
    subject: str
    states: list[State]


def committed(path: Path, task_id: str | None, warnings: list[str]) -> Iterator[Revision]:
    """The baseline at each commit that changed it, oldest first, and then as it is now."""
    reader, name = BaselineReader(task_id), shown_path(path)
    versions = file_versions(path)
    if not versions and not path.exists():
        raise InputError(
            f"{name}: there is none; run `navfit accept` and commit it, or name reports"
        )
    if versions is None:
        warnings.append(f"{name} is not in a git repository, so this is only its present state")
    elif not versions:
        warnings.append(f"{name} has not been committed, so this is only its present state")
    elif is_shallow(path.parent):
        warnings.append(
            "this is a shallow clone, so earlier revisions may be missing; "
            "`git fetch --unshallow` gets them"
        )
    text = None
    contents = blobs(path.parent, [version.blob for version in versions or ()])
    for version, text in zip(versions or (), contents, strict=False):
        origin = Origin(f"{version.commit[:8]}:{path.name}")
        try:
            if text is None:
                raise origin.error("cannot be read from git")
            states = reader.read(text, origin)
        except InputError as error:
            warnings.append(_left_out(error))
            continue
        yield Revision(version.commit, version.date, version.subject, states)
    if path.exists() and (now := read_bytes(path)).splitlines() != (text or b"").splitlines():
        changed = datetime.datetime.fromtimestamp(path.stat().st_mtime).astimezone()
        try:
            states = reader.read(now, Origin(str(path)))
        except InputError as error:
            warnings.append(_left_out(error))
            return
        yield Revision(UNCOMMITTED, changed.isoformat(timespec="seconds"), "", states)


def stored(
    paths: Sequence[Path], registry: Registry, task_id: str | None, warnings: list[str]
) -> list[Revision]:
    """Reports, by the time at which each was made. Among baselines, the order given stands."""
    revisions = []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise InputError(f"{path}: no such file")
        try:
            revisions.append(_stored(path, registry, task_id))
        except NavfitError as error:
            warnings.append(_left_out(error))
    if all(revision.date for revision in revisions):
        revisions.sort(key=lambda revision: revision.date or "")
    return revisions


def _stored(path: Path, registry: Registry, task_id: str | None) -> Revision:
    if (accepted := accepted_in(path)) is not None:
        suites, date = [each.suite() for each in accepted.values()], None
    else:
        report = report_from(read_document(path), registry)
        suites, date = list(report.suites), report.provenance.get("created_at")
    if any(suite.partial for suite in suites):
        raise InputError(f"{path}: is a partial run")
    states = [
        state_of(suite, task_id)
        for suite in suites
        if len(suite.tasks) and "case_id" not in suite.tasks[0]
    ]
    return Revision(str(path), date if isinstance(date, str) else None, "", states)


def _left_out(error: NavfitError) -> str:
    """Without the error's remedy, since the past cannot be mended."""
    return f"{str(error).splitlines()[0].partition('; ')[0]}; it is left out"
