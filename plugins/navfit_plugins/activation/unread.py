"""The parts of a packet that no rule reads. Left unseen, they would pass for an abstention."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import attrs

from navfit_core.kit import Origin, keys_of
from navfit_plugins.activation.model import ActivationPacket
from navfit_plugins.activation.settings import ActivationSettings

# What Exomem's packets hold beside the context, and what a recorder adds.
_PACKET_KEYS = frozenset("recent_context roles generation continuity case_id task_id meta".split())
_ITEM_KEYS = frozenset("id path kind role reason lifecycle evidence origin projects meta".split())
_STATUSES = frozenset("resolved partial unresolved retrieval_carried retrieval_named".split())
_LISTS = ("anchors", "units", "pointers", "current_state")


def refuse_unread(
    packet: ActivationPacket, case_id: str, settings: ActivationSettings, origin: Origin
) -> None:
    for path, meant in _doubtful_keys(packet):
        if path not in settings.not_injected:
            rename = f"rename it to `{meant}`" if meant else "move what is injected to a field"
            raise origin.error(
                f"the packet of {case_id!r} has `{path}`, which no rule reads; {rename}, "
                f"or, if it is not injected, add {path!r} to the suite's `not_injected`"
            )
    for anchor in packet.anchors:
        if anchor.status not in _STATUSES and anchor.status not in settings.other_statuses:
            raise origin.error(
                f"the packet of {case_id!r} has the anchor status {anchor.status!r}, which no rule "
                "reads; write 'resolved' or 'partial', or, if it activates nothing, "
                "add it to the suite's `other_statuses`"
            )


def _doubtful_keys(packet: ActivationPacket) -> Iterator[tuple[str, str | None]]:
    """The path of each key that may hold context or a failure, with the field that it is close to.

    A number or a flag can hold no context, unless its name is a slip or it is all that there is.
    """
    parts: list[tuple[str, Any, frozenset[str]]] = [("", packet, _PACKET_KEYS)]
    parts += [(f"{name}.", item, _ITEM_KEYS) for name in _LISTS for item in getattr(packet, name)]
    alone = bool(packet.other_keys) and attrs.evolve(packet, other_keys={}) == ActivationPacket()
    for prefix, part, harmless in parts:
        for key, value in part.other_keys.items():
            if key in harmless or value is None:
                continue
            kind: type = type(part)
            meant = _close_field(str(key), kind)
            if meant or alone or _holds_text(value):
                yield f"{prefix}{key}", meant


@lru_cache(maxsize=256)
def _close_field(key: str, kind: type) -> str | None:
    fields = keys_of(kind).keys() - {"other_keys"}
    return next(iter(get_close_matches(key.lower(), sorted(fields), 1, 0.8)), None)


def _holds_text(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_text, value.values()))
    if isinstance(value, list | tuple):
        return any(map(_holds_text, value))
    return isinstance(value, str) and bool(value.strip())
