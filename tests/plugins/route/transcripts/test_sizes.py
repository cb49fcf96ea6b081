"""Logs on both sides of each size at which reading changes its path."""

import gzip
import json
import random

import pytest

from tests.plugins.route.transcripts.test_layouts import LAYOUTS, SDK

MEGABYTE = 1 << 20
BATCH_SIZE = 1000


@pytest.fixture
def found(write, navfit):
    """Task `t`'s row, with the loader left to be recognised."""

    def run(text, *arguments):
        write("tasks.jsonl", [{"task_id": "t", "expected_artifacts": ["src/a.py"]}])
        write("t.log", text)
        return navfit("run", "tasks.jsonl", "t.log", "--json", *arguments).tasks["t"]

    return run


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_large_log_reads_as_a_small_one_does(found, layout):
    log = LAYOUTS[layout][0]
    first, *rest = log if isinstance(log, list) else [log]
    padded = lines(
        [first | {"padding": random.Random(0).randbytes(MEGABYTE // 2 + 1).hex()}, *rest]
    )
    small = found(lines([first, *rest]))
    assert found(padded) == found(gzip.compress(padded.encode()), "--jobs", "2") == small


@pytest.mark.parametrize("size", [1000, 2 * MEGABYTE])
def test_a_log_is_recognised_behind_a_long_system_prompt(found, size):
    prompt = {"source": "agent", "system_prompt": {"text": "x" * size}, "kind": "SystemPromptEvent"}
    assert found(lines([prompt, *SDK]))["steps_to_opened"] == 2


@pytest.mark.parametrize("count", [1, 999])
def test_a_log_is_recognised_behind_many_lines_that_are_not_messages(found, claude, count):
    summaries = [{"type": "summary", "summary": "A fix", "leafUuid": "u"}] * count
    assert found(lines([*summaries, *claude.log(claude.read("src/a.py"))]))["steps_to_opened"] == 1


@pytest.mark.parametrize("count", [BATCH_SIZE, BATCH_SIZE + 1])
def test_workers_give_the_same_rows(write, navfit, count):
    task = {"expected_artifacts": ["src/a.py"], "forbidden_first_routes": ["ls"]}
    write("tasks.jsonl", [{"task_id": n} | task for n in range(count)])
    write("logs.jsonl", [{"instance_id": n, "history": SDK[n % 2 * 2 :]} for n in range(count)])
    alone, pooled = (
        navfit("run", "tasks.jsonl", "logs.jsonl", "--json", "--jobs", jobs) for jobs in "12"
    )
    assert alone.tasks == pooled.tasks
    assert (
        sum(row["sufficiency_failure_kind"] == "forbidden_route" for row in pooled.tasks.values())
        == (count + 1) // 2
    )
