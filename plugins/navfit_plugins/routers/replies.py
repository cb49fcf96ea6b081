"""What a router sent, as data. Rubbish raises ValueError.

A message quotes a reply whole: the core shortens it, once it has hidden the secrets.
"""

import json
import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

from navfit_core.kit import sniff_encoding

Ask = Callable[[dict[str, Any]], Awaitable[Any]]
Started = AbstractAsyncContextManager[Ask]

# A bracket alone does not show JSON, since `[id].tsx` is a file's name.
_SURELY_JSON = re.compile(r'[\[{][\s\[{]*("|$|[\]}]$)')
_NUMBERS = re.compile(r"\[[-\d.,\s\[\]]+\]")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_LOG_LINE = re.compile(
    r"\[?(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)(\]? |:)|\[?(Warning|Error|warning|error): "
    r"|\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d\S* "
)
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


class Json(bytes):
    """A reply that must be JSON or JSON Lines. Plain bytes may also be lines of text."""


def flooded(most_mb: float) -> str:
    return f"the reply is over {most_mb:g} MB (max_output_mb)"


def text_of(data: bytes) -> str:
    try:
        return data.decode(sniff_encoding(data[:4]))
    except UnicodeDecodeError:
        raise ValueError("the reply is not UTF-8 text") from None


def whole_characters(encoded: bytes) -> bytes:
    """JSON with U+FFFD for each half of a character, as JavaScript leaves where it cuts text."""
    return _ESCAPE.sub(lambda hit: rb"\ufffd" if hit[1] else hit[0], encoded)


def json_of(text: str) -> Any:
    """JSON, or JSON Lines as a list. Python's NaN and Infinity are null."""
    try:
        return _loads(text)
    except (ValueError, RecursionError):
        lines = _lines(text)
    try:
        if lines and all(line.startswith(("{", '"')) for line in lines):
            return [_loads(line) for line in lines]
    except (ValueError, RecursionError):
        pass
    raise ValueError(f"the reply is not valid JSON: {text}")


def _loads(text: str) -> Any:
    return json.loads(whole_characters(text.encode()), parse_constant=lambda _: None)


def _lines(text: str) -> list[str]:
    return [line for each in re.split("[\r\n]", text) if (line := each.strip())]


def parsed(text: str) -> Any:
    """JSON where the text is that, or else its lines."""
    text = text.strip()
    if text.startswith(("[", "{")):
        try:
            return json_of(text)
        except ValueError:
            if _SURELY_JSON.match(text):
                raise
    if control := _CONTROL.search(text):
        raise ValueError(f"the reply holds the control character {control[0]!r}; print plain lines")
    lines = _lines(text)
    numbers_count = sum(bool(_NUMBERS.fullmatch(line)) for line in lines)
    mixed = any(map(_SURELY_JSON.match, lines)) or 0 < numbers_count < len(lines)
    if mixed or any(map(_LOG_LINE.match, lines)):
        remedy = "print logs to standard error, or pick the ids with `pattern`"
        raise ValueError(f"the reply has lines that are not ids ({remedy}): {text}")
    return lines
