"""`navfit history` on a long-lived baseline, beside `git log -p` on the same file."""

import json
import math
import random
import subprocess
import sys
from pathlib import Path

from bench import NAVFIT, agree
from timing import interleaved, ratio

TASKS, REVISIONS, CHANGED = 1000, 500, 20
BASELINE = "navfit-baseline.jsonl"


def accepted(folder, selected):
    """The baseline's lines where each task's packet is `selected(its id)`."""
    with (folder / "rows.jsonl").open("w") as file:
        for number in range(TASKS):
            wanted = f"src/package{number % 40}/module{number}.py"
            task = {"task_id": f"task-{number:04}", "expected_artifacts": [wanted]}
            packet = {"selected_artifacts": selected(wanted)}
            print(json.dumps({"task": task, "packet": packet}), file=file)
    subprocess.run([*NAVFIT, "accept"], cwd=folder, check=True, capture_output=True)
    return (folder / BASELINE).read_bytes().splitlines(keepends=True)


def make(folder, revisions):
    """Each commit moves some tasks' ranks. `expected.json` has each commit's RR."""
    folder.mkdir(exist_ok=True)
    (folder / "navfit.toml").write_text(
        '[[suite]]\nname = "search"\npath = "rows.jsonl"\nmetrics = ["R@1", "nDCG@10"]\n'
    )
    forms = [
        (1, accepted(folder, lambda wanted: [wanted, "other.py"])),
        (0.5, accepted(folder, lambda wanted: ["other.py", wanted])),
        (0, accepted(folder, lambda wanted: ["other.py"])),
    ]
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=folder, check=True)
    rng, chosen, expected = random.Random(0), [0] * TASKS, []
    importing = ["git", "fast-import", "--quiet", "--force"]
    with subprocess.Popen(importing, cwd=folder, stdin=subprocess.PIPE) as git:
        for number in range(revisions):
            for task in rng.sample(range(TASKS), CHANGED):
                chosen[task] = (chosen[task] + rng.choice((1, 2))) % 3
            lines = [forms[form][1][2 + task] for task, form in enumerate(chosen)]
            text = b"".join([*forms[0][1][:2], *lines])
            expected.append(sum(forms[form][0] for form in chosen) / TASKS)
            git.stdin.write(
                b"commit refs/heads/main\ncommitter a <a@example.org> %d +0000\ndata 6\nAccept\n"
                b"M 644 inline %s\ndata %d\n%s\n"
                % (1_700_000_000 + 3600 * number, BASELINE.encode(), len(text), text)
            )
    (folder / BASELINE).write_bytes(text)
    (folder / "expected.json").write_text(json.dumps(expected))


def history(bench):
    folder = bench.folder / "history"
    if not (folder / "expected.json").exists():
        subprocess.run([sys.executable, __file__, folder], check=True)
    git, ours = interleaved(
        bench.rounds,
        ["git", "log", "-p", "--", BASELINE],
        [*NAVFIT, "history", "--json"],
        cwd=folder,
    )
    found = [point["figures"]["RR"] for point in json.loads(ours.output)["history"]]
    expected = json.loads((folder / "expected.json").read_text())
    agree(len(found) == len(expected) and all(map(math.isclose, found, expected)), "history")
    times, shown = ratio(ours, git)
    work = f"history of {REVISIONS} revisions of {TASKS:,} tasks, {CHANGED} changed in each"
    yield work, ours, f"git log -p {git}", shown, "≤ 3×", times <= 3


BENCHMARKS = (history,)

if __name__ == "__main__":
    make(Path(sys.argv[1]), REVISIONS)
