"""The task table's data: a light entry a task, and its evidence packed until it is opened."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from markupsafe import Markup

from navfit_core import SuiteReport, TaskResult
from navfit_core.kit import Change, Row, shown_number
from navfit_plugins.sinks import wording
from navfit_plugins.sinks.html import markup
from navfit_plugins.sinks.wording import clipped, readable

_PACK_SIZE = 250
_MOST_IDS = 100
_MOST_TEXT = 5000
_MOST_COLUMNS = 3
_SHOWN_AS_LISTS = ("found", "missing", "selected")


@attrs.frozen(kw_only=True)
class Listing:
    table: Markup
    """JSON: the columns, and the entries in the order of their urgency."""
    packs: list[Markup]
    drawings: dict[int, Markup]
    """By the task's position in the packs."""
    columns: list[str]
    labels: dict[str, list[str]]
    statuses: list[str]
    kinds: list[str]
    task_count: int


def urgency(row: Row) -> int:
    """Lower comes first, in the table and for a drawing."""
    if row.get("fails_run"):
        return 0
    if row["sufficiency_status"] != "pass":
        return 1 if row["sufficiency_status"] == "fail" else 2
    return 3 if row["latency_status"] in ("fail", "timeout") else 4


def listing(suite: SuiteReport, urgencies: bytes, most: int, most_drawn: int) -> Listing:
    order = np.argsort(np.frombuffer(urgencies, np.uint8), kind="stable")[:most].tolist()
    places = {index: place for place, index in enumerate(order)}
    family = suite.view
    labels = {label: list(group) for label, group in suite.groups.items() if len(group) > 1}
    measures = list(dict.fromkeys(figure.measure for figure in suite.scoring.figures))
    columns = _columns(suite)
    worst = {(failure.case_id, failure.task_id): failure for failure in suite.failures}
    entries: list[Any] = [None] * len(order)
    packs: list[Markup] = []
    pack: list[Row] = []
    drawings = {}
    for index, row in enumerate(suite.tasks):
        key, change = row.key, row.change
        if (place := places.get(index)) is None:
            continue
        position = len(packs) * _PACK_SIZE + len(pack)
        evidence = _evidence(row, change, suite, measures)
        entries[place] = _entry(row, change, list(labels), columns)
        entries[place] |= {"at": position, "text": _searched(row, evidence)}
        # Hints and drawings are slow to make.
        if place < most_drawn or key in worst:
            if row.failures and (hint := family.hint(row)):
                evidence["hint"] = readable(hint)
            picture = family.draw(row, suite) if family.draw and place < most_drawn else None
            if picture is not None:
                drawings[position] = markup.drawing(picture)
        pack.append(evidence)
        if len(pack) == _PACK_SIZE:
            packs.append(markup.packed(pack))
            pack = []
    entries = [*map(_absent, wording.departed(suite)[:most]), *entries]
    return Listing(
        table=markup.data({"packSize": _PACK_SIZE, "tasks": entries}),
        packs=[*packs, markup.packed(pack)],
        drawings=drawings,
        columns=columns,
        labels=labels,
        statuses=sorted({entry["status"] for entry in entries}),
        kinds=sorted({entry["kind"] for entry in entries if "kind" in entry}),
        task_count=len(order),
    )


def _columns(suite: SuiteReport) -> list[str]:
    """A few measures for the table: the first ones, and a timing."""
    known = wording.figure_names(suite)[0]
    figures = [f for f in suite.scoring.figures if f.name in known and f.better != "neither"]
    timing = [figure.measure for figure in figures if figure.axis == "latency"][:1]
    others = dict.fromkeys(figure.measure for figure in figures if figure.axis != "latency")
    return [*list(others)[: _MOST_COLUMNS - len(timing)], *timing]


def _entry(row: TaskResult, change: Change | None, labels: list[str], columns: list[str]) -> Row:
    entry = {
        "id": readable(wording.task_name(*row.key)),
        "status": row["sufficiency_status"],
        "kind": readable(row["sufficiency_failure_kind"] or ""),
        "failsRun": row.get("fails_run"),
        "slow": row["latency_status"] in ("fail", "timeout"),
        "change": change and change.change,
        "reason": readable(clipped(row.reason, 240)),
        "labels": [readable(row.get(label) or "(none)") for label in labels],
        "values": [row.get(name) for name in columns],
    }
    return {key: value for key, value in entry.items() if value}


def _searched(row: Row, evidence: Row) -> str:
    """What the search box reads besides the columns: the task's own words."""
    if "expected" in evidence:
        words = [str(row.get("task_prompt") or ""), *row["expected_artifacts"]]
    else:
        words = [text for _, text in evidence["lines"][:3]]
    return readable(clipped(" ".join(words), 1000))


def _absent(change: Change) -> Row:
    return {
        "id": readable(wording.task_name(change.case_id, change.task_id)),
        "status": "absent",
        "failsRun": change.regression,
        "change": change.change,
        "reason": readable(change.reason),
    }


def _ids(row: Row, field: str) -> list[str] | None:
    ids = row.get(field)
    return ids if isinstance(ids, list) and all(isinstance(id_, str) for id_ in ids) else None


def _evidence(row: Row, change: Change | None, suite: SuiteReport, measures: list[str]) -> Row:
    lists = _expected_and_selected(row)
    lines = [
        (heading, "\n".join(texts))
        for heading, texts in wording.explanation(row, suite)
        if not (lists and heading in _SHOWN_AS_LISTS)
    ]
    labels = (label for label, group in suite.groups.items() if len(group) > 1)
    lines += [(label, row[label]) for label in labels if row.get(label)]
    lines += [("baseline", f"{change.change.replace('_', ' ')}: {change.reason}")] if change else []
    return {
        "findings": [
            (f["status"], readable(f["kind"]), readable(clipped(f["message"], _MOST_TEXT)))
            for f in row["findings"]
        ],
        "lines": [(readable(h), readable(clipped(str(text), _MOST_TEXT))) for h, text in lines],
        "measures": [
            (readable(name), shown_number(row[name]))
            for name in measures
            if row.get(name) is not None
        ],
        **dict(lists),
    }


def _expected_and_selected(row: Row) -> list[tuple[str, Any]]:
    expected, selected = _ids(row, "expected_artifacts"), _ids(row, "selected_artifacts")
    missing = _ids(row, "missing_expected_artifacts")
    if expected is None or selected is None or missing is None:
        return []
    return [
        ("expected", list(_expected(row, expected, set(missing), selected))[:_MOST_IDS]),
        ("selected", [readable(clipped(id_, 500)) for id_ in selected[:_MOST_IDS]]),
        ("counts", (len(expected), len(missing), len(selected))),
    ]


def _expected(
    row: Row, expected: list[str], missing: set[str], selected: list[str]
) -> Iterator[tuple[str, bool, int | None]]:
    """Each id, whether it was found, and at which rank; the missing ones first."""
    ranks = row.get("expected_ranks") or {}
    for id_ in sorted(expected, key=lambda id_: id_ not in missing):
        found = id_ not in missing
        rank = ranks.get(id_) or (selected.index(id_) + 1 if found and id_ in selected else None)
        yield readable(clipped(id_, 500)), found, rank
