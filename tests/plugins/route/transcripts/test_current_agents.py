"""Logs made from the types in each agent's own source."""

import json

import pytest

from tests.plugins.route.transcripts.test_layouts import (
    EXEC,
    HANDS,
    HELPER,
    KIND,
    MINI,
    ROLLOUT,
    ROOT,
    SDK,
    SWE,
    act,
    atif,
    event,
    item,
    otlp,
    script,
    sdk_call,
    span,
    step,
    tool,
    usage,
)

CAT = 'await tools.exec_command({cmd:"cat src/a.py"})'


def rollout(*events):
    return [*ROLLOUT[:2], *events, event(6, "task_complete")]


def outcome(row):
    return row["sufficiency_status"], row["reached_opened"]


PASS, MISS, UNAVAILABLE = ("pass", 1), ("fail", 0), ("unavailable", None)


@pytest.mark.parametrize(
    ("source", "printed", "wanted"),
    [
        (CAT, [], PASS),
        (
            "const r = await tools.exec_command({'cmd': 'cat a.py', workdir: `src`, n: 9,})",
            [],
            PASS,
        ),
        ('const cmd = "cat \\"src/a.py\\""; text(await tools.exec_command({cmd}))', [], PASS),
        (f"await Promise.all([tools.exec_command({{cmd:'ls'}}), {CAT}]); if (x) {{}}", ["x"], PASS),
        (f"// {CAT}\ntext('{CAT}')", [], MISS),
        (CAT, ["cat: src/a.py: No such file or directory"], MISS),
        (f"text({CAT})", ['{"exit_code": 1, "output": ""}'], MISS),
        (f"if (x) {CAT}", ["text"], UNAVAILABLE),
        ("for (const f of fs) await tools.exec_command({cmd: `cat ${f}`})", ["x"], UNAVAILABLE),
        ("await tools.exec_command({cmd: 'cat ' + name})", ["text"], UNAVAILABLE),
        ("await tools[name](given)", ["text"], UNAVAILABLE),
    ],
)
def test_code_mode(row, source, printed, wanted):
    assert outcome(row(rollout(*script(source, *printed)))) == wanted


def test_a_script_that_failed_may_not_have_come_to_its_call(row):
    assert outcome(row(rollout(*script(f"f(); {CAT}", status="Script failed")))) == UNAVAILABLE


def test_a_script_that_yields_is_answered_by_the_wait(row):
    started = script(CAT.replace("cat", "ls"), status="Script running with cell ID 7")
    wait = event(3, "function_call", name="wait", call_id="w", arguments='{"cell_id": "7"}')
    rest = script("", "src/a.py", id_="w")[1]
    assert row(rollout(*started, wait, rest))["steps_to_listed"] == 1


def test_completed_items_say_what_a_script_really_ran(row):
    call, output = script("for (const cmd of all) text(await tools.exec_command({cmd}))", "x")
    ran = {"type": "CommandExecution", "cwd": "file:///repo/src", "status": "completed"}
    items = [
        ran | {"id": "1", "command": ["bash", "-lc", "cat a.py"], "exit_code": 0},
        ran | {"id": "2", "command": ["cat", "user.py"], "source": "user_shell"},
        {"type": "FileChange", "id": "3", "changes": {"/repo/src/a.py": {}}},
    ]
    made = row(rollout(call, *(event(1, "item_completed", item=each) for each in items), output))
    assert (made["selected_artifacts"], made["tool_calls"]) == (["src/a.py"], 2)
    assert made["steps_to_edited"] == 2


@pytest.mark.parametrize(("count", "wanted"), [(32, PASS), (33, UNAVAILABLE)])
def test_the_most_calls_that_share_an_output(row, count, wanted):
    assert outcome(row(rollout(*script(f"{CAT};" * count, "text")))) == wanted


@pytest.mark.parametrize("later", [[], [event(7, "task_started"), event(8, "task_complete")]])
def test_a_codex_turn_that_completes_with_an_error_has_failed(row, later):
    made = row([*ROLLOUT[:-1], event(6, "task_complete", error={"message": "usage limit"}), *later])
    assert (made["sufficiency_failure_kind"], made["error"]) == ("route_error", "usage limit")


@pytest.mark.parametrize(("thread", "total"), [({}, 2500), ({"thread_id": "other"}, 3000)])
def test_codex_usage_is_a_running_total_for_each_thread(row, thread, total):
    more = {"type": "turn.completed", "usage": {"input_tokens": 2500, "output_tokens": 60}}
    assert row([*EXEC, EXEC[0] | thread, more])["input_tokens"] == total


def test_a_sub_agent_whose_calls_are_missing_leaves_a_miss_unavailable(row, claude):
    spawn = item("completed", "0", "collab_tool_call", tool="spawn_agent", status="completed")
    for log in ([EXEC[0], spawn, EXEC[-1]], claude.log(claude.call("Workflow", {"script": "x"}))):
        made = row(log)
        assert (made["transcript"]["partial"], made["subagent_calls"]) == (True, None)
        assert outcome(made) == UNAVAILABLE


@pytest.mark.parametrize(
    ("first", "error"), [({}, None), ({"subtype": "error_max_turns"}, "error_max_turns")]
)
def test_every_turn_of_a_stream_counts(row, claude, first, error):
    log = claude.log(claude.read("src/a.py"), duration_ms=90_000, **first)
    made = row([*log, *claude.log(duration_ms=2000)])
    assert (made["wall_ms"], made["input_tokens"], made["error"]) == (92_000, 700, error)


@pytest.mark.parametrize("reason", ["completed", "hook_stopped", "tool_deferred", "aborted_tools"])
def test_a_success_that_was_cut_off_is_stopped(row, claude, reason):
    made = row(claude.log(claude.read("src/a.py"), terminal_reason=reason))
    assert made["error"] == (None if reason == "completed" else reason)


@pytest.mark.parametrize(
    ("cwd", "path"),
    [
        ("/repo", "/repo/.claude/worktrees/agent-1/src/a.py"),
        ("/repo/.claude/worktrees/w", "src/a.py"),
        ("/repo/.claude/worktrees/w", "/repo/src/a.py"),
        ("C:\\repo", "C:\\repo\\.claude\\worktrees\\w\\src\\a.py"),
        ("/c/repo", "C:\\Repo\\src\\a.py"),
        ("\\\\?\\C:\\repo", "/c/repo/src/a.py"),
    ],
)
def test_other_names_for_the_repository(row, claude, cwd, path):
    assert row(claude.log(claude.read(path), cwd=cwd))["selected_artifacts"] == ["src/a.py"]


HITS = {"query": "b.py", "results": [{"file_path": "src/a.py", "content": "os.path", "score": 0.5}]}


@pytest.mark.parametrize(
    "answer",
    [
        json.dumps(HITS),
        json.dumps(HITS, indent=2),
        json.dumps(HITS)[:-20],
        "One hit:\n" + json.dumps(HITS),
        '["/repo/src/a.py"]',
        '{"src/a.py": ["  3: import os"]}',
        '{"result": "src/a.py:3:x"}',
        json.dumps({"result": json.dumps(HITS)}),
        '{"hits": [{"location": {"uri": "file:///repo/src/a.py#L3"}}], "missing": ["b.py"]}',
        [{"type": "resource_link", "uri": "file:///repo/src/a.py"}],
    ],
)
def test_the_paths_in_a_json_answer_are_listed(row, claude, answer):
    log = claude.log(claude.call("mcp__index__search", {}, answer))
    assert row(log, selected="listed")["selected_artifacts"] == ["src/a.py"]


def test_structured_content_is_listed(row):
    result = {"content": [], "structured_content": HITS}
    call = item("completed", "0", "mcp_tool_call", server="x", tool="y", result=result)
    assert row([EXEC[0], call, EXEC[-1]], selected="listed")["selected_artifacts"] == ["src/a.py"]


@pytest.mark.parametrize(
    ("command", "output", "wanted"),
    [
        ("cat README.md || cat src/a.py", "text", MISS),
        ("test -f nope && cat src/a.py; echo done", "done", MISS),
        ("cat src/a.py 2>/dev/null || true", "", MISS),
        ("cat src/a.py | head", "cat: src/a.py: Permission denied", MISS),
        ("cat docs/*.md $D/b.py", "text", MISS),
        ("cat src/*.py", "text", UNAVAILABLE),
        ("cat 'src/a.py", "text", UNAVAILABLE),
        ('cd "$D" && cat a.py', "text", UNAVAILABLE),
        ("find src | xargs cat", "text", UNAVAILABLE),
        ("cat $F; cat src/a.py", "text", PASS),
    ],
)
def test_a_step_that_may_have_opened_the_file_is_neither_a_hit_nor_a_miss(
    score, claude, command, output, wanted
):
    result = score(claude.log(claude.read("b.py"), claude.bash(command, output)))
    assert (outcome(result.tasks["t"]), result.status) == (wanted, int(wanted != PASS))
    assert "b.py" in result.tasks["t"]["selected_artifacts"]


@pytest.mark.parametrize("first", ["pwd", "cd /repo && echo hello", "git status", "python -V"])
def test_a_harmless_command_does_not_hide_the_first_route(row, claude, first):
    calls = claude.bash(first), claude.bash("grep -r foo ."), claude.read("src/a.py")
    made = row(claude.log(*calls), task={"forbidden_first_routes": ["grep -r"]})
    assert made["sufficiency_failure_kind"] == "forbidden_route"


def test_a_route_is_free_after_the_first_lookup(row, claude):
    calls = claude.bash("pwd"), claude.read("src/a.py"), claude.bash("grep -r foo .")
    made = row(claude.log(*calls), task={"forbidden_first_routes": ["grep"]})
    assert (made["sufficiency_status"], made["first_contact_command"]) == ("pass", "Read")


@pytest.mark.parametrize(
    ("arguments", "output", "selected", "status"),
    [
        ({"code": "print(open('src/a.py').read())"}, "text", "opened", "unavailable"),
        ({"code": "print(open('b.py').read())"}, "text", "opened", "fail"),
        ({"query": "retry"}, "src/a.py:3:retry", "listed", "unavailable"),
        ({"query": "retry"}, "b.py:3:retry", "listed", "fail"),
    ],
)
def test_an_unknown_tool_that_names_the_file(row, claude, arguments, output, selected, status):
    log = claude.log(claude.call("novel", arguments, output))
    assert row(log, selected=selected)["sufficiency_status"] == status


def test_a_status_that_claude_code_excuses_is_not_0(row, claude):
    call, result = claude.bash("test -f nope && cat src/a.py | grep x")
    result["tool_use_result"] = {"returnCodeInterpretation": "No matches found"}
    assert outcome(row(claude.log([call, result]))) == MISS


def test_a_tool_is_a_route(row, claude):
    log = claude.log(claude.call("Grep", {"pattern": "x"}), claude.read("src/a.py"))
    made = row(log, task={"forbidden_first_routes": ["grep"]})
    assert made["sufficiency_failure_kind"] == "forbidden_route"


def test_a_fruitless_search_is_no_scent(row, claude):
    search = claude.bash('grep -r "backoff" .', "Exit code 1", error=True)
    made = row(claude.log(search, claude.read("src/a.py")), task={"scent_terms": ["backoff"]})
    assert made["missing_scent_terms"] == ["backoff"]


@pytest.mark.parametrize(
    ("response", "tokens"),
    [({"usage": {"prompt_tokens": 50, "completion_tokens": 5}}, (350, 250)), ("?", (None, None))],
)
def test_a_reply_with_a_format_error_is_billed(row, response, tokens):
    complaint = {"role": "user", "content": "Format error", "extra": {"response": response}}
    made = row(MINI | {"messages": [complaint, *MINI["messages"]]})
    assert (made["input_tokens"], made["tokens_to_opened"], made["tool_calls"]) == (*tokens, 4)


VIEW = {"command": "view", "path": "src/a.py"}


@pytest.mark.parametrize(
    ("answer", "opened"),
    [
        ({}, ["src/a.py"]),
        ({"observation": {"is_error": True}}, []),
        ({"kind": "AgentErrorEvent"}, []),
        ({"kind": "UserRejectObservation"}, []),
    ],
)
def test_openhands_sdk_results(row, answer, opened):
    action, observation = sdk_call("c", "file_editor", VIEW, "x")
    assert row([action, observation | answer])["selected_artifacts"] == opened


def test_openhands_sdk_evaluation_rows(row):
    stopped = {"kind": "ConversationErrorEvent", "code": "MaxIterationsReached"}
    metrics = {"accumulated_token_usage": {"prompt_tokens": 900, "completion_tokens": 9}}
    made = row([{"instance_id": "t", "history": [*SDK[:4], stopped], "metrics": metrics}])
    assert (made["error"], made["input_tokens"]) == ("MaxIterationsReached", 900)


def test_an_openhands_action_that_the_user_rejected_opens_nothing(row):
    log = [HANDS[0], HANDS[1] | {"observation": "user_rejected"}, HANDS[2]]
    assert outcome(row(log)) == MISS


@pytest.mark.parametrize(
    "refused",
    [
        act("less src/a.py", "") | {"state": {}, "execution_time": 0.0},
        act("str_replace_editor view src/a.py", "The path src/a.py is not an absolute path, it"),
        act("str_replace_editor create /repo/src/a.py", "File already exists at: /repo/src/a.py."),
        act("make; cat src/a.py", "The command 'make; cat src/a.py' was cancelled because it took"),
    ],
)
def test_swe_agent_actions_that_were_refused(row, refused):
    made = row(SWE | {"trajectory": [refused]})
    assert (made["reached_opened"], made["reached_edited"], made["failed_calls"]) == (0, 0, 1)


def test_atif_keeps_an_agents_failures_under_extra(row):
    read = step("a", "Read", {"file_path": "src/a.py"}, extra={"tool_result_is_error": True})
    shell = step("b", "shell", {"command": "cat src/a.py"})
    shell["extra"] = {"tool_call_details": {"b": {"metadata": {"exit_code": 1}}}}
    made = row(HELPER | {"steps": [read, shell]})
    assert (made["selected_artifacts"], made["failed_calls"]) == ([], 2)


def test_atif_from_claude_code_has_its_root_among_several_folders(row):
    made = row(HELPER | {"agent": {"extra": {"cwds": ["/repo/src", "/repo"]}}})
    assert made["selected_artifacts"] == ["src/a.py"]


def test_atif_holds_code_mode(row):
    assert outcome(row(HELPER | {"steps": [step("a", "exec", {"input": CAT})]})) == PASS


def test_an_atif_session_id_does_not_name_a_sub_agent(row, write):
    write("helper.json", HELPER)
    sibling = HELPER | {"session_id": "s", "steps": []}
    reference = {"session_id": "s", "trajectory_path": "helper.json"}
    assert outcome(row(atif(reference, subagent_trajectories=[sibling]))) == PASS


def test_genai_retrievals_errors_embeddings_and_messages(row):
    operation = "gen_ai.operation.name"
    documents = {"gen_ai.retrieval.documents": json.dumps([{"id": "d2"}, {"id": "d1"}])}
    said = [{"role": "assistant", "parts": [{"type": "text", "content": "Fixed."}]}]
    broken = {operation: "execute_tool", "gen_ai.tool.name": "Read", "error.type": "OSError"}
    log = otlp(
        ROOT,
        span("e", "root", 1, {operation: "embeddings", "gen_ai.usage.input_tokens": 8}),
        span("r", "root", 2, {operation: "retrieval", **documents}),
        span("t", "root", 3, broken),
        span("c", "root", 4, usage(100) | {"gen_ai.output.messages": json.dumps(said)}),
    )
    made = row(log, ["d1"], task={"scent_terms": ["fixed"]}, selected="listed")
    assert (made["selected_artifacts"], made["sufficiency_status"]) == (["d2", "d1"], "pass")
    assert (made["failed_calls"], made["input_tokens"]) == (1, 100)


def test_a_tool_span_that_answers_in_json(row):
    attributes = {KIND: "TOOL", "tool.name": "mcp__x", "input.value": "q"}
    for answer in (HITS, HITS["results"]):
        log = otlp(ROOT, span("t", "root", 1, attributes | {"output.value": json.dumps(answer)}))
        assert row(log, selected="listed")["selected_artifacts"] == ["src/a.py"]


def test_a_redacted_retriever_is_not_one_that_found_nothing(row):
    log = otlp(ROOT, span("r", "root", 1, {KIND: "RETRIEVER", "input.value": "__REDACTED__"}))
    assert row(log, selected="listed")["sufficiency_status"] == "unavailable"


def test_the_calls_of_an_agent_inside_a_tool_are_a_sub_agents(row):
    inner = tool("t", 3, "Read", {"path": "src/a.py"}) | {"parentSpanId": "agent"}
    made = row(otlp(ROOT, tool("ask", 1, "ask"), span("agent", "ask", 2, {KIND: "AGENT"}), inner))
    assert (made["subagent_calls"], made["steps_to_opened"]) == (1, 2)
