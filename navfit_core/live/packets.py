"""A router's reply, or its failure, as the fields of a packet that the loader will accept."""

import warnings
from typing import Any

import msgspec

from navfit_core.base.errors import InputError, Origin, shown_value
from navfit_core.live.router import LiveRouter
from navfit_core.model.source import Source

_MESSAGE_LENGTH = 600


def packet_of(reply: Any, router: LiveRouter, source: Source) -> dict[str, Any]:
    """Raises ValueError, with no secret in it, for a reply that cannot be used."""
    try:
        data = msgspec.json.encode(reply)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"the reply is not JSON data: {error}") from None
    # Escaping to ASCII can treble a row, which must stay within the loader's limit.
    most_mb = min(router.common.max_output_mb, source.limits.record_mb / 4)
    if len(data) > most_mb * 2**20:
        raise ValueError(f"the reply is over {most_mb:g} MB (max_output_mb)")
    plain = msgspec.json.decode(data)
    if _deeper(plain, min(source.limits.depth, 200) - 2):
        raise ValueError("the reply is nested too deeply")
    reply = router.secrets.hide(plain)
    if reply != plain:
        warnings.warn(
            "a reply held a value from the environment, which is recorded and scored as ${NAME}",
            stacklevel=1,
        )
    if isinstance(reply, list):
        reply = router.live.packet(reply)
    if not isinstance(reply, dict):
        raise ValueError(f"expected a list or a packet's table, found {shown_value(reply)}")
    packet = {key: value for key, value in reply.items() if key not in ("task_id", "wall_ms")}
    try:
        source.packet(packet, Origin(""))
    except InputError as error:
        raise ValueError(f"the reply is not a packet: {'; '.join(error.faults[:3])}") from None
    return packet


def _deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth <= 0 or any(_deeper(item, depth - 1) for item in items)


def message_of(error: BaseException, router: LiveRouter) -> str:
    """One short line. Secrets are hidden first, since half of one would not be recognised."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    worded = type(error) in (ValueError, RuntimeError, ConnectionError, InputError) and error.args
    text = router.secrets.hide(str(error) if worded else f"{type(error).__name__}: {error}")
    line = " ".join(text.split()).encode(errors="backslashreplace").decode()
    half = _MESSAGE_LENGTH // 2
    return line if len(line) <= _MESSAGE_LENGTH else f"{line[:half]} … {line[-half:]}"
