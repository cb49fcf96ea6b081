"""Times whole processes, interleaved, so that a ratio compares like with like."""

import os
import statistics
import subprocess
import tempfile
import time
from typing import NamedTuple

# As on a user's machine, Python may keep its bytecode.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}


class Timing(NamedTuple):
    seconds: list[float]
    peak_mb: float
    """Of the largest single process."""
    output: str

    @property
    def median(self):
        return statistics.median(self.seconds)

    def __str__(self):
        return f"{duration(self.median)}" + (f", {self.peak_mb:,.0f} MB" if self.peak_mb else "")


def duration(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} µs"
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def once(command, cwd=None):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=err, cwd=cwd, env=ENVIRONMENT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        output, errors = out.read(), err.read()
        if process.returncode not in (0, 1) or "Traceback" in errors:
            raise SystemExit(f"{command} exited {process.returncode}:\n{errors}")
        return seconds, usage.ru_maxrss / 1024, output


def interleaved(rounds, *commands, cwd=None):
    """A timing for each command. A first round, not counted, warms every cache.

    With no `rounds`, that first one is counted.
    """
    runs = [[once(command, cwd) for command in commands] for _ in range(rounds + 1)]
    runs = runs[1:] or runs
    return [
        Timing([run[0] for run in each], max(run[1] for run in each), each[-1][2])
        for each in zip(*runs, strict=True)
    ]


def ratio(above, below):
    """The median of the rounds' ratios, and their range in words."""
    ratios = [a / b for a, b in zip(above.seconds, below.seconds, strict=True)]
    middle = statistics.median(ratios)
    return middle, f"{middle:.1f}× ({min(ratios):.1f}–{max(ratios):.1f})"
