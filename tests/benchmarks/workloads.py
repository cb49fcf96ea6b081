"""Seeded inputs for the benchmark, in the shapes that people store them, with their answers."""

import csv
import gzip
import json
import math
import random
import shutil
import sys
from pathlib import Path

TOPICS = (
    "billing coupon invoice refund session token ledger export import queue retry cache "
    "schema report upload profile locale audit search webhook tenant quota"
).split()
FAILURES = {"missing_id": 0.26, "weak_scent": 0.10, "forbidden_route": 0.03, "route_timeout": 0.01}
BUDGET_MS = 1500
FOREIGN = {
    "task_id": "key",
    "task_prompt": "question",
    "route_type": "area",
    "expected_artifacts": "labels.paths",
    "forbidden_first_routes": "labels.avoid",
    "scent_terms": "labels.words",
    "selected_artifacts": "results.path",
    "first_contact_command": "call",
    "summary": "text",
    "wall_ms": "elapsed",
    "timed_out": "gave_up",
}


def _trial(number, files, rng):
    """A task, its packet of 20 ids, and the failure planted in it, if any."""
    (failure,) = rng.choices([*FAILURES, None], [*FAILURES.values(), 1 - sum(FAILURES.values())])
    returned, words = rng.sample(files, 20), rng.sample(TOPICS, 3)
    wanted = rng.sample(returned, rng.randint(1, 5))
    if rng.random() < 0.25:
        wanted[-1] = wanted[-1].rpartition("/")[0] + "/*"
    text = " ".join([*rng.choices(TOPICS, k=26), *words]).capitalize()
    if failure == "missing_id":
        wanted[0] = f"lib/removed/unit_{number}.py"
    task = {
        "task_id": f"case-{number}",
        "route_type": rng.choice(["lookup", "overview", "definition"]),
        "task_prompt": f"Which code deals with {' '.join(rng.sample(TOPICS, 4))}?",
        "expected_artifacts": wanted,
        "forbidden_first_routes": ["grep -r", "find /"],
        "scent_terms": ["elsewhere", *words[1:]] if failure == "weak_scent" else words,
        "latency_budget_ms": BUDGET_MS,
    }
    packet = {
        "selected_artifacts": returned,
        "first_contact_command": "find / -name x" if failure == "forbidden_route" else "index ask",
        "summary": text if number % 40 else f"{text}, déjà vu",
        "wall_ms": round(rng.lognormvariate(6.3, 0.8)),
        "timed_out": failure == "route_timeout",
    }
    return task, packet, failure


def _write_lines(path, rows):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _read_pairs(folder):
    with (folder / "paired.jsonl").open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            yield row["task"], row["packet"]


def _write_config(folder, name, keys):
    (folder / f"{name}.toml").write_text(f'[[suite]]\nname = "s"\n{keys}\n')


def route(count, folder):
    """paired.jsonl with its config, and in expected.json the summary that it must score to."""
    rng = random.Random(7)
    files = [f"lib/{'/'.join(rng.sample(TOPICS, 3))}/unit_{n}.py" for n in range(50_000)]
    failures, times, slow = [], [], []

    def rows():
        for number in range(count):
            task, packet, failure = _trial(number, files, rng)
            failures.append(failure is not None)
            times.append(packet["wall_ms"])
            slow.append(packet["timed_out"] or packet["wall_ms"] > BUDGET_MS)
            yield {"task": task, "packet": packet}

    _write_lines(folder / "paired.jsonl", rows())
    times.sort()
    expected = {
        "task_count": count,
        "sufficiency_fail_count": sum(failures),
        "sufficiency_pass_count": count - sum(failures),
        "latency_fail_count": sum(slow),
        **{f"p{n}_wall_ms": times[math.ceil(count * n / 100) - 1] for n in (50, 95)},
    }
    (folder / "expected.json").write_text(json.dumps(expected))
    _write_config(folder, "paired", 'path = "paired.jsonl"')
    _changed(folder)


def _changed(folder):
    """changed.jsonl: the same, but that one packet in a hundred has its first two ids swapped."""

    def rows():
        for number, (task, packet) in enumerate(_read_pairs(folder)):
            if number % 100 == 0:
                packet["selected_artifacts"][:2] = packet["selected_artifacts"][1::-1]
            yield {"task": task, "packet": packet}

    _write_lines(folder / "changed.jsonl", rows())
    _write_config(folder, "changed", 'path = "changed.jsonl"')


def _foreign(task, packet):
    """As another harness logs it: nested, in its own names, with fields that navfit leaves."""
    ranked = enumerate(packet["selected_artifacts"], 1)
    row = {"results": [{"path": id_, "score": round(1 / rank, 4)} for rank, id_ in ranked]}
    for ours, theirs in FOREIGN.items():
        outer, _, inner = theirs.partition(".")
        if outer == "labels":
            row.setdefault(outer, {})[inner] = task[ours]
        elif not inner:
            row[outer] = (task | packet)[ours]
    return row | {"engine": "bench"}


def shapes(count, folder):
    """The same tasks in five more shapes, each with a config of its name."""
    import pyarrow.parquet

    route(count, folder)
    pairs = list(_read_pairs(folder))
    packets = [{"task_id": task["task_id"], **packet} for task, packet in pairs]
    _write_lines(folder / "tasks.jsonl", (task for task, _ in pairs))
    _write_lines(folder / "packets.jsonl", random.Random(7).sample(packets, count))
    _write_config(folder, "two_files", 'tasks = "tasks.jsonl"\npackets = "packets.jsonl"')
    _write_lines(folder / "mapped.jsonl", (_foreign(*pair) for pair in pairs))
    fields = "".join(f'\nfields.{ours} = "{theirs}"' for ours, theirs in FOREIGN.items())
    _write_config(folder, "mapped", f'path = "mapped.jsonl"{fields}')
    flat = [task | packet for task, packet in pairs]
    with (folder / "flat.csv").open("w", encoding="utf-8", newline="") as file:
        sheet = csv.DictWriter(file, flat[0])
        sheet.writeheader()
        for row in flat:
            sheet.writerow({k: json.dumps(v) if type(v) is list else v for k, v in row.items()})
    _write_config(folder, "csv", 'path = "flat.csv"')
    with (
        (folder / "paired.jsonl").open("rb") as plain,
        gzip.open(folder / "paired.jsonl.gz", "wb", compresslevel=1) as packed,
    ):
        shutil.copyfileobj(plain, packed)
    _write_config(folder, "gzip", 'path = "paired.jsonl.gz"')
    table = pyarrow.Table.from_pylist(flat)
    pyarrow.parquet.write_table(table, folder / "flat.parquet", row_group_size=10_000)
    _write_config(folder, "parquet", 'path = "flat.parquet"')


def trec(count, folder):
    """qrels.txt, and run.txt with 1,000 results a query, some of whose scores tie."""
    rng = random.Random(7)
    with (folder / "qrels.txt").open("w") as qrels, (folder / "run.txt").open("w") as run:
        for query in range(count):
            documents = rng.sample(range(9_000_000), 1020)
            ranks = {min(int(rng.expovariate(1 / 150)), 1019) for _ in range(12)}
            qrels.writelines(f"{query} 0 P{documents[at]} {rng.randrange(4)}\n" for at in ranks)
            scores = sorted((rng.randrange(5000, 30_000) for _ in range(1000)), reverse=True)
            run.writelines(
                f"{query} Q0 P{documents[at]} {at + 1} {score / 1000} system\n"
                for at, score in enumerate(scores)
            )


if __name__ == "__main__":
    {"route": route, "shapes": shapes, "trec": trec}[sys.argv[1]](
        int(sys.argv[2]), Path(sys.argv[3])
    )
