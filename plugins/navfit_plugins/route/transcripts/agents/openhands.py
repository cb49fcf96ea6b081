"""OpenHands 0.x event histories: a bare array, or the rows of an evaluation's `output.jsonl`."""

from collections.abc import Sequence
from typing import Any

import attrs

from navfit_plugins.route.transcripts import log_values as v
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

_NOT_CALLS = ("message", "system", "recall", "change_agent_state", "condensation", "null")


def _is_event(row: JsonObject) -> bool:
    return "id" in row and "timestamp" in row and ("action" in row or "observation" in row)


def _is_evaluation(row: JsonObject) -> bool:
    history = row.get("history", "")
    return (not history and "history" in row and "instance_id" in row) or any(
        map(_is_event, _events(history))
    )


def _events(history: Any) -> list[JsonObject]:
    """Early versions wrote (action, observation) pairs."""
    items = history if isinstance(history, list) else []
    return [e for item in items for e in v.objects(item if isinstance(item, list) else [item])]


def _read(log: Log) -> list[Run]:
    if any(map(_is_event, log.rows)):
        return [_run(log.rows)]
    runs = []
    for row, origin in zip(log.rows, log.origins, strict=True):
        if _is_evaluation(row):
            run, error = _run(_events(row["history"])), v.text(row.get("error"))
            ending = Ending("stopped", error) if error else run.ending
            id_ = v.key(row.get("instance_id")) or None
            runs.append(attrs.evolve(run, ending=ending, instance_id=id_, origin=origin))
    return runs


def _run(events: Sequence[JsonObject]) -> Run:
    # Before function calling, no action had `tool_call_metadata`.
    marked = any(event.get("tool_call_metadata") for event in events)
    calls: dict[object, tuple[Call, Any]] = {}
    meter, ending, answer, root, folder = v.Meter(), TRUNCATED, "", None, None
    for event in events:
        action, arguments = v.text(event.get("action")), v.json_object(event.get("args"))
        own = event.get("source") == "agent"
        if action and (response := v.at(event, "tool_call_metadata", "model_response")):
            usage, id_ = v.at(response, "usage"), v.key(v.at(response, "id"))
            meter.add(v.at(usage, "prompt_tokens"), v.at(usage, "completion_tokens"), id_)
        if action and (
            event.get("tool_call_metadata") if marked else own and action not in _NOT_CALLS
        ):
            call = Call(
                _tool(action, arguments), arguments, input_tokens=meter.input, folder=folder
            )
            calls[v.key(event.get("id")) or object()] = call, event.get("timestamp")
            ending, answer = TRUNCATED, ""
        elif not action and (cause := v.key(event.get("cause"))) in calls:
            call, issued = calls[cause]
            call.result = _result(event, v.elapsed([issued, event.get("timestamp")]))
        if action == "finish" or (action == "message" and own):
            said = (v.at(arguments, name) for name in ("final_thought", "content", "thought"))
            ending, answer = COMPLETE, next(filter(None, map(v.text, said)), "")
        elif v.at(event, "extras", "agent_state") == "error":
            ending = Ending("stopped", v.text(v.at(event, "extras", "reason")) or "agent error")
        elif action == "reject":
            ending = Ending("stopped", "the agent rejected the task")
        elif v.at(event, "extras", "agent_state") == "stopped" and ending is TRUNCATED:
            ending = Ending("stopped", "interrupted")
        folder = v.text(v.at(event, "extras", "metadata", "working_dir")) or folder
        root = root or folder
    return Run(
        calls=[call for call, _ in calls.values()],
        ending=ending,
        root=root,
        answer=answer,
        duration_ms=v.elapsed(event.get("timestamp") for event in events),
        input_tokens=meter.input,
        output_tokens=meter.output,
    )


def _tool(action: str, arguments: JsonObject | None) -> str:
    if action in ("mcp", "call_tool_mcp"):
        return f"mcp__{v.text(v.at(arguments, 'name'))}"
    return action


def _result(event: JsonObject, duration_ms: float | None) -> Result:
    output, extras = v.text(event.get("content")), event.get("extras")
    code = v.at(v.at(extras, "metadata") or extras, "exit_code")
    failed = output.startswith("ERROR:") or event.get("observation") in ("error", "user_rejected")
    return Result(output, failed, v.integer(code), duration_ms)


FORMAT = Format("openhands", lambda row: _is_event(row) or _is_evaluation(row), _read)
