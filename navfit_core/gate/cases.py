"""Planted cases: does the scoring come to what the case says that it must?"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from navfit_core.base.errors import InputError, Origin, choices
from navfit_core.base.text import counted, listed
from navfit_core.model.gate import Check
from navfit_core.model.report import CaseResult, Summary
from navfit_core.model.trial import Case, Row


def check_case(
    case: Case, summary: Summary, rows: Sequence[Row], markers: Sequence[str], origin: Origin
) -> CaseResult:
    if not rows:
        raise origin.error("has no task, and an empty case never passes", "benchmark", "cases")
    if problems := list(_unknown_fields(case, summary, rows, origin)):
        raise InputError(*problems)
    status = "pass" if summary["sufficiency_pass_count"] == len(rows) else "fail"
    failed = list(_contradictions(case, summary, rows))
    if status != case.expected_status and not (status == "fail" and _declared(case, rows)):
        failed.insert(0, f"status is {status}, not {case.expected_status}")
    kinds = {row["sufficiency_failure_kind"] for row in rows} - {None}
    if summary["latency_fail_count"]:
        kinds.add("latency_fail")
    wanted = sorted({*case.expected_markers, *(markers if case.case_type == "negative" else ())})
    observed_ok, reason = _outcome(case, failed, wanted, sorted(kinds))
    return CaseResult(
        case_id=case.case_id,
        case_type=case.case_type,
        status=status,
        expectation_met=not failed,
        observed_ok=observed_ok,
        observed_failure_kinds=sorted(kinds),
        expected_markers=wanted,
        failed_checks=failed,
        reason=reason,
        summary=summary,
    )


def _outcome(
    case: Case, failed: list[str], wanted: list[str], kinds: list[str]
) -> tuple[bool, str]:
    positive = case.case_type == "positive"
    if case.expected_ok not in (None, positive):
        return False, f"expected_ok contradicts case_type {case.case_type}"
    if positive:
        return not failed, listed(failed, 3) if failed else "accepted"
    if not failed:
        return False, "its false claim was believed"
    if not wanted:
        return False, "it names no marker; add expected_markers"
    if not set(wanted) <= set(kinds):
        return False, f"rejected for {listed(kinds) or 'no failure kind'}, not {listed(wanted)}"
    return True, f"rejected for {listed(wanted)}"


def _unknown_fields(
    case: Case, summary: Summary, rows: Sequence[Row], origin: Origin
) -> Iterator[str]:
    for name in case.expected_summary:
        if name not in summary:
            yield origin.problem(
                f"unknown field; {choices(name, summary)}", "expected_summary", name
            )
    known = {name for row in rows for name in row}
    for task_id, expected in case.expected_task_statuses.items():
        for name in sorted(expected.keys() - known):
            message = f"unknown field; {choices(name, known)}"
            yield origin.problem(message, "expected_task_statuses", task_id, name)


def _contradictions(case: Case, summary: Summary, rows: Sequence[Row]) -> Iterator[str]:
    for name, value in case.expected_summary.items():
        if not _agree(value, summary[name]):
            yield f"{name} is {summary[name]!r}, not {value!r}"
    by_id = {row["task_id"]: row for row in rows}
    for task_id, expected in case.expected_task_statuses.items():
        if task_id not in by_id:
            yield f"there is no task {task_id!r}"
            continue
        for name, value in expected.items():
            if not _agree(value, actual := by_id[task_id].get(name)):
                yield f"{task_id}: {name} is {actual!r}, not {value!r}"


def _agree(expected: Any, actual: Any) -> bool:
    if type(expected) in (int, float) and type(actual) in (int, float):
        return bool(round(expected, 4) == round(actual, 4))
    return type(expected) is type(actual) and bool(expected == actual)


def _declared(case: Case, rows: Sequence[Row]) -> bool:
    """Whether the case owns up to each task that did not pass, by its id or in the counts."""

    def owned(row: Row) -> bool:
        status, counts = row["sufficiency_status"], case.expected_summary
        expected = case.expected_task_statuses.get(row["task_id"], {})
        return (
            status in ("pass", expected.get("sufficiency_status"))
            or expected.get("sufficiency_failure_kind") is not None
            or f"sufficiency_{status}_count" in counts
            or {"sufficiency_pass_count", "task_count"} <= counts.keys()
        )

    return all(map(owned, rows))


def check_cases(cases: Sequence[CaseResult], required: Mapping[Any, Any]) -> Iterator[Check]:
    if cases:
        wrong = [case.case_id for case in cases if not case.observed_ok]
        message = f"{len(cases) - len(wrong)} of {counted(len(cases), 'planted case')} as expected"
        yield Check("cases", not wrong, message + (f"; not {listed(wrong)}" if wrong else ""))
    if required:
        negatives = {case.case_id for case in cases if case.case_type == "negative"}
        absent = [case_id for case_id in required if case_id not in negatives]
        message = f"required negatives are absent: {listed(absent)}"
        present = f"{counted(len(required), 'required negative')} present"
        yield Check("required_negatives", not absent, message if absent else present)
