"""What is asked of the run as a whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from navfit_core import InputError, SuiteReport
from navfit_core.kit import (
    Additions,
    Check,
    FigureBound,
    Row,
    choices,
    counted,
    listed,
    shown_number,
)
from navfit_plugins.activation.describe import packets_in
from navfit_plugins.activation.settings import ActivationSettings, PaddingPair, Thresholds
from navfit_plugins.activation.tokens import FIGURES, TOKENS

# For each gate: its figures, with the threshold that is the ceiling of each.
_CEILINGS = {
    "tokens": {
        f"p50_{TOKENS}": "token_p50_ceiling",
        f"p95_{TOKENS}": "token_p95_ceiling",
        f"max_{TOKENS}": "token_hard_cap",
    },
    "hedges": {"hedged_count": "hedged_twins_ceiling"},
    "latency": {
        "p50_working_set_ms": "working_set_p50_ms_ceiling",
        "p95_working_set_ms": "working_set_p95_ms_ceiling",
        "p50_latency_ms": "end_to_end_p50_ms_ceiling",
        "p95_latency_ms": "end_to_end_p95_ms_ceiling",
    },
}
_REMEDIES = {
    "tokens": 'add a token counter, such as metrics = ["o200k_base"]',
    "hedges": "add packets",
    "latency": "add the timing to the packets",
}


def additions(suite: SuiteReport, settings: ActivationSettings) -> Additions:
    if suite.cases:
        return Additions()
    rows: list[Row] = list(suite.tasks)
    answered = [row for row in rows if not is_blocked(row)]
    written = settings.thresholds
    thresholds = (
        written.in_force() if isinstance(written, Thresholds) else suite.details["thresholds"]
    )
    columns = {name: _column(name, chosen, answered) for name, chosen in settings.columns.items()}
    pinned = suite.details.get("pinned", False)
    checks = [
        Check("pinned", True, "pinned: the digests recompute")
        if pinned
        else Check("pinned", None, "unpinned: no manifest ties this run to its inputs"),
        *_gates(rows, thresholds, settings, suite.partial is not None),
        *(
            Check(f"column:{name}", None, _in_words(name, column, len(rows)))
            for name, column in columns.items()
            if name != settings.gate_column
        ),
    ]
    details = {"token_counter": None, "pinned": pinned, "thresholds": thresholds}
    return Additions(
        summary=_uncounted_tokens(answered) | {"blocked_count": len(rows) - len(answered)},
        bounds=list(_ceilings(thresholds, settings)),
        checks=checks,
        details=details | suite.details | {"kinds": _kinds(answered), "columns": columns},
    )


def is_blocked(row: Row) -> bool:
    return any(packet["observed_status"] is None for packet in packets_in(row))


def _uncounted_tokens(rows: Sequence[Row]) -> dict[str, int | None]:
    """With no counter the figures are unavailable, unless every packet is empty."""
    empty = rows and all(packet[TOKENS] == 0 for row in rows for packet in packets_in(row))
    return dict.fromkeys((figure.name for figure in FIGURES), 0 if empty else None)


def _ceilings(thresholds: dict[str, float], settings: ActivationSettings) -> Iterator[FigureBound]:
    for gate, ceilings in _CEILINGS.items():
        remedy = f'{_REMEDIES[gate]}, or skip_gates = ["{gate}"]'
        for name, key in ceilings.items():
            if key in thresholds and gate not in settings.skip_gates:
                yield FigureBound(f"{gate}:{name}", name, "max", thresholds[key], remedy)


def _gates(
    rows: Sequence[Row], thresholds: dict[str, float], settings: ActivationSettings, partial: bool
) -> Iterator[Check]:
    for skipped in dict.fromkeys(settings.skip_gates):
        yield Check(skipped, None, f"{skipped}: skipped by skip_gates")
    if "tokens" not in settings.skip_gates:
        yield from _repeats_over_cap(rows, thresholds["token_hard_cap"])
    by_id = {row["task_id"]: row for row in rows}
    for pair in () if "padding" in settings.skip_gates else settings.padding:
        if partial and not {pair.padded, pair.base} <= by_id.keys():
            yield Check(f"padding:{pair.padded}", False, "a side was not run", undecided=True)
            continue
        floor = thresholds["padding_precision_floor"]
        problems = list(dict.fromkeys(_padding_problems(pair, by_id, floor, settings.gate_column)))
        message = f"padding of {pair.padded} over {pair.base}: {'; '.join(problems) or 'holds'}"
        yield Check(f"padding:{pair.padded}", not problems, message)


def _repeats_over_cap(rows: Sequence[Row], cap: float) -> Iterator[Check]:
    """The figure is of means, in which a short repeat can hide a long one."""
    if cases := [
        row["task_id"]
        for row in rows
        if any((packet[TOKENS] or 0) > cap for packet in row.get("packets", ()))
    ]:
        message = f"a repeat has over {shown_number(cap)} tokens, the hard cap: {listed(cases)}"
        yield Check(f"tokens:repeats:max_{TOKENS}", False, message)


def _padding_problems(
    pair: PaddingPair, by_id: dict[str, Row], floor: float, column: str
) -> Iterator[str]:
    if unknown := {pair.padded, pair.base} - by_id.keys():
        raise InputError(f"padding: {min(unknown)!r} is not a case; {choices(min(unknown), by_id)}")
    padded, base = by_id[pair.padded], by_id[pair.base]
    for row in (padded, base):
        for packet in packets_in(row):
            stated, asked = packet["packet_distractor_count"], row["distractor_count"]
            if stated != asked:
                given = "no distractor_count" if stated is None else f"distractor_count {stated}"
                yield f"the packet of {row['task_id']} has {given}, and its fixture {asked}"
    if padded["distractor_count"] == base["distractor_count"]:
        yield "both have the same distractor_count"
    for packet in packets_in(padded):
        precision = packet["columns"].get(column, {}).get("precision")
        if precision is None or precision < floor:
            yield f"precision is {shown_number(precision)}, and must be {floor} or more"
    if padded["recall"] != base["recall"]:
        yield f"recall went from {shown_number(base['recall'])} to {shown_number(padded['recall'])}"


def _column(name: str, amendments: Sequence[str], rows: Sequence[Row]) -> dict[str, Any]:
    cells = {row["task_id"]: [each["columns"][name] for each in packets_in(row)] for row in rows}
    statuses = {case: {cell["status"] for cell in own} for case, own in cells.items()}
    return {
        "amendments": list(amendments),
        "passed": [case for case in cells if statuses[case] == {"pass"}],
        "excluded": [case for case in cells if statuses[case] == {"excluded"}],
        "hedged": [case for case, own in cells.items() if any(cell["hedged"] for cell in own)],
    }


def _in_words(name: str, column: dict[str, Any], count: int) -> str:
    others = [f", {len(column[key]):,} {key}" for key in ("hedged", "excluded") if column[key]]
    passed = f"{len(column['passed']):,} of {counted(count, 'case')} pass"
    return f"column {name} does not gate: {passed}{''.join(others)}"


def _kinds(rows: Sequence[Row]) -> dict[str, dict[str, int]]:
    kinds: dict[str, Counter[str]] = {}
    for row in rows:
        for kind, tally in row["kinds"].items():
            kinds.setdefault(kind, Counter()).update(tally)
    return {kind: dict(tally) for kind, tally in sorted(kinds.items())}
