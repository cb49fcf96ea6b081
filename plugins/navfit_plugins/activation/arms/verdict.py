"""The arms' measures of each case, and their verdict on the suite."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from navfit_core import Batch, SuiteReport
from navfit_core.kit import Additions, Check, Origin, Row, check_bound, listed
from navfit_plugins.activation.additions import is_blocked
from navfit_plugins.activation.arms.describe import contest_in
from navfit_plugins.activation.arms.objections import Objection, objections
from navfit_plugins.activation.arms.outcomes import contest_of
from navfit_plugins.activation.describe import packets_in
from navfit_plugins.activation.settings import ActivationSettings

_OUTCOMES = ("won", "lost", "struck", "unavailable")


def score(batch: Batch) -> dict[str, list[Any]]:
    tasks = [trial.task for trial in batch.trials]
    for trial in batch.trials:
        if trial.task.episodes is None:
            problem = "`arms` is only for a suite with files of `tasks` and `packets`"
            raise (trial.origin or Origin("")).error(problem)
    contests = list(map(contest_of, tasks))
    by_case = {each.case_id: each for each in contests}
    convincing = not objections(list(by_case.values()), {}, batch.settings.arms)
    return {
        **{f"arms_{name}": [each.outcome == name for each in contests] for name in _OUTCOMES},
        "arms_harmed": [each.harmed for each in contests],
        "arms_blocked": [sum(episode.blocked for episode in task.episodes) for task in tasks],
        "contest": contests,
        "episodes_convince": [convincing] * len(contests),
    }


def with_verdict(usual: Additions, suite: SuiteReport, settings: ActivationSettings) -> Additions:
    """Its checks stand whatever a baseline or the ledger excuses."""
    assert settings.arms
    rows: list[Row] = list(suite.tasks)
    failures = {row["task_id"]: _failures(row, settings) for row in rows}
    found = [
        *_unanswered(rows, suite),
        *objections(list(map(contest_in, rows)), failures, settings.arms),
        *_unsound(rows, usual, suite, settings),
    ]
    verdict = found[0].verdict if found else "accepted"
    reasons = [each.reason for each in found if each.verdict == verdict]
    outcomes = ", ".join(f"{suite.summary[f'arms_{name}_count']} {name}" for name in _OUTCOMES)
    undecided = verdict == "unavailable"
    checks = [
        Check("arms", not found, f"agent arms: {verdict}; {outcomes}", undecided),
        *(
            Check(
                f"arms:{each.reason}",
                False,
                f"arms, {each.reason}: {each.message}",
                undecided or each.verdict == "unavailable",
            )
            for each in found
        ),
    ]
    padded = {pair.padded for pair in settings.padding}
    wins = sum(row["arm_outcome"] == "won" and row["task_id"] not in padded for row in rows)
    rules = attrs.asdict(settings.arms, filter=attrs.filters.exclude("episodes"))
    return attrs.evolve(
        usual,
        summary={**usual.summary, "arms_verdict": verdict, "arms_distinct_wins": wins},
        checks=[*usual.checks, *checks],
        details={**usual.details, "arms": {"verdict": verdict, "reasons": reasons, **rules}},
    )


def _failures(row: Row, settings: ActivationSettings) -> list[str]:
    """By the family's own rules too, so that no choice of policies hides one."""
    cells = [packet["columns"].get(settings.gate_column, {}) for packet in packets_in(row)]
    return [*row["reasons"], *(reason for cell in cells for reason in cell.get("reasons", ()))]


def _unanswered(rows: Sequence[Row], suite: SuiteReport) -> Iterator[Objection]:
    if suite.partial:
        yield Objection("unavailable", "partial", "only some cases were run")
    if cases := [
        row["task_id"] for row in rows if is_blocked(row) or "packet_error" in row["reasons"]
    ]:
        yield Objection("unavailable", "no_packet", f"no packet for {listed(cases)}")


def _unsound(
    rows: Sequence[Row], usual: Additions, suite: SuiteReport, settings: ActivationSettings
) -> Iterator[Objection]:
    """What the packets alone show."""
    if cases := [
        row["task_id"]
        for row in rows
        if _failures(row, settings)
        or any(f["status"] not in ("warning", "exempt") for f in row["findings"])
    ]:
        yield Objection("indeterminate", "packets", f"not every packet passes: {listed(cases)}")
    known = {name: value for name, value in suite.summary.items() if value is not None}
    whole = attrs.evolve(suite, summary={**usual.summary, **known})
    gates = [*usual.checks, *(check_bound(bound, whole) for bound in usual.bounds)]
    if unmet := [check.name for check in gates if check.passed is False]:
        yield Objection("indeterminate", "gates", f"not every gate holds: {listed(unmet)}")
    if "tokens" in settings.skip_gates:
        yield Objection("indeterminate", "tokens", 'take "tokens" out of skip_gates')
