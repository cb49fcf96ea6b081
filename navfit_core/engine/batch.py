"""One batch from input to a small result that another process can merge."""

import heapq

import attrs
import numpy as np

from navfit_core.base.errors import Origin
from navfit_core.engine.judge import PASS, UNAVAILABLE, Judged, judge
from navfit_core.engine.repeats import fold
from navfit_core.gate.cases import check_case
from navfit_core.model.report import CaseResult
from navfit_core.model.source import Part
from navfit_core.model.trial import Batch, Notes, Row, Trial
from navfit_core.plugins.plan import Plan
from navfit_core.results.columns import Labels, Table, summarise
from navfit_core.results.rows import decode_rows, encoder, label_of, make_row

WORST_SHOWN = 10


@attrs.frozen(kw_only=True, eq=False)
class Tally:
    table: Table
    ids: list[str]
    places: list[tuple[str, str]]
    """The distinct (file, unit) pairs that `place_of` indexes."""
    place_of: np.ndarray
    lines: np.ndarray
    severity: np.ndarray
    worst: dict[int, Row]
    """The rows of the batch's most severe tasks, for a run that keeps no others."""
    rows: bytes
    flaky: list[str]
    case: CaseResult | None
    case_origin: str
    notes: Notes

    def origin(self, index: int) -> Origin:
        file, unit = self.places[self.place_of[index]]
        return Origin(file, int(self.lines[index]) or None, unit=unit)


def tally_of(plan: Plan, item: Batch | Part, keep_rows: bool) -> Tally:
    batch = plan.read(item)
    family = plan.rubric.family
    for trial in batch.trials:
        if not (
            isinstance(trial, Trial)
            and isinstance(trial.task, family.task)
            and (trial.packet is None or isinstance(trial.packet, family.packet))
        ):
            problem = "must give Trial(source.task(…), source.packet(…)) for each task"
            raise plan.loader.plugin.error(str(plan.loader), problem)
    rubric, required_negatives = plan.rubric, plan.suite.keys.required_negatives
    judged = judge(batch, rubric)
    if rubric.repeats:
        judged = fold(judged)
        asked = plan.suite.keys.repeats
        if short := sum(count < (asked or 0) for _, count in judged.repeats.values()):
            batch.notes.count(
                "missing_repeats_count", short, f"tasks with fewer than {asked} packets: {{}}"
            )
    trials, count = judged.trials, len(judged.trials)
    table = Table(
        np.frombuffer(judged.sufficiency, np.uint8),
        np.frombuffer(judged.latency, np.uint8),
        {name: np.array(column, float) for name, column in judged.measures.items()},
        {name: Labels.of([label_of(trial, name) for trial in trials]) for name in rubric.labels},
    )
    severity = _severity(judged)
    worst = heapq.nlargest(WORST_SHOWN, severity, severity.__getitem__) if not keep_rows else []
    case_id = batch.case.case_id if batch.case else None
    with rubric.plugin.blamed(f"family {rubric.family.name!r}"):

        def encoded(indices: range | list[int]) -> bytes:
            return encoder.encode_lines([make_row(judged, i, rubric, case_id) for i in indices])

        rows = encoded(range(count)) if keep_rows or batch.case else b""
        worst_rows = dict(zip(worst, decode_rows(encoded(worst)), strict=True))
    case = None
    if batch.case:
        summary = summarise(table, rubric.figures(table.measures), rubric.family)
        markers = {**rubric.family.markers, **required_negatives}.get(batch.case.case_id, ())
        case = check_case(
            batch.case, summary, decode_rows(rows), markers, batch.origin or Origin("")
        )
    origins = [trial.origin or _NOWHERE for trial in trials]
    places: dict[tuple[str, str], int] = {}
    place_of = [places.setdefault((origin.file, origin.unit), len(places)) for origin in origins]
    severities = np.zeros(count, np.int32)
    severities[list(severity)] = list(severity.values())
    return Tally(
        table=table,
        ids=[trial.task.task_id for trial in trials],
        places=list(places),
        place_of=np.array(place_of, np.int32),
        lines=np.array([origin.line or 0 for origin in origins], np.int64),
        severity=severities,
        worst=worst_rows,
        rows=rows if keep_rows else b"",
        flaky=[trials[i].task.task_id for i, (ok, of) in judged.repeats.items() if 0 < ok < of],
        case=case,
        case_origin=str(batch.origin or ""),
        notes=batch.notes,
    )


_NOWHERE = Origin("")


def _severity(judged: Judged) -> dict[int, int]:
    """For each task that did not pass, in order: its level first, then how much is wrong."""
    severity = {}
    for index in sorted(judged.charges):
        if (level := judged.sufficiency[index]) != PASS:
            wrong = 0
            for _, axis, finding in judged.charges[index]:
                wrong += axis != "latency" and 1 + len(finding.missing)
            severity[index] = (level << 20) + (min(wrong, 1 << 19) if level > UNAVAILABLE else 0)
    return severity
