"""Reads a stored report, and refuses one whose summary does not follow from its rows."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
import msgspec

from navfit_core.base.errors import Faults, Origin
from navfit_core.base.files import read_bytes
from navfit_core.base.structure import structure
from navfit_core.base.text import decode_text
from navfit_core.engine.judge import FAIL, LEVELS, PASS, STATUSES
from navfit_core.gate.ledger import refuse_newer
from navfit_core.model.family import Family
from navfit_core.model.report import REPORT_FORMAT, Report, SuiteReport
from navfit_core.model.trial import Axis, Row
from navfit_core.plugins.registry import Registry
from navfit_core.results.columns import Table, summarise

_REMEDY = "the report was edited or damaged; make it again"


@attrs.frozen
class _Finding:
    open_keys: ClassVar[bool] = True
    policy: str
    axis: Axis
    status: Literal["fail", "timeout", "unavailable", "exempt", "warning"]
    kind: str
    message: str
    missing: list[str]


@attrs.frozen
class _Row:
    open_keys: ClassVar[bool] = True
    task_id: str
    task_digest: str
    sufficiency_status: Literal["pass", "fail", "unavailable"]
    latency_status: Literal["pass", "fail", "unavailable", "timeout"]
    findings: list[_Finding]
    case_id: str = ""


@attrs.frozen
class _Report:
    format: Literal[1]
    verdict: str
    provenance: dict[str, Any]
    suites: list[dict[str, Any]]


def read_json(path: Path) -> Any:
    try:
        return msgspec.json.decode(decode_text(read_bytes(path), str(path)))
    except (msgspec.DecodeError, RecursionError) as error:
        raise Origin(str(path)).error(f"is not a JSON report: {error}") from None


def is_report(document: Any) -> bool:
    return isinstance(document, dict) and "format" in document and "suites" in document


def report_from(document: Any, origin: Origin, registry: Registry) -> Report:
    if not is_report(document):
        raise origin.error("is not a navfit report; write one with `navfit run --json`")
    refuse_newer(document["format"], REPORT_FORMAT, origin)
    stored = structure(document, _Report, origin)
    suites = [_suite(data, number, origin, registry) for number, data in enumerate(stored.suites)]
    report = Report(suites, stored.provenance)
    if (
        len({suite.name for suite in suites}) < max(1, len(suites))
        or report.verdict != stored.verdict
    ):
        raise origin.error(f"its suites do not add up to its verdict: {_REMEDY}")
    return report


def _suite(data: dict[str, Any], number: int, origin: Origin, registry: Registry) -> SuiteReport:
    steps = ("suites", number)
    groups = {
        key.removesuffix("_metrics"): v for key, v in data.items() if key.endswith("_metrics")
    }
    apart = {"tasks", "tasks_digest", "debt", *(f"{label}_metrics" for label in groups)}
    head = {key: value for key, value in data.items() if key not in apart}
    suite = structure(head | {"groups": groups}, SuiteReport, origin, *steps)
    structure(data.get("tasks"), list[_Row], origin, *steps, "tasks")
    family = registry.find(Family, suite.family, suite.family, origin).record
    suite = attrs.evolve(suite, tasks=data["tasks"], definition=family)
    faults = Faults()
    try:
        for problem in _contradictions(suite, family, data):
            faults.add(origin.error(f"suite {suite.name!r}: {problem}: {_REMEDY}"))
    except (TypeError, ValueError, KeyError) as error:
        raise origin.error(f"suite {suite.name!r} has a bad row ({error}): {_REMEDY}") from None
    faults.check()
    return suite


def _contradictions(suite: SuiteReport, family: Family, data: dict[str, Any]) -> Iterator[str]:
    rows, figures = suite.tasks, suite.scoring.figures
    table = Table.of_rows(rows, {figure.measure for figure in figures}, ())
    for name, value in summarise(table, figures, family).items():
        stored = suite.summary.get(name)
        if stored != value and (stored is None or value is None or not math.isclose(stored, value)):
            yield f"its summary has {name} {stored}, and its rows give {value}"
    if len({(row.get("case_id"), row["task_id"]) for row in rows}) < len(rows):
        yield "a task is listed twice"
    for row in rows:
        if row["sufficiency_status"] != (status := _status(row)):
            yield f"the findings of task {row['task_id']!r} give the status {status}"
    if data.get("tasks_digest") != suite._tasks_digest():
        yield "its tasks do not match their digest"
    if data.get("debt") != suite.debt:
        yield "its debt does not follow from its rows"


def _status(row: Row) -> str:
    levels = [LEVELS[f["status"]] for f in row["findings"] if f["axis"] == "sufficiency"]
    return STATUSES[min(max(levels, default=PASS), FAIL)]
