"""A grid of cases by layer, for the HTML report."""

from xml.etree.ElementTree import Element

from navfit_core import SuiteReport
from navfit_core.kit import Row
from navfit_plugins.discovery.manifest import STAGES
from navfit_plugins.shared import add, case_table


def overview(suite: SuiteReport) -> Element | None:
    cases: dict[str, dict[str, Row]] = {}
    for row in () if suite.cases else suite.tasks:
        if "caseId" in row:
            cases.setdefault(row["caseId"], {})[row["layer"]] = row
    if not cases:
        return None
    return case_table(
        "Each case by layer, from the source data to the device. No layer is inferred.",
        ("case", *STAGES),
        list(cases.items()),
        fine=lambda case: all(row["status"] != "failed" for row in case[1].values()),
        fill=_line,
    )


def _line(body: Element, case: tuple[str, dict[str, Row]]) -> None:
    case_id, rows = case
    line = add(body, "tr")
    add(line, "th", case_id, scope="row")
    for layer in STAGES:
        _cell(line, rows.get(layer))


def _cell(line: Element, row: Row | None) -> None:
    if row is None or row["stage"] is None:
        add(line, "td", "not observed", class_="muted")
        return
    cell = add(line, "td", class_=row["sufficiency_status"])
    add(cell, "strong", row["status"])
    if row["reasons"]:
        add(cell, "div", ", ".join(row["reasons"]))
    facts = [f"rank {row['firstRank']}"] * bool(row["firstRank"]) + [row["kind"]]
    facts += [row["stage"]] * (len(STAGES[row["layer"]]) > 1)
    add(cell, "div", " · ".join(facts), class_="muted")
