"""Makes a run the accepted state: the committed baseline, and the ledger."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs

from navfit_core.base.errors import InputError
from navfit_core.engine.workers import Workers
from navfit_core.gate.baseline import Accepted, accepted_of, write_accepted
from navfit_core.gate.compare import incomparable
from navfit_core.gate.ledger import Ledger, entries_for, write_ledger
from navfit_core.model.report import SuiteReport
from navfit_core.plugins.config import BASELINE_NAME, LEDGER_NAME
from navfit_core.results.columns import results_of
from navfit_core.run.baselines import (
    Baseline,
    accepted_in,
    decide_all,
    family_of,
    is_of,
    read_baseline,
)
from navfit_core.run.project import Project


@attrs.frozen(kw_only=True)
class Acceptance:
    """What `accept` did."""

    suites: list[SuiteReport]
    """Each against the state that it replaced. One with no task has left."""
    afresh: dict[str, list[str]]
    """By suite, why the earlier state could not be compared with it."""
    ledger_before: Ledger
    ledger: Ledger


def accept(project: Project, names: Sequence[str], workers: Workers) -> Acceptance:
    config, registry = project.config, project.registry
    baseline_path, plans = config.folder / BASELINE_NAME, project.plans(names)
    project.ledger()  # a damaged file must be told before the router is asked
    baseline = None
    if baseline_path.exists():
        baseline = read_baseline(baseline_path, config, plans, registry)
    scored = project.score(plans, workers=workers)
    for suite in scored:
        if results_of(suite).unanswered.all() and not suite.cases:
            raise InputError(
                f"suite {suite.name!r}: the router answered no task, so there is nothing to accept "
                f"({suite.tasks[0].reason})"
            )
    afresh = {}
    if baseline:
        for suite in scored:
            before = baseline.suites.get(suite.name)
            if before and (reasons := list(incomparable(before, suite))):
                afresh[suite.name] = reasons
        comparable = {name: each for name, each in baseline.suites.items() if name not in afresh}
        baseline = Baseline(comparable, baseline.unclaimed)
    suites = decide_all(scored, baseline, None, registry, whole=not names)
    fresh = [
        accepted_of(suite, family_of(suite, registry), Path(config.origin.file).name)
        for suite in scored
    ]
    renamed = {s.comparison.baseline: s.name for s in suites if s.comparison and len(s.tasks)}
    with locked(config.folder):
        # Read again: another `accept` may have written other suites meanwhile.
        stored = accepted_in(baseline_path, expected=True) if baseline_path.exists() else None
        replaced = {*renamed, *(suite.name for suite in scored)}
        if not names:
            replaced |= _dropped(stored or {}, project)
        kept = [each for each in (stored or {}).values() if each.name not in replaced]
        before_ledger = project.ledger() or {}
        notes = {(renamed.get(suite, suite), debt): e for (suite, debt), e in before_ledger.items()}
        ledger = {key: entry for key, entry in before_ledger.items() if entry.suite not in replaced}
        ledger |= {entry.key: entry for suite in scored for entry in entries_for(suite, notes)}
        write_ledger(config.folder / LEDGER_NAME, ledger)
        write_accepted(baseline_path, [*kept, *fresh])
    return Acceptance(suites=suites, afresh=afresh, ledger_before=before_ledger, ledger=ledger)


def _dropped(stored: dict[str, Accepted], project: Project) -> set[str]:
    known = {suite.keys.name for suite in project.config.suites}
    return {
        name for name, each in stored.items() if name not in known and is_of(each, project.config)
    }


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The lock is kept out of the folder, where it would show in `git status`."""
    from filelock import FileLock

    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]
    with FileLock(Path(tempfile.gettempdir(), f"navfit-{name}.lock"), mode=0o666):
        yield
