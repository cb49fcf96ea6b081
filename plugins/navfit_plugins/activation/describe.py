"""An activation case's row, and that row in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from navfit_core import Finding, Trial
from navfit_core.kit import Row, listed, shown_number
from navfit_plugins.activation.policies import findings_of, gating, tokens_of
from navfit_plugins.activation.reading import Reading
from navfit_plugins.activation.tokens import TOKENS

_TEXT_SHOWN = 2000


def describe(trial: Trial, findings: Mapping[str, Sequence[Finding]]) -> Row:
    task, packet = trial.task, trial.packet
    reading = gating(trial) if packet else None
    repeats = trial.measures["case_trials"]
    return {
        "pairs_with": task.pairs_with,
        "turn": task.turn,
        "expected_status": task.expected_status,
        **_of_packet(trial),
        "reasons": _reasons([finding for each in findings.values() for finding in each]),
        "distractor_count": task.distractor_count,
        "asked": _asked(trial, reading),
        "gold_found": sorted(reading.recalled) if reading else [],
        "gold_missing": sorted(reading.gold - reading.recalled) if reading else [],
        "poison_found": sorted(reading.poison_hits) if reading else [],
        "delivered": sorted(reading.delivered) if reading else [],
        "not_gold": sorted(reading.noise) if reading else [],
        "invalid_projections": sorted(reading.invalid_projections) if reading else [],
        "text": packet and packet.text[:_TEXT_SHOWN],
        "kinds": _kinds(reading) if reading else {},
        **({"packets": list(map(_of_packet, repeats))} if len(repeats) > 1 else {}),
    }


def _of_packet(trial: Trial) -> Row:
    packet = trial.packet
    return {
        "observed_status": packet and packet.status,
        TOKENS: tokens_of(trial),
        "packet_distractor_count": packet and packet.distractor_count,
        "columns": {name: _cell(each, trial) for name, each in trial.measures["readings"].items()},
    }


def packets_in(row: Row) -> Sequence[Row]:
    """For what each packet must meet: a row has only its repeats' means, and the worst one."""
    packets: Sequence[Row] = row.get("packets", [row])
    return packets


def _asked(trial: Trial, reading: Reading | None) -> dict[str, int | None]:
    """What the fixture asks, as findings name it. Gold that was brought has the rank 1."""
    task, recalled = trial.task, reading.recalled if reading else ()
    unranked = [*map(task.corpus.ref, task.poison), *task.must_include, *task.must_exclude]
    gold = {key: 1 if task.corpus.ref(key) in recalled else None for key in task.gold}
    return dict.fromkeys(unranked) | gold


def _reasons(findings: Sequence[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.kind for finding in findings if finding.status == "fail"))


def _cell(reading: Reading, trial: Trial) -> dict[str, Any]:
    findings = findings_of(reading, trial)
    reasons = _reasons(findings)
    unjudged = "excluded" if reading.excluded else "unavailable"
    return {
        "status": "fail" if reasons else unjudged if findings else "pass",
        "reasons": reasons,
        "recall": reading.recall,
        "precision": reading.precision,
        "poison_hits": len(reading.poison_hits),
        "false_activation": bool(reading.woken),
        "hedged": reading.hedged,
    }


def _kinds(reading: Reading) -> dict[str, dict[str, int]]:
    corpus = reading.task.corpus
    kinds: dict[str, dict[str, int]] = {}
    for side, keys, hits in (
        ("gold", reading.task.gold, reading.recalled),
        ("poison", reading.task.poison, reading.poison_hits),
    ):
        for ref, kind in {corpus.ref(k): corpus.kinds.get(k, "unknown") for k in keys}.items():
            empty = dict.fromkeys(("gold_hits", "gold_total", "poison_hits", "poison_total"), 0)
            tally = kinds.setdefault(kind, empty)
            tally[f"{side}_hits"] += ref in hits
            tally[f"{side}_total"] += 1
    return kinds


def explain(row: Row) -> Iterator[tuple[str, str]]:
    yield "turn", row["turn"]
    if row["pairs_with"]:
        yield "twin of", row["pairs_with"]
    if row["observed_status"] is None:
        return
    hedge = ", as a hedge" if row["hedged"] else ""
    yield "status", f"{row['observed_status']}{hedge}; expected {row['expected_status']}"
    for field in ("gold_found", "gold_missing", "poison_found", "not_gold"):
        if row[field]:
            yield field.replace("_", " "), listed(row[field], 20)
    clipped = "…" if row["packet_chars"] > len(row["text"]) else ""
    yield "text", repr(row["text"]) + clipped
    for name, cell in row["columns"].items() if len(row["columns"]) > 1 else ():
        figures = ", ".join(f"{key} {shown_number(cell[key])}" for key in ("recall", "precision"))
        yield (
            f"column {name}",
            f"{cell['status']} {listed(cell['reasons'], 10)}".strip() + f"; {figures}",
        )


def hint(row: Row) -> str | None:
    if row["sufficiency_status"] == "pass":
        return None
    if row["observed_status"] is None:
        return f'record a packet for {row["task_id"]}; to abstain, write {{"abstained": true}}'
    for name, cell in row["columns"].items():
        if cell["status"] == "pass" and row["reasons"]:
            return f"it passes in the column {name}"
    if refs := row["invalid_projections"]:
        return f"{listed(refs, 3)} is not stated as the binding froze it, as a state and as a unit"
    if "precision" in row["reasons"] and any("#unit-" in ref for ref in row["not_gold"]):
        return "a fragment is not its page, unless the amendment unit_page gates"
    if row["gold_missing"] and row["not_gold"] and not (row["gold_found"] or row["poison_found"]):
        return "no ref is a gold key; if the corpus spells them another way, add `key_to_ref`"
    return None
