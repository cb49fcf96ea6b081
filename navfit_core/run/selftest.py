"""Plants a family's defects in the user's own suite, to show that the gate can fail."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from string import Template
from typing import Literal

import attrs

from navfit_core.base.text import listed
from navfit_core.engine.suite import score_suite
from navfit_core.gate.verdict import Rules, gated
from navfit_core.model.family import Defect
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Batch, Notes, Trial
from navfit_core.plugins.plan import Plan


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


def plant_all(plan: Plan, rules: Rules) -> list[Planting]:
    """Empty where there is nothing to spoil: no passing task, or a suite of planted cases."""
    batches = [plan.read(item) for item in plan.load()]
    if any(batch.case for batch in batches):
        return []
    loaded = Notes()
    for batch in batches:
        loaded.merge(batch.notes)
    trials = [trial for batch in batches for trial in batch.trials]

    def run(some: Sequence[Trial], baseline: SuiteReport | None) -> SuiteReport:
        suite, collected = score_suite(plan, _batches(some, loaded))
        return gated(suite, collected, rules, baseline or suite)

    clean = run(trials, None)
    judgements = clean.scoring.judgements
    passing = {
        row["task_id"] for row in clean.tasks if row["sufficiency_status"] == "pass" or judgements
    }
    targets = [t for t in trials if t.task.task_id in passing and t.packet is not None]
    plantings = []
    for defect in plan.rubric.family.defects if targets else ():
        with plan.rubric.plugin.blamed(f"defect {defect.name!r}"):
            spoilt = {id(t): new for t in targets if (new := defect.spoil(t, trials)) is not None}
            remedy = defect.remedy(targets) if defect.remedy and spoilt else ""
        if not spoilt:
            plantings.append(
                Planting(suite=plan.name, defect=defect.name, outcome="not_applicable")
            )
            continue
        suite = run([spoilt.get(id(trial), trial) for trial in trials], clean)
        planted = {trial.task.task_id for trial in spoilt.values()}
        remedy = Template(remedy).safe_substitute(clean.summary)
        plantings.append(_outcome(defect, planted, clean, suite, remedy))
    return plantings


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
        faults = [finding for finding in row["findings"] if finding["status"] != "warning"]
        kinds = [fault["kind"] for fault in faults] or ["evidence_lost"]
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
