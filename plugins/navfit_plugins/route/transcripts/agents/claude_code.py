"""Claude Code: `--output-format stream-json`, and saved sessions."""

import re
from collections.abc import Sequence
from typing import Any

import attrs

from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.model import (
    COMPLETE,
    TRUNCATED,
    UNKNOWN,
    Call,
    Ending,
    Format,
    JsonObject,
    Log,
    Result,
    Run,
)

_TYPES = ("system", "assistant", "user", "result")
_CALL = ("assistant", "tool_use")
_STATUS_UNKNOWN = ("returnCodeInterpretation", "backgroundTaskId")
"""With one of these, a command that is no error has still not exited with 0."""
_EXIT = re.compile(r"(?:Error: )?Exit code (\d{1,3})\b\s*")


def _recognises(row: JsonObject) -> bool:
    return row.get("type") in _TYPES and ("session_id" in row or "sessionId" in row)


def _read(log: Log) -> list[Run]:
    _refuse_unless_one_run(log)
    meter = v.Meter()
    calls, answer = _calls(log, meter)
    root = next((cwd for row in log.rows if (cwd := v.text(row.get("cwd")))), None)
    blocks = (block for row in log.rows for block in v.objects(v.at(row, "message", "content")))
    results = (block for block in blocks if block.get("type") == "tool_result")
    strays = any(v.key(result.get("tool_use_id")) not in calls for result in results)
    run = Run(calls=list(calls.values()), ending=TRUNCATED, root=root, partial=strays)
    turns = [row for row in log.rows if row.get("type") in ("assistant", "result")]
    if turns and turns[-1]["type"] == "result":
        return [_concluded(run, [row for row in turns if row["type"] == "result"])]
    if any("session_id" in row for row in log.rows):
        return [run]
    whole = all(call.followed is not False for call in run.calls)
    duration_ms = v.elapsed(row.get("timestamp") for row in log.rows if _recognises(row))
    tokens = meter.input if whole else None
    return [
        attrs.evolve(
            run, ending=UNKNOWN, answer=answer, duration_ms=duration_ms, input_tokens=tokens
        )
    ]


def _refuse_unless_one_run(log: Log) -> None:
    sessions = set()
    for row, origin in zip(log.rows, log.origins, strict=True):
        if row.get("type") == "system" and row.get("subtype") == "init":
            sessions.add(v.key(row.get("session_id")))
            if len(sessions) > 1:
                raise origin.error("a second session starts here; give each its own file")
    if len(log.rows) == 1 and log.rows[0].get("type") == "result":
        raise log.origins[0].error(
            "holds only the result, and none of the calls; "
            "record with `--output-format stream-json --verbose`"
        )


def _calls(log: Log, meter: v.Meter) -> tuple[dict[object, Call], str]:
    calls: dict[object, Call] = {}
    issued: dict[object, Any] = {}
    waiting: dict[object, Call] = {}
    answer = ""
    for row in log.rows:
        parent = v.key(row.get("parent_tool_use_id"))
        inner = bool(parent) or v.flag(row.get("isSidechain"))
        content = v.at(row, "message", "content")
        if row.get("type") == "assistant":
            usage = v.at(row, "message", "usage")
            meter.add(_input(usage, _USAGE), None, v.key(v.at(row, "message", "id")))
            if parent in calls:
                calls[parent].followed = True
            elif inner:  # A saved session does not say which delegation a line belongs to.
                for call in waiting.values():
                    call.followed = True
                waiting.clear()
            if not inner:
                answer = v.text(content) or answer
        for block in v.objects(content):
            id_ = v.key(block.get("id") or block.get("tool_use_id")) or object()
            if (row.get("type"), block.get("type")) == _CALL and id_ not in calls:
                call = calls[id_] = Call(
                    v.text(block.get("name")),
                    v.json_object(block.get("input")),
                    input_tokens=meter.input,
                    folder=v.text(row.get("cwd")) or None,
                    by_subagent=inner,
                )
                issued[id_] = row.get("timestamp")
                if v.at(call.arguments, "subagent_type") or call.tool in (
                    "Agent",
                    "Task",
                    "Workflow",
                ):
                    call.followed, waiting[id_] = False, call
            elif block.get("type") == "tool_result" and id_ in calls:
                call = calls[id_]
                details = row.get("tool_use_result") or row.get("toolUseResult")
                data = v.at(details, "structuredContent")
                call.result = result_of(
                    v.answer({"content": block.get("content"), "structuredContent": data}),
                    v.flag(block.get("is_error")),
                    v.elapsed([issued[id_], row.get("timestamp")]),
                )
                if any(v.at(details, name) for name in _STATUS_UNKNOWN):
                    call.result = attrs.evolve(call.result, exit_code=None)
                if waiting.pop(id_, None) and v.at(details, "totalToolUseCount") == 0:
                    call.followed = True
    return calls, answer


def result_of(output: str, failed: bool, duration_ms: float | None) -> Result:
    if failed and (status := _EXIT.match(output)):
        return Result(output[status.end() :], False, int(status[1]), duration_ms)
    return Result(output, failed, None if failed else 0, duration_ms)


_USAGE = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_USAGE = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def _input(usage: Any, names: tuple[str, ...]) -> int | None:
    fresh, *cached = (v.at(usage, name) for name in names)
    return v.total([v.count(fresh), *(v.count(part or 0) for part in cached)])


def _concluded(run: Run, results: Sequence[JsonObject]) -> Run:
    """Each turn has a result, with the turn's own duration and the tokens of all turns so far."""
    reasons = (_stop_reason(result, result is results[-1]) for result in results)
    reason = next(filter(None, reasons), None)
    durations = [v.amount(result.get("duration_ms")) for result in results]
    # A line's own `usage` leaves out sub-agents, and a crash can zero its `modelUsage`.
    usages = [list((v.json_object(result.get("modelUsage")) or {}).values()) for result in results]
    inputs = (v.total(_input(usage, _MODEL_USAGE) for usage in models) for models in usages)
    outputs = (
        v.total(v.count(v.at(usage, "outputTokens")) for usage in models) for models in usages
    )
    return attrs.evolve(
        run,
        ending=Ending("stopped", reason) if reason else COMPLETE,
        answer="" if reason else v.text(results[-1].get("result")),
        duration_ms=None if None in durations else sum(filter(None, durations)),
        input_tokens=max(filter(None, inputs), default=None),
        output_tokens=max(filter(None, outputs), default=None),
    )


def _stop_reason(result: JsonObject, last: bool) -> str | None:
    subtype, reason = v.text(result.get("subtype")), v.text(result.get("terminal_reason"))
    if subtype.startswith("error"):
        return subtype
    if v.flag(result.get("is_error")):
        return v.text(result.get("result")) or "the result is an error"
    if reason in ("", "completed") or (reason == "background_requested" and not last):
        return None
    return reason


FORMAT = Format("claude_code", _recognises, _read)
