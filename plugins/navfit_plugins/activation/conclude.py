"""What is asked of the run as a whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from navfit_core import InputError, SuiteReport
from navfit_core.kit import Check, Row, choices, counted, listed, nearest_rank, shown_number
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


def conclude(suite: SuiteReport, settings: ActivationSettings) -> SuiteReport:
    if suite.cases:
        return suite
    rows = list(suite.tasks)
    answered = [row for row in rows if row["observed_status"] is not None]
    blocked = [row["task_id"] for row in rows if row["observed_status"] is None]
    written = settings.thresholds
    thresholds = (
        written.in_force() if isinstance(written, Thresholds) else suite.details["thresholds"]
    )
    summary = suite.summary | _token_figures(answered) | {"blocked_count": len(blocked)}
    columns = {name: _column(name, chosen, answered) for name, chosen in settings.columns.items()}
    pinned = suite.details.get("pinned", False)
    checks = [
        Check("pinned", True, "pinned: the digests recompute")
        if pinned
        else Check("pinned", None, "unpinned: no manifest ties this run to its inputs"),
        *_gates(rows, summary, thresholds, settings),
        *(
            Check(f"column:{name}", None, _in_words(name, column, len(rows)))
            for name, column in columns.items()
            if name != settings.gate_column
        ),
    ]
    if blocked:
        checks.insert(0, Check("blocked", False, f"no packet for {listed(blocked)}"))
    details = {"token_counter": None, "pinned": pinned, "thresholds": thresholds}
    return attrs.evolve(
        suite,
        verdict="no_verdict" if blocked else suite.verdict,
        summary=summary,
        checks=checks,
        details=details | suite.details | {"kinds": _kinds(answered), "columns": columns},
    )


def _token_figures(rows: Sequence[Row]) -> dict[str, float | None]:
    """Null unless every packet is counted: the empty ones alone would give a false 0."""
    counts = [row[TOKENS] for row in rows]
    if not counts or None in counts:
        return dict.fromkeys(figure.name for figure in FIGURES)
    values, weights = np.sort(np.array(counts, float)), np.ones((1, len(counts)), np.int32)
    ranked = {f.name: float(nearest_rank(values, weights, f.percent or 100)[0]) for f in FIGURES}
    return {name: int(value) if value.is_integer() else value for name, value in ranked.items()}


def _gates(
    rows: Sequence[Row],
    summary: dict[str, Any],
    thresholds: dict[str, float],
    settings: ActivationSettings,
) -> Iterator[Check]:
    for skipped in dict.fromkeys(settings.skip_gates):
        yield Check(skipped, None, f"{skipped}: skipped by skip_gates")
    for gate, ceilings in _CEILINGS.items():
        bounds = {name: thresholds[key] for name, key in ceilings.items() if key in thresholds}
        if gate in settings.skip_gates:
            continue
        if unknown := [name for name in bounds if summary[name] is None]:
            remedy = f'{_REMEDIES[gate]}, or skip_gates = ["{gate}"]'
            yield Check(gate, False, f"{gate}: {listed(unknown)} unavailable; {remedy}")
        for name, bound in bounds.items():
            if name not in unknown:
                met = summary[name] <= bound
                words = f"{shown_number(summary[name])} {'meets' if met else 'is above'}"
                yield Check(f"{gate}:{name}", met, f"{name} {words} the ceiling of {bound}")
    by_id = {row["task_id"]: row for row in rows}
    for pair in () if "padding" in settings.skip_gates else settings.padding:
        faults = list(_padding_faults(pair, by_id, thresholds["padding_precision_floor"]))
        message = f"padding of {pair.padded} over {pair.base}: {'; '.join(faults) or 'holds'}"
        yield Check(f"padding:{pair.padded}", not faults, message)


def _padding_faults(pair: PaddingPair, by_id: dict[str, Row], floor: float) -> Iterator[str]:
    if unknown := {pair.padded, pair.base} - by_id.keys():
        raise InputError(f"padding: {min(unknown)!r} is not a case; {choices(min(unknown), by_id)}")
    padded, base = by_id[pair.padded], by_id[pair.base]
    for row in (padded, base):
        stated, asked = row["packet_distractor_count"], row["distractor_count"]
        if stated != asked:
            given = "no distractor_count" if stated is None else f"distractor_count {stated}"
            yield f"the packet of {row['task_id']} has {given}, and its fixture {asked}"
    if padded["distractor_count"] == base["distractor_count"]:
        yield "both have the same distractor_count"
    if padded["precision"] is None or padded["precision"] < floor:
        yield f"precision is {shown_number(padded['precision'])}, and must be {floor} or more"
    if padded["recall"] != base["recall"]:
        yield f"recall went from {shown_number(base['recall'])} to {shown_number(padded['recall'])}"


def _column(name: str, amendments: Sequence[str], rows: Sequence[Row]) -> dict[str, Any]:
    cells = {row["task_id"]: row["columns"][name] for row in rows}
    return {
        "amendments": list(amendments),
        "passed": [case for case, cell in cells.items() if cell["status"] == "pass"],
        "excluded": [case for case, cell in cells.items() if cell["status"] == "excluded"],
        "hedged": [case for case, cell in cells.items() if cell["hedged"]],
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
