"""Findings as they are stored, and the statuses that follow from them."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from navfit_core.model.trial import Axis

# A task's level on an axis is the highest among its findings.
PASS, EXEMPT, UNAVAILABLE, FAIL, TIMEOUT = range(5)
LEVELS = {
    "warning": PASS,
    "exempt": EXEMPT,
    "unavailable": UNAVAILABLE,
    "fail": FAIL,
    "timeout": TIMEOUT,
}
STATUSES = ("pass", "unavailable", "unavailable", "fail", "timeout")
NO_PACKET = "packet"
"""The policy that a finding names where there was no packet to judge."""


class StoredFinding(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """A `Finding`, with the name and the axis of the policy that made it."""

    policy: str
    """The policy that made it."""
    axis: Axis
    """Which of the task's two verdicts it bears on."""
    status: Literal["fail", "timeout", "unavailable", "exempt", "warning"]
    """A `warning` decides nothing, and `exempt` is missing evidence that is allowed."""
    kind: str
    """A short name, such as `missing_id`."""
    message: str | None = None
    """Why, in a line."""
    missing: tuple[str, ...]
    """What was wanted and not found."""
    hits: tuple[str, ...] = ()
    """What was found and should not have been."""
    amount: float | None = None
    """How much is wrong, with more as worse."""
    share: float | None = None
    """Of the task's repeats that have it, unless all do."""
    unanswered: bool = False
    """The router crashed, timed out or left no packet."""


_decoder = msgspec.json.Decoder(list[StoredFinding])


def encode_findings(findings: Iterable[StoredFinding]) -> bytes:
    """What a gate compares: the findings against sufficiency, with no wording and no timing."""
    kept = [
        msgspec.structs.replace(finding, message=None)
        for finding in findings
        if finding.axis == "sufficiency" and finding.status != "warning"
    ]
    return msgspec.json.encode(kept) if kept else b""


def decode_findings(data: bytes) -> list[StoredFinding]:
    return _decoder.decode(data) if data else []


def is_unanswered(findings: Iterable[StoredFinding]) -> bool:
    """In every repeat."""
    silent = 0.0
    for finding in findings:
        if finding.axis == "sufficiency" and (finding.unanswered or finding.policy == NO_PACKET):
            silent += finding.share or 1
    return silent > 1 - 1e-9
