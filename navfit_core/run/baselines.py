"""Finds a run's baseline, and each suite's counterpart in it."""

from collections.abc import Collection, Sequence
from pathlib import Path

import attrs

from navfit_core.base.errors import InputError, Origin
from navfit_core.base.files import first_bytes
from navfit_core.base.git import committed_file
from navfit_core.engine.suite import score_suite
from navfit_core.gate.baseline import Accepted, is_baseline, read_accepted
from navfit_core.gate.ledger import Ledger
from navfit_core.gate.verdict import decide
from navfit_core.model.family import Family
from navfit_core.model.report import SuiteReport
from navfit_core.plugins.config import BASELINE_NAME, Config
from navfit_core.plugins.plan import Plan
from navfit_core.plugins.registry import Registry
from navfit_core.results.columns import no_results
from navfit_core.results.report import Report
from navfit_core.results.stored import WHOLE_LIMIT, read_document, report_from
from navfit_core.results.summary import summarise


@attrs.frozen
class Baseline:
    """What a run is compared with."""

    suites: dict[str, SuiteReport]
    """By their names in the run."""
    unclaimed: list[SuiteReport]
    """Those that no suite of the config answers to."""


def read_baseline(
    named: str | Path | Report, config: Config, plans: Sequence[Plan], registry: Registry
) -> Baseline:
    """`named` is the committed baseline, a JSON report, or a git revision that has the first."""
    chosen, known = [plan.name for plan in plans], [suite.keys.name for suite in config.suites]
    if isinstance(named, Report):
        return match_report(named.suites, chosen, known)
    path = Path(named)
    accepted = accepted_in(path) if path.exists() else _accepted_at(str(named), config.folder)
    if accepted is not None:
        ours = [
            each.suite()
            for each in accepted.values()
            if each.name in chosen
            or (each.name not in (*known, *config.retired) and is_of(each, config))
        ]
        return match_suites(ours, [name for name in known if name not in accepted], known)
    document = read_document(path)
    if not document.is_report:
        foreign = {}
        for plan in plans:
            if read := plan.rubric.family.other_report:
                with plan.rubric.plugin.wrapping_errors(f"family {plan.rubric.family.name!r}"):
                    if (batches := read(document.data, document.origin, plan.source)) is not None:
                        foreign[plan.name] = score_suite(plan, batches)[0]
        if foreign:
            return Baseline(foreign, [])
    return match_report(unretired(report_from(document, registry).suites, config), chosen, known)


def accepted_in(path: Path, *, expected: bool = False) -> dict[str, Accepted] | None:
    """None for a file of another kind, unless a baseline is `expected` there."""
    if not (path.is_file() or path.is_dir()):  # a pipe can be read only once
        return None
    try:
        with path.open("rb", buffering=1 << 20) as file:
            if not (expected or path.name == BASELINE_NAME or is_baseline(first_bytes(path))):
                return None
            return read_accepted(
                iter(lambda: file.readline(WHOLE_LIMIT), b""), str(path.absolute())
            )
    except OSError as error:
        raise Origin(str(path)).error(f"cannot be read: {error.strerror}") from None


def _accepted_at(revision: str, folder: Path) -> dict[str, Accepted]:
    try:
        data = committed_file(folder, revision, BASELINE_NAME)
    except LookupError:
        raise InputError(f"{revision}: is no file, and no revision of a git repository") from None
    if data is None:
        raise InputError(f"{revision} has no {BASELINE_NAME}; commit what `navfit accept` writes")
    return read_accepted(data.splitlines(), f"{revision}:{BASELINE_NAME}")


def unretired(earlier: Sequence[SuiteReport], config: Config) -> list[SuiteReport]:
    gone = set(config.retired).difference(suite.keys.name for suite in config.suites)
    return [suite for suite in earlier if suite.name not in gone]


def is_of(accepted: Accepted, config: Config) -> bool:
    """False for a suite of another config in the folder."""
    own = Path(config.origin.file)
    other = config.folder / accepted.config
    return not own.is_file() or accepted.config == own.name or not other.is_file()


def match_report(
    earlier: Sequence[SuiteReport], chosen: Sequence[str], known: Collection[str]
) -> Baseline:
    """A report of one suite is a baseline for any one suite, so that two systems compare."""
    for suite in earlier:
        if suite.partial:
            raise InputError(
                f"a partial run ({suite.partial.chosen_by}) is no baseline; run the whole suite"
            )
    earlier = [suite for suite in earlier if len(suite.tasks)]
    if len(earlier) == len(chosen) == 1:
        return Baseline({chosen[0]: earlier[0]}, [])
    names = {suite.name for suite in earlier}
    return match_suites(earlier, [name for name in known if name not in names], known)


def match_suites(
    earlier: Sequence[SuiteReport], lacking: Sequence[str], known: Collection[str]
) -> Baseline:
    """By name. Where one name has gone and one has come, the suite was renamed."""
    suites = {suite.name: suite for suite in earlier if suite.name in known}
    unclaimed = [suite for suite in earlier if suite.name not in known]
    if len(unclaimed) == len(lacking) == 1:
        return Baseline(suites | {lacking[0]: unclaimed[0]}, [])
    return Baseline(suites, unclaimed)


def decide_all(
    suites: Sequence[SuiteReport],
    baseline: Baseline | None,
    ledger: Ledger | None,
    registry: Registry,
    *,
    whole: bool = True,
    timings_paired: bool = False,
) -> list[SuiteReport]:
    """A `whole` run also fails for each suite that only the baseline has."""
    decided = []
    unclaimed = baseline.unclaimed if baseline else []
    for suite in suites:
        before = baseline.suites.get(suite.name) if baseline else None
        if baseline and before is None:
            warning = "the baseline does not have this suite, so it excuses nothing"
            suite = attrs.evolve(suite, warnings=[*suite.warnings, warning])
        decided.append(
            decide(
                suite,
                family_of(suite, registry),
                baseline=before,
                ledger=ledger,
                unmatched=[] if before or whole else [each.name for each in unclaimed],
                timings_paired=timings_paired,
            )
        )
    for before in unclaimed if whole else ():
        decided.append(decide(_emptied(before), family_of(before, registry), baseline=before))
    return decided


def family_of(suite: SuiteReport, registry: Registry) -> Family:
    return registry.find(Family, suite.family, suite.family, Origin("")).record


def _emptied(before: SuiteReport) -> SuiteReport:
    return SuiteReport(
        name=before.name,
        family=before.family,
        verdict="measured",
        summary=summarise(no_results(), before.scoring.figures),
        warnings=["this suite is in the baseline only; the config's `retired` lets it leave"],
        scoring=before.scoring,
        tasks=no_results(),
    )
