"""Why one task got its verdict, in words."""

import shutil
import textwrap
from collections.abc import Iterator
from unicodedata import normalize

from navfit_core.base.errors import InputError
from navfit_core.base.text import listed, printable, shown_number
from navfit_core.model.report import SuiteReport
from navfit_core.model.trial import Row
from navfit_core.results.report import Report


def find_task(report: Report, task_id: str, case: str | None) -> list[tuple[SuiteReport, Row]]:
    """Each place that has the task. There is at least one."""
    task_id = normalize("NFC", task_id)
    matches: list[tuple[SuiteReport, Row]] = [
        (suite, row)
        for suite in report.suites
        for row in suite.tasks
        if row["task_id"] == task_id and case in (None, row.get("case_id"))
    ]
    if not matches:
        raise _no_such_task(task_id, case, report)
    return matches


def _no_such_task(task_id: str, case: str | None, report: Report) -> InputError:
    import difflib
    from itertools import islice

    ids = {row["task_id"] for suite in report.suites for row in islice(suite.tasks, 20_000)}
    near = difflib.get_close_matches(task_id, ids) or sorted(ids)
    return InputError(
        f"no task {task_id!r}{f' in case {case!r}' if case else ''}; try {listed(near)}"
    )


def explanation(suite: SuiteReport, row: Row) -> str:
    case = f", case {row['case_id']}" if "case_id" in row else ""
    shown = [printable(f"{row['task_id']}  (suite {suite.name}{case})")]
    lines = list(_lines(suite, row))
    indent = max(len(heading) for heading, _ in lines) + 4
    width = max(shutil.get_terminal_size((100, 24)).columns, indent + 40)
    for heading, text in lines:
        wrapped = textwrap.wrap(
            printable(text), width - indent, break_long_words=False, break_on_hyphens=False
        )
        shown.append(f"  {printable(heading)}".ljust(indent) + f"\n{'':{indent}}".join(wrapped))
    return "\n".join(shown)


def _lines(suite: SuiteReport, row: Row) -> Iterator[tuple[str, str]]:
    for axis in ("sufficiency", "latency"):
        yield axis, row[f"{axis}_status"]
        for finding in row["findings"]:
            if finding["axis"] == axis:
                yield "", f"{finding['kind']}: {finding['message']}"
    if suite.scoring.judgements and row["sufficiency_status"] != "pass":
        yield "note", "under relevance judgements, a missing id alone fails no run"
    if row.get("repeat_count", 1) > 1:
        yield "repeats", f"{row['repeat_pass_count']} of {row['repeat_count']} were sufficient"
    if hint := suite.view.hint(row):
        yield "hint", hint
    yield from suite.view.explain(row)
    measures = dict.fromkeys(figure.measure for figure in suite.scoring.figures)
    yield "measures", ", ".join(f"{name} {shown_number(row.get(name))}" for name in measures)
