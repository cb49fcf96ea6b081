"""What a packet comes to for its fixture, under one column's amendments. It decides nothing."""

from collections.abc import Collection, Mapping

import attrs

from navfit_plugins.activation.model import (
    ActivationPacket,
    ActivationTask,
    Corpus,
    Projection,
    Status,
    Unit,
)
from navfit_plugins.activation.settings import Thresholds

Refs = frozenset[str]


@attrs.frozen(kw_only=True)
class Reading:
    task: ActivationTask
    packet: ActivationPacket
    thresholds: Thresholds
    amendments: Collection[str]
    gold: Refs
    poison: Refs
    mentioned: Refs
    recalled: Refs
    poison_hits: Refs
    delivered: Refs
    """What precision is taken over."""
    noise: Refs
    """The delivered refs that nothing called for."""
    woken: Refs
    """What a twin activated outside its gold."""
    invalid_projections: Refs
    hedged: bool
    carried: bool
    """A gold page came as a `retrieval_carried` anchor, with a fragment."""
    excluded: bool

    @property
    def status(self) -> Status:
        return self.packet.status

    @property
    def recall(self) -> float | None:
        return len(self.recalled) / len(self.gold) if self.gold else None

    @property
    def precision(self) -> float | None:
        count = len(self.delivered)
        return (count - len(self.noise)) / count if count else None


def read(
    task: ActivationTask,
    packet: ActivationPacket,
    thresholds: Thresholds,
    amendments: Collection[str] = (),
    invalid_twins: Collection[str] = (),
) -> Reading:
    corpus, twin = task.corpus, task.twin
    gold, poison = (frozenset(map(corpus.ref, keys)) for keys in (task.gold, task.poison))
    anchors, resolved, candidates = (
        packet.anchored(),
        packet.anchored("resolved"),
        packet.candidates,
    )
    units = frozenset(unit.ref for unit in packet.units)
    pointers = frozenset(pointer.ref for pointer in packet.pointers)
    states = frozenset(state.anchor for state in packet.current_state)
    payload = units | pointers | candidates | states
    mentioned = anchors | payload

    projections = corpus.projections or ()
    valid = [projection for projection in projections if _is_valid(projection, packet)]
    wanted = gold | {each.projection_ref for each in valid if each.anchor_ref in gold}
    retired = _retired(packet, gold | poison, corpus)
    retired -= {each.projection_ref for each in projections}

    # Each of these maps a fragment to the page that it counts as.
    fragments = _fragments(units, corpus.unit_parents or {})
    as_page = {f: p for f, p in fragments.items() if "unit_page" in amendments and f not in retired}
    carrying = "carried_gold" in amendments and not twin
    carried = {f: page for f, page in fragments.items() if carrying and page in gold}
    in_precision = as_page | carried
    in_recall = fragments if "unit_parent_recall" in amendments else in_precision

    def counted(pages: Mapping[str, str]) -> Refs:
        return frozenset(unit if unit in gold else pages.get(unit, unit) for unit in units)

    stated = states if corpus.projections is None else {each.anchor_ref for each in valid}
    reached = anchors | units | pointers | candidates | stated | set(in_recall.values())
    delivered = resolved | counted(in_precision) | pointers
    if "ambiguity_precision" in amendments and not twin:
        delivered |= candidates
    delivered -= retired

    projected = {each.anchor_ref for each in projections if each.projection_ref in mentioned}
    poison_hits = poison & (((mentioned | set(as_page.values())) - retired) | projected)
    if "hedged_poison" in amendments and twin and gold & packet.anchored("partial"):
        firm = {anchor.ref for anchor in packet.anchors if anchor.status != "partial"}
        poison_hits &= firm | payload | projected | set(as_page.values())

    may_hedge = twin and task.expected_status == "unresolved" and not payload
    hedged = may_hedge and packet.status == "partial"
    all_partial = {anchor.status for anchor in packet.anchors} == {"partial"}
    if "partial_abstain_hedge" in amendments and may_hedge and packet.abstained and all_partial:
        hedged, poison_hits = True, frozenset()

    activated = resolved | counted(as_page) | pointers | states | candidates
    excluded = "invalid_twin" in amendments and task.task_id in invalid_twins
    return Reading(
        task=task,
        packet=packet,
        thresholds=thresholds,
        amendments=amendments,
        gold=gold,
        poison=poison,
        mentioned=mentioned,
        recalled=gold & reached,
        poison_hits=poison_hits,
        delivered=delivered,
        noise=delivered - wanted,
        woken=activated - wanted if twin else frozenset(),
        invalid_projections=units & {p.projection_ref for p in projections if p not in valid},
        hedged=hedged and not excluded,
        carried=not packet.anchored("retrieval_carried").isdisjoint(carried.values()),
        excluded=excluded,
    )


def page_of(ref: str, parents: Mapping[str, str]) -> str | None:
    """The page of a fragment, `<page>#unit-…`."""
    page, mark, _ = ref.rpartition("#unit-")
    return parents.get(page) if mark else None


def _fragments(units: Refs, parents: Mapping[str, str]) -> dict[str, str]:
    return {unit: page for unit in units if (page := page_of(unit, parents))}


def _retired(packet: ActivationPacket, labelled: Refs, corpus: Corpus) -> Refs:
    """Units shown only as history: superseded, by a line of successors that ends at a real page.

    The packet's own word makes no page real: the fixture or the corpus's tables must know it.
    """
    earlier: dict[str, list[str]] = {}
    for unit in packet.units:
        for successor in _successors(unit):
            earlier.setdefault(successor, []).append(unit.ref)
    if not earlier:
        return frozenset()
    superseded = {ref for refs in earlier.values() for ref in refs}
    ends = [
        ref
        for ref in earlier.keys() - superseded
        for page in {ref, ref.partition("#unit-")[0]}
        if page in labelled or page in corpus.known_refs
    ]
    retired: set[str] = set()
    while ends:
        found = earlier.pop(ends.pop(), [])
        retired.update(found)
        ends += found
    current = {unit.ref for unit in packet.units if not _successors(unit)}
    current |= packet.anchored("resolved") | {state.anchor for state in packet.current_state}
    return frozenset(retired - current)


def _successors(unit: Unit) -> list[str]:
    named = unit.provenance.get("superseded_by") if unit.lifecycle == "superseded" else None
    return [ref for ref in (named if isinstance(named, list) else [named]) if isinstance(ref, str)]


def _is_valid(projection: Projection, packet: ActivationPacket) -> bool:
    """Whether the packet states it twice, as a state entry and as a unit, just as it was frozen."""
    as_of = projection.as_of or ""
    frozen = (projection.anchor_ref, projection.source_kind, as_of, projection.statement)
    return any(
        (state.anchor, state.source, state.as_of, state.statement) == frozen
        for state in packet.current_state
    ) and any(
        (unit.ref, unit.lifecycle, unit.role, unit.updated)
        == (projection.projection_ref, "active", "current_state", as_of)
        and (
            unit.provenance.get("anchor"),
            unit.provenance.get("source"),
            unit.provenance.get("as_of") or "",
            unit.text,
        )
        == frozen
        for unit in packet.units
    )
