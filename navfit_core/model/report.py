"""The results of a run, as sinks and programs see them."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO, ClassVar, Literal

import attrs
import msgspec

from navfit_core.model.family import Family
from navfit_core.model.trial import Figure, Row

REPORT_FORMAT = 1

Verdict = Literal["pass", "fail", "no_verdict", "measured"]
Summary = dict[str, Any]


@attrs.frozen
class Check:
    """One thing that the gate asked of a suite. A `passed` of None means that it was skipped."""

    name: str
    passed: bool | None
    message: str


@attrs.frozen
class CaseResult:
    case_id: str
    case_type: str
    status: str
    expectation_met: bool
    observed_ok: bool
    observed_failure_kinds: list[str]
    expected_markers: list[str]
    failed_checks: list[str]
    """The expectations that the recomputed results contradict."""
    reason: str
    summary: Summary


@attrs.frozen
class Failure:
    """A task worth a person's attention, and why."""

    task_id: str
    case_id: str | None
    kind: str
    reason: str
    hint: str | None = None


@attrs.frozen
class Change:
    """How one task differs from the baseline."""

    task_id: str
    case_id: str | None
    change: Literal[
        "broken", "worse", "absent", "evidence_lost", "redefined", "fixed", "new", "moved"
    ]
    regression: bool
    reason: str


@attrs.frozen(kw_only=True)
class Difference:
    """One figure before and after, over the tasks that have its measure on both sides."""

    figure: str
    better: str
    task_count: int
    before: float | None
    after: float | None
    difference: float | None
    wins: int
    losses: int
    ties: int
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    p_corrected: float | None = None
    outcome: Literal["better", "worse", "no_clear_change", "too_few_tasks"] | None = None
    """What the corrected test says. Slices are not tested."""

    @property
    def fell(self) -> bool:
        """Whether the figure moved in its worse direction."""
        return (self.difference or 0) * (1 if self.better == "higher" else -1) < 0


@attrs.frozen(kw_only=True)
class Comparison:
    baseline: str
    """The name of the suite that it is compared with."""
    counts: dict[str, int]
    """Tasks by kind of change, and `same`."""
    changes: list[Change]
    differences: list[Difference]
    slices: dict[str, dict[str, list[Difference]]]
    """By label, then by its value."""
    resampled: str
    """What the statistics drew: `tasks`, or the label of the blocks."""
    changed_inputs: list[str] = attrs.Factory(list)
    warnings: list[str] = attrs.Factory(list)
    details: dict[str, Any] = attrs.Factory(dict)


@attrs.frozen
class LedgerResult:
    accepted_count: int
    """Tasks whose debt the ledger excused."""
    paid: list[str]
    """Ids of listed debts that are gone."""


@attrs.frozen(kw_only=True)
class Scoring:
    """How a suite was scored. Two runs can be compared only where these agree."""

    scorers: list[dict[str, Any]]
    policies: list[dict[str, Any]]
    settings: dict[str, Any]
    figures: list[Figure]
    judgements: bool = False


@attrs.frozen(kw_only=True)
class SuiteReport:
    name: str
    family: str
    verdict: Verdict
    packets: Literal["recorded", "live"] = "recorded"
    summary: Summary
    groups: dict[str, dict[str, Summary]] = attrs.Factory(dict)
    """A summary by label, then by its value. In JSON, each label is a key `<label>_metrics`."""
    checks: list[Check] = attrs.Factory(list)
    failures: list[Failure] = attrs.Factory(list)
    """The worst few of the tasks that fail the run, or else of those that did not pass."""
    cases: list[CaseResult] = attrs.Factory(list)
    comparison: Comparison | None = None
    ledger: LedgerResult | None = None
    warnings: list[str] = attrs.Factory(list)
    scoring: Scoring
    inputs: dict[str, str] = attrs.Factory(dict)
    """SHA-256 by path, relative to the config."""
    details: dict[str, Any] = attrs.Factory(dict)
    """The family's own additions."""
    tasks: Sequence[Row] = ()
    """Read from disk on demand, so iterate rather than index over a large run."""
    definition: Family | None = attrs.field(
        default=None, eq=False, repr=False, metadata={"read": lambda value, _: None}
    )
    """The family's record, for its explanations and drawings."""

    @property
    def debt(self) -> list[dict[str, Any]]:
        return list(self._debts())

    def _debts(self) -> Iterator[dict[str, Any]]:
        fields = self.definition.debt_fields if self.definition else {}
        for row in self.tasks:
            case = {"case_id": row["case_id"]} if "case_id" in row else {}
            if row["sufficiency_status"] == "fail":
                yield {
                    "debt_id": f"sufficiency:{row['task_id']}",
                    "debt_class": "sufficiency_debt",
                    **case,
                    "repair_class": row["sufficiency_failure_kind"],
                    **{name: row[name] for name in fields.get("sufficiency", ())},
                }
            if row["latency_status"] in ("fail", "timeout"):
                yield {
                    "debt_id": f"latency:{row['task_id']}",
                    "debt_class": "latency_debt",
                    **case,
                    **{name: row[name] for name in fields.get("latency", ())},
                    "latency_status": row["latency_status"],
                }

    def _tasks_digest(self) -> str:
        """A seal on what a baseline excuses. It covers only text, so reformatting keeps it."""
        digest = hashlib.sha256()
        for row in self.tasks:
            findings = [
                (f["policy"], f["status"], f["kind"], f["missing"]) for f in row["findings"]
            ]
            digest.update(
                msgspec.json.encode(
                    [row.get("case_id"), row["task_id"], row["task_digest"], findings]
                )
            )
        return digest.hexdigest()

    def _head(self) -> dict[str, Any]:
        """The suite as JSON, without its tasks and debt."""
        left_out = ("groups", "tasks", "definition")
        head = {f.name: getattr(self, f.name) for f in attrs.fields(SuiteReport)}
        head |= {f"{label}_metrics": group for label, group in self.groups.items()}
        plain: dict[str, Any] = msgspec.json.decode(
            msgspec.json.encode({key: v for key, v in head.items() if key not in left_out})
        )
        return plain


@attrs.frozen
class Report:
    suites: Sequence[SuiteReport]
    provenance: Mapping[str, Any]
    format: ClassVar[int] = REPORT_FORMAT
    """The version of the JSON that this release writes."""

    @property
    def verdict(self) -> Verdict:
        order: tuple[Verdict, ...] = ("fail", "no_verdict", "pass", "measured")
        return min((suite.verdict for suite in self.suites), key=order.index, default="fail")

    @property
    def passed(self) -> bool:
        """Whether the command line exits 0: the verdict is `pass`, or nothing was gated."""
        return self.verdict in ("pass", "measured")

    def _head(self) -> dict[str, Any]:
        """The report as JSON, without its suites."""
        return {"format": REPORT_FORMAT, "verdict": self.verdict, "provenance": self.provenance}

    def to_dict(self) -> dict[str, Any]:
        suites = [
            s._head() | {"tasks_digest": s._tasks_digest(), "tasks": list(s.tasks), "debt": s.debt}
            for s in self.suites
        ]
        return self._head() | {"suites": suites}

    def write_json(self, file: BinaryIO) -> None:
        """Writes `to_dict()` with a line for each task, never holding them all in memory."""
        file.write(_opened(self._head(), b"") + b',\n "suites": [')
        for number, suite in enumerate(self.suites):
            file.write(
                (b",\n  " if number else b"\n  ")
                + _opened(suite._head() | {"tasks_digest": suite._tasks_digest()}, b"  ")
            )
            for key, rows in ((b"tasks", iter(suite.tasks)), (b"debt", suite._debts())):
                file.write(b',\n   "%s": [' % key)
                for index, row in enumerate(rows):
                    file.write((b",\n    " if index else b"\n    ") + msgspec.json.encode(row))
                file.write(b"\n   ]")
            file.write(b"\n  }")
        file.write(b"\n ]\n}\n")


def _opened(table: Mapping[str, Any], indent: bytes) -> bytes:
    """The table as indented JSON, less its closing brace."""
    text = msgspec.json.format(msgspec.json.encode(table), indent=1)
    return text[:-2].replace(b"\n", b"\n" + indent)


@attrs.frozen(repr=False)
class TaskResult:
    """The verdict on one task."""

    row: Row

    @property
    def passed(self) -> bool:
        """Whether the packet was sufficient. Latency is judged apart."""
        return self.sufficiency_status == "pass"

    @property
    def sufficiency_status(self) -> str:
        return str(self.row["sufficiency_status"])

    @property
    def latency_status(self) -> str:
        return str(self.row["latency_status"])

    @property
    def findings(self) -> list[dict[str, Any]]:
        return list(self.row["findings"])

    def __getitem__(self, field: str) -> Any:
        return self.row[field]

    def __repr__(self) -> str:
        verdict = self.row["sufficiency_failure_kind"] or self.sufficiency_status
        return f"<TaskResult {self.row['task_id']!r}: {verdict}, latency {self.latency_status}>"

    def __bool__(self) -> bool:
        """`assert harness.evaluate(…)` must not hold for a task that failed."""
        return self.passed

    def to_dict(self) -> Row:
        return dict(self.row)
