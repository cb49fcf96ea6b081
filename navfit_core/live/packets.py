"""A router's reply, or its failure, as the fields of a packet that the loader will accept."""

import warnings
from typing import Any
from unicodedata import normalize

import msgspec

from navfit_core.base.errors import InputError, Origin, shown_value
from navfit_core.base.secrets import Secrets
from navfit_core.live.router import LiveRouter
from navfit_core.model.calls import TryAgain
from navfit_core.model.source import Source

_MESSAGE_LENGTH = 600
_WORDED = (ValueError, RuntimeError, ConnectionError, InputError, TryAgain)


def packet_of(
    returned: Any, task_id: str, router: LiveRouter, source: Source, secrets: Secrets
) -> dict[str, Any]:
    """Raises ValueError for a reply that cannot be used. `secrets` are hidden in its evidence."""
    reply = router.read(returned)
    try:
        data = msgspec.json.encode(reply)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"the reply is not JSON data: {error}") from None
    if len(data) > router.common.max_output_mb * 2**20:
        raise ValueError(f"the reply is over {router.common.max_output_mb:g} MB (max_output_mb)")
    reply = msgspec.json.decode(data)
    if _deeper(reply, min(source.limits.depth, 200) - 2):
        raise ValueError("the reply is nested too deeply")
    if secrets.may_be_in(data) and (hidden := secrets.hide(reply)) != reply:
        warnings.warn("a reply held a secret, which is recorded as ${NAME}", stacklevel=1)
        reply = hidden
    if isinstance(reply, list):
        reply = router.live.packet(reply)
    if not isinstance(reply, dict):
        raise ValueError(f"expected a list or a packet's fields, found {shown_value(reply)}")
    claimed = reply.get("task_id")
    if claimed not in (None, "") and normalize("NFC", str(claimed)).strip() != task_id:
        raise ValueError(f"the reply is for another task: its task_id is {claimed!r}")
    packet = {key: value for key, value in reply.items() if key not in ("task_id", "wall_ms")}
    if packet.get("error"):
        if not any(value for key, value in packet.items() if key not in ("error", "meta")):
            raise ValueError(str(packet["error"]))
        packet["error"] = router.secrets.hide(packet["error"])
    try:
        source.packet(packet, Origin(""))
    except InputError as error:
        raise ValueError(f"the reply is not a packet: {'; '.join(error.problems[:3])}") from None
    return packet


def _deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth <= 0 or any(_deeper(item, depth - 1) for item in items)


def message_of(error: BaseException, router: LiveRouter) -> str:
    """One short line. Secrets are hidden first, since the end of one would not be recognised."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    worded = type(error) in _WORDED and error.args
    text = router.secrets.hide(str(error) if worded else f"{type(error).__name__}: {error}")
    line = " ".join(text.split()).encode(errors="backslashreplace").decode()
    half = _MESSAGE_LENGTH // 2
    return line if len(line) <= _MESSAGE_LENGTH else f"{line[:half]} … {line[-half:]}"
