"""What flows from loaders through scorers to policies."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import attrs

from navfit_core.base.errors import Origin, choices
from navfit_core.base.values import Id, Ids

T = TypeVar("T")

Axis = Literal["sufficiency", "latency"]
Row = dict[str, Any]
"""One task as the report holds it."""


def check_literal(_: object, field: "attrs.Attribute[Any]", value: object) -> None:
    """A validator, since a misspelt choice would otherwise act as one of the others."""
    if value not in (allowed := get_args(field.type)):
        raise ValueError(f"{field.name} is {value!r}; {choices(value, allowed)}")


@attrs.frozen(slots=False)  # quicker to make
class Finding:
    """What a policy has against a trial: what is wrong, and how much.

    A task is worse than its accepted state where it has a new kind of finding, or where `missing`,
    `hits` or `amount` grew.
    """

    kind: str
    """A short name for the failure, such as `missing_id`."""
    message: str
    """Why, in a line."""
    missing: Sequence[str] = attrs.field(default=(), kw_only=True)
    """What was wanted and not found."""
    hits: Sequence[str] = attrs.field(default=(), kw_only=True)
    """What was found and should not have been."""
    amount: float | None = attrs.field(default=None, kw_only=True)
    """How much is wrong, where no list tells: a count or a cost from 0 up, with more as worse.

    The amounts of a task's findings add up where their kind and their items are the same.

    On the latency axis it is the time as a multiple of a budget that the task itself writes.
    """
    status: Literal["fail", "timeout", "unavailable", "exempt", "warning"] = attrs.field(
        default="fail", kw_only=True
    )
    """The check failed (`fail`, or `timeout` on the latency axis), lacked its evidence
    (`unavailable`, or `exempt` where that alone must not fail the run), or only has something to
    say (`warning`)."""
    unanswered: bool = attrs.field(default=False, kw_only=True)
    """The router gave no answer at all: it crashed, timed out or left no packet."""


@attrs.define(weakref_slot=False)
class Trial:
    """A task with its packet, or with None where the router gave none.

    navfit fills in the scorers' `measures` and the family's `settings` before any policy runs.
    """

    task: Any
    """An instance of the family's task class."""
    packet: Any
    """An instance of the family's packet class, or None."""
    origin: Origin | None = None
    """Where the task is written, for messages."""
    measures: dict[str, Any] = attrs.field(factory=dict, kw_only=True)
    """This trial's value in each of the scorers' columns."""
    settings: Any = attrs.field(default=None, kw_only=True)
    """The family's settings for this suite."""


@attrs.frozen
class Case:
    """What the scoring of a planted batch must come to."""

    case_id: Id
    """Unique in its suite."""
    case_type: Literal["positive", "negative"] = "positive"
    """A positive must be accepted, and a negative rejected for its markers."""
    expected_ok: bool | None = None
    """If it is given, it must be true for a positive and false for a negative."""
    expected_status: Literal["pass", "fail"] = "pass"
    """`pass` if every task is sufficient, else `fail`."""
    expected_summary: dict[str, Any] = attrs.Factory(dict)
    """The values claimed for keys of the summary."""
    expected_task_statuses: dict[Id, dict[str, Any]] = attrs.Factory(dict)
    """By task id, the values claimed for fields of its row."""
    expected_markers: Ids = ()
    """Failure kinds that a negative must show."""


@attrs.frozen
class Notes:
    """What loaders and scorers tell the report beside the trials. Notes of all batches merge."""

    warnings: list[str] = attrs.Factory(list)
    """Each is shown once, however many batches have it."""
    counts: dict[str, int] = attrs.Factory(dict)
    """They are added up, and join the suite's summary."""
    count_warnings: dict[str, str] = attrs.Factory(dict)
    """By count, what to say where it is above 0."""
    details: dict[str, Any] = attrs.Factory(dict)
    """JSON for the suite's `details`. Tables under one key are merged, and Counters add up."""
    inputs: set[Path] = attrs.Factory(set)
    """Files that were read besides those that the suite names."""
    settings: dict[str, Any] = attrs.Factory(dict)
    """Settings that came from a file, as JSON. A baseline must have the same."""

    def count(self, name: str, count: int, warning: str = "") -> None:
        """Adds to a count in the suite's summary. Above 0, `warning` is shown with it for `{}`."""
        self.counts[name] = self.counts.get(name, 0) + count
        if warning:
            self.count_warnings[name] = warning

    def merge(self, other: "Notes") -> None:
        """Adds another batch's notes to these."""
        self.warnings.extend(text for text in other.warnings if text not in self.warnings)
        for name, count in other.counts.items():
            self.count(name, count, other.count_warnings.get(name, ""))
        for key, value in other.details.items():
            if isinstance(value, dict):
                self.details.setdefault(key, type(value)()).update(value)
            else:
                self.details[key] = value
        self.inputs.update(other.inputs)
        self.settings.update(other.settings)


@attrs.define
class Batch:
    """Trials that are scored together. The repeats of a task stand side by side in one batch."""

    trials: Sequence[Trial]
    """In the input's order."""
    notes: Notes = attrs.field(factory=Notes, kw_only=True)
    """Warnings and counts for the report."""
    case: Case | None = attrs.field(default=None, kw_only=True)
    """What the scoring must come to, if the batch is a planted case."""
    origin: Origin | None = attrs.field(default=None, kw_only=True)
    """Where the case was written."""
    settings: Any = attrs.field(default=None, init=False)
    """The family's settings for this suite. navfit fills them in."""
    source: Any = attrs.field(default=None, init=False, repr=False, eq=False)
    """The suite's `Source`, for a scorer that reads files which the tasks name."""
    _shared: dict[Any, Any] = attrs.field(factory=dict, init=False, repr=False, eq=False)

    def shared(self, compute: Callable[["Batch"], T]) -> T:
        """`compute(self)`, worked out once for all the scorers that ask."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        result: T = self._shared[compute]
        return result


@attrs.frozen
class Figure:
    """One number in a summary: a statistic of a measure, over the tasks that have it."""

    name: str
    """Its key in the summary."""
    measure: str
    """The scorer's column that it summarises."""
    statistic: Literal["mean", "sum", "max", "percentile"] = attrs.field(
        default="mean", validator=check_literal
    )
    """How the tasks' values become one."""
    percent: float | None = None
    """Which percentile, from 0 to 100."""
    better: Literal["higher", "lower", "neither"] = attrs.field(
        default="higher", kw_only=True, validator=check_literal
    )
    """Comparisons leave out a figure that is better in neither direction."""
    axis: Axis = attrs.field(default="sufficiency", kw_only=True, validator=check_literal)
    """Timings jitter, so a latency figure gates only through a written bound."""
    given: str | None = attrs.field(default=None, kw_only=True)
    """A measure of 0 or 1. Where it is 0, having no value here is a miss, not lost evidence."""
    share: bool = attrs.field(default=False, kw_only=True)
    """It runs from 0 to 1, as recall does, so a fall past the default tolerance is a regression."""
    of_packet: bool = attrs.field(default=False, kw_only=True)
    """Its measure depends on the packet alone, so no edit of the task can move it."""
    method: Literal["nearest_rank", "interpolated"] = attrs.field(
        default="nearest_rank", kw_only=True, validator=check_literal
    )
    """How a percentile is taken."""
    penalised_unless: str | None = attrs.field(default=None, kw_only=True)
    """A measure of 0 or 1. Below 1, the task's value is a penalty and no measurement: a figure
    that depends on one is shown as falling among failures, and meets no bound."""
    extremes: tuple[str, str] | None = attrs.field(default=None, kw_only=True)
    """The measures of its lowest and highest value, where the evidence leaves it open, as tied
    scores do. A bound must hold at both. They are reported only where they differ."""
