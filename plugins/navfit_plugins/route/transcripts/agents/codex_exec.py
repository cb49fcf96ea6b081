"""The events that `codex exec --json` prints."""

from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.agents.codex_calls import call_of_item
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


def _recognises(row: JsonObject) -> bool:
    return row.get("type") == "thread.started"


def _read(log: Log) -> list[Run]:
    calls: dict[object, Call] = {}
    # A turn's `usage` is the running total of its thread.
    usages: dict[str, object] = {}
    ending, stop, answer, thread, turn = TRUNCATED, None, "", "", 0
    for row in log.rows:
        kind, item = row.get("type"), v.json_object(row.get("item")) or {}
        if kind in ("thread.started", "turn.started"):
            ending, turn = TRUNCATED, turn + 1
            thread = v.key(row.get("thread_id")) or thread
        elif kind == "turn.completed":
            ending, usages[thread] = COMPLETE, row.get("usage")
        elif kind == "turn.failed":
            ending = Ending("stopped", v.text(v.at(row, "error", "message")) or "turn.failed")
            stop, usages[thread] = stop or ending, None
        elif item.get("type") == "agent_message":
            answer = v.text(item.get("text"))
        elif call := call_of_item(item):
            if kind != "item.completed":
                call.result = None
            calls[turn, v.key(item.get("id")) or object()] = call
    meter = v.Meter()
    for usage in usages.values():
        meter.add(v.at(usage, "input_tokens"), v.at(usage, "output_tokens"))
    run = Run(
        calls=list(calls.values()),
        ending=ending if ending is TRUNCATED else stop or ending,
        answer=answer,
        input_tokens=meter.input,
        output_tokens=meter.output,
    )
    return [run]


FORMAT = Format("codex", _recognises, _read)
