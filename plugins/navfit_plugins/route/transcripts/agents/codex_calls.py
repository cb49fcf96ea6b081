"""Codex's calls and results, which its rollouts, its `exec --json` and ATIF all hold."""

import re
from collections.abc import Sequence
from typing import Any

import attrs

from navfit_plugins.route.transcripts import log_values as v
from navfit_plugins.route.transcripts.agents.javascript import calls_in
from navfit_plugins.route.transcripts.model import Call, JsonObject, Result

_HEADER = re.compile(r"((?:(?:Chunk|Wall|Process|Exit|Original|Total|Script) .*\n){1,9})Output:\n?")
_EXIT = re.compile(r"(?:exited with code|Exit code:) (-?\d{1,10})")
_WALL = re.compile(r"Wall time:? ([\d.]+)")
_RUNNING = re.compile(r"Script running with cell ID (\S+)")
_REFUSED = re.compile(r"(\w+ )?(verification )?failed\b|aborted|exec command rejected|error:")
_LEAVES_AN_ITEM = ("exec_command", "shell_command", "apply_patch", "mcp__")
MOST_SHARING = 32
"""Each call that shares an output is a pass over all of it."""


def result_of(value: Any) -> Result:
    wrapped = v.json_object(value)
    if wrapped and "output" in wrapped and wrapped.keys() & {"metadata", "exit_code", "chunk_id"}:
        facts = v.json_object(wrapped.get("metadata")) or wrapped
        seconds = facts.get("duration_seconds", facts.get("wall_time_seconds"))
        return Result(
            v.text(wrapped["output"]),
            exit_code=v.integer(facts.get("exit_code")),
            duration_ms=v.amount(seconds, 1000),
        )
    output = v.answer(value)
    if not (header := _HEADER.match(output)):
        return Result(output, failed=_REFUSED.match(output) is not None)
    status, wall = _EXIT.search(header[1]), _WALL.search(header[1])
    return Result(
        output[header.end() :],
        exit_code=int(status[1]) if status else None,
        duration_ms=v.amount(wall[1], 1000) if wall else None,
    )


def call_of_item(item: JsonObject) -> Call | None:
    """`exec --json` spells an item's type as `file_change`, and a rollout as `FileChange`."""
    failed = item.get("status") in ("failed", "declined")
    seconds = v.amount(v.at(item, "duration", "secs"), 1000)
    took = None
    if seconds is not None:
        took = seconds + (v.amount(v.at(item, "duration", "nanos"), 1e-6) or 0)
    match v.text(item.get("type")).replace("_", "").lower():
        case "commandexecution":
            code = v.integer(item.get("exit_code"))
            output = v.text(item.get("aggregated_output") or item.get("stdout"))
            result = Result(output, failed and not code, code, took)
            folder = v.text(item.get("cwd")) or None
            return Call(
                "command_execution", {"command": item.get("command")}, result, folder=folder
            )
        case "filechange":
            changes = item.get("changes")
            paths = [
                *(v.json_object(changes) or ()),
                *(each.get("path") for each in v.objects(changes)),
            ]
            return Call("apply_patch", {"paths": paths}, Result("", failed))
        case "mcptoolcall":
            tool = f"mcp__{v.text(item.get('server'))}__{v.text(item.get('tool'))}"
            answer = v.answer(item["result"]) if "result" in item else None
            failed = failed or v.flag(v.at(item, "result", "isError"))
            return Call(
                tool, v.json_object(item.get("arguments")) or {}, Result(answer, failed, None, took)
            )
        case "collabtoolcall" | "collabagenttoolcall":
            return Call(v.text(item.get("tool")), {}, Result("", failed), kind="delegate")
        case "websearch":
            return Call("web_search", {}, Result(""))
    return None


@attrs.define
class Script:
    """An `exec` call of code mode. Its steps are the tools that its JavaScript calls."""

    call: Call
    items: list[Call] = attrs.Factory(list)
    """What it really called, in the rollouts that say."""
    cell: str | None = None
    """What `wait` names it by, while it still runs."""
    _printed: list[str] = attrs.Factory(list)
    _completed: bool = False

    @property
    def running(self) -> bool:
        return self.call.result is None or self.cell is not None

    def answer(self, output: Any) -> None:
        first, *blocks = [v.text(each.get("text")) for each in v.objects(output)] or [
            v.text(output)
        ]
        head = result_of(first)
        running = _RUNNING.match(first)
        self.cell = running[1] if running else None
        self._completed = not running and not first.startswith(("Script failed", "Script termin"))
        self._printed += filter(None, (head.output, *blocks))
        self.call.result = head

    def calls(self) -> list[Call]:
        written = calls_in(v.text(v.at(self.call.arguments, "input")))
        itemised = [each for each in written if each.tool.startswith(_LEAVES_AN_ITEM)]
        if self.items and len(self.items) >= sum(each.certain for each in itemised):
            others = (each.tool for each in written if not each.tool.startswith(_LEAVES_AN_ITEM))
            calls = [*self.items, *(Call(tool, {}, Result("")) for tool in others)]
        elif written:
            results = self._results(len(written), all(each.certain for each in written))
            calls = [
                Call(each.tool, each.arguments, result, certain=each.certain and self._completed)
                for each, result in zip(written, results, strict=True)
            ]
        else:
            calls = [attrs.evolve(self.call, kind="ignore")]
        for call in calls:
            call.input_tokens, call.folder = self.call.input_tokens, call.folder or self.call.folder
        return calls

    def _results(self, count: int, in_order: bool) -> Sequence[Result | None]:
        whole = self.call.result
        if whole is None or whole.failed:
            return [whole] * count
        if count == 1:
            own = result_of("\n".join(self._printed))
            return [attrs.evolve(own, duration_ms=whole.duration_ms)]
        if count == len(self._printed) and in_order:
            return [result_of(each) for each in self._printed]
        output = "\n".join(result_of(each).output or "" for each in self._printed)
        return [Result(output if count <= MOST_SHARING else None, shared=True)] * count


def is_script(call: Call) -> bool:
    return call.tool == "exec" and isinstance(v.at(call.arguments, "input"), str)
