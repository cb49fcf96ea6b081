"""A continuity case's row, that row in words, and the suite's table in the HTML report."""

from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from navfit_core import Finding, SuiteReport, Trial
from navfit_core.kit import Row, listed
from navfit_plugins.activation.continuity.model import Case
from navfit_plugins.activation.continuity.reading import Reading
from navfit_plugins.activation.continuity.rules import as_lead
from navfit_plugins.shared import add, case_table


def describe(trial: Trial, findings: Mapping[str, Sequence[Finding]]) -> Row:
    case: Case = trial.task.case
    reading: Reading | None = trial.measures["continuity"]
    resolved = {*case.referents} - {*reading.unresolved} if reading else set()
    unranked = [
        *(trial.task.corpus.ref(key) for key in case.must_not_resolve),
        *case.must_not_resolve,
        *map(str, case.recent_includes),
        *([as_lead(case.recent_lead)] if case.recent_lead else []),
    ]
    return {
        "turn": case.turn,
        "expected_status": case.expected_status,
        "observed_status": reading and reading.status,
        "reasons": [f.kind for each in findings.values() for f in each if f.status == "fail"],
        "asked": dict.fromkeys(unranked)
        | {k: 1 if k in resolved else None for k in case.referents},
        "referents": list(case.referents),
        "served": sorted(reading.served) if reading else [],
        "carried_by": reading and reading.carried_by,
        "recent_context": [str(entry) for entry in reading.recent] if reading else [],
    }


def explain(row: Row) -> Iterator[tuple[str, str]]:
    yield "turn", row["turn"]
    yield "referents", listed(row["referents"], 20) or "none"
    if row["observed_status"] is None:
        return
    yield "status", f"{row['observed_status']}; expected {row['expected_status']}"
    yield "served", listed(row["served"], 20) or "nothing"
    yield "carried by", row["carried_by"] or "nothing"
    yield "recent context", listed(row["recent_context"], 20) or "none"


def hint(row: Row) -> str | None:
    if row["observed_status"] is None:
        return f'record a packet for {row["task_id"]}; to abstain, write {{"abstained": true}}'
    if {"referents", "served_subset"} <= {*row["reasons"]} and not row["referent_hits"]:
        return "if the corpus spells the referents another way, add `key_to_ref` or `unit_parents`"
    return None


def overview(suite: SuiteReport) -> Element:
    return case_table(
        "The first packet of each new conversation, which must serve its referents and no more.",
        ("case", "referents", "served", "recent context", "result"),
        list(suite.tasks),
        fine=lambda row: row.passed,
        fill=_line,
    )


def _line(body: Element, row: Row) -> None:
    line = add(body, "tr")
    asked = add(line, "td")
    add(asked, "strong", row["task_id"])
    add(asked, "div", row["turn"])
    for field in ("referents", "served", "recent_context"):
        add(line, "td", listed(row[field], 5) or "none", class_="" if row[field] else "muted")
    result, status = add(line, "td"), row["sufficiency_status"]
    reasons = f" ({', '.join(row['reasons'])})" if row["reasons"] else ""
    add(result, "span", status + reasons, class_=status)
    carrier = f", carried by {row['carried_by']}" if row["carried_by"] else ""
    add(result, "div", (row["observed_status"] or "no packet") + carrier, class_="muted")
