"""mini-swe-agent's `.traj.json` files, formats 1 and 1.1."""

import re
from collections import OrderedDict
from collections.abc import Iterator

from navfit_core.kit import Origin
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

_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*\n")
_CODE = re.compile(r"<returncode>(-?\d{1,10})</returncode>")
_SUBMIT = re.compile(
    r"\becho\s+['\"]?(COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT)"
)


def _recognises(row: JsonObject) -> bool:
    return v.text(row.get("trajectory_format")).startswith("mini-swe-agent")


def _run(document: JsonObject, origin: Origin) -> Run:
    if not isinstance(document.get("messages"), list):
        raise origin.error("expected the list of the run's messages", "messages")
    messages = v.objects(document["messages"])
    calls: list[Call] = []
    waiting: OrderedDict[object, Call] = OrderedDict()
    meter = v.Meter()
    for message in messages:
        extra = v.json_object(message.get("extra")) or {}
        acts = message.get("role") == "assistant" or extra.get("actions") is not None
        # A reply that could not be parsed is kept, and billed, in the message that complains of it.
        if acts or "response" in extra:
            usage = v.json_object(v.at(extra, "response", "usage") or message.get("usage"))
            meter.add(
                v.at(usage, "prompt_tokens") or v.at(usage, "input_tokens"),
                (usage or {}).get("completion_tokens", v.at(usage, "output_tokens")),
            )
            issued = [(id_, _call(command, meter)) for id_, command in _commands(message) if acts]
            waiting = OrderedDict((id_ or object(), call) for id_, call in issued)
            calls += [call for _, call in issued]
        elif waiting:
            id_ = v.key(message.get("tool_call_id") or message.get("call_id"))
            call = waiting.pop(id_, None) or waiting.popitem(last=False)[1]
            call.result = _result(message, call)
    info = document.get("info")
    status = v.text(v.at(info, "exit_status"))
    stop = Ending("stopped", status) if status else TRUNCATED
    return Run(
        calls=calls,
        ending=COMPLETE if status == "Submitted" else stop,
        root=v.text(v.at(info, "config", "environment", "cwd")) or None,
        answer=v.text(v.at(info, "submission")) if status == "Submitted" else "",
        duration_ms=v.elapsed(v.at(message, "extra", "timestamp") for message in messages),
        input_tokens=meter.input,
        output_tokens=meter.output,
        instance_id=v.key(document.get("instance_id")) or None,
        origin=origin,
    )


def _commands(message: JsonObject) -> list[tuple[str, str]]:
    """Each with its call's id, if it has one."""
    if (actions := v.at(message, "extra", "actions")) is not None:
        return [
            (v.key(a.get("tool_call_id")), v.text(a.get("command"))) for a in v.objects(actions)
        ]
    blocks = list(_blocks(v.text(message.get("content"))))
    # The agent runs nothing from a reply with several blocks.
    return [("", blocks[0].strip())] if len(blocks) == 1 else []


def _blocks(reply: str) -> Iterator[str]:
    position = 0
    while fence := _FENCE.search(reply, position):
        if (end := reply.find("\n```", fence.end())) < 0:
            return
        yield reply[fence.end() : end]
        position = end + 4


def _outputs(content: str) -> Iterator[str]:
    for tag in ("output", "output_head", "output_tail"):
        inside, closed, _ = content.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")
        if closed:
            yield inside.removeprefix("\n")


def _call(command: str, meter: v.Meter) -> Call:
    tool = "submit" if _SUBMIT.search(command.partition("\n")[0]) else "shell"
    return Call(tool, {"command": command}, input_tokens=meter.input)


def _result(message: JsonObject, call: Call) -> Result | None:
    content = v.text(message.get("content") or message.get("output"))
    stated, as_json = _CODE.search(content), v.json_object(content) or {}
    code = v.integer(v.at(message, "extra", "returncode"))
    if code is None:
        code = int(stated[1]) if stated else v.integer(as_json.get("returncode"))
    if code is None:  # The command timed out, or the run ended.
        ended = call.tool == "submit" or message.get("role") == "exit"
        return None if ended else Result(content, failed=True)
    parts = list(_outputs(content))
    parts += [v.text(as_json[name]) for name in as_json if name.startswith("output")]
    output = "\n".join(parts) if parts else v.text(v.at(message, "extra", "raw_output")) or content
    return Result(output, exit_code=code)


def _read(log: Log) -> list[Run]:
    rows = zip(log.rows, log.origins, strict=True)
    return [_run(row, origin) for row, origin in rows if _recognises(row)]


FORMAT = Format("mini_swe_agent", _recognises, _read)
