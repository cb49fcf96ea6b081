"""What an opened row of the task table shows."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from markupsafe import Markup

from navfit_core import SuiteReport, TaskResult
from navfit_core.kit import Figure, Row, shown_number
from navfit_plugins.sinks import wording
from navfit_plugins.sinks.html import markup
from navfit_plugins.sinks.moves import Move, measured

_MOST_IDS = 100
_MOST_TEXT = 20_000
_SHOWN_AS_LISTS = ("found", "missing", "selected")


def findings_of(row: Row, suite: SuiteReport) -> list[dict[str, Any]]:
    """Judgements ask for no complete packet, so there a missing id is a score and no failure."""
    hidden = "missing_id" if suite.scoring.judgements else None
    return [finding for finding in row["findings"] if finding["kind"] != hidden]


def evidence_of(
    task: TaskResult,
    earlier: TaskResult | None,
    suite: SuiteReport,
    measures: Mapping[str, Figure],
    moves: Mapping[str, Move],
) -> Row:
    """`earlier` is the task in the baseline, where the two differ."""
    lines = _lines(task, suite)
    labels = (label for label, group in suite.groups.items() if len(group) > 1)
    evidence: Row = {
        "findings": _findings(task, suite),
        "lines": lines + [(_text(name), _text(task[name])) for name in labels if task.get(name)],
        "measures": list(_measures(task, measures, moves)),
        "selected": _selected(task),
    }
    if _has_lists(task):
        evidence["expected"] = _expected(task, earlier)
    if earlier is not None:
        evidence["before"] = {
            "status": None if suite.scoring.judgements else earlier.sufficiency_status,
            "findings": _findings(earlier, suite),
            "lines": [],
            "selected": _selected(earlier),
        }
        with suppress(KeyError):  # the committed baseline keeps no evidence
            evidence["before"]["lines"] = [n for n in _lines(earlier, suite) if n not in lines]
    return evidence


def drawing_of(task: TaskResult, earlier: TaskResult | None, suite: SuiteReport) -> Markup | None:
    """The family's picture of the task, after that of the baseline's if it differs."""
    if not (draw := suite.view.draw) or (picture := draw(task, suite)) is None:
        return None
    after = before = markup.drawing(picture)
    with suppress(KeyError):  # the committed baseline keeps no evidence
        if earlier is not None and (picture := draw(earlier, suite)) is not None:
            before = markup.drawing(picture)
    if before == after:
        return after
    sides = '<div class="sides"><div><h4>Before</h4>{}</div><div><h4>After</h4>{}</div></div>'
    return Markup(sides).format(before, after)


def _text(value: object, most: int = _MOST_TEXT) -> str:
    return markup.text(wording.clipped(str(value), most))


def _findings(row: Row, suite: SuiteReport) -> list[tuple[str, str, str]]:
    return [
        (finding["status"], _text(finding["kind"]), _text(finding.get("message", "")))
        for finding in findings_of(row, suite)
    ]


def _lines(row: TaskResult, suite: SuiteReport) -> list[tuple[str, str]]:
    left_out = [*_SHOWN_AS_LISTS] if _has_lists(row) else []
    if suite.scoring.judgements:  # document numbers that look alike have nothing in common
        left_out.append("nearest")
    return [
        (_text(heading), _text("\n".join(texts), 5 * _MOST_TEXT if texts[1:] else _MOST_TEXT))
        for heading, texts in wording.explanation(row, suite)
        if heading not in left_out
    ]


def _measures(
    row: Row, measures: Mapping[str, Figure], moves: Mapping[str, Move]
) -> Iterator[tuple[str, str] | tuple[str, str, str, float]]:
    """A name and a value and, where it moved, the earlier value and its tone."""
    for name, figure in measures.items():
        if (move := moves.get(name)) and move.change:
            yield _text(name), shown_number(move.after), shown_number(move.before), move.tone
        elif (value := measured(row, figure)) is not None:
            yield _text(name), shown_number(value)


def _has_lists(row: Row) -> bool:
    fields = ("expected_artifacts", "selected_artifacts", "missing_expected_artifacts")
    lists = [row.get(field) for field in fields]
    return all(isinstance(ids, list) and all(isinstance(i, str) for i in ids) for ids in lists)


def _ranks(row: Row) -> Mapping[str, int | None]:
    """Each expected id, with the rank at which it was found."""
    if ranks := row.get("expected_ranks") or row.get("asks"):
        return ranks  # type: ignore[no-any-return]
    if not _has_lists(row):
        return {}
    first = {id_: rank for rank, id_ in reversed(list(enumerate(row["selected_artifacts"], 1)))}
    return {id_: first.get(id_) for id_ in row["expected_artifacts"]}


def _expected(task: Row, earlier: Row | None) -> Row:
    """Each id with where it is and, if that differs, where it was. What was lost comes first."""
    ranks, before = _ranks(task), {} if earlier is None else _ranks(earlier)
    missing, stale = set(task["missing_expected_artifacts"]), task.get("stale_gold", {})
    ids = []
    for id_ in dict.fromkeys([*task["expected_artifacts"], *ranks]):
        rank = ranks.get(id_)
        place = "missing" if id_ in missing else f"rank {rank}" if rank else "found"
        if id_ in stale:
            place = "stale"
        was = None
        if id_ in before and before[id_] != rank:
            was = f"rank {before[id_]}" if before[id_] else "missing"
        ids.append((id_, place, was))
    best = {id_: ranks.get(id_) or before.get(id_) or 0 for id_, _, _ in ids}
    ids.sort(key=lambda each: (each[2] is None, each[1] != "missing", best[each[0]]))
    return {
        "ids": [(_text(id_, 500), place, was) for id_, place, was in ids[:_MOST_IDS]],
        "count": len(ids),
        "found": len(ids) - len(missing) - len(stale),
    }


def _selected(row: Row) -> Row | None:
    """The first ids, and the expected ones further down, each with its rank and its grade."""
    if not _has_lists(row):
        return None
    selected = row["selected_artifacts"]
    hits = sorted({rank for rank in _ranks(row).values() if rank and rank <= len(selected)})
    deeper = [rank for rank in hits if rank > _MOST_IDS][:_MOST_IDS]
    return {
        "ids": [_text(id_, 500) for id_ in selected[:_MOST_IDS]],
        "deeper": [(rank, _text(selected[rank - 1], 500)) for rank in deeper],
        "hits": [rank for rank in hits if rank <= _MOST_IDS] + deeper,
        "grades": row.get("judged_grades"),
        "count": len(selected),
    }
