"""Each case beside its twins, for the HTML report."""

from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

from navfit_core import SuiteReport
from navfit_core.kit import Row, shown_number
from navfit_plugins.shared import add, case_table


def overview(suite: SuiteReport) -> Element | None:
    if suite.cases:
        return None
    rows = list(suite.tasks)
    twins: dict[str | None, list[Row]] = {}
    for row in rows:
        twins.setdefault(row["pairs_with"], []).append(row)
    return case_table(
        "Each case beside its twin, a look-alike turn that must not recall the same pages.",
        ("case", "result", "twin", "result"),
        [
            [row, *twins.get(row["task_id"], [])]
            for row in rows
            if row["pairs_with"] is None or row["task_id"] in twins
        ],
        fine=lambda case: all(row["sufficiency_status"] == "pass" for row in case),
        fill=partial(_lines, gate_column=suite.scoring.settings["gate_column"]),
    )


def _lines(body: Element, rows: Sequence[Row], gate_column: str) -> None:
    case, *twins = rows
    line = add(body, "tr")
    _cells(line, case, gate_column, max(1, len(twins)))
    if not twins:
        add(line, "td", "no twin", class_="muted", colspan=2)
    for index, twin in enumerate(twins):
        _cells(add(body, "tr") if index else line, twin, gate_column, 1)


def _cells(line: Element, row: Row, gate_column: str, span: int) -> None:
    asked, result = add(line, "td", rowspan=span), add(line, "td", rowspan=span)
    add(asked, "strong", row["task_id"])
    add(asked, "div", row["turn"])
    status = row["sufficiency_status"]
    kinds = dict.fromkeys(f["kind"] for f in row["findings"] if f["status"] != "warning")
    add(result, "span", _verdict(status, list(kinds)), class_=status)
    if row["observed_status"] is None:
        return
    facts = [
        row["observed_status"] + (" (hedged)" if row["hedged"] else ""),
        f"gold {row['gold_hits']}/{row['gold_total']}",
        f"poison {row['poison_hits']}/{row['poison_total']}",
    ]
    if delivered := len(row["delivered"]):
        facts.append(f"precision {delivered - len(row['not_gold'])}/{delivered}")
    if row["packet_tokens"] is not None:
        facts.append(f"{shown_number(row['packet_tokens'])} tokens")
    add(result, "div", " · ".join(fact.replace(" ", "\xa0") for fact in facts), class_="muted")
    for name, cell in row["columns"].items():
        if name != gate_column:
            words = f"{name}: {_verdict(cell['status'], cell['reasons'])}"
            add(result, "div", words, class_="muted")


def _verdict(status: str, reasons: Sequence[str]) -> str:
    return f"{status} ({', '.join(reasons)})" if reasons else status
