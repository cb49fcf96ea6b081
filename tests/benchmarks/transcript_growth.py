"""How the CPU time of reading a log grows with its length, on shapes that strain the readers."""

import json
import sys
import tempfile
import time
from pathlib import Path

from timing import duration, once

SMALL = 1000


def numbered(template, size):
    return "".join(template.replace("#", str(number)) for number in range(size))


def called(tool, arguments, output=""):
    step = {
        "tool_calls": [{"tool_call_id": "c", "function_name": tool, "arguments": arguments}],
        "observation": {"results": [{"source_call_id": "c", "content": output}]},
    }
    return [{"schema_version": "ATIF-v1.7", "steps": [step]}]


def shell(command, output=""):
    return called("Bash", {"command": command}, output)


def parallel_calls(size):
    ids = list(map(str, range(size)))
    calls = [
        {"tool_call_id": id_, "function_name": "Read", "arguments": {"path": id_}} for id_ in ids
    ]
    results = [
        {"source_call_id": id_, "subagent_trajectory_ref": [{"trajectory_id": id_}]} for id_ in ids
    ]
    step = {"tool_calls": calls, "observation": {"results": results}}
    inner = [{"trajectory_id": id_} for id_ in ids]
    return [{"schema_version": "ATIF-v1.7", "steps": [step], "subagent_trajectories": inner}]


def nested_spans(size):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.usage.input_tokens": 1}
    spans = [{"span_id": n + 1, "parent_id": n, "attributes": attributes} for n in range(size)]
    return [{"spans": spans}]


def mini(*messages):
    return [{"trajectory_format": "mini-swe-agent-1.1", "messages": messages}]


def delegations(size):
    line = {"type": "assistant", "sessionId": "s", "isSidechain": True}
    uses = ({"type": "tool_use", "id": n, "name": "Task"} for n in range(size))
    return [line | {"message": {"content": [use]}} for use in uses]


SHAPES = {
    "conditions": lambda n: shell(
        numbered("cat a#.py 2>/dev/null && cat b#.py || ", n) + "true", "x"
    ),
    "complaints": lambda n: shell(numbered("cat a#.py;", n), numbered("cat: a#.py: gone\n", n)),
    "searches": lambda n: shell(numbered("grep x a#.py;", n), numbered("a#.py:x\n", n)),
    "folders": lambda n: shell("cd abcdefghijklmnopqrstuvwxyz; cat b.py;" * n),
    "patches": lambda n: shell(numbered("apply_patch '\n*** Add File: a#.py\n';", n)),
    "here-documents": lambda n: shell("cat" + " <<E" * n + "\nE" * n),
    "one long word": lambda n: shell("bash -" + "c" * 20 * n + "! x; cat " + "{a/" * 10 * n),
    "PowerShell": lambda n: shell("Get-Content a.py;" + " @'\n'" * 5 * n),
    "a long listing": lambda n: shell("find .", numbered("src/a#.py\n", n)),
    "a long line": lambda n: shell("grep -r x src", '<a filename="' * 10 * n),
    "broken JSON": lambda n: called("mcp__x", {}, '{"' + '[{\\"' * 5 * n + '\n["a.py"' * n),
    "a script": lambda n: called(
        "exec", {"input": "tools.exec_command({cmd:'cat a'});" * n}, "x\n" * n
    ),
    "an unclosed script": lambda n: called("exec", {"input": "tools.a({" * n + "/* " * n}),
    "parallel calls": parallel_calls,
    "nested spans": nested_spans,
    "fences": lambda n: mini({"role": "assistant", "content": "x```bash\n" * 10 * n}),
    "output tags": lambda n: mini(
        {"extra": {"actions": [{"command": "ls"}]}},
        {"extra": {"returncode": 0}, "content": "<output>" * 10 * n},
    ),
    "delegations": delegations,
}


def seconds(rows, folder):
    from navfit_core import Harness

    (folder / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "tasks.jsonl").write_text('{"task_id": "t", "expected_artifacts": ["z.py"]}')
    files = {"tasks": str(folder / "tasks.jsonl"), "packets": str(folder / "t.jsonl")}
    start = time.process_time()
    Harness(loader="transcripts", **files).run()
    return time.process_time() - start


def costs():
    """Each shape's least CPU time in two tries, at a size and at ten times it."""
    with tempfile.TemporaryDirectory() as name:
        return {
            shape: [min(seconds(make(n), Path(name)) for _ in "12") for n in (SMALL, 10 * SMALL)]
            for shape, make in SHAPES.items()
        }


def transcripts(bench):
    measured = json.loads(once([sys.executable, __file__])[2])
    worst = max(measured, key=lambda shape: measured[shape][1] / measured[shape][0])
    small, large = measured[worst]
    yield (
        f"a transcript of {10 * SMALL:,} parts; worst of {len(measured)} shapes: {worst}",
        f"{duration(large)} CPU",
        f"{SMALL:,} parts {duration(small)}",
        f"{large / small:.1f}×",
        "≤ 12×",
        large <= 12 * small,
    )


BENCHMARKS = (transcripts,)

if __name__ == "__main__":
    print(json.dumps(costs()))
