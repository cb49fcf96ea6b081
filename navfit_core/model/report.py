"""A suite's results, as sinks and programs see them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import attrs

from navfit_core.base.errors import Origin
from navfit_core.model.comparison import Comparison
from navfit_core.model.diagnosis import Diagnosis
from navfit_core.model.gate import Check, Gate, Verdict
from navfit_core.model.task_result import TaskResult
from navfit_core.model.trial import Axis, Figure, Row

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Summary = dict[str, Any]
"""Counts and figures, by name."""

FIGURE_TABLES = "figure_tables"
"""The key of a suite's `details` that holds each `figure_table` by its title."""

_NOT_STORED = {"stored": False, "read": lambda value, _: None}
_HASH = re.compile(r"(.*[-_:/@])?(?=[a-f]*\d)[\da-f]{7,}", re.IGNORECASE)
"""The end of a UUID is one too."""
_TITLE_CHARS = 72


@attrs.frozen
class CaseResult:
    """What the scoring of a planted case came to."""

    case_id: str
    """The case's own."""
    case_type: str
    """`positive` or `negative`."""
    status: str
    """`pass` if every task is sufficient, else `fail`."""
    expectation_met: bool
    """Whether the recomputed results agree with all that the case claims."""
    observed_ok: bool
    """A positive was accepted, or a negative rejected for its markers."""
    observed_failure_kinds: list[str]
    """The kinds of failure that its tasks showed."""
    expected_markers: list[str]
    """The kinds that a negative must show."""
    failed_checks: list[str]
    """The expectations that the recomputed results contradict."""
    reason: str
    """The outcome, in a line."""
    summary: Summary
    """The counts and figures of its tasks."""


@attrs.frozen
class Failure:
    """A task worth a person's attention, and why."""

    task_id: str
    """The task's id."""
    case_id: str | None
    """Its planted case, if it is in one."""
    kind: str
    """A short name, such as `missing_id`."""
    reason: str
    """Why, in a line."""
    hint: str | None = None
    """The likeliest fix, if there is one."""
    title: str | None = None
    """Its prompt, where its id is a hash."""


@attrs.frozen
class LedgerResult:
    """What the ledger did for a suite."""

    accepted_count: int
    """Tasks whose debt the ledger excused."""
    paid: list[str]
    """Ids of listed debts that are gone."""


@attrs.frozen
class Partial:
    """How a run came to have only some of a suite's tasks."""

    chosen_by: str
    """The flags that chose them."""
    whole_count: int
    """How many tasks the suite has."""


@attrs.frozen(kw_only=True)
class Scoring:
    """How a suite was scored."""

    scorers: list[dict[str, Any]]
    """Each scorer, with its options."""
    policies: list[dict[str, Any]]
    """Each policy, with its options."""
    settings: dict[str, Any]
    """Two runs can be compared only where these agree."""
    figures: list[Figure]
    """How each figure of the summary is taken from a measure."""
    named: list[str] = attrs.Factory(list)
    """The figures of the metrics that the user named, in that order."""
    preferred: list[str] = attrs.Factory(list)
    """The figures to decide on where the user named none."""
    judgements: bool = False
    """The tasks are relevance judgements, which ask for no complete packet."""


@attrs.frozen(kw_only=True, eq=False)
class View:
    """How a family shows its results to people. Nothing here changes a verdict."""

    explain: Callable[[Row], Iterable[tuple[str, str]]] = lambda row: ()
    """A task's evidence, as (heading, text) lines."""
    hint: Callable[[Row], str | None] = lambda row: None
    """The likeliest fix for a task that did not pass, in a line."""
    prompt: Callable[[Row], str | None] = lambda row: None
    """What a task asks, in words. It names a task whose id is a hash."""
    ranks: Callable[[Row], Mapping[str, int | None]] = lambda row: {}
    """Where each thing that a task needs was found. The row may be the committed baseline's."""
    ranking: Callable[[Row], Iterable[str]] = lambda row: ()
    """What was returned, a short line each, to stand beside another suite's."""
    diagnose: "Callable[[SuiteReport], Diagnosis | None]" = lambda suite: None
    """Why a suite's tasks fell short. Only `navfit explain` and the HTML report ask."""
    remark: "Callable[[SuiteReport], str | None]" = lambda suite: None
    """A line that people must see beside a suite's figures."""
    unasked: "Callable[[SuiteReport], Iterable[str]]" = lambda suite: ()
    """Figures with no value, or the axis `latency`, that no task asks about and no one is shown."""
    draw: "Callable[[Row, SuiteReport], Element | None] | None" = None
    """A task's picture in the HTML report, as HTML or SVG elements."""
    overview: "Callable[[SuiteReport], Element | None] | None" = None
    """A suite's picture in the HTML report."""
    debt_fields: Mapping[Axis, Sequence[str]] = attrs.Factory(dict)
    """Fields of a row that its entry in the report's `debt` repeats."""

    def title(self, row: Row) -> str | None:
        """The start of a task's prompt, where its id is a hash."""
        if not _HASH.fullmatch(row["task_id"][-64:]):
            return None
        words = " ".join((self.prompt(row) or "")[: 10 * _TITLE_CHARS].split())
        if words in ("", row["task_id"]):
            return None
        return words if len(words) <= _TITLE_CHARS else f"{words[: _TITLE_CHARS - 1]}…"


@attrs.frozen(kw_only=True)
class SuiteReport:
    """One suite of a report."""

    name: str
    """As in the config. A baseline's suite is found by it."""
    family: str
    """The family that scored it."""
    verdict: Verdict
    """`pass`, `fail`, `no_verdict`, or `measured` where nothing was gated."""
    packets: Literal["recorded", "live"] = "recorded"
    """Whether the packets were read from files, or a router was asked."""
    partial: Partial | None = None
    """None where every task was run."""
    summary: Summary
    """The counts and the figures."""
    groups: dict[str, dict[str, Summary]] = attrs.Factory(dict)
    """A summary by label, then by its value. In JSON, each label is a key `<label>_metrics`."""
    checks: list[Check] = attrs.Factory(list)
    """What the gate asked. The verdict follows from these."""
    failures: list[Failure] = attrs.Factory(list)
    """The worst few of the tasks that fail the run, or else of those that did not pass."""
    cases: list[CaseResult] = attrs.Factory(list)
    """Its planted cases, if it is made of them."""
    comparison: Comparison | None = None
    """None without a baseline."""
    ledger: LedgerResult | None = None
    """None without a ledger."""
    warnings: list[str] = attrs.Factory(list)
    """What a person should know of the input or the scoring. None decides."""
    scoring: Scoring
    """The metrics, policies and settings that it was scored with."""
    gate: Gate = Gate()
    """As configured, with each figure under the name that the summary has for it."""
    retired: list[str] = attrs.Factory(list)
    """Ids of tasks that a baseline may have and this suite need not."""
    inputs: dict[str, str] = attrs.Factory(dict)
    """SHA-256 by path, relative to the config."""
    details: dict[str, Any] = attrs.Factory(dict)
    """The family's own additions."""
    tasks: Sequence[TaskResult] = attrs.field(default=(), repr=False, metadata=_NOT_STORED)
    """Read from disk on demand, so iterate rather than index over a large run."""
    baseline_tasks: Sequence[TaskResult] = attrs.field(
        default=(), eq=False, repr=False, metadata=_NOT_STORED
    )
    """The tasks of the baseline that it was compared with."""
    view: View = attrs.field(default=View(), eq=False, repr=False, metadata=_NOT_STORED)
    """The family's explanations and drawings."""
    origin_of: Callable[[str | None, str], Origin | None] = attrs.field(
        default=lambda case_id, task_id: None, eq=False, repr=False, metadata=_NOT_STORED
    )
    """`origin_of(case_id, task_id)` is where the task is written. A stored report does not say."""

    def earlier(self, task: TaskResult) -> TaskResult | None:
        """The task in the baseline.

        The committed baseline has only its statuses, findings, measures and `asks`.
        """
        return None if task.pair is None else self.baseline_tasks[task.pair]

    @property
    def debt(self) -> list[dict[str, Any]]:
        """An entry for each task that failed, and for each that was slow."""
        return [debt for task in self.tasks for debt in debts_of(task, self.view)]


def figure_table(
    columns: Sequence[str],
    rows: Mapping[str, Sequence[str | None]],
    *,
    note: str = "",
    hidden: Sequence[str] = (),
) -> dict[str, Any]:
    """Lays out some of the summary for people. Each cell is a key of the summary, or None.

    The reports for people show these keys nowhere else, and leave out the `hidden` ones.
    """
    cells = {name: list(keys) for name, keys in rows.items()}
    shown = {key for keys in cells.values() for key in keys}
    others = [key for key in hidden if key not in shown]
    return {"columns": list(columns), "rows": cells, "note": note, "hidden": others}


def debts_of(row: Row, view: View) -> list[dict[str, Any]]:
    debts = []
    case = {"case_id": row["case_id"]} if "case_id" in row else {}
    if row["sufficiency_status"] == "fail":
        debts.append(
            {
                "debt_id": f"sufficiency:{row['task_id']}",
                "debt_class": "sufficiency_debt",
                **case,
                "repair_class": row["sufficiency_failure_kind"],
                **{name: row.get(name) for name in view.debt_fields.get("sufficiency", ())},
            }
        )
    if row["latency_status"] in ("fail", "timeout"):
        debts.append(
            {
                "debt_id": f"latency:{row['task_id']}",
                "debt_class": "latency_debt",
                **case,
                **{name: row.get(name) for name in view.debt_fields.get("latency", ())},
                "latency_status": row["latency_status"],
            }
        )
    return debts
