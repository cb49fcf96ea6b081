"""Ten times the input costs at most twelve times the CPU, and too much is refused at once."""

import gzip
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

from bench import NAVFIT, ROOT, agree
from timing import ENVIRONMENT, duration

sys.path.append(str(ROOT))
from tests.core.gate.worlds import WORLDS, config_of

SMALL = 400
COMMANDS = {
    "accept": ["accept"],
    "run": ["run", *("--sink json --sink html --sink junit --sink csv --sink records".split())],
    "compare": ["compare", "navfit-out/report.json", "navfit.toml"],
    "verify": ["verify", "navfit-out/records"],
    "explain": ["explain", "t1"],
    "selftest": ["selftest"],
}
MEMORY_CAP = 2 << 30


def _write(name, content):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    if not isinstance(content, str):
        rows = content if path.suffix == ".jsonl" else [content]
        content = "".join(json.dumps(row) + "\n" for row in rows)
    path.write_text(content)


def _cpu(arguments, **options):
    """The CPU seconds of a whole process and its workers, its status, and what it printed."""
    with Path("printed.txt").open("w+") as out:
        process = subprocess.Popen([*NAVFIT, *arguments], stdout=out, stderr=out, **options)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        return usage.ru_utime + usage.ru_stime, process.returncode, out.read()


def _fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return chdir(folder)


def _costs(world, count, folder):
    costs = {}
    with _fresh(folder):
        _write("navfit.toml", config_of(world))
        world.write(_write, {f"t{n}": n % 3 for n in range(count)})
        for name, arguments in COMMANDS.items():
            if (
                name == "explain"
                and not Path("rows.jsonl").exists()
                and Path("cases.json").exists()
            ):
                arguments = ["explain", "t1/provider"]
            costs[name], status, printed = _cpu(arguments, env=ENVIRONMENT)
            agree(status == 0 or (name == "selftest" and status == 1), printed)
    return costs


def growth(bench):
    for world in WORLDS:
        small, large = (_costs(world, n, bench.folder / "growth") for n in (SMALL, 10 * SMALL))
        worst = max(COMMANDS, key=lambda name: large[name] / small[name])
        times = large[worst] / small[worst]
        yield (
            f"{type(world).__name__.lower()}, {10 * SMALL:,} tasks; worst of six commands: {worst}",
            f"{duration(large[worst])} CPU",
            f"{SMALL} tasks {duration(small[worst])}",
            f"{times:.1f}×",
            "≤ 12×",
            times <= 12,
        )


def _sparse(name, head, size):
    with Path(name).open("wb") as file:
        file.write(head)
        file.truncate(size)
    return name


def _too_much():
    """The arguments of a command for each stated limit."""
    _write("ok.jsonl", [{"task_id": "t", "expected_artifacts": "a", "selected_artifacts": "a"}])
    yield "a 3 GB baseline", ["ok.jsonl", "--baseline", _sparse("big.json", b"[", 3 << 30)]
    with Path("long.jsonl").open("wb") as file:
        file.writelines([b'{"task_id": "', *[b"x" * (1 << 20)] * 200, b'"}\n'])
    yield "a 200 MB record", ["long.jsonl"]
    Path("bomb.jsonl.gz").write_bytes(gzip.compress(b" " * (1 << 24)) * 200)
    yield "gzip that grows to 3 GB", ["bomb.jsonl.gz"]
    _write("deep.json", "[" * 100_000 + "]" * 100_000)
    yield "100,000 levels of JSON", ["deep.json"]
    _write("huge.map", "type octile\nheight 50000\nwidth 50000\nmap\n")
    _write("grid.jsonl", [{"task_id": "t", "grid": "huge.map", "start": [0, 0], "goal": [0, 1]}])
    yield "a map of 50,000²", ["grid.jsonl", "--family", "terrain"]
    router = 'router = { use = "command", argv = ["true"] }'
    _write("t.jsonl", [{"task_id": "t", "expected_artifacts": "a"}])
    _write("r.toml", f'[[suite]]\nname = "s"\ntasks = "t.jsonl"\nrepeats = 1000000\n{router}\n')
    yield "a million repeats", ["-c", "r.toml"]


def refusals(bench):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    seconds = {}
    with _fresh(bench.folder / "refusals"):
        for words, arguments in _too_much():
            start = time.perf_counter()
            _, status, printed = _cpu(["run", *arguments], env=ENVIRONMENT, preexec_fn=capped)
            seconds[words] = time.perf_counter() - start
            agree(status == 2 and "unexpected" not in printed and "Memory" not in printed, printed)
    shutil.rmtree(bench.folder / "refusals")
    worst = max(seconds, key=seconds.get)
    work = f"refusing input past a limit, in 2 GB; slowest of {len(seconds)}: {worst}"
    yield work, duration(seconds[worst]), "", "", "≤ 2 s", seconds[worst] <= 2


BENCHMARKS = (growth, refusals)
