"""The verdict on one screen."""

import os
import shutil
from collections.abc import Iterator, Sequence

import click

from navfit_core import Report, SuiteReport
from navfit_core.kit import Choice, Count, counted, listed, printable
from navfit_plugins.sinks import ranking, wording

_COLOURS = {"pass": "green", "fail": "red", "no_verdict": "yellow", "measured": "cyan"}
_MARKS = {True: ("ok  ", "green"), False: ("FAIL", "red"), None: ("skip", "yellow")}
_MOST_ROWS = 12


def terminal(report: Report, *, failures: Count = 5) -> None:
    """The verdict, a small table, and the worst `failures` of each suite."""
    explain = "`navfit explain` finds causes; `navfit explain TASK_ID`"
    text = terminal_text(report, failures, explain=explain)
    click.echo(text, color=False if os.environ.get("NO_COLOR") else None)


def terminal_text(report: Report, failures: int = 5, *, explain: str) -> str:
    """With colours. `explain` is how the reader asks for a task's evidence."""
    if report.choice:
        lines = list(_ranking(report, report.choice))
    else:
        lines = [
            line for suite in report.suites for line in (*_suite(suite, failures, explain), "")
        ]
        conclusion = printable(wording.conclusion(report))
        lines.append(_verdict(report.verdict) + (f": {conclusion}" if conclusion else ""))
    return "\n".join(lines)


def _ranking(report: Report, choice: Choice) -> Iterator[str]:
    yield click.style(printable(ranking.heading(choice)), bold=True)
    rows = [[name, *cells] for name, cells in ranking.rows(choice)]
    yield from table_lines([["", *ranking.heads(choice)], *rows])
    yield from (f"  {_clipped(unmet)}" for unmet in ranking.unmet_bounds(report))
    yield ""
    yield printable(choice.conclusion)


def _verdict(verdict: str) -> str:
    return click.style(verdict.upper().replace("_", " "), fg=_COLOURS[verdict], bold=True)


def _suite(suite: SuiteReport, most: int, explain: str) -> Iterator[str]:
    name = click.style(printable(suite.name), bold=True)
    yield f"{name}  {_verdict(suite.verdict)}  {counted(suite.summary['task_count'], 'task')}"
    if suite.cases:
        yield from _cases(suite)
    elif suite.summary["task_count"]:
        yield from _counts(suite)
        yield from _comparison(suite) if suite.comparison else _figures(suite)
        yield from _extras(suite)
        for rows, note in wording.figure_tables(suite):
            yield from ["", *_wrapped(rows), *([f"  {_clipped(note)}"] if note else [])]
    if remark := wording.remark(suite):
        yield f"  {_clipped(remark, 4)}"
    for check in suite.checks:
        mark, colour = ("??  ", "yellow") if check.undecided else _MARKS[check.passed]
        yield f"  {click.style(mark, fg=colour)} {_clipped(check.message, 4)}"
    if gains := wording.gains(suite):
        yield f"  {click.style('good', fg='green')} {_clipped(gains)}"
    if trade := wording.trade(suite):
        yield f"  {click.style('note', fg='cyan')} {_clipped(trade)}"
    if suite.ledger and suite.ledger.paid:
        paid = f"{listed(suite.ledger.paid, 3)}; `navfit accept` updates the ledger"
        yield f"  {click.style('paid', fg='green')} {printable(paid)}"
    for failure in suite.failures[:most]:
        task = wording.task_name(failure.case_id, failure.task_id)
        if failure.title:
            yield _clipped(f"    {task}  {failure.title}")
        lead = "" if failure.title else task
        yield _clipped(f"    {lead}  {failure.kind}: {failure.reason}")
        if failure.hint:
            yield click.style(_clipped(f"      {failure.hint}"), dim=True)
    if suite.failures[:most] and suite.failures[0].kind != "absent":
        yield click.style(f"    {explain} shows the evidence", dim=True)


def _width() -> int:
    return max(shutil.get_terminal_size((100, 24)).columns, 60)


def _clipped(line: str, lines: int = 2) -> str:
    return wording.clipped(printable(line), lines * max(_width(), 80))


def _cases(suite: SuiteReport) -> Iterator[str]:
    cases = sorted(suite.cases, key=lambda case: case.observed_ok)
    rows = [
        ["ok" if c.observed_ok else "FAIL", c.case_id, c.case_type, _clipped(c.reason)]
        for c in cases
    ]
    yield from table_lines(rows[:_MOST_ROWS], left=4)
    if len(rows) > _MOST_ROWS:
        yield f"  and {len(rows) - _MOST_ROWS:,} more"


def _counts(suite: SuiteReport) -> Iterator[str]:
    if suite.scoring.judgements:
        return
    for axis in wording.axes(suite):
        counts = wording.status_counts(suite.summary, axis)
        words = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
        yield f"  {axis:12} {words}"
    if debts := suite.summary["debt_candidate_count"]:
        slow = suite.summary["latency_fail_count"]
        accepted = f" ({suite.ledger.accepted_count:,} accepted)" if suite.ledger else ""
        latency = f", {slow:,} latency" if "latency" in wording.axes(suite) else ""
        yield f"  {'debt':12} {debts - slow:,} sufficiency{accepted}{latency}"


def _figures(suite: SuiteReport) -> Iterator[str]:
    """A row for each figure, and a column for each value of a label that has a few."""
    known = wording.figure_names(suite)[0]
    directed = {figure.name for figure in suite.scoring.figures if figure.better != "neither"}
    names = [name for name in known if name in directed]
    splits = {label: group for label, group in reversed(suite.groups.items()) if len(group) > 1}
    tables = ((label, _across(suite, label, names)) for label in splits if len(splits[label]) <= 5)
    fitting = ((label, table) for label, table in tables if max(map(len, table)) <= _width())
    across, table = next(fitting, (None, [])) if names else (None, [])
    yield from table or table_lines(
        [[name, wording.value_in(suite.summary, name)] for name in names]
    )
    shown = ["task_count", *["pass_rate"] * (not suite.scoring.judgements), *names[-2:]]
    for label, group in splits.items():
        if label != across:
            worst = sorted(group.items(), key=lambda item: item[1]["pass_rate"])[:6]
            rows = [[_short(v), *(wording.value_in(s, name) for name in shown)] for v, s in worst]
            yield from _narrowed([[_short(label), *shown], *rows])
            if len(group) > len(worst):
                more = f"  the lowest {len(worst)} of {len(group):,}; the report has all"
                yield click.style(more, dim=True)


def _across(suite: SuiteReport, label: str, names: list[str]) -> list[str]:
    group = suite.groups[label]
    summaries = [suite.summary, *group.values()]
    rows = [[n, *(wording.value_in(s, n) for s in summaries)] for n in ("task_count", *names)]
    return list(table_lines([[_short(label), "all", *map(_short, group)], *rows]))


def _narrowed(rows: list[list[str]]) -> list[str]:
    """The table, less the last columns that do not fit."""
    table = list(table_lines(rows))
    fits = max(map(len, table)) <= _width() or len(rows[0]) <= 3
    return table if fits else _narrowed([row[:-1] for row in rows])


def _wrapped(rows: list[list[str]]) -> Iterator[str]:
    """The table, with the columns that do not fit in another below it."""
    count = len(rows[0])
    while count > 2 and max(map(len, table_lines([row[:count] for row in rows]))) > _width():
        count -= 1
    yield from table_lines([row[:count] for row in rows])
    if count < len(rows[0]):
        yield from _wrapped([[row[0], *row[count:]] for row in rows])


def _short(text: str) -> str:
    return wording.clipped(text, 24)


def _extras(suite: SuiteReport) -> Iterator[str]:
    """The summary's other scalars, run together."""
    summary, figures = suite.summary, suite.scoring.figures
    names = [f.name for f in figures if f.better == "neither" and f.statistic != "mean"]
    names = [n for n in names if not wording.is_idle_count(summary, n)] + wording.shown_extras(
        suite
    )
    known = [name for name in names if summary.get(name) is not None]
    line = ""
    for name in known[:_MOST_ROWS]:
        item = _clipped(f"{name} {wording.value_in(summary, name)}", 1)
        if line and len(line) + len(item) + 3 > _width():
            yield f"{line},"
            line = ""
        line += f", {item}" if line else f"  {item}"
    if line:
        yield line + (f" and {len(known) - _MOST_ROWS} more" if known[_MOST_ROWS:] else "")
    unknown = [*wording.figure_names(suite)[1], *(name for name in names if name not in known)]
    if unknown := list(dict.fromkeys(unknown)):
        yield click.style(_clipped(f"  unavailable: {listed(unknown, 4)}"), dim=True)


def _comparison(suite: SuiteReport) -> Iterator[str]:
    assert suite.comparison
    if rival := wording.rival(suite):
        yield _clipped(f"  {'against':12} {rival}")
    if balance := wording.balance(suite):
        yield f"  {'overall':12} {balance}"
    if outages := wording.outages(suite):
        yield click.style(_clipped(f"  {'errors':12} {outages}"), fg="yellow")
    yield f"  {'tasks':12} {wording.change_counts(suite)}"
    shifts = wording.shifts(suite)
    words = {"worse": "WORSE", "no clear change": ""}
    untold = {each.outcome for each in shifts} - {"", "no clear change"} == {wording.TOO_FEW}
    words |= {wording.TOO_FEW: ""} if untold else {}
    rows = [[each.figure, *each.cells, words.get(each.outcome, each.outcome)] for each in shifts]
    yield from table_lines([["", *wording.SHIFT_HEADS, ""], *rows]) if rows else ()
    if untold:
        few = [each.figure for each in shifts if each.outcome == wording.TOO_FEW]
        is_partly = any(each.outcome == "no clear change" for each in shifts)
        where = f", in {listed(few, 3)}" if is_partly else ""
        yield _clipped(f"  {wording.TOO_FEW} a change from chance{where}")
    hidden = list(wording.hidden_losses(suite))
    yield from (_clipped(f"  {loss}") for loss in hidden[:6])
    if len(hidden) > 6:
        yield f"  and {len(hidden) - 6:,} more slices fell; the report has all"
    if changed := suite.comparison.changed_inputs:
        yield click.style(_clipped(f"  changed inputs: {listed(changed, 4)}"), dim=True)


def table_lines(rows: Sequence[Sequence[str]], left: int = 1) -> Iterator[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield f"  {'  '.join(padded)}".rstrip()
