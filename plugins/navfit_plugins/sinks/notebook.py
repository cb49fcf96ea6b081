"""A report as a few plain elements, which take a notebook's own style and need no script."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from navfit_core import Report, SuiteReport
from navfit_core.kit import counted, printable
from navfit_plugins.sinks import ranking, wording

_MARKS = {True: "ok", False: "FAIL", None: "skip"}
_MOST_FAILURES = 10
_LONGEST_REASON = 200


def fragment(report: Report) -> str:
    root = Element("div")
    if choice := report.choice:
        _add(SubElement(root, "p"), "b", ranking.heading(choice))
        rows = ([name, *cells] for name, cells in ranking.rows(choice))
        _table(root, ["", *ranking.heads(choice)], rows)
        _list(root, [*ranking.unmet_bounds(report), *choice.warnings])
        _add(root, "p", choice.conclusion)
    else:
        for suite in report.suites:
            _suite(root, suite)
    _list(root, [f"warning: {s.name}: {text}" for s in report.suites for text in s.warnings])
    return tostring(root, encoding="unicode", method="html")


def _suite(root: Element, suite: SuiteReport) -> None:
    verdict = suite.verdict.upper().replace("_", " ")
    _add(SubElement(root, "p"), "b", f"{verdict}: {counted(suite.summary['task_count'], 'task')}")
    if suite.comparison:
        shifts = ([each.figure, *each.cells, each.outcome] for each in wording.shifts(suite))
        _table(root, ["", *wording.SHIFT_HEADS, ""], shifts)
    else:
        names = wording.figure_names(suite)[0]
        _table(root, ["figure", "value"], ([n, wording.value_in(suite.summary, n)] for n in names))
    _list(root, [f"{_MARKS[check.passed]}: {check.message}" for check in suite.checks])
    if failures := suite.failures[:_MOST_FAILURES]:
        rows = ([f.task_id, f.kind, wording.clipped(f.reason, _LONGEST_REASON)] for f in failures)
        _table(root, ["task", "finding", "why"], rows)


def _table(root: Element, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = SubElement(root, "table")
    top = SubElement(SubElement(table, "thead"), "tr")
    for head in heads:
        _add(top, "th", head)
    body = SubElement(table, "tbody")
    for row in rows:
        line = SubElement(body, "tr")
        for cell in row:
            _add(line, "td", cell)


def _list(root: Element, lines: Sequence[str]) -> None:
    if lines:
        items = SubElement(root, "ul")
        for line in lines:
            _add(items, "li", line)


def _add(parent: Element, tag: str, text: str) -> None:
    # The classes keep MathJax, old and new, from reading a task's dollar signs as mathematics.
    SubElement(parent, tag, {"class": "tex2jax_ignore mathjax_ignore"}).text = printable(text)
