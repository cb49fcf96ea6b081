"""Codex rollouts, as saved under `~/.codex/sessions`."""

from collections.abc import Sequence

from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.agents.codex_calls import (
    Script,
    call_of_item,
    is_script,
    result_of,
)
from navfit_plugins.route.transcripts.model import (
    COMPLETE,
    TRUNCATED,
    Call,
    Ending,
    Format,
    JsonObject,
    Log,
    Run,
)

_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")


def _recognises(row: JsonObject) -> bool:
    return row.get("type") == "session_meta" and "payload" in row


def _read(log: Log) -> list[Run]:
    events = [v.json_object(row.get("payload")) or {} for row in log.rows]
    root = v.text(v.at(next(filter(_recognises, log.rows)), "payload", "cwd")) or None
    counts_lead = _counts_lead(events)
    calls: dict[object, Call] = {}
    scripts: dict[object, Script] = {}
    cells: dict[str, Script] = {}
    script = None
    unpaid: list[Call] = []
    folder, spent, output_tokens = root, None, None
    for row, event in zip(log.rows, events, strict=True):
        kind, id_ = event.get("type"), v.key(event.get("call_id")) or object()
        if row.get("type") == "turn_context":
            folder = v.text(event.get("cwd")) or folder
        elif usage := _usage(event):
            # A total can be repeated before the next request is made.
            if (now := v.count(usage.get("input_tokens"))) != spent:
                for call in unpaid:
                    call.input_tokens = now
                unpaid = []
            spent, output_tokens = now, v.count(usage.get("output_tokens"))
        elif kind in _CALLS:
            call = calls[id_] = _call(event, folder)
            if is_script(call):
                script = scripts[id_] = Script(call)
            if counts_lead:
                call.input_tokens = spent
            else:
                unpaid.append(call)
        elif kind in _RESULTS and id_ in calls:
            call = calls[id_]
            call.result = result_of(event.get("output")) if id_ not in scripts else None
            cell = v.key(v.at(call.arguments, "cell_id"))
            if answered := scripts.get(id_) or cells.get(cell):
                answered.answer(event.get("output"))
                if answered.cell:
                    cells[answered.cell] = answered
        elif kind == "item_completed" and script and script.running:
            item = v.json_object(event.get("item")) or {}
            own = v.key(item.get("id")) not in calls and item.get("source") != "user_shell"
            if own and (made := call_of_item(item)):
                script.items.append(made)
    ending, answer = _ending(events)
    run = Run(
        calls=[
            step
            for id_, call in calls.items()
            for step in (scripts[id_].calls() if id_ in scripts else [call])
        ],
        ending=ending,
        root=root,
        answer=answer,
        duration_ms=v.elapsed(row.get("timestamp") for row in log.rows),
        input_tokens=spent,
        output_tokens=output_tokens,
        partial=any(
            v.key(e.get("call_id")) not in calls for e in events if e.get("type") in _RESULTS
        ),
    )
    return [run]


def _usage(event: JsonObject) -> JsonObject | None:
    counted = event.get("type") == "token_count"
    return v.json_object(v.at(event, "info", "total_token_usage")) if counted else None


def _counts_lead(events: Sequence[JsonObject]) -> bool:
    """Older versions write a request's count before what it produced, and newer ones after."""
    for event in events:
        if _usage(event):
            return True
        if event.get("type") in (*_CALLS, "reasoning") or event.get("role") == "assistant":
            break
    return False


def _call(event: JsonObject, folder: str | None) -> Call:
    arguments = v.json_object(event.get("arguments") or event.get("action"))
    if event["type"] == "custom_tool_call":
        arguments = {"input": event.get("input")}
    tool = v.text(event.get("name")) or event["type"].removesuffix("_call")
    if (namespace := v.text(event.get("namespace"))).startswith("mcp__"):
        tool = f"{namespace.removesuffix('__')}__{tool}"
    return Call(tool, arguments, folder=folder)


def _ending(events: Sequence[JsonObject]) -> tuple[Ending, str]:
    # Where turns are marked, a message alone may be commentary on work that went on.
    marked = any(event.get("type") == "task_started" for event in events)
    ending, stop, answer = TRUNCATED, None, ""
    for event in events:
        kind = event.get("type")
        if kind in (*_CALLS, "task_started", "user_message"):
            ending, answer = TRUNCATED, ""
        elif kind == "agent_message" or (kind == "message" and event.get("role") == "assistant"):
            answer = v.text(event.get("message") or event.get("content"))
            if not marked and event.get("phase") != "commentary":
                ending = COMPLETE
        elif kind == "task_complete" and (error := event.get("error")):
            ending = Ending("stopped", v.text(v.at(error, "message") or error) or "the turn failed")
            stop = stop or ending
        elif kind == "task_complete" and ending.status != "stopped":
            ending, answer = COMPLETE, v.text(event.get("last_agent_message")) or answer
        elif kind in ("turn_aborted", "error"):
            reason = v.text(event.get("reason") or event.get("message"))
            ending = Ending("stopped", f"{kind}: {reason}" if reason else kind)
    return ending if ending is TRUNCATED else stop or ending, answer


FORMAT = Format("codex", _recognises, _read)
