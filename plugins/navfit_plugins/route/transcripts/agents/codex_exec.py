"""The events that `codex exec --json` prints."""

from navfit_plugins.route.transcripts import log_values as v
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


def _recognises(row: Table) -> bool:
    return row.get("type") == "thread.started"


def _read(log: Log) -> list[Run]:
    calls: dict[object, Call] = {}
    meter, ending, answer, turn = v.Meter(), TRUNCATED, "", 0
    for row in log.rows:
        kind, item = row.get("type"), v.table(row.get("item")) or {}
        if kind in ("thread.started", "turn.started"):
            ending, turn = TRUNCATED, turn + 1
        elif kind == "turn.completed":
            ending = COMPLETE
            meter.add(v.at(row, "usage", "input_tokens"), v.at(row, "usage", "output_tokens"))
        elif kind == "turn.failed":
            ending = Ending("stopped", v.text(v.at(row, "error", "message")) or "turn.failed")
            meter.add(None, None)
        elif item.get("type") == "agent_message":
            answer = v.text(item.get("text"))
        elif call := _call(item):
            if kind != "item.completed":
                call.result = None
            calls[turn, v.key(item.get("id")) or object()] = call
    run = Run(
        calls=list(calls.values()),
        ending=ending,
        answer=answer,
        input_tokens=meter.input,
        output_tokens=meter.output,
    )
    return [run]


def _call(item: Table) -> Call | None:
    failed = item.get("status") in ("failed", "declined")
    match item.get("type"):
        case "command_execution":
            code = v.integer(item.get("exit_code"))
            result = Result(v.text(item.get("aggregated_output")), failed and not code, code)
            return Call("command_execution", {"command": item.get("command")}, result)
        case "file_change":
            paths = [change.get("path") for change in v.tables(item.get("changes"))]
            return Call("apply_patch", {"paths": paths}, Result("", failed))
        case "mcp_tool_call":
            tool = f"mcp__{v.text(item.get('server'))}__{v.text(item.get('tool'))}"
            output = v.text(v.at(item, "result", "content")) if "result" in item else None
            return Call(tool, v.table(item.get("arguments")) or {}, Result(output, failed))
        case "web_search":
            return Call("web_search", {}, Result(""))
    return None


FORMAT = Format("codex", _recognises, _read)
