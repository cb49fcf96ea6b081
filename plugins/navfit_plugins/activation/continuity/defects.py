"""The ways in which `navfit selftest` spoils the first packet of a new conversation."""

from collections.abc import Callable
from typing import Any

import attrs

from navfit_core import Trial
from navfit_core.kit import Defect
from navfit_plugins.activation.model import Abstention, Pointer
from navfit_plugins.shared import Trials, with_packet

_STRANGER = "navfit-selftest"


def _with_keys(trial: Trial, **keys: Any) -> Trial:
    return with_packet(trial, other_keys=trial.packet.other_keys | keys)


def _serving(trial: Trial, ref: str) -> Trial:
    return with_packet(trial, pointers=(*trial.packet.pointers, Pointer(ref)))


def _switch_off(trial: Trial, _: Trials) -> Trial:
    return with_packet(trial, abstained=True, abstention=Abstention(_STRANGER))


def _drop_recency(trial: Trial, _: Trials) -> Trial | None:
    anchors = tuple(attrs.evolve(anchor, other_keys={}) for anchor in trial.packet.anchors)
    return with_packet(trial, anchors=anchors) if trial.task.case.referents else None


def _cross_threads(trial: Trial, _: Trials) -> Trial | None:
    keys = trial.task.case.must_not_resolve
    return _serving(trial, trial.task.corpus.ref(keys[0])) if keys else None


def _bury_lead(trial: Trial, _: Trials) -> Trial | None:
    if trial.task.case.recent_lead is None:
        return None
    entries = [{"path": _STRANGER}, *trial.packet.other_keys["recent_context"]]
    return _with_keys(trial, recent_context=entries)


def _forget(trial: Trial, _: Trials) -> Trial | None:
    return _with_keys(trial, recent_context=[]) if trial.task.case.recent_includes else None


def _defect(name: str, spoil: Callable[[Trial, Trials], Trial | None], kind: str) -> Defect:
    return Defect(name, spoil, [kind], asked=lambda trial: trial.settings.continuity)


DEFECTS = (
    _defect("abstain for another reason", _switch_off, "status"),
    _defect("resolve without recency", _drop_recency, "referents"),
    _defect("serve another page", lambda trial, _: _serving(trial, _STRANGER), "served_subset"),
    _defect("serve another thread", _cross_threads, "must_not_resolve"),
    _defect(
        "carry it another way",
        lambda trial, _: _with_keys(trial, generation={"carried_by": _STRANGER}),
        "carried_by",
    ),
    _defect("bury the latest work", _bury_lead, "recent_lead"),
    _defect("forget the recent work", _forget, "recent_includes"),
)
