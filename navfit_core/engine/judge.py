"""Runs the policies over scored trials, and reads each trial's statuses off their findings."""

from collections.abc import Callable, Sequence
from itertools import compress, count, repeat
from operator import attrgetter, is_not
from typing import Any

import attrs

from navfit_core.base.errors import NavfitError, shown_value
from navfit_core.engine.score import Column, score
from navfit_core.model.records import Policy
from navfit_core.model.trial import Axis, Batch, Finding, Trial
from navfit_core.plugins.options import Bound
from navfit_core.plugins.rubric import Rubric

# A trial's level on an axis is the highest among its findings.
PASS, EXEMPT, UNAVAILABLE, FAIL, TIMEOUT = range(5)
LEVELS = {
    "warning": PASS,
    "exempt": EXEMPT,
    "unavailable": UNAVAILABLE,
    "fail": FAIL,
    "timeout": TIMEOUT,
}
STATUSES = ("pass", "unavailable", "unavailable", "fail", "timeout")

Charge = tuple[str, Axis, Finding]
"""A finding, with the name and the axis of the policy that made it."""


@attrs.define(eq=False)
class Judged:
    """A batch with its verdicts, as parallel columns."""

    trials: Sequence[Trial]
    measures: dict[str, Column]
    sufficiency: bytearray
    latency: bytearray
    charges: dict[int, list[Charge]] = attrs.Factory(dict)
    repeats: dict[int, tuple[int, int]] = attrs.Factory(dict)
    """For a task with several packets: how many were sufficient, and of how many."""

    def charge(self, index: int, policy: str, axis: Axis, finding: Finding) -> None:
        self.charges.setdefault(index, []).append((policy, axis, finding))
        level = LEVELS[finding.status]
        if axis == "latency":
            self.latency[index] = max(self.latency[index], level)
        elif level > self.sufficiency[index]:
            self.sufficiency[index] = min(level, FAIL)


def judge(batch: Batch, rubric: Rubric) -> Judged:
    trials, family = batch.trials, rubric.family
    measures = score(batch, rubric)
    latency = bytearray(len(trials))
    judged = Judged(trials, measures, bytearray(len(trials)), latency)
    answered = [index for index, trial in enumerate(trials) if trial.packet is not None]
    present = trials
    if len(answered) < len(trials):
        present = [trials[index] for index in answered]
        with rubric.plugin.blamed(f"family {family.name!r}"):
            for index, trial in enumerate(trials):
                if trial.packet is None:
                    judged.charge(index, "packet", "sufficiency", family.without_packet(trial))
                    latency[index] = UNAVAILABLE
    untimed = set(answered)
    for number, policy in enumerate(rubric.policies if present else ()):
        name, axis = policy.record.name, policy.record.axis
        indices, asked = answered, present
        if policy.record.applies:
            with policy.plugin.blamed(str(policy)):
                indices = list(compress(answered, map(policy.record.applies, present)))
            asked = [trials[index] for index in indices]
        results = _results(policy, asked, rubric)
        for at in compress(count(), map(is_not, results, repeat(None))):
            results[at] = _findings(results[at], policy)
            for finding in results[at]:
                judged.charge(indices[at], name, axis, finding)
        _revise(judged, policy.record.replaces or name, indices, results, rubric)
        if axis == "latency" and number >= len(family.guards):
            untimed.difference_update(indices)
    for index in untimed:
        latency[index] = max(latency[index], UNAVAILABLE)
    return judged


def _revise(
    judged: Judged, policy: str, indices: Sequence[int], results: Sequence[Any], rubric: Rubric
) -> None:
    """Gives the measures that follow this policy their values."""
    for scorer in rubric.scorers:
        follows = scorer.record.follows
        if follows is None or follows.policy != policy:
            continue
        with scorer.plugin.blamed(str(scorer)):
            column = judged.measures[follows.measure]
            for index, findings in zip(indices, results, strict=True):
                if column[index] is not None:
                    trial = judged.trials[index]
                    column[index] = follows.value(trial, findings or ())
                    trial.measures[follows.measure] = column[index]


def _results(policy: Bound[Policy], trials: Sequence[Trial], rubric: Rubric) -> list[Any]:
    call = policy.call
    for need in reversed(policy.record.needs):
        call = _needing(need, call, policy.record.name, rubric)
    results: list[Any] = []
    try:
        results += map(call, trials)
        if len(results) < len(trials):  # `map` takes a policy's StopIteration for its own end
            raise StopIteration
    except NavfitError:
        raise
    except (Exception, SystemExit) as error:
        trial = trials[len(results)]
        where = f"task {trial.task.task_id!r}" + (f" ({trial.origin})" if trial.origin else "")
        problem = f"raised {type(error).__name__}: {error}, on {where}"
        raise policy.plugin.error(str(policy), problem) from error
    return results


def _needing(need: str, call: Callable[[Trial], Any], policy: str, rubric: Rubric) -> Any:
    lacking = Finding(
        f"no_{need}", f"{policy} needs {need}, which is missing", status="unavailable"
    )
    if hasattr(rubric.family.packet, need) or need in attrs.fields_dict(rubric.family.packet):
        value: Callable[[Trial], Any] = attrgetter(f"packet.{need}")
    elif hasattr(rubric.family.task, need) or need in attrs.fields_dict(rubric.family.task):
        value = attrgetter(f"task.{need}")
    else:
        return lambda trial: lacking if trial.measures.get(need) is None else call(trial)
    return lambda trial: lacking if value(trial) in (None, "") else call(trial)


def _findings(result: object, policy: Bound[Policy]) -> Sequence[Finding]:
    findings = result if isinstance(result, (list, tuple)) else (result,)
    for finding in findings:
        if not (
            isinstance(finding, Finding)
            and isinstance(finding.kind, str)
            and isinstance(finding.message, str)
            and isinstance(finding.missing, (list, tuple))
            and finding.status in LEVELS
        ):
            shown = repr(finding) if isinstance(finding, Finding) else shown_value(finding)
            problem = f"returned {shown}, not None or a Finding(kind, message)"
            raise policy.plugin.error(str(policy), problem)
    return findings
