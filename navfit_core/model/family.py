"""A family: a task type, a packet type, and whatever else is its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from navfit_core.model.trial import Axis, Figure, Finding, Row, Trial

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from navfit_core.base.errors import Origin
    from navfit_core.model.records import Policy
    from navfit_core.model.report import Comparison, SuiteReport
    from navfit_core.model.source import Source
    from navfit_core.model.trial import Batch

Percentile = Callable[[NDArray[np.float64], NDArray[np.int32], float], NDArray[np.float64]]
"""`(sorted values, weights[draw, value], percent)` to that percentile in each draw."""


@attrs.frozen(eq=False)
class Defect:
    """One known way to spoil a passing trial, for `navfit selftest`."""

    name: str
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


@attrs.frozen(eq=False)
class Live:
    """How a family talks to a live router."""

    request: Callable[[Any], dict[str, Any]]
    """What the router is shown of a task, as JSON: never the answer."""
    packet: Callable[[list[Any]], dict[str, Any]]
    """Packet fields from a reply that is a bare list, or lines of text."""
    fault: Callable[[str, bool], dict[str, Any]]
    """Packet fields from `(message, timed out)`, for a router that gave no usable reply."""


@attrs.frozen
class NoSettings:
    pass


def _no_packet(trial: Trial) -> Finding:
    return Finding("no_packet", "the router returned nothing for this task")


@attrs.frozen(kw_only=True, eq=False)
class Family:
    """The core gives every family planted cases, gates, baselines, the ledger and the sinks."""

    name: str
    task: type
    """An attrs class with a text `task_id`."""
    packet: type
    settings: type = NoSettings
    """An attrs class whose fields are keys of a `[[suite]]`.

    A baseline must have the same, except for paths and fields with `metadata={"compared": False}`.
    """
    loaders: Sequence[str]
    """Tried in order where a suite names none."""
    scorers: Sequence[str]
    policies: Sequence[str]
    guards: "Sequence[Policy]" = ()
    """Policies that run first, whichever the config chooses."""
    without_packet: Callable[[Trial], Finding] = _no_packet
    repeats: bool = False
    """Whether a task may have several packets, where the suite does not say."""
    labels: Sequence[str] = ()
    """Task fields that the summary is always broken down by."""
    blocks: str | None = None
    """The label whose groups a comparison resamples, where the suite names none."""
    percentile: Percentile
    latency_percentile: Percentile | None = None
    """For figures on the latency axis, where their rule differs."""
    markers: Mapping[str, Sequence[str]] = attrs.Factory(dict)
    """Ids of negative cases that carry their markers by name."""

    describe: Callable[[Trial, Mapping[str, Sequence[Finding]]], Row]
    """The family's own fields of a task's row, as JSON values.

    It is given the findings of each policy that ran, under the name of any that it replaces.
    """
    identity: Callable[[Trial], Any] = lambda trial: trial.task
    """What defines the task. When it changes, a baseline calls the task redefined."""
    debt_fields: Mapping[Axis, Sequence[str]] = attrs.Factory(dict)
    """Fields of a row that its debt repeats."""
    conclude: "Callable[[SuiteReport, Any], SuiteReport] | None" = None
    """`(suite, settings)`, before the gate: adds figures, checks or details, or says no_verdict."""
    conclude_needs_tasks: bool = True
    """False lets a large run skip the task rows."""

    compare: "Callable[[SuiteReport, SuiteReport, Comparison], Comparison] | None" = None
    """`(before, after, comparison)`: the family's stricter rules. It may raise InputError."""
    baseline_excuses: bool = True
    """False where a failure fails the run even if the baseline had it too."""
    read_baseline: "Callable[[Any, Origin, Source], Iterable[Batch] | None] | None" = None
    """The trials in another tool's report, to be scored as the baseline; None if it is not one."""
    defects: Sequence[Defect] = ()
    live: Live | None = None

    explain: Callable[[Row], Iterable[tuple[str, str]]] = lambda row: ()
    """A task's evidence, as (heading, text) lines."""
    hint: Callable[[Row], str | None] = lambda row: None
    """The likeliest fix for a task that did not pass, in a line."""
    remark: "Callable[[SuiteReport], str | None]" = lambda suite: None
    """A line that people must see beside a suite's figures."""
    draw: "Callable[[Row, SuiteReport], Element | None] | None" = None
    """A task's picture in the HTML report, as HTML or SVG elements."""
    overview: "Callable[[SuiteReport], Element | None] | None" = None
    """A suite's picture in the HTML report."""

    def percentile_for(self, figure: Figure) -> Percentile:
        return (self.latency_percentile if figure.axis == "latency" else None) or self.percentile
