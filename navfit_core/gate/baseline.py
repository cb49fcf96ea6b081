"""Finds each suite's counterpart in a baseline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import attrs

from navfit_core.base.errors import InputError, Origin
from navfit_core.engine.suite import score_suite
from navfit_core.gate.regressions import regressions_only
from navfit_core.model.report import Report, SuiteReport
from navfit_core.plugins.config import Gate
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import Table, summarise
from navfit_core.results.stored import is_report, read_json, report_from


def read_baseline(
    path: Path, plans: Sequence[Plan], *, whole: bool
) -> tuple[dict[str, SuiteReport], list[SuiteReport]]:
    """The baseline's suites by their names in this run, and failures for those that it lacks."""
    document, origin = read_json(path), Origin(str(path.absolute()))
    if not is_report(document):
        foreign = {}
        for plan in plans:
            if read := plan.rubric.family.read_baseline:
                with plan.rubric.plugin.blamed(f"family {plan.rubric.family.name!r}"):
                    if (batches := read(document, origin, plan.source)) is not None:
                        foreign[plan.name] = score_suite(plan, batches)[0]
        if foreign:
            return foreign, []
    suites = report_from(document, origin, plans[0].registry).suites
    paired, dropped = pair_suites(suites, [plan.name for plan in plans])
    return paired, dropped if whole else []


def compare_reports(
    before: Report,
    after: Report,
    gates: Mapping[str, Gate],
    blocks: str | None,
    regression: Literal["tasks", "significant"] | None,
) -> Report:
    """`after`, gated on its regressions alone."""
    paired, dropped = pair_suites(before.suites, [suite.name for suite in after.suites])
    suites = []
    for suite in after.suites:
        if suite.name not in paired:
            warnings = [*suite.warnings, "this suite is in B only"]
            suites.append(
                attrs.evolve(
                    suite,
                    verdict="measured",
                    checks=[],
                    failures=[],
                    warnings=warnings,
                    tasks=[row | {"fails_run": False} for row in suite.tasks],
                )
            )
            continue
        if blocks and blocks not in suite.groups:
            raise InputError(f"--blocks: add {blocks!r} to the group_by of suite {suite.name!r}")
        own = gates.get(suite.name, Gate())
        gate = Gate(blocks=blocks or own.blocks, regression=regression or own.regression)
        suites.append(regressions_only(paired[suite.name], suite, gate))
    return Report([*suites, *dropped], after.provenance)


def pair_suites(
    earlier: Sequence[SuiteReport], names: Sequence[str]
) -> tuple[dict[str, SuiteReport], list[SuiteReport]]:
    earlier = [suite for suite in earlier if len(suite.tasks)]
    if len(earlier) == len(names) == 1:
        return {names[0]: earlier[0]}, []
    dropped = [_dropped(suite) for suite in earlier if suite.name not in names]
    return {suite.name: suite for suite in earlier}, dropped


def _dropped(before: SuiteReport) -> SuiteReport:
    """A suite that only the baseline has: every task is absent."""
    assert before.definition
    empty = SuiteReport(
        name=before.name,
        family=before.family,
        verdict="fail",
        summary=summarise(Table.of_rows([], (), ()), before.scoring.figures, before.definition),
        warnings=["this suite is in the baseline only"],
        scoring=before.scoring,
        definition=attrs.evolve(before.definition, compare=None, overview=None, blocks=None),
    )
    return regressions_only(before, empty, Gate(regression="tasks"))
