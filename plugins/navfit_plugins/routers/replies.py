"""What a router sent, as a list or a table. Rubbish raises ValueError.

A message quotes a reply whole: the core shortens it, once it has hidden the secrets.
"""

import re
import warnings
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

import msgspec

from navfit_core.kit import sniff_encoding
from navfit_plugins.inputs import pick

Ask = Callable[[dict[str, Any]], Awaitable[Any]]
Started = AbstractAsyncContextManager[Ask]
Fields = Mapping[str, str] | None

# A bracket alone does not show JSON, since `[id].tsx` is a file's name.
_SURELY_JSON = re.compile(r'[\[{][\s\[{]*("|$)')
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def flooded(most_mb: float) -> str:
    return f"the reply is over {most_mb:g} MB (max_output_mb)"


def text_of(data: bytes) -> str:
    try:
        return data.decode(sniff_encoding(data[:4]))
    except UnicodeDecodeError:
        raise ValueError("the reply is not UTF-8 text") from None


def json_of(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        raise ValueError(f"the reply is not valid JSON: {text}") from None


def parsed(text: str, fields: Fields) -> Any:
    """JSON where the text is that, or else its lines. With `fields`, JSON or JSON Lines."""
    text = text.strip()
    lines = [line for each in re.split("[\r\n]", text) if (line := each.strip())]
    if text.startswith(("[", "{")) or (fields and text):
        try:
            return json_of(text)
        except ValueError:
            if fields and all(line.startswith("{") and line.endswith("}") for line in lines):
                return [json_of(line) for line in lines]
            if fields or _SURELY_JSON.match(text):
                raise
    if control := _CONTROL.search(text):
        raise ValueError(f"the reply holds the control character {control[0]!r}; print plain lines")
    return lines


def mapped(reply: Any, fields: Fields) -> Any:
    """The packet that `fields` picks from a reply in someone else's names."""
    if not fields or reply == []:
        return reply
    packet = {name: pick(reply, source) for name, source in fields.items()}
    absent = [s for name, s in fields.items() if packet[name] is None and not _is_null(reply, s)]
    if len(absent) == len(fields):
        raise ValueError(f"the reply has no {absent[0]!r}: {msgspec.json.encode(reply).decode()}")
    for source in absent:
        warnings.warn(f"a reply had no {source!r}, which the router's `fields` names", stacklevel=1)
    return {name: value for name, value in packet.items() if value is not None}


def _is_null(reply: Any, source: str) -> bool:
    """Many servers write null for an empty list."""
    step, _, rest = source.partition(".")
    if not isinstance(reply, dict) or step not in reply:
        return False
    return reply[step] is None or _is_null(reply[step], rest)
