"""The one rule for "worse". The baseline, the ledger, `compare` and `selftest` all ask it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs

from navfit_core.base.secrets import as_written_before
from navfit_core.base.text import listed, shown_number
from navfit_core.base.values import Ids, NonNegative, Share
from navfit_core.results.columns import Results
from navfit_core.results.findings import NO_PACKET, StoredFinding, decode_findings

# Sums in another order, or on another machine, differ in their last digits.
_ROUNDING = 1e-9


@attrs.frozen(kw_only=True)
class Shortfall:
    """What is known to be wrong with a task, and how much."""

    kinds: Ids
    missing: dict[str, Ids] = attrs.Factory(dict)
    """By policy."""
    hits: dict[str, Ids] = attrs.Factory(dict)
    """By policy."""
    amounts: dict[str, float] = attrs.Factory(dict)
    """The greatest by kind, and each apart where a kind's findings name different items."""
    failing_share: Share = 1
    """Of its repeats."""
    shares: dict[str, NonNegative] = attrs.Factory(dict)
    """Of its repeats, by what is wrong in only some: an item, or a kind that names none."""
    unseen: bool = False
    """There was no answer to judge, so that any answer is a gain."""
    detailed: bool = True
    """False for what format 1 stored: a detail that it lacks is unknown, and so never worse."""


def _gating(findings: Sequence[StoredFinding]) -> list[StoredFinding]:
    return [finding for finding in findings if finding.status != "exempt"]


def _shares(findings: Sequence[StoredFinding]) -> dict[str, float]:
    shares: dict[str, float] = {}
    for finding in findings:
        for name in {*finding.missing, *finding.hits} or {finding.kind}:
            shares[name] = shares.get(name, 0) + (finding.share or 1)
    return shares


def _amounts(findings: Sequence[StoredFinding]) -> dict[str, dict[str, float]]:
    """By kind, and then by what is named. Findings that nothing tells apart add up."""
    amounts: dict[str, dict[str, float]] = {}
    for finding in findings:
        if finding.amount is not None:
            named = ", ".join(sorted({*finding.missing, *finding.hits})) or "the rest"
            parts, part = amounts.setdefault(finding.kind, {}), f"{finding.kind} ({named})"
            parts[part] = parts.get(part, 0) + finding.amount
    return amounts


def shortfall_of(results: Results, index: int) -> Shortfall:
    findings = _gating(decode_findings(results.findings[index]))
    missing: dict[str, set[str]] = {}
    hits: dict[str, set[str]] = {}
    for finding in findings:
        missing.setdefault(finding.policy, set()).update(finding.missing)
        hits.setdefault(finding.policy, set()).update(finding.hits)
    amounts: dict[str, float] = {}
    for kind, parts in _amounts(findings).items():
        amounts |= {kind: max(parts.values())} | (parts if len(parts) > 1 else {})
    blank = (f.policy == NO_PACKET or (f.unanswered and f.status != "fail") for f in findings)
    return Shortfall(
        kinds=tuple(sorted({finding.kind for finding in findings})),
        missing=_sorted(missing),
        hits=_sorted(hits),
        amounts=dict(sorted(amounts.items())),
        failing_share=float(results.failing[index]) if findings else 0,
        shares={name: v for name, v in sorted(_shares(findings).items()) if v < 1 - _ROUNDING},
        unseen=bool(results.unanswered[index]) and any(blank),
        detailed=results.detailed,
    )


def _sorted(items: dict[str, set[str]]) -> dict[str, tuple[str, ...]]:
    return {policy: tuple(sorted(some)) for policy, some in sorted(items.items()) if some}


def worse_than(
    known: Shortfall, results: Results, index: int, added: Collection[str] = ()
) -> str | None:
    """How the task is worse than `known`, in words. `added` is what an edit newly asks of it.

    A finding that names its items is judged by them, whatever its kind: a step once missed and now
    taken out of order is no worse.
    """
    every = decode_findings(results.findings[index])
    findings = _gating(every)
    for finding in findings:  # the two runs may have known different secrets
        finding.hits = as_written_before(finding.hits, known.hits.get(finding.policy, ()))
    if every and not findings and known.kinds:
        return f"it had {listed(known.kinds)}, and the evidence is now withdrawn"
    if known.unseen and not results.unanswered[index]:
        findings = [finding for finding in findings if finding.hits]
    kinds: set[str] = set()
    missing: set[str] = set()
    hits: set[str] = set()
    judged = []
    objecting = {finding.policy for finding in findings}
    # What a policy missed before it fell silent may now be named by the next: a route that was
    # illegal, and so not the cheapest, is no worse for being legal and still not the cheapest.
    still = {item for finding in findings for item in finding.missing}
    handed_on = {
        item
        for policy, items in known.missing.items()
        if policy not in objecting and still < set(items)
        for item in items
    }
    for finding in findings:
        named, same_kind = {*finding.missing, *finding.hits}, finding.kind in known.kinds
        lost = _beyond(finding.missing, known.missing, finding, known).difference(added, handed_on)
        met = _beyond(finding.hits, known.hits, finding, known).difference(added)
        if known.unseen:
            lost = set()
        if not same_kind and (lost or met or not named or finding.unanswered):
            kinds.add(finding.kind)
        missing, hits = missing | lost, hits | met
        if named.isdisjoint(added):
            judged.append(finding)
    news = [f"now also missing {listed(sorted(missing))}"] if missing else []
    if hits:
        news.append(f"now also has {listed(sorted(hits))}")
    if kinds:
        news.append(f"now also {listed(sorted(kinds))}")
    if not news and len(judged) == len(findings):
        failing = float(results.failing[index])
        if findings and failing > known.failing_share + _ROUNDING:
            news.append(f"fails {failing:.0%} of its repeats, and failed {known.failing_share:.0%}")
    return "; ".join(news or _grown(known, judged)) or None


def _beyond(
    items: Sequence[str],
    listed: Mapping[str, Sequence[str]],
    finding: StoredFinding,
    known: Shortfall,
) -> set[str]:
    if finding.policy in listed or finding.kind not in known.kinds:
        return set(items).difference(listed.get(finding.policy, ()))
    if not known.detailed:
        return set()
    # Another policy gave this kind of finding before, and this one took its place.
    return set(items).difference(*listed.values())


def _grown(known: Shortfall, findings: Sequence[StoredFinding]) -> Iterator[str]:
    amounts = _amounts(findings)
    for kind, parts in amounts.items():
        for part, now in parts.items():
            name = part if part in known.amounts else kind
            was = known.amounts.get(name)
            if was is not None and now > was + _ROUNDING * max(1, abs(was)):
                yield f"{name} grew from {_amount(was)} to {_amount(now)}"
    for kind in sorted({f.kind for f in findings if not f.missing and not f.hits}):
        if kind in known.amounts and kind not in amounts:
            yield f"{kind} was {_amount(known.amounts[kind])}, and no longer has an amount"
    for name, share in _shares(findings).items() if known.shares else ():
        if min(share, 1) > known.shares.get(name, 1) + _ROUNDING:
            before = known.shares[name]
            yield f"{name} is wrong in {share:.0%} of its repeats, and was in {before:.0%}"


def _amount(value: float) -> str:
    return shown_number(int(value) if float(value).is_integer() else value)
