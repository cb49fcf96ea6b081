import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

MOODS = {"use": "command", "argv": [sys.executable, "-S", "moods.py"]}
ECHO = "import json, sys; print(json.dumps(dict(meta=dict(argv=sys.argv[1:], stdin=input()))))"


def test_each_fault_fails_its_task_and_leaves_no_process(check_faults, all_ended):
    errors = {
        "crash": "killed by signal 9 (Killed): last words",
        "raise": "KeyError: 'no index'",
        "exit": "set empty_status = 1",
        "endless": "over 0.5 MB",
        "flood": "over 0.5 MB",
        "rubbish": "hits: unknown key",
        "binary": "not UTF-8",
        "cut": "not valid JSON",
        "nul": "control character",
    }
    check_faults(errors, **MOODS)
    all_ended(7)


def test_prompts_stay_data(ask, awkward):
    argv = ["--q={task_prompt}", "--", "{task_prompt}", "{meta.k}", "{{task_id}}", '{"a":{}}']
    for prompt, packet in ask(
        awkward, use="command", argv=[sys.executable, "-Sc", ECHO, *argv]
    ).items():
        saw = packet["meta"]
        assert saw["argv"] == [f"--q={prompt}", "--", prompt, "[1,2]", "{task_id}", '{"a":{}}']
        assert json.loads(saw["stdin"])["task_prompt"] == prompt
    assert not Path("ran").exists() and not ask.result.suite["warnings"]


def test_a_leading_dash_is_no_option_and_grep_may_find_nothing(ask, write):
    write("ok.py", "run --version here")
    packets = ask(
        ["--version", "absent"], use="command", argv=["grep", "-l", "{task_prompt}", "ok.py"]
    )
    assert [packet["kind"] for packet in packets.values()] == ["pass", "missing_id"]
    assert "a space was put before it" in ask.result.err


def test_empty_status_does_not_excuse_a_traceback(ask):
    packets = ask(["exit", "raise"], empty_status=1, **MOODS)
    assert [packet["kind"] for packet in packets.values()] == ["missing_id", "route_error"]


def test_what_no_argument_can_hold_still_arrives_on_standard_input(ask):
    prompts = ["a\0b", "x" * 3_000_000]
    packets = ask(prompts, use="command", argv=["echo", "{task_prompt}"])
    assert all("read standard input" in packet["error"] for packet in packets.values())
    for prompt, packet in ask(prompts, use="command", argv=[sys.executable, "-Sc", ECHO]).items():
        assert json.loads(packet["meta"]["stdin"])["task_prompt"] == prompt
    assert ask(prompts, use="command", argv=["echo", "ok.py"])[prompts[1]]["kind"] == "pass"


def test_the_program_runs_in_the_configs_folder(suite, write, navfit, monkeypatch):
    write("search", "#!/bin/sh\nls ok.*\n").chmod(0o755)
    suite(["a"], use="command", argv=["./search"])
    monkeypatch.chdir(write("sub/x", "").parent)
    write("ok.py", "")
    assert navfit("run", "-c", "../navfit.toml").status == 0


def test_a_secret_arrives_and_its_echo_is_hidden(ask, monkeypatch):
    monkeypatch.setenv("MINE", "s3cr3t-value")
    packet = ask(["secret"], env={"GIVEN": "${MINE}"}, **MOODS)["secret"]
    assert packet["error"].endswith("PermissionError: ${MINE}")


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (["no-such-program"], "there is no program"),
        (["./moods.py"], "make it executable"),
        (["moods.py"], "write ./moods.py"),
        (["./broken"], "#! line"),
        ("grep -l x", "no shell splits argv"),
        ([], "fixed program"),
        (["{task_prompt}"], "fixed program"),
        (["echo", "{task_promt}"], "did you mean 'task_prompt'"),
        (["echo", "{expected_artifacts}"], "has no field"),
    ],
)
def test_a_command_that_cannot_start_is_a_config_error(suite, navfit, write, argv, words):
    write("broken", "#!/no/such/interpreter\n").chmod(0o755)
    suite(["a"], use="command", argv=argv)
    navfit("run").refused("navfit.toml:", words)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=lambda how: how.name)
def test_a_capture_killed_halfway_resumes(suite, navfit, write, eventually, all_ended, how):
    prompts = ["a", "b", "wait", "c"]
    suite(prompts, **MOODS)
    with subprocess.Popen(
        [sys.executable, "-m", "navfit_core", "capture"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as first:
        try:
            eventually(Path("hanging").exists)
        finally:
            first.send_signal(how)
    assert first.returncode in (130, -signal.SIGKILL)
    all_ended(3)
    write("go", "")
    assert navfit("capture").status == 0
    asked = [bytes.fromhex(word).decode() for word in Path("asked").read_text().split()]
    rows = Path("navfit-out/live.packets.jsonl").read_text().splitlines()
    assert asked == ["a", "b", "wait", "wait", "c"]
    assert [json.loads(row)["task_id"] for row in rows] == list("0123")


def test_a_daemon_that_keeps_the_pipes_does_not_hold_up_the_answer(ask, write):
    daemon = (
        "import subprocess as s; s.Popen(['sleep', '3'], start_new_session=True); print('ok.py')"
    )
    packets = ask(["a"], use="command", argv=[sys.executable, "-Sc", daemon], timeout_ms=2500)
    assert packets["a"]["kind"] == "pass"


def test_a_log_line_is_no_id(ask):
    packet = ask(["a"], use="command", argv=["printf", 'INFO loading\n["ok.py"]\n'])["a"]
    assert packet["kind"] == "route_error" and "standard error" in packet["error"]


def test_a_command_that_never_answers_is_soon_given_up(suite, navfit):
    suite(list("abcdefghij"), use="command", argv=["sleep", "9"], timeout_ms=50)
    navfit("run").refused("answered none of its first 5 calls", "no reply in 50 ms")
