import os
import subprocess
import sys
from pathlib import Path

import pytest

import navfit_core
from tests.rows import config, row


def test_version_and_help(navfit):
    assert navfit("--version").out == f"navfit {navfit_core.__version__}\n"
    listed = navfit("--help").out
    for command in "run explain init plugins compare accept selftest capture verify".split():
        assert f"\n  {command} " in listed
    navfit("runn").refused("did you mean 'run'")
    navfit("run", "--nope").refused("--nope")


@pytest.mark.parametrize("content", ["", "\n\n", "[]", '{"suite": "s", "cases": []}'])
def test_an_empty_suite_never_passes(navfit, write, content):
    navfit("run", write("rows.json", content)).refused("no task")


def test_bad_input_names_file_line_field_and_remedy_and_writes_nothing(navfit, write):
    write("rows.jsonl", [row("a"), row("b", wall_ms=-1), row("c", wal_ms=1)])
    write("navfit.toml", config("[[sink]]", "use = 'json'"))
    navfit("run").refused(
        "rows.jsonl:2: packet.wall_ms: expected a number of 0 or more, found -1",
        "rows.jsonl:3: packet.wal_ms: unknown key; did you mean 'wall_ms'?",
    )
    assert not Path("navfit-out").exists()


def test_the_first_twenty_faults_are_shown_together(navfit, write):
    result = navfit("run", write("rows.jsonl", [row(str(n), wall_ms="x") for n in range(50)]))
    assert result.err.count("wall_ms") == 20
    assert "stopped after 20 problems" in result.err


def test_an_error_message_cannot_carry_a_terminal_escape(navfit, write):
    result = navfit("run", write("rows.jsonl", [row("t", **{"\x1b[2J": 1})]))
    result.refused("\\x1b[2J")
    assert "\x1b" not in result.err


def test_warnings_stay_out_of_the_json(navfit, write):
    write("tasks.jsonl", [row("t")["task"]])
    write(
        "packets.jsonl", [{"task_id": name, "selected_artifacts": ["a"]} for name in ("t", "stray")]
    )
    result = navfit("run", "tasks.jsonl", "packets.jsonl", "--json")
    assert (result.status, result.suite["summary"]["orphan_packet_count"]) == (0, 1)
    assert "stray" in result.err


def test_repeats_fold_into_one_task_and_the_flaky_are_named(navfit, write):
    write("tasks.jsonl", [row(name)["task"] for name in ("steady", "flaky")])
    runs = [("steady", "a", 1), ("flaky", "a", 10), ("steady", "a", 3), ("flaky", "x", None)]
    write(
        "packets.jsonl",
        [{"task_id": t, "selected_artifacts": s, "wall_ms": ms} for t, s, ms in runs],
    )
    navfit("run", "tasks.jsonl", "packets.jsonl").refused("a second packet", "repeats")
    write(
        "navfit.toml",
        "[[suite]]\nname='s'\ntasks='tasks.jsonl'\npackets='packets.jsonl'\nrepeats=true",
    )
    result = navfit("run", "--json")
    fields = ("sufficiency_status", "recall_at_packet", "wall_ms", "flaky", "selected_artifacts")
    assert [[task[field] for field in fields] for task in result.suite["tasks"]] == [
        ["pass", 1, 2, False, ["a"]],
        ["fail", 0.5, None, True, ["x"]],  # The call that was not timed may be the slow one.
    ]
    assert "passed only some repeats: flaky" in result.err


def test_explain(navfit, root):
    def explain(*arguments):
        return navfit("explain", *arguments, "--config", root / "navfit.toml")

    shown = explain("lockout").out
    for words in ("missing shop/auth/lockout.py", "1. shop/auth/passwords.py", "620 ms against"):
        assert words in shown
    assert (
        "--suite contract --case weak_scent_rejected  (weak_scent)"
        in explain("refund-rounding").out
    )
    assert "no cue for rounding" in explain("refund-rounding", "--case", "weak_scent_rejected").out
    assert explain("lockout", "--json").json[0]["suite"] == "search"
    explain("lokout").refused("try lockout")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_results_that_cannot_be_printed_are_exit_2(write, flags):
    command = [sys.executable, "-m", "navfit_core", "run", write("rows.jsonl", [row("t")]), *flags]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert "No space left" in done.stderr and "Traceback" not in done.stderr


def test_fewer_repeats_than_the_suite_declares_are_unavailable(navfit, write):
    write("rows.jsonl", [row("t"), row("t"), row("u")])
    write("navfit.toml", config("repeats = 2"))
    assert "u  missing_repeats: has 1 of the 2 packets" in navfit("run").out


def test_a_metric_flag_adds_to_a_loaders_own(navfit, write):
    files = write("qrels.txt", "q 0 a 1\n"), write("run.txt", "q Q0 a 1 1.0 x\n")
    assert navfit("run", *files, "-m", "R@5", "--json").suite["summary"].keys() >= {"AP", "R@5"}


def test_a_label_leaves_the_rows_own_fields_alone(navfit, write):
    write("rows.jsonl", [row("t", task={"meta": {"case_id": "c"}})])
    suite = navfit("run", "rows.jsonl", "-g", "timed_out", "--json").suite
    assert (suite["tasks"][0]["timed_out"], list(suite["timed_out_metrics"])) == (False, ["false"])
    navfit("run", "rows.jsonl", "-g", "case_id").refused("a field of navfit's own")
    navfit("run", "rows.jsonl", "-g", "scent_text").refused("no task has the label")


@pytest.mark.parametrize("other", ["AUTH", " auth", "auth.", "ａｕｔｈ", "oauth"])
def test_labels_that_look_alike_are_warned_about(navfit, write, other):
    write("rows.jsonl", [row(name, task={"route_type": name}) for name in ("auth", other)])
    assert ("look alike" in navfit("run", "rows.jsonl").err) is (other != "oauth")
