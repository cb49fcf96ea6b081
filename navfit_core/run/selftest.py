"""Plants a family's defects in the user's own suite, to show that the gate can fail."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby
from string import Template
from typing import Literal
from zlib import crc32

import attrs

from navfit_core.base.text import listed
from navfit_core.engine.suite import score_suite
from navfit_core.gate.ledger import Ledger
from navfit_core.gate.verdict import decide
from navfit_core.model.family import Defect
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Batch, Notes, Trial
from navfit_core.plugins.plan import Plan

SAMPLE_SIZE = 1000
"""The most tasks that are spoilt."""


@attrs.frozen(kw_only=True)
class Planting:
    suite: str
    defect: str
    outcome: Literal["caught", "survived", "wrong_reason", "not_applicable"]
    planted_count: int = 0
    caught_count: int = 0
    """Spoilt tasks that fail the run for the right reason. A bound catches them as a whole."""
    caught_by: str = ""
    surviving_tasks: list[str] = attrs.Factory(list)
    remedy: str | None = None


def plant_all(plan: Plan, ledger: Ledger | None) -> list[Planting]:
    """Empty where there is nothing to spoil: no passing task, or a suite of planted cases."""
    family, loaded = plan.rubric.family, Notes()
    # A family that reads its tasks together may ask for some by name, so all of them stay.
    whole = family.additions is not None and family.additions_read_tasks
    whole = whole or bool(plan.suite.keys.removal)
    defects = list(family.defects)
    if plan.suite.keys.has_studies:
        from navfit_core.engine.studies.defects import study_defects
        from navfit_core.engine.studies.study import prepare

        plan = prepare(plan, plan.load()).plan  # a defect must not change which seeds there are
        defects += study_defects(plan)
    trials: list[Trial] = []
    for batch in map(plan.read, plan.load()):
        if batch.case:
            return []
        loaded.merge(batch.notes)
        trials += batch.trials
        if not whole and len(trials) > 10 * SAMPLE_SIZE:
            trials = _sampled(trials)
    sample = _sampled(trials)
    trials = trials if whole else sample

    def run(some: Sequence[Trial], baseline: SuiteReport | None) -> SuiteReport:
        suite, _ = score_suite(plan, _batches(some, loaded))
        return decide(suite, family, baseline=baseline or suite, ledger=ledger)

    clean = run(trials, None)
    passing = {task["task_id"] for task in clean.tasks if task.passed or clean.scoring.judgements}
    targets = [t for t in sample if t.task.task_id in passing and t.packet is not None]
    plantings = []
    for defect in defects if targets else ():
        with plan.rubric.plugin.wrapping_errors(f"defect {defect.name!r}"):
            if not (asking := list(filter(defect.asked, targets))):
                continue
            spoilt = {id(t): new for t in asking if (new := defect.spoil(t, sample)) is not None}
            remedy = defect.remedy(targets) if defect.remedy and spoilt else ""
        if not spoilt:
            plantings.append(
                Planting(suite=plan.name, defect=defect.name, outcome="not_applicable")
            )
            continue
        # Copies, so that the next defect still sees the measures of the unspoilt run.
        suite = run([spoilt.get(id(t)) or Trial(t.task, t.packet, t.origin) for t in trials], clean)
        planted = {trial.task.task_id for trial in spoilt.values()}
        remedy = Template(remedy).safe_substitute(clean.summary)
        plantings.append(_outcome(defect, planted, clean, suite, remedy))
    return plantings


def _sampled(trials: list[Trial]) -> list[Trial]:
    """The trials of the tasks whose ids hash lowest, which are the same in any order of input."""
    ids = {trial.task.task_id for trial in trials}
    chosen = set(heapq.nsmallest(SAMPLE_SIZE, ids, key=lambda id_: (crc32(id_.encode()), id_)))
    return [trial for trial in trials if trial.task.task_id in chosen]


def _batches(trials: Sequence[Trial], loaded: Notes) -> Iterator[Batch]:
    notes = Notes()
    batch: list[Trial] = []
    notes.merge(loaded)
    for _, repeats in groupby(trials, lambda trial: trial.task.task_id):
        if len(batch) >= 500:
            yield Batch(batch)
            batch = []
        batch += repeats
    yield Batch(batch, notes=notes)


def _outcome(
    defect: Defect, planted: set[str], clean: SuiteReport, suite: SuiteReport, remedy: str
) -> Planting:
    caught, reasons = set(), []
    for row in (row for row in suite.tasks if row["task_id"] in planted):
        findings = [finding for finding in row["findings"] if finding["status"] != "warning"]
        kinds = [finding["kind"] for finding in findings] or ["evidence_lost"]
        right = [kind for kind in kinds if kind in (defect.kinds or [kind])]
        if right and row["fails_run"]:
            caught.add(row["task_id"])
            reasons += right
        elif (
            right
            and defect.kinds
            and row["sufficiency_status"] != "pass"
            and not clean.scoring.judgements
        ):
            remedy = 'gate.regression = "tasks"'  # the policy saw it, and the test excused it
    held = {check.name for check in clean.checks if check.passed is False}
    failed = [c.name for c in suite.checks if c.passed is False and c.name not in held]
    figures = {*defect.figures, *(f.name for f in clean.scoring.figures if "*" in defect.figures)}
    reasons += [name for name in failed if name.rpartition(":")[2] in figures]
    stopped = bool(failed) or suite.verdict not in (clean.verdict, "pass", "measured")
    if stopped and reasons:
        outcome: Literal["caught", "survived", "wrong_reason"] = "caught"
    else:
        outcome = "wrong_reason" if stopped else "survived"
    return Planting(
        suite=suite.name,
        defect=defect.name,
        outcome=outcome,
        planted_count=len(planted),
        caught_count=len(caught),
        caught_by=listed(list(dict.fromkeys(reasons or failed)), 3),
        surviving_tasks=sorted(planted - caught) if caught or outcome != "caught" else [],
        remedy=None if outcome == "caught" else remedy or None,
    )
