"""A judged task's row in the report."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from navfit_core.engine.judge import Judged, PolicyFinding
from navfit_core.model.trial import Finding, Row, Trial
from navfit_core.plugins.rubric import Rubric
from navfit_core.results.columns import Label, as_label
from navfit_core.results.findings import FAIL, LEVELS, STATUSES, StoredFinding


def _as_json(value: Any) -> Any:
    if isinstance(value, Path):
        return value.name
    if callable(getattr(value, "tolist", None)):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else repr(value)


encoder = msgspec.json.Encoder(enc_hook=_as_json)
_sorting_encoder = msgspec.json.Encoder(enc_hook=_as_json, order="sorted")


def _plain(value: Any) -> Any:
    return msgspec.json.decode(encoder.encode(value))


def label_of(trial: Trial, label: str) -> Label | None:
    """A label is a field of the task or the packet, or a key of either's `meta`."""
    for side in (trial.task, trial.packet):
        value = getattr(side, label, None)
        if value is None or callable(value):
            value = getattr(side, "meta", {}).get(label)
        if value is not None:
            return value if isinstance(value, str) else as_label(_plain(value))
    return None


def labels_of(trials: Sequence[Trial], label: str) -> Sequence[Label | None]:
    own: list[Any] = [getattr(trial.task, label, None) for trial in trials]
    return own if set(map(type, own)) == {str} else [label_of(trial, label) for trial in trials]


def make_row(judged: Judged, index: int, rubric: Rubric, case_id: str | None = None) -> Row:
    """Its `findings` are `StoredFinding`s until it is encoded."""
    trial, family = judged.trials[index], rubric.family
    findings = judged.findings.get(index, ())
    by_policy: dict[str, Any] = {}
    if trial.packet is not None:
        by_policy = dict.fromkeys(rubric.described_as.values(), ())
    failure_kind = None
    for each in findings:
        finding: Finding = each.finding
        if name := rubric.described_as.get(each.policy):
            by_policy[name] += (finding,)
        if failure_kind is None and each.axis != "latency" and LEVELS[finding.status] >= FAIL:
            failure_kind = finding.kind
    row: Row = {"task_id": trial.task.task_id}
    if case_id is not None:
        row["case_id"] = case_id
    row["sufficiency_status"] = STATUSES[judged.sufficiency[index]]
    row["sufficiency_failure_kind"] = failure_kind
    row["latency_status"] = STATUSES[judged.latency[index]]
    for name, column in judged.measures.items():
        row[name] = column[index]
    row = row | family.describe(trial, by_policy) | row
    for label in rubric.labels:
        if label not in row:
            row[label] = label_of(trial, label)
    if judged.calls:
        row |= _repeats(judged, judged.calls, index, rubric)
    row["findings"] = list(map(_stored, findings))
    identity = _sorting_encoder.encode(family.identity(trial))
    row["task_digest"] = hashlib.sha256(identity).hexdigest()[:16]
    return row


def _repeats(judged: Judged, calls: Judged, index: int, rubric: Rubric) -> Row:
    passed, places = judged.passed_repeats(index), judged.repeats[index]
    fields: Row = {
        "repeat_count": len(places),
        "repeat_pass_count": passed,
        "flaky": 0 < passed < len(places),
    }
    if gaps := {name: counts[index] for name, counts in judged.gaps.items() if counts[index]}:
        fields["repeats_without"] = gaps
    timings = {
        name: column[places.start : places.stop]
        for name, column in calls.measures.items()
        if name in rubric.timings
    }
    return fields | {"repeat_timings": timings} if timings else fields


def _stored(each: PolicyFinding) -> StoredFinding:
    finding = each.finding
    return StoredFinding(
        policy=each.policy,
        axis=each.axis,
        status=finding.status,
        kind=finding.kind,
        message=finding.message,
        missing=tuple(map(str, finding.missing)),
        hits=tuple(map(str, finding.hits)),
        amount=None if finding.amount is None else float(finding.amount),
        share=each.share,
        unanswered=bool(finding.unanswered),
    )
