"""The reasons for which a continuity case fails, in the order in which they are reported."""

from collections.abc import Iterator

from navfit_core import Finding
from navfit_core.kit import listed
from navfit_plugins.activation.continuity.model import Recent
from navfit_plugins.activation.continuity.reading import Reading


def as_lead(entry: Recent) -> str:
    """How a finding names a missing `recent_lead`."""
    return f"{entry} first"


def findings_of(reading: Reading) -> Iterator[Finding]:
    case = reading.case
    if reading.status != case.expected_status:
        yield Finding("status", f"is {reading.status} (expected {case.expected_status})")
    if keys := reading.unresolved:
        yield Finding("referents", f"does not resolve {listed(keys, 3)} on recency", missing=keys)
    if reading.strays:
        message = f"serves {listed(reading.strays, 3)}, outside its referents"
        yield Finding("served_subset", message, hits=reading.strays)
    if keys := [key for key in case.must_not_resolve if reading.pages[key] in reading.served]:
        yield Finding("must_not_resolve", f"serves {listed(keys, 3)}, which it must not", hits=keys)
    if reading.carried_by != case.carried_by:
        found, expected = (each or "nothing" for each in (reading.carried_by, case.carried_by))
        yield Finding("carried_by", f"is carried by {found} (expected {expected})")
    if (lead := case.recent_lead) and reading.recent[:1] != (reading.canonical(lead),):
        first = reading.recent[0] if reading.recent else "nothing"
        message = f"recent_context leads with {first} (expected {lead})"
        yield Finding("recent_lead", message, missing=[as_lead(lead)])
    if absent := [
        str(e) for e in case.recent_includes if reading.canonical(e) not in reading.recent
    ]:
        message = f"recent_context lacks {listed(absent, 3)}"
        yield Finding("recent_includes", message, missing=absent)
