"""Stored rows, from a report or the committed baseline, back into `Results`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, Literal

import attrs
import msgspec
import numpy as np

from navfit_core.model.trial import Figure
from navfit_core.results.columns import Calls, Floats, Labels, Results, as_label, joined
from navfit_core.results.findings import (
    FAIL,
    LEVELS,
    PASS,
    STATUSES,
    StoredFinding,
    encode_findings,
    is_unanswered,
)
from navfit_core.results.spool import Spool

_LATENCY_LEVELS = {status: level for level, status in enumerate(STATUSES)}


class StoredRow(msgspec.Struct, kw_only=True, gc=False):
    """What the gate reads of a row, besides its measures and labels."""

    task_id: str
    case_id: str | None = None
    task_digest: str
    sufficiency_status: Literal["pass", "fail", "unavailable"]
    latency_status: Literal["pass", "fail", "unavailable", "timeout"]
    findings: tuple[StoredFinding, ...] = ()
    repeat_count: int = 1
    repeat_pass_count: int | None = None
    repeats_without: dict[str, int] | None = None
    repeat_timings: dict[str, list[float | None]] | None = None
    repeat_rows: tuple[dict[str, Any], ...] = ()
    fails_run: bool = False


def decoded(
    spool: Spool, figures: Sequence[Figure], labels: Iterable[str], *, accepted: bool = False
) -> Results:
    """Raises ValueError for a row that is misshapen, or whose status is not its findings'."""
    # A struct's fields need plain names, and a measure's may be any text.
    measures = {name: f"m{n}" for n, name in enumerate(dict.fromkeys(f.measure for f in figures))}
    own = {name: name for name in StoredRow.__struct_fields__} | measures
    label_fields = {name: own.get(name, f"l{n}") for n, name in enumerate(labels)}
    numbers: list[Any] = [(field, float | None, None) for field in measures.values()]
    names = {field: name for name, field in (label_fields | measures).items()}
    fields: list[Any] = [(field, Any, None) for n, field in label_fields.items() if n not in own]
    if accepted:
        nested = msgspec.defstruct("Measures", numbers, rename=names, gc=False)
        fields += [("measures", nested), ("timed", tuple[str, ...], ())]
    else:
        fields += numbers
    kind = msgspec.defstruct("Row", fields, bases=(StoredRow,), rename=names, kw_only=True)
    decode = msgspec.json.Decoder(kind).decode_lines
    parts, flags = [], []
    for indices, block in spool.blocks():
        rows: list[Any] = decode(block)
        if len(rows) != len(indices):
            raise ValueError("each row must have a line to itself")
        holders = [row.measures for row in rows] if accepted else rows
        columns = {
            name: np.array(list(map(attrgetter(field), holders)), float)
            for name, field in measures.items()
        }
        for name in {f.measure for f in figures if f.axis == "latency" and accepted}:
            columns[name] = np.where([name in row.timed for row in rows], 0, np.nan)
        grouped = {
            name: Labels.of(map(as_label, map(attrgetter(field), rows)))
            for name, field in label_fields.items()
        }
        parts.append(_part(rows, columns, grouped))
        flags += [row.fails_run for row in rows]
    if len({part.repeats and tuple(part.repeats.by_seed) for part in parts}) > 1:
        raise ValueError("its tasks do not all have the same seeds")
    results = joined(parts, spool).with_extremes(figures)
    return attrs.evolve(
        results, accepted=accepted, fails_run=None if accepted else np.array(flags, bool)
    )


def _part(rows: list[StoredRow], measures: dict[str, Any], labels: dict[str, Labels]) -> Results:
    count = len(rows)
    sufficiency, unanswered = np.zeros(count, np.uint8), np.zeros(count, bool)
    failing, overrun, findings = np.zeros(count), np.zeros(count), [b""] * count
    gaps: dict[str, Floats] = defaultdict(lambda: np.zeros(count))
    for index, row in enumerate(rows):
        if row.repeats_without:
            for name, lacking in row.repeats_without.items():
                gaps[name][index] = lacking / max(row.repeat_count, lacking, 1)
        level = PASS
        if row.findings:
            for finding in row.findings:
                if finding.axis == "latency":
                    overrun[index] = max(overrun[index], finding.amount or 0)
                    continue
                level = max(level, min(LEVELS[finding.status], FAIL))
            if level != PASS:
                sufficiency[index], unanswered[index] = level, is_unanswered(row.findings)
                failing[index] = 1 - (row.repeat_pass_count or 0) / max(row.repeat_count, 1)
                findings[index] = encode_findings(row.findings)
        if STATUSES[level] != row.sufficiency_status:
            raise ValueError(
                f"the findings of task {row.task_id!r} give the status {STATUSES[level]}"
            )
    case_ids, ids = [row.case_id for row in rows], [row.task_id for row in rows]
    repeats = None
    if seeded := {at: row.repeat_rows for at, row in enumerate(rows) if _has_seeds(row)}:
        from navfit_core.results.repeats import stored_repeats

        repeats = stored_repeats(seeded, ids, measures)
    return Results(
        ids=ids,
        case_ids=case_ids if any(case_ids) else [],
        sufficiency=sufficiency,
        latency=np.array([_LATENCY_LEVELS[row.latency_status] for row in rows], np.uint8),
        unanswered=unanswered,
        failing=failing,
        overrun=overrun,
        severity=sufficiency.astype(np.int32),
        measures=measures,
        gaps=dict(gaps),
        labels=labels,
        calls=_calls(rows),
        repeats=repeats,
        identities=[row.task_digest for row in rows],
        findings=findings,
    )


def _has_seeds(row: StoredRow) -> bool:
    return bool(row.repeat_rows) and isinstance(row.repeat_rows[0].get("seed"), str)


def _calls(rows: list[StoredRow]) -> Calls | None:
    if not rows or not rows[0].repeat_timings:
        return None
    counts = np.array([row.repeat_count for row in rows], np.intp)
    measures = {
        name: np.array(
            [ms for row in rows for ms in (row.repeat_timings or {}).get(name, ())], float
        )
        for name in rows[0].repeat_timings
    }
    if any(len(column) != counts.sum() for column in measures.values()):
        raise ValueError("the timings of its repeats do not match their count")
    return Calls(counts, np.zeros(counts.sum(), bool), measures)
