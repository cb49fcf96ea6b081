import json
import shutil
import socket
import time
from pathlib import Path

import pytest
import tomli_w


@pytest.fixture
def suite(write):
    """Writes a live suite with a task for each prompt. Each expects `ok.py`."""

    def configure(prompts, **router):
        for script in Path(__file__).with_name("scripts").glob("*.py"):
            shutil.copy(script, script.name)
        tasks = [
            {"task_id": n, "task_prompt": p, "expected_artifacts": "ok.py", "meta": {"k": [1, 2]}}
            for n, p in enumerate(prompts)
        ]
        write("tasks.jsonl", tasks)
        table = {"name": "live", "tasks": "tasks.jsonl", "router": router}
        write("navfit.toml", tomli_w.dumps({"suite": [table]}))

    return configure


@pytest.fixture
def ask(suite, navfit):
    """Runs such a suite. Gives each prompt's packet, with the failure `kinds` that it met."""

    def run(prompts, **router):
        suite(prompts, **router)
        result = run.result = navfit("run", "--json")
        assert result.status in (0, 1), result.err
        assert "Traceback" not in result.err
        rows = map(json.loads, Path("navfit-out/live.packets.jsonl").read_text().splitlines())
        return {
            prompt: row | {"kind": _kind(result.tasks[row["task_id"]])}
            for prompt, row in zip(prompts, rows, strict=True)
        }

    return run


def _kind(task):
    kinds = ("route_timeout", "route_error", "missing_id")
    return next((k for k in kinds if f'"{k}"' in json.dumps(task)), task["sufficiency_status"])


@pytest.fixture
def check_faults(ask):
    """Each prompt's error has the words; `hang` times out; and the router answers afterwards."""

    def check(errors, **router):
        packets = ask(["ok", *errors, "hang", "ok"], timeout_ms=1500, max_output_mb=0.5, **router)
        for prompt, words in errors.items():
            assert packets[prompt]["kind"] == "route_error", (prompt, packets[prompt])
            assert words in packets[prompt]["error"], (prompt, packets[prompt])
        assert (packets["hang"]["kind"], packets["ok"]["kind"]) == ("route_timeout", "pass")

    return check


@pytest.fixture
def awkward():
    """Prompts that a careless router would read as syntax."""
    return [
        "--help",
        "{task_id} {{x}} {0} {",
        "${HOME} $(touch ran); `touch ran` * | >ran",
        'a "b" \\ \n\t é 🙂',
        "a&b=c#d?e/../f%2F+",
        "..",
    ]


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


@pytest.fixture
def all_ended(eventually):
    """Asserts that at least so many processes noted their ids, and that none of them is left."""

    def running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    def check(count):
        if not Path("/proc/self").exists():
            pytest.skip("needs Linux to look for processes")
        pids = set(Path("pids").read_text().split())
        assert len(pids) >= count
        eventually(lambda: not any(map(running, pids)))

    return check


@pytest.fixture
def refusing():
    """The address of a loopback port that is this test's own, and is not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
