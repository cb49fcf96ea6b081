"""What navfit writes destroys nothing, misleads nobody, and stays text."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navfit_core import Harness, NavfitError
from navfit_core.base.console import filtered_console, without_commands

ROW = {"task_id": "t", "expected_artifacts": ["a"], "selected_artifacts": ["a"]}
TASK = {"task_id": "t", "task_prompt": "p", "expected_artifacts": ["a"]}
ONE = '[[suite]]\nname = "one"\npath = "one.jsonl"\n'
LIVE = '[[suite]]\nname = "live"\ntasks = "tasks.jsonl"\nrouter = %s\n'
PYTHON = '{use = "python", function = "r.py:route"}'
ROUTER = "def route(prompt):\n    open('calls', 'a').write('.')\n    return ['a']\n"
PEOPLE = "".join(f'[[sink]]\nuse = "{name}"\n' for name in ("junit", "markdown", "html", "json"))
NAVFIT = [sys.executable, "-m", "navfit_core"]


@pytest.fixture(autouse=True)
def files(write):
    write("one.jsonl", [ROW])
    write("tasks.jsonl", [TASK])
    write("r.py", ROUTER)
    write("navfit.toml", ONE)


@pytest.mark.parametrize(
    "router",
    [
        PYTHON,
        '{use = "python", function = "r:route"}',
        '{use = "command", argv = ["sh", "-c", "python3 r.py --fast"]}',
    ],
)
@pytest.mark.parametrize("suite", ["one", "live"])
def test_no_sink_replaces_a_routers_script(write, navfit, router, suite):
    write("navfit.toml", ONE + LIVE % router)
    navfit("run", "-s", suite, "--sink", "json=r.py").refused("would overwrite the input r.py")
    assert Path("r.py").read_text() == ROUTER


@pytest.mark.parametrize(
    "sink",
    [
        "jsonl=other.jsonl",
        "jsonl=link.jsonl",
        "records=.",
        "html=navfit-debt.toml",
        "markdown=navfit-baseline.jsonl",
        "junit=navfit.toml",
    ],
)
def test_no_sink_replaces_what_another_suite_or_the_gate_reads(write, navfit, tmp_path, sink):
    (tmp_path / "link.jsonl").symlink_to(write("other.jsonl", [ROW]))
    write("result.json", [ROW])
    write("navfit.toml", ONE + '[[suite]]\nname = "two"\npath = ["oth*.jsonl", "result.json"]\n')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    navfit("run", "-s", "one", "--sink", sink).refused("would overwrite the input")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("suite", ["one", "maps"])
@pytest.mark.parametrize("sink", ["json", "markdown"])
def test_no_sink_replaces_a_file_that_a_task_names(write, navfit, suite, sink):
    grid = write("depot.map", "type octile\nheight 1\nwidth 2\nmap\n..\n")
    task = {"task_id": "t", "grid": "depot.map", "start": [0, 0], "goal": [0, 1]}
    write("maps.jsonl", [{"task": task, "packet": None}])
    write("navfit.toml", ONE + '[[suite]]\nname = "maps"\nfamily = "terrain"\npath = "maps.jsonl"')
    navfit("run", "-s", suite, "--sink", f"{sink}=depot.map").refused("would overwrite the input")
    assert grid.read_text().startswith("type octile")


def test_a_broken_suite_that_is_not_run_stops_no_sink(write, navfit):
    write("navfit.toml", ONE + '[[suite]]\nname = "two"\npath = "gone.jsonl"\n')
    report = write("report.json", "earlier")
    assert navfit("run", "-s", "one", "--sink", "json=report.json").status == 0
    assert json.loads(report.read_text())["verdict"] == "pass"


@pytest.mark.parametrize("sink", ["html=f/x.html", "json=folder", "records=f", "csv=" + "x" * 300])
def test_a_sink_that_cannot_write_is_refused_before_any_call(write, navfit, sink):
    write("f", "")
    write("folder/f", "")
    write("navfit.toml", LIVE % PYTHON)
    navfit("run", "--sink", sink).refused("cannot be written")
    assert not Path("calls").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
def test_a_sink_that_fails_late_keeps_no_other_from_writing(navfit):
    navfit("run", "--sink", "json=/dev/full", "--sink", "junit=j.xml").refused("No space left")
    assert ElementTree.parse("j.xml").find(".//testcase[@name='t']") is not None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("one.jsonl", "{broken", "one.jsonl"),
        ("navfit.toml", ONE + "repeats = 0\n" + PEOPLE, "repeats"),
        ("navfit.toml", "[[suite" + PEOPLE, "navfit.toml"),
        ("navfit.toml", ONE + PEOPLE + '[[sink]]\nuse = "nosuch"', "nosuch"),
    ],
)
def test_a_run_that_cannot_evaluate_leaves_no_earlier_pass(write, navfit, name, content, cause):
    write("navfit.toml", ONE + PEOPLE)
    assert navfit("run", "--sink", "markdown=comment.md").status == 0
    baseline = Path("navfit-out/report.json").read_bytes()
    write(name, content)
    navfit("run", "--sink", "markdown=comment.md").refused(cause)
    for path in ("comment.md", *(f"navfit-out/{n}" for n in ("report.md", "report.html"))):
        text = Path(path).read_text()
        assert "ould not evaluate" in text and cause in text and "✅" not in text
    tests = ElementTree.parse("navfit-out/junit.xml").getroot()
    assert tests.get("errors") == "1" and cause in tests.find(".//error").text
    assert Path("navfit-out/report.json").read_bytes() == baseline


def test_a_harness_and_a_comparison_that_cannot_evaluate_say_so_too(write, navfit):
    write("navfit.toml", ONE + PEOPLE)
    write("one.jsonl", "{broken")
    with pytest.raises(NavfitError):
        Harness.from_config("navfit.toml").run()
    navfit("compare", "one", "one", "--sink", "markdown=comment.md").refused("one.jsonl")
    assert "could not evaluate" in Path("navfit-out/report.md").read_text()
    assert "could not evaluate" in Path("comment.md").read_text()


def test_that_notice_replaces_only_an_earlier_report(write, navfit):
    write("one.jsonl", "{broken")
    mine = write("notes.md", "mine")
    navfit("run", "--sink", "markdown=notes.md").refused("one.jsonl")
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("path", ["../out.md", "link/out.md", ".git/config"])
def test_an_untrusted_config_writes_only_below_its_folder(write, navfit, tmp_path, path):
    write("theirs/one.jsonl", [ROW])
    write("theirs/navfit.toml", f'{ONE}[[sink]]\nuse = "markdown"\npath = "{path}"')
    (tmp_path / "theirs/link").symlink_to(tmp_path)
    navfit("run", "-c", "theirs/navfit.toml", "--no-exec").refused("below the config's folder")
    assert not (tmp_path / "theirs" / path).exists()
    write("theirs/navfit.toml", ONE + PEOPLE)
    mine = navfit("run", "-c", "theirs/navfit.toml", "--no-exec", "--sink", "csv=mine.csv")
    assert mine.status == 0 and Path("mine.csv").exists()


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1"])
@pytest.mark.parametrize("mode", ["a", "w"])
def test_a_sink_adds_to_standard_output(write, path, mode):
    with write("log", "").open(mode) as log:
        print("earlier", file=log, flush=True)
        subprocess.run([*NAVFIT, "run", "--sink", f"markdown={path}"], stdout=log, check=True)
    assert re.fullmatch(
        r"earlier\n<!-- navfit.*navfit: pass.*PASS\n", Path("log").read_text(), re.S
    )


@pytest.mark.parametrize("task_id", ["::warning::t", "\u00a0::error::t", "a ##[error]t"])
@pytest.mark.parametrize(
    "command", ["run", "run --json", "explain ID", "explain nosuch", "run --sink csv=/dev/stdout"]
)
def test_nothing_printed_is_a_command_to_a_ci_runner(write, navfit, task_id, command):
    write("one.jsonl", [ROW | {"task_id": task_id, "selected_artifacts": []}])
    result = navfit(*(task_id if word == "ID" else word for word in command.split()))
    printed = result.out + result.err
    assert re.search("warning|error", printed) and "##[" not in printed
    assert not any(line.lstrip().startswith("::") for line in printed.splitlines())
    if "--json" in command:
        assert [name.strip() for name in result.tasks] == [task_id.strip()]


@given(st.lists(st.text(":#[ \nx", max_size=4)))
def test_how_output_is_split_into_writes_changes_nothing(monkeypatch, pieces):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", target := io.TextIOWrapper(io.BytesIO()))
        with filtered_console():
            for piece in pieces:
                print(piece, end="", flush=True)
    assert target.buffer.getvalue() == without_commands("".join(pieces).encode())


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP], ids=lambda how: how.name)
def test_a_cancelled_run_cleans_up(write, tmp_path, how):
    slow = """
import time
from navfit_core import Sink, hookimpl
from navfit_core.kit import atomic_write
from pathlib import Path

def slow(report):
    with atomic_write(Path("scratch/out")):
        Path("writing").touch()
        time.sleep(60)

@hookimpl
def navfit_sinks():
    yield Sink("slow", slow)
"""
    write("slow.py", slow)
    write("navfit.toml", 'plugins = ["slow.py"]\nsink = "slow"\n' + ONE.replace("one.jsonl", "-"))
    (scratch := tmp_path / "scratch").mkdir()
    with (
        Path("one.jsonl").open() as rows,
        subprocess.Popen(
            [*NAVFIT, "run"],
            stdin=rows,
            env=os.environ | {"TMPDIR": str(scratch)},
            preexec_fn=lambda: signal.signal(how, signal.SIG_DFL),
        ) as process,
    ):
        while not Path("writing").exists():
            assert process.poll() is None
            time.sleep(0.02)
        assert len(list(scratch.iterdir())) == 2
        process.send_signal(how)
    assert (process.returncode, list(scratch.iterdir())) == (128 + how, [])


def test_pytest_workers_share_one_run(write):
    pytest.importorskip("xdist")
    write("tasks.jsonl", [TASK, TASK | {"task_id": "##[error]u", "expected_artifacts": ["b"]}])
    write("navfit.toml", LIVE % PYTHON)
    command = [sys.executable, "-m", "pytest", "--navfit", "navfit.toml", "-n", "2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "1 passed" in done.stdout and "##[" not in done.stdout
    assert Path("calls").read_text() == ".."


@pytest.mark.parametrize("mark", ["wrapper", "hookwrapper", "tryfirst", "trylast"])
def test_no_plugin_wraps_or_outranks_another(write, navfit, mark):
    hook = f"@hookimpl({mark}=True)\ndef navfit_scorers():\n    return (yield)\n"
    write("mine.py", f"from navfit_core import hookimpl\n{hook}")
    write("navfit.toml", f'plugins = ["mine.py"]\n{ONE}')
    navfit("run").refused(f"{mark}=True", "never changes a score")


def test_no_sink_replaces_the_file_on_standard_input(navfit_process):
    with Path("one.jsonl").open() as rows:
        result = navfit_process("run", "-", "--sink", "json=one.jsonl", stdin=rows)
    result.refused("would overwrite the input")
    assert json.loads(Path("one.jsonl").read_text()) == ROW
