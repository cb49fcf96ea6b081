import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest


def on_a_terminal(**env):
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | env
    command = [sys.executable, "-m", "navfit_core", "run"]
    with subprocess.Popen(command, stdout=theirs, env=environment):
        os.close(theirs)
        output = b""
        with suppress(OSError):  # Linux ends a closed terminal with EIO
            while more := os.read(ours, 4096):
                output += more
    os.close(ours)
    return output.decode()


def test_colour_is_for_terminals_that_want_it(mixed, navfit):
    assert "\x1b[31m" in on_a_terminal()
    for plain in (on_a_terminal(NO_COLOR="1"), navfit("run").out):
        assert "FAIL: search" in plain and "\x1b" not in plain


def test_hostile_text_is_no_escape(hostile, hostile_shown):
    output = on_a_terminal()
    assert f"{hostile_shown}  missing_id" in output
    assert "\x1b[31mh" not in output and "\0" not in output


@pytest.mark.parametrize("teams", [5, 200])
def test_a_large_suite_fits_a_screen(project, trial, navfit, monkeypatch, teams):
    monkeypatch.setenv("COLUMNS", "80")
    project([trial(f"t{n}", ["b"], label=f"{n % teams:030}"[::-1]) for n in range(400)])
    lines = navfit("run").out.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 80


def test_the_text_is_the_same_whether_or_not_rows_are_kept(mixed, navfit):
    assert navfit("run").out == navfit("run", "--sink", "json").out


def test_a_loss_in_one_slice_is_named(changed, navfit):
    out = navfit("run", "--baseline", "before.json").out
    assert "team y fell: pass_rate 1.0000 to 0.0000" in out
    assert "broken  missing_id: missing a.py (broken)" in out


def test_too_few_tasks_is_said_once(changed, navfit):
    assert navfit("run", "--baseline", "before.json").out.count("too few tasks") == 1


def test_only_judgements_show_their_counts(mixed, write, navfit):
    assert "unjudged_id_count" not in navfit("run", "trials.jsonl", "-m", "RR").out
    write("qrels.txt", "q 0 a 1\n"), write("run.txt", "q Q0 b 1 0.5 x\n")
    out = navfit("run", "qrels.txt", "run.txt").out
    assert "unjudged_id_count 1" in out and "duplicate_id_count" not in out


def test_two_arms_of_logs_name_each_other_and_the_list_that_was_scored(navfit, root, tmp_path):
    config = root / "fixtures" / "transcripts" / "navfit.toml"
    sinks = ["--sink", "markdown=r.md", "--sink", "html=r.html"]
    out = navfit("compare", "grep", "indexed", "-c", config, *sinks).out
    assert "against      grep" in out and 'selected = "opened"' in out
    assert "Against `grep`" in (tmp_path / "r.md").read_text(encoding="utf-8")
    assert "from grep to indexed" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_judged_queries_are_counted_by_the_deciding_figure(write, navfit):
    write("qrels.txt", "q 0 a 3\nq 0 b 1\n")
    write("before.txt", "q Q0 x 1 3 r\nq Q0 b 2 2 r\nq Q0 a 3 1 r\n")
    write("after.txt", "q Q0 a 1 3 r\n")
    navfit("run", "qrels.txt", "before.txt", "-m", "nDCG@10", "--sink", "json=b.json")
    result = navfit("run", "qrels.txt", "after.txt", "-m", "nDCG@10", "--baseline", "b.json")
    assert "1 better, 0 worse, 0 tied by nDCG@10\n" in result.out
