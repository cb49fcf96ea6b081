"""The events of OpenHands' SDK, on their own or as the `history` of an evaluation's rows."""

from collections.abc import Iterator, Sequence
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

_REFUSALS = ("AgentErrorEvent", "UserRejectObservation")
_KINDS = ("ActionEvent", "ObservationEvent", "MessageEvent", "SystemPromptEvent", *_REFUSALS)


def _is_event(row: JsonObject) -> bool:
    return row.get("kind") in _KINDS and ("source" in row or "tool_call_id" in row)


def _recognises(row: JsonObject) -> bool:
    return _is_event(row) or any(map(_is_event, v.objects(row.get("history"))))


def _read(log: Log) -> list[Run]:
    if any(map(_is_event, log.rows)):
        return [_run(log.rows, None)]
    runs = []
    for row, origin in zip(log.rows, log.origins, strict=True):
        if "history" in row:
            run, error = (
                _run(v.objects(row["history"]), row.get("metrics")),
                v.text(row.get("error")),
            )
            ending = Ending("stopped", error) if error else run.ending
            id_ = v.key(row.get("instance_id")) or None
            runs.append(attrs.evolve(run, ending=ending, instance_id=id_, origin=origin))
    return runs


def _run(events: Sequence[JsonObject], metrics: Any) -> Run:
    state = _last_state(events)
    models = v.json_object(v.at(state, "stats", "usage_to_metrics")) or {}
    bills = [metrics] if metrics else list(models.values())
    meter = v.Meter()
    for usage in (v.at(bill, "accumulated_token_usage") for bill in bills):
        meter.add(v.at(usage, "prompt_tokens"), v.at(usage, "completion_tokens"))
    folders = (v.at(event, "observation", "metadata", "working_dir") for event in events)
    root = v.text(v.at(state, "workspace", "working_dir") or next(filter(None, folders), None))
    calls = _calls(events, dict(_running_totals(bills)))
    answers = (event for event in events if event.get("kind") == "ObservationEvent")
    ending, answer = _ending(events)
    return Run(
        calls=list(calls.values()),
        ending=ending,
        root=root or None,
        answer=answer,
        duration_ms=v.elapsed(event.get("timestamp") for event in events),
        input_tokens=meter.input,
        output_tokens=meter.output,
        partial=any(v.key(event.get("tool_call_id")) not in calls for event in answers),
    )


def _last_state(events: Sequence[JsonObject]) -> JsonObject:
    state: dict[str, Any] = {}
    for event in events:
        if event.get("kind") == "ConversationStateUpdateEvent":
            key, value = v.text(event.get("key")), event.get("value")
            state |= (v.json_object(value) or {}) if key == "full_state" else {key: value}
    return state


def _running_totals(bills: Sequence[Any]) -> Iterator[tuple[str, int | None]]:
    """Input tokens up to each response. The requests of several models are in no known order."""
    meter = v.Meter()
    for usage in v.objects(v.at(bills[0], "token_usages")) if len(bills) == 1 else ():
        meter.add(usage.get("prompt_tokens"), None)
        if id_ := v.key(usage.get("response_id")):
            yield id_, meter.input


def _calls(events: Sequence[JsonObject], totals: dict[str, int | None]) -> dict[object, Call]:
    calls: dict[object, Call] = {}
    issued: dict[object, Any] = {}
    shell_folder = None
    for event in events:
        kind, id_ = event.get("kind"), v.key(event.get("tool_call_id")) or object()
        if kind == "ActionEvent":
            call = calls[id_] = _call(event)
            call.input_tokens = totals.get(v.key(event.get("llm_response_id")))
            if call.tool in ("terminal", "execute_bash"):
                call.folder = shell_folder
            issued[id_] = event.get("timestamp")
        elif kind in ("ObservationEvent", *_REFUSALS) and id_ in calls:
            seen = event.get("observation")
            calls[id_].result = Result(
                v.text(v.at(seen, "content") or v.at(seen, "output")),
                failed=kind in _REFUSALS
                or v.flag(v.at(seen, "is_error"))
                or bool(v.at(seen, "error")),
                exit_code=v.integer(v.at(seen, "exit_code")),
                duration_ms=v.elapsed([issued[id_], event.get("timestamp")]),
            )
            shell_folder = v.text(v.at(seen, "metadata", "working_dir")) or shell_folder
    return calls


def _call(event: JsonObject) -> Call:
    tool, action = v.text(event.get("tool_name")), v.json_object(event.get("action")) or {}
    if action.get("kind") == "MCPToolAction":
        return Call(f"mcp__{tool}", v.json_object(action.get("data")) or {})
    return Call(tool, action, kind="edit" if tool == "write_file" else None)


def _ending(events: Sequence[JsonObject]) -> tuple[Ending, str]:
    ending, stop, answer = TRUNCATED, None, ""
    for event in events:
        kind = event.get("kind")
        if kind == "ActionEvent" and event.get("tool_name") == "finish" and event.get("action"):
            ending, answer = COMPLETE, v.text(v.at(event, "action", "message"))
        elif kind == "MessageEvent" and event.get("source") == "agent":
            answer = v.text(v.at(event, "llm_message", "content"))
            ending = COMPLETE if answer else TRUNCATED
        elif kind in ("ActionEvent", "MessageEvent"):
            ending, answer = TRUNCATED, ""
        elif kind == "ConversationErrorEvent":
            stop = stop or Ending("stopped", v.text(event.get("code")) or "error")
        elif kind in ("PauseEvent", "InterruptEvent") and ending is TRUNCATED:
            ending = Ending("stopped", "interrupted")
    if (status := _last_state(events).get("execution_status")) in ("error", "stuck"):
        stop = stop or Ending("stopped", str(status))
    return stop or ending, answer


FORMAT = Format("openhands", _recognises, _read)
