"""The studies that a suite asks for, before its batches are scored and after."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs
import msgspec

from navfit_core.base.errors import Problems
from navfit_core.engine.studies import removals, runs
from navfit_core.engine.studies.arrangement import seed_of
from navfit_core.engine.studies.settings import Declared, Studies, studies_of
from navfit_core.engine.studies.trust import Labelled, trust_figures
from navfit_core.engine.workers import Workers
from navfit_core.model.family import Additions
from navfit_core.model.gate import Check
from navfit_core.model.report import FIGURE_TABLES, SuiteReport
from navfit_core.model.source import Part
from navfit_core.model.trial import Batch, Row
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import results_of, sorted_seeds


@attrs.define(kw_only=True, eq=False)
class Study:
    plan: Plan
    """It knows the suite's seeds."""
    items: Iterable[Batch | Part]
    asked: Studies
    packets: removals.Packets = attrs.Factory(dict)
    labelled: Labelled = attrs.Factory(Labelled)
    selections: Sequence[runs.Selection] = ()
    checks: list[Check] = attrs.Factory(list)
    inputs: set[Path] = attrs.Factory(set)
    """The files that it read, besides the suite's own."""

    def added_to(self, suite: SuiteReport, workers: Workers) -> SuiteReport:
        asked, plan, every = self.asked, self.plan, []
        for key in ("runs", "removal", "trust") if suite.cases else ():
            if getattr(asked, key):
                raise plan.suite.origin.error("does not apply to planted cases; remove it", key)
        if asked.runs:
            self.selections = runs.selections(suite, asked.runs, plan)
            every.append(runs.run_figures(suite, self.selections, plan))
        removed = []
        for number, removal in enumerate(asked.removal):
            own = removals.without(plan, number, removal)
            each = removals.score_removal(removal, own, results_of(suite), self.packets, workers)
            self.inputs.update(own.source.paths, own.source.packets, each.notes.inputs)
            removed.append(each)
        if removed:
            every.append(removals.removal_figures(suite, removed))
            suite = attrs.evolve(suite, tasks=removals.with_outcomes(results_of(suite), removed))
        if asked.trust:
            self.inputs.update(filter(None, [asked.trust.random_split]))
            every.append(trust_figures(suite, asked.trust, self.labelled, plan))
        if asked.declare:
            every.append(Additions(details={"declared": _declared(asked.declare)}))
        for added in every:
            suite = _with(suite, added)
            self.checks += added.checks
        return _explaining(suite)

    def with_checks(self, suite: SuiteReport, checks: Iterable[Check]) -> list[Check]:
        unmet = removals.unmet_ceilings(suite, [removal.name for removal in self.asked.removal])
        stricter = runs.rechecked(suite, self.selections) | {check.name: check for check in unmet}
        return [*(stricter.get(check.name, check) for check in checks), *self.checks]


def prepare(plan: Plan, items: Iterable[Batch | Part]) -> Study:
    """Reads the input once beforehand, where a study needs what no single batch can know."""
    asked = studies_of(plan)
    study = Study(plan=plan, items=items, asked=asked)
    seed = asked.runs.seed if asked.runs and not plan.suite.seeds else None
    if not (seed or asked.removal or asked.trust):
        return study
    study.items = list(items)
    seeds, problems = set(), Problems()
    # A partial run has the whole suite's seeds, even where its tasks all lack one.
    whole = attrs.evolve(plan, suite=attrs.evolve(plan.suite, subset=None))
    for item in study.items:
        with problems.gather():
            for trial in whole.read(item).trials:
                if seed and trial.packet is not None:
                    seeds.add(seed_of(trial, seed, plan))
                if asked.removal:
                    removals.note_packet(study.packets, trial, plan.rubric.timings)
                if asked.trust:
                    study.labelled.note(trial, asked.trust)
    problems.check()
    if seeds:
        suite = attrs.evolve(plan.suite, seeds=tuple(sorted_seeds(seeds)))
        study.plan = attrs.evolve(plan, suite=suite)
    return study


def _with(suite: SuiteReport, added: Additions) -> SuiteReport:
    details = suite.details | dict(added.details)
    if FIGURE_TABLES in added.details:
        details[FIGURE_TABLES] = suite.details.get(FIGURE_TABLES, {}) | details[FIGURE_TABLES]
    own = {f.name for f in suite.scoring.figures}  # a metric may be called `coverage` too
    return attrs.evolve(
        suite,
        summary=suite.summary | {n: value for n, value in added.summary.items() if n not in own},
        warnings=[*suite.warnings, *added.warnings],
        details=details,
    )


def _explaining(suite: SuiteReport) -> SuiteReport:
    own, figures = suite.view.explain, suite.scoring.figures

    def explain(row: Row) -> Iterator[tuple[str, str]]:
        yield from own(row)
        yield from runs.explain_repeats(row, figures)
        yield from removals.explain_removals(row)

    return attrs.evolve(suite, view=attrs.evolve(suite.view, explain=explain))


def _declared(declared: Declared) -> Row:
    fields: Row = msgspec.to_builtins(declared)
    digest = None
    if (calibration := fields.pop("calibration")) is not None:
        text = json.dumps(calibration, sort_keys=True, separators=(",", ":"))
        digest = hashlib.sha256(text.encode()).hexdigest()
    return fields | {"calibration_decisions_hash": digest}
