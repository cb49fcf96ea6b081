"""Traces with OpenTelemetry's GenAI attributes, or OpenInference's. One trace is one run."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.agents.spans import LAYOUTS, Span, spans_of
from navfit_plugins.route.transcripts.model import (
    COMPLETE,
    TRUNCATED,
    Call,
    Ending,
    Format,
    JsonObject,
    Log,
    Result,
    Run,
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


def _recognises(row: JsonObject) -> bool:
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
    counted = [s for s in spans if s.first(*_INPUT, *_OUTPUT) is not None and not _embeds(s)]
    requests = set(counted) - _above(counted, by_id)
    owners = [span for span in spans if _is_agent(span) or _is_call(span)]
    delegating = _above(owners, by_id)
    children: dict[str, list[Span]] = {}
    for span in spans:
        children.setdefault(span.parent, []).append(span)
    # A sub-agent is one that an agent or a tool started.
    inner = _below(filter(_is_agent, _below(owners, children)), children)
    meter, calls = v.Meter(), []
    for span in spans:
        if span in requests:
            meter.add(span.first(*_INPUT), span.first(*_OUTPUT) or 0)
        if _is_call(span):
            call = _call(span)
            call.input_tokens, call.by_subagent = meter.input, span in inner
            if span in delegating or span.first("gen_ai.transfer.mode"):
                call.followed = span in delegating
            calls.append(call)
    tops = [span for span in spans if span.parent not in by_id]
    root = next((span for span in tops if not span.parent), None)
    root = root or next((span for span in tops if span.remote_parent), None)
    return Run(
        calls=calls,
        ending=Ending("stopped", root.error)
        if root and root.error
        else COMPLETE
        if root
        else TRUNCATED,
        answer=answer or v.text(root and root.first(*_RESULT)) or _last_words([*counted, *tops]),
        duration_ms=root.duration_ms if root else None,
        input_tokens=meter.input,
        output_tokens=meter.output,
        instance_id=next(filter(None, (v.key(s.first("instance_id")) for s in spans)), None),
    )


def _above(spans: Iterable[Span], by_id: Mapping[str, Span]) -> set[Span]:
    found: set[Span] = set()
    for span in spans:
        while (parent := by_id.get(span.parent)) and parent not in found:
            found.add(span := parent)
    return found


def _below(spans: Iterable[Span], children: Mapping[str, Sequence[Span]]) -> set[Span]:
    found: set[Span] = set()
    waiting = list(spans)
    while waiting:
        id_ = waiting.pop().id
        new = [child for child in children.get(id_, ()) if child not in found] if id_ else []
        found.update(new)
        waiting += new
    return found


def _last_words(spans: Sequence[Span]) -> str:
    """The text of the last of these spans that has the model's messages."""
    said = (span.first("gen_ai.output.messages") for span in reversed(spans))
    messages = v.objects(v.parsed(next(filter(None, said), None)))
    parts = (part for message in messages for part in v.objects(message.get("parts")))
    return v.text([part.get("content") for part in parts if part.get("type") == "text"])


def _embeds(span: Span) -> bool:
    return span.first(*_KIND) in ("embeddings", "EMBEDDING")


def _is_call(span: Span) -> bool:
    return span.first(*_KIND) in ("execute_tool", "TOOL", "RETRIEVER", "retrieval")


def _is_agent(span: Span) -> bool:
    return span.first(*_KIND) in ("invoke_agent", "AGENT")


def _call(span: Span) -> Call:
    failed = span.error is not None
    if span.first(*_KIND) == "retrieval":
        documents = v.parsed(span.first("gen_ai.retrieval.documents"))
        found = [id_ for each in v.objects(documents) if (id_ := v.key(each.get("id")))]
        known = bool(found) or documents == []
        result = Result("" if known else None, failed, None, span.duration_ms, found or None)
        return Call(span.name or "retrieval", {}, result, kind="list")
    if span.first(*_KIND) == "RETRIEVER":
        hits = ((_DOCUMENT.fullmatch(name), id_) for name, id_ in span.attributes.items())
        ranked = sorted((int(hit[1]), v.key(id_)) for hit, id_ in hits if hit and _content(id_))
        # Documents without ids, or no content at all, say nothing of what was retrieved.
        empty = _content(span.first("input.value")) is not None and not any(
            name.startswith("retrieval.documents") for name in span.attributes
        )
        ids = [id_ for _, id_ in ranked] if ranked or empty else None
        result = Result("" if ids is not None else None, failed, None, span.duration_ms, ids)
        return Call(span.name or "retriever", {}, result, kind="list")
    tool = v.text(span.first("gen_ai.tool.name", "tool.name"))
    given = _content(span.first(*_ARGUMENTS))
    arguments = None if given is None else v.json_object(given) or {"input": given}
    output = _content(span.first(*_RESULT))
    code = v.integer(span.first("process.exit.code"))
    lines = None if output is None else _lines(output)
    result = Result(lines, failed and not code, code, span.duration_ms)
    return Call(tool or span.name.removeprefix("execute_tool "), arguments, result)


def _content(value: Any) -> Any:
    return None if value == "__REDACTED__" else value


def _lines(output: Any) -> str:
    """A result is often its text, wrapped in JSON."""
    output = v.parsed(output)
    if isinstance(output, dict):
        texts = (output.get(name) for name in ("content", "output", "result"))
        return next((v.text(each) for each in texts if isinstance(each, str)), v.answer(output))
    return v.answer(output) or v.answer({"results": output} if v.objects(output) else "")


FORMAT = Format("otel", _recognises, _read)
