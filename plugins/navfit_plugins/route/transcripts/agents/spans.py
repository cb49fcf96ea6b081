"""OpenTelemetry spans, from the layouts that SDKs, collectors and Tempo write."""

from collections.abc import Iterator
from typing import Any

import attrs

from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.model import JsonObject

LAYOUTS = ("spans", "batches", "resourceSpans")
_DEEPEST = 20


@attrs.frozen(eq=False)
class Span:
    trace: str
    id: str
    parent: str
    remote_parent: bool
    """The parent is in another process, so an export may rightly lack it."""
    name: str
    start: int | None
    end: int | None
    error: str | None
    attributes: JsonObject

    @property
    def duration_ms(self) -> float | None:
        if self.start is None or self.end is None or self.end < self.start:
            return None
        return (self.end - self.start) / 1e6

    def first(self, *names: str) -> Any:
        """The first of these attributes that the span has."""
        return next((value for n in names if (value := self.attributes.get(n)) is not None), None)


def spans_of(document: JsonObject) -> Iterator[Span]:
    groups = [document]
    for resource in v.objects(document.get("batches") or document.get("resourceSpans")):
        groups += v.objects(
            resource.get("scopeSpans") or resource.get("instrumentationLibrarySpans")
        )
    for group in groups:
        yield from map(_span, v.objects(group.get("spans")))


def _span(data: JsonObject) -> Span:
    def field(*names: str) -> Any:
        return next(filter(None, (v.at(data, *name.split(".")) for name in names)), None)

    code = field("status.code", "status.status_code", "status_code")
    failed = v.integer(code) == 2 or v.text(code).lower() in ("error", "status_code_error")
    reason = v.text(field("status.message", "status.description", "status_message"))
    parent = v.key(field("parentSpanId", "parent_span_id", "parent_id", "parent.span_id"))
    remote = v.flag(field("parent.is_remote")) or (v.count(data.get("flags")) or 0) & 0x200
    attributes = data.get("attributes")
    if not isinstance(attributes, dict):
        attributes = _pairs(attributes, 0)
    if kind := v.key(attributes.get("error.type")):
        failed, reason = True, reason or kind
    return Span(
        trace=v.key(field("traceId", "trace_id", "context.trace_id")),
        id=v.key(field("spanId", "span_id", "context.span_id")),
        parent=parent if parent.strip("0") else "",
        remote_parent=bool(remote),
        name=v.text(data.get("name")),
        start=_nanoseconds(field("startTimeUnixNano", "start_time_unix_nano", "start_time")),
        end=_nanoseconds(field("endTimeUnixNano", "end_time_unix_nano", "end_time")),
        error=(reason or "the span's status is an error") if failed else None,
        attributes=attributes,
    )


def _nanoseconds(value: Any) -> int | None:
    # Kept whole: a float cannot hold today's time to the nanosecond.
    if isinstance(value, str) and value.isascii() and value.isdigit():
        return int(value) if len(value) < 20 else None
    if isinstance(value, str):
        milliseconds = v.instant(value)
        return None if milliseconds is None else round(milliseconds * 1e6)
    return v.count(value)


def _pairs(pairs: Any, depth: int) -> JsonObject:
    return {v.text(pair.get("key")): _typed(pair.get("value"), depth) for pair in v.objects(pairs)}


def _typed(value: Any, depth: int) -> Any:
    """`{"stringValue": "a"}` is "a"."""
    if not isinstance(value, dict) or depth > _DEEPEST:
        return value
    if "arrayValue" in value:
        return [_typed(item, depth + 1) for item in v.objects(v.at(value, "arrayValue", "values"))]
    if "kvlistValue" in value:
        return _pairs(v.at(value, "kvlistValue", "values"), depth + 1)
    return next(iter(value.values()), None)
