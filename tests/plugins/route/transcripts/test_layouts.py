"""Layouts and endings of which there is no real sample, and every layout when mangled."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def time(second):
    return f"2026-01-01T00:00:{second:02}Z"


def saved(second, type_, content, id_="", side=False, cwd="/repo"):
    message = {"id": id_, "content": content, "usage": {"input_tokens": 100, "output_tokens": 1}}
    line = {"type": type_, "sessionId": "s", "cwd": cwd, "isSidechain": side}
    return line | {"timestamp": time(second), "message": message}


def use(id_, name, **arguments):
    return [{"type": "tool_use", "id": id_, "name": name, "input": arguments}]


def answer(id_, text=""):
    return [{"type": "tool_result", "tool_use_id": id_, "content": [{"text": text}]}]


SESSION = [
    {"type": "summary", "summary": "A fix", "leafUuid": "u"},
    saved(0, "user", "fix it"),
    saved(1, "assistant", [{"type": "text", "text": "Looking."}], "m1"),
    saved(1, "assistant", use("a", "Task", subagent_type="Explore"), "m1"),
    saved(2, "assistant", use("b", "Bash", command="cat a.py"), "m2", True, "/repo/src"),
    saved(4, "user", answer("b"), side=True),
    saved(8, "user", answer("a")),
    saved(9, "assistant", [{"type": "text", "text": "Fixed."}], "m3"),
]


def event(second, type_, **payload):
    outer = "response_item" if "call" in type_ or type_ == "message" else "event_msg"
    return {"timestamp": time(second), "type": outer, "payload": {"type": type_, **payload}}


def tokens(second, total):
    usage = {"input_tokens": total, "output_tokens": total // 10}
    return event(second, "token_count", info={"total_token_usage": usage})


def run_command(id_, command, code, output):
    arguments = json.dumps({"cmd": command, "workdir": "/repo/src"})
    header = f"Chunk ID: 1\nWall time: 0.25 seconds\nProcess exited with code {code}\nOutput:\n"
    return (
        event(1, "function_call", name="exec_command", call_id=id_, arguments=arguments),
        event(2, "function_call_output", call_id=id_, output=header + output),
    )


PATCH = "*** Begin Patch\n*** Update File: src/a.py\n+x\n*** End Patch"
PATCHED = "Exit code: 0\nWall time: 0.5 seconds\nOutput:\nSuccess."
ROLLOUT = [
    {"timestamp": time(0), "type": "session_meta", "payload": {"cwd": "/repo"}},
    event(0, "task_started"),
    event(0, "token_count", info=None),
    *run_command("a", "cat b.py", 1, "no such file"),
    tokens(2, 100),
    run_command("b", "cat a.py", 0, "x")[0],
    tokens(2, 100),
    tokens(2, 300),
    run_command("b", "cat a.py", 0, "x")[1],
    event(3, "custom_tool_call", name="apply_patch", call_id="c", input=PATCH),
    event(4, "custom_tool_call_output", call_id="c", output=PATCHED),
    tokens(4, 600),
    event(5, "message", role="assistant", content=[{"text": "Fixed."}]),
    event(6, "task_complete"),
]


def item(state, id_, type_, **fields):
    return {"type": f"item.{state}", "item": {"id": id_, "type": type_, **fields}}


EXEC = [
    {"type": "thread.started"},
    item("completed", "0", "mcp_tool_call", server="x", tool="y", result={"content": ["src/a.py"]}),
    item("started", "1", "command_execution", command="bash -lc 'cat src/a.py'"),
    item("completed", "1", "command_execution", command="bash -lc 'cat src/a.py'", exit_code=0),
    item("completed", "2", "file_change", changes=[{"path": "src/a.py"}], status="completed"),
    item("completed", "3", "agent_message", text="Fixed."),
    {"type": "turn.completed", "usage": {"input_tokens": 500, "output_tokens": 50}},
]


def actions(second, *commands):
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    listed = [{"command": command, "tool_call_id": command} for command in commands]
    extra = {"actions": listed, "timestamp": 1000.0 + second, "response": {"usage": usage}}
    return {"role": "assistant", "content": None, "extra": extra}


def returned(id_, code, output):
    content = json.dumps({"returncode": code, "output": output})
    return {"role": "tool", "tool_call_id": id_, "content": content, "extra": {"returncode": code}}


MINI = {
    "info": {"exit_status": "Submitted", "config": {"environment": {"cwd": "/repo"}}},
    "messages": [
        actions(0, "cat b.py", "ls src"),
        returned("ls src", 0, "a.py\n"),
        returned("cat b.py", 1, "no such file"),
        actions(2, "cat /repo/src/a.py"),
        returned("cat /repo/src/a.py", 0, "x"),
        actions(7, "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && cat patch.txt"),
        {"role": "exit", "content": "diff"},
    ],
    "trajectory_format": "mini-swe-agent-1.1",
}


def act(action, observation):
    state = {"working_dir": "/repo", "open_file": "/repo/src/a.py"}
    return {"action": action, "observation": observation, "state": state}


SWE = {
    "trajectory": [
        act("open b.py", "File b.py not found"),
        act("str_replace_editor view /repo", "Here's the files and directories up to"),
        act("search_dir x", 'Found 2 matches for "x" in /repo:\n/repo/src/a.py (2 matches)'),
        act("str_replace_editor view /repo/src/a.py --view_range 1 9", "1 x"),
        act("edit 'it's' 'x'", "Text replaced."),
    ],
    "info": {"exit_status": "submitted"},
}

HANDS = [
    {
        "id": 1,
        "timestamp": time(0),
        "source": "agent",
        "action": "read",
        "args": {"path": "src/a.py"},
    },
    {"id": 2, "timestamp": time(1), "observation": "read", "cause": 1.0, "content": "x"},
    {"id": 3, "timestamp": time(3), "source": "agent", "action": "finish", "args": {}},
]


def step(id_, name, arguments, **result):
    return {
        "source": "agent",
        "tool_calls": [{"tool_call_id": id_, "function_name": name, "arguments": arguments}],
        "observation": {"results": [{"source_call_id": id_, "content": "x", **result}]},
        "metrics": {"prompt_tokens": 100, "completion_tokens": 10},
    }


HELPER = {
    "schema_version": "ATIF-v1.7",
    "trajectory_id": "helper",
    "steps": [step("b", "Read", {"file_path": "/repo/src/a.py"})],
}


def atif(reference, **more):
    copied = step("z", "Read", {"file_path": "z.py"}) | {"is_copied_context": True}
    steps = [copied, step("a", "explore", {}, subagent_trajectory_ref=[reference])]
    steps.append(step("c", "Read", {"file_path": "b.py"}))
    agent = {"extra": {"cwd": "/repo"}}
    return {"schema_version": "ATIF-v1.7", "agent": agent, "steps": steps, **more}


def span(id_, parent, start, attributes, **more):
    pairs = [
        {"key": key, "value": {"stringValue" if isinstance(v, str) else "intValue": str(v)}}
        for key, v in attributes.items()
    ]
    begins = 1_800_000_000_000_000_000 + start * 1_000_000
    times = {"startTimeUnixNano": str(begins), "endTimeUnixNano": str(begins + 50_000_000)}
    ids = {"traceId": "aa", "spanId": id_, "parentSpanId": parent}
    return ids | times | {"name": id_, "attributes": pairs} | more


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def tool(id_, start, name, arguments=None, **more):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    if arguments:
        attributes["gen_ai.tool.call.arguments"] = json.dumps(arguments)
    return span(id_, "root", start, attributes, **more)


def usage(count):
    return {"gen_ai.usage.input_tokens": count, "gen_ai.usage.output_tokens": 10}


ROOT = span("root", "", 0, {"gen_ai.operation.name": "invoke_agent", **usage(300)})
OTLP = otlp(
    tool("t2", 4, "Read", {"file_path": "src/a.py"}),
    tool("t1", 2, "Read", {"file_path": "b.py"}, status={"code": 2}),
    span("c1", "root", 1, usage(100)),
    span("c2", "root", 5, usage(200)),
    ROOT,
)
KIND = "openinference.span.kind"
DOCUMENTS = {f"retrieval.documents.{n}.document.id": f"doc{n}" for n in (10, 2, 0)}
INFERENCE = otlp(
    span("root", "", 0, {KIND: "AGENT", "output.value": "Fixed."}),
    span("llm", "root", 1, {"llm.token_count.prompt": 70, "llm.token_count.completion": 7}),
    span("search", "root", 2, {KIND: "RETRIEVER", **DOCUMENTS}),
    span("t", "root", 3, {KIND: "TOOL", "tool.name": "read", "input.value": "src/a.py"}),
)


def script(source, *printed, status="Script completed", id_="s"):
    texts = [f"{status}\nWall time 0.1 seconds\nOutput:\n", *printed]
    output = [{"type": "input_text", "text": text} for text in texts]
    return (
        event(1, "custom_tool_call", name="exec", call_id=id_, input=source),
        event(2, "custom_tool_call_output", call_id=id_, output=output),
    )


CODE_MODE = [
    *ROLLOUT[:2],
    *script('text(await tools.exec_command({cmd:"ls src"}))', '{"exit_code":0,"output":"a.py"}'),
    tokens(2, 100),
    *script('text((await tools.exec_command({cmd:"cat src/a.py"})).output)', "x", id_="t"),
    tokens(2, 300),
    *script(f"const patch = {json.dumps(PATCH)};\nawait tools.apply_patch(patch)", id_="u"),
    *ROLLOUT[-3:],
]


def sdk_call(id_, name, action, text, **observed):
    about = {"tool_name": name, "tool_call_id": id_}
    issued = {"source": "agent", "action": action, "llm_response_id": id_, "kind": "ActionEvent"}
    observation = {"content": [{"type": "text", "text": text}], "is_error": False, **observed}
    seen = {"source": "environment", "observation": observation, "kind": "ObservationEvent"}
    return (
        {"id": f"a{id_}", "timestamp": time(1)} | about | issued,
        {"id": f"o{id_}", "timestamp": time(2)} | about | seen,
    )


BILL = {
    "accumulated_token_usage": {"prompt_tokens": 300, "completion_tokens": 30},
    "token_usages": [{"response_id": id_, "prompt_tokens": 100} for id_ in "abc"],
}
SDK = [
    *sdk_call("a", "terminal", {"command": "ls src"}, "a.py", metadata={"working_dir": "/repo"}),
    *sdk_call("b", "file_editor", {"command": "view", "path": "/repo/src/a.py"}, "x"),
    *sdk_call("c", "finish", {"message": "Fixed."}, "Fixed."),
    {
        "kind": "ConversationStateUpdateEvent",
        "key": "stats",
        "value": {"usage_to_metrics": {"agent": BILL}},
    },
]

COLUMNS = "tool_calls subagent_calls failed_calls steps_to_listed steps_to_opened tokens_to_opened"
COLUMNS += " steps_to_edited input_tokens output_tokens wall_ms tool_time_ms"
_ = None
EMBEDDED = atif({"trajectory_id": "helper"}, subagent_trajectories=[HELPER])
LAYOUTS = {
    "saved session": (SESSION, "claude_code unknown", [2, 1, 0, _, 2, 200, _, 300, _, 9000, 2000]),
    "newer rollout": (ROLLOUT, "codex complete", [3, 0, 1, _, 2, 300, 3, 600, 60, 6000, 1000]),
    "code mode": (CODE_MODE, "codex complete", [3, 0, 0, 1, 2, 300, 3, 600, 60, 6000, 300]),
    "openhands sdk": (SDK, "openhands complete", [3, 0, 0, 1, 2, 200, _, 300, 30, 1000, 3000]),
    "exec": (EXEC, "codex complete", [3, 0, 0, 1, 2, _, 3, 500, 50, _, _]),
    "mini 1.1": (MINI, "mini_swe_agent complete", [4, 0, 1, 2, 3, 200, _, 300, 30, 7000, _]),
    "swe-agent 1": (SWE, "swe_agent complete", [5, 0, 1, 3, 4, _, 5, _, _, _, _]),
    "early openhands": (HANDS, "openhands complete", [2, 0, 0, _, 1, _, _, _, _, 3000, 1000]),
    "atif sub-agent": (EMBEDDED, "atif unknown", [3, 1, 0, _, 2, 200, _, 300, 30, _, _]),
    "otlp": (OTLP, "otel complete", [2, 0, 1, _, 2, 100, _, 300, 20, 50, 100]),
    "openinference": (INFERENCE, "otel complete", [2, 0, 0, _, 2, 70, _, 70, 7, 50, 100]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_recognised_and_measured(write, navfit, layout):
    log, about, values = LAYOUTS[layout]
    write("tasks.jsonl", [{"task_id": "t", "expected_artifacts": ["src/a.py"]}])
    rows = log if isinstance(log, list) else [log]
    write("t.log", "\n".join(map(json.dumps, rows)))
    result = navfit("run", "tasks.jsonl", "t.log", "--json")
    made = result.tasks["t"]
    assert [made["transcript"]["format"], made["transcript"]["ending"]] == about.split()
    assert {name: made[name] for name in COLUMNS.split()} == dict(
        zip(COLUMNS.split(), values, strict=True)
    )
    assert (result.status, result.suite["warnings"]) == (0, [])


@pytest.mark.parametrize("log", [SESSION, ROLLOUT, EXEC, INFERENCE, SDK])
def test_the_final_answer_is_the_summary(row, log):
    assert row(log, task={"scent_terms": ["fixed.", "looking"]})["missing_scent_terms"] == [
        "looking"
    ]


def ended(document, status):
    return document | {"info": {"exit_status": status}}


@pytest.mark.parametrize(
    ("log", "error", "timed_out"),
    [
        (ROLLOUT[:-1], "transcript truncated", False),
        ([*ROLLOUT[:-1], event(6, "turn_aborted", reason="x")], "turn_aborted: x", False),
        (EXEC[:-1], "transcript truncated", False),
        ([*EXEC[:-1], {"type": "turn.failed", "error": {"message": "quota"}}], "quota", False),
        (ended(MINI, "LimitsExceeded"), "LimitsExceeded", False),
        (ended(MINI, None), "transcript truncated", False),
        (ended(SWE, "submitted (exit_cost)"), "submitted (exit_cost)", False),
        (ended(SWE, "exit_total_execution_time"), "exit_total_execution_time", True),
        (HANDS[:-1], "transcript truncated", False),
        ([{"instance_id": "t", "history": None, "error": "Timeout: 60s"}], "Timeout: 60s", True),
        (otlp(tool("t", 1, "Read", {"path": "a"})), "transcript truncated", False),
        (otlp(ROOT | {"status": {"code": "STATUS_CODE_ERROR", "message": "no"}}), "no", False),
    ],
)
def test_endings(row, log, error, timed_out):
    made = row(log)
    assert (made["error"], made["timed_out"]) == (error, timed_out)
    assert made["sufficiency_status"] == "fail"
    if "truncated" in error:
        assert made["tool_calls"] > 0
        assert (made["wall_ms"], made["input_tokens"], made["output_tokens"]) == (None,) * 3


def test_a_saved_session_whose_sub_agent_is_elsewhere_has_no_token_total(row):
    made = row([line for line in SESSION if not line.get("isSidechain")])
    assert (made["transcript"]["partial"], made["input_tokens"]) == (True, None)


def test_a_cut_row_does_not_spoil_the_rows_before_it(score):
    line = json.dumps({"instance_id": "t", "history": HANDS})
    result = score(f"{line}\n{line[:40]}")
    assert result.status == 0 and "t.jsonl:2" in result.suite["warnings"][0]


def test_mini_runs_nothing_from_a_reply_with_two_blocks(row):
    reply = {"role": "assistant", "content": "```bash\ncat a\n```\n```bash\ncat b\n```"}
    log = MINI | {"messages": [reply, {"role": "user", "content": "One block, please."}]}
    assert row(log)["tool_calls"] == 0


def test_an_atif_sub_agent_in_a_file(score, write, tmp_path):
    write("logs/helper.json", HELPER)
    write("logs/t.json", atif({"trajectory_path": "helper.json"}))
    result = score(tmp_path / "logs/*.json")
    assert result.tasks["t"]["selected_artifacts"] == ["src/a.py", "b.py"]
    assert not result.suite["warnings"]


@pytest.mark.parametrize("path", ["../helper.json", "absent.json", "s3://bucket/x.json", "\0"])
def test_an_atif_reference_is_not_followed_out_of_the_folder(row, write, path):
    write("helper.json", HELPER)
    made = row(write("logs/t.json", atif({"trajectory_path": path})))
    assert (made["selected_artifacts"], made["transcript"]["partial"]) == (["b.py"], True)


def test_an_atif_file_that_names_itself_is_read_once(row):
    assert row(atif({"trajectory_path": "t.json"}))["tool_calls"] == 2


def test_an_atif_step_without_metrics_makes_the_tokens_unavailable(row):
    bare = {key: value for key, value in HELPER["steps"][0].items() if key != "metrics"}
    made = row(HELPER | {"steps": [step("a", "think", {}), bare]}, root="/repo")
    assert (made["steps_to_opened"], made["tokens_to_opened"], made["input_tokens"]) == (
        2,
        None,
        None,
    )


def test_retrieved_documents_are_listed_by_number(row):
    made = row(INFERENCE, ["doc2"], selected="listed")
    assert made["selected_artifacts"] == ["doc0", "doc2", "doc10"]


@pytest.mark.parametrize("name", ["Read", "Bash", "read_file"])
def test_spans_without_content_have_no_ids_rather_than_none_found(score, name):
    result = score(otlp(ROOT, tool("t", 1, name)))
    made = result.tasks["t"]
    assert (made["sufficiency_status"], result.status) == ("unavailable", 1)
    assert (made["recall_at_packet"], made["reached_opened"], made["tool_calls"]) == (None, None, 1)


def test_each_trace_is_a_packet(score):
    named = span("root", "", 0, {KIND: "AGENT", "instance_id": "u"}, traceId="bb")
    result = score([OTLP, otlp(named, span("health", "", 0, {}, traceId="cc"))])
    assert result.tasks["t"]["tool_calls"] == 2
    assert result.suite["summary"]["orphan_packet_count"] == 1


def test_traces_that_name_no_task_must_be_repeats(score):
    log = [OTLP, otlp(ROOT | {"traceId": "bb"})]
    score(log).refused("t.jsonl", "2 runs", "instance_id")
    assert score(log, repeats=True).tasks["t"]["tool_calls"] == 1


@pytest.mark.parametrize(("log", "lost"), [(SESSION, 3), (ROLLOUT, 3)])
def test_a_result_without_its_call_makes_the_ids_partial(score, log, lost):
    result = score([*log[:lost], *log[lost + 1 :]])
    assert result.suite["summary"]["partial_transcript_count"] == 1


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


JUNK = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        1e308,
        10**40,
        "",
        " ",
        "x",
        "{",
        "\ud800",
        "root",
        [],
        {},
        [[]],
        [{}],
        {"a": []},
    ]
)


def is_result_or_located_error(result):
    if result.status == 2:
        result.refused()
        return "t.json" in result.err or "navfit.toml" in result.err
    return "t" in result.tasks


@pytest.mark.parametrize("layout", [*LAYOUTS, "stream"])
@settings(max_examples=25)
@given(data=st.data())
def test_a_mangled_log_never_crashes(score, claude, layout, data):
    stream = claude.log(claude.bash("ls src", "a.py"), claude.read("src/a.py"))
    log = copy.deepcopy(LAYOUTS[layout][0] if layout in LAYOUTS else stream)
    spots = list(places(log))
    for index in data.draw(st.lists(st.integers(0, len(spots) - 1), min_size=1, max_size=6)):
        holder, key = spots[index]
        holder[key] = copy.deepcopy(data.draw(JUNK))
    text = "\n".join(map(json.dumps, log)) if isinstance(log, list) else json.dumps(log, indent=1)
    if data.draw(st.integers(0, 3)) == 3:
        start = data.draw(st.integers(0, len(text)))
        text = text[:start] + text[start + data.draw(st.sampled_from([1, 40, len(text)])) :]
    assert is_result_or_located_error(score(text))
