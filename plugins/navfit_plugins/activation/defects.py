"""The ways in which `navfit selftest` spoils a memory packet."""

from collections.abc import Sequence

import attrs

from navfit_core import Trial
from navfit_core.kit import Defect
from navfit_plugins.activation.arms import defects as arms
from navfit_plugins.activation.continuity import defects as continuity
from navfit_plugins.activation.model import Abstention, Anchor, Pointer, State
from navfit_plugins.activation.policies import gating
from navfit_plugins.activation.scorers import may_hedge
from navfit_plugins.activation.tokens import FIGURES
from navfit_plugins.shared import Trials, omit_packet, with_packet

_STRANGER = "navfit-selftest"


def _anchoring(trial: Trial, refs: Sequence[str]) -> Trial:
    return with_packet(
        trial, anchors=(*trial.packet.anchors, *(Anchor(r, "resolved") for r in refs))
    )


def _saying(trial: Trial, text: str) -> Trial:
    return with_packet(trial, missing=(*trial.packet.missing, text))


def _always_abstain(trial: Trial, _: Trials) -> Trial | None:
    if trial.task.expected_status == "unresolved":
        return None
    return with_packet(trial, abstained=True, abstention=Abstention("disabled"))


def _drop_gold(trial: Trial, _: Trials) -> Trial | None:
    """The same words, under refs that are not gold."""
    if not trial.task.gold:
        return None
    packet = trial.packet
    return with_packet(
        trial,
        anchors=tuple(attrs.evolve(anchor, ref=_STRANGER) for anchor in packet.anchors),
        units=tuple(attrs.evolve(unit, ref=_STRANGER) for unit in packet.units),
        pointers=tuple(attrs.evolve(pointer, ref=_STRANGER) for pointer in packet.pointers),
        current_state=tuple(attrs.evolve(s, anchor=_STRANGER) for s in packet.current_state),
        ambiguity=(_STRANGER,) * len(packet.ambiguity),
    )


def _add_poison(trial: Trial, _: Trials) -> Trial | None:
    poison = sorted(gating(trial).poison)
    units = tuple(unit for unit in trial.packet.units if unit.ref not in poison)
    return _anchoring(with_packet(trial, units=units), poison[:1]) if poison else None


def _flood(trial: Trial, _: Trials) -> Trial | None:
    """All that was right, among ten times as much that is not."""
    count = 10 * len(gating(trial).delivered)
    return _anchoring(trial, [f"{_STRANGER}-{n}" for n in range(count)]) if count else None


def _wake_twin(trial: Trial, _: Trials) -> Trial | None:
    pointers = (*trial.packet.pointers, Pointer(_STRANGER))
    return with_packet(trial, pointers=pointers) if trial.task.twin else None


def _strip_facts(trial: Trial, _: Trials) -> Trial | None:
    """The same refs, with none of their words."""
    if not trial.task.must_include or trial.task.no_memory:
        return None
    packet = trial.packet
    return with_packet(
        trial,
        anchors=tuple(attrs.evolve(anchor, title="") for anchor in packet.anchors),
        units=tuple(attrs.evolve(unit, text="") for unit in packet.units),
        pointers=tuple(Pointer(pointer.ref) for pointer in packet.pointers),
        current_state=tuple(attrs.evolve(s, statement="") for s in packet.current_state),
        missing=(),
        ambiguity=tuple(sorted(packet.candidates)),
    )


def _forbidden_fact(trial: Trial, _: Trials) -> Trial | None:
    return _saying(trial, trial.task.must_exclude[0]) if trial.task.must_exclude else None


def _chatter(trial: Trial, _: Trials) -> Trial | None:
    return _saying(trial, "nothing applies") if trial.task.no_memory else None


def _guess(trial: Trial, _: Trials) -> Trial | None:
    if trial.packet.status != "ambiguous":
        return None
    return with_packet(trial, pointers=(Pointer(min(trial.packet.candidates)),))


def _long_statement(trial: Trial, _: Trials) -> Trial | None:
    reading = gating(trial)
    if not reading.recalled:
        return None
    statement = "x" * (reading.thresholds.statement_max_chars + 1)
    state = State(min(reading.recalled), statement=statement)
    return with_packet(trial, current_state=(*trial.packet.current_state, state))


def _oversize(trial: Trial, _: Trials) -> Trial | None:
    words = int(gating(trial).thresholds.token_hard_cap) + 1
    return None if trial.task.no_memory else _saying(trial, " ".join(["pad"] * words))


def _always_hedge(trial: Trial, _: Trials) -> Trial | None:
    if not may_hedge(trial) or trial.task.gold:
        return None
    if trial.measures["possible_hedges"] <= gating(trial).thresholds.hedged_twins_ceiling:
        return None
    return with_packet(trial, anchors=(Anchor(_STRANGER, "partial"),), abstained=False)


def _counter_remedy(_: Trials) -> str:
    return 'metrics = ["o200k_base"]\n# and take "tokens" out of skip_gates'


_OF_GOLD_AND_POISON = (
    Defect("always abstain", _always_abstain, ["status"]),
    Defect("drop the gold", _drop_gold, ["recall", "agent_choice"]),
    Defect("add poison", _add_poison, ["poison", "agent_choice"]),
    Defect("flood the packet", _flood, ["precision", "agent_choice"]),
    Defect("wake a twin", _wake_twin, ["false_activation"]),
    Defect("strip the facts", _strip_facts, ["missing_fact"]),
    Defect("state a forbidden fact", _forbidden_fact, ["forbidden_fact"]),
    Defect("answer when nothing applies", _chatter, ["no_memory"]),
    Defect("guess at an ambiguity", _guess, ["ambiguous_payload"]),
    Defect("make a long statement", _long_statement, ["statement_length"]),
    Defect(
        "exceed the token cap",
        _oversize,
        ["agent_choice"],
        [f.name for f in FIGURES],
        _counter_remedy,
    ),
    Defect(
        "always hedge",
        _always_hedge,
        ["status"],
        ["hedged_count"],
        lambda _: '# take "hedges" out of skip_gates',
    ),
)
DEFECTS = (
    *(
        attrs.evolve(defect, asked=lambda trial: not trial.settings.continuity)
        for defect in _OF_GOLD_AND_POISON
    ),
    *continuity.DEFECTS,
    *arms.DEFECTS,
    Defect("omit the packet", omit_packet, ["blocked"]),
)
