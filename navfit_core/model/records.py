"""The named records that plugins yield.

A function's keyword-only parameters are its options in the config, checked against their types.
A `Path` option is relative to the config. The first line of its docstring describes it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any

import attrs

from navfit_core.model.source import Part, Source
from navfit_core.model.trial import Axis, Batch, Figure, Finding, Trial, check_literal

if TYPE_CHECKING:
    from collections.abc import Awaitable


@attrs.frozen
class Loader:
    """`function(source)` yields batches of trials."""

    name: str
    """What a suite's `loader` calls it."""
    function: Callable[..., Iterable[Batch | Part]]
    """It may yield a `Part` in place of a batch, for another process to read."""
    recognises: Callable[[Source], bool] | None = attrs.field(default=None, kw_only=True)
    """Asked where a suite names no loader and its family lists this one."""
    judgements: bool = attrs.field(default=False, kw_only=True)
    """The tasks are relevance judgements, which ask for no complete packet."""
    default_metrics: Sequence[str] = attrs.field(default=(), kw_only=True)
    """Scorers that a suite gets where it names no `metrics` of its own."""
    scorers: Sequence[str] = attrs.field(default=(), kw_only=True)
    """Scorers that a suite always gets."""
    policies: Sequence[str] = attrs.field(default=(), kw_only=True)
    """In place of the family's, for a suite that names none."""
    compared: Sequence[str] = attrs.field(default=(), kw_only=True)
    """Options that change what a packet means, so that a baseline must have the same."""
    reads_memory: bool = attrs.field(default=False, kw_only=True)
    """It reads a source's `Rows` as well as its files. No other loader is given any."""


@attrs.frozen
class Scorer:
    """`function(batch)` returns columns by name, with a value for each trial. It never decides.

    A column holds numbers, with None for unavailable. It is reported for each task, and the
    summary has its mean unless `figures` has something else for it.
    """

    name: str
    """What `metrics` calls it."""
    function: Callable[..., Mapping[str, Any]]
    """Its keyword-only parameters are the metric's options."""
    figures: Sequence[Figure] = attrs.field(default=(), kw_only=True)
    """How the summary takes its columns, where that is not a plain mean."""
    evidence: Sequence[str] = attrs.field(default=(), kw_only=True)
    """Columns of any other values, which reach the policies and are not reported."""
    totals: Sequence[str] = attrs.field(default=(), kw_only=True)
    """Columns that count, so that a task has the sum of its repeats' values and not their mean."""
    optional: bool = attrs.field(default=False, kw_only=True)
    """It leaves out the columns that do not apply to a suite, and their figures go with them.
    Otherwise a figure with a direction and no column is unavailable."""
    parse: "Callable[[str], Scorer | None] | None" = attrs.field(default=None, kw_only=True)
    """For names with parameters, such as `R@5`: the scorer that a name spells, if any."""
    follows: "Follows | None" = attrs.field(default=None, kw_only=True)
    """For a measure that must agree with a policy, whose options a scorer cannot know."""


@attrs.frozen
class Follows:
    """Once a policy, or one that replaces it, has run, its findings give a measure its value."""

    policy: str
    """The policy's name."""
    measure: str
    """The column to revise, for the trials that have a packet and a value in it."""
    value: Callable[[Trial, Sequence[Finding]], float | None]
    """From a trial and the policy's findings on it."""


@attrs.frozen
class Policy:
    """`function(trial)` returns a finding, several, or None."""

    name: str
    """What `policies` and `extra_policies` call it, and what its findings are filed under."""
    function: Callable[..., Finding | Sequence[Finding] | None]
    """Its keyword-only parameters are the policy's options."""
    axis: Axis = attrs.field(default="sufficiency", kw_only=True, validator=check_literal)
    """Which of a task's two verdicts its findings decide."""
    needs: Sequence[str] = attrs.field(default=(), kw_only=True)
    """Packet fields, task fields or measures. Without one, the check is unavailable."""
    replaces: str | None = attrs.field(default=None, kw_only=True)
    """A default policy of the family that it stands in for."""
    applies: Callable[[Trial], bool] | None = attrs.field(default=None, kw_only=True)
    """False for a trial of which the policy asks nothing. A trial that no latency policy applies
    to has no verdict on latency, and no finding about that."""


@attrs.frozen
class Sink:
    """`function(report)` writes the results somewhere."""

    name: str
    """What `--sink` and a `[[sink]]` call it."""
    function: Callable[..., object]
    """Its keyword-only parameters are the sink's options."""
    needs_tasks: bool = attrs.field(default=True, kw_only=True)
    """False lets a large run skip the task rows and the input digests."""
    files: Sequence[str] = attrs.field(default=(), kw_only=True)
    """Where its `path` is a folder, the files that it writes there. None may replace an input."""
    on_error: Callable[..., object] | None = attrs.field(default=None, kw_only=True)
    """Called in place of `function` when navfit cannot evaluate: `on_error(lines, **options)`."""
    history: Callable[..., object] | None = attrs.field(default=None, kw_only=True)
    """Called in place of `function` by `navfit history`: `history(history, **options)`."""


@attrs.frozen
class Router:
    """`function(folder)` starts a live router, as an async context that gives `ask(request)`.

    `folder` is the config's. `ask` returns the router's reply: a list, or a packet as a dict.
    There are `concurrency` instances, each asked one request at a time. An exception from `ask`
    fails that task, unless it is a TryAgain. After a ConnectionError or a timeout the instance is
    started anew. An InputError stops the run, as does any other failure of the first start.
    """

    name: str
    """What `use` calls it in `[suite.router]`."""
    function: "Callable[..., AbstractAsyncContextManager[Callable[[Any], Awaitable[Any]]]]"
    """Its keyword-only parameters are the router's options."""
    reader: Callable[..., Callable[[Any], Any]] | None = attrs.field(default=None, kw_only=True)
    """`reader(source)` gives the function that turns what `ask` returned into the reply.

    That work is not timed. The reader's keyword-only parameters are options of the router too.
    """


@attrs.frozen
class Command:
    """A `click` command that joins navfit's own."""

    name: str
    """The word after `navfit`."""
    function: Callable[..., Any]
    """The `click` command."""
