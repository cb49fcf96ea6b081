"""Why a suite's tasks fell short: the family's causes, or else the kinds of failure."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any

import attrs

from navfit_core.base.text import counted, printable, shown_number
from navfit_core.model.diagnosis import Cause, Diagnosis, Table
from navfit_core.model.report import SuiteReport

_MOST_NAME = 72


def diagnosis_of(suite: SuiteReport) -> Diagnosis:
    if suite.cases:
        return Diagnosis(subject="planted cases fail on purpose; name a task", causes=())
    own = suite.view.diagnose(suite)
    if own and suite.scoring.judgements:  # they ask for no complete packet, and so none fails
        return own
    kinds, count = _kinds(suite)
    if own is None:
        return Diagnosis(subject=f"{counted(count, 'task')} fell short", causes=kinds)
    rows = [(kind.name, kind.count) for kind in kinds]
    table = Table("by_kind", "Tasks that fell short, by kind", ("kind", "tasks"), rows)
    return attrs.evolve(own, tables=[*own.tables, table]) if rows else own


def _kinds(suite: SuiteReport) -> tuple[list[Cause], int]:
    """A task counts under each kind that it has. Also gives how many tasks have any."""
    counts, examples, task_count = Counter[str](), dict[str, str](), 0
    for task in suite.tasks:
        slow = task.latency_status in ("fail", "timeout")
        late = [each for each in task.findings if slow and each["axis"] == "latency"]
        messages = {each["kind"]: each["message"] for each in [*task.failures, *late]}
        counts.update(messages.keys())
        task_count += bool(messages)
        for kind in messages.keys() - examples.keys():
            examples[kind] = f"{task['task_id']}: {messages[kind]}"
    return [Cause(kind, n, example=examples[kind]) for kind, n in counts.most_common()], task_count


def as_json(suite: SuiteReport, diagnosis: Diagnosis) -> dict[str, Any]:
    tables = {
        table.name: [dict(zip(table.columns, row, strict=True)) for row in table.rows]
        for table in diagnosis.tables
    }
    causes = {cause.name: cause.count for cause in diagnosis.causes}
    return {"suite": suite.name, "causes": causes, "notes": diagnosis.notes, "tables": tables}


def in_words(suite: SuiteReport, diagnosis: Diagnosis) -> str:
    tasks = counted(suite.summary["task_count"], "task")
    lines = [f"{suite.name}  {tasks}: {diagnosis.subject}", *_causes(diagnosis)]
    for note in diagnosis.notes:
        lines += ["", *_wrapped(note, "  ")]
    for table in diagnosis.tables:
        lines += ["", *_table(table)]
    return "\n".join(map(printable, lines))


def _wrapped(text: str, lead: str, most: int | None = None) -> list[str]:
    width = max(shutil.get_terminal_size((100, 24)).columns, len(lead) + 40)
    return textwrap.wrap(
        printable(text[:1000]),
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
        max_lines=most,
        placeholder=" …",
    )


def _causes(diagnosis: Diagnosis) -> Iterator[str]:
    causes = sorted((each for each in diagnosis.causes if each.count), key=lambda c: -c.count)
    width = max((len(f"{cause.name}  {cause.count:,}") for cause in causes), default=0)
    for cause in causes:
        lead = f"  {cause.name}{cause.count:>{width - len(cause.name)},}  "
        example = cause.example and f"such as {cause.example}"
        for text in [text for text in (cause.meaning, example) if text] or ["-"]:
            yield from _wrapped(text, lead, 3)
            lead = " " * len(lead)


def _table(table: Table) -> Iterator[str]:
    """The title stands over the first column."""
    rows = [[table.title, *table.columns[1:]]]
    for name, *values in table.rows:
        cells = [value if isinstance(value, str) else shown_number(value) for value in values]
        rows.append([f"  {ending(printable(name), _MOST_NAME)}", *cells])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)])


def ending(text: str, most: int) -> str:
    """Paths differ most at their ends."""
    return text if len(text) <= most else f"…{text[1 - most :]}"
