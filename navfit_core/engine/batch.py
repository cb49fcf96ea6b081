"""One batch from input to a small result that another process can merge."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import msgspec
import numpy as np

from navfit_core.base.errors import InputError, Origin
from navfit_core.engine.attempts import measure_attempts
from navfit_core.engine.judge import Judged, judge
from navfit_core.engine.repeats import fold
from navfit_core.engine.task_rows import encoder, labels_of, make_row
from navfit_core.gate.cases import check_case
from navfit_core.gate.failures import WORST_SHOWN, most_severe
from navfit_core.model.report import CaseResult
from navfit_core.model.source import Part
from navfit_core.model.trial import Batch, Notes, Trial
from navfit_core.plugins.plan import Plan
from navfit_core.plugins.rubric import Rubric
from navfit_core.results.columns import Calls, Labels, Results
from navfit_core.results.findings import PASS, TIMEOUT, UNAVAILABLE, encode_findings
from navfit_core.results.summary import summarise

_NOWHERE = Origin("")


@attrs.frozen(kw_only=True, eq=False)
class BatchResult:
    """A batch's `Results`, with its encoded rows and what the loader said of it."""

    results: Results
    rows: bytes
    places: list[tuple[str, str]]
    """The distinct (file, unit) pairs that `place_of` indexes."""
    place_of: np.ndarray
    lines: np.ndarray
    case: CaseResult | None
    case_origin: str
    notes: Notes
    later: Callable[[], tuple[Results, bytes]] | None = None
    """Makes the `results` and `rows` in full, where the rows were put off."""

    def origin(self, index: int) -> Origin:
        file, unit = self.places[self.place_of[index]]
        return Origin(file, int(self.lines[index]) or None, unit=unit)


Outcome = BatchResult | InputError


def outcome_of(plan: Plan, item: Batch | Part, keep_rows: bool, later: bool = False) -> Outcome:
    """An input error is a result, so that the problems of several batches are shown together."""
    try:
        return result_of(plan, item, keep_rows, later)
    except InputError as error:
        return error


def result_of(plan: Plan, item: Batch | Part, keep_rows: bool, later: bool) -> BatchResult:
    batch, rubric = plan.read(item), plan.rubric
    _check_trials(batch, plan)
    arranged = None
    if plan.suite.keys.runs is not None:
        from navfit_core.engine.studies.arrangement import arrange

        arranged = arrange(batch, plan)
    judged = judge(batch, rubric)
    if rubric.repeats or arranged:
        judged = fold(judged, plan.suite.keys.repeats or 0, rubric)
    measure_attempts(judged)
    case_id = batch.case.case_id if batch.case else None
    results, rows = _columns(judged, rubric, case_id), b""
    if arranged and judged.calls:
        repeats = arranged.repeats(judged, _columns(judged.calls, rubric, None), rubric)
        results = attrs.evolve(results, repeats=repeats)
    in_full = partial(_with_rows, results, judged, rubric, case_id, arranged)
    later = later and keep_rows and not batch.case
    if (keep_rows and not later) or batch.case:
        results, rows = in_full()
    else:
        worst = most_severe(results, results.sufficiency != PASS)[:WORST_SHOWN]
        with rubric.plugin.wrapping_errors(f"family {rubric.family.name!r}"):
            encoded = {at: encoder.encode(make_row(judged, at, rubric)) for at in worst}
        results = attrs.evolve(results, worst_rows=encoded)
    case = None
    if batch.case:
        required = plan.suite.keys.required_negatives
        case = check_case(
            batch.case,
            summarise(results, rubric.figures(results.measures)),
            msgspec.json.Decoder().decode_lines(rows),
            {**rubric.family.markers, **required}.get(batch.case.case_id, ()),
            batch.origin or _NOWHERE,
        )
    origins = [trial.origin or _NOWHERE for trial in judged.trials]
    places: dict[tuple[str, str], int] = {}
    place_of = [places.setdefault((origin.file, origin.unit), len(places)) for origin in origins]
    return BatchResult(
        results=results,
        rows=rows,
        places=list(places),
        place_of=np.array(place_of, np.int32),
        lines=np.array([origin.line or 0 for origin in origins], np.int64),
        case=case,
        case_origin=str(batch.origin or ""),
        notes=batch.notes,
        later=in_full if later else None,
    )


def _with_rows(
    results: Results, judged: Judged, rubric: Rubric, case_id: str | None, arranged: Any
) -> tuple[Results, bytes]:
    with rubric.plugin.wrapping_errors(f"family {rubric.family.name!r}"):
        made = [make_row(judged, index, rubric, case_id) for index in range(len(results))]
        for index, row in enumerate(made if arranged else ()):
            row["repeat_rows"] = arranged.repeat_rows(judged, index, rubric)
        identities = [row["task_digest"] for row in made]
        findings = [encode_findings(row["findings"]) for row in made]
        rows = encoder.encode_lines(made)
    return attrs.evolve(results, identities=identities, findings=findings), rows


def _check_trials(batch: Batch, plan: Plan) -> None:
    family = plan.rubric.family
    for trial in batch.trials:
        if not (
            isinstance(trial, Trial)
            and isinstance(trial.task, family.task)
            and (trial.packet is None or isinstance(trial.packet, family.packet))
        ):
            problem = "must give Trial(source.task(…), source.packet(…)) for each task"
            raise plan.loader.plugin.error(str(plan.loader), problem)


def _columns(judged: Judged, rubric: Rubric, case_id: str | None) -> Results:
    trials, count = judged.trials, len(judged.trials)
    sufficiency = np.frombuffer(judged.sufficiency, np.uint8)
    failing, calls, gaps = np.not_equal(sufficiency, PASS).astype(float), None, {}
    if judged.calls:
        counts = np.array([len(places) for places in judged.repeats], np.intp)
        failing = 1 - np.array([judged.passed_repeats(at) for at in range(count)]) / counts
        gaps = {name: np.array(column) / counts for name, column in judged.gaps.items()}
        calls = Calls(
            counts,
            np.frombuffer(judged.calls.latency, np.uint8) == TIMEOUT,
            {
                name: np.array(column, float)
                for name, column in judged.calls.measures.items()
                if name in rubric.timings
            },
        )
    wrong, overrun = [0] * count, [0.0] * count
    for index, findings in judged.findings.items():
        for each in findings:
            if each.axis == "latency":
                overrun[index] = max(overrun[index], each.finding.amount or 0)
            else:
                wrong[index] += 1 + len(each.finding.missing)
    # A task's level comes first, and then how much is wrong.
    sizes = np.where(sufficiency > UNAVAILABLE, np.minimum(wrong, 1 << 19), 0)
    return Results(
        ids=[trial.task.task_id for trial in trials],
        case_ids=[case_id] * count if case_id else [],
        sufficiency=sufficiency,
        latency=np.frombuffer(judged.latency, np.uint8),
        unanswered=np.frombuffer(judged.unanswered, bool),
        failing=failing,
        overrun=np.array(overrun, float),
        severity=((sufficiency.astype(np.int32) << 20) + sizes).astype(np.int32),
        measures={name: np.array(column, float) for name, column in judged.measures.items()},
        labels={name: Labels.of(labels_of(trials, name)) for name in rubric.labels},
        gaps=gaps,
        calls=calls,
    )
