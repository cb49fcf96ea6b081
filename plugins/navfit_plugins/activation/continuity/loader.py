"""Continuity cases, with their packets."""

from collections.abc import Iterator
from typing import Any

import attrs

from navfit_core import Batch, Trial
from navfit_core.kit import Notes, Origin, Source, structure
from navfit_plugins.activation.continuity.model import Case, Context, ContinuityTask, Grounds
from navfit_plugins.activation.loader import TABLE, check_sides, read_cases, read_file, read_packets
from navfit_plugins.activation.model import Corpus
from navfit_plugins.activation.settings import ActivationSettings

_APPLYING = "continuity key_to_ref unit_parents not_injected other_statuses skip_gates".split()


def load(source: Source) -> Iterator[Batch]:
    check_sides(source)
    settings: ActivationSettings = source.settings
    if not settings.continuity:
        raise source.origin.error("needs `continuity = true` beside it; add that", "loader")
    for key, default in attrs.asdict(ActivationSettings(), recurse=False).items():
        if key not in _APPLYING and getattr(settings, key) != default:
            raise source.origin.error("does not apply to a continuity suite; remove it", key)
    corpus = Corpus(
        key_to_ref=read_file(settings.key_to_ref, TABLE, source)[0] or {},
        unit_parents=read_file(settings.unit_parents, TABLE, source)[0],
    )
    cases, notes = read_cases(source, Case), Notes(details={"continuity": True})

    def packet_of(data: Any, origin: Origin) -> Any:
        packet = source.packet(data, origin)
        structure(packet.other_keys, Context, origin)
        for index, anchor in enumerate(packet.anchors):
            structure(anchor.other_keys, Grounds, origin, "anchors", index)
        return packet

    packets = read_packets(cases, packet_of, source, notes)
    trials = []
    for case_id, (case, origin) in cases.items():
        task = ContinuityTask(task_id=case_id, turn=case.turn, case=case, corpus=corpus)
        trials += [Trial(task, packet, origin) for packet in packets[case_id]]
    yield Batch(trials, notes=notes)
