"""Why one task got its verdict, in words."""

import shutil
import textwrap
from collections.abc import Iterator
from itertools import islice
from unicodedata import normalize

from navfit_core.base.errors import InputError
from navfit_core.base.text import listed, printable, shown_number
from navfit_core.model.report import SuiteReport
from navfit_core.model.task_result import TaskResult
from navfit_core.results.report import Report

_LEAST_PREFIX = 4
_MOST_RANKS = 20
_MOST_SUGGESTED = 20_000


def find_task(
    report: Report, task_id: str, case: str | None
) -> list[tuple[SuiteReport, TaskResult]]:
    """Each place that has the task. There is at least one."""
    task_id = normalize("NFC", task_id)
    matches = [(suite, row) for suite, row in _tasks(report, case) if row["task_id"] == task_id]
    if matches:
        return matches
    titles = _titles_like(task_id, report, case)
    if len(titles) == 1:
        return find_task(report, next(iter(titles)), case)
    if titles:
        named = listed([f"{id_} ({title})" for id_, title in titles.items()])
        raise InputError(f"{task_id!r} fits {len(titles):,} tasks; choose among {named}")
    raise _no_such_task(task_id, case, report)


def _tasks(report: Report, case: str | None) -> Iterator[tuple[SuiteReport, TaskResult]]:
    for suite in report.suites:
        yield from ((suite, row) for row in suite.tasks if case in (None, row.get("case_id")))


def _titles_like(text: str, report: Report, case: str | None) -> dict[str, str]:
    """Of the tasks whose id is a hash, those that it starts or whose prompt is it or holds it."""
    words = " ".join(text.casefold().split()).removesuffix("…")
    whole, partly = {}, {}
    for suite, row in _tasks(report, case) if len(words) >= _LEAST_PREFIX else ():
        if title := suite.view.title(row):
            prompt = " ".join(normalize("NFC", suite.view.prompt(row) or "").casefold().split())
            if prompt == words:
                whole[row["task_id"]] = title
            elif words in prompt or row["task_id"].startswith(text):
                partly[row["task_id"]] = title
    return whole or partly


def _no_such_task(task_id: str, case: str | None, report: Report) -> InputError:
    import difflib

    titles = {
        row["task_id"]: suite.view.title(row)
        for suite in report.suites
        for row in islice(suite.tasks, _MOST_SUGGESTED)
    }
    near = difflib.get_close_matches(task_id, titles) or sorted(titles)
    named = [f"{id_} ({titles[id_]})" if titles[id_] else id_ for id_ in near]
    return InputError(
        f"no task {task_id!r}{f' in case {case!r}' if case else ''}; try {listed(named)}"
    )


def heading_of(suite: SuiteReport, row: TaskResult, place: str) -> str:
    title = suite.view.title(row)
    return f"{title}  ({row['task_id']}, {place})" if title else f"{row['task_id']}  ({place})"


def earlier_ranks(suite: SuiteReport, row: TaskResult) -> dict[str, int | None]:
    """The baseline's rank of each need that the task had then and has now."""
    before = {} if (earlier := suite.earlier(row)) is None else suite.view.ranks(earlier)
    return {need: before[need] for need in suite.view.ranks(row) if need in before}


def _against_baseline(suite: SuiteReport, row: TaskResult) -> Iterator[str]:
    if (earlier := suite.earlier(row)) is None:
        return
    told = "" if suite.scoring.judgements else earlier.sufficiency_status
    if change := row.change:
        told = "; ".join(filter(None, [told, f"since then: {change.words}"]))
    yield told or "no change"
    now, before = suite.view.ranks(row), earlier_ranks(suite, row)
    still_missed = [need for need in before if not (before[need] or now[need])]
    ranked = [need for need in before if before[need] or now[need]]
    for need in sorted(ranked, key=lambda need: before[need] == now[need])[:_MOST_RANKS]:
        was, is_ = (f"at rank {at}" if at else "missed" for at in (before[need], now[need]))
        yield f"{need} was {was}, and {'still is' if was == is_ else f'is {is_}'}"
    if len(ranked) > _MOST_RANKS:
        yield f"and {len(ranked) - _MOST_RANKS:,} more"
    if still_missed:
        yield f"missed then too: {listed(still_missed, 3)}"


def explanation(suite: SuiteReport, row: TaskResult) -> str:
    case = f", case {row['case_id']}" if "case_id" in row else ""
    shown = [printable(heading_of(suite, row, f"suite {suite.name}{case}"))]
    lines = list(_lines(suite, row))
    indent = max(len(heading) for heading, _ in lines) + 4
    width = max(shutil.get_terminal_size((100, 24)).columns, indent + 40)
    for heading, text in lines:
        wrapped = textwrap.wrap(
            printable(text), width - indent, break_long_words=False, break_on_hyphens=False
        )
        shown.append(f"  {printable(heading)}".ljust(indent) + f"\n{'':{indent}}".join(wrapped))
    return "\n".join(shown)


def _lines(suite: SuiteReport, row: TaskResult) -> Iterator[tuple[str, str]]:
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
    for number, line in enumerate(_against_baseline(suite, row)):
        yield "" if number else "baseline", line
    measures = dict.fromkeys(figure.measure for figure in suite.scoring.figures)
    yield "measures", ", ".join(f"{name} {shown_number(row.get(name))}" for name in measures)
