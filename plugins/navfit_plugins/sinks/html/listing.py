"""The task table's data: a light entry a task, and its evidence packed until it is needed."""

from collections import Counter
from collections.abc import Mapping

import attrs
import numpy as np
from markupsafe import Markup

from navfit_core import SuiteReport, TaskResult
from navfit_core.kit import Change, Figure, Row, listed
from navfit_plugins.sinks import wording
from navfit_plugins.sinks.html import markup
from navfit_plugins.sinks.html.evidence import drawing_of, evidence_of, findings_of
from navfit_plugins.sinks.moves import (
    Move,
    change_of,
    deciding_gain,
    goes_by_figure,
    measured,
    measures_of,
    moves_of,
)

_PACK_SIZE = 250
_COLUMNS = 3
_MOST_COLUMNS = 6


@attrs.frozen(kw_only=True)
class Listing:
    table: Markup
    """JSON: the entries in the order of their urgency."""
    packs: list[Markup]
    drawings: dict[int, Markup]
    """By the task's position in the packs."""
    columns: list[str]
    """The measures that the table shows."""
    labels: dict[str, list[str]]
    """The values of each label that has several."""
    statuses: list[str]
    kinds: list[str]
    changes: dict[str, int]
    """All tasks by kind of change, as the table names them."""
    task_count: int
    """How many are listed."""


@attrs.define
class Order:
    """Sees every task, to put the urgent ones first in the table and for a drawing."""

    suite: SuiteReport
    measures: dict[str, Figure]
    urgencies: list[tuple[float, float]] = attrs.Factory(list)
    changes: Counter[str] = attrs.Factory(Counter)

    @classmethod
    def of(cls, suite: SuiteReport) -> "Order":
        return cls(suite, measures_of(suite))

    def add(self, task: TaskResult) -> None:
        if not self.suite.scoring.judgements:
            self.urgencies.append((_urgency(task), task.change is None))
        elif self.suite.comparison:
            moves = moves_of(task, self.suite.earlier(task), self.measures)
            self.changes[change_of(task, moves, self.suite) or "same"] += 1
            self.urgencies.append((not task.get("fails_run"), deciding_gain(moves, self.suite)))
        else:
            figure = next(iter(self.measures.values()), None)
            score = (figure and measured(task, figure)) or 0
            self.urgencies.append((0, -score if figure and figure.better == "lower" else score))

    def first(self, most: int) -> list[int]:
        keys = np.array(self.urgencies, float).reshape(-1, 2)
        return np.lexsort(keys.T[::-1])[:most].tolist()  # type: ignore[no-any-return]


def _urgency(task: TaskResult) -> int:
    if task.get("fails_run"):
        return 0
    if not task.passed:
        return 1 if task.sufficiency_status == "fail" else 2
    return 3 if task.latency_status in ("fail", "timeout") else 4


def listing(order: Order, most: int, most_drawn: int) -> Listing:
    suite, measures = order.suite, order.measures
    places = {index: place for place, index in enumerate(order.first(most))}
    labels = {label: list(group) for label, group in suite.groups.items() if len(group) > 1}
    columns = _columns(suite, measures)
    worst = {(failure.case_id, failure.task_id) for failure in suite.failures}
    entries: list[Row] = [{}] * len(places)
    packs: list[Markup] = []
    pack: list[Row] = []
    drawings = {}
    for index, task in enumerate(suite.tasks):
        if (place := places.get(index)) is None:
            continue
        position = len(packs) * _PACK_SIZE + len(pack)
        earlier = suite.earlier(task)
        moves = moves_of(task, earlier, measures)
        changed = earlier if task.change else None
        evidence = evidence_of(task, changed, suite, measures, moves)
        entries[place] = _entry(task, suite, moves, list(labels), columns) | {"at": position}
        # Hints and drawings are slow to make.
        hinted = task.failures and (place < most_drawn or task.key in worst)
        if hinted and not suite.scoring.judgements and (hint := suite.view.hint(task)):
            evidence["hint"] = markup.text(hint)
        if place < most_drawn and (drawing := drawing_of(task, changed, suite)):
            drawings[position] = drawing
        pack.append(evidence)
        if len(pack) == _PACK_SIZE:
            packs.append(markup.packed(pack))
            pack = []
    departed = wording.departed(suite)
    gone = [_absent(change, suite) for change in departed[:most]]
    failing = [entry for entry in gone if entry["failsRun"]]
    entries = [*failing, *entries, *(entry for entry in gone if not entry["failsRun"])]
    changes = suite.comparison.counts if suite.comparison else {}
    if suite.scoring.judgements:
        changes = order.changes + Counter(change.change for change in departed)
        changes = dict(sorted(changes.items(), key=lambda item: (item[0] != "same", item[0])))
    return Listing(
        table=markup.data({"packSize": _PACK_SIZE, "tasks": entries}),
        packs=[*packs, markup.packed(pack)],
        drawings=drawings,
        columns=[figure.measure for figure in columns],
        labels=labels,
        statuses=sorted({entry["status"] for entry in entries if entry.get("status")}),
        kinds=sorted({kind for entry in entries for kind in entry.get("kinds", ())}),
        changes=changes,
        task_count=len(places),
    )


def _columns(suite: SuiteReport, measures: Mapping[str, Figure]) -> list[Figure]:
    """The user's own measures and, while there is room, the first others and a timing."""
    scoring = suite.scoring
    known = {f.measure for f in scoring.figures if suite.summary.get(f.name) is not None}
    own = {f.measure for f in scoring.figures if f.name in scoring.named}
    chosen = [figure for name, figure in measures.items() if name in own & known]
    others = [f for name, f in measures.items() if name in known - own and f.better != "neither"]
    timing = [figure for figure in others if figure.axis == "latency"][:1]
    room = max(_COLUMNS - len(chosen) - len(timing), 1 if scoring.judgements else 0)
    chosen += [figure for figure in others if figure.axis != "latency"][:room]
    return [*chosen, *timing][:_MOST_COLUMNS]


def _entry(
    task: TaskResult,
    suite: SuiteReport,
    moves: Mapping[str, Move],
    labels: list[str],
    columns: list[Figure],
) -> Row:
    shown = [moves.get(figure.measure) for figure in columns]
    entry = {
        "id": markup.text(wording.task_name(*task.key)),
        "title": markup.text(suite.view.title(task) or ""),
        "status": None if suite.scoring.judgements else task.sufficiency_status,
        "kinds": list(dict.fromkeys(markup.text(f["kind"]) for f in findings_of(task, suite))),
        "failsRun": task.get("fails_run"),
        "slow": task.latency_status in ("fail", "timeout"),
        "change": change_of(task, moves, suite),
        "reason": markup.text(wording.clipped(_reason(task, moves, suite), 400)),
        "labels": [_groups(task.get(label)) for label in labels],
        "values": [measured(task, figure) for figure in columns],
        "moves": [move and (move.change, move.tone) for move in shown] if any(shown) else None,
    }
    return {key: value for key, value in entry.items() if value}


def _groups(value: object) -> list[str]:
    """A label that is a list puts the task in several."""
    values = value if isinstance(value, list) else [value]
    return [markup.text(each) for each in values if each] or ["(none)"]


def _reason(task: TaskResult, moves: Mapping[str, Move], suite: SuiteReport) -> str:
    change = task.change
    # Timings always jitter.
    moved = [str(m) for m in moves.values() if m.change and m.figure.axis != "latency"]
    if goes_by_figure(task, suite):
        found = [finding["message"] for finding in findings_of(task, suite)]
        return "; ".join(found) or listed(moved, 3) or str(task.get("task_prompt") or "")
    if not change or change.regression:
        return task.reason
    told = listed(moved, 3) if change.change == "moved" and moved else change.reason
    return "; ".join(filter(None, [told, task.reason]))


def _absent(change: Change, suite: SuiteReport) -> Row:
    return {
        "id": markup.text(wording.task_name(change.case_id, change.task_id)),
        "status": None if suite.scoring.judgements else change.change,
        "failsRun": change.regression,
        "change": change.change,
        "reason": markup.text(change.reason),
    }
