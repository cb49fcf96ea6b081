"""A family: a task type, a packet type, and whatever else is its own.

A family declares, and the core decides: nothing here can change a verdict that the gate gave.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs

from navfit_core.base.errors import Origin
from navfit_core.model.comparison import Change
from navfit_core.model.gate import Check, FigureBound
from navfit_core.model.labelling import Labelling
from navfit_core.model.records import Policy
from navfit_core.model.report import SuiteReport, View
from navfit_core.model.source import Live, Source
from navfit_core.model.trial import Batch, Finding, Notes, Row, Trial


@attrs.frozen(eq=False)
class Defect:
    """One known way to spoil a passing trial, for `navfit selftest`."""

    name: str
    """What the self-test's table calls it."""
    spoil: Callable[[Trial, Sequence[Trial]], Trial | None]
    """`(trial, all trials)` to the spoilt trial, or None where the defect does not apply to it."""
    kinds: Sequence[str] = ()
    """Failure kinds that are the right reason to catch it. With none, any is."""
    figures: Sequence[str] = ()
    """Figures on which a failed bound or test is the right reason too; `*` is any measure's."""
    remedy: Callable[[Sequence[Trial]], str] | None = None
    """From the unspoilt trials, the lines of a `[[suite]]` that would catch it.

    `$name` in them stands for that figure of the unspoilt run.
    """
    asked: Callable[[Trial], bool] = attrs.field(default=lambda trial: True, kw_only=True)
    """For a defect of an opt-in feature: whether a trial uses it. With none, it is not listed."""


@attrs.frozen
class NoSettings:
    pass


def _no_packet(trial: Trial) -> Finding:
    return Finding("no_packet", "the router returned nothing for this task")


@attrs.frozen(kw_only=True)
class Additions:
    """What a family adds to a scored suite, before the gate sees it."""

    summary: Mapping[str, Any] = attrs.Factory(dict)
    """More figures. They never replace one that has a value."""
    bounds: Sequence[FigureBound] = ()
    """Limits that hold beside those of `[suite.gate]`."""
    checks: Sequence[Check] = ()
    """Requirements on several tasks together, which no bound can say."""
    warnings: Sequence[str] = ()
    """Shown with the suite's own."""
    details: Mapping[str, Any] = attrs.Factory(dict)
    """JSON for the suite's `details`."""


@attrs.frozen(kw_only=True, eq=False)
class Family:
    """The core gives every family planted cases, gates, baselines, the ledger and the sinks."""

    name: str
    """What a suite's `family` says."""
    task: type
    """An attrs class with a text `task_id`."""
    packet: type
    """An attrs class."""
    settings: type = NoSettings
    """An attrs class whose fields are keys of a `[[suite]]`.

    A baseline must have the same, except for paths and fields with `metadata={"compared": False}`.
    """
    loaders: Sequence[str] = ("cases", "rows")
    """Tried in order where a suite names none."""
    scorers: Sequence[str] = ()
    """Scorers that every suite gets."""
    policies: Sequence[str]
    """The policies of a suite that names none."""
    guards: Sequence[Policy] = ()
    """Policies that run first, whichever the config chooses."""
    without_packet: Callable[[Trial], Finding] = _no_packet
    """The finding for a task that has no packet."""
    needs_every_packet: bool = False
    """Whether one unanswered task leaves the whole suite with no verdict."""
    repeats: bool = False
    """Whether a task may have several packets, where the suite does not say."""
    labels: Sequence[str] = ()
    """Task fields that the summary is always broken down by."""
    blocks: str | None = None
    """The label whose groups a comparison resamples, where the suite names none."""
    decide_on: Sequence[str] = ()
    """The figures that decide a comparison where the user names none: the first that it has."""
    markers: Mapping[str, Sequence[str]] = attrs.Factory(dict)
    """Ids of negative cases that carry their markers by name."""
    describe: Callable[[Trial, Mapping[str, Sequence[Finding]]], Row] = lambda trial, findings: {}
    """The family's own fields of a task's row, as JSON values.

    It is given the findings of each policy that ran, under the name of any that it replaces.
    """
    identity: Callable[[Trial], Any] = lambda trial: trial.task
    """What defines the task. When it changes, a baseline calls the task redefined."""
    asks: Callable[[Row], Mapping[str, int | None]] = lambda row: {}
    """What a task asks, as findings name it, each with the rank at which it was found, if any.

    It lets the gate tell what an edit added to a task from what the router lost.
    """
    overlap: Callable[[str, str], bool] = lambda was, now: False
    """Whether two names in `asks` may be one need, as before and after an edit that widens it."""
    holds: Callable[[Row, str], bool] = lambda row, name: True
    """Whether the packet may still have what the task found, and no longer asks, by this name."""
    evidence: Callable[[Row], Iterable[str]] | None = None
    """What a verdict rests on besides its measures. To lose one of these is a regression."""
    labelling: Labelling | None = None
    """Where a result may have no label, what the gate needs to allow for that."""
    additions: Callable[[SuiteReport, Any], Additions] | None = None
    """`(suite, settings)` to what only the whole suite can show."""
    additions_read_tasks: bool = True
    """False lets a large run skip the task rows."""
    comparison_notes: Callable[[SuiteReport, SuiteReport, Sequence[Change]], Notes] | None = None
    """`(before, after, changes)` to warnings and details for their comparison."""
    other_report: Callable[[Any, Origin, Source], Iterable[Batch] | None] | None = None
    """The trials in another tool's report, to be scored as a baseline; None if it is not one."""
    defects: Sequence[Defect] = ()
    """For `navfit selftest`."""
    live: Live | None = None
    """None where the family has no live routers."""
    view: View = attrs.Factory(View)
    """Explanations and drawings."""

    def __attrs_post_init__(self) -> None:
        for name in ("task", "packet", "settings"):
            if not (isinstance(kind := getattr(self, name), type) and attrs.has(kind)):
                raise TypeError(f"a family's {name} is an attrs class; mark it with @attrs.frozen")
        if not (hasattr(self.task, "task_id") or "task_id" in attrs.fields_dict(self.task)):
            raise TypeError("a family's task needs the field `task_id: Id`")
