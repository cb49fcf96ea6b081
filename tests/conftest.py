import compileall
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from navfit_core.cli import main

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_sessionstart():
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile navfit anew."""
    for package in ("navfit", "navfit_core", "plugins"):
        compileall.compile_dir(ROOT / package, quiet=1)


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def suite(self):
        """The only suite of a `--json` report."""
        (suite,) = self.json["suites"]
        return suite

    @property
    def tasks(self):
        return {task["task_id"]: task for task in self.suite["tasks"]}

    def refused(self, *words):
        """Asserts exit 2, with these words in the message and no traceback or result."""
        assert (self.status, self.out) == (2, ""), self
        assert "Traceback" not in self.err and "error: unexpected" not in self.err, self.err
        for word in words:
            assert word in self.err, self.err


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """`shared("plectis")` is that folder of outside data; without it the test is skipped."""

    def find(name):
        path = ROOT.parent / "shared" / "data" / name
        if not path.exists():
            pytest.skip(f"outside data is absent: ../shared/data/{name}")
        return path

    return find


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in the test's own working folder: text, bytes, JSON, or rows for a .jsonl."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            rows = content if path.suffix == ".jsonl" else [content]
            indent = None if path.suffix == ".jsonl" else 1
            content = "".join(json.dumps(row, indent=indent) + "\n" for row in rows)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def navfit(write, monkeypatch, capfd):
    """The command line, in this process, in the folder that `write` writes to."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["navfit", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def navfit_process(write):
    """The command line as a process of its own."""

    def run(*arguments, env=None, **options):
        command = [sys.executable, "-m", "navfit", *map(str, arguments)]
        environment = os.environ | (env or {})
        done = subprocess.run(command, capture_output=True, env=environment, timeout=300, **options)
        return Result(done.returncode, done.stdout.decode(), done.stderr.decode())

    return run


@pytest.fixture(params=["never", "always"], ids=["uncompiled", "compiled"])
def jit(request, monkeypatch):
    """Runs the test with the kernels as Python, and again under numba."""
    monkeypatch.setenv("NAVFIT_JIT", request.param)
