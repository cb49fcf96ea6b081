"""Two runs of one suite, paired by task."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from navfit_core.base.errors import InputError
from navfit_core.base.text import counted, listed, shown_number
from navfit_core.gate.statistics import ALPHA, holm, infer
from navfit_core.gate.worse import beyond, faults_of, kinds_of, missing_of
from navfit_core.model.family import Family
from navfit_core.model.report import Change, Comparison, Difference, SuiteReport
from navfit_core.model.trial import Figure, Row
from navfit_core.results.columns import UNLABELLED, Table, value_of

_PASS_RATE = Figure("pass_rate", "pass_rate")


def task_key(row: Row) -> tuple[str | None, str]:
    return row.get("case_id"), row["task_id"]


def compare(
    before: SuiteReport, after: SuiteReport, family: Family, *, by_task: bool, blocks: str | None
) -> Comparison:
    """`by_task` makes a single broken or worse task a regression."""
    if differences := list(_scoring_differences(before, after)):
        intro = f"suite {after.name!r} cannot be compared with its baseline"
        raise InputError(*(f"{intro}: {each}; make a new baseline" for each in differences))
    figures = {f.name: f for f in [*before.scoring.figures, *after.scoring.figures]}
    directed = [figure for figure in figures.values() if figure.better != "neither"]
    measures = {figure.measure: figure for figure in directed}
    fields = {"task_id", "case_id", "task_digest", "sufficiency_status", "latency_status"}
    fields |= {"findings", *measures, *(f.given for f in directed if f.given), *after.groups}
    old = {task_key(row): _only(row, fields) for row in before.tasks}
    changes, pairs = [], []
    for row in after.tasks:
        earlier = old.pop(task_key(row), None)
        change = _classify(earlier, row, measures, by_task, after.scoring.judgements)
        changes += [change] if change else []
        if earlier and earlier["task_digest"] == row["task_digest"]:
            pairs.append((earlier, _only(row, fields)))
    same = len(after.tasks) - len(changes)
    changes += [_change(row, "absent", True, "in the baseline only") for row in old.values()]
    counts = Counter(change.change for change in changes)
    warnings = []
    if redefined := [change.task_id for change in changes if change.change == "redefined"]:
        warnings.append(
            f"{counted(len(redefined), 'task')} redefined, and judged as new: {listed(redefined)}"
        )
    was, now = (
        _table([pair[side] for pair in pairs], measures, list(after.groups)) for side in (0, 1)
    )
    directed = directed if after.scoring.judgements else [_PASS_RATE, *directed]
    blocks = blocks or family.blocks
    if blocks and (blocks not in now.labels or UNLABELLED in now.labels[blocks].values):
        warnings.append(f"not every task has a {blocks}, so single tasks were resampled")
        blocks = None
    comparison = Comparison(
        baseline=before.name,
        counts={"same": same, **dict(sorted(counts.items()))},
        changes=sorted(changes, key=lambda change: not change.regression),
        differences=_tested(directed, was, now, blocks, family),
        slices={
            label: {
                value: _differences(directed, was.take(at), now.take(at), family)
                for value, at in labels.groups()
            }
            for label, labels in now.labels.items()
            if len(labels.values) > 1
        },
        resampled=blocks or "tasks",
        changed_inputs=sorted({path for path, _ in before.inputs.items() ^ after.inputs.items()}),
        warnings=warnings,
    )
    return family.compare(before, after, comparison) if family.compare else comparison


def _only(row: Row, fields: set[str]) -> Row:
    return {name: row[name] for name in fields if name in row}


def _scoring_differences(before: SuiteReport, after: SuiteReport) -> Iterator[str]:
    if before.family != after.family:
        yield f"its family was {before.family} and is {after.family}"
        return
    old, new = before.scoring, after.scoring
    for what, was, now in (
        ("metric", _by_name(old.scorers), _by_name(new.scorers)),
        ("policy", _by_name(old.policies), _by_name(new.policies)),
        ("setting", old.settings, new.settings),
    ):
        for name in sorted(was.keys() | now.keys()):
            if name not in was or name not in now:
                # A setting that only one side knows came with another release, at its default.
                if what != "setting":
                    yield f"the {what} {name} was {'dropped' if name in was else 'added'}"
            elif was[name] != now[name]:
                yield f"the {what} {name} was {was[name]} and is {now[name]}"


def _by_name(uses: list[dict[str, Any]]) -> dict[str, Any]:
    return {use["use"]: {key: v for key, v in use.items() if key != "use"} for use in uses}


def _change(row: Row, change: Any, regression: bool, reason: str) -> Change:
    return Change(row["task_id"], row.get("case_id"), change, regression, reason)


def _classify(
    old: Row | None, new: Row, measures: Mapping[str, Figure], by_task: bool, judgements: bool
) -> Change | None:
    if old is None:
        return _change(new, "new", False, "not in the baseline")
    if old["task_digest"] != new["task_digest"]:
        return _change(new, "redefined", False, "the task itself changed")
    was = kinds_of(old)
    unanswered = "no_packet" in kinds_of(new) and "no_packet" not in was
    if judgements and unanswered:
        return _change(new, "absent", True, "no longer answered")
    lost = [
        name
        for name, figure in measures.items()
        if old.get(name) is not None
        and new.get(name) is None
        and new.get(figure.given or name) != 0
    ]
    passed, passes = (row["sufficiency_status"] == "pass" for row in (old, new))
    gates = by_task or bool(lost) or unanswered or new["sufficiency_status"] == "unavailable"
    if passed and not passes:
        return _change(new, "broken", gates, faults_of(new)[0]["message"])
    if worse := beyond(new, was, missing_of(old)):
        return _change(new, "worse", gates, worse)
    if lost:
        return _change(new, "evidence_lost", True, f"no longer measured: {listed(lost)}")
    if passes and not passed:
        return _change(new, "fixed", False, f"was {listed(was) or 'unavailable'}")
    moved = [
        f"{name} {shown_number(old.get(name))} → {shown_number(new.get(name))}"
        for name, figure in measures.items()
        if old.get(name) != new.get(name) and figure.axis != "latency"  # timings always jitter
    ]
    if old["latency_status"] != new["latency_status"]:
        moved.append(f"latency {old['latency_status']} → {new['latency_status']}")
    return _change(new, "moved", False, listed(moved, 3)) if moved else None


def _table(rows: Sequence[Row], measures: Iterable[str], labels: Sequence[str]) -> Table:
    table = Table.of_rows(rows, measures, labels)
    table.measures[_PASS_RATE.measure] = (table.sufficiency == 0).astype(float)
    return table


def _differences(
    figures: Sequence[Figure], was: Table, now: Table, family: Family
) -> list[Difference]:
    differences = []
    for figure in figures:
        old, new = was.column(figure.measure), now.column(figure.measure)
        before, after = value_of(figure, old, family), value_of(figure, new, family)
        if before is None and after is None:
            continue
        gains = (new - old) * (1 if figure.better == "higher" else -1)
        differences.append(
            Difference(
                figure=figure.name,
                better=figure.better,
                task_count=int(np.count_nonzero(~np.isnan(gains))),
                before=before,
                after=after,
                difference=None if before is None or after is None else after - before,
                wins=int(np.count_nonzero(gains > 0)),
                losses=int(np.count_nonzero(gains < 0)),
                ties=int(np.count_nonzero(gains == 0)),
            )
        )
    return differences


def _tested(
    figures: Sequence[Figure], was: Table, now: Table, blocks: str | None, family: Family
) -> list[Difference]:
    by_name = {figure.name: figure for figure in figures}
    units = now.labels[blocks].codes.astype(np.intp) if blocks else None
    differences = _differences(figures, was, now, family)
    inferences = {}
    for index, each in enumerate(differences):
        if each.difference is not None:
            figure = by_name[each.figure]
            old, new = was.column(figure.measure), now.column(figure.measure)
            inferences[index] = infer(figure, old, new, units, family.percentile_for(figure))
    corrected = holm([inference.p_value for inference in inferences.values()])
    for (index, inference), p_corrected in zip(inferences.items(), corrected, strict=True):
        each = differences[index]
        outcome: Any = "no_clear_change"
        # Even if every unit moved one way, the corrected p could not come under ALPHA.
        if len(inferences) * 2.0 ** (1 - inference.unit_count) > ALPHA:
            outcome = "too_few_tasks"
        elif p_corrected <= ALPHA:
            outcome = "worse" if each.fell else "better"
        differences[index] = attrs.evolve(
            each,
            interval=inference.interval,
            p_value=inference.p_value,
            p_corrected=p_corrected,
            outcome=outcome,
        )
    return differences
