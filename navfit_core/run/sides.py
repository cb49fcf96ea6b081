"""The sides of `navfit compare`: each a stored run, or suites to score now."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import attrs

from navfit_core.base.errors import InputError, choices
from navfit_core.engine.workers import Workers
from navfit_core.model.records import Sink
from navfit_core.plugins.config import load_config
from navfit_core.plugins.options import Bound
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import results_of
from navfit_core.results.report import Report
from navfit_core.results.stored import read_document, report_from
from navfit_core.run.baselines import accepted_in, decide_all, match_report
from navfit_core.run.outputs import check_sinks
from navfit_core.run.project import Project


@attrs.frozen(eq=False)
class Side:
    """It has `plans` if it is scored now, and a `report` once it is scored or read."""

    name: str
    project: Project
    plans: Sequence[Plan] = ()
    report: Report = attrs.Factory(lambda: Report([], {}))
    interleaved: bool = False
    """Its router took turns with the other side's."""


def open_side(name: str, project: Project, no_exec: bool) -> Side:
    """`name` is a report, a baseline, a config, or a suite of `project`."""
    path = Path(name)
    if path.is_file() and path.suffix == ".toml":
        own = Project.open(load_config(path), no_exec=no_exec)
        return Side(name, own, own.plans())
    if path.is_file():
        if (accepted := accepted_in(path)) is not None:
            return Side(name, project, report=Report([a.suite() for a in accepted.values()], {}))
        return Side(name, project, report=report_from(read_document(path), project.registry))
    if name not in (known := [suite.keys.name for suite in project.config.suites]):
        suggestion = f"; {choices(name, known)}" if known else ""
        raise InputError(f"{name}: is not a report, a config or a suite{suggestion}")
    return Side(name, project, project.plans([name]))


def scored_sides(
    sides: Sequence[Side], sinks: Sequence[Bound[Sink]], workers: Workers
) -> list[Side]:
    """The `sinks` are only kept off the inputs."""
    for side in (side for side in sides if side.plans):
        check_sinks(sinks, side.project.config, side.project.registry, side.plans)
    scored = []
    for side in _interleaved(sides, workers):
        if side.plans:
            suites = side.project.score(side.plans, sinks=sinks, workers=workers)
            provenance = side.project.provenance(side.plans, suites, ())
            side = attrs.evolve(side, report=Report(suites, provenance))
        scored.append(side)
    return scored


def _interleaved(sides: Sequence[Side], workers: Workers) -> Sequence[Side]:
    """Where every side has a live router, asks them all each task in turn."""
    live = [[plan for plan in side.plans if plan.suite.keys.router] for side in sides]
    if not all(live):
        return sides
    from navfit_core.live.capture import captured_together

    together = [plan for plans in live for plan in plans]
    scoring = iter(captured_together(together, progress=workers.progress))
    return [
        attrs.evolve(
            side,
            plans=[next(scoring) if plan.suite.keys.router else plan for plan in side.plans],
            interleaved=len(plans) == len(side.plans),
        )
        for side, plans in zip(sides, live, strict=True)
    ]


def compare_sides(
    before: Side,
    after: Side,
    *,
    blocks: str | None = None,
    regression: Literal["tasks", "significant"] | None = None,
) -> Report:
    """`after` under its own gate, with `before` as its baseline."""
    suites = []
    for suite in after.report.suites:
        if results_of(suite).accepted:
            raise InputError(f"{after.name}: a baseline holds no evidence, so it can only be A")
        if blocks and blocks not in suite.groups:
            raise InputError(f"--blocks: add {blocks!r} to the group_by of suite {suite.name!r}")
        gate = attrs.evolve(
            suite.gate,
            blocks=blocks or suite.gate.blocks,
            regression=regression or suite.gate.regression,
        )
        if len(suite.tasks):
            suites.append(attrs.evolve(suite, gate=gate))
    names = [suite.name for suite in suites]
    decided = decide_all(
        suites,
        match_report(before.report.suites, names, names),
        after.project.ledger() if after.plans else None,
        after.project.registry,
        timings_paired=before.interleaved and after.interleaved,
    )
    return Report(decided, after.report.provenance)
