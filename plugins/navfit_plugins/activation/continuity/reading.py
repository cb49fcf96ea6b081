"""What a packet comes to for its continuity case. It decides nothing."""

from collections.abc import Mapping
from typing import Any

import attrs

from navfit_core import Batch, Trial
from navfit_core.kit import Origin, structure
from navfit_plugins.activation.continuity.model import (
    Case,
    Context,
    ContinuityTask,
    Grounds,
    Recent,
)
from navfit_plugins.activation.model import ActivationPacket, Unit
from navfit_plugins.activation.unread import refuse_unread

_NOWHERE = Origin("")


@attrs.frozen(kw_only=True)
class Reading:
    case: Case
    pages: Mapping[str, str]
    """The page of each key that the case names."""
    status: str
    served: frozenset[str]
    on_recency: frozenset[str]
    """The pages of the resolved anchors that have `recency` in their evidence."""
    carried_by: str | None
    recent: tuple[Recent, ...]

    @property
    def unresolved(self) -> list[str]:
        """The referents that were not resolved on recency, by key."""
        return [key for key in self.case.referents if self.pages[key] not in self.on_recency]

    @property
    def strays(self) -> list[str]:
        """The pages that were served besides the referents."""
        return sorted(self.served - {self.pages[key] for key in self.case.referents})

    def canonical(self, entry: Recent) -> Recent:
        """An entry of the case, as `recent` would have it."""
        return Recent(self.pages[entry.page], entry.why)


def read(task: ContinuityTask, packet: ActivationPacket) -> Reading:
    case, corpus, parents = task.case, task.corpus, task.corpus.unit_parents or {}

    def page(ref: str) -> str:
        stem = ref.partition("#")[0]
        return parents.get(stem, stem)

    entries = filter(None, (case.recent_lead, *case.recent_includes))
    keys = (*case.referents, *case.must_not_resolve, *(entry.page for entry in entries))
    pages = {key: page(corpus.ref(key)) for key in keys}

    def page_of_unit(unit: Unit) -> str:
        own, path = page(unit.ref), unit.provenance.get("path")
        known = own in corpus.known_refs or own in pages.values()
        return page(path) if isinstance(path, str) and path and not known else own

    refs = [
        *packet.anchored(),
        *packet.candidates,
        *(pointer.ref for pointer in packet.pointers),
        *(state.anchor for state in packet.current_state),
    ]
    served = frozenset([*map(page, refs), *map(page_of_unit, packet.units)])
    context = structure(packet.other_keys, Context, _NOWHERE)
    if packet.abstained:
        status = packet.abstention.reason or "unresolved"
    else:
        status = "resolved" if served or context != Context() else "empty"
    return Reading(
        case=case,
        pages=pages,
        status=status,
        served=served,
        on_recency=frozenset(
            page(anchor.ref)
            for anchor in packet.anchors
            if anchor.status == "resolved"
            and "recency" in structure(anchor.other_keys, Grounds, _NOWHERE).evidence
        ),
        carried_by=context.generation.carried_by,
        recent=tuple(Recent(page(entry.path), entry.why) for entry in context.recent_context),
    )


def score(batch: Batch) -> dict[str, list[Any]]:
    readings = [_reading(trial, batch) for trial in batch.trials]
    return {
        "referent_hits": [r and len(r.case.referents) - len(r.unresolved) for r in readings],
        "referent_total": [r and len(r.case.referents) for r in readings],
        "stray_pages": [r and len(r.strays) for r in readings],
        "continuity": readings,
    }


def _reading(trial: Trial, batch: Batch) -> Reading | None:
    origin = trial.origin or _NOWHERE
    if not isinstance(trial.task, ContinuityTask):
        raise origin.error("`continuity` is only for a suite with files of `tasks` and `packets`")
    if trial.packet is None:
        return None
    refuse_unread(trial.packet, trial.task.task_id, batch.settings, origin)
    return read(trial.task, trial.packet)
