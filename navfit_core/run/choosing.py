"""`navfit compare` as a choice among many systems, or among the settings of a sweep."""

from collections.abc import Sequence
from typing import Any

import attrs

from navfit_core.base.errors import InputError
from navfit_core.engine.workers import Workers
from navfit_core.gate.ranking import rank
from navfit_core.gate.verdict import decide
from navfit_core.model.records import Sink
from navfit_core.model.report import SuiteReport
from navfit_core.plugins.config import SuiteConfig
from navfit_core.plugins.options import Bound
from navfit_core.results.columns import results_of
from navfit_core.results.report import Report
from navfit_core.run.baselines import family_of
from navfit_core.run.outputs import check_sinks
from navfit_core.run.project import Project, with_shared_packets
from navfit_core.run.sides import Side, check_blocks, figure_name
from navfit_core.run.sweep import swept_plans


def scored_sweep(
    project: Project, suite: SuiteConfig, sinks: Sequence[Bound[Sink]], workers: Workers
) -> Side:
    """A live router is asked once for each set of its own options."""
    plans = swept_plans(project, suite)
    check_sinks(sinks, project.config, project.registry, plans)
    plans = list(with_shared_packets(plans, workers, False))
    suites = project.score(plans, sinks=sinks, workers=workers)
    report = Report(suites, project.provenance(plans, suites, ()))
    return Side(suite.keys.name, project, plans, report)


def choose(
    sides: Sequence[Side], *, by: str | None, blocks: str | None, is_sweep: bool = False
) -> Report:
    """Every suite of every side is a system. Each keeps the verdict of its own gate."""
    systems: dict[str, SuiteReport] = {}
    for side in sides:
        suites = [suite for suite in side.report.suites if len(suite.tasks)]
        ledger = side.project.ledger() if side.plans else None
        for suite in suites:
            if results_of(suite).accepted:
                problem = "a baseline holds no evidence, so it can only be the first of two"
                raise InputError(f"{side.name}: {problem}")
            check_blocks(suite, blocks)
            name = side.name if len(suites) == 1 else f"{side.name}:{suite.name}"
            name = suite.name if len(sides) == 1 else name
            if name in systems:
                raise InputError(f"{name} is given twice")
            decided = decide(suite, family_of(suite, side.project.registry), ledger=ledger)
            systems[name] = attrs.evolve(decided, name=name)
    ranked = list(systems.values())
    if len(ranked) < 2:
        raise InputError(
            f"{sides[0].name} is one system; name others beside it, or give it a [suite.sweep]"
        )
    registry = sides[0].project.registry
    choice = rank(
        ranked,
        family_of(ranked[0], registry),
        by=by and figure_name(by, ranked[0], registry),
        blocks=blocks,
        is_sweep=is_sweep,
    )
    return Report([systems[each.name] for each in choice.ranking], _provenance(sides), choice)


def _provenance(sides: Sequence[Side]) -> dict[str, Any]:
    """The last side's, with the inputs of all."""
    made = [side.report.provenance for side in sides]
    inputs = {path: digest for each in made for path, digest in each.get("inputs", {}).items()}
    return {**made[-1], "inputs": inputs}
