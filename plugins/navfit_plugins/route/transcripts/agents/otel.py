"""Traces with OpenTelemetry's GenAI attributes, or OpenInference's. One trace is one run."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.agents.spans import LAYOUTS, Span, spans_of
from navfit_plugins.route.transcripts.model import (
    COMPLETE,
    TRUNCATED,
    Call,
    Ending,
    Format,
    Log,
    Result,
    Run,
    Table,
)

_KIND = ("gen_ai.operation.name", "openinference.span.kind")
_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT = (
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
)
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "gcp.vertex.agent.tool_call_args",
    "input.value",
)
_RESULT = (
    "gen_ai.tool.call.result",
    "gen_ai.output",
    "gcp.vertex.agent.tool_response",
    "output.value",
)
_DOCUMENT = re.compile(r"retrieval\.documents\.(\d{1,9})\.document\.id")


def _recognises(row: Table) -> bool:
    return any(name in row for name in LAYOUTS) and any(span.id for span in spans_of(row))


def _read(log: Log) -> list[Run]:
    traces: dict[str, dict[object, Span]] = {}
    for row in log.rows:
        for span in spans_of(row):  # An exporter that retries writes a span twice.
            traces.setdefault(span.trace, {})[span.id or object()] = span
    ordered = [sorted(spans.values(), key=lambda s: s.start or 0) for spans in traces.values()]
    agents = [spans for spans in ordered if any(span.first(*_KIND, *_INPUT) for span in spans)]
    if not agents:
        raise log.origins[0].error(
            f"no span has {' or '.join(_KIND)}, so there is no agent's work in it"
        )
    answer = v.text(log.rows[0].get("final_output")) if len(agents) == 1 else ""
    return [_run(spans, answer) for spans in agents]


def _run(spans: Sequence[Span], answer: str) -> Run:
    by_id = {span.id: span for span in spans if span.id}
    above = {span: list(_ancestors(span, by_id)) for span in spans}
    counted = [span for span in spans if span.first(*_INPUT, *_OUTPUT) is not None]
    outer = {ancestor for span in counted for ancestor in above[span]}
    requests = set(counted) - outer
    delegating = {a for span in spans if _is_agent(span) or _is_call(span) for a in above[span]}
    meter, calls = v.Meter(), []
    for span in spans:
        if span in requests:
            meter.add(span.first(*_INPUT), span.first(*_OUTPUT) or 0)
        if _is_call(span):
            call = _call(span)
            call.input_tokens, call.by_subagent = meter.input, _is_inner(above[span])
            call.followed = span in delegating or None
            calls.append(call)
    tops = [span for span in spans if not above[span]]
    root = next((span for span in tops if not span.parent), None)
    root = root or next((span for span in tops if span.remote_parent), None)
    return Run(
        calls=calls,
        ending=Ending("stopped", root.error)
        if root and root.error
        else COMPLETE
        if root
        else TRUNCATED,
        answer=answer or v.text(root and root.first(*_RESULT)),
        duration_ms=root.duration_ms if root else None,
        input_tokens=meter.input,
        output_tokens=meter.output,
        instance_id=next(filter(None, (v.key(s.first("instance_id")) for s in spans)), None),
    )


def _ancestors(span: Span, by_id: Mapping[str, Span]) -> Iterator[Span]:
    seen = {span.id}
    while span.parent in by_id and span.parent not in seen:
        seen.add(span.parent)
        yield (span := by_id[span.parent])


def _is_call(span: Span) -> bool:
    return span.first(*_KIND) in ("execute_tool", "TOOL", "RETRIEVER")


def _is_agent(span: Span) -> bool:
    return span.first(*_KIND) in ("invoke_agent", "AGENT")


def _is_inner(ancestors: Sequence[Span]) -> bool:
    """Whether its agent was itself started by an agent or a tool."""
    owners = [span for span in ancestors if _is_agent(span) or _is_call(span)]
    return any(map(_is_agent, owners[:-1]))


def _call(span: Span) -> Call:
    failed = span.error is not None
    if span.first(*_KIND) == "RETRIEVER":
        hits = ((_DOCUMENT.fullmatch(name), id_) for name, id_ in span.attributes.items())
        ranked = sorted((int(hit[1]), v.key(id_)) for hit, id_ in hits if hit)
        # Documents without ids, or no content at all, say nothing of what was retrieved.
        empty = span.first("input.value") is not None and not any(
            name.startswith("retrieval.documents") for name in span.attributes
        )
        ids = [id_ for _, id_ in ranked] if ranked or empty else None
        result = Result("" if ids is not None else None, failed, None, span.duration_ms, ids)
        return Call(span.name or "retriever", {}, result, kind="list")
    tool = v.text(span.first("gen_ai.tool.name", "tool.name"))
    given = _content(span.first(*_ARGUMENTS))
    arguments = None if given is None else v.table(given) or {"input": given}
    output = _content(span.first(*_RESULT))
    result = Result(None if output is None else _lines(output), failed, None, span.duration_ms)
    return Call(tool or span.name.removeprefix("execute_tool "), arguments, result)


def _content(value: Any) -> Any:
    return None if value == "__REDACTED__" else value


def _lines(output: Any) -> str:
    """A result is often its text, or a list of paths, written as JSON."""
    if isinstance(output, str) and output[:1] in '["{':
        try:
            output = json.loads(output)
        except (ValueError, RecursionError):
            return v.text(output)
    if isinstance(output, dict):
        output = next(filter(None, map(output.get, ("content", "output", "result"))), "")
    return v.text(output)


FORMAT = Format("otel", _recognises, _read)
