"""Runs the policies over scored trials, and reads each trial's statuses off their findings."""

import math
from collections.abc import Callable, Sequence
from itertools import compress, count, repeat
from numbers import Real
from operator import is_not
from typing import Any

import attrs
import msgspec

from navfit_core.base.errors import NavfitError, shown_value
from navfit_core.engine.score import Column, score
from navfit_core.model.records import Policy, Scorer
from navfit_core.model.trial import Axis, Batch, Finding, Trial
from navfit_core.plugins.options import Bound
from navfit_core.plugins.rubric import Rubric
from navfit_core.results.findings import FAIL, LEVELS, NO_PACKET, PASS, UNAVAILABLE


class PolicyFinding(msgspec.Struct, frozen=True, gc=False):
    """A finding, with the name and the axis of the policy that made it."""

    policy: str
    axis: Axis
    finding: Finding
    share: float | None = None
    """Of the task's repeats that have it, unless all do."""


@attrs.define(eq=False)
class Judged:
    """A batch's trials while they are judged. `batch.py` makes `Results` of it."""

    trials: Sequence[Trial]
    measures: dict[str, Column]
    sufficiency: bytearray
    latency: bytearray
    unanswered: bytearray
    findings: dict[int, list[PolicyFinding]] = attrs.Factory(dict)
    repeats: list[range] = attrs.Factory(list)
    """Once repeats are folded: each task's places in `calls`."""
    calls: "Judged | None" = None
    """The trials before they were folded."""
    gaps: dict[str, list[int]] = attrs.Factory(dict)
    """Once repeats are folded: by measure, how many of each task's repeats its mean leaves out."""

    def add(self, index: int, policy: str, axis: Axis, finding: Finding) -> None:
        self.findings.setdefault(index, []).append(PolicyFinding(policy, axis, finding))
        level = LEVELS[finding.status]
        if axis == "latency":
            self.latency[index] = max(self.latency[index], level)
            return
        if level > self.sufficiency[index]:
            self.sufficiency[index] = min(level, FAIL)
        if finding.unanswered and level != PASS:
            self.unanswered[index] = True

    def passed_repeats(self, index: int) -> int:
        assert self.calls
        places = self.repeats[index]
        return self.calls.sufficiency.count(PASS, places.start, places.stop)


def judge(batch: Batch, rubric: Rubric) -> Judged:
    trials, family = batch.trials, rubric.family
    measures = score(batch, rubric)
    latency = bytearray(len(trials))
    judged = Judged(trials, measures, bytearray(len(trials)), latency, bytearray(len(trials)))
    answered = [index for index, trial in enumerate(trials) if trial.packet is not None]
    present = trials
    if len(answered) < len(trials):
        present = [trials[index] for index in answered]
        with rubric.plugin.wrapping_errors(f"family {family.name!r}"):
            for index, trial in enumerate(trials):
                if trial.packet is None:
                    absent = attrs.evolve(family.without_packet(trial), unanswered=True)
                    judged.add(index, NO_PACKET, "sufficiency", absent)
                    latency[index] = UNAVAILABLE
    untimed = set(answered)
    for step in rubric.steps if present else ():
        record, indices, asked = step.policy.record, answered, present
        if record.applies:
            applying = _each(record.applies, present, step.policy)
            if not all(applying):
                indices = list(compress(answered, applying))
                asked = [trials[index] for index in indices]
        results = _each(step.call, asked, step.policy)
        if any(map(is_not, results, repeat(None))):
            for at in compress(count(), map(is_not, results, repeat(None))):
                results[at] = _findings(results[at], step.policy)
                for finding in results[at]:
                    judged.add(indices[at], record.name, record.axis, finding)
        for scorer in step.followers:
            _revise(judged, scorer, indices, results)
        if step.judges_time:
            untimed.difference_update(indices)
    for index in untimed:
        latency[index] = max(latency[index], UNAVAILABLE)
    return judged


def _revise(
    judged: Judged, scorer: Bound[Scorer], indices: Sequence[int], results: Sequence[Any]
) -> None:
    """Gives a measure that follows a policy its values."""
    follows = scorer.record.follows
    assert follows
    try:
        column = judged.measures[follows.measure]
        for index, findings in zip(indices, results, strict=True):
            if column[index] is not None:
                trial = judged.trials[index]
                column[index] = follows.value(trial, findings or ())
                trial.measures[follows.measure] = column[index]
    except (Exception, SystemExit):
        with scorer.plugin.wrapping_errors(str(scorer)):
            raise


def _each(
    call: Callable[[Trial], Any], trials: Sequence[Trial], policy: Bound[Policy]
) -> list[Any]:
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


def _findings(result: object, policy: Bound[Policy]) -> Sequence[Finding]:
    findings = result if isinstance(result, (list, tuple)) else (result,)
    for finding in findings:
        if flaw := _flaw(finding):
            shown = repr(finding) if isinstance(finding, Finding) else shown_value(finding)
            raise policy.plugin.error(str(policy), f"returned {shown}, {flaw}")
    return findings


def _flaw(finding: Any) -> str | None:
    if not (
        isinstance(finding, Finding)
        and isinstance(finding.kind, str)
        and isinstance(finding.message, str)
        and finding.status in LEVELS
    ):
        return "not None or a Finding(kind, message)"
    if not (isinstance(finding.missing, (list, tuple)) and isinstance(finding.hits, (list, tuple))):
        return "whose `missing` and `hits` must be lists"
    if finding.amount is not None and not _is_amount(finding.amount):
        return "whose `amount` says how much is wrong, so must be a finite number from 0 up"
    return None


def _is_amount(amount: object) -> bool:
    return isinstance(amount, float | int | Real) and 0 <= float(amount) < math.inf
