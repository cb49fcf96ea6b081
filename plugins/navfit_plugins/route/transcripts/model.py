"""What every format is read into."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from navfit_core.kit import Origin
from navfit_plugins.route.transcripts.names import Kind

JsonObject = Mapping[str, Any]
Status = Literal["complete", "stopped", "truncated", "unknown"]

_TIME_LIMIT = re.compile(
    r"time[ _-]?(out|limit|exceeded)|timed[ _]out|execution[ _]time|deadline", re.IGNORECASE
)


@attrs.frozen
class Result:
    output: str | None
    """None where the call returned and the log does not say with what."""
    failed: bool = False
    exit_code: int | None = None
    duration_ms: float | None = None
    ids: Sequence[str] | None = None
    """What it listed, where the log has that apart from the output."""
    shared: bool = False
    """The output is that of several calls together."""


@attrs.define
class Call:
    tool: str
    arguments: JsonObject | None
    """None where the log did not record them."""
    result: Result | None = None
    input_tokens: int | None = attrs.field(default=None, kw_only=True)
    """Of all requests up to the one that issued this call."""
    folder: str | None = attrs.field(default=None, kw_only=True)
    """Where it ran, if the log says."""
    kind: Kind | None = attrs.field(default=None, kw_only=True)
    """What the tool does, if the log says."""
    by_subagent: bool = attrs.field(default=False, kw_only=True)
    followed: bool | None = attrs.field(default=None, kw_only=True)
    """Whether the calls of the sub-agent that it started are in the log. None: no sign of one."""
    certain: bool = attrs.field(default=True, kw_only=True)
    """False for a call in a script that may not have come to it."""


@attrs.frozen
class Ending:
    status: Status
    reason: str = ""

    @property
    def timed_out(self) -> bool:
        return self.status == "stopped" and _TIME_LIMIT.search(self.reason) is not None


COMPLETE, TRUNCATED, UNKNOWN = Ending("complete"), Ending("truncated"), Ending("unknown")


@attrs.frozen(kw_only=True)
class Run:
    """One agent's work on one task. None is whatever the log cannot supply."""

    calls: Sequence[Call]
    ending: Ending
    root: str | None = None
    answer: str = ""
    duration_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    instance_id: str | None = None
    origin: Origin | None = None
    """Its row, in a file of several runs."""
    partial: bool = False
    """The log points to calls that it does not hold."""

    def truncated(self) -> "Run":
        """It keeps its calls. Its totals would be too small, so they are unavailable."""
        return attrs.evolve(
            self,
            ending=TRUNCATED,
            answer="",
            duration_ms=None,
            input_tokens=None,
            output_tokens=None,
        )


@attrs.frozen
class Log:
    """A file's JSON values: its lines, the items of its array, or its one object."""

    path: Path
    rows: Sequence[JsonObject]
    origins: Sequence[Origin]
    read_beside: Callable[[str], "Log | None"]
    """Another log that this one names. None unless it is a file in this one's folder, or below."""
    cut: Origin | None = None
    """Half a last line."""


@attrs.frozen
class Format:
    name: str
    recognises: Callable[[JsonObject], bool]
    """Whether this row can only come from a log of the format."""
    read: Callable[[Log], Sequence[Run]]
