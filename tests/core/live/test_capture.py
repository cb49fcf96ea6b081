import asyncio
import fcntl
import json
import os
import resource
import time
from pathlib import Path

import psutil
import pytest

from navfit_core import Harness
from navfit_core.live.capture import captured_together
from navfit_core.plugins.config import load_config
from navfit_core.run.project import Project

CAPTURE = Path("navfit-out/live.packets.jsonl")
JOURNAL = Path("navfit-out/live.packets.jsonl.partial")
# The router stops the run at task c for as long as the file `stop` is there.
STOPS = (
    "fail(__import__('navfit_core').InputError('halt')) "
    "if id == 'c' and (folder / 'stop').exists() else [request['task_prompt']]"
)


def test_a_capture_scores_offline_as_it_did_live(live, navfit):
    live(answer="{'a': ['a.py'], 'b': ['x.py']}[id]")
    online = navfit("run", "--json")
    offline = navfit("run", "tasks.jsonl", CAPTURE, "--json")
    assert [task["sufficiency_status"] for task in online.suite["tasks"]] == [
        "pass",
        "fail",
        "fail",
    ]
    for key in ("summary", "tasks", "verdict"):
        assert online.suite[key] == offline.suite[key]


def test_capture_counts_faults_and_exits_0(live, navfit):
    live(answer="asyncio.sleep(99) if id == 'a' else [] if id == 'b' else 1 / 0", timeout_ms=300)
    result = navfit("capture")
    assert result.status == 0
    assert result.out.startswith(f"live: 3 packets in {CAPTURE}, 1 error, 1 timeout, start-up ")


def test_the_request_holds_no_answer(live, navfit, write, rows):
    live(answer="{'meta': {'saw': request}}")
    task = {"task_id": "a", "task_prompt": "where?", "meta": {"repo": "r"}}
    answers = {
        "expected_artifacts": "GOLD",
        "scent_terms": "GOLD",
        "forbidden_first_routes": "GOLD",
    }
    write("tasks.jsonl", [task | answers])
    navfit("capture")
    saw = rows()[0]["meta"]["saw"]
    assert task.items() <= saw.items() and "GOLD" not in json.dumps(saw)


def test_what_the_router_claims_of_time_and_stamp_is_replaced(live, navfit, rows):
    claim = "{'wall_ms': 0, 'task_id': 'a', 'meta': {'capture': 1, 'own': 2}}"
    live("a", answer=f"asyncio.sleep(0.05, {claim})")
    navfit("capture")
    (row,) = rows()
    assert (row["task_id"], row["meta"]["own"], row["meta"]["capture"]["format"]) == ("a", 2, 2)
    assert row["wall_ms"] >= 49


def test_start_up_is_reported_apart(live, navfit):
    live(start="asyncio.sleep(0.4)", timeout_ms=390)
    result = navfit("run", "--json")
    assert result.status == 0
    assert result.suite["details"]["router"]["startup_ms"] >= 399


def test_repeats_go_in_rounds_and_name_the_flaky_task(live, navfit, calls, rows):
    live("ab", {"repeats": 3}, answer="[] if calls.count('b') == 2 and id == 'b' else [id + '.py']")
    result = navfit("run")
    assert calls() == "start a b a b a b stop"
    assert [(r["task_id"], r["meta"]["capture"]["repeat"]) for r in rows()] == [
        (task, repeat) for task in "ab" for repeat in (1, 2, 3)
    ]
    assert result.status == 1 and "1 task passed only some repeats: b" in result.err


def test_explain_reuses_only_a_capture_of_the_same_calls(live, navfit, calls, write):
    live()
    navfit("run")
    calls()
    navfit("explain", "a")
    assert calls() == ""
    navfit("run")
    assert calls() == "start a b c stop"
    for changed in ({"ids": "abd"}, {"ids": "abd", "answer": "[]"}):
        live(**changed)
        navfit("explain", "a")
        assert calls() == "start a b d stop"


def test_an_interrupted_capture_keeps_the_finished_one_and_resumes(
    live, navfit, write, calls, rows
):
    live("abcd", answer=STOPS)
    navfit("capture")
    finished, stop = CAPTURE.read_bytes(), write("stop", "")
    navfit("capture").refused("halt")
    assert CAPTURE.read_bytes() == finished
    kept = rows(JOURNAL)
    JOURNAL.write_bytes(JOURNAL.read_bytes() + b'{"task_id":"c","sel')
    navfit("capture").refused("halt")
    stop.unlink()
    calls()
    assert "keeping 2 packets" in navfit("capture").err
    assert calls() == "start c d stop"
    assert rows()[:2] == kept and len(rows()) == 4 and not JOURNAL.exists()


@pytest.mark.parametrize(
    ("change", "asked"),
    [("prompt", "a c"), ("router", "a b c"), ("script", "a b c"), ("fresh", "a b c"), ("", "c")],
)
def test_only_unchanged_calls_are_resumed(live, navfit, write, calls, change, asked):
    live(answer=STOPS, start="None")  # which also names the script None.py
    script, stop = write("None.py", "one"), write("stop", "")
    navfit("capture").refused("halt")
    stop.unlink()
    calls()
    if change == "prompt":
        write("tasks.jsonl", Path("tasks.jsonl").read_text().replace("a.py", "new.py"))
    elif change == "router":
        live(answer=STOPS, start="0")
    elif change == "script":
        script.write_text("two")
    navfit("capture", *["--fresh"] * (change == "fresh"))
    assert calls() == f"start {asked} stop"


@pytest.mark.parametrize("name", ["mine.jsonl", "mine.jsonl.partial"])
@pytest.mark.parametrize(
    "content", ['{"task_id": "a", "wall_ms": 1}\n', "notes", "[1]\n", "\xff\n"]
)
def test_a_file_that_is_no_capture_is_never_overwritten(live, navfit, write, calls, name, content):
    live(suite={"packets": "mine.jsonl"})
    path = write(name, content.encode("latin-1"))
    navfit("run").refused(name, "not a navfit capture")
    assert path.read_bytes() == content.encode("latin-1") and calls() == ""


def test_a_newer_format_is_refused_by_name(live, navfit, write):
    live()
    write(CAPTURE, [{"task_id": "a", "meta": {"capture": {"format": 3}}}])
    navfit("capture").refused("format 3", "upgrade")


def test_two_captures_do_not_share_a_journal(live, navfit, write):
    live()
    with write(JOURNAL, "").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        navfit("capture").refused("another navfit")
    assert JOURNAL.exists()


def test_a_suites_name_stays_inside_the_output_folder(live, navfit):
    live(suite={"name": "../up"})
    navfit("capture")
    assert [path.name for path in Path("navfit-out").iterdir()] == ["..%2Fup.packets.jsonl"]


def test_tasks_in_other_names_are_joined_to_the_capture(live, navfit, write):
    fields = {"task_id": "id", "task_prompt": "q", "expected_artifacts": "gold"}
    live(suite={"fields": fields | {"selected_artifacts": "old"}})
    write("tasks.jsonl", [{"id": 7, "q": "é.py", "gold": ["é.py"], "old": []}])
    assert navfit("run", "--json").tasks["7"]["sufficiency_status"] == "pass"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"timeout": 5}, "did you mean 'timeout_ms'"),
        ({"timeout_ms": 0}, "above 0"),
        ({"concurrency": 0}, "from 1 to"),
        ({"use": "comand"}, "did you mean 'command'"),
        ({"suite": {"repeats": True}}, "how often"),
        ({"suite": {"repeats": 1_000_000}}, "from 1 to 1,000"),
        ({"ids": map(str, range(1001)), "suite": {"repeats": 1000}}, "1,001,000 calls"),
        ({"suite": {"packets": "*.jsonl"}}, "one file"),
        ({"suite": {"packets": "."}}, "not a navfit capture"),
        ({"start": "1 / 0"}, "cannot start: ZeroDivisionError"),
        ({"start": "asyncio.sleep(99)", "startup_timeout_ms": 20}, "startup_timeout_ms"),
    ],
)
def test_a_bad_router_is_a_config_error(live, navfit, options, words):
    live(**options)
    navfit("run").refused(words)
    assert not CAPTURE.exists() and not JOURNAL.exists()


def test_capture_needs_a_router(write, navfit):
    write("rows.jsonl", [{"task_id": "a", "expected_artifacts": "x"}])
    write("navfit.toml", '[[suite]]\nname = "s"\npath = "rows.jsonl"\n')
    navfit("capture").refused("no suite has a `router`")
    navfit("capture", "-s", "s").refused("has no `router`")


@pytest.mark.parametrize(
    "command", ["run", "capture", "explain a", "compare live live", "selftest"]
)
def test_no_exec_refuses_a_router(write, navfit, command):
    write("tasks.jsonl", [{"task_id": "a", "expected_artifacts": "x"}])
    router = 'router = { use = "command", argv = ["touch", "ran"] }'
    write("navfit.toml", f'[[suite]]\nname = "live"\ntasks = "tasks.jsonl"\n{router}\n')
    navfit(*command.split(), "--no-exec").refused("--no-exec refuses live routers")
    assert not Path("ran").exists()
    navfit(*command.split())
    assert Path("ran").exists()


def test_the_harness_runs_inside_an_event_loop(live):
    async def as_in_a_notebook():
        return Harness.from_config("navfit.toml").run()

    live()
    assert asyncio.run(as_in_a_notebook()).passed


def test_provenance_names_the_routers_plugin(live, navfit):
    live()
    plugins = navfit("run", "--json").json["provenance"]["plugins"]
    assert "scripted.py" in [plugin["distribution"] for plugin in plugins]


@pytest.mark.parametrize("command", ["run", "explain a"])
def test_only_capture_resumes(live, navfit, calls, command):
    live()
    navfit("capture")
    CAPTURE.rename(JOURNAL)
    calls()
    navfit(*command.split())
    assert calls() == "start a b c stop" and not JOURNAL.exists()


@pytest.mark.parametrize("stamped", [True, False])
def test_explain_says_how_old_its_evidence_is(live, navfit, rows, write, stamped):
    live()
    assert "ago" not in navfit("explain", "a").err
    then, older = int(time.time()) - 3 * 86_400 - 5, rows()
    for stamp in (row["meta"]["capture"] for row in older):
        stamp["asked_at"] = then
        if not stamped:
            stamp["format"] = 1
            del stamp["asked_at"]
    write(CAPTURE, older)
    if not stamped:
        os.utime(CAPTURE, (then, then))
    assert "its capture from 3 days ago" in navfit("explain", "a").err


def test_a_journal_that_cannot_grow_is_named(live, navfit_process):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    live(answer="['x' * 1500]")
    result = navfit_process("capture", preexec_fn=small_files, env={"PYTHONDONTWRITEBYTECODE": "1"})
    result.refused(f"{JOURNAL}: cannot be written: File too large")


def test_the_journal_is_closed_before_it_is_deleted(live, navfit, monkeypatch):
    def as_on_windows(path, unlink=Path.unlink):
        if any(file.path == str(path.resolve()) for file in psutil.Process().open_files()):
            raise PermissionError(13, "in use")
        unlink(path)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    live()
    assert navfit("capture").status == 0 and not JOURNAL.exists()


def test_a_long_reply_meets_only_the_caps_that_are_set(live, navfit, rows):
    reply = {"answer": "{'summary': 'x' * 600_000}", "max_output_mb": 50}
    live("a", {"limits": {"record_mb": 1}}, **reply)
    navfit("capture")
    assert len(rows()[0]["summary"]) == 600_000
    live("a", {"limits": {"record_mb": 0.5}}, **reply)
    navfit("capture")
    assert "over 0.5 MB (limits.record_mb)" in rows()[0]["error"]


def test_routers_captured_together_take_turns_and_keep_their_own_packets(live, calls):
    plans = []
    for answer in ("['first']", "['second']"):
        live("abcdefgh", answer=answer)
        plans += Project.open(load_config(Path("navfit.toml"))).plans()
    scoring = captured_together(plans, progress=lambda *_: None)
    assert calls() == "start start a a b b c c d d e e f f g g h h stop stop"
    for plan, answer in zip(scoring, ("first", "second"), strict=True):
        trials = [trial for item in plan.load() for trial in plan.read(item).trials]
        assert [trial.packet.selected_artifacts for trial in trials] == [(answer,)] * 8


@pytest.mark.parametrize("sides", [("navfit.toml", "other.toml"), ("live", "live")])
def test_compare_interleaves_live_routers_and_only_then_tests_timings(live, navfit, calls, sides):
    def timing_p(result):
        differences = result.suite["comparison"]["differences"]
        return next(each["p_value"] for each in differences if each["figure"] == "p50_wall_ms")

    live("abcdefgh", answer="[]")
    Path("navfit.toml").rename("other.toml")
    live("abcdefgh")
    result = navfit("compare", *sides, "--json")
    assert calls() == "start start a a b b c c d d e e f f g g h h stop stop"
    assert result.status == (sides[1] == "other.toml") and timing_p(result) is not None
    navfit("run", "--sink", "json=before.json")
    assert timing_p(navfit("compare", "before.json", "live", "--json")) is None
