"""From logs to a report, whatever the format."""

import gzip
import json
import subprocess
import sys

import pytest


def test_the_example_needs_no_config(navfit, root):
    folder = root / "fixtures" / "transcripts"
    result = navfit("run", folder / "tasks.toml", folder / "grep" / "*.jsonl", "--json")
    assert result.status == 1
    assert result.suite["details"]["transcripts"] == {"selected": "opened"}
    steps = {id_: row["steps_to_opened"] for id_, row in result.tasks.items()}
    assert steps == {"double-charge": 4, "stale-price": 5, "lost-coupon": None}
    summary = result.suite["summary"]
    assert (summary["steps_to_opened"], summary["reached_opened"]) == (4.5, 2 / 3)


def test_ordinary_packets_are_not_taken_for_logs(write, navfit):
    write("tasks.jsonl", [{"task_id": "t", "expected_artifacts": ["a"]}])
    meta = {"type": "user", "session_id": "s", "action": "run", "spans": []}
    write("run.jsonl", [{"task_id": "t", "selected_artifacts": ["a"], "meta": meta}])
    result = navfit("run", "tasks.jsonl", "run.jsonl", "--json")
    assert result.status == 0 and "tool_calls" not in result.tasks["t"]


def test_other_route_runs_do_not_import_the_readers(write):
    write("tasks.jsonl", [{"task_id": "t", "expected_artifacts": ["a"]}])
    write("run.jsonl", [{"task_id": "t", "selected_artifacts": ["a"]}])
    write("navfit.toml", '[[suite]]\nname = "s"\ntasks = "tasks.jsonl"\npackets = "run.jsonl"')
    code = (
        "import sys, navfit_core as n; assert n.Harness.from_config('navfit.toml').run().passed;"
        "print(*sorted(m.rpartition('.')[2] for m in sys.modules if '.transcripts.' in m))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split()[-2:] == ["names", "plugin"] and "logs" not in done.stdout.split()


@pytest.mark.parametrize(
    ("selected", "ids"),
    [("listed", ["src/a.py", "src/b.py"]), ("opened", ["src/b.py"]), ("edited", ["c.py"])],
)
def test_the_selected_list_is_scored_and_named(score, claude, selected, ids):
    edit = claude.call("Write", {"file_path": "/repo/c.py"})
    log = claude.log(claude.bash("ls src", "a.py\nb.py"), claude.read("/repo/src/b.py"), edit)
    result = score(log, selected=selected)
    row = result.tasks["t"]
    assert (row["selected_artifacts"], row["transcript"]["selected"]) == (ids, selected)
    assert result.suite["details"]["transcripts"]["selected"] == selected
    assert result.status == (selected != "listed")


@pytest.mark.parametrize(
    ("expected", "keys", "step"),
    [
        ("src/*", {}, 2),
        ("./src/a.py", {}, None),
        ("./src/a.py", {"ids": "paths"}, 2),
        ("lib/z.py", {"ids": {"use": "paths", "roots": ["/vendor"]}}, 3),
    ],
)
def test_the_first_expected_id_is_matched_as_the_verdict_is(row, claude, jit, expected, keys, step):
    reads = map(claude.read, ["/repo/README.md", "/repo/src/a.py", "/vendor/lib/z.py"])
    made = row(claude.log(*reads), [expected], **keys)
    assert (made["steps_to_opened"], made["tokens_to_opened"]) == (step, step and step * 100)
    assert made["reached_opened"] == (made["sufficiency_status"] == "pass") == bool(step)


def test_an_id_judged_not_relevant_is_not_reached(row, claude):
    task = {"expected_artifacts": {"a.py": 0, "b.py": 2}}
    assert (
        row(claude.log(claude.read("a.py"), claude.read("b.py")), task=task)["steps_to_opened"] == 2
    )


def test_a_prefix_does_not_turn_a_folder_into_a_file(row, claude):
    log = claude.log(claude.bash("ls src", "util\nMakefile"))
    assert row(log, ["src/*"], selected="listed")["selected_artifacts"] == []
    made = row(log, ["./src/Makefile"], selected="listed", ids="paths")
    assert made["selected_artifacts"] == ["src/Makefile"]


def test_a_task_without_a_log_is_a_miss(write, navfit, claude):
    write("tasks.jsonl", [{"task_id": id_, "expected_artifacts": ["a.py"]} for id_ in "tu"])
    write("t.jsonl", claude.log(claude.read("a.py")))
    summary = navfit("run", "tasks.jsonl", "t.jsonl", "--json").suite["summary"]
    assert (summary["reached_opened"], summary["steps_to_opened"]) == (0.5, 1)


def test_going_straight_to_the_file_is_no_regression(score, claude, write, navfit):
    searched = claude.log(claude.bash("ls src", "a.py"), claude.read("src/a.py"))
    write("before.json", score(searched).out)
    write("after.json", score(claude.log(claude.read("src/a.py"))).out)
    assert navfit("compare", "before.json", "after.json").status == 0


def test_measures_can_be_gated(score, claude):
    log = claude.log(claude.read("b.py"), claude.read("src/a.py"))
    assert score(log, gate={"max": {"steps_to_opened": 2, "tokens_to_opened": 200}}).status == 0
    assert score(log, gate={"max": {"steps_to_opened": 1}}).status == 1
    assert score(log, gate={"max": {"tool_time_ms": 1e9}}).status == 1


def test_the_first_command_skips_what_is_not_navigation(row, claude):
    log = claude.log(
        claude.call("TodoWrite", {}),
        claude.bash("echo x > notes.txt"),
        claude.bash("rg retry", "Exit code 2\nno", error=True),
        claude.read("src/a.py"),
    )
    made = row(log, task={"forbidden_first_routes": ["rg "]})
    assert made["transcript"]["first_command"] == {"step": 3, "tool": "Bash", "command": "rg retry"}
    assert (made["sufficiency_failure_kind"], made["failed_calls"]) == ("forbidden_route", 1)


def test_failed_and_unanswered_calls_add_no_id(row, claude):
    silent = claude.bash("grep x a.py", "Exit code 1", error=True)
    made = row(claude.log(claude.read("a.py", error=True), claude.read("b.py")[:1], silent))
    assert (made["selected_artifacts"], made["tool_calls"], made["failed_calls"]) == ([], 3, 1)


def test_a_change_of_folder_lasts_until_the_shell_is_reset(row, claude):
    log = claude.log(
        claude.bash("cd src"),
        claude.bash("cat a.py"),
        claude.bash("cd /tmp", "Shell cwd was reset to /repo"),
        claude.bash("cat b.py"),
    )
    assert row(log)["selected_artifacts"] == ["src/a.py", "b.py"]


def test_roots(score, claude):
    calls = claude.read("/repo/src/a.py"), claude.bash("cat b.py")
    moved = score(claude.log(*calls, cwd="/repo/src"), root="/repo/")
    assert moved.tasks["t"]["selected_artifacts"] == ["src/a.py", "src/b.py"]
    rootless = score(claude.log(*calls, cwd=None))
    assert rootless.tasks["t"]["selected_artifacts"] == ["/repo/src/a.py", "b.py"]
    assert "set `root`" in rootless.suite["warnings"][0] and not moved.suite["warnings"]


def test_windows_paths(row, claude):
    grep = claude.call("Grep", {"pattern": "x"}, "lib\\b.py:1:x\nC:\\repo\\c.py-2-y")
    log = claude.log(grep, claude.read("c:\\repo\\src\\a.py"), cwd="C:\\repo")
    assert row(log)["selected_artifacts"] == ["src/a.py"]
    assert row(log, selected="listed")["selected_artifacts"] == ["lib/b.py", "c.py"]


def test_the_table_can_be_extended(score, claude):
    log = claude.log(
        claude.call("mcp__fs__read", {"path": "src/a.py"}, "text"),
        claude.call("peek", {"path": "b.py"}),
        claude.bash("jj show c.py"),
    )
    stock = score(log)
    assert stock.tasks["t"]["selected_artifacts"] == []
    assert "(peek)" in stock.suite["warnings"][0] and "`tools`" in stock.suite["warnings"][0]
    taught = score(log, tools={"open": ["mcp__*__read", "peek"]}, programs={"open": "jj show"})
    assert taught.tasks["t"]["selected_artifacts"] == ["src/a.py", "b.py", "c.py"]
    assert not taught.suite["warnings"]


def test_a_delegation_whose_calls_are_missing(score, claude):
    agent = claude.call("Agent", {"prompt": "look"}, id_="parent")
    task = {"forbidden_first_routes": ["grep"]}
    result = score(claude.log(agent, claude.read("src/a.py")), task=task)
    made = result.tasks["t"]
    assert (made["first_contact_command"], made["sufficiency_status"]) == (None, "unavailable")
    assert made["transcript"]["partial"] and made["subagent_calls"] is None
    assert "partial" in result.suite["warnings"][0]
    inner = claude.read("src/a.py", parent="parent")
    made = score(claude.log(agent[:1], inner, agent[1:]), task=task).tasks["t"]
    assert (made["first_contact_command"], made["sufficiency_status"]) == ("Read", "pass")
    assert (made["tool_calls"], made["subagent_calls"]) == (2, 1)


def test_commands_that_do_not_parse_are_counted(score, claude):
    result = score(claude.log(claude.read("src/a.py"), claude.bash("cat 'b.py")))
    assert result.suite["summary"]["unparsed_call_count"] == 1
    assert "t step 2" in result.suite["warnings"][0]


@pytest.mark.parametrize(
    ("end", "kind", "error"),
    [
        ({"subtype": "error_max_turns"}, "route_error", "error_max_turns"),
        ({"is_error": True, "result": "Credit is low"}, "route_error", "Credit is low"),
        ({"is_error": True, "result": "Request timed out"}, "route_timeout", "Request timed out"),
    ],
)
def test_a_stopped_run_fails_and_keeps_its_calls(row, claude, end, kind, error):
    made = row(claude.log(claude.read("src/a.py"), **end))
    assert (made["sufficiency_failure_kind"], made["error"]) == (kind, error)
    assert (made["transcript"]["ending"], made["steps_to_opened"]) == ("stopped", 1)


def test_half_a_last_line_truncates_even_inside_a_character(score, claude):
    whole = claude.text(claude.log(claude.read("src/a.py"), result="né")).encode()
    result = score(whole[: whole.index("é".encode()) + 1])
    made = result.tasks["t"]
    assert (made["error"], made["transcript"]["cut_line"]) == ("transcript truncated", 4)
    assert (made["wall_ms"], made["input_tokens"], made["tokens_to_opened"]) == (None, None, 100)
    assert result.status == 1 and "t.jsonl:4" in result.suite["warnings"][0]


def test_an_empty_log_is_a_truncated_run(row):
    assert row("")["error"] == "transcript truncated"


def test_half_a_surrogate_pair_is_survived(row, claude):
    log = claude.log(claude.bash("cat src/a.py # \ud83d"), result="\ud83d")
    assert row(log)["first_contact_command"] == "cat src/a.py # ?"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-16"),
        lambda text: json.dumps(list(map(json.loads, text.splitlines())), indent=1),
        lambda text: '{"type": "novel"}\n' + text + "[1]\n",
    ],
)
def test_other_ways_to_save_a_log(row, claude, saved):
    log = claude.log(claude.read("src/a.py"))
    assert row(saved(claude.text(log))) == row(log)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("t.traj.json", {}),
        ("t.jsonl.gz", {}),
        ("run-t-3.jsonl", {"task_id_pattern": r"^run-(\w+)"}),
        ("jobs/t/agent.jsonl", {"task_id_pattern": r"^jobs/([^/]+)/"}),
    ],
)
def test_task_ids_come_from_the_path(row, claude, write, name, keys):
    path = write(name, claude.text(claude.log(claude.read("src/a.py"))))
    assert row(path, **keys)["sufficiency_status"] == "pass"


def test_repeats(score, claude, write, tmp_path):
    write("t-1.jsonl", claude.log(claude.read("src/a.py")))
    write("t-2.jsonl", claude.log(claude.read("b.py")))
    logs, keys = tmp_path / "t-*.jsonl", {"task_id_pattern": "(t)-"}
    score(logs, **keys).refused("t-2.jsonl", "repeats = true")
    made = score(logs, repeats=True, **keys).tasks["t"]
    assert (made["flaky"], made["reached_opened"]) == (True, 0.5)


def test_refusals(score, claude, write):
    log = claude.log(claude.read("src/a.py"))
    lines = claude.text(log).splitlines(keepends=True)
    score("".join([lines[0], lines[1][:30] + "\n", *lines[2:]])).refused("t.jsonl:2")
    score("Warning: no stdin\n" + "".join(lines)).refused("t.jsonl:1")
    score('{"trajectory": [{"action": "l').refused("t.jsonl:1", "cut off")
    score("".join([*lines[:-1], lines[-1].replace("}}}", "}},}")])).refused("t.jsonl:4")
    score({"hello": 1}).refused("t.json", "known format", "swe_agent")
    score(log[-1:]).refused("stream-json")
    score([*log, log[0] | {"session_id": "other"}]).refused("t.jsonl:5", "second session")
    score(write("other.jsonl", log)).refused("'other'", "task_id_pattern")
    score(log, task_id_pattern="(").refused("navfit.toml", "regular expression")
    score(log, task_id_pattern="t").refused("no group")
    score(log, task_id_pattern="(zz)").refused("finds no id in 't'")
    score(log, selected="open").refused("selected", "opened")
    score(log, tools={"opens": ["x"]}).refused("opens")


def test_logs_alone_are_refused(navfit, write, claude):
    navfit("run", write("t.jsonl", claude.log())).refused("`tasks`", "`packets`")


def test_explain_shows_the_calls_that_matter(score, navfit, claude):
    score(claude.log(claude.read("x.py", error=True), claude.bash("head src/a.py")))
    shown = " ".join(navfit("explain", "t").out.split())
    assert "log t.jsonl (claude_code, complete) listed 0 ids; none expected" in shown
    assert "opened (scored) 1 id; first expected at step 2: head src/a.py" in shown
    assert "failed steps 1" in shown


def test_a_baseline_of_another_list_is_refused(score, claude, write, navfit):
    write("old.json", score(claude.log(claude.read("src/a.py")), selected="listed").out)
    score(claude.log(claude.read("src/a.py")))
    navfit("run", "--baseline", "old.json").refused("the setting selected was listed")


def test_a_run_has_no_budget_unless_its_task_writes_one(write, navfit, claude):
    patch = "--- a/src/b.py\n+++ b/src/b.py\n@@ -1 +1 @@\n-x\n+y\n"
    log = claude.log(claude.read("/repo/src/b.py"))
    log[-1]["duration_ms"] = 90_000
    write("t.jsonl", log)
    for budget, status in ((None, "unavailable"), (60_000, "fail")):
        write(
            "tasks.jsonl", [{"task_id": "t", "expected_patch": patch, "latency_budget_ms": budget}]
        )
        row = navfit("run", "tasks.jsonl", "t.jsonl", "--json").tasks["t"]
        assert (row["wall_ms"], row["latency_status"]) == (90_000, status)
        assert (row["sufficiency_status"], row["steps_to_opened"]) == ("pass", 1)
