"""One process, several, and a real Dask cluster on loopback give the same report."""

import json
import os
import random
import subprocess
import sys
import textwrap
import threading
from contextlib import ExitStack, contextmanager, suppress

import pytest

from navfit_core import Harness
from tests.rows import config, row

COUNT = 3000


def many_rows():
    """Several parts' worth."""
    rng = random.Random(1)
    return [
        row(
            f"t{n}",
            rng.sample("abcdef", 2),
            rng.sample("abcdef", 4),
            {"route_type": rng.choice("xyz")},
            wall_ms=rng.uniform(0, 2000),
            summary="padding " * 250,
        )
        for n in range(COUNT)
    ]


@pytest.fixture
def rows(write):
    write("navfit.toml", config('metrics = ["RR"]'))
    write("rows.jsonl", rows := many_rows())
    return rows


@contextmanager
def cluster(folder, *worker_paths):
    def start(*arguments, path=""):
        environment = os.environ | {"PYTHONPATH": str(path)}
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += [
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            folder / "scheduler.json",
        ]
        process = subprocess.Popen(command, env=environment, cwd=folder, stderr=subprocess.DEVNULL)
        stack.callback(process.wait)
        stack.callback(process.kill)
        return process

    from distributed import Client

    with ExitStack() as stack:
        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny", path=p) for p in worker_paths]
        with Client(
            scheduler_file=str(folder / "scheduler.json"), timeout=120, set_as_default=False
        ) as client:
            client.wait_for_workers(len(workers), timeout=120)
            address = client.scheduler.address
        yield address, workers


def distribution(folder, name, version):
    info = folder / f"{name}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(f"[navfit]\n{name} = {name}\n")
    source = "from navfit_core import *\n@hookimpl\ndef navfit_policies():\n"
    source += f"    yield Policy('{name}', lambda trial: None)"
    (folder / f"{name}.py").write_text(source)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    distribution(folder / "site", "older", "1.0")
    with cluster(folder, folder / "site", folder / "site") as (address, _):
        yield address


class TestEveryWayToRun:
    @pytest.fixture(params=["two processes", "dask"])
    def flags(self, request):
        if request.param == "dask":
            return ["--scheduler", request.getfixturevalue("dask")]
        return ["--jobs", "2"]

    def test_the_same_report(self, navfit, navfit_process, rows, flags):
        alone = navfit("run", "--jobs", "1", "--json").suite
        assert navfit_process("run", *flags, "--json").suite == alone
        assert navfit_process("run", *flags).out == navfit("run", "--sink", "json").out
        times = sorted(each["packet"]["wall_ms"] for each in rows)
        assert alone["summary"]["p95_wall_ms"] == times[COUNT * 95 // 100 - 1]

    def test_errors_name_the_true_line_and_duplicates_cross_parts(
        self, navfit_process, write, rows, flags
    ):
        rows[1700]["packet"]["wall_ms"] = -1
        rows[2900]["task"]["task_id"] = "t5"
        write("rows.jsonl", "\n\n".join(json.dumps(each) for each in rows))
        navfit_process("run", *flags).refused(
            "rows.jsonl:3401: packet.wall_ms", "rows.jsonl:5801: task_id", "rows.jsonl:11;"
        )

    @pytest.mark.parametrize(
        ("name", "words"), [("older", "has version 1.0"), ("absent", "does not have it")]
    )
    def test_a_worker_without_the_same_plugin_is_refused(
        self, navfit_process, write, rows, dask, tmp_path, name, words
    ):
        distribution(tmp_path / "site", name, "2.0")
        write("navfit.toml", config(f'extra_policies = ["{name}"]'))
        result = navfit_process(
            "run", "--scheduler", dask, env={"PYTHONPATH": str(tmp_path / "site")}
        )
        result.refused(f"{name} 2.0", words)


FATAL = """
    import os, signal
    from pathlib import Path
    from navfit_core import Policy, hookimpl

    def fatal(trial, *, marker: Path):
        if trial.task.task_id == "t1500" and marker.exists():
            marker.unlink()
            os.kill(os.getpid(), signal.SIGKILL)

    @hookimpl
    def navfit_policies():
        yield Policy("fatal", fatal)
"""


@pytest.fixture
def fatal(write, rows):
    """The process that meets the middle task dies, if the marker is there."""
    write("fatal.py", textwrap.dedent(FATAL))
    write(
        "navfit.toml",
        'plugins = ["fatal.py"]\n'
        + config('extra_policies = [{ use = "fatal", marker = "marker" }]'),
    )
    return lambda: write("marker", "")


def test_a_dask_run_that_loses_a_worker_gives_the_same_report(
    navfit, navfit_process, fatal, tmp_path
):
    alone = navfit("run", "--json").suite
    with cluster(tmp_path, "", "") as (address, workers):
        fatal()
        assert navfit_process("run", "--scheduler", address, "--json").suite == alone
        assert sorted(worker.poll() is None for worker in workers) == [False, True]


def test_a_pool_that_loses_a_process_says_so(navfit_process, fatal):
    fatal()
    navfit_process("run", "--jobs", "2").refused("a worker process died")


def test_a_program_with_threads_gets_fresh_processes_and_the_same_report(rows):
    harness, stop = Harness.from_config("navfit.toml"), threading.Event()
    threading.Thread(target=stop.wait).start()
    try:
        assert harness.run(jobs=2).to_dict()["suites"] == harness.run().to_dict()["suites"]
    finally:
        stop.set()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_is_shown_on_a_terminal_only(navfit_process, rows):
    assert all(line.startswith("warning: ") for line in navfit_process("run").err.splitlines())
    ours, theirs = os.openpty()
    subprocess.run(
        [sys.executable, "-m", "navfit_core", "run"], stdout=subprocess.DEVNULL, stderr=theirs
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert shown.count(b"%") >= 3 and b"[#####" in shown
