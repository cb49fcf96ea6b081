"""Values out of a log that no schema binds. One of the wrong type counts as absent."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any
from unicodedata import normalize

import attrs

from navfit_core.kit import Count, NonNegative, reader_for
from navfit_plugins.route.transcripts.model import JsonObject

_read_count, _read_amount, _read_int = map(reader_for, (Count, NonNegative, int))


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def parsed(value: Any) -> Any:
    """Producers often write JSON inside a string. Any other text stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def json_object(value: Any) -> JsonObject | None:
    value = parsed(value)
    return value if isinstance(value, dict) else None


def text(value: Any) -> str:
    """A string, or the text of a list of content blocks, in NFC as tasks are."""
    if isinstance(value, list):
        parts = (part if isinstance(part, str) else at(part, "text") for part in value)
        value = "\n".join(part for part in parts if isinstance(part, str))
    if not isinstance(value, str):
        return ""
    # Agents cut long output by UTF-16 units, which can leave half a surrogate pair.
    return value if value.isascii() else normalize("NFC", value.encode(errors="replace").decode())


def answer(value: Any) -> str:
    """A tool's result as text. What MCP gives as data, or as a link, follows in lines of JSON."""
    if not isinstance(value, dict):
        value = {"content": value}
    data = [value.get(name) for name in ("structuredContent", "structured_content")]
    if "content" not in value:
        data = [value]
    for block in objects(value.get("content")):
        if uri := block.get("uri") or at(block, "resource", "uri"):
            data.append({"uri": uri})
    lines = [text(value.get("content")), *map(_as_json, filter(None, data))]
    return "\n".join(filter(None, lines))


def _as_json(value: Any) -> str:
    try:
        return json.dumps(value, default=str)
    except RecursionError:
        return ""


def key(value: Any) -> str:
    """An id as text, or nothing."""
    if type(value) is float and value.is_integer():
        value = int(value)
    return str(value) if type(value) is int else text(value)


def flag(value: Any) -> bool:
    return value is True or (isinstance(value, str) and value.lower() == "true")


def integer(value: Any) -> int | None:
    try:
        return int(_read_int(value, None))
    except ValueError:
        return None


def count(value: Any) -> int | None:
    try:
        number = int(_read_count(value, None))
    except ValueError:
        return None
    return number if number < 2**63 else None


def amount(value: Any, scale: float = 1) -> float | None:
    try:
        number = float(_read_amount(value, None))
    except ValueError:
        return None
    return number * scale if number < 2**63 else None


def total(values: Iterable[int | None]) -> int | None:
    """Unavailable if any part is, or if there is none."""
    parts = list(values)
    return sum(filter(None, parts)) if parts and None not in parts else None


def instant(value: Any) -> float | None:
    """Milliseconds, from an ISO 8601 time or from Unix seconds."""
    if (seconds := amount(value, 1000)) is not None or not isinstance(value, str):
        return seconds
    try:
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000
    except (ValueError, OverflowError):
        return None


def elapsed(timestamps: Iterable[Any]) -> float | None:
    """Milliseconds from the earliest to the latest."""
    known = [moment for moment in map(instant, timestamps) if moment is not None]
    return max(known) - min(known) if len(known) > 1 else None


@attrs.define
class Meter:
    """Running token totals. One request without a count makes the total unavailable."""

    _input: int | None = 0
    _output: int | None = 0
    _seen: set[object] = attrs.Factory(set)

    def add(self, input_tokens: Any, output_tokens: Any, request: str = "") -> None:
        """A request that has an id is counted once."""
        if request not in self._seen:
            self._seen.add(request or object())
            self._input = total([self._input, count(input_tokens)])
            self._output = total([self._output, count(output_tokens)])

    @property
    def input(self) -> int | None:
        return self._input or None

    @property
    def output(self) -> int | None:
        return self._output or None
