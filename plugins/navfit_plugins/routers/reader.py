"""From what a built-in router received to a packet, by `fields`, `pattern` or its shape."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import attrs
import msgspec

from navfit_core.kit import Notes, Source, choices, keys_of
from navfit_plugins.inputs import (
    ID_KEYS,
    UnnamedHits,
    naming_advice,
    packet_mapper,
    pick,
    scored_ids,
    unpaired,
)
from navfit_plugins.routers.replies import Json, json_of, parsed, text_of

_ALWAYS_READ = ("error", "timed_out", "task_id")
"""A reply that says it failed, or is for another task, must not pass for want of a mapping."""
_SURELY_DISTANCES = 8
"""So many numbers are in rising order by chance once in 40,320 replies."""


@attrs.frozen
class Blocks:
    """A reply in several parts, as an MCP tool gives it."""

    texts: list[str]
    data: Any = None
    links: list[str] = attrs.Factory(list)


def reader(
    source: Source, *, fields: dict[str, Any] | None = None, pattern: str | None = None
) -> Callable[[Any], Any]:
    if fields and pattern is not None:
        raise source.origin.error("give `fields` for JSON or `pattern` for prose, not both")
    if pattern is not None:
        try:
            compiled = re.compile(pattern, re.MULTILINE)
        except re.error as error:
            raise source.origin.error(f"is not a regular expression: {error}", "pattern") from None
        if compiled.groups > 1:
            remedy = "keep one around the id, and write the others as (?:…)"
            raise source.origin.error(f"has {compiled.groups} groups; {remedy}", "pattern")
        return lambda received: _matched(received, compiled)
    if fields:
        return _Mapping.of(source, dict(_flattened(fields, source))).read
    return lambda received: _by_shape(_data(received, ()), source)


def _data(received: Any, sources: tuple[str, ...]) -> Any:
    """`sources` are the names that `fields` looks for, so with any the reply must be JSON."""

    def from_text(text: str) -> Any:
        return json_of(text) if sources and text.strip() else parsed(text)

    if isinstance(received, Json):
        return json_of(text_of(received))
    if isinstance(received, bytes):
        return from_text(text_of(received))
    data = received.data
    # Servers wrap a value that is not an object, since older protocols allow nothing else.
    named = any(name.partition(".")[0] == "result" for name in sources)
    if isinstance(data, dict) and list(data) == ["result"] and not named:
        data = data["result"]
    if data is not None:
        return from_text(data) if isinstance(data, str) else data
    if received.links and not sources:
        return received.links
    if len(received.texts) > 1 and all(text.lstrip().startswith("{") for text in received.texts):
        return [json_of(text) for text in received.texts]
    return from_text("\n".join(received.texts))


def _matched(received: Any, pattern: re.Pattern[str]) -> Any:
    """Each id once, since prose names a thing as often as it speaks of it."""
    data: Any
    if isinstance(received, Blocks):
        data = [*received.texts, *received.links] or received.data
    else:
        data = json_of(text_of(received)) if isinstance(received, Json) else text_of(received)
    if isinstance(data, dict) and (data.get("error") or data.get("timed_out")):
        return {key: data[key] for key in ("error", "timed_out") if data.get(key)}
    return list(dict.fromkeys(filter(None, pattern.findall("\n".join(_texts_in(data))))))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _by_shape(reply: Any, source: Source) -> Any:
    """Reads hits that come with scores, where the family's packet has a place for those."""
    own = keys_of(source.family.packet)
    if isinstance(reply, list) and len(reply) == 1 and _is_packet(reply[0], own):
        return reply[0]  # one line of JSON Lines
    if "selected_spans" in own and isinstance(reply, list) and reply and all(map(_is_chunk, reply)):
        return {"selected_spans": reply}
    hits = _scored_hits(reply, own) if "scores" in own and reply else None
    if hits is None:
        return reply
    assert source.family.live
    packet = source.family.live.packet([id_ for id_, _ in hits])
    scores = [score for _, score in hits]
    return packet | {"scores": scores} if all(map(_is_number, scores)) else packet


def _is_chunk(hit: Any) -> bool:
    is_placed = isinstance(hit, dict) and ("text" in hit or "start" in hit)
    return is_placed and hit.keys() <= {"doc", "start", "end", "text", "id", "score"}


def _is_packet(value: Any, own: Mapping[str, Any]) -> bool:
    return isinstance(value, dict) and bool(value) and value.keys() <= own.keys()


def _scored_hits(reply: Any, own: Mapping[str, Any]) -> list[tuple[Any, Any]] | None:
    """A list's order stands. Only `{id: score}`, which has none, is ordered by its scores."""
    if isinstance(reply, dict):
        if reply.keys() & own.keys():
            return None
        if not all(map(_is_number, reply.values())):
            is_one_hit = "score" in reply and bool(reply.keys() & ID_KEYS)
            return _scored_hits([reply], own) if is_one_hit else None
        if len(reply) >= _SURELY_DISTANCES and all(a < b for a, b in pairwise(reply.values())):
            raise ValueError("the reply's scores rise, as distances do; return a list, best first")
        return sorted(reply.items(), key=lambda hit: -hit[1])
    return scored_ids(reply, next(iter(own))) if isinstance(reply, list) else None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _flattened(fields: dict[str, Any], source: Source, head: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads `meta.repo = "repo"` as a table in a table."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, source, f"{head}{name}.")
        elif isinstance(value, str) and value:
            yield head + name, value
        else:
            raise source.origin.error("expected a name in the reply", "fields", head + name)


@attrs.frozen
class _Mapping:
    fields: dict[str, str]
    sources: tuple[str, ...]
    """The names in the reply that `fields` looks for."""
    always_read: tuple[str, ...]
    apart: frozenset[str]
    """Keys of the reply that are read here, or set aside, and so kept from `mapped`."""
    mapped: Callable[[dict[str, Any], Notes], dict[str, Any]]

    @classmethod
    def of(cls, source: Source, fields: dict[str, str]) -> "_Mapping":
        own = keys_of(source.family.packet)
        known = [*own, "task_id", "rank", "score"]
        known += [f"{name}.{key}" for name, f in own.items() for key in f.metadata.get("keys", ())]
        for name in fields:
            if name not in known and not name.startswith("meta."):
                remedy = f"{choices(name, known)}; write meta.NAME for a field of your own"
                raise source.origin.error(f"unknown field; {remedy}", "fields", name)
        sources = [n for text in fields.values() for n in re.findall("{(.+?)}", text) or [text]]
        taken = {*fields, *(name.partition(".")[0] for name in sources)}
        always_read = [key for key in _ALWAYS_READ if key not in taken and key in known]
        of_packet = {n: key for n, key in fields.items() if n in known and n != "task_id"}
        mapper = packet_mapper(attrs.evolve(source, fields=of_packet))
        aside = {key for name, key in fields.items() if name.startswith("meta.")}
        apart = frozenset({*always_read, *aside, "wall_ms"} - {*of_packet.values()})
        return cls(fields, tuple(sources), tuple(always_read), apart, mapper)

    def read(self, received: Any) -> Any:
        reply = _data(received, self.sources)
        if reply == []:
            return reply
        reply = unpaired(reply) if isinstance(reply, list) else reply
        are_hits = isinstance(reply, list) and all(isinstance(hit, dict) for hit in reply)
        if are_hits:
            said = {k: hit[k] for hit in reply for k in self.always_read if hit.get(k)}
            keys = dict.fromkeys(key for hit in reply for key in hit)
            row = {key: [hit.get(key) for hit in reply] for key in keys}
        else:
            row = reply if isinstance(reply, dict) else {}
            said = {key: row[key] for key in self.always_read if row.get(key)}
        absent = [s for s in self.sources if pick(row, s) is None and not _is_null(row, s)]
        if len(absent) == len(self.sources):
            if said.get("error") or said.get("timed_out"):
                return said
            if are_hits:
                advice = naming_advice(reply[0], next(iter(self.fields)))
                raise UnnamedHits(f"the reply has no {absent[0]!r}; {advice}")
            shown = msgspec.json.encode(reply).decode()
            raise ValueError(f"the reply has no {absent[0]!r}: {shown}")
        notes = Notes([f"a reply had no {s!r}, which the router's `fields` names" for s in absent])
        packet = self.mapped({k: v for k, v in row.items() if k not in self.apart}, notes) | said
        if "task_id" in self.fields:
            packet["task_id"] = pick(row, self.fields["task_id"])
        for name, key in self.fields.items():
            if name.startswith("meta.") and (value := pick(row, key)) is not None:
                packet.setdefault("meta", {})[name.removeprefix("meta.")] = value
        for warning in notes.warnings:
            warnings.warn(warning, stacklevel=1)
        return packet


def _is_null(reply: Any, source: str) -> bool:
    """Many servers write null for an empty list."""
    step, _, rest = source.partition(".")
    if not isinstance(reply, dict) or step not in reply:
        return False
    return reply[step] is None or _is_null(reply[step], rest)
